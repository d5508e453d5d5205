"""How near n(z) comes to the truth, and how often the truth lies within its stated error.

Each draw trains a committee on about 3,000 of a catalogue's train and valid rows. The survey is
either the rest of those rows, which differ from draw to draw, or the test rows, which never do. It
has weights that fall with magnitude, and five bins of equal weight.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import yaml

import annzplus
from annzplus.arrays import Array
from annzplus.evaluation.nz.bins import equal_edges
from benchmarks import measure, mock

LABELS, BINS = 3000, 5
PARTS = ("coverage", "clustering", "peers", "time")
SURVEYS = ("the rest", "test rows")
# The clustered spectra: their fields, and the scatter and length in z of the log of their density.
FIELDS, CONTRAST, LENGTH = 5, 0.4, 0.05
# Clustering does not need the full committee to show, and this one trains in a fifth of the time.
SMALL = {"seeds": [1, 2, 3, 4, 5], "hidden": [32, 32], "epochs": 40}
HEADER = ["rms error of the means", "rms stated", "means within 1σ (%)", "widths within 1σ (%)"]
HEADER += ["means within 2σ (%)", "widths within 2σ (%)"]


@cache
def catalogue(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that may be labelled, and the survey. Rows with no i magnitude have no weight."""
    rows = pd.read_parquet(measure.SHARED / f"benchmarks/{name}.parquet").query("abs(mag_i) < 90")
    rows["w"] = 1 / (1 + np.exp((rows.mag_i - rows.mag_i.quantile(0.6)) / 0.5))
    return tuple(rows[(rows.split == "test") == test].drop(columns="split") for test in (0, 1))


@dataclass(frozen=True)
class Draw:
    """`kind` is representative, thinned or clustered."""

    name: str
    kind: str
    seed: int

    def chances(self) -> Array:
        """The (fields, rows) chance of each row to be labelled in each field."""
        pool, rng = catalogue(self.name)[0], np.random.default_rng([self.seed, 1])
        chance = np.ones((1, len(pool)))
        if self.kind == "thinned":
            low, middle, high = pool.mag_i.quantile([0.16, 0.33, 0.84])
            chance -= np.tanh((pool.mag_i.to_numpy() - middle) / (0.3 * (high - low)))
        elif self.kind == "clustered":
            knots = np.arange(-0.2, 4, LENGTH / 2)
            bumps = np.exp(-np.square((pool.redshift.to_numpy() - knots[:, None]) / LENGTH))
            bumps /= np.linalg.norm(bumps, axis=0)
            chance = np.exp(CONTRAST * rng.normal(size=(FIELDS, len(knots))) @ bumps)
        return chance * LABELS / chance.sum()

    def labelled(self) -> pd.DataFrame:
        """Each field is a degree across, and 60 degrees from the next."""
        pool, rng = catalogue(self.name)[0], np.random.default_rng(self.seed)
        bounds = self.chances().cumsum(axis=0)
        field = (rng.random(len(pool)) > bounds).sum(axis=0)
        ra, dec = rng.random((2, len(pool)))
        return pool.assign(ra=60 * field + ra, dec=dec)[field < len(bounds)]

    def survey(self, which: str) -> pd.DataFrame:
        pool, test = catalogue(self.name)
        return test if which == "test rows" else pool.drop(self.labelled().index)

    def committee(self, folder: Path) -> annzplus.Committee:
        path, labelled = folder / f"{self.name}-{self.kind}-{self.seed}.npz", self.labelled()
        if not path.exists():
            bands = {c[4:]: [c, f"err_{c[4:]}"] for c in labelled if c.startswith("mag_")}
            keys = {
                "thinned": {"target": catalogue(self.name)[1].drop(columns="redshift")},
                "clustered": {"position": ["ra", "dec"], **SMALL},
            }.get(self.kind, {})
            annzplus.fit(labelled, redshift="redshift", bands=bands, cores=1, **keys).save(path)
        return annzplus.load(path)


