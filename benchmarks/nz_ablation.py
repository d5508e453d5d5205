"""n(z) with labels that are selected in several ways, and what each of its pieces is worth.

python -m benchmarks.nz_ablation --cache FOLDER     both tables; the folder keeps the committees

No test row is read. Up to 2,000 labels come from one half of a catalogue's train and valid rows,
and train two members. The other half is the survey, in four bins of equal weight: once whole, and
once with `flags == 0` and weights that fall with magnitude.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import annzplus
from annzplus.arrays import Array
from annzplus.evaluation.nz import estimate, reweighting, table
from annzplus.evaluation.nz.settings import SETTINGS
from benchmarks import accuracy, measure

# The band that each catalogue's labels are selected in.
BANDS = {"sdss": "mag_r", "deep2": "mag_i", "dc2": "mag_i", "jades": "flux_f444w"}
LABELS, BINS = 2000, 4
# A row's chance of a label, from its rank in magnitude and in redshift.
BY_MAGNITUDE = {
    "fair": lambda m, z: 1,
    "thinned": lambda m, z: 1 / (1 + np.exp((m - 0.35) / 0.15)),
    "brighter 50%": lambda m, z: m < 0.5,
}
BY_REDSHIFT = {
    "nearer 60%": lambda m, z: z < 0.6,
    "nearer 85%": lambda m, z: z < 0.85,
    "farther 75%": lambda m, z: z > 0.25,
}
KINDS = BY_MAGNITUDE | BY_REDSHIFT
HEADER = ["error of the means", "stated", "means within 1σ (%)", "within 3σ (%)"]
HEADER += ["widths within 1σ (%)", "within 3σ (%)"]

# The settings to change, and what to replace, in order to remove each piece.
PIECES: dict[str, tuple[dict[str, float], list[tuple[Any, str, Any]]]] = {
    "nothing": ({}, []),
    "the spectra": ({"densities_worth": 1e9, "certain": 1e9}, []),
    "the densities": ({"densities_worth": 0}, []),
    "full correction": ({"certain": 1e9}, []),
    "smoothing": ({"smoothing": 0}, []),
    "raking": ({}, [(reweighting, "RAKINGS", 0)]),
    "bound on raking": ({}, [(reweighting, "LARGEST_FACTOR", 1e9)]),
    "unmatched galaxies": ({"unmatched_worth": 1e9}, []),
    "their outliers": ({"outliers": 0}, []),
}


@cache
def catalogue(name: str) -> pd.DataFrame:
    rows = accuracy.load(name)[0].query("redshift > 0.002")
    band = rows[BANDS[name]] * (-1 if BANDS[name].startswith("flux") else 1)
    rows = rows.assign(m=band.rank(pct=True, na_option="bottom"), z=rows.redshift.rank(pct=True))
    return rows.assign(w=1 / (1 + np.exp((rows.m - 0.6) / 0.15)))


@dataclass(frozen=True)
class Trial:
    """What `annzplus.nz` made its estimate from, and the truth.

    moments: the (2, BINS) true means and widths.
    curves:  each bin's true redshifts and their weights.
    """

    arguments: tuple[Any, ...]
    moments: Array
    curves: list[pd.DataFrame]


@cache
def trials(name: str, kind: str, seed: int, folder: Path) -> list[Trial]:
    rows = catalogue(name).sample(frac=1, random_state=seed)
    pool, survey = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    if not (path := folder / f"{name}-{kind}-{seed}.npz").exists():
        chosen = np.random.default_rng(seed).random(len(pool)) < KINDS[kind](pool.m, pool.z)
        keys = accuracy.photometry_of(rows) | {"seeds": [1, 2], "cores": 1}
        annzplus.fit(pool[chosen][:LABELS], redshift="redshift", **keys).save(path)
    found = []
    for own, cuts in ((survey.assign(w=1.0), []), (survey, ["flags == 0"])):
        with patch.object(table, "distributions", wraps=estimate.distributions) as call:
            bin = annzplus.nz(path, own, bins={"equal": BINS}, weight="w", cuts=cuts).bin
        parts = [own[bin == index] for index in range(BINS)]
        means = [np.average(part.redshift, weights=part.w) for part in parts]
        widths = [np.cov(part.redshift, aweights=part.w, ddof=0) ** 0.5 for part in parts]
        found.append(Trial(call.call_args.args, np.array([means, widths]), parts))
    return found


def errors(trial: Trial, **changes: float) -> Array:
    """For each bin: the errors of the mean and width over 1 + z, then those stated, the largest
    error of the cumulative curve, the share of the curve within its errors, and `lacking`."""
    found = estimate.distributions(*trial.arguments, settings=replace(SETTINGS, **changes))
    names = ("mean", "width", "mean_err", "width_err")
    values = np.array([found.columns[name] for name in names])
    values[:2] -= trial.moments
    step, shapes = found.z[1], []
    edges = np.append(found.z, np.inf) - step / 2
    for part, nz, error in zip(trial.curves, found.nz, found.nz_err, strict=True):
        true = np.histogram(part.redshift, edges, weights=part.w)[0] / part.w.sum() / step
        distance = np.abs(np.cumsum(true - nz)).max() * step
        shapes.append([distance, np.average(np.abs(true - nz) < error, weights=nz)])
    scaled = np.abs(values) / (1 + trial.moments[0])
    return np.vstack([scaled, np.transpose(shapes), found.columns["lacking"]])


def scores(found: Array) -> list[Any]:
    within = [100 * np.mean(found[i] < n * found[i + 2]) for i in (0, 1) for n in (1, 3)]
    return [f"{found[0].mean():.4f}", f"{found[2].mean():.4f}", *within]


def of_kind(kind: str, seeds: range, folder: Path) -> list[Trial]:
    return [t for name, seed in product(BANDS, seeds) for t in trials(name, kind, seed, folder)]


def selections(seeds: range, folder: Path) -> Iterator[list[Any]]:
    for kind in KINDS:
        each = of_kind(kind, seeds, folder)
        found = np.hstack([errors(trial) for trial in each])
        blind = scores(np.hstack([errors(trial, least=2) for trial in each]))
        yield [kind, 100 * np.mean(found[6] > 0), *scores(found), *blind[2:4]]


def ablations(seeds: range, folder: Path) -> Iterator[list[Any]]:
    each = [trial for kind in BY_MAGNITUDE for trial in of_kind(kind, seeds, folder)]
    whole = np.hstack([errors(trial) for trial in each])
    for name, (changes, replaced) in PIECES.items():
        with ExitStack() as stack:
            for replacement in replaced:
                stack.enter_context(patch.object(*replacement))
            found = np.hstack([errors(trial, **changes) for trial in each])
        # Each catalogue and selection counts alike, however large its errors are.
        ours, theirs = (a[[0, 1, 4]].reshape(3, -1, 2 * BINS * len(seeds)) for a in (found, whole))
        ratios = np.exp(np.log((ours**2).sum(axis=2) / (theirs**2).sum(axis=2)).mean(axis=1) / 2)
        yield [name, *(f"{r:.2f}" for r in ratios), *scores(found)[2:], 100 * found[5].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=3, help="for each catalogue and selection")
    parser.add_argument("--cache", type=Path, help="a folder that keeps what was trained")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        given = range(1, options.draws + 1), (options.cache or Path(scratch)).resolve()
        header = ["labels", "found lacking (%)", *HEADER, "without that: 1σ", "3σ"]
        measure.table("Mean absolute errors over 1 + z", header, selections(*given))
        header = ["removed", "means", "widths", "curves", *HEADER[2:], "curves within 1σ (%)"]
        measure.table("Errors over those of the whole method", header, ablations(*given))


if __name__ == "__main__":
    main()
