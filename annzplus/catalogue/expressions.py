"""Parsing a cut. Python's parser builds the tree; nothing in it is ever run as code."""

import ast
import re
from dataclasses import dataclass

from annzplus.errors import UserError
from annzplus.process import no_warnings

MAX_LETTERS = 10_000
MAX_BRACKETS = 32
MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")
      | `(?P<quoted>[^`]+)`
      | (?P<number>0[xX][0-9a-fA-F]+|0[bB][01]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[^\W\d]\w*(?:\.\w+)*(?:\[[0-9]+\])?)(?P<call>\s*\()?
      | (?P<sign>&&|\|\||<>|[<>=!]=|\S)[ ]?""",
    re.VERBOSE,
)
_WORDS = {"and": "and", "or": "or", "not": "not", "in": "in", "true": "True", "false": "False"}
# The spellings of SQL, TOPCAT and papers.
_SIGNS = {"&&": "and", "||": "or", "!": "not", "=": "==", "<>": "!=", "\u2212": "-"}
_SIGNS |= {"\u2264": "<=", "\u2265": ">=", "\u2260": "!="}
_NODES = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Constant)
_LISTS = (ast.List, ast.Tuple, ast.Set)
_SIGN_NODES = (ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.Load)


@dataclass(frozen=True)
class Cut:
    """A condition on rows. In its tree, the name c0 stands for `columns[0]`, and so on."""

    text: str
    tree: ast.expr
    columns: tuple[str, ...]

    def refusal(self, problem: str) -> UserError:
        return _refusal(self.text, problem)


def _refusal(text: str, problem: str) -> UserError:
    return UserError(f"the cut {text[:120] + '...' * (len(text) > 120)!r} {problem}")


def parse(text: str) -> Cut:
    """Check a cut's form, and find the columns that it reads."""
    if len(text) > MAX_LETTERS:
        raise _refusal(text, f"is longer than {MAX_LETTERS:,} characters, which is the limit.")
    source, columns = _python(text)
    try:
        with no_warnings:
            tree = ast.parse(source, mode="eval").body
    except (RecursionError, MemoryError):
        raise _refusal(text, f"is nested over {MAX_DEPTH} deep, which is the limit.") from None
    except (SyntaxError, ValueError):
        advice = "Put text in quotes, and a column's name in `backticks` if it has signs or spaces."
        if source.count("(") != source.count(")"):
            advice = "Its brackets do not pair. YAML splits [a, list] at its commas: quote the cut."
        raise _refusal(text, f"cannot be parsed. {advice}") from None
    cut = Cut(text, tree, tuple(columns))
    _check(cut, tree, 1)
    if not columns:
        raise cut.refusal("reads no column. A column's name takes `backticks`, not quotes.")
    return cut


def _python(text: str) -> tuple[str, list[str]]:
    """The cut in Python's syntax, with a plain name for each column."""
    words: list[str] = []
    depth = 0
    columns: dict[str, int] = {}
    position = -1
    for token in _TOKEN.finditer(text):
        name, sign = token["name"], token["sign"]
        if token["text"]:
            word = repr(token["text"][1:-1])
        elif token["number"]:
            word = re.sub(r"^0+(?=[0-9])", "", token["number"])
        elif name and name.lower() in _WORDS:
            word = _WORDS[name.lower()] + (token["call"] or "").strip()
        elif token["call"]:
            word = f"f_{name.lower().replace('.', '_')}("
        elif sign:
            if sign in "#\\":
                raise _refusal(text, f"has a stray {sign}. Put such a name in `backticks`.")
            word = _SIGNS.get(sign, sign)
        else:
            word = f"c{columns.setdefault(name or token['quoted'], len(columns))}"
        if not token["text"]:
            depth += word.endswith(("(", "[", "{")) - word.endswith((")", "]", "}"))
        if depth > MAX_BRACKETS:
            raise _refusal(text, f"has brackets nested over {MAX_BRACKETS} deep, the limit.")
        # **, //, << and >> arrive as two signs.
        doubled = sign and token.start("sign") == position and words[-1] == word in "*/<>"
        words.append(words.pop() + word if doubled else word)
        position = token.start() + len(sign or "")
    return " ".join(words), list(columns)


def _check(cut: Cut, node: ast.AST, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise cut.refusal(f"is nested over {MAX_DEPTH} deep, which is the limit.")
    if not isinstance(node, _NODES + _LISTS + _SIGN_NODES):
        raise cut.refusal("may only hold columns, numbers, text, operators and functions.")
    if isinstance(node, ast.Call) and not getattr(node.func, "id", "").startswith("f_"):
        raise cut.refusal("lacks an operator before a bracket.")
    if isinstance(node, ast.BitXor):
        raise cut.refusal("has ^. For a power, write **.")
    if isinstance(node, ast.Compare):
        # a > 1 & b < 2 would mean a > (1 & b) < 2.
        for inner in node.comparators[:-1]:
            if isinstance(inner, ast.BinOp) and isinstance(inner.op, ast.BitAnd | ast.BitOr):
                raise cut.refusal("joins comparisons with & or |. Write `and` or `or`.")
    for child in ast.iter_child_nodes(node):
        _check(cut, child, depth + 1)
