"""The default recipe against the best peer, on the test rows of the benchmark catalogues.

python -m benchmarks.accuracy                  every catalogue
python -m benchmarks.accuracy sdss lrg         some of them
python -m benchmarks.accuracy --few            300 labelled rows, beside k-nearest neighbours
python -m benchmarks.accuracy --time           training on sdss, beside FlexZBoost
python -m benchmarks.accuracy --rows 1000000   the workflow on that many simulated rows
"""

import argparse
import json
import runpy
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scipy import stats

import annzplus
from annzplus.io.tables import to_arrow
from benchmarks import mock
from benchmarks.measure import ANNZPLUS, SHARED, command, cpu_seconds, table

FOLDER = SHARED / "benchmarks"
BROAD = ("sdss", "stripe82", "lrg", "dc2", "deep2", "buzzard")
METRICS = ("sigma_rms", "sigma_68", "outliers", "cde_loss", "crps")
HEADER = ("σ_RMS", "σ_68", "outliers", "CDE loss", "CRPS", "geometric mean")
POINTS = ("z_phot", "z_mean", "z_median", "z_mode")
FEW, DRAWS = 300, 3


@cache
def yardstick():
    return argparse.Namespace(**runpy.run_path(str(FOLDER / "score.py")))


def catalogue(name):
    return pd.read_parquet(FOLDER / f"{name}.parquet")


def load(name):
    """A catalogue's labelled rows, its test rows and the grid that densities are scored on."""
    rows = catalogue(name)
    test = rows["split"] == "test"
    return rows[~test], rows[test], yardstick().score_grid(rows["redshift"].to_numpy())


def photometry_of(labelled):
    values = [column for column in labelled if column.startswith(("mag_", "flux_"))]
    bands = {}
    for column in values:
        band = column.split("_", 1)[1]
        bands[band] = [name for name in (column, f"err_{band}") if name in labelled]
    kind = "flux" if values[0].startswith("flux") else "magnitude"
    return {"bands": bands, "photometry": kind}


def fit(labelled, **keys):
    return annzplus.fit(labelled, redshift="redshift", **photometry_of(labelled), cores=1, **keys)


def scores(points, pdf, grid, truth):
    """The best of the point estimates on each point metric, and the densities' scores."""
    score = yardstick()
    each = [score.point_scores(z, truth) for z in points]
    best = {metric: min(one[metric] for one in each) for metric in each[0]}
    return best | score.density_scores(pdf, grid, truth)


def our_scores(committee, test, grid):
    """A row without a measured band has no estimate. It is scored with the other rows' mean."""
    truth, predicted = test["redshift"].to_numpy(), committee.predict(test)
    pdf, known = committee.pdf(test, grid), predicted["z_phot"].notna().to_numpy()
    pdf[~known] = pdf[known].mean(axis=0)
    points = [predicted[name].fillna(predicted[name].mean()).to_numpy() for name in POINTS]
    inside = (predicted["z_low68"] <= truth) & (truth <= predicted["z_high68"])
    return scores(points, pdf, grid, truth) | {"inside": 100 * inside[known].mean()}


def grid_effect(committee, test, grid):
    """The PIT's KS distance with no grid, and on the grid for redshifts drawn from our densities.

    The second would be near zero if the grid resolved the densities.
    """
    test = test[committee.predict(test)["z_phot"].notna()]
    densities = committee.densities(committee.photometry.measure(to_arrow(test)))
    exact = stats.kstest(densities.cdf(test["redshift"].to_numpy()), "uniform").statistic
    levels = np.random.default_rng(0).permutation(np.arange(len(test)) + 0.5) / len(test)
    drawn = np.full(len(test), grid[-1] / 2)
    for halving in range(2, 20):
        drawn += np.sign(levels - densities.cdf(drawn)) * grid[-1] / 2**halving
    return exact, yardstick().density_scores(densities.pdf(grid), grid, drawn)["pit_ks"]


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(ratios))))


