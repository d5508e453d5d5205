"""Some lines of a text table as columns: by Arrow's parser, or if need be line by line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from annzplus.errors import UserError
from annzplus.io import streams
from annzplus.io.cells import NULLS
from annzplus.io.layout import Layout, is_comment, lines_of, split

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
