"""Build a model's training set, which all its members share."""

from pathlib import Path

from annzplus.arrays import load_record, save_record
from annzplus.catalogue.subsample import Unlabelled
from annzplus.config.recipes import Recipe
from annzplus.errors import about
from annzplus.model import training
from annzplus.model.dataset import Dataset
from annzplus.model.teaching.taught import Taught


def run(
    labelled: Path, output: Path, *others: Path, name: str, settings: Recipe, taught: bool
) -> None:
    """`others` is the template fit if the model is `taught`, and then any target."""
    draws = load_record(others[0], Taught) if taught else None
    target = load_record(others[-1], Unlabelled).rows if settings.target else None
    with about(f"sample {name!r}"):
        prepared = training.prepare(load_record(labelled, Dataset), settings, target, draws)
    save_record(output, prepared)
