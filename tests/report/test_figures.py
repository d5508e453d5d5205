from functools import partial

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas
from scipy import stats

from annzplus.evaluation.binned import best_shares, point_bins
from annzplus.evaluation.bootstrap import Interval
from annzplus.report.blocks import Figure
from annzplus.report.drawing import render
from annzplus.report.figures import classes, densities, points, samples, sweeps, templates

RANDOM = np.random.default_rng(0)
Z = RANDOM.uniform(0, 1, 800)
ERROR = 0.01 + 0.1 * Z
PHOT = Z + ERROR * RANDOM.normal(size=800)
GRID = np.linspace(0, 1, 50)
ODD = "_$x^{"
GAIN = Interval(3, 1, 5)
CLASSES = {ODD: (Z, RANDOM.random(800) < Z)}
FIGURES = [
    partial(points.photoz_against_specz, z_phot=PHOT, z_spec=Z, title=ODD),
    partial(points.metric_in_bins, bins={ODD: point_bins(Z, PHOT, Z)}, metric="bias", along=ODD),
    partial(points.metric_against_share, models={ODD: (-ERROR, PHOT)}, z_spec=Z),
    partial(points.error_bars, z_phot=PHOT, z_err=ERROR, z_spec=Z),
    partial(points.stated_against_real, errors={ODD: ERROR}, residual=PHOT - Z),
    partial(densities.pit_histogram, pits={ODD: Z}),
    partial(densities.stacked_densities, stacks={ODD: (GRID, GRID)}, z_spec=Z),
    partial(densities.galaxy_densities, densities={ODD: (GRID, GRID)}, z_spec=0.4),
    partial(samples.histograms, parts={ODD: Z}, quantity=ODD),
    partial(samples.training_curves, curves={5: np.c_[GRID, GRID, GRID], 50: np.zeros((0, 3))}),
    partial(samples.metric_against_rows, curves={ODD: {10: GAIN, 99: GAIN}}, metric="rms"),
    sweeps.activation_functions,
    partial(points.metric_by_group, scores={ODD: GAIN}, metric="bias", by=ODD),
    partial(classes.confusion_matrix, counts=np.eye(20, dtype=int), names=[ODD] * 20),
    partial(classes.purity_against_completeness, classes=CLASSES),
    partial(classes.reliability_diagram, classes=CLASSES),
    partial(classes.class_counts, classes=CLASSES, values=Z, quantity=ODD),
    partial(templates.band_offsets, wavelength=[4e3], offsets=[[np.nan] * 3], quantity=ODD),
    partial(sweeps.metric_along, lines={ODD: {1: 0.1, 2: np.nan}}, along="Depth", metric=ODD),
    partial(sweeps.seed_spread, members={1: Z[:4], 2: Z[:1], 3: Z[:0]}, along="Depth"),
    partial(sweeps.gain_map, gains={ODD: {"10×2": GAIN}}),
]


def axes(draw):
    ax = Canvas().add_subplot()
    draw(ax)
    return ax


@pytest.mark.parametrize("draw", FIGURES, ids=lambda f: getattr(f, "func", f).__name__)
def test_a_figure_labels_the_axes_it_is_given_and_takes_any_name(draw):
    ax = axes(draw)
    assert ax.get_xlabel() and ax.get_ylabel()
    assert ax.has_data()
    ax.figure.draw_without_rendering()


def test_every_galaxy_is_in_the_scatter_panel_even_off_the_scale():
    z_phot = np.r_[50, -3, PHOT[2:]]
    few = axes(partial(points.photoz_against_specz, z_phot=z_phot, z_spec=Z))
    assert not few.images and few.get_ylim()[1] < 1.1
    np.testing.assert_equal(few.lines[0].get_xydata().T, [Z, z_phot.clip(*few.get_ylim())])
    many = axes(partial(points.photoz_against_specz, z_phot=z_phot.repeat(3), z_spec=Z.repeat(3)))
    assert many.images[0].get_array().sum() == 3 * len(Z)


def test_the_scatter_panel_states_its_rows_nmad_and_outliers():
    dz = np.array([-0.02, 0, 0.01, 0.02, 0.3, np.nan])
    ax = axes(partial(points.photoz_against_specz, z_phot=1 + 2 * dz, z_spec=np.ones(6)))
    assert {"N 5", "NMAD 0.0148", "outliers 20.00%"} <= {text.get_text() for text in ax.texts}


def test_calibrated_errors_lie_on_the_diagonal_however_heavy_their_tails():
    error = RANDOM.lognormal(-3, 0.5, 40_000)
    residual = error * RANDOM.standard_t(2, 40_000) / stats.t.ppf(0.841, 2)
    draw = partial(points.stated_against_real, errors={"": error}, residual=residual)
    stated, real = axes(draw).lines[0].get_data()
    assert real == pytest.approx(stated, rel=0.07)


def test_the_pit_band_holds_nineteen_calibrated_bars_in_twenty():
    pits = {str(index): RANDOM.random(2000) for index in range(100)}
    *bars, band = axes(partial(densities.pit_histogram, pits=pits)).patches
    heights = np.concatenate([one.get_data().values for one in bars])
    assert np.mean(np.abs(heights - 1) < band.get_height() / 2) == pytest.approx(0.95, abs=0.015)


def test_bins_and_quality_cuts_follow_the_scatter():
    bins = point_bins(Z, PHOT, Z)
    assert [one.rows for one in bins] == [100] * 8
    assert bins[0].high <= bins[1].low < bins[1].median < bins[1].high
    assert bins[-1].metrics["rms"].value == pytest.approx(0.104, rel=0.2)
    shares = best_shares(-ERROR, PHOT, Z)
    assert -shares[50]["cut"] == np.sort(ERROR)[399]
    assert shares[50]["rms"] == pytest.approx(np.sqrt(np.mean((PHOT - Z)[np.median(Z) > Z] ** 2)))


def test_a_failed_model_does_not_flatten_the_others():
    lines = {name: {1: 0.0280, 2: 0.0282, 3: 0.0284} for name in "abc"} | {"d": {1: 0.028, 3: 0.16}}
    ax = axes(partial(sweeps.metric_along, lines=lines, along="Depth", metric="σ"))
    assert ax.get_ylim()[1] < 0.03
    assert ax.lines[-1].get_xydata().tolist() == [[3, ax.get_ylim()[1]]]


def test_rendering_is_the_same_at_every_run_and_under_any_style():
    figure = Figure("f", "", FIGURES[5:6])
    first = render(figure)
    with matplotlib.rc_context({"text.usetex": True, "lines.color": "red", "font.size": 30}):
        assert render(figure) == first
