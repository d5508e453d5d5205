"""Counting a sample's gaps and placeholders, and refusing photometry that cannot be learnt from."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.catalogue.description import some_indices
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.required_columns import learnt
from annzplus.catalogue.sample_check import check_sample
from annzplus.config.samples import Sample
from annzplus.errors import UserError
from annzplus.io.tables import measured


class PhotometrySummary:
    """Sums over the blocks of a sample with this many `rows`. Its redshifts may have gaps."""

    def __init__(self, sample: Sample, rows: int) -> None:
        redshift = sample.redshift
        self._sample = sample
        self._photometry = photometry = Photometry.from_config(sample)
        numeric = [(key, name) for key, name, numeric in learnt(sample) if numeric]
        self._columns = sorted(numeric, key=lambda column: column[0] == "redshift")
        self._rows = 0
        self._blank = dict.fromkeys(("train", "valid", "test"), 0)
        self._undeclared: Counter[tuple[str, str]] = Counter()
        self._counts = np.zeros((len(photometry.bands), 3), np.int64)
        self._low, self._high = np.full((2, len(self._columns)), np.nan)
        self._copies = set(range(len(self._columns) - 1) if redshift else ())
        self._to_check = some_indices(rows)
        self._drawn: list[pa.Table] = []

    def add(self, side: str, block: pa.Table) -> None:
        if not block.num_rows:
            return
        found = self._photometry.measure(block, self._undeclared)
        self._rows += len(found)
        self._blank[side] = self._blank.get(side, 0) + int(np.count_nonzero(~found.usable))
        state = found.state
        marks = (
            state == UNDETECTED,
            state == UNOBSERVED,
            (state == MEASURED) & np.isnan(found.error),
        )
        # Counting along an axis is many times slower.
        for at, mark in enumerate(marks):
            self._counts[:, at] += np.array([np.count_nonzero(band) for band in mark], int)
        answers = [n for key, n in self._columns if key in ("outputs", "redshift")]
        columns = [*found.value, *found.inputs, *(measured(block, name) for name in answers)]
        self._low = np.fmin(self._low, [np.fmin.reduce(column) for column in columns])
        self._high = np.fmax(self._high, [np.fmax.reduce(column) for column in columns])
        if side != "unlabelled":
            self._copies = {at for at in self._copies if np.array_equal(columns[at], columns[-1])}
        names = list(dict.fromkeys(self._photometry.columns() + answers))
        drawn = self._to_check - (self._rows - len(found))
        self._drawn.append(block.select(names).take(drawn[(drawn >= 0) & (drawn < len(found))]))

    def check(self) -> None:
        if self._sample.check and self._drawn:
            table = pa.concat_tables(self._drawn, promote_options="permissive")
            check_sample(self._photometry, table, self._sample.redshift)
        for at, (key, column) in enumerate(self._columns):
            what, low, high = f"the column {column!r} ({key})", self._low[at], self._high[at]
            advice = "Name another column." if key == "redshift" else "Remove it from the config."
            # Templates or classes leave something to learn from few redshifts, or none.
            if key == "redshift" and (self._sample.filters or self._sample.classify):
                continue
            if np.isnan(low):
                raise UserError(f"{what} is missing or a placeholder in every row. {advice}")
            if low == high and not (self._sample.filters and self._rows == 1):
                raise UserError(f"{what} is constant: every measured row has {low:.6g}. {advice}")
            if at in self._copies and not np.isnan(self._low[-1]):
                raise UserError(f"{what} is a copy of the redshift. {advice}")

    def summary(self) -> dict[str, Any]:
        bands = {}
        named = zip(self._photometry.bands, self._photometry.errors, strict=True)
        for (band, error), counts in zip(named, self._counts.tolist(), strict=True):
            bands[band] = {
                "measured": self._rows - counts[0] - counts[1],
                "undetected": counts[0],
                "unobserved": counts[1],
                "unusable_errors": counts[2] if error else 0,
            }
        listed = [
            {"column": column, "value": value, "count": count}
            for (column, value), count in self._undeclared.items()
        ]
        return {"bands": bands, "placeholders": listed, "no_measured_band": self._blank}
