import numpy as np
import pytest
from scipy import stats
from scipy.integrate import cumulative_trapezoid, trapezoid

from annzplus.model.density import Mixture
from annzplus.model.mixture.searches import LOSS_WIDTH, ODDS_WINDOW
from annzplus.model.mixture.summaries import summarise

GRID = np.linspace(0, 8, 16_001)
QUANTILES = {"z_low95": 0.025, "z_low68": 0.16, "z_high68": 0.84, "z_high95": 0.975}
ROWS, MEMBERS = 200, 3


@pytest.fixture(scope="module")
def parts():
    """Three members that roughly agree on four peaks, some of them narrow and some near zero."""
    rng = np.random.default_rng(0)
    share = np.tile(rng.dirichlet(np.full(4, 0.5), ROWS).T, (MEMBERS, 1)) / MEMBERS
    scale = np.tile(np.exp(rng.uniform(-5.5, -1.5, (4, ROWS))), (MEMBERS, 1))
    location = np.tile(3 * rng.random((4, ROWS)) ** 2, (MEMBERS, 1))
    location = np.abs(location + scale * rng.normal(size=scale.shape))
    return [array.astype(np.float32) for array in (share, location, scale)]


@pytest.fixture(scope="module")
def density(parts):
    return Mixture(parts[0], parts[1], 0.5 / parts[2])


@pytest.fixture(scope="module")
def pdf(density):
    return density.pdf(GRID)


@pytest.fixture(scope="module")
def columns(density):
    return summarise(density, MEMBERS)


def test_density_is_scipys_logistics_cut_at_zero(parts, density):
    share, location, scale = (array.astype(float) for array in parts)
    each = stats.logistic(location, scale)
    for z in (0.0, 0.01, 0.4, 2.0):
        expected = (share * each.pdf(z) / each.sf(0)).sum(axis=0)
        np.testing.assert_allclose(density.pdf([z])[:, 0], expected, rtol=1e-3, atol=1e-5)
        above = (share * each.sf(z) / each.sf(0)).sum(axis=0)
        np.testing.assert_allclose(density.cdf(np.full(ROWS, z)), 1 - above, atol=1e-6)


def test_density_sums_to_one_and_has_nothing_below_zero(density, pdf):
    np.testing.assert_allclose(trapezoid(pdf, GRID), 1, atol=1e-3)
    assert not density.pdf([-1, -1e-6]).any()
    assert not density.cdf(np.full(ROWS, -0.1)).any()


def test_mean_quantiles_and_odds_agree_with_the_density(pdf, columns):
    cdf = cumulative_trapezoid(pdf, GRID, initial=0)

    def below(z):
        return np.array([np.interp(one, GRID, curve) for one, curve in zip(z, cdf, strict=True)])

    np.testing.assert_allclose(columns["z_mean"], trapezoid(pdf * GRID, GRID), atol=1e-3)
    for name, level in (QUANTILES | {"z_median": 0.5}).items():
        np.testing.assert_allclose(below(columns[name]), level, atol=2e-3)
    best, reach = columns["z_phot"], ODDS_WINDOW * (1 + columns["z_phot"])
    np.testing.assert_allclose(
        columns["odds"], below(best + reach) - below(best - reach), atol=2e-3
    )


def test_mode_is_the_highest_peak(pdf, columns):
    reached = pdf[np.arange(ROWS), np.searchsorted(GRID, columns["z_mode"] - GRID[1] / 2)]
    assert (reached > 0.97 * pdf.max(axis=1)).all()


def test_z_phot_has_the_least_expected_loss(pdf, columns):
    def gain(z):
        scaled = (z[:, None] - GRID) / (1 + GRID) / LOSS_WIDTH
        return (1 - np.tanh(np.arctanh(0.5**0.5) * scaled) ** 2) * GRID[1]

    greatest = (pdf @ gain(np.linspace(0, 3.2, 321)).T).max(axis=1)
    reached = (pdf * gain(columns["z_phot"])).sum(axis=1) / greatest
    assert reached.min() > 0.85
    assert np.mean(reached > 0.98) > 0.95
