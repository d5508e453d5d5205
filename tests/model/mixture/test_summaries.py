import numpy as np
import pytest
from scipy import stats
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.signal import find_peaks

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


@pytest.mark.parametrize(
    ("peaks", "z_second", "p_second"),
    [
        ([(0.7, 0.4, 0.03), (0.3, 3.1, 0.08)], 3.1, 0.3),
        # A break at z = 8 or at z = 1.8: the broad peak counts whole.
        ([(0.8, 8.0, 0.1), (0.2, 1.8, 0.25)], 1.8, 0.2),
        ([(0.94, 1.0, 0.05), (0.06, 9.0, 0.004)], 9.0, 0.06),
        ([(0.96, 1.0, 0.05), (0.04, 3.0, 0.05)], np.nan, np.nan),
        # The more probable of two others, and not the taller or their sum.
        ([(0.6, 0.5, 0.03), (0.1, 2.0, 0.01), (0.3, 4.0, 0.15)], 4.0, 0.3),
        # Two components make one peak, and neither has 5% alone.
        ([(0.92, 0.5, 0.03), (0.04, 2.95, 0.1), (0.04, 3.05, 0.1)], 3.0, 0.08),
        ([(0.8, 2.0, 0.05), (0.2, 0.0, 0.03)], 0.0, 0.2),
        # A shoulder, and a needle beside the first peak, are no second solution.
        ([(0.7, 1.0, 0.1), (0.3, 1.35, 0.15)], np.nan, np.nan),
        ([(0.7, 1.0, 0.005), (0.3, 1.06, 0.005)], np.nan, np.nan),
    ],
)
def test_second_peak_of_known_densities(peaks, z_second, p_second):
    share, location, scale = np.array(peaks, np.float32).T[:, :, None]
    found = summarise(Mixture(share, location, 0.5 / scale), 1)
    np.testing.assert_allclose(found["z_second"], z_second, rtol=0.002, atol=0.005)
    np.testing.assert_allclose(found["p_second"], p_second, atol=0.003)


def test_second_peak_agrees_with_a_fine_grid(pdf, columns):
    expected = np.full((2, ROWS), np.nan)
    for row, (curve, best) in enumerate(zip(pdf, columns["z_phot"], strict=True)):
        valleys = find_peaks(-np.log(curve + 1e-4), prominence=np.log(2))[0]
        others = [
            (trapezoid(part, z), z[part.argmax()])
            for z, part in zip(np.split(GRID, valleys), np.split(curve, valleys), strict=True)
            if not z[0] <= best <= z[-1] and abs(z[part.argmax()] - best) > ODDS_WINDOW * (1 + best)
        ]
        if others and max(others)[0] >= 0.05:
            expected[:, row] = max(others)
    found = [columns["p_second"], columns["z_second"]]
    assert 0.5 < np.isfinite(expected[0]).mean() < 0.9
    assert np.isclose(found, expected, atol=0.02, equal_nan=True).all(axis=0).mean() > 0.9


def test_a_row_s_second_peak_does_not_depend_on_the_others(density, columns):
    alone = summarise(density.take(slice(70, 73)), MEMBERS)
    for name in ("z_second", "p_second"):
        np.testing.assert_array_equal(alone[name], columns[name][70:73])
