"""Files that appear whole or not at all, never in place of an input, and their checksums."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from annzplus.errors import UserError


def user_path(path: str | Path) -> Path:
    """A path as a user gave it. A shell leaves `~` alone in quotes, and after an option's `=`."""
    return Path(os.path.expanduser(path))


def protect_inputs(
    inputs: Iterable[str | Path | None], outputs: Iterable[str | Path | None]
) -> None:
    """Refuse an output that is an input or a folder that holds one, by any spelling or link.

    An entry that is None stands for an option that was not given.
    """
    written = {_identity(output): output for output in filter(None, outputs)}
    seen: set[Path] = set()
    for given in filter(None, inputs):
        target = Path(os.path.realpath(user_path(given)))
        for place in {target, *enclosing(given)} - seen:
            seen.add(place)
            if output := written.get(_identity(place)):
                fate = "would be replaced by" if place == target else "could be overwritten in"
                raise UserError(
                    f"the input {given} {fate} the output {output}. Move it, or choose another "
                    "place for the output."
                )


def protect_contents(path: str | Path, lost: Callable[[Path], str | None], remedy: str) -> None:
    """Refuse to write over a file if `lost` says what it holds that the new one would lack."""
    # Resolved, since `new/../name` is no file until the folder `new` has been made.
    file = Path(path).resolve()
    if file.is_file() and file.stat().st_size and (loss := lost(file)):
        raise UserError(f"{path} already exists and {loss}, which would be lost. {remedy}")


def write_new(contents: Mapping[Path, bytes]) -> None:
    """Write all these files, or none if one is already there with other contents."""
    for path, new in sorted(contents.items()):
        protect_contents(path, partial(_other_contents, new), "Choose another folder.")
    for path, new in contents.items():
        with atomic_write(path) as temporary:
            temporary.write_bytes(new)


def _other_contents(new: bytes, file: Path) -> str | None:
    return None if file.read_bytes() == new else "has other contents"


def enclosing(file: str | Path) -> set[Path]:
    """The real folders that hold a file or, as it could be replaced too, the link to it."""
    path = user_path(file)
    link = Path(os.path.realpath(path.parent), path.name)
    return {*link.parents, *Path(os.path.realpath(path)).parents}


def _identity(path: str | Path) -> object:
    resolved = os.path.realpath(user_path(path))
    try:
        status = os.stat(resolved)
    except OSError:
        return resolved
    return status.st_dev, status.st_ino


@contextmanager
def atomic_write(path: str | Path) -> Iterator[Path]:
    """Give a hidden path to write to, and move it to `path` only if the block succeeds.

    What a killed job left behind for the same `path` is removed.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    for stale in _left_behind(path.parent.absolute()).pop(path.name, ()):
        stale.unlink(missing_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def final_name(name: str) -> str:
    """The name that an unfinished file was to have. Any other name stays as it is."""
    return re.sub(r"^\.(.*)\.\d+\.partial$", r"\1", name)


@cache
def _left_behind(folder: Path) -> dict[str, list[Path]]:
    """A folder's unfinished files. It is listed once, or writing many would take quadratic time."""
    found: dict[str, list[Path]] = {}
    for path in folder.glob(".*.partial"):
        found.setdefault(final_name(path.name), []).append(path)
    return found


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with atomic_write(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def checksum(path: str | Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
