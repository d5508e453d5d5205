import json
from dataclasses import replace

import numpy as np
import pytest

from annzplus.errors import UserError
from annzplus.templates.checks import screen, without_failures
from annzplus.templates.filters import ab_minus_vega, load_curve
from annzplus.templates.fit import fit_templates
from annzplus.templates.photometry import brightness_weights, prepare
from annzplus.templates.settings import TemplateSettings
from annzplus.templates.templates import make_templates

OFFSETS = np.array([0.1, -0.05, 0, 0.03, -0.08, 0.06, -0.06])


@pytest.fixture(scope="module")
def fit(survey, curves):
    """Of a simulated survey with wrong zero points, whose labels stop at z = 1."""
    flux, error, z = survey
    factor = 10 ** (-0.4 * OFFSETS[:, None])
    labelled = (z < 1) & (np.arange(len(z)) % 3 > 0)
    bands = [np.vstack([values * factor, values[-1]]) for values in (flux, error)]
    curves = curves | {"w3": load_curve("wise_w3")}
    return fit_templates(*bands, np.where(labelled, z, np.nan), curves)


def test_injected_zero_points_are_recovered(fit):
    found = np.array([band["zero_point"] for band in fit.summary["bands"]])
    assert np.std(found - OFFSETS) < 0.01


def test_redshifts_beyond_the_labels_are_found(fit, survey):
    real = len(fit.rows) - fit.flux.shape[1]
    true, drawn = survey[2][fit.rows[:real]], fit.redshifts[:real]
    dz = ((np.median(drawn, axis=1) - true) / (1 + true))[true > 1]
    assert np.mean(np.abs(dz) < 0.06) > 0.8
    assert 0.58 < np.mean(np.abs((drawn < true[:, None]).mean(axis=1) - 0.5) < 0.34) < 0.8
    assert fit.share[fit.redshifts > 1.01].max() == 0
    assert np.median(fit.share[fit.redshifts < 0.95]) == pytest.approx(2 / 3, abs=0.06)


def test_the_summary(fit):
    summary = fit.summary
    json.dumps(summary, allow_nan=False)
    assert (summary["left_out"], summary["warnings"]) == (["w3"], [])
    assert summary["selection"][0].startswith("The labels stop at z = 0.9")


def test_simulated_galaxies_look_like_the_survey(fit, survey):
    real = survey[0] * 10 ** (-0.4 * OFFSETS[:, None])
    assert np.median(fit.flux[:-1], axis=1) == pytest.approx(np.median(real, axis=1), rel=0.12)
    assert np.isnan(fit.flux[-1]).all()


def test_too_few_bands(survey, curves):
    with pytest.raises(UserError, match="at least 3 bands"):
        fit_templates(survey[0][:2], survey[1][:2], survey[2], {b: curves[b] for b in "ug"})


@pytest.fixture(scope="module")
def parts(survey, curves):
    wavelength = np.array([curve.centre for curve in curves.values()])
    weight = brightness_weights(survey[0].T, survey[1].T)

    def fluxes(flux, error):
        return prepare(flux.T, error.T, wavelength, weight)

    magnitude = fluxes(*survey[:2]).magnitude.clip(23, 24)
    rng = np.random.default_rng(0)
    return make_templates(list(curves.values()), weight, magnitude, TemplateSettings(), rng), fluxes


@pytest.fixture
def screened(parts, survey, curves):
    def run(factor=1.0, order=slice(None), check=True):
        given = (values[order] * np.reshape(factor, (-1, 1)) for values in survey[:2])
        return screen(parts[0], parts[1](*given), curves, check, np.random.default_rng(0))

    return run


def test_clean_data_pass(screened):
    found = screened()
    assert found.usable.all() and not found.zero_point.any() and not found.warnings


def test_vega_magnitudes(screened, curves):
    factor = [10 ** (0.4 * ab_minus_vega(c) * (band in "jk")) for band, c in curves.items()]
    with pytest.raises(UserError, match=r"`vega`: \[j, k\]"):
        screened(factor)
    screened(factor, check=False)


def test_swapped_curves(screened):
    with pytest.raises(UserError, match="'g' and 'z' fit each other's filters"):
        screened(order=[0, 4, 2, 3, 1, 5, 6])


def test_a_band_in_another_unit(screened):
    found = screened([1, 1, 1000, 1, 1, 1, 1])
    assert found.zero_point == pytest.approx([0, 0, np.log(1000), 0, 0, 0, 0], abs=0.1)


def test_a_band_with_another_bands_data(screened):
    found = screened(order=[0, 6, 2, 3, 4, 5, 6])
    assert np.flatnonzero(~found.usable).tolist() == [1]
    assert "Band 'g' does not fit" in found.warnings[0]


def test_failed_measurements_are_not_taken_for_breaks(parts, survey):
    flux, error, z = (values.copy() for values in survey)
    failed, dropouts = np.argsort(-flux[6])[:20], np.flatnonzero((z > 2.8) & (flux[0] < 0.05))
    flux[:6, failed], flux[0, dropouts] = 0, 0
    readings = parts[1](flux, error), parts[1](np.where(flux == 0, np.nan, flux), error)
    found = without_failures(parts[0], *readings, np.random.default_rng(0))
    assert not found.observed[failed, :6].any()
    assert len(dropouts) and found.observed[dropouts].all()


@pytest.mark.slow
def test_a_curve_in_nanometres(parts, survey, curves):
    given = curves | {
        "k": replace(curves["k"], wavelength=curves["k"].wavelength / 10, unit_assumed=True)
    }
    fluxes, rng = parts[1](*survey[:2]), np.random.default_rng(0)
    templates = make_templates(
        [*given.values()], parts[0].band_weight, fluxes.magnitude, TemplateSettings(), rng
    )
    with pytest.raises(UserError, match=r"ten times redder: k \(.*unit: nm"):
        screen(templates, fluxes, given, True, rng)
