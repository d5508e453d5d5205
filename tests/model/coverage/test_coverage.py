from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from annzplus.arrays import packed, unpacked
from annzplus.catalogue.measurements import UNDETECTED, UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.model.coverage.clusters import fit_clusters, products
from annzplus.model.coverage.depth import degraded
from annzplus.model.coverage.novelty import LIMIT, Coverage, coverage_from_scaling, fit_coverage
from annzplus.model.coverage.selection import cannot_vouch, lacking_share
from annzplus.model.magnitudes import fit_scaling


def lose(measurements, bands, rows=slice(None), state=UNOBSERVED):
    measurements.value[bands, rows] = measurements.error[bands, rows] = np.nan
    measurements.state[bands, rows] = state
    return measurements


@pytest.mark.parametrize(
    ("rows", "bands", "kind"),
    [(300, 3, "magnitude"), (4000, 5, "flux"), (40_000, 5, "magnitude"), (300, 200, "magnitude")],
)
def test_few_fresh_rows_are_flagged_and_all_strange_ones(simulated, rows, bands, kind):
    coverage = fit_coverage(simulated(rows, bands, kind=kind))
    fresh = simulated(2000, bands, seed=1, kind=kind)
    novelty = coverage.novelty(fresh)
    assert 0.001 < np.mean(novelty > LIMIT) < 0.03
    assert np.mean(novelty > 1) == pytest.approx(0.1, abs=0.05)
    # Each band alone stays within its range: only the colours are impossible.
    if kind == "flux":
        fresh.value[1::2] *= 6
    else:
        fresh.value[1::2] -= 2
    assert np.mean(coverage.novelty(fresh) > LIMIT) > 0.97


def test_novelty_of_a_normal_cloud_is_its_tail_probability(measured):
    rng = np.random.default_rng(0)
    coverage = fit_coverage(measured(20 + rng.normal(size=(3, 20_000))))
    fresh = rng.normal(size=(3, 500))
    expected = -np.log10(stats.chi2(3).sf((fresh**2).sum(axis=0)))
    found = coverage.novelty(measured(20 + fresh))
    assert np.abs(found - expected)[expected < 2].max() < 0.2


def test_novelty_goes_on_rising_and_stays_finite(measured, simulated):
    faint = np.repeat([[27.0, 29, 35, 1e30]], 5, axis=0)
    novelty = fit_coverage(simulated(1000)).novelty(measured(faint))
    assert np.isfinite(novelty).all() and novelty[0] > LIMIT and (np.diff(novelty) > 0).all()


def test_one_cluster_is_the_normal_density():
    place = np.random.default_rng(0).multivariate_normal([1, 2], [[2, 1], [1, 1]], 20_000).T
    coefficients, left_out = fit_clusters(place, 1)
    expected = stats.multivariate_normal(place.mean(axis=1), np.cov(place)).logpdf(place.T)
    found = (coefficients @ products(place))[0]
    assert found == pytest.approx(expected, abs=0.01)
    assert (left_out < found).all()


@pytest.mark.parametrize("bands", [5, 40])
def test_a_row_with_nearly_no_bands_is_outside(simulated, bands):
    coverage = fit_coverage(simulated(1000, bands))
    for state in (UNOBSERVED, UNDETECTED):
        for first in (0, 1):
            rows = lose(simulated(50, bands, seed=1), slice(first, None), state=state)
            assert (coverage.novelty(rows) > LIMIT).all()


def test_a_gap_is_covered_if_training_has_it_or_the_bands_are_many(simulated):
    def flagged(training, bands):
        rows = lose(simulated(500, bands, seed=1), 0)
        return np.mean(fit_coverage(training).novelty(rows) > LIMIT)

    assert flagged(simulated(2000), 5) == 1
    assert flagged(lose(simulated(2000), 0, slice(600)), 5) < 0.03
    assert flagged(simulated(2000, 40), 40) < 0.03


