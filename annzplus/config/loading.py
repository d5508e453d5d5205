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
# What a line that fails to parse may hold, and the mend.
_MENDS = {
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

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = 0
        # For each finished node, its count of values and its depth once aliases are expanded.
        self._extent: dict[yaml.Node, tuple[int, int]] = {}

    def fetch_flow_collection_start(self, TokenClass: Any) -> None:
        # The scanner looks ahead of the composer, at a cost that grows with each open bracket.
        if self.flow_level > MAX_DEPTH:
            raise _refusal(f"it is nested over {MAX_DEPTH} deep", self.get_mark())
        super().fetch_flow_collection_start(TokenClass)

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        aliased = self.check_event(yaml.AliasEvent)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _refusal(f"it is nested over {MAX_DEPTH} deep", mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node is not None
        if not aliased:
            self._measure(node)
        elif node not in self._extent:
            raise _refusal("an alias stands inside its own anchor", mark)
        return node

    def _measure(self, node: yaml.Node) -> None:
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            _check_keys(node)
            children = [value for _, value in node.value]
        values = 1 + sum(self._extent[child][0] for child in children)
        depth = 1 + max((self._extent[child][1] for child in children), default=0)
        if isinstance(node, yaml.ScalarNode):
            values += len(node.value) // 100
        if values > MAX_VALUES:
            raise _refusal(f"its aliases expand to over {MAX_VALUES:,} values", node.start_mark)
        if depth > MAX_DEPTH:
            raise _refusal(f"it is nested over {MAX_DEPTH} deep", node.start_mark)
        self._extent[node] = values, depth


for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _check_keys(node: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _refusal("a key must be a plain name", key.start_mark)
        if key.value in lines:
            problem = f"the key {key.value!r} is already given on line {lines[key.value]}"
            raise _refusal(problem, key.start_mark)
        lines[key.value] = key.start_mark.line + 1
        if key.tag != _TAG + "merge":
            key.tag = _TAG + "str"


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
        documents = [found for found in yaml.load_all(data, _Loader) if found is not None]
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


def check_extent(text: str) -> None:
    """Refuse YAML that passes the limits, before a loader without them sees it."""
    if len(text) > MAX_BYTES:
        raise UserError(f"its YAML is over {MAX_BYTES:,} bytes, which is the limit.")
    try:
        yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise UserError(f"its YAML is truncated or unusable: {error.problem}.") from None


def _explain(path: str | Path, data: bytes, error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark or error.context_mark
    number = mark.line if mark else 0
    lines = data.decode(errors="replace").splitlines()[max(number - 2, 0) : number + 1]
    found = (m for line in lines[::-1] for sign, m in _MENDS.items() if re.search(sign, line[:200]))
    mend = next(found, "")
    context = ""
    if error.context and error.context_mark and error.context_mark.line != number:
        context = f" ({error.context} from line {error.context_mark.line + 1})"
    return f"{path}, line {number + 1}: {error.problem}{context}. {mend}".strip()
