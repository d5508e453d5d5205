import numpy as np
import pytest

from annzplus.evaluation.bootstrap import improvements, point_intervals, replicates
from annzplus.evaluation.point import POINT_METRICS, point_metrics


def galaxies(rows, seed=0):
    random = np.random.default_rng(seed)
    z_spec = np.sort(random.uniform(0, 1, rows))
    return z_spec + (0.02 + 0.1 * z_spec) * random.gumbel(size=rows), z_spec


@pytest.mark.parametrize(("rows", "weighted"), [(300, False), (6000, False), (6000, True)])
def test_spread_is_that_of_resampling_the_rows_themselves(rows, weighted):
    z_phot, z_spec = galaxies(rows)
    weight = 0.1 + z_spec**2 if weighted else None
    drawn = np.random.default_rng(1).integers(rows, size=(300, rows))
    plain = [point_metrics(z_phot[i], z_spec[i], weight[i] if weighted else None) for i in drawn]
    fast = replicates(z_phot, z_spec, weight)
    for name in POINT_METRICS:
        assert fast[name].std() == pytest.approx(np.std([one[name] for one in plain]), rel=0.25)
        assert fast[name][0] == point_metrics(z_phot, z_spec, weight)[name]


def test_intervals_hold_the_truth_95_times_in_100():
    truth = point_metrics(*galaxies(1_000_000))
    found = [point_intervals(*galaxies(1500, seed)) for seed in range(1, 121)]
    for name in POINT_METRICS:
        held = np.mean([one[name].low <= truth[name] <= one[name].high for one in found])
        assert 0.88 <= held < 1, name


def test_pairing_finds_a_gain_that_separate_intervals_hide():
    theirs, z_spec = galaxies(2000)
    ours = z_spec + 0.99 * (theirs - z_spec)
    apart = [point_intervals(z, z_spec)["sigma_rms"] for z in (ours, theirs)]
    assert apart[0].high > apart[1].value
    assert improvements(ours, theirs, z_spec)["sigma_rms"] == pytest.approx((1, 1, 1))


def test_refusing_hard_rows_is_no_gain():
    theirs, z_spec = galaxies(2000)
    ours = np.where(np.abs(theirs - z_spec) > 0.1, np.nan, theirs)
    gains = improvements(ours, theirs, z_spec)
    assert gains["sigma_rms"] == gains["sigma_68"] == (0, 0, 0)
    assert np.isnan(gains["outliers"]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_handful_of_rows_and_perfect_estimates(rows):
    z_phot, z_spec = galaxies(rows)
    assert np.isfinite(list(point_intervals(z_phot, z_spec).values())).all()
    assert point_intervals(z_spec, z_spec)["sigma_68"] == (0, 0, 0)


def test_seeing_no_outlier_does_not_prove_that_there_are_none():
    _, z_spec = galaxies(1000)
    assert point_intervals(z_spec, z_spec)["outliers"] == (0, 0, 0.3)
