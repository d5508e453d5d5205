"""The rows that a committee learns from: a sample's splits, as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.subsample import joined
from annzplus.model.roles import ANY_GALAXY, UNKNOWN, ClassRoles

TRAIN, VALID, TEST = range(3)


@dataclass(frozen=True)
class Dataset:
    """Objects and what is known of them. The last axis of each array is the rows.

    redshift:  NaN where it is unknown, or where the row's class has none.
    outputs:   (further outputs, rows).
    weight:    each row's weight in training, and `class_weight` a further one on its class alone.
    scatter:   how many times as widely as true redshifts the row's scatters about an estimate.
    split:     TRAIN, VALID or TEST. No stage of training is given a test row.
    group:     a number that is equal in rows of one galaxy.
    field:     the number of the row's value of `split.groups` or of its patch, or -1.
    fold:      from `folds.dealt`. It is 0 until the rows are dealt.
    simulated: which rows come from a simulated catalogue.
    classes:   each row's index in `class_names`, or UNKNOWN or ANY_GALAXY.
    position:  (2, rows) right ascension and declination in degrees, or NaN.
    twin:      which rows' galaxy is also on an earlier side. Scores leave them out.
    row:       each row's place in its table: the test split, or train followed by valid.
    id:        each labelled row's ID if the sample has `filters`, which may list it. Otherwise 0.
    by:        the columns that the report scores by: numbers with NaN, or text with "", for none.
    """

    measurements: Measurements
    redshift: Array
    outputs: Array
    weight: Array
    class_weight: Array
    scatter: Array
    split: Array
    group: Array
    field: Array
    fold: Array
    simulated: Array
    classes: Array
    position: Array
    twin: Array
    row: Array
    id: Array
    by: dict[str, Array]
    roles: ClassRoles
    output_units: tuple[str, ...] = ()

    @classmethod
    def of(cls, measurements: Measurements, **known: Any) -> "Dataset":
        """Training rows of even weight, of which nothing is known but the fields that are given."""
        rows = len(measurements)
        blank = cls(
            measurements,
            redshift=np.full(rows, np.nan),
            outputs=np.empty((0, rows)),
            weight=np.ones(rows),
            class_weight=np.ones(rows, np.float32),
            scatter=np.ones(rows, np.float32),
            split=np.full(rows, TRAIN, np.uint8),
            group=np.arange(rows),
            field=np.full(rows, -1, np.int32),
            fold=np.zeros(rows, np.int32),
            simulated=np.zeros(rows, bool),
            classes=np.full(rows, UNKNOWN, np.int16),
            position=np.full((2, rows), np.nan),
            twin=np.zeros(rows, bool),
            row=np.arange(rows),
            id=np.zeros(rows, np.uint8),
            by={},
            roles=ClassRoles(),
        )
        return replace(blank, **known)

    def __len__(self) -> int:
        return len(self.redshift)

    @property
    def class_names(self) -> tuple[Any, ...]:
        return self.roles.names

    @property
    def may_be_galaxy(self) -> Array:
        """Which rows are of a class of galaxies, or have a redshift and no class."""
        unclassed = (self.classes == UNKNOWN) & np.isfinite(self.redshift)
        return np.asarray(np.isin(self.classes, (*self.roles.galaxies, ANY_GALAXY)) | unclassed)

    @property
    def possible_classes(self) -> Array:
        return self.roles.possible(self.classes)

    @property
    def valid(self) -> Array:
        """Which rows belong to the valid split."""
        return np.asarray(self.split == VALID)

    @property
    def answers(self) -> Array:
        """The redshift and the further outputs, (outputs, rows)."""
        return np.concatenate([self.redshift[None], self.outputs])

    def _arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, rows: slice | Array) -> "Dataset":
        """The rows that a slice, a mask or an array of indices picks."""
        taken: dict[str, Any] = {name: array[..., rows] for name, array in self._arrays().items()}
        taken["by"] = {name: values[rows] for name, values in self.by.items()}
        return replace(self, measurements=self.measurements.take(rows), **taken)


def together(*parts: Dataset) -> Dataset:
    """The rows of several, one after another."""
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts], -1)
        for name, value in vars(parts[0]).items()
        if isinstance(value, np.ndarray)
    }
    measurements = joined([part.measurements for part in parts])
    return replace(parts[0], measurements=measurements, by={}, **arrays)
