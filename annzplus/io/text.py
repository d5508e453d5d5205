"""CSV, TSV, whitespace and SExtractor tables, parsed by Arrow a chunk of lines at a time."""

from pathlib import Path

import pyarrow as pa

from annzplus.errors import UserError
from annzplus.io import cells, layout, streams
from annzplus.io.cells import check_digits
from annzplus.io.chunk import Chunk, Kinds
from annzplus.io.fields import KINDS, Widened, wider
from annzplus.io.layout import lines_of
from annzplus.io.stored import Blocks, Options, Request, Stored, regrouped, trimmed

HEAD_BYTES = 65_536
MAX_PREAMBLE = 4_000_000
TYPING_BYTES = 500_000


def open_table(path: Path, options: Options) -> Stored:
    with streams.opened(path) as stream:
        head, compressed = _head(stream), stream.compressed
    lines = lines_of(head.decode("utf-8-sig", "surrogateescape"), ",;|\t")
    raw = [line.encode(errors="surrogateescape") for line in lines]
    text = [b" ".join(line.splitlines()).decode(errors="replace") for line in raw]
    found = layout.find(text, options.format, options.names)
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


def _blocks(path: Path, found: layout.Layout, first: int, request: Request) -> Blocks:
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
            column = cells.narrowest(text, found.decimal_comma, at in ids)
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
            columns[at] = cells.as_kind(text, kind, comma, at in ids and not declared)
        if columns[at] is None and declared:
            value = cells.first_invalid(text, kind, comma)
            found = (chunk.line_number(index) for index, row in chunk.rows() if row[at] == value)
            raise cells.refusal(chunk.layout.fields[at].name, value, kind, next(found, None))
        if columns[at] is None:
            both = wider(kind, cells.narrowest(text, comma, at in ids).type)
            widened[at] = pa.string() if both == kind else both
    return columns, widened
