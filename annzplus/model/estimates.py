"""What a trained recipe gives: columns of estimates, and a redshift density per row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.model.dataset import Dataset
from annzplus.model.density import Mixture


def output_columns(name: str) -> tuple[str, str]:
    """The columns of a further output's estimate and error. One called z must not take z_phot."""
    stem = "z_output" if name == "z" else name
    return f"{stem}_phot", f"{stem}_err"


@dataclass(frozen=True)
class Estimates:
    """The prediction columns of some rows, and their densities."""

    columns: Arrays
    densities: Mixture

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        """The rows of several, one after another."""
        columns = {n: np.concatenate([p.columns[n] for p in parts]) for n in parts[0].columns}
        return cls(columns, Mixture.joined([part.densities for part in parts]))

    def take(self, rows: Any) -> "Estimates":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Estimates(columns, self.densities.take(rows))


class Estimator(Protocol):
    """A recipe's combined members. A row's numbers never depend on the rows beside it.

    Its columns of further outputs and classes are numbered: `output_0`, `output_0_err`, `class_0`.
    """

    def estimate(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Estimates:
        """The prediction columns and the densities.

        `widening` is a factor per row on the densities' widths. The published recipes ignore it,
        because the papers define their `z_err`. `given` is the index of a class with a density.
        """

    def densities(
        self, measurements: Measurements, widening: Array | None = None, given: int | None = None
    ) -> Mixture:
        """The densities alone."""

    def members(self, measurements: Measurements) -> Array:
        """Each member's own redshifts, (members, rows)."""

    def held_out(self, labelled: Dataset) -> tuple[Array, Estimates]:
        """The indices of the labelled rows that were not fitted, and their estimates."""
