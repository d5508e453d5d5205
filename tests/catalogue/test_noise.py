import numpy as np
import pytest
from scipy.stats import norm

from annzplus.catalogue.fluxes import POGSON, fluxes
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, Measurements
from annzplus.catalogue.noise import NoiseModel, error_trend, fit_error_trend


def magnitudes(flux, error, limit=0):
    """One band, as a catalogue that lists a flux below `limit` errors as undetected."""
    flux = np.where(flux > limit * error, flux, np.nan)[None]
    state = np.where(np.isnan(flux), UNDETECTED, MEASURED).astype(np.uint8)
    return Measurements("magnitude", -POGSON * np.log(flux), POGSON * error / flux, state, flux[:0])


def test_errors_that_grow_with_flux_are_recovered():
    flux = np.random.default_rng(0).uniform(10, 1000, 5000)
    noise = NoiseModel.fit(magnitudes(flux, np.sqrt(4 + 0.1 * flux)))
    at = np.array([[100.0, 400, 900]])
    assert noise.error_at(at) == pytest.approx(np.sqrt(4 + 0.1 * at), rel=0.03)


@pytest.mark.parametrize("limit", [0, 1, 3])
def test_rows_take_the_catalogues_noise_and_its_limit_of_detection(limit):
    rng = np.random.default_rng(0)
    noise = NoiseModel.fit(magnitudes(rng.uniform(-2, 20, 20_000), 1.0, limit))
    seen = noise.observe(magnitudes(np.full(20_000, 8.0), 0.01), np.ones((1, 1)), 0.25, rng)
    assert np.mean(seen.state == UNDETECTED) == pytest.approx(norm.cdf(limit - 2), abs=0.01)
    assert np.nanmedian(fluxes(seen)[1]) == pytest.approx(1)


def test_a_row_that_is_noisier_already_stays_as_it_is():
    rng = np.random.default_rng(0)
    noise, rows = NoiseModel.fit(magnitudes(np.arange(1.0, 99), 1.0)), magnitudes(np.r_[50.0], 5.0)
    assert noise.observe(rows, np.ones((1, 1)), 1.0, rng).value == pytest.approx(rows.value)


def test_a_quadratic_trend_is_recovered_and_held_at_its_ends():
    level = np.linspace(-1, 2, 50)[None]
    trend = fit_error_trend(level, 1 - 2 * level + 0.5 * level**2, 0)
    assert error_trend(np.array([[0.0, 1, 9]]), *trend)[0] == pytest.approx([1, -0.5, -1])
