"""Score a committee row by row, and keep what the report needs of it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annzplus.arrays import Array, Arrays, flatten, grouped, load_arrays, load_record, save_arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.config.samples import Sample
from annzplus.evaluation.classes import classified, log_losses
from annzplus.evaluation.density import BLOCK_ROWS, plausibility, score_densities
from annzplus.evaluation.point import point_metrics
from annzplus.io.reading import read
from annzplus.model.committee import Committee
from annzplus.model.dataset import TEST, Dataset
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.splits import dataset_of
from annzplus.model.training import HeldOut

# The CDE loss, the CRPS and the stacked density are of at most this many rows, drawn at random.
MOST_INTEGRATED = 50_000
# Enough test rows to tell members apart.
MOST_FOR_MEMBERS = 30_000
# The report has no use for these, and a sweep would store them hundreds of times.
UNUSED = {"novelty", "z_mean", "z_median", "z_mode", "z_low68", "z_high68", "z_low95", "z_high95"}
UNUSED |= {"z_second", "p_second"}


@dataclass(frozen=True)
class Evaluation:
    """A committee's results on a sample.

    columns:   each scored row's estimates, `pit`, `cde_loss`, `crps` and `plausibility`, or NaN.
    densities: the mean density `stacked` on `grid`.
    held_out:  each labelled row's `z_phot`, `z_err`, `plausibility` and `log_loss`, or NaN, from
               members that were not fitted to it.
    training:  `member_widths`, each seed's own σ_68 on the test rows; `diverged`; `notes`.
    """

    columns: Arrays
    densities: Arrays
    held_out: Arrays = field(default_factory=dict)
    training: Arrays = field(default_factory=dict)

    def save(self, path: Path) -> None:
        save_arrays(path, flatten(vars(self)))

    @classmethod
    def load(cls, path: Path) -> "Evaluation":
        return cls(**grouped(load_arrays(path)))


def scored_rows(labelled: Dataset, test: Dataset) -> tuple[Dataset, Array]:
    """The rows to score, and their places: in `test` or, if that has none, in `labelled`.

    A row whose galaxy is also trained on is left out, and a star's redshift is not scored.
    """
    source = labelled if test.twin.all() else test
    rows = np.flatnonzero(~source.twin & ~source.simulated)
    return source.take(rows), rows


def read_scored(labelled_file: Path, test_file: Path, sample: Sample) -> tuple[Dataset, Dataset]:
    """A sample's labelled rows, and those that are scored."""
    labelled = load_record(labelled_file, Dataset)
    test = dataset_of(read(test_file), sample, labelled.roles)
    return labelled, scored_rows(labelled, test)[0]


def in_blocks(
    committee: Committee, measurements: Measurements, given: str | None = None
) -> Iterator[Estimates]:
    """The estimates of any number of rows, a block at a time. No rows make one empty block."""
    for start in range(0, max(len(measurements), 1), BLOCK_ROWS):
        yield committee.estimate(measurements.take(slice(start, start + BLOCK_ROWS)), given)


def score_rows(blocks: Iterable[Estimates], z_spec: Array) -> tuple[Evaluation, Arrays]:
    """Every row's scores and its predictions, from one pass that keeps few of the densities."""
    size, first = len(z_spec), 0
    drawn = np.isfinite(z_spec)
    drawn[np.random.default_rng(0).permutation(np.flatnonzero(drawn))[MOST_INTEGRATED:]] = False
    estimates, scores, mixtures = [], [], []
    for block in blocks:
        rows = slice(first, first := first + len(block.densities))
        estimates.append(dict(block.columns))
        scores.append(_against(block, z_spec[rows]) | {"pit": block.densities.cdf(z_spec[rows])})
        mixtures.append(block.densities.take(drawn[rows]))
    predicted = _joined(estimates)
    columns = predicted | _joined(scores)
    densities, place = Mixture.joined(mixtures), np.cumsum(drawn) - 1
    drawn &= np.isfinite(columns["z_phot"])
    found = score_densities(densities.take(place[drawn]), z_spec[drawn])
    columns |= {name: spread(getattr(found, name), drawn, size) for name in ("cde_loss", "crps")}
    return Evaluation(columns, {"grid": found.grid, "stacked": found.stacked}), predicted


def _against(estimates: Estimates, z_spec: Array) -> Arrays:
    """The estimates that a plain classifier lacks, and how plausible they make each redshift."""
    z_phot, z_err = (estimates.columns.get(name, z_spec * np.nan) for name in ("z_phot", "z_err"))
    ratio = plausibility(estimates.densities, z_phot, z_spec)
    return {"z_phot": z_phot, "z_err": z_err, "plausibility": ratio}


def _joined(parts: list[Arrays]) -> Arrays:
    """The rows of several sets of columns, which are emptied to save memory."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def spread(values: Array, rows: Array, size: int) -> Array:
    """An array whose last axis has `size` entries: the values at `rows`, and NaN elsewhere."""
    full = np.full((*values.shape[:-1], size), np.nan, np.result_type(values.dtype, np.float32))
    full[..., rows] = values
    return full


def _out_of_fold(held: HeldOut, size: int) -> Estimates:
    """Estimates for all the labelled rows, with NaN for those that no member held out."""
    columns, densities = held.estimates.columns, held.estimates.densities
    share, location, rate = (spread(array, held.rows, size) for array in densities.arrays)
    return Estimates(
        {name: spread(values, held.rows, size) for name, values in columns.items()},
        Mixture(share, location, rate, densities.shape),
    )


def evaluate(
    committee: Committee, labelled: Dataset, held: HeldOut, test: Dataset
) -> tuple[Evaluation, Arrays]:
    """Scores on the test rows or, where there are none, out of fold; and the test predictions."""
    scored, rows = scored_rows(labelled, test)
    widths = np.full(len(committee.seeds), math.nan)
    blocks = in_blocks(committee, test.measurements)
    out_of_fold = _out_of_fold(held, len(labelled))
    if (scored.split == TEST).any():
        found, predicted = score_rows(blocks, spread(scored.redshift, rows, len(test)))
        some = scored.take(slice(None, None, math.ceil(len(scored) / MOST_FOR_MEMBERS)))
        members = committee.members(some.measurements)
        widths[:] = [point_metrics(member, some.redshift)["sigma_68"] for member in members]
    else:
        found, _ = score_rows([out_of_fold], spread(scored.redshift, rows, len(labelled)))
        predicted = Estimates.joined(list(blocks)).columns
    held_out = _against(out_of_fold, labelled.redshift)
    known, probability = classified(out_of_fold.columns, labelled)
    losses = log_losses(probability, labelled.classes[known])
    training = {
        "member_widths": widths,
        "diverged": np.array(committee.diverged, np.uint64),
        "notes": np.array(committee.notes, str),
    }
    return Evaluation(
        {name: values[rows] for name, values in found.columns.items() if name not in UNUSED},
        found.densities,
        held_out | {"log_loss": spread(losses, known, len(labelled))},
        training,
    ), predicted
