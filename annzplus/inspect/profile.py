"""What a catalogue's columns hold: their types, ranges, gaps and suspected placeholders."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import placeholders
from annzplus.catalogue.description import some_rows
from annzplus.io.fields import is_number, is_text, notes_of
from annzplus.io.paths import Paths
from annzplus.io.reading import expand, gather, open_file

MAX_CELLS, COMPARED_ROWS, MOST_WORDS = 20_000_000, 5000, 21
_SMALL_PLACEHOLDERS = (-1.0, 0.0, -9.0, -9.9, -9.99, -9.999, 9.99, 9.999, -32768.0)


@dataclass(frozen=True, eq=False)
class Profile:
    """One column. The range and the median leave out the suspects.

    `values` holds some rows' numbers, of the same rows in every column, with NaN for the rest.
    """

    name: str
    type: str
    missing: int
    low: Any = None
    high: Any = None
    median: float = np.nan
    suspects: dict[float, int] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)  # the commonest, if it is text
    distinct: int = 0
    unit: str = ""
    values: Array = field(default_factory=lambda: np.empty(0))

    @property
    def measured(self) -> Array:
        """The `values`, with NaN for the suspects too."""
        return np.where(placeholders.among(self.values, self.suspects), np.nan, self.values)

    @property
    def varies(self) -> bool:
        return self.low is not None and bool(self.low < self.high)

    @property
    def holds_numbers(self) -> bool:
        """Whether it is neither empty nor, in several rows, constant."""
        return self.varies or (len(self.values) == 1 and self.low is not None)


def survey(paths: Paths, **options: Any) -> tuple[int, int, list[Profile]]:
    """A catalogue's rows, how many of the first were looked at, and what those show."""
    counts = [open_file(file, **options).rows for file in expand(paths)]

    def first(blocks: Iterator[pa.Table]) -> tuple[int, pa.Table]:
        kept, rows = [], 0
        for block in blocks:
            if rows * block.num_columns < MAX_CELLS:
                kept.append(block)
            elif None not in counts:
                return sum(filter(None, counts)), pa.concat_tables(kept)
            rows += block.num_rows
        return rows, pa.concat_tables(kept)

    rows, table = gather(paths, None, first, **options)
    some, columns = some_rows(table, COMPARED_ROWS), []
    for index, name in enumerate(table.column_names):
        values = np.full(some.num_rows, np.nan)
        if is_number(table.column(index).type):
            values[:] = some.column(index).to_numpy()
        unit = notes_of(table.field(index)).get("unit", "")
        columns.append(replace(profile(name, table.column(index)), unit=unit, values=values))
    return rows, table.num_rows, columns


def profile(name: str, column: Any) -> Profile:
    if is_text(column.type):
        pairs = column.value_counts()
        words = {w["values"]: w["counts"] for w in pairs.slice(0, 1000).to_pylist()}
        missing = column.null_count + words.get("", 0)
        commonest = sorted(filter(None, words), key=lambda word: -words[word])[:MOST_WORDS]
        words = {word: words[word] for word in commonest}
        return Profile(name, "text", missing, words=words, distinct=len(pairs))
    if not is_number(column.type):
        return Profile(name, str(column.type), column.null_count)
    values = column.drop_null().to_numpy()
    values = values[values == values]
    distinct, counts = np.unique(values, return_counts=True)
    suspect = _suspect(distinct, counts)
    suspects = {
        float(str(v)): int(n) for v, n in zip(distinct[suspect], counts[suspect], strict=True)
    }
    kind, missing, rest = values.dtype.name, len(column) - len(values), distinct[~suspect]
    if not len(rest):
        return Profile(name, kind, missing, suspects=suspects)
    median = float(rest[np.searchsorted(np.cumsum(counts[~suspect]), counts[~suspect].sum() / 2)])
    low, high = rest[0].item(), rest[-1].item()
    return Profile(name, kind, missing, low, high, median, suspects, distinct=len(distinct))


def _suspect(distinct: Array, counts: Array) -> Array:
    """Well-known placeholders that stand apart or pile up, and a pile at the top of the range."""
    numbers = distinct.astype(np.float64)
    filler = placeholders.is_filler(numbers)
    known = filler | placeholders.among(numbers, _SMALL_PLACEHOLDERS)
    others = numbers[~known]
    if not len(others):
        return filler
    margin = 0.2 * (others[-1] - others[0])
    apart = (numbers < others[0] - margin) | (numbers > others[-1] + margin)
    if distinct.dtype.kind != "f":
        # Flags and counts begin at 0.
        return np.asarray(known & (numbers != 0) & (apart | ((numbers < 0) & (others[0] >= 0))))
    piled = counts >= max(3, counts.sum() / 100, 10 * np.median(counts))
    at_the_top = (numbers >= others[-1]) & (len(others) > 20)
    return np.asarray((known & (apart | piled)) | (piled & at_the_top))
