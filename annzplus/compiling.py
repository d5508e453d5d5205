"""Compiling with numba, and a cache that can neither stop a prediction nor give the wrong code."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.extending import is_jitted

from annzplus.files import checksum, write_text

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}


def compiled(function: Function) -> Function:
    """For a function that only other compiled ones call."""
    return cast(Function, numba.njit(function, **_OPTIONS))


def cached(function: Function) -> Function:
    """For a function that Python calls, always with the same types. Its code is kept on disk."""
    # numba names the files after the function, and numbers its variants as they come. Two kinds of
    # node that start together in one home folder would take the same number.
    function.__qualname__ += f"_{_variant(function)}"
    ready: list[Any] = []

    def call(*arguments: Any) -> Any:
        if not ready:
            ready.append(_load_or_compile(function, tuple(map(numba.typeof, arguments))))
        return ready[0](*arguments)

    return cast(Function, call)


def _variant(function: Callable[..., Any]) -> str:
    """A digest of the user, and of all that the machine code depends on."""
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    called = [one.py_func for one in function.__globals__.values() if is_jitted(one)]
    sources = sorted(map(checksum, {__file__, *map(inspect.getfile, [function, *called])}))
    parts = os.getuid(), processor, settings, sources, numba.__version__, sys.version
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _load_or_compile(function: Callable[..., Any], types: tuple[Any, ...]) -> Any:
    stored = None
    # A cache only saves time, so nothing that goes wrong with it is an error.
    with suppress(Exception):
        stored = numba.njit(function, cache=True, **_OPTIONS)
        record = Path(stored.stats.cache_path, f"{function.__qualname__}.sha256")
        # numba would run damaged machine code without a check.
        intact = record.exists() and record.read_bytes() == _checksums(record).encode()
        for file in () if intact else _files(record):
            file.unlink(missing_ok=True)
        stored.compile(types)
        if not intact:
            write_text(record, _checksums(record))
    return stored if getattr(stored, "signatures", None) else compiled(function)


def _files(record: Path) -> list[Path]:
    return sorted(record.parent.glob(f"*.{record.stem}-*.nb[ic]"))


def _checksums(record: Path) -> str:
    return "".join(f"{checksum(file)}  {file.name}\n" for file in _files(record))
