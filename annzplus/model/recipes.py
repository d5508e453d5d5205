"""What a recipe's module defines. It is imported only by the jobs that use it."""

from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from annzplus.arrays import Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.config.recipes import RECIPES
from annzplus.model.dataset import Dataset
from annzplus.model.estimates import Estimator
from annzplus.model.training_set import TrainingSet


class Member(NamedTuple):
    """A member's seed, its place among the seeds, and their number."""

    seed: int
    place: int
    members: int


class Stages(Protocol):
    """A recipe's stages. `settings` is of the recipe's own class in `config.recipes`."""

    def prepare(self, labelled: Dataset, target: Measurements | None, taught: Any) -> TrainingSet:
        """What all members learn from. `taught` is the templates' draws, or None."""

    def train(self, training: TrainingSet, settings: Any, member: Member) -> Arrays:
        """One member's weights, with its `curve` and whether it `diverged`."""

    def combine(self, training: TrainingSet, settings: Any, members: list[Arrays]) -> Arrays:
        """All that prediction needs, and any `notes` for the report. Some member has converged."""

    def estimator(self, state: Arrays) -> Estimator:
        """The estimator of a combined state."""


def stages(recipe: str) -> Stages:
    return cast(Stages, import_module(RECIPES[recipe].module))
