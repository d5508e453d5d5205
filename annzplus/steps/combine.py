"""Combine a model's members into its committee file."""

import json
from pathlib import Path

from annzplus.arrays import load_arrays, load_record, save_record
from annzplus.config.recipes import Recipe
from annzplus.config.samples import Sample
from annzplus.model import training
from annzplus.model.dataset import Dataset
from annzplus.model.training_set import TrainingSet


def run(
    output: Path,
    held_out: Path,
    labelled: Path,
    described: Path,
    summary: Path,
    *parts: Path,
    sample: Sample,
    settings: Recipe,
) -> None:
    """`parts` is a file per member and then, if it was prepared, their training set."""
    size, rows = len(settings.seeds), load_record(labelled, Dataset)
    committee, held = training.combine(
        rows,
        load_record(parts[size], TrainingSet) if parts[size:] else TrainingSet.of(rows),
        [load_arrays(member) for member in parts[:size]],
        load_record(described, training.SampleDescription),
        checksums=json.loads(summary.read_bytes())["inputs"],
        sample=sample,
        settings=settings,
    )
    committee.save(output)
    save_record(held_out, held)