@pytest.mark.parametrize("bands", [5, 30])
def test_a_rows_novelty_never_depends_on_the_others(simulated, bands):
    coverage = unpacked(Coverage, packed(fit_coverage(simulated(3000, bands))))
    rows = lose(simulated(3500, bands, seed=1), 1, slice(0, None, 7))
    whole = coverage.novelty(rows)
    order = np.random.default_rng(0).permutation(len(rows))
    for picked in (order, order[:9], order[:0], *order[:12, None]):
        assert np.array_equal(coverage.novelty(rows.take(picked)), whole[picked])


@pytest.mark.parametrize("rows", [1, 2, 400])
def test_identical_training_rows_cover_themselves_alone(measured, rows):
    coverage = fit_coverage(measured(np.full((3, rows), 20.0)))
    same, other = coverage.novelty(measured([[20, 22], [20, 21], [20, 25]]))
    assert same <= LIMIT < other


def test_means_and_spreads_alone_see_a_faint_row(measured):
    rng = np.random.default_rng(0)
    features = fit_scaling(measured(20 + rng.normal(size=(5, 5000))))
    coverage = unpacked(Coverage, packed(coverage_from_scaling(features)))
    fresh = measured(20 + rng.normal(size=(5, 20_000)))
    assert np.mean(coverage.novelty(fresh) > LIMIT) == pytest.approx(0.01, abs=0.004)
    assert coverage.novelty(measured([[20], [20], [24], [20], [20]])) > LIMIT


def flagged(coverage, rows):
    return np.mean(coverage.novelty(rows) > LIMIT)


@pytest.mark.parametrize(("bands", "kind"), [(5, "magnitude"), (5, "flux"), (40, "flux")])
def test_taught_errors_are_covered_and_larger_ones_are_not(simulated, bands, kind):
    coverage = unpacked(Coverage, packed(fit_coverage(simulated(3000, bands, kind=kind))))
    fresh = simulated(1000, bands, seed=1, kind=kind)
    for struck in (np.ones((bands, 1)), np.eye(bands)[:, 1:2]):
        assert flagged(coverage, degraded(fresh, 2.5**struck)) < 0.25
        # The values alone give nothing away.
        assert flagged(coverage, replace(fresh, error=fresh.error * 6**struck)) > 0.95
    assert flagged(coverage, replace(fresh, error=fresh.error * np.nan)) < 0.03


def test_a_stray_label_or_two_vouch_for_nothing(measured):
    rng = np.random.default_rng(0)

    def galaxies(brightness):
        return measured(brightness + rng.normal(0, 0.02, (3, len(brightness))))

    labels = np.append(rng.uniform(19, 25, 100), [27, 28])
    between = galaxies(np.linspace(25.5, 27, 200))
    assert flagged(fit_coverage(galaxies(labels)), between) == 1
    assert flagged(replace(fit_coverage(galaxies(labels)), edge=None), between) < 0.2
    assert (
        flagged(fit_coverage(galaxies(np.append(labels, [26.6, 26.8, 27.2, 27.4]))), between) < 0.2
    )


def test_the_deep_field_beyond_its_spectra_is_flagged(shared):
    frame = pd.read_parquet(shared / "benchmarks" / "hdfn.parquet")
    bands = {n: [n, n.replace("flux", "err")] for n in frame if n.startswith("flux_")}
    rows = Photometry.from_dict({"photometry": "flux", "bands": bands}).measure(pa.table(frame))
    coverage = fit_coverage(rows.take(frame.redshift.notna().to_numpy()))
    magnitude = 23.9 - 2.5 * np.log10(frame.flux_f814w.to_numpy())
    assert flagged(coverage, rows.take((magnitude > 26) & (magnitude < 27))) > 0.8
    assert flagged(coverage, rows.take((magnitude > 21) & (magnitude < 25))) < 0.05


def test_labels_that_lack_part_of_the_target_cannot_vouch_for_it(simulated):
    labels, target = simulated(3000), simulated(3000, seed=1)
    for honest in (labels, labels.take(slice(100))):
        assert cannot_vouch(honest, target) is None
    assert cannot_vouch(labels, degraded(target, np.full((5, 1), 2.5))) is None
    brighter = labels.take(labels.value[3] < np.quantile(labels.value[3], 0.75))
    assert 0.12 < lacking_share(brighter, target) < 0.25
    assert "cannot vouch for this catalogue" in cannot_vouch(brighter, target)