def against_best_peer(names):
    peers = pd.read_csv(FOLDER / "peers.csv").groupby("catalogue")[list(METRICS)].min()
    results, means = {}, {}

    def rows():
        for name in names:
            labelled, test, grid = load(name)
            seconds, committee = cpu_seconds(partial(fit, labelled))
            ours = our_scores(committee, test, grid)
            limit = max(0.02, 2 / np.sqrt(len(test)))
            results[name] = [ours["pit_ks"], limit, *grid_effect(committee, test, grid)]
            results[name] += [ours["pit_tails"], ours["inside"], seconds]
            ratios = list(yardstick().ratios(ours, peers.loc[name]).values())
            means[name] = geometric_mean(ratios)
            yield name, *(f"{ratio:.3f}" for ratio in (*ratios, means[name]))
        if set(BROAD) <= set(means):
            overall = geometric_mean([means[name] for name in BROAD])
            yield "the six broad-band sets", *[""] * len(METRICS), f"{overall:.3f}"

    table("Ratios to the best peer (below 1 is better)", ["catalogue", *HEADER], rows())
    header = ["PIT KS", "its limit", "KS with no grid", "KS from the grid alone"]
    header += ["% in the outer 0.2%", "% in the 68% interval", "CPU s"]
    table("Calibration", ["catalogue", *header], ([name, *row] for name, row in results.items()))


def repeated(rows, count):
    return pd.concat([rows] * -(-count // len(rows)), ignore_index=True)[:count]


def arrays(rows):
    """Magnitudes and errors for the peers. A non-detection becomes its band's faint limit."""
    magnitudes = rows.filter(like="mag_").to_numpy(float)
    errors = rows.filter(like="err_").to_numpy(float)
    limit = np.where(magnitudes < 99, magnitudes, 0).max(axis=0)
    return np.minimum(magnitudes, limit), errors if errors.size else np.full_like(magnitudes, 0.1)


def few_rows(names):
    from benchmarks.peers import knn

    def rows():
        for name in names:
            labelled, test, grid = load(name)
            test, ratios, inside = test[:5000], [], []
            for draw in range(DRAWS):
                some = labelled.sample(FEW, random_state=draw)
                ours = our_scores(fit(some), test, grid)
                mean, pdf = knn(*arrays(some), some["redshift"].to_numpy())(*arrays(test), grid)
                middle = (pdf.cumsum(axis=1) < pdf.sum(axis=1, keepdims=True) / 2).sum(axis=1)
                points = [mean, grid[middle], grid[pdf.argmax(axis=1)]]
                theirs = scores(points, pdf, grid, test["redshift"].to_numpy())
                ratios.append(list(yardstick().ratios(ours, theirs).values()))
                inside.append(ours["inside"])
            worst = np.max(ratios, axis=0).tolist()
            yield name, *worst, max(map(geometric_mean, ratios)), min(inside), max(inside)

    title = f"{FEW} labelled rows: ratios to k-nearest neighbours, the worst of {DRAWS} draws"
    table(title, ["catalogue", *HEADER, "least % in the 68% interval", "most"], rows())


def training_time():
    from benchmarks.peers import flexzboost

    labelled, _, _ = load("sdss")
    ours, _ = cpu_seconds(partial(fit, labelled))
    theirs, _ = cpu_seconds(partial(flexzboost, *arrays(labelled), labelled["redshift"].to_numpy()))
    header = ["mixture", "FlexZBoost", "ratio"]
    table("CPU seconds to train and calibrate on sdss", header, [[ours, theirs, ours / theirs]])


def many_rows(rows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pq.write_table(mock.galaxies(rows), folder / "mock.parquet")
        sample = mock.sample() | {"path": "mock.parquet", "split": {"ratio": [1, 1, 0]}}
        config = {"samples": {"mock": sample}, "models": {"best": {"recipe": "mixture"}}}
        (folder / "config.yaml").write_text(json.dumps(config))
        goal = "results/models/mock/best/committee.npz"
        cost = command(*ANNZPLUS, "run", "config.yaml", goal, "--cores", 2, cwd=folder)
    header = ["labelled rows", "seconds", "CPU seconds", "largest job, MB"]
    table("From a simulated catalogue to its committee, on two cores", header, [[rows, *cost]])


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("catalogues", nargs="*")
    parser.add_argument("--few", action="store_true")
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--rows", type=int)
    given = parser.parse_args(argv)
    if given.few:
        few_rows(given.catalogues or ["sdss", "lrg", "dc2", "buzzard"])
    if given.time:
        training_time()
    if given.rows:
        many_rows(given.rows)
    if not (given.few or given.time or given.rows):
        against_best_peer(given.catalogues or [*BROAD, "pau46", "quasars"])


if __name__ == "__main__":
    main()
