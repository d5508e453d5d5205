"""Describe a sample's training rows, and pack them so that a member's job needs only NumPy."""

import json
from pathlib import Path

from annzplus.arrays import save_record
from annzplus.config.samples import Sample
from annzplus.errors import about
from annzplus.io.reading import read
from annzplus.model.splits import labelled_of, unlabelled_of
from annzplus.model.training import describe_sample


def run(
    labelled_file: Path,
    unlabelled_file: Path,
    described: Path,
    summary: Path,
    *files: Path,
    name: str,
    sample: Sample,
) -> None:
    splits = {file.stem: read(file) for file in files}
    with about(f"sample {name!r}"):
        labelled = labelled_of(splits, sample)
        unlabelled = unlabelled_of(splits, json.loads(summary.read_bytes()), sample)
    save_record(labelled_file, labelled)
    save_record(unlabelled_file, unlabelled)
    save_record(described, describe_sample(labelled, unlabelled.rows))
