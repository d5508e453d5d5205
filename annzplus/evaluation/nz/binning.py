"""A catalogue's `cuts`, `weight` and `bins`, applied to a block of predicted rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import cuts as cutting
from annzplus.catalogue.measurements import Measurements
from annzplus.errors import UserError
from annzplus.evaluation.nz.bins import assign, checked_weights
from annzplus.io.tables import measured
from annzplus.model.committee import Committee
from annzplus.model.estimates import Estimates
from annzplus.model.tables import estimate_columns


@dataclass(frozen=True)
class BinningRules:
    """`weight` and `column`, which numbers the bins, name columns of the catalogue.

    A name in a cut is the predicted column if there is one. The catalogue's own column of that
    name is then `<name>_input`, as it is when kept.
    """

    committee: Committee
    cuts: Sequence[str] = ()
    weight: str | None = None
    column: str | None = None

    def __post_init__(self) -> None:
        if not self.committee.has_redshifts:
            raise UserError("`bins` needs redshifts, and the committee only classifies.")

    def columns(self, further: Sequence[str] = ()) -> list[str]:
        """The catalogue's own columns that are needed, beside the photometry.

        `further` names what is predicted beside the committee's usual columns.
        """
        photometry = self.committee.photometry
        value, inputs = (
            np.empty((len(names), 0)) for names in (photometry.bands, photometry.inputs)
        )
        nothing = Measurements(photometry.kind, value, value, value.astype(np.uint8), inputs)
        predicted = [*self.committee.estimate(nothing).columns, *further]
        names = [name for cut in self.cuts for name in cutting.parse(cut).columns]
        own = [_own(name, predicted) for name in names if name not in predicted]
        return list(dict.fromkeys([*own, *filter(None, (self.weight, self.column))]))

    def apply(
        self,
        block: pa.Table,
        estimates: Estimates,
        edges: Sequence[float] | None,
        **labels: pa.ChunkedArray,
    ) -> tuple[Array, Array]:
        """Each row's bin, or -1, and its weight. Rows that are cut may hold any weight.

        The weight is NaN for a row that is no part of the survey: it has none, or fails a cut on
        something other than photometry and estimates, such as a mask.
        `labels` are the prediction's columns that are no estimates, such as `split`.
        """
        passed, surveyed = np.ones((2, len(block)), bool)
        photometric = {*estimates.columns, *self.committee.photometry.columns()}
        predicted = (
            estimate_columns(self.committee, estimates.columns) | labels if self.cuts else {}
        )
        for cut in map(cutting.parse, self.cuts):
            table = {
                name: predicted[name] if name in predicted else block[_own(name, list(predicted))]
                for name in cut.columns
            }
            passes = cutting.passes(cut, pa.table(table))
            passed &= passes
            if photometric.isdisjoint(cut.columns):
                surveyed &= passes
        weight = np.ones(len(block))
        if self.weight:
            weight = checked_weights(np.where(passed, measured(block, self.weight), 0), self.weight)
        weight = np.where(surveyed, weight, np.nan)
        column = (self.column, measured(block, self.column)) if self.column else None
        return assign(estimates, passed & ~np.isnan(weight), edges=edges, column=column), weight


def _own(name: str, predicted: list[str]) -> str:
    stem = name.removesuffix("_input")
    return stem if stem in predicted else name
