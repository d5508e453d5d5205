"""ECSV, IPAC and CDS tables, whose headers describe their columns. astropy parses them.

ECSV and IPAC tables are read a chunk of rows at a time, each under a copy of the header.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from astropy.io import ascii

from annzplus.errors import UserError
from annzplus.io.astropy_header import check_size
from annzplus.io.fields import check_count
from annzplus.io.stored import Blocks, Options, Request, Stored, trimmed
from annzplus.io.streams import chunks, read_whole
from annzplus.io.tables import in_memory
from annzplus.process import no_warnings

CDS_HEADING = rb"(?im)^Byte-by-byte Description"
_HEADERS = {
    "ecsv": re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:#[^\r\n]*+)?[\r\n])*+[^#\r\n][^\r\n]*[\r\n]?"),
    "ipac": re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*+(?:[\\|][^\r\n]*+)?[\r\n])*+"),
}
_TRUNCATED = "it is truncated in its last row. Copy or download it again."


def open_table(path: Path, options: Options) -> Stored:
    kind = str(options.format)
    if kind == "cds":
        return _cds(path)
    _, data = next(chunks(path, 0))
    if not (found := _HEADERS[kind].match(data)) or not found[0].strip():
        raise UserError(f"its {kind.upper()} header is missing or truncated.")
    header = _lines(found[0])
    check_count(max(line.count("|") for line in header) - 1)
    if kind == "ecsv":
        check_size("\n".join(line[2:] for line in header[1:] if line.startswith("# ")))
    # astropy needs a row to shape a vector, and all rows for JSON or arrays of varying length.
    first = _lines(data[found.end() :])[:1] if b"subtype: " in found[0] else []
    if re.search(rb"subtype: .{0,40}(json|null)", found[0]) or "".join(first).count('"') % 2:
        return _parsed(_lines(read_whole(path)), kind)

    def blocks(request: Request) -> Blocks:
        parsed = (_rows(header, data, kind) for _, data in chunks(path, found.end()))
        read = (next(rows.blocks(Request(request.positions))) for rows in parsed)
        return trimmed(read, request.start, request.stop)

    return replace(_parsed(header + first, kind), rows=None, blocks=blocks)


def _lines(data: bytes) -> list[str]:
    return [line.decode("utf-8-sig") for line in data.splitlines() if line.strip()]


def _parsed(source: list[str] | Path, kind: str, **options: Any) -> Stored:
    with no_warnings:
        return in_memory(ascii.read(source, format=kind, guess=False, **options))


def _rows(header: list[str], data: bytes, kind: str) -> Stored:
    lines, unended = _lines(data), data[-1:] not in b"\r\n"
    # A short line of a fixed-width table would be read as missing values.
    if kind == "ipac" and unended and lines and len(lines[-1]) < len(header[-1].rstrip()) - 1:
        raise UserError(_TRUNCATED)
    try:
        stored = _parsed(header + lines, kind)
    except ascii.InconsistentTableError:
        if not unended:
            raise
        _parsed(header + lines[:-1], kind)
        raise UserError(_TRUNCATED) from None
    # astropy writes text that begins with # as it is, and then takes its row for a comment.
    if kind == "ecsv" and (hidden := re.search(rb"(?m)^#[^\s#][^\r\n]{0,60}", data)):
        first = next(stored.blocks(Request([0])))[0]
        if first.type == "string":
            raise UserError(
                f"the line {hidden[0].decode(errors='replace')!r} may be a row or a comment. "
                "Put its first value in quotes, or a blank after the #."
            )
    return stored


def _cds(path: Path) -> Stored:
    """A journal's machine-readable table, or a table of the CDS with its ReadMe beside it."""
    data, readme = read_whole(path), path.with_name("ReadMe")
    if path == readme:
        raise UserError("it only describes other files. Give one of them, with `format: cds`.")
    if re.search(CDS_HEADING, data):
        return _parsed(data.decode("utf-8-sig").splitlines(), "cds")
    if not readme.is_file():
        raise UserError("it has no byte-by-byte description, and no ReadMe beside it.")
    return _parsed(path, "cds", readme=str(readme))
