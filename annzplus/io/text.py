"""CSV, TSV, whitespace and SExtractor tables, a chunk of lines at a time.

Arrow parses a chunk if it can. Otherwise it is split line by line.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from annzplus.errors import UserError
from annzplus.io import streams
from annzplus.io.cells import NULLS, as_kind, check_digits, first_invalid, narrowest, refusal
from annzplus.io.fields import KINDS, Widened, wider
from annzplus.io.layout import Layout, find, is_comment, lines_of, split
from annzplus.io.stored import Blocks, Options, Request, Stored, regrouped, trimmed

HEAD_BYTES = 65_536
MAX_PREAMBLE = 4_000_000
TYPING_BYTES = 500_000
_TOTAL = re.compile(rb'(?i)\n("?((?:grand )?totals?|sum|mean|average):?"?[,;\t ].*)\s*\Z')
_QUOTE = 'Write a lone quote as """"'

Kinds = dict[int, pa.DataType]  # by the column's position


@dataclass(frozen=True)
class Chunk:
    """Whole lines of a file, from `offset` on."""

    path: Path
    layout: Layout
    offset: int
    data: bytes

    def columns(self, kinds: Kinds) -> dict[int, pa.Array]:
        """The floats if Arrow can read them, and all else as text."""
        data = self.data if b"\n" in self.data else self.data.replace(b"\r", b"\n")
        if total := _TOTAL.search(data, len(data) - 50_000):
            index = data.count(b"\n", 0, total.start(1))
            raise self._refusal(index, total[1].decode(), "is a row of totals. Remove it")
        for floats in ({at: kind for at, kind in kinds.items() if kind == pa.float64()}, {}):
            with suppress(pa.ArrowInvalid):
                return _by_arrow(data, self.layout, dict.fromkeys(kinds, pa.string()) | floats)
        rows = [[cells[at] for at in kinds] for _, cells in self.rows()]
        return {at: pa.array([row[n] for row in rows], pa.string()) for n, at in enumerate(kinds)}

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's count of lines before it, and its cells. A line at fault is refused."""
        # DOS ended a file with Ctrl-Z. Text must be UTF-8 only in the columns that are read.
        text = self.data.removesuffix(b"\x1a").decode(errors="surrogateescape")
        separator, index = self.layout.separator, 0
        for line in lines_of(text, separator + "\t" * (separator == " ")):
            cells = [] if is_comment(line) else split(line, separator)
            if fault := self._fault(line, cells):
                raise self._refusal(index, line, fault)
            if any(cells):
                yield index, cells
            index += line.count("\n") or line.count("\r")

    def _fault(self, line: str, cells: list[str]) -> str | None:
        layout, width = self.layout, len(self.layout.fields)
        if not cells and layout.hides_row(line):
            return "may be a row or a comment. Quote its first value, or put a blank after the #"
        if cells and '"' in line:
            first, *others = line.splitlines()
            if line.count('"') % 2 and re.search(rf'(^|[{layout.separator}]) *"(""|[^"])*+$', line):
                return f"opens a quote that is never closed. {_QUOTE}"
            if any(map(layout.could_be_row, others)) and layout.could_be_row(first):
                return f"opens a quote that takes in other rows. {_QUOTE}"
        if any(cells) and len(cells) != width:
            advice = "Correct or remove it" if line[-1] in "\r\n" else "The file may be truncated"
            return f"has {len(cells)} values where the others have {width}. {advice}"
        return None

    def line_number(self, index: int) -> int:
        return streams.line_number(self.path, self.offset) + index

    def _refusal(self, index: int, line: str, fault: str) -> UserError:
        shown = line.strip().splitlines()[0][:60]
        return UserError(f"line {self.line_number(index):,} {fault}: {shown!r}")


def _by_arrow(data: bytes, layout: Layout, kinds: Kinds) -> dict[int, pa.Array]:
    """Raises `ArrowInvalid` unless every line is a row that Arrow reads as `Chunk.rows` would."""
    mark, quotes = layout.separator.encode(), b'"' in data
    if b"#" in data and not quotes:
        data = re.sub(rb"\n# [^\r\n]*", b"", data)  # a few comments need not slow the rest down
    if mark == b" ":
        doubt: object = b"#" in data or re.search(rb"  |\t", b'"'.join(data.split(b'"')[1::2]))
        data = b"\n".join(b" ".join(line.split()) for line in data.splitlines())
    else:
        doubt = quotes and re.search(rb' "[^\r\n%b]' % mark, data)  # a blank before a quoted cell
    if doubt or data.endswith(b"\x1a"):
        raise pa.ArrowInvalid
    # Arrow counts the cores that OMP_NUM_THREADS allows, which Snakemake sets for each job.
    reading = csv.ReadOptions(
        use_threads=pa.cpu_count() > 1,
        block_size=streams.MAX_LINE + 2,
        column_names=[str(at) for at in range(len(layout.fields))],
    )
    parsing = csv.ParseOptions(delimiter=layout.separator, quote_char='"' if quotes else False)
    converting = csv.ConvertOptions(
        column_types={str(at): kind for at, kind in kinds.items()},
        include_columns=[str(at) for at in kinds],
        null_values=NULLS,
        decimal_point="," if layout.decimal_comma else ".",
    )
    table = csv.read_csv(pa.BufferReader(data), reading, parsing, converting)
    if quotes and (len(table) <= data.count(b"\n", 0, -1) or data.count(b'"') % 2):
        raise pa.ArrowInvalid
    # A column of floats without a gap shows that no row is empty, which saves the search.
    if b"#" in data or not any(c.type == pa.float64() and not c.null_count for c in table.columns):
        padding = rb'[ \t"%b]' % mark
        if re.search(rb"\n(%b*+#|%b++(?![^\r\n]))" % (padding, padding), b"\n" + data):
            raise pa.ArrowInvalid
    return {at: table[str(at)] for at in kinds}


