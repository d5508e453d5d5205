"""Reading a YAML config as its author meant it.

PyYAML follows YAML 1.1, where the band `no` is false, `1e-3` is text, `010` is 8 and `1:1:1` is
3661. This loader takes the plainer rules of YAML 1.2, and every key is text.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from annzplus.errors import UserError

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 500_000

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+"
    r"|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
# What a line that fails to parse may hold, and how to fix it.
_ADVICE = {
    "^```": "Remove the lines of backticks.",
    r"\t": "Use spaces, not tabs.",
    "[\u2018\u2019\u201c\u201d]": "Use straight quotes.",
    "\u00a0": "Replace the non-breaking spaces with plain ones.",
    r"\[.*\w\[\d": 'Put a name with brackets in quotes, as in ["FLUX[2]"].',
    r'"[^"]*\\': "Write a path with / or in single quotes.",
    r"[:,\[-]\s*[*!&%@`]": "Put a value that starts with a sign in quotes.",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML lets a repeated key replace the first without a word."""
        node, lines = super().compose_mapping_node(anchor), dict[str, int]()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal("a key must be a plain name", key)
            if key.value in lines:
                raise _refusal(
                    f"the key {key.value!r} is already given on line {lines[key.value]}", key
                )
            lines[key.value] = key.start_mark.line + 1
            key.tag = key.tag if key.tag == _TAG + "merge" else _TAG + "str"
        return node


for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)


def _refusal(problem: str, where: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=where.start_mark)


def check_limits(data: bytes | str, loader: Any) -> None:
    """Count the depth, and the values that aliases stand for, before anything is built."""
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    values = 0
    for event in yaml.parse(data, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values := values + 1))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = 1 + values - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            values += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor in dict(opened):
                raise UserError(f"the alias *{event.anchor} stands inside its own anchor.")
            values += sizes.get(event.anchor, 0)
        if len(opened) > MAX_DEPTH:
            raise UserError(f"it is nested over {MAX_DEPTH} deep, which is the limit.")
        if values > MAX_VALUES:
            raise UserError(f"its aliases expand to over {MAX_VALUES:,} values, the limit.")


def load_yaml(path: str | Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file, in UTF-8 or, with a byte-order mark, UTF-16."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: cannot read the config: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES:,} bytes, which is the limit for a config.")
    try:
        check_limits(data, _Loader)
        documents = [found for found in yaml.load_all(data, _Loader) if found is not None]
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except yaml.MarkedYAMLError as error:
        raise UserError(_explain(path, data, error)) from None
    except yaml.reader.ReaderError as error:
        raise UserError(
            f"{path} is not UTF-8 text ({error.reason}, at byte {error.position}). "
            "Save it as UTF-8."
        ) from None
    except (ValueError, KeyError, AttributeError) as error:
        raise UserError(f"{path} has a value that does not fit its !!tag: {error}.") from None
    if not documents:
        raise UserError(f"{path} is empty. `annzplus init` writes a config to start from.")
    if len(documents) > 1:
        raise UserError(f"{path} holds several YAML documents. Remove the `---` between them.")
    if not isinstance(documents[0], dict):
        raise UserError(f"{path} must hold lines of `key: value`, such as `samples:`.")
    return documents[0]


def _explain(path: str | Path, data: bytes, error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark or error.context_mark
    number = mark.line if mark else 0
    lines = data.decode(errors="replace").splitlines()[max(number - 2, 0) : number + 1]
    found = (
        m for line in lines[::-1] for sign, m in _ADVICE.items() if re.search(sign, line[:200])
    )
    advice = next(found, "")
    context = ""
    if error.context and error.context_mark and error.context_mark.line != number:
        context = f" ({error.context} from line {error.context_mark.line + 1})"
    return f"{path}, line {number + 1}: {error.problem}{context}. {advice}".strip()
