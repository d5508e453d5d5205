"""From what a user gives as a path to the files that it stands for."""

import csv
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from annzplus.errors import UserError, suggest
from annzplus.io.formats import format_of, open_file

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_PARQUET = re.compile(r"\.(parquet|pq|parq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$", re.I)
# What HATS and Spark keep beside a catalogue's own files. Margins and thumbnails repeat its rows.
_ASIDES: tuple[str, ...] = ("data_thumbnail.parquet", "per_partition_statistics.parquet")
_ASIDES += ("_metadata", "_common_metadata", "_SUCCESS")
_HATS_ASIDES = ("margin", "index", "association")
_PIXEL = re.compile(r"(.*)/Norder=(\d+)/(?:Dir=\d+/)?Npix=(\d+)")


def expand(paths: Paths) -> list[Path]:
    """The files of a path, a folder of Parquet files, a glob or a list of these, each once.

    A list keeps its order. The files of a folder or a glob come in the order of their names.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given:
        raise UserError("the list of files is empty.")
    found: dict[str, Path] = {}
    for item in given:
        matches = _matches(os.path.expanduser(item))
        files = [f for match in matches for f in (_in_folder(match) if match.is_dir() else [match])]
        for file in _without_asides(files):
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _matches(pattern: str) -> list[Path]:
    # A name may have brackets of its own, so the file itself comes before any glob.
    if os.path.exists(pattern):
        return [Path(pattern)]
    if matches := sorted(glob.glob(pattern, recursive=True)):
        return [Path(match) for match in matches]
    if "://" in pattern:
        raise UserError(f"{pattern} is an address, not a file. Download it first.")
    folder, name = os.path.split(pattern)
    advice = "" if os.path.isabs(pattern) else f" Paths are relative to {Path.cwd()}."
    if any(sign in pattern for sign in "*?["):
        raise UserError(f"the glob {pattern} matches no file.{advice}")
    nearby = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    raise UserError(f"{pattern} does not exist.{suggest(name, nearby) or advice}")


def _hats(folder: Path) -> dict[str, str]:
    """The properties of the HATS catalogue or collection that a folder is the root of, if any."""
    for name in ("collection.properties", "hats.properties", "properties"):
        if (folder / name).is_file():
            text = (folder / name).read_text(encoding="utf-8", errors="replace")
            return dict(re.findall(r"(?m)^ *(\w+) *[=:] *(.*\S)", text))
    return {}


def _without_asides(files: list[Path]) -> list[Path]:
    """The files but for those that HATS keeps beside the rows, unless there are no others."""
    folders = {parent for folder in {file.parent for file in files} for parent in folder.parents}
    roots = [folder.parent for folder in folders if folder.name == "dataset"]
    asides = [root for root in roots if _hats(root).get("dataproduct_type") in _HATS_ASIDES]
    own = [file for file in files if file.name not in _ASIDES] or files
    return [file for file in own if not any(map(file.is_relative_to, asides))] or own


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    properties = _hats(folder)
    if (folder / "collection.properties").is_file() and "hats_primary_table_url" in properties:
        yield from _walk(folder / Path(properties["hats_primary_table_url"]).name, seen)
        return
    if properties and (folder / "dataset").is_dir():
        folder /= "dataset"
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UserError(f"the folder {folder} cannot be read: {error.strerror}.") from None
    for entry in [entry for entry in entries if entry.name.startswith("Norder=")] or entries:
        if not re.match(r"\.|_[^=]*$", entry.name):
            yield from _walk(entry, seen) if entry.is_dir() else [entry]


def _in_folder(folder: Path) -> list[Path]:
    found = list(_walk(folder, set()))
    files = [file for file in found if _is_parquet(file)]
    if not files:
        raise UserError(
            f"the folder {folder} holds no Parquet files. "
            f"For other formats, give a glob such as {folder / '*.fits'}."
        )
    _check_pixels(folder, _without_asides(files))
    # Another file with the same columns holds rows that would go missing, unless it is a copy.
    stems = {_PARQUET.sub("", str(file)) for file in files}
    others = [f for f in found if re.sub(r"(\.[a-zA-Z]\w*)+$", "", str(f)) not in stems]
    others = sorted(set(others) - set(files))
    for other in {re.sub(r"\d+", "", file.name): file for file in others}.values():
        if _names(other) >= _names(files[0]) != set():
            raise UserError(
                f"the folder {folder} holds Parquet files, and {other.name} with the same columns. "
                "Give a glob, or a list, of the files that are meant."
            )
    return files


def _check_pixels(folder: Path, files: list[Path]) -> None:
    """Refuse a HATS catalogue within the folder that lacks a pixel of its own list."""
    present: dict[Path, set[tuple[str, ...]]] = {}
    for file in files:
        if found := _PIXEL.match(file.absolute().as_posix()):
            present.setdefault(Path(found[1]), set()).add(found.groups()[1:])
    for top, pixels in present.items():
        listing = (top.parent if top.name == "dataset" else top) / "partition_info.csv"
        if not top.is_relative_to(folder.absolute()) or not listing.is_file():
            continue
        rows = csv.DictReader(listing.read_text(encoding="utf-8", errors="replace").splitlines())
        listed = [(row["Norder"], row["Npix"]) for row in rows if {"Norder", "Npix"} <= row.keys()]
        if lacking := [pixel for pixel in listed if pixel not in pixels]:
            raise UserError(
                f"the HATS catalogue {listing.parent} lacks {len(lacking):,} of the "
                f"{len(listed):,} pixels in its {listing.name}, such as Norder={lacking[0][0]}, "
                f"Npix={lacking[0][1]}. Copy it again or, to use only the files that are there, "
                f"give the glob {top}/Norder=*."
            )


def _is_parquet(file: Path) -> bool:
    with suppress(UserError, OSError):
        return bool(_PARQUET.search(file.name)) or (
            not file.suffix and format_of(file) == "parquet"
        )
    return False


def _names(file: Path) -> set[str]:
    with suppress(UserError):
        return {name.casefold() for name in open_file(file).names}
    return set()
