"""Which format a file is in, and opening it with that format's reader."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from annzplus.errors import UserError, suggest
from annzplus.io.fields import MissingColumn, Widened, check_count
from annzplus.io.flat import flattened
from annzplus.io.stored import Options, Stored
from annzplus.io.streams import opened

_TEXTS = ("csv", "tsv", "whitespace", "sextractor")
# Each format's module, which is imported only when a file needs it: astropy is slow to load.
READERS = {
    **{name: name for name in ("fits", "parquet", "feather", "hdf5", "votable")},
    **dict.fromkeys(("ecsv", "ipac", "cds"), "astropy_text"),
    **dict.fromkeys(_TEXTS, "text"),
}

_SIGNATURES = {
    "fits": rb"SIMPLE  =",
    "parquet": rb"PAR1[^\x20-\x7e]",
    "feather": rb"ARROW1\0",
    "hdf5": rb"\x89HDF",
    "votable": rb"(?s)\s*(<[?!].*)?<(\w+:)?VOTABLE|<\?xml(?!.*</)",
    "ecsv": rb"# %ECSV",
    "cds": rb"(?is)(.*\n)?Byte-by-byte Description",
    "ipac": rb"\s*(\\|\|.*\|\s*?[\r\n]((\|.*[\r\n]){0,3} |\| *(int|long|double|float|char)\b))",
}
_NOT_TABLES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip archive or a spreadsheet. Unpack it, or save it as CSV",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Decompress it",
    rb"(?i)\s*<(!doctype html|html)": "a web page, not a table. Download the catalogue again",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    rb"\xff\xfe|\xfe\xff|([\t-~]\0){8}|(\0[\t-~]){8}": "text in UTF-16, which spreadsheets call "
    '"Unicode text". Save it in UTF-8',
}
_SUFFIXES = {".fits": "fits", ".fit": "fits", ".parquet": "parquet", ".pq": "parquet"}
_SUFFIXES |= {".hdf5": "hdf5", ".h5": "hdf5", ".xml": "votable", ".vot": "votable"}
_USED_BY = {"hdu": ("fits", "votable", "hdf5"), "names": _TEXTS, "types": _TEXTS}


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except (MissingColumn, Widened, ImportError, MemoryError):
        raise
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except UnicodeError:
        raise UserError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise UserError(f"{path}: it is nested too deeply to be a table.") from None
    except Exception as error:
        # Given bytes that they do not expect, the libraries raise nearly every exception there is.
        system = isinstance(error, OSError) and error.filename and error.strerror
        reason = " ".join(str(system or error).split())[:200].rstrip(".") or type(error).__name__
        raise UserError(f"{path} cannot be read: {reason}.") from error


def format_of(path: Path) -> str:
    """What the first bytes say, because a .cat may be FITS and a .csv may be ECSV."""
    with opened(path) as stream:
        head = stream.read(32_768).removeprefix(b"\xef\xbb\xbf")
    if not head.strip() and len(head) < 32_000:
        raise UserError("it is empty.")
    for name, signature in _SIGNATURES.items():
        if re.match(signature, head):
            if stream.compressed and name in ("parquet", "feather", "hdf5"):
                raise UserError(f"it is a compressed {name} file. Decompress it first.")
            return name
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, head):
            raise UserError(f"it is {what}.")
    if named := _SUFFIXES.get(path.suffix.lower()):
        raise UserError(
            f"it does not begin as a {named} file does. If it is misnamed, set `format`."
        )
    if b"\0" in head.partition(b"\n")[0] or head[:512].count(b"\0") > 8:
        raise UserError("it is not text, nor a FITS, Parquet, Feather or HDF5 file.")
    return "csv"


def open_file(path: str | Path, **given: Any) -> Stored:
    """One file's columns, its rows and whether it is divisible, from a look at its header.

    The keywords are the fields of `Options`.
    """
    path, options = Path(path), Options(**given)
    with naming_file(path):
        if path.stat().st_size == 0:
            raise UserError("it is empty.")
        kind = options.format or format_of(path)
        if kind not in READERS:
            advice = suggest(kind, READERS) or f" The formats are {', '.join(READERS)}."
            raise UserError(f"unknown format {kind!r}.{advice}")
        for option, readers in _USED_BY.items():
            if getattr(options, option) not in (None, {}) and kind not in readers:
                key = "columns" if option == "names" else option
                raise UserError(f"`{key}` has no effect on a {kind} file. Remove it.")
        reader = import_module(f"annzplus.io.{READERS[kind]}")
        stored = flattened(reader.open_table(path, replace(options, format=kind)))
        check_count(len(stored.fields))
        if not stored.fields:
            raise UserError("its table has no columns.")
        return stored
