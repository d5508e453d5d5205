"""Fit the galaxy templates to a sample and its target, for all the models that learn from them."""

import json
from pathlib import Path

from annzplus.arrays import load_arrays, save_arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.config.photometry import PhotometryConfig
from annzplus.errors import about
from annzplus.model.dataset import Dataset
from annzplus.model.teaching.teacher import teach


def run(
    labelled: Path, unlabelled: Path, output: Path, *, name: str, sample: PhotometryConfig
) -> None:
    rows = load_arrays(unlabelled)
    total = int(rows["total"])
    with about(f"sample {name!r}"):
        taught = teach(Dataset.load(labelled), Measurements.from_arrays(rows), sample, total)
    save_arrays(output, taught)
    if taught:
        summary = json.loads(str(taught["templates/summary"]))
        print(*summary["selection"], *summary["warnings"], sep="\n")
