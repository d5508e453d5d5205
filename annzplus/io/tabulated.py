"""Small tables of numbers, such as a curve, whose text may be freer than a catalogue's.

Any lines may stand above the rows, and rows may differ in length.
"""

import math
import re
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from annzplus.errors import UserError
from annzplus.io.fields import check_count, field, header_of, is_number
from annzplus.io.formats import format_of, naming_file
from annzplus.io.layout import COMMENT
from annzplus.io.reading import read
from annzplus.io.streams import read_whole

# The key in a table's header for the lines above its rows.
PREAMBLE = "preamble"

_NUMBER = re.compile(r"-?[\d.]+([eE][-+]?\d+)?")
# A unit in brackets belongs to the name before it.
_NAME = re.compile(r"[^\s,;]+(?: +[\[(][^\])]*[\])])?")


def read_tabulated(path: Path) -> tuple[pa.Table, dict[str, str]]:
    """The columns of numbers in a file of any format, and what it says of itself."""
    with naming_file(path):
        if not path.stat().st_size or format_of(path) == "csv":
            return _parsed(enumerate(_lines(path), 1))
    table = read(path)
    numeric = [at for at, kind in enumerate(table.schema.types) if is_number(kind)]
    return table.select(numeric), header_of(table.schema)


def read_numbered(path: Path, number: int) -> pa.Table:
    """One of a file's tables, counted from 1. Above each is a line that starts with its length."""
    with naming_file(path):
        lines = [(at, line) for at, line in enumerate(_lines(path), 1) if line.strip()]
        first = count = 0
        while first < len(lines):
            at, title = lines[first]
            if not (length := title.split()[0]).isdecimal():
                raise UserError(f"line {at} does not start with a table's number of rows.")
            rows = lines[first + 1 : (first := first + 1 + int(length))]
            if len(rows) < int(length):
                raise UserError("it is truncated. Copy or download it again.")
            if (count := count + 1) == number:
                return _parsed(rows)[0]
        raise UserError(f"`number` is {number}, but it holds {count} tables.")


def _lines(path: Path) -> list[str]:
    return read_whole(path).decode("utf-8-sig", errors="replace").splitlines()


def _parsed(lines: Iterable[tuple[int, str]]) -> tuple[pa.Table, dict[str, str]]:
    """The rows begin at the first line that starts with two numbers."""
    above: list[str] = []
    rows: list[list[float]] = []
    for number, whole in lines:
        cells = _cells(whole, above[-1] if above else "")
        row = [*map(_number, cells)]
        if len(row) > 1 and row[0] is not None and (row[1] is not None or _gap(cells)):
            rows.append([math.nan if value is None else value for value in row])
        elif any(cells) and (rows or _NUMBER.fullmatch("".join(cells[1:2]))):
            advice = " If it begins another table, choose one by `number`." * (row[0] is not None)
            raise UserError(f"line {number} does not start with two numbers.{advice}")
        elif not rows and whole.strip("#-=,; \t"):
            above.append(whole)
    check_count(width := max(map(len, rows), default=0))
    columns = [[row[at] if at < len(row) else math.nan for row in rows] for at in range(width)]
    filled = [at for at, column in enumerate(columns) if not all(map(math.isnan, column))]
    names = _names(above, width, len(filled))
    if len(names) == width:
        filled = [at for at in range(width) if at in filled or names[at]]
        names = [names[at] for at in filled]
    schema = pa.schema(field(name, pa.float64()) for name in names)
    return pa.table([columns[at] for at in filled], schema=schema), {PREAMBLE: "\n".join(above)}


def _cells(line: str, names: str) -> list[str]:
    line = re.split(COMMENT, line)[0]
    if line.count("\t") == names.count("\t") > 1:
        cells = line.split("\t")
    elif re.search(r"[;\s]", line := line.strip()):
        cells = re.split(r"\s*;\s*|,?\s+", line)
    else:
        # Commas separate columns only where nothing else does, so a decimal comma is refused.
        cells = line.split(",")
    return [cell.strip().strip('"') for cell in cells]


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def _gap(cells: list[str]) -> bool:
    """Whether the second cell is empty in a row that has later numbers."""
    return not cells[1] and len(cells) > 2


def _names(above: list[str], width: int, filled: int) -> list[str]:
    """From the last line above the rows that has a name for each column, or else col1, col2..."""
    for line in reversed(above):
        line = line.lstrip("# ")
        for names in (*(line.split(mark) for mark in "\t;,"), _NAME.findall(line)):
            names = [name.strip().strip('"') for name in names]
            units = all(name[:1] in "[(-" for name in names)
            if len(names) in (width, filled) and not units:
                return names
    return [f"col{at}" for at in range(1, filled + 1)]
