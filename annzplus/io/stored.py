"""What every format's reader takes and gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from annzplus.errors import UserError, suggest

BLOCK_ROWS = 65_536
BLOCK_CELLS = 4_000_000

# A block is one Arrow array per column asked for.
Blocks = Iterator[list[Any]]


@dataclass(frozen=True)
class Options:
    """What a file cannot say itself. `reading.read` explains each."""

    format: str | None = None
    hdu: int | str | None = None
    names: Sequence[str] | None = None
    types: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Request:
    """Columns by position, and a range of rows.

    A text file also heeds `types` and `ids`, by position, and `span`, a range of bytes.
    """

    positions: list[int]
    start: int = 0
    stop: int | None = None
    types: Mapping[int, str] = field(default_factory=dict)
    span: tuple[int, int] | None = None
    ids: Sequence[int] = ()
    cells: int = 0  # in a row, where vectors make those more than the columns

    def ranges(self, rows: int) -> Iterator[tuple[int, int]]:
        """The blocks' first rows and ends in a table of `rows` rows. There is at least one."""
        stop = rows if self.stop is None else min(self.stop, rows)
        start = min(self.start, stop)
        for first in range(start, max(stop, start + 1), self.block_rows):
            yield first, min(first + self.block_rows, stop)

    @property
    def block_rows(self) -> int:
        return min(BLOCK_ROWS, BLOCK_CELLS // max(len(self.positions), self.cells))


@dataclass(frozen=True)
class Stored:
    """An opened table. `blocks` gives at least one block, so that the types are always known.

    A field's type is null unless the header tells it. It must tell booleans, lists and structs.
    """

    fields: list[pa.Field]
    rows: int | None
    blocks: Callable[[Request], Blocks]
    divisible: bool = False  # whether it can be read in spans of bytes
    header: Mapping[str, str] = field(default_factory=dict)
    strays: frozenset[str] = frozenset()  # of another length, so not among "all the columns"

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.fields]

    def tables(self, request: Request, names: Sequence[str]) -> Iterator[pa.Table]:
        """The blocks as tables, with their units and descriptions, under the names given."""
        notes = [self.fields[at].metadata for at in request.positions]
        for block in self.blocks(request):
            fields = [
                pa.field(name, column.type, metadata=metadata)
                for name, column, metadata in zip(names, block, notes, strict=True)
            ]
            yield pa.Table.from_arrays(block, schema=pa.schema(fields, dict(self.header) or None))


def trimmed(blocks: Blocks, start: int, stop: int | None) -> Blocks:
    """A range of rows, for formats that can only be read from their beginning."""
    seen, given = 0, False
    for block in blocks:
        rows = len(block[0])
        last = rows if stop is None else min(rows, stop - seen)
        first = min(max(start - seen, 0), last)
        part = [column.slice(first, last - first) for column in block]
        if last > first:
            given = True
            yield part
        seen += rows
        if stop is not None and seen >= stop:
            break
    if not given:
        yield part


def regrouped(blocks: Blocks, request: Request) -> Blocks:
    """Short blocks put together, because each one costs its readers some calls per column."""
    held: list[pa.Table] = []
    for block in blocks:
        held.append(pa.table(block, [""] * len(block)))
        table = pa.concat_tables(held)
        if 4 * len(table) > 3 * request.block_rows or table.nbytes > 8 * BLOCK_CELLS:
            yield [column.combine_chunks() for column in table.columns]
            held = []
    if held:
        yield [column.combine_chunks() for column in table.columns]


class Candidate(NamedTuple):
    """One of the tables in a file."""

    number: int
    name: str
    rows: int


def choose(tables: Sequence[Candidate], hdu: int | str | None) -> list[int]:
    """The positions in `tables` of the one meant, or of several that share its name."""
    if not tables:
        raise UserError("it holds no table.")
    listed = ", ".join(f"{t.number} ({t.name or 'unnamed'}, {t.rows:,} rows)" for t in tables[:20])
    if hdu is not None:
        wanted = str(hdu).strip("/").casefold()
        found = [i for i, t in enumerate(tables) if wanted in (str(t.number), t.name.casefold())]
        if not found:
            advice = suggest(str(hdu), (table.name for table in tables))
            raise UserError(f"`hdu: {hdu}` is none of its tables, which are {listed}.{advice}")
        return found
    # LDAC keeps an image's header in a table, and a table for each chip of a mosaic.
    if chips := [i for i, table in enumerate(tables) if table.name == "LDAC_OBJECTS"]:
        return chips
    # Beside a longer table, one of a single row is a description of it.
    found = [i for i, table in enumerate(tables) if table.rows > 1] or list(range(len(tables)))
    if len(found) > 1:
        raise UserError(f"it holds several tables: {listed}. Choose one with `hdu`.")
    return found
