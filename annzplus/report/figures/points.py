"""Figures of point estimates and their errors."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from numpy.typing import ArrayLike

from annzplus.arrays import Array
from annzplus.evaluation.binned import BinMetrics, best_shares
from annzplus.evaluation.bootstrap import Interval
from annzplus.evaluation.point import OUTLIER, error_factor, point_metrics
from annzplus.report.blocks import METRICS
from annzplus.report.style import (
    COLOURS,
    GREY,
    IDEALS,
    line_with_interval,
    name_axes,
    name_metric_axes,
    series,
    typeset,
)
from annzplus.report.tables import number

# Up to this many rows are drawn one by one.
MOST_POINTS = 2000


def _span(truth: Array) -> tuple[float, float]:
    """Limits that hold every true value, and reach zero where that wastes little room."""
    low, high = (float(truth.min()), float(truth.max())) if len(truth) else (0.0, 1.0)
    room = 0.05 * (high - low) or 0.1
    return (0 if 0 <= low < high / 3 else low - room), high + room


def estimate_against_truth(ax: Axes, estimate: ArrayLike, truth: ArrayLike) -> tuple[float, float]:
    """The rows, or their counts if they are many. Estimates off the scale lie at its edge.

    Returns the limits of both axes. They and the colour scale follow from the true values alone,
    so panels of the same rows can be compared.
    """
    estimate, truth = np.asarray(estimate, float), np.asarray(truth, float)
    span = _span(truth[np.isfinite(truth)])
    known = np.isfinite(estimate) & np.isfinite(truth)
    if len(truth) > MOST_POINTS:
        _counts(ax, estimate, truth, known, span)
    else:
        size = np.clip(40 / np.sqrt(len(truth) + 1), 1.5, 4)
        look = {"color": COLOURS[0], "alpha": 0.6, "markeredgewidth": 0, "markersize": size}
        ax.plot(truth[known], estimate[known].clip(*span), "o", clip_on=False, **look)
    ax.plot(span, span, color=GREY, linewidth=0.6)
    ax.set(xlim=span, ylim=span)
    return span


def _counts(
    ax: Axes, estimate: Array, truth: Array, known: Array, span: tuple[float, float]
) -> None:
    cells = int(np.clip(1.5 * np.sqrt(len(truth)), 60, 160))
    counts = np.histogram2d(estimate[known].clip(*span), truth[known], cells, [span, span])[0]
    fullest = max(10, np.histogram(truth, cells, span)[0].max() / 3)
    image = ax.imshow(
        np.ma.masked_equal(counts, 0),
        cmap="viridis",
        norm=LogNorm(1, fullest, clip=True),
        extent=(*span, *span),
        origin="lower",
        interpolation="none",
        aspect="auto",
    )
    # A key of swatches: a colour bar is a second axes, and costs as much as the panel.
    for power in range(int(np.log10(fullest)) + 1):
        height, colour = 0.05 + 0.06 * power, image.cmap(np.log(10**power) / np.log(fullest))
        ax.plot(0.96, height, "s", color=colour, markersize=6, transform=ax.transAxes)
        count = f"{10**power:,}" + (" per cell" if power == 0 else "")
        ax.text(0.93, height, count, size=7, ha="right", va="center", transform=ax.transAxes)


def photoz_against_specz(ax: Axes, z_phot: ArrayLike, z_spec: ArrayLike, title: str = "") -> None:
    """z_phot against z_spec, with the outlier limits N, NMAD and the ANNz+ paper's metrics."""
    span = np.array(estimate_against_truth(ax, z_phot, z_spec))
    for sign in (-1, 1):
        ax.plot(span, span + sign * OUTLIER * (1 + span), "--", color=COLOURS[1], linewidth=0.7)
    found = point_metrics(np.asarray(z_phot), np.asarray(z_spec))
    lines = [f"N {np.isfinite(np.add(z_phot, z_spec)).sum():,}"]
    for name in ("nmad", "sigma_rms", "sigma_68"):
        lines.append(f"{METRICS[name].heading} {number(found[name], '#.3g')}")
    for index, line in enumerate([*lines, f"outliers {number(found['outliers'], '.2f')}%"]):
        backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        ax.text(
            0.03, 0.94 - 0.065 * index, typeset(line), size=8, transform=ax.transAxes, bbox=backing
        )
    name_axes(ax, "z_{spec}", "z_{phot}", title)


