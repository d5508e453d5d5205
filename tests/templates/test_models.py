import numpy as np
import pytest
import speclite.filters
from astropy import units
from scipy import integrate, stats

from annzplus.templates.filters import load_curve
from annzplus.templates.kernel import RUN
from annzplus.templates.library import library
from annzplus.templates.likelihood import draw_models
from annzplus.templates.models import GROUP, REDSHIFTS, can_model, make_models, spectrum
from annzplus.templates.population import draw_galaxies
from annzplus.templates.settings import TemplateSettings

NAMES = ["sdss2010-u", "lsst2023-r", "odin-N673", "Euclid-H", "wise2010-W2"]


@pytest.fixture(scope="module")
def models():
    return make_models([load_curve(name) for name in NAMES])


@pytest.mark.parametrize("z", [0.05, 0.5, 1.3, 2.2])
def test_magnitudes_agree_with_speclite(models, z):
    shift = np.searchsorted(REDSHIFTS, z)
    # Each pixel is a step, so sample it finely.
    fine = np.exp(0.002 * (np.arange(10) - 4.5) / 10)
    wavelength = np.outer(library().wavelength, fine).ravel() * (1 + REDSHIFTS[shift])
    for model in shift * GROUP + np.arange(4):
        f_nu = spectrum(models, model).repeat(10) * units.uJy
        f_lambda = f_nu.to("erg/(s cm2 AA)", units.spectral_density(wavelength * units.AA))
        curves = map(speclite.filters.load_filter, NAMES)
        theirs = [curve.get_ab_magnitude(f_lambda, wavelength) for curve in curves]
        assert 23.9 - 2.5 * np.log10(models.flux[model]) == pytest.approx(theirs, abs=0.005)


def test_no_light_is_left_below_the_lyman_limit(models):
    beyond = models.flux[np.searchsorted(REDSHIFTS, 9) * GROUP :]
    assert REDSHIFTS[-1] > 15
    assert (beyond[:, :2].max(axis=1) < 1e-3 * beyond[:, 4]).all()
    assert np.isfinite(models.flux).all()


def test_the_mid_infrared_is_beyond_the_library():
    found = [can_model(load_curve(name)) for name in ("galex_FUV", "wise_w2", "wise_w3")]
    assert found == [True, True, False]


def test_the_cosmology_table_is_of_a_flat_universe_at_the_models_redshifts():
    def hubble_distance(z):
        return 299_792.458 / 70 / np.sqrt(0.3 * (1 + z) ** 3 + 0.7)

    table = library()
    assert table.redshifts == pytest.approx(REDSHIFTS)
    for shift in (0, 350, -1):
        z = REDSHIFTS[shift]
        distance = integrate.quad(hubble_distance, 0, z)[0]
        light_travel = integrate.quad(lambda z: hubble_distance(z) / (1 + z), z, np.inf)[0]
        assert table.distance[shift] == pytest.approx(distance)
        assert table.volume[shift] == pytest.approx(distance**2 * hubble_distance(z) * (1 + z))
        assert table.universe_age[shift] == pytest.approx(light_travel * 3.26156e-3, rel=1e-4)


def test_no_star_is_older_than_the_universe():
    history = draw_galaxies(8, 50, np.random.default_rng(0)).history
    # The universe was 0.63 Gyr old.
    assert not history[:, library().ages[:-1] > 0.63].any()


def test_draws_follow_a_posterior_worked_out_by_least_squares():
    rng = np.random.default_rng(0)
    models, prior = rng.uniform(0.5, 1, (4, 2 * RUN)), rng.dirichlet(np.ones(2 * RUN))
    flux, error = np.array([1.0, 1.3, 0.9, 1.1]), np.array([0.1, 0.2, 0.1, np.inf])
    fits = [np.linalg.lstsq((model / error)[:, None], flux / error) for model in models.T]
    density = stats.multivariate_t(np.zeros(2), df=TemplateSettings().freedom).pdf
    joint = prior * [density([np.sqrt(fit[1][0]), 0]) / density([0, 0]) for fit in fits]
    log1p_z = np.repeat([0.1, 0.5], RUN)
    own = flux[None], error[None] ** -2.0, np.array([0.5])
    drawn = draw_models(
        *own, models.astype(np.float32), prior, log1p_z, 40_000, TemplateSettings(), rng
    )
    shares = np.bincount(drawn.blind[0], minlength=2 * RUN) / 40_000
    assert shares == pytest.approx(joint / joint.sum(), abs=0.01)
    assert drawn.evidence[0] == pytest.approx(np.log(joint.sum()), abs=1e-3)
    assert (log1p_z[drawn.informed] == 0.5).mean() > 0.99


@pytest.mark.parametrize("bands", [3, 4, 33])
def test_the_compiled_sums_agree_with_the_formula(bands):
    rng, count = np.random.default_rng(0), 150 * RUN
    models, prior = rng.uniform(0.1, 1, (bands, count)), rng.dirichlet(np.ones(count))
    flux = models.T[rng.integers(count, size=30)] + rng.normal(0, 0.1, (30, bands))
    precision = 100.0 * (rng.random(flux.shape) < 0.9)
    precision[:, 0] = 100
    amplitude = ((flux * precision) @ models / (precision @ models**2)).clip(0, None)
    chi2 = (precision[..., None] * (flux[..., None] - amplitude[:, None] * models) ** 2).sum(axis=1)
    joint = prior * (1 + chi2 / 8) ** (-(7 + (precision > 0).sum(axis=1, keepdims=True)) / 2)
    log1p_z, known = np.linspace(0, 1, 150).repeat(RUN), rng.random(30)
    drawn = draw_models(flux, precision, known, models, prior, log1p_z, 1, TemplateSettings(), rng)
    assert drawn.evidence == pytest.approx(np.log(joint.sum(axis=1)), abs=2e-3)
    near = joint.sum(axis=1, where=np.abs(log1p_z - known[:, None]) < 0.1) / joint.sum(axis=1)
    assert drawn.near == pytest.approx(near, abs=1e-3)
