"""Accuracy against the number of spectra on `deep2`, for annzplus and its peers.

python -m benchmarks.learning_curve --figure docs/accuracy.png
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from benchmarks import accuracy, peers, scarce
from benchmarks.measure import table

NAME, SIZES = "deep2", (30, 100, 1000, 10_000)
PEERS = {
    "FlexZBoost": peers.flexzboost,
    "GPz": peers.gpz,
    "k-nearest neighbours": peers.knn,
    "LightGBM": peers.boosted_trees,
}
METRICS = {"sigma_68": "σ$_{68}$ of Δz / (1 + z)", "outliers": "Outliers (%)"}


def for_peers(rows):
    """Their magnitudes and errors, with each gap filled from the nearest bands."""
    seen = rows.filter(like="mag_").to_numpy() > -99
    filled = (
        rows.filter(like=kind).where(seen).interpolate(axis=1, limit_direction="both")
        for kind in ("mag_", "err_")
    )
    return accuracy.arrays(pd.concat([part.fillna(part.median()) for part in filled], axis=1))


def point_scores(points, truth):
    each = pd.DataFrame([accuracy.yardstick().point_scores(z, truth) for z in points])
    return each.min().to_dict()


def measured(sizes):
    rows, grid = scarce.load(NAME, valid=False)
    pool = np.random.default_rng(0).permutation(np.flatnonzero(rows["split"] != "test"))
    test, photometry = scarce.cut(rows, "none")[1], for_peers(rows)
    redshift = rows["redshift"].to_numpy()
    for size in sizes:
        labelled = np.isin(np.arange(len(rows)), pool[:size])
        for name, filters in (("annzplus", True), ("annzplus without filters", False)):
            committee = scarce.fit(NAME, rows, labelled, filters)
            yield name, size, accuracy.our_scores(committee, rows.iloc[test], grid)
        for name, train in PEERS.items():
            try:
                predict = train(*(part[labelled] for part in photometry), redshift[labelled])
            except np.linalg.LinAlgError:
                print(f"{name} could not be fitted to {size} spectra.")
                continue
            own, pdf = predict(*(part[test] for part in photometry), grid)
            points = [own]
            if pdf is not None:
                below = pdf.cumsum(axis=1) / pdf.sum(axis=1, keepdims=True).clip(1e-300)
                points += [
                    grid[(below < 0.5).sum(axis=1).clip(0, len(grid) - 1)],
                    grid[pdf.argmax(1)],
                ]
                points.append(pdf @ grid / pdf.sum(axis=1).clip(1e-300))
            yield name, size, point_scores(points, redshift[test])


def draw(scores, path):
    figure, eazy = Figure((9, 3.4), layout="constrained"), scarce.best_peer(NAME, "none")
    for axes, (metric, label) in zip(figure.subplots(1, 2), METRICS.items(), strict=True):
        for name, own in scores.groupby("name", sort=False):
            style = {"linewidth": 1, "marker": "."}
            if name.startswith("annzplus"):
                style = {"color": "black", "marker": "o", "linestyle": ":" if " " in name else "-"}
            axes.loglog(own["size"], own[metric], label=name, **style)
        axes.axhline(eazy[metric], color="grey", linestyle="--", label="EAZY, with no spectra")
        axes.set(xlabel="Spectra", ylabel=label)
        axes.set_yticks({"sigma_68": [0.02, 0.05, 0.1, 0.2], "outliers": [4, 10, 20, 40]}[metric])
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(ScalarFormatter())
            axis.set_minor_formatter(NullFormatter())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--figure", type=Path)
    given = parser.parse_args(argv)
    found = [[name, size, *map(own.get, METRICS)] for name, size, own in measured(given.sizes)]
    table(f"Test rows of {NAME}", ["estimator", "spectra", "σ_68", "% outliers"], found)
    if given.figure:
        draw(pd.DataFrame(found, columns=["name", "size", *METRICS]), given.figure)


if __name__ == "__main__":
    main()