def output_against_truth(ax: Axes, estimate: Array, truth: Array, name: str, title: str) -> None:
    """A further output against its true value."""
    estimate_against_truth(ax, estimate, truth)
    name_axes(ax, f"True {name}", f"Estimated {name}", title)


def metric_in_bins(
    ax: Axes, bins: Mapping[str, Sequence[BinMetrics]], metric: str, along: str
) -> None:
    """A metric and its interval along a quantity, from `point_bins` or `density_bins`."""
    for index, (name, found) in enumerate(bins.items()):
        line_with_interval(
            ax,
            [one.median for one in found],
            [one.metrics[metric] for one in found],
            series(index, name),
        )
    name_metric_axes(ax, along, metric)


def metric_by_group(ax: Axes, scores: Mapping[str, Interval], metric: str, by: str) -> None:
    """A metric and its interval in each named group of rows."""
    value, low, high = np.reshape(list(scores.values()), (-1, 3)).T
    places = range(len(scores))
    ax.hlines(places, low, high, color=COLOURS[0])
    ax.plot(value, places, "o", color=COLOURS[0])
    if metric in IDEALS:
        ax.axvline(IDEALS[metric], color=GREY, linewidth=0.7, linestyle=":")
    ax.set_yticks(places, [typeset(name[:17]) for name in scores], size=7)
    ax.set_ylim(len(scores) - 0.5, -0.5)
    name_axes(ax, METRICS[metric].heading, by[-20:])


def metric_against_share(
    ax: Axes, models: Mapping[str, tuple[Array, Array]], z_spec: Array, metric: str = "sigma_68"
) -> None:
    """A metric of the galaxies that a cut keeps, from each model's (quality, z_phot)."""
    for index, (name, (quality, z_phot)) in enumerate(models.items()):
        shares = best_shares(np.asarray(quality), np.asarray(z_phot), np.asarray(z_spec))
        ax.plot(list(shares), [found[metric] for found in shares.values()], **series(index, name))
    ax.set_ylim(0, 1.08 * ax.get_ylim()[1])
    name_metric_axes(ax, "Share kept (%)", metric)


def error_bars(ax: Axes, z_phot: Array, z_err: Array, z_spec: Array, title: str = "") -> None:
    """200 galaxies drawn at random, with their stated errors (Collister & Lahav 2004, fig. 3)."""
    z_phot, z_err, z_spec = np.asarray(z_phot), np.asarray(z_err), np.asarray(z_spec)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(z_phot + z_spec)))[:200]
    span = _span(z_spec[rows])
    ax.errorbar(
        z_spec[rows], z_phot[rows], z_err[rows], fmt="o", color=COLOURS[0], ms=1.8, elinewidth=0.6
    )
    ax.plot(span, span, color=GREY, linewidth=0.6)
    ax.set(xlim=span, ylim=span)
    name_axes(ax, "z_{spec}", "z_{phot}", title)


def stated_against_real(
    ax: Axes, errors: Mapping[str, Array], residual: Array, title: str = ""
) -> None:
    """The real error against each stated one, both as the distance that holds 68% of galaxies.

    `residual` is z_phot − z_spec. Calibrated errors lie on the line, whatever their tails.
    """
    residual = np.asarray(residual)
    for index, (name, given) in enumerate(errors.items()):
        error = np.asarray(given)
        rows = np.flatnonzero(np.isfinite(residual) & (error > 0))
        if len(rows):
            parts = np.array_split(rows[np.argsort(error[rows])], np.clip(len(rows) // 50, 1, 10))
            stated = np.array([np.median(error[part]) for part in parts])
            factors = [error_factor(residual[part], error[part]) for part in parts]
            ax.plot(stated, stated * factors, **series(index, name))
    top = 1.05 * max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot([0, top], [0, top], color=GREY, linewidth=0.6)
    ax.set(xlim=(0, top), ylim=(0, top))
    name_axes(ax, "Stated error", "Real error (68% within)", title)
