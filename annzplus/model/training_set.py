"""All that a model learns from. Whatever comes after never asks where a row came from."""

from dataclasses import dataclass, field

from annzplus.arrays import Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.model import folds
from annzplus.model.adaptation.adaptation import Adaptation
from annzplus.model.dataset import Dataset
from annzplus.model.roles import ClassRoles
from annzplus.model.teaching.record import TemplateRecord


@dataclass(frozen=True)
class Source:
    """Weighted rows that make up a `share` of each batch.

    marker:     the name of an input that is 1 in these rows, and 0 in prediction.
    adaptation: if there is one, it dims the rows and adds noise anew in each epoch.
    """

    rows: Dataset
    share: float = 1.0
    marker: str | None = None
    adaptation: Adaptation | None = None


@dataclass(frozen=True)
class TrainingSet:
    """sources:     what the members learn from, less the folds that each holds out.
    stopping:    the rows whose loss decides when a member stops, and `calibration` those that
                 calibrate it. Each member takes those of its own folds. None is dimmed or marked.
    size:        the number of labelled rows that would be as much to learn.
    most_folds:  how many folds the rows can fill.
    scaling:     what the recipe fixes once for all its members.
    adaptation:  what gives labelled rows the target's noise, if they were adapted to one.
    target:      the survey's photometry.
    """

    sources: tuple[Source, ...]
    stopping: Dataset
    calibration: Dataset
    size: int
    most_folds: int = folds.MOST
    scaling: Arrays = field(default_factory=dict)
    adaptation: Adaptation | None = None
    target: Measurements | None = None
    templates: TemplateRecord | None = None

    @classmethod
    def of(cls, labelled: Dataset) -> "TrainingSet":
        """The labelled rows as they are."""
        return cls((Source(labelled),), labelled, labelled, len(labelled))

    @property
    def roles(self) -> ClassRoles:
        return self.stopping.roles
