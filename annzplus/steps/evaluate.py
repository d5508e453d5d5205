"""Predict a sample's test rows with one committee, and score it."""

import json
from pathlib import Path

from annzplus.arrays import load_record
from annzplus.config.samples import Sample
from annzplus.evaluation.metrics import metrics
from annzplus.evaluation.record import evaluate, scored_rows
from annzplus.files import write_text
from annzplus.io.reading import read
from annzplus.io.writing import write
from annzplus.model.committee import load
from annzplus.model.dataset import TEST, Dataset
from annzplus.model.descriptions import header
from annzplus.model.splits import dataset_of
from annzplus.model.tables import prediction_table
from annzplus.model.training import HeldOut


def run(
    committee_file: Path,
    held_out: Path,
    labelled_file: Path,
    test_file: Path,
    predictions: Path,
    metrics_file: Path,
    record: Path,
    *,
    sample: Sample,
) -> None:
    committee, labelled, table = (
        load(committee_file),
        load_record(labelled_file, Dataset),
        read(test_file),
    )
    test = dataset_of(table, sample, labelled.roles)
    evaluation, predicted = evaluate(committee, labelled, load_record(held_out, HeldOut), test)
    known = table[committee.redshift] if committee.redshift else None
    write(
        prediction_table(committee, predicted, table["id"], known), predictions, header(committee)
    )
    evaluation.save(record)
    scored, _ = scored_rows(labelled, test)
    tested = (scored.split == TEST).any()
    found = metrics(evaluation.columns, scored, committee.outputs) | {
        "scored_on": "test" if tested else "out_of_fold",
        "twins": int((test if tested else labelled).twin.sum()),
        "members": len(committee.seeds),
        "diverged": len(committee.diverged),
    }
    write_text(metrics_file, json.dumps(found, indent=2) + "\n")
