from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from annzplus.evaluation import record
from annzplus.evaluation.density import density_intervals, score_densities
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates

CENTRES = np.array([0.2, 0.3, 0.4, 0.3])
Z_SPEC = np.array([0.21, 0.4, 0.63, 0.9])
TWO_PEAKS = Mixture(np.full((2, 4), 0.5), np.array([CENTRES, CENTRES + 0.2]), np.full((2, 4), 40.0))


@pytest.mark.parametrize(
    "densities",
    [
        TWO_PEAKS,
        replace(TWO_PEAKS, shape="normal"),
        replace(TWO_PEAKS, rate=np.tile([[3.0], [200.0]], 4)),
        replace(TWO_PEAKS, location=TWO_PEAKS.location - 0.3),
        Mixture.normal(CENTRES, CENTRES / 10),
        Mixture.normal(CENTRES, CENTRES),
    ],
    ids=["two peaks", "two normals", "spike and tail", "below zero", "normal", "cut off at zero"],
)
def test_scores_agree_with_quadrature(densities):
    scores = score_densities(densities, Z_SPEC)
    for row, z in enumerate(Z_SPEC):
        one = densities.take([row])

        def area(curve, start, stop):
            return integrate.quad(curve, start, stop, points=np.linspace(start, stop, 20))[0]

        def pdf(x, one=one):
            return one.pdf(np.array([x])).item()

        def cdf(x, one=one):
            return one.cdf(np.array([x])).item()

        crps = area(lambda x: cdf(x) ** 2, 0, z) + area(lambda x: (1 - cdf(x)) ** 2, z, 5)
        cde_loss = area(lambda x: pdf(x) ** 2, 0, 5) - 2 * pdf(z)
        assert scores.crps[row] == pytest.approx(crps, rel=5e-4)
        assert scores.cde_loss[row] == pytest.approx(cde_loss, rel=2e-3)


@pytest.mark.parametrize("sigma", [1e-5, 0.01, 0.5])
def test_a_normal_density_has_its_closed_forms(sigma):
    pull = np.array([-3, 0, 0.5, 40])
    scores = score_densities(Mixture.normal(np.full(4, 5.0), np.full(4, sigma)), 5 + pull * sigma)
    height, root_pi = stats.norm.pdf(pull), np.sqrt(np.pi)
    crps = sigma * (pull * (2 * stats.norm.cdf(pull) - 1) + 2 * height - 1 / root_pi)
    assert scores.crps == pytest.approx(crps, rel=5e-4)
    assert scores.cde_loss == pytest.approx((0.5 / root_pi - 2 * height) / sigma, rel=5e-4)


def test_a_rows_scores_are_the_same_in_any_table():
    z_spec = np.array([-0.01, 0.05, 0.63, 7])
    together = score_densities(TWO_PEAKS, z_spec)
    for row in range(4):
        alone = score_densities(TWO_PEAKS.take([row]), z_spec[[row]])
        assert alone.crps[0] == pytest.approx(together.crps[row], rel=1e-12)
        assert alone.cde_loss[0] == pytest.approx(together.cde_loss[row], rel=1e-12)
    at_zero = score_densities(TWO_PEAKS, np.zeros(4)).crps[0]
    assert together.crps[0] == pytest.approx(at_zero + 0.01)


def metrics_of(claimed):
    random = np.random.default_rng(0)
    mean, sigma = random.uniform(0.5, 1, 20_000), random.uniform(0.001, 0.1, 20_000)
    densities, z_spec = Mixture.normal(mean, claimed * sigma), random.normal(mean, sigma)
    scores = score_densities(densities, z_spec)
    return density_intervals(densities.cdf(z_spec), scores.cde_loss, scores.crps)


def test_true_densities_are_calibrated_and_narrow_ones_are_not():
    true, narrow = metrics_of(1), metrics_of(0.5)
    for name, ideal in {"coverage_68": 68, "coverage_95": 95, "pit_tails": 0.2}.items():
        assert true[name].value == pytest.approx(ideal, abs=true[name].high - true[name].low)
    assert true["pit_ks"].low == 0
    assert narrow["coverage_68"].value == pytest.approx(38.1, abs=1)
    assert narrow["pit_ks"].low < 0.161 < narrow["pit_ks"].high
    assert true["crps"].high < narrow["crps"].low
    assert true["cde_loss"].high < narrow["cde_loss"].low


def scored(known, size, z_spec=Z_SPEC):
    columns = {"z_phot": np.where(known, CENTRES, np.nan), "z_err": np.full(4, 0.1)}
    estimates = Estimates(columns, TWO_PEAKS.only(np.array(known)))
    blocks = (estimates.take(slice(start, start + size)) for start in range(0, 4, size))
    return record.score_rows(blocks, z_spec)[0]


def test_the_size_of_the_blocks_changes_nothing():
    whole, parted = (scored([True, False, True, True], size) for size in (4, 3))
    np.testing.assert_equal(vars(whole), vars(parted))
    assert np.isfinite(whole.columns["pit"]).tolist() == [True, False, True, True]
    assert whole.columns["crps"][2] == score_densities(TWO_PEAKS, Z_SPEC).crps[2]


def test_of_many_rows_only_some_are_integrated(monkeypatch):
    monkeypatch.setattr(record, "MOST_INTEGRATED", 2)
    found = scored([True] * 4, 3, np.full(4, 0.9))
    assert np.isfinite(found.columns["pit"]).all()
    assert np.isfinite(found.columns["crps"]).sum() == 2
    area = np.trapezoid(found.densities["stacked"], found.densities["grid"])
    assert area == pytest.approx(1, abs=1e-3)


def test_rows_with_no_estimate_or_no_redshift_have_no_scores():
    columns = scored([False, False, True, True], 4, np.r_[0.2, 0.3, np.nan, np.nan]).columns
    found = density_intervals(columns["pit"], columns["cde_loss"], columns["crps"])
    assert np.isnan(list(found.values())).all()