def true_moments(survey: pd.DataFrame, bin: Array) -> Array:
    """The (2, BINS) weighted means and widths."""
    parts = [survey[bin == index] for index in range(BINS)]
    means = [np.average(part.redshift, weights=part.w) for part in parts]
    return np.array([means, [np.cov(p.redshift, aweights=p.w, ddof=0) ** 0.5 for p in parts]])


def errors(committee: annzplus.Committee, survey: pd.DataFrame) -> Array:
    """The (2, 2, BINS) actual and stated errors of the means and the widths, over 1 + z."""
    found = annzplus.nz(committee, survey, bins={"equal": BINS}, weight="w")
    true, table = true_moments(survey, found.bin), found.means
    stated = table[["mean_err", "width_err"]].to_numpy().T
    return np.array([table[["mean", "width"]].to_numpy().T - true, stated]) / (1 + true[0])


def rms(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def scores(found: list[Array]) -> list[Any]:
    actual, stated = np.stack(found, axis=2)
    within = [100 * (abs(actual) < n * stated).mean(axis=(1, 2)) for n in (1, 2)]
    return [f"{rms(actual[0]):.4f}", f"{rms(stated[0]):.4f}", *np.ravel(within).tolist()]


def coverage(draws: int, folder: Path) -> Iterator[list[Any]]:
    for survey, kind in product(SURVEYS, ("representative", "thinned")):
        both = []
        for name in ("dc2", "deep2"):
            each = (Draw(name, kind, seed) for seed in range(draws))
            both += (found := [errors(d.committee(folder), d.survey(survey)) for d in each])
            yield [survey, kind, name, *scores(found)]
        yield [survey, kind, "both", *scores(both)]


def without_patches(committee: annzplus.Committee) -> annzplus.Committee:
    held = committee.held_out_redshifts
    return replace(committee, held_out_redshifts=replace(held, patch=np.full_like(held.patch, -1)))


def clustering(draws: int, folder: Path) -> Iterator[list[Any]]:
    each = [Draw("dc2", "clustered", seed) for seed in range(draws)]
    for survey in SURVEYS:
        pairs = [(draw.committee(folder), draw.survey(survey)) for draw in each]
        yield [survey, "with", *scores([errors(*pair) for pair in pairs])]
        yield [survey, "without", *scores([errors(without_patches(c), s) for c, s in pairs])]


def for_peers(rows: pd.DataFrame, limits: pd.Series) -> tuple[Array, Array]:
    """A non-detection becomes its band's limit, and a gap is filled from the nearest bands."""
    magnitudes, sigmas = rows.filter(like="mag_"), rows.filter(like="err_")
    measured = (magnitudes.abs() < 90).to_numpy()
    magnitudes = magnitudes.where(magnitudes > -90).clip(upper=limits, axis=1)
    filled = magnitudes.T.interpolate(limit_direction="both").T
    return filled.to_numpy(float), sigmas.where(measured).fillna(0.1).clip(upper=1).to_numpy(float)


def rail_errors(draw: Draw) -> Array:
    """The (2, BINS) errors of the means by the naive stack and by direct calibration.

    Both bin by FlexZBoost's point estimate, and are judged by the true means of those bins.
    """
    from rail.estimation.algos.nz_dir import NZDirInformer, NZDirSummarizer

    from benchmarks import peers

    labelled, survey = draw.labelled(), catalogue(draw.name)[1]
    magnitudes = survey.filter(like="mag_")
    limits = magnitudes.where(magnitudes < 90).quantile(0.999)
    known, unknown = for_peers(labelled, limits), for_peers(survey, limits)
    redshift, weight = labelled.redshift.to_numpy(), survey.w.to_numpy(float)
    grid = np.linspace(0, 1.05 * redshift.max(), 301)
    z_phot, pdf = peers.flexzboost(*known, redshift)(*unknown, grid)
    # The point estimates lie on a grid, so their ties are broken at random.
    z_phot = z_phot + 1e-6 * np.random.default_rng(0).random(len(z_phot))
    bin = np.digitize(z_phot, equal_edges(z_phot, weight, BINS)) - 1
    columns = {"usecols": [f"mag_{band}" for band in range(len(limits))]}
    model, means = peers._inform(NZDirInformer, *known, redshift, **columns), []
    for rows in bin == np.arange(BINS)[:, None]:
        stacked = weight[rows] @ pdf[rows]
        keys = columns | {"model": model, "phot_weightcol": "w", "zmax": grid[-1], "nzbins": 300}
        with peers._stage(NZDirSummarizer, *(a[rows] for a in unknown), **keys) as (stage, table):
            stage.estimate(table | {"w": weight[rows]})
            direct = float(np.ravel(stage.get_handle("single_NZ").read(force=True).mean())[0])
        means.append([stacked @ grid / stacked.sum(), direct])
    true = true_moments(survey, bin)[0]
    return np.asarray((np.transpose(means) - true) / (1 + true))


def against_rail(draws: int, folder: Path) -> Iterator[list[Any]]:
    for name in ("dc2", "deep2"):
        ours, theirs = [], []
        for draw in (Draw(name, "thinned", seed) for seed in range(draws)):
            if not (path := folder / f"rail-{name}-{draw.seed}.npy").exists():
                np.save(path, rail_errors(draw))
            theirs.append(np.load(path))
            ours.append(errors(draw.committee(folder), catalogue(name)[1])[0, 0])
        each = [rms(ours), *map(rms, np.stack(theirs, axis=1))]
        yield [name, *(f"{error:.4f}" for error in each), each[0] / each[1], each[0] / each[2]]


def timing(rows: int) -> Iterator[list[Any]]:
    """The CPU time of `annzplus run` on simulated five-band galaxies, the lesser of two runs."""
    with tempfile.TemporaryDirectory() as name:
        folder, seconds = Path(name), []
        annzplus.fit(mock.galaxies(4000), **mock.sample(), cores=1).save(folder / "committee.npz")
        pq.write_table(mock.galaxies(rows, seed=1), folder / "survey.parquet")
        survey = {"path": "survey.parquet", "committee": "committee.npz"}
        edges = {"bins": [0.1, 0.3, 0.45, 0.6, 0.8, 1.5], "weight": "ra"}
        for case, keys in enumerate(({}, edges, edges | {"bins": {"equal": BINS}})):
            costs = []
            for turn in range(2):
                config = {"output": f"run-{case}-{turn}", "catalogues": {"survey": survey | keys}}
                (folder / "config.yaml").write_text(yaml.safe_dump(config))
                words = ("run", "config.yaml", "--cores", 1)
                costs.append(measure.command(*measure.ANNZPLUS, *words, cwd=folder).cpu)
            seconds.append(min(costs))
        yield [rows, *seconds, seconds[1] / seconds[0], seconds[2] / seconds[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--draws", type=int, default=30, help="for each catalogue and kind")
    parser.add_argument("--peer-draws", type=int, default=4)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the timed survey")
    parser.add_argument("--cache", type=Path, help="a folder that keeps what was trained")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.cache or Path(scratch)).resolve()
        if "coverage" in options.parts:
            header = ["survey", "labelled rows", "catalogue", *HEADER]
            measure.table("Errors over 1 + z", header, coverage(options.draws, folder))
        if "clustering" in options.parts:
            title = f"dc2's spectra from {FIELDS} fields, with simulated clustering"
            measure.table(title, ["survey", "position", *HEADER], clustering(options.draws, folder))
        if "peers" in options.parts:
            header = ["thinned", "annzplus", "naive stack", "direct", "ratio to stack", "to direct"]
            rows = against_rail(options.peer_draws, folder)
            measure.table("The rms error of the means over 1 + z, beside RAIL", header, rows)
    if "time" in options.parts:
        header = ["rows", "no bins", "edges", "equal", "edges over none", "equal over none"]
        measure.table("CPU seconds of a survey", header, timing(options.rows))


if __name__ == "__main__":
    main()
