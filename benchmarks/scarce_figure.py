"""The README's figure: the scores of `benchmarks.scarce` beside each peer's."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from benchmarks.accuracy import FOLDER

CASES = {"none": "None", "few": "100", "bright": "Brightest\nquarter", "near": "Nearer\n60%"}
METRICS = {"sigma_68": "σ$_{68}$ of Δz / (1 + z)", "outliers": "Outliers (%)"}
TICKS = {"sigma_68": [0.02, 0.05, 0.1, 0.2, 0.5], "outliers": [2, 5, 10, 20, 50]}
# Template codes are squares, and learners triangles.
PEERS = {
    "lephare": ("LePHARE", "s"),
    "eazy_py": ("eazy-py", "s"),
    "eazy": ("EAZY (2015)", "s"),
    "flexzboost": ("FlexZBoost", "^"),
    "gpz": ("GPz", "^"),
    "knn": ("k-nearest neighbours", "^"),
    "lightgbm": ("LightGBM", "^"),
}


def draw(ours, path):
    """`ours` has a row for each catalogue and case. A peer is shown at its best settings."""
    peers = pd.read_csv(FOLDER / "peers.csv")
    peers["peer"] = peers["peer"].str.removesuffix("_calibrated")
    best = peers.groupby(["peer", "catalogue"])[list(METRICS)].min()
    names, places = ours["catalogue"].unique(), np.arange(len(CASES))
    figure = Figure((9, 2.5 * len(names)), layout="constrained")
    for row, name in zip(figure.subplots(len(names), 2, squeeze=False), names, strict=True):
        own = ours[ours["catalogue"] == name].set_index("case").reindex(list(CASES))
        for axes, (metric, label) in zip(row, METRICS.items(), strict=True):
            axes.set_yscale("log")
            axes.plot(places - 0.28, own[metric], "ko", markersize=8, label="annzplus")
            for at, (peer, (shown, marker)) in enumerate(PEERS.items()):
                scores = best.loc[peer, metric].reindex([f"{name}:{case}" for case in CASES])
                axes.plot(places - 0.18 + 0.08 * at, scores, marker, markersize=5, label=shown)
            for edge in places[1:] - 0.5:
                axes.axvline(edge, color="0.85", linewidth=0.8)
            low, high = axes.get_ylim()
            axes.set_yticks(TICKS[metric])
            axes.set_xticks(places, CASES.values())
            axes.set(title=name, ylabel=label, ylim=(0.9 * low, high), xlim=(-0.5, 3.5))
            axes.yaxis.set_major_formatter(ScalarFormatter())
            axes.yaxis.set_minor_formatter(NullFormatter())
    for axes in row:
        axes.set_xlabel("Spectra")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)
