"""How a rule runs its step: its settings, its code, the user's files, and its resources."""

import hashlib
import math
import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from annzplus import __version__
from annzplus.files import checksum
from annzplus.pipeline.bundle import PACKAGE

# In the rule itself, the interpreter's path would rerun every job when the environment moves.
os.environ["ANNZPLUS_PYTHON"] = sys.executable
# -P keeps a user's own random.py or annzplus/ in the working directory from being imported.
STEP = '"$ANNZPLUS_PYTHON" -P -m annzplus.steps {params.step} {log:q} {params.settings:q} '

# On a cluster's node, two Snakemake processes of about 130 MB each share the step's allocation.
SNAKEMAKE_MB = 300
MOST_HASHED_BYTES = 200_000_000
# No job runs these, and only the reports' jobs run `report`.
_NOT_IN_JOBS = {"api.py", "cli", "inspect", "interop", "pipeline"}

Files = Callable[[Any], Iterable[Path]]
# A number, or a function of the wildcards.
Size = float | Callable[[Any], float]
Resource = Callable[[Any, Any, int], int]


def step(name: str, /, reads: Files | None = None, **settings: Any) -> dict[str, Any]:
    """The `params` of a rule that runs `steps/<name>.py`. Snakemake reruns it when they change.

    Each setting is a value, or a function of the wildcards. It reaches the step's `run` as the
    keyword of that name. `reads` gives the user's files that the step reads.
    """

    def encoded(wildcards: Any) -> str:
        return _as_json({k: v(wildcards) if callable(v) else v for k, v in settings.items()})

    params = {
        "step": name,
        "settings": encoded,
        "code": code_hash(with_report=name.endswith("report")),
    }
    return params | ({"files": lambda wildcards: stamp(reads(wildcards))} if reads else {})


def _as_json(settings: Any) -> str:
    return to_json(settings, by_alias=True, inf_nan_mode="constants").decode()


@cache
def code_hash(with_report: bool) -> str:
    """A hash of the version and of what jobs run, less blank lines and lines of comment.

    Snakemake notices an edit to a rule, but not to a library.
    """
    left_out = _NOT_IN_JOBS | {"bundle"} | (set() if with_report else {"report"})
    hashed = hashlib.sha256(__version__.encode())
    for path in sorted(PACKAGE.rglob("[!.]*.*")):
        if path.relative_to(PACKAGE).parts[0] in left_out or path.parent.name == "__pycache__":
            continue
        content = path.read_bytes()
        if path.suffix == ".py":
            lines = (line for line in content.splitlines() if line.lstrip()[:1] not in b"#")
            content = b"\n".join(lines)
        hashed.update(content)
    return hashed.hexdigest()[:16]


def user_files(files: Files) -> Callable[[Any], list[Path]]:
    """The user's files as a rule's `input`. Snakemake would take braces in a name for wildcards."""
    return lambda wildcards: [file for file in files(wildcards) if not set(str(file)) & set("{}")]


def stamp(files: Iterable[Path]) -> str:
    """A digest that changes with any edit, where Snakemake sees only a file that became newer.

    Files that are too large to read on every run are known by their times. No program can set the
    time of a file's last change of status, so that one tells even if the other was put back.
    """
    states = [(str(f), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f in files for s in [f.stat()]]
    small = sum(state[1] for state in states) <= MOST_HASHED_BYTES
    return digest([(state[0], _checksum(*state)) for state in states] if small else states)


@cache
def _checksum(path: str, *state: int) -> str:
    return checksum(path)


def digest(settings: Any) -> str:
    return hashlib.sha256(_as_json(settings).encode()).hexdigest()[:16]


def scaled(base: Size, per_mb: float = 0, overhead: float = 0) -> Resource:
    """A request of `base` plus `per_mb` for each MB of input, which doubles on each retry."""

    def request(wildcards: Any, input: Any, attempt: int) -> int:
        fixed = overhead + (base(wildcards) if callable(base) else base)
        size = input.size_mb if per_mb else 0
        return int(math.ceil(fixed + per_mb * size) * 2 ** (attempt - 1))

    return request


def memory(base: Size, per_mb: float = 0) -> Resource:
    """A scaled request in MB for a step, and for the Snakemake that starts it on a node."""
    return scaled(base, per_mb, SNAKEMAKE_MB)
