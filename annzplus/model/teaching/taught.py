"""Galaxies whose redshifts were drawn from the templates, as a member of a committee meets them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model import folds
from annzplus.model.dataset import Dataset
from annzplus.model.roles import ANY_GALAXY
from annzplus.model.teaching.record import TemplateRecord


class Drawn(NamedTuple):
    """Rows of even weight, each a galaxy's index with a redshift drawn for it.

    label_weight: (labelled rows,) the weights at which the two together are a fair sample. They
                  add up to the labels' share of it, and the drawn rows have the rest.
    """

    galaxy: Array
    redshift: Array
    label_weight: Array

    @property
    def share(self) -> float:
        return max(1 - float(self.label_weight.sum()), 0)


@dataclass(frozen=True)
class Taught:
    """galaxies: unlabelled or simulated.
    training: rows that fill in where labels are scarce.
    checking: fewer of them, to calibrate on. They give way to the labels sooner.
    marked:   rows from all over the survey, which a network is told are only drawn. They help it
              to find its features even where labels are plenty.
    error_scale: the median band's fitted factor on its stated errors.
    """

    galaxies: Measurements
    training: Drawn
    checking: Drawn
    marked: Drawn
    record: TemplateRecord
    error_scale: float

    def rows(self, drawn: Drawn, labelled: Dataset, scatter: float = 1) -> Dataset:
        """The drawn rows, in the form of the `labelled` ones. A galaxy's rows share a fold."""
        count = len(drawn.galaxy)
        return Dataset.of(
            self.galaxies.take(drawn.galaxy),
            redshift=drawn.redshift.astype(float),
            outputs=np.full((len(labelled.outputs), count), np.nan),
            weight=np.full(count, drawn.share / count),
            class_weight=np.zeros(count, np.float32),
            scatter=np.full(count, scatter, np.float32),
            fold=folds.dealt(Dataset.of(self.galaxies)).fold[drawn.galaxy],
            classes=np.full(count, ANY_GALAXY, np.int16),
            roles=labelled.roles,
        )


def galaxy_labels(labelled: Dataset) -> Array:
    """Which labelled rows stand beside the drawn ones. Stars and quasars do not."""
    with_redshift = labelled.may_be_galaxy & np.isfinite(labelled.redshift)
    return np.asarray(with_redshift | (not labelled.class_names))
