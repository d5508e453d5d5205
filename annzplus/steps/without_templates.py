"""Train a model again without galaxy templates, so that the report can show what they gain."""

from pathlib import Path

import numpy as np

from annzplus.arrays import load_record, save_arrays
from annzplus.catalogue.subsample import Unlabelled
from annzplus.config.recipes import Recipe
from annzplus.config.samples import Sample
from annzplus.errors import UserError
from annzplus.evaluation.record import in_blocks, read_scored, score_rows
from annzplus.fitting import train_committee
from annzplus.model.dataset import TEST

# With fewer labels the networks cannot be trained alone. With more, the labels decide, and a
# second committee would double the run's time to show it.
FEWEST_LABELS, MOST_LABELS = 30, 5000


def run(
    labelled_file: Path, test: Path, output: Path, *target: Path, sample: Sample, settings: Recipe
) -> None:
    labelled, scored = read_scored(labelled_file, test, sample)
    labels = int(np.isfinite(labelled.redshift[~labelled.simulated]).sum())
    try:
        if not (scored.split == TEST).any():
            raise UserError("there are no test rows to compare on.")
        if not FEWEST_LABELS <= labels <= MOST_LABELS:
            raise UserError(
                f"that is done with {FEWEST_LABELS} to {MOST_LABELS:,} labelled rows, and there "
                f"are {labels:,}."
            )
        adapted = load_record(target[0], Unlabelled).rows if target else None
        committee = train_committee(labelled, sample.reset("filters", "vega"), settings, adapted, 1)
    except UserError as reason:
        save_arrays(output, {"note": str(reason)})
        return
    found, _ = score_rows(in_blocks(committee, scored.measurements), scored.redshift)
    save_arrays(
        output, {name: found.columns[name] for name in ("z_phot", "pit", "cde_loss", "crps")}
    )
