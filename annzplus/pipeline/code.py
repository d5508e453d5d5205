"""A hash of the code that a step runs, so that an edit reruns the steps that it can affect."""

import hashlib
import re
from functools import cache
from pathlib import Path

import annzplus

PACKAGE = Path(annzplus.__file__).parent
_IMPORT = re.compile(r"^ *from annzplus((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)
_FOR_TYPES_ONLY = re.compile(r"^if TYPE_CHECKING:\n(?: .*\n|\n)*", re.MULTILINE)
_NAMED = re.compile(r'"annzplus((?:\.\w+)+)"')


def _file(dotted: str) -> Path:
    return PACKAGE.joinpath(*dotted.split(".")).with_suffix(".py")


@cache
def _imports(path: Path) -> list[Path]:
    """The package's files that this one imports: at its top, in a function or by name."""
    source = _FOR_TYPES_ONLY.sub("", path.read_text(encoding="utf-8"))
    # The table of recipes is left out: a job runs only its own.
    modules = [] if path == _file("model.recipes") else _NAMED.findall(source)
    for module, names in _IMPORT.findall(source):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    files = {_file(module) for module in modules if module}
    templates = path.parent.glob("templates/*") if "jinja2" in source else ()
    return [file for file in (*files, *templates) if file.is_file()]


@cache
def code_hash(step: str, *modules: str) -> str:
    """A hash of the version, the step, any further `modules`, and all that they import."""
    waiting = [_file(f"steps.{step}"), *(_file(m.removeprefix("annzplus")) for m in modules)]
    files: set[Path] = set()
    while waiting:
        if (path := waiting.pop()) not in files:
            files.add(path)
            waiting += _imports(path) if path.suffix == ".py" else []
    digest = hashlib.sha256(annzplus.__version__.encode())
    for path in sorted(files):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