def open_table(path: Path, options: Options) -> Stored:
    with streams.opened(path) as stream:
        head, compressed = _head(stream), stream.compressed
    lines = lines_of(head.decode("utf-8-sig", "surrogateescape"), ",;|\t")
    raw = [line.encode(errors="surrogateescape") for line in lines]
    text = [b" ".join(line.splitlines()).decode(errors="replace") for line in raw]
    found = find(text, options.format, options.names)
    rows = b"".join(raw[found.first :])
    # Where a cell may hold a line break, only reading from the start tells where a row begins.
    divisible = not compressed and not any(line.count(b'"') % 2 for line in rows.splitlines())

    def blocks(request: Request) -> Blocks:
        typed = _blocks(path, found, len(head) - len(rows), request)
        return regrouped(trimmed(typed, request.start, request.stop), request)

    return Stored(found.fields, None, blocks, divisible)


def _head(stream: streams.Stream) -> bytes:
    """The first whole lines, enough to reach past any comments."""
    data = b""
    for size, enough in ((HEAD_BYTES, 20), (MAX_PREAMBLE, 3)):
        streams.check_lines(data := data + stream.read(size - len(data)))
        lines = data.splitlines(keepends=True)[: -1 if len(data) == size else None]
        if len(data) < size or sum(line.lstrip()[:1] not in b"#" for line in lines) >= enough:
            return b"".join(lines)
    raise UserError(f"it has no rows in its first {MAX_PREAMBLE:,} bytes, the limit.")


def _blocks(path: Path, found: Layout, first: int, request: Request) -> Blocks:
    """One pass over a file whose rows begin at the offset `first`."""
    start, stop = first, None
    if request.span is not None:
        start, stop = (
            first if at <= first else streams.line_start(path, at) for at in request.span
        )
    names = [column.name for column in found.fields]
    ids = {*request.ids, *(at for at in request.positions if names[at].casefold() == "id")}
    kinds = {at: KINDS[name] for at, name in request.types.items()}
    if unknown := {at: pa.string() for at in request.positions if at not in kinds}:
        _, data = next(streams.chunks(path, first, size=TYPING_BYTES))
        for at, text in Chunk(path, found, first, data).columns(unknown).items():
            column = narrowest(text, found.decimal_comma, at in ids)
            # A column that begins empty may hold IDs, which must not pass through a float.
            blank = column.null_count == len(column) and 2 * len(data) > TYPING_BYTES
            kinds[at] = pa.int64() if blank else column.type
    chunks = (Chunk(path, found, *lines) for lines in streams.chunks(path, start, stop))
    for chunk in chunks:
        columns, widened = _typed(chunk, kinds, ids, request)
        if widened:
            # Read on to the end, so that one more try has the right type for every column.
            for later in chunks:
                widened |= _typed(later, kinds | widened, ids, request)[1]
            raise Widened(str(path), {names[at]: kind for at, kind in widened.items()})
        for at in set(request.ids) & set(columns) if chunk.offset == first else ():
            check_digits(columns[at], names[at])
        yield [columns[position] for position in request.positions]


def _typed(
    chunk: Chunk, kinds: Kinds, ids: set[int], request: Request
) -> tuple[dict[int, pa.Array], Kinds]:
    """The columns, and a wider type for each that does not fit one which was only inferred."""
    columns, widened, comma = chunk.columns(kinds), {}, chunk.layout.decimal_comma
    for at, text in columns.items():
        declared, kind = at in request.types, kinds[at]
        if text.type == pa.string():
            columns[at] = as_kind(text, kind, comma, at in ids and not declared)
        if columns[at] is None and declared:
            value = first_invalid(text, kind, comma)
            found = (chunk.line_number(index) for index, row in chunk.rows() if row[at] == value)
            raise refusal(chunk.layout.fields[at].name, value, kind, next(found, None))
        if columns[at] is None:
            both = wider(kind, narrowest(text, comma, at in ids).type)
            widened[at] = pa.string() if both == kind else both
    return columns, widened
