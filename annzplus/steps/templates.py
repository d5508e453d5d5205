"""Fit the galaxy templates to a sample and its target, for all the models that learn from them."""

from pathlib import Path

from annzplus.arrays import load_record, save_record
from annzplus.catalogue.subsample import Unlabelled
from annzplus.config.photometry import PhotometryConfig
from annzplus.errors import about
from annzplus.model.dataset import Dataset
from annzplus.model.teaching.teacher import teach


def run(
    labelled: Path, unlabelled: Path, output: Path, *, name: str, sample: PhotometryConfig
) -> None:
    rows = load_record(labelled, Dataset), load_record(unlabelled, Unlabelled)
    with about(f"sample {name!r}"):
        taught = teach(*rows, sample)
    save_record(output, taught)
    print(*taught.record.notes(), sep="\n")
