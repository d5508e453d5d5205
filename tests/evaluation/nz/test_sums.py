from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from annzplus.errors import UserError
from annzplus.evaluation.nz import stacking, tally
from annzplus.evaluation.nz.bins import assign, equal_edges
from annzplus.evaluation.nz.reweighting import rake
from annzplus.evaluation.nz.sums import block_sums, merge
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.held_out import moments
from annzplus.model.held_out_redshifts import CELLS


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.just(0.0) | st.floats(1e-100, 1e100), max_size=30), st.integers(0, 30))
def test_a_tally_is_exact_at_any_scale_and_in_any_order(weights, cut):
    weight = np.array(weights)
    bin, cells = np.arange(len(weight)) % 2, np.arange(len(weight))[None] % 3
    whole, first, second = (
        tally.BinnedWeights(bin[rows], weight[rows]).count(cells[:, rows])
        for rows in (slice(None), slice(cut), slice(cut, None))
    )
    assert np.array_equal(tally.add(second, first), whole)
    exact = [float(sum(map(Fraction, weights[start::6]))) for start in (3, 1, 5)]
    assert tally.histogram(whole, 1, 3) == pytest.approx(exact, rel=2**-16, abs=0)


@pytest.mark.parametrize(
    ("shape", "law", "scale"), [("normal", stats.norm, 1), ("logistic", stats.logistic, 0.5)]
)
def test_counted_components_add_up_to_the_sum_of_their_densities(shape, law, scale):
    rng = np.random.default_rng(0)
    location, width = rng.uniform(0, 1, 2000), rng.uniform(0.02, 0.2, 2000)
    densities, z = (
        Mixture(np.ones((1, 2000)), location[None], 1 / width[None], shape),
        np.arange(300) / 100,
    )
    cells, counts = np.unique(stacking.component_cells(densities), return_counts=True)
    (found,) = stacking.stack(cells, counts[None].astype(float), shape, z)
    each = law(location, scale * width)
    above = each.sf(np.append(0, z + 0.005)[:, None]) / each.sf(0)
    assert found == pytest.approx(-np.diff(above.sum(axis=1)), abs=0.015 * found.max())


def test_the_moments_are_those_of_the_part_above_zero():
    location, width = np.array([0.02, -0.1, 1.0]), np.array([0.1, 0.05, 0.2])
    law = stats.truncnorm(-location / width, np.inf, location, width)
    mean, variance = moments(Mixture.normal(location, width))
    assert mean == pytest.approx(law.mean(), rel=1e-3)
    assert variance == pytest.approx(law.var(), rel=1e-3)


def test_raking_two_features_by_hand():
    counts, cells = np.zeros((2, CELLS)), np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    counts[:, :2] = [[3, 1], [1, 1]]
    weight, unmatched = rake(cells, counts, np.ones(4))
    assert weight == pytest.approx([3 / 8, 3 / 8, 1 / 8, 1 / 8]) and unmatched == pytest.approx(0)
    counts[0, 2] = 4
    assert rake(cells, counts, np.ones(4))[1] == pytest.approx(0.5)


def test_stars_and_rows_with_no_estimate_are_in_no_bin():
    z_phot = np.array([0.1, 0.2, 0.4, 0.6, np.nan, 0.3, 0.3, 0.3])
    flags = np.array([0, 1, 8, 0, 2, 4, 5, 0])
    estimates = Estimates({"z_phot": z_phot, "flags": flags}, Mixture.normal(z_phot, z_phot))
    passed = np.arange(8) < 7
    assert assign(estimates, passed, edges=[0.2, 0.4, 0.6]).tolist() == [-1, 0, 1, *[-1] * 5]
    column = np.array([3, -99, np.nan, 0, 1, 1, 1, 0.5])
    assert assign(estimates, passed, column=("b", column)).tolist() == [3, -1, -1, 0, *[-1] * 4]
    with pytest.raises(UserError, match=r"'b' holds 0\.5"):
        assign(estimates, passed | True, column=("b", column))


def test_equal_edges_by_hand():
    z_phot = np.array([5.0, 1, 2, 3, 4, 9])
    assert equal_edges(z_phot, np.array([3.0, 1, 1, 1, 3, 0]), 3) == [-np.inf, 3.5, 4.5, np.inf]
    assert equal_edges(z_phot, np.ones(6), 1) == [-np.inf, np.inf]
    with pytest.raises(UserError, match="7 of equal weight"):
        equal_edges(z_phot, np.ones(6), 7)


@pytest.mark.parametrize("recipe", ["mixture", "annz+"])
def test_the_sums_are_the_same_in_any_blocks_and_order(committees, survey, recipe):
    committee = committees[recipe]

    def summed(*blocks):
        total = {}
        for first, stop in blocks:
            rows = committee.photometry.measure(pa.table(survey[first:stop]))
            estimates, weight = committee.estimate(rows), survey.w[first:stop].to_numpy(float) ** 9
            bin = assign(estimates, weight >= 0, edges=[0.2, 0.4, 0.9])
            merge(total, block_sums(committee, rows, estimates, bin, weight))
        return total

    whole, parts = summed((0, 4000)), summed((1, 1), (500, 4000), (0, 1), (1, 500))
    np.testing.assert_equal(parts, whole)
    assert len(whole["bin"]) == 2048
