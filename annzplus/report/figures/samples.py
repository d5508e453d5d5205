"""Figures of the data and of training."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from annzplus.arrays import Array
from annzplus.evaluation.bootstrap import Interval
from annzplus.report.style import (
    COLOURS,
    GREY,
    line_with_interval,
    name_axes,
    name_metric_axes,
    series,
    steps,
)


def histograms(ax: Axes, parts: Mapping[str, Array], quantity: str) -> None:
    """The distribution of one quantity in each part of a sample, such as its splits."""
    known = {name: np.asarray(values)[np.isfinite(values)] for name, values in parts.items()}
    joined = np.concatenate(list(known.values()))
    edges = np.histogram_bin_edges(joined, int(np.clip(np.sqrt(len(joined)), 5, 40)))
    for index, (name, values) in enumerate(known.items()):
        steps(ax, np.histogram(values, edges)[0], edges, index, name)
    ax.set_ylim(bottom=0)
    name_axes(ax, quantity, "Galaxies per bin")


def shares(ax: Axes, parts: Mapping[str, Array], quantity: str, limit: float | None = None) -> None:
    """A quantity's distribution in catalogues of different sizes, with a line at `limit`."""
    known = {name: values[np.isfinite(values)] for name, values in parts.items()}
    ends = [np.quantile(values, [0.002, 0.998]) for values in known.values() if len(values)]
    edges = np.histogram_bin_edges(np.ravel(ends), 40)
    for index, (name, values) in enumerate(known.items()):
        steps(ax, 100 * np.histogram(values, edges)[0] / max(len(values), 1), edges, index, name)
    if limit is not None:
        ax.axvline(limit, color=GREY, linewidth=0.7, linestyle=":")
    ax.set_ylim(bottom=0)
    name_axes(ax, quantity, "Galaxies per bin (%)")


def training_curves(ax: Axes, curves: Mapping[int, Array], title: str = "") -> None:
    """Each member's (checks, 3) curve of iteration, training loss and held-out loss."""
    settled = []
    for curve in curves.values():
        curve = curve[np.isfinite(curve).all(axis=1)]
        if not len(curve):
            continue
        step, train, valid = curve.T
        ax.plot(step, train, "--", color=COLOURS[0], linewidth=0.7, label="training rows")
        ax.plot(step, valid, color=COLOURS[1], linewidth=0.8, label="held-out rows")
        lowest = valid.argmin()
        ax.plot(step[lowest], valid[lowest], "o", color="black", label="lowest held-out loss")
        settled.append(curve[len(curve) // 12 :, 1:].ravel())
    if settled:
        # The first few losses are far above the rest, and would squash them flat.
        losses = np.concatenate(settled)
        low, high = losses.min(), np.quantile(losses, 0.98)
        room = (high - low) or 1
        ax.set_ylim(low - 0.08 * room, high + 0.4 * room)
    name_axes(ax, "Iteration", "Loss", title)


def metric_against_rows(
    ax: Axes, curves: Mapping[str, Mapping[int, Interval]], metric: str
) -> None:
    """Each model's metric and its interval against the number of rows that it learnt from."""
    for index, (name, curve) in enumerate(curves.items()):
        line_with_interval(
            ax, sorted(curve), [curve[rows] for rows in sorted(curve)], series(index, name)
        )
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    name_metric_axes(ax, "Train and valid rows", metric)
