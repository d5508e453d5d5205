"""Groups of rows, class scores and improbable redshifts, on cases worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_curve

from annzplus.evaluation.binned import MOST_GROUPS, groups_of
from annzplus.evaluation.classes import purity_curve, reliability
from annzplus.evaluation.density import IMPROBABLE, plausibility
from annzplus.model.density import Mixture


def sizes(values):
    return {name: int(rows.sum()) for name, rows in groups_of(np.array(values)).items()}


def test_names_and_whole_numbers_are_groups_and_measurements_are_ranges():
    assert sizes(["b", "", "1.0", "b"]) == {"1.0": 1, "b": 2, "(missing)": 1}
    assert sizes([10.0, 2.0, np.nan, 10.0]) == {"2": 1, "10": 2, "(missing)": 1}
    assert sizes(np.linspace(24, 25, 101)) == {"24 to 24.5": 50, "24.5 to 25": 51}
    assert sizes([*map(str, range(100)), "7"])["(others)"] == 100 - MOST_GROUPS


@given(st.lists(st.floats(width=32), max_size=60), st.integers(1, 20))
def test_every_row_is_in_exactly_one_group(values, repeats):
    values = np.repeat(np.array(values, float), repeats)
    assert (sum(groups_of(values).values(), np.zeros(len(values))) == 1).all()


def test_the_purity_curve_is_scikit_learns_even_with_ties():
    random = np.random.default_rng(0)
    probability = random.integers(0, 11, 300) / 10
    member = random.random(300) < probability
    purity, completeness, _ = precision_recall_curve(member, probability)
    found = np.array(purity_curve(probability, member))
    np.testing.assert_allclose(found, 100 * np.array([completeness, purity])[:, -2::-1])


def test_reliability_by_tenths():
    found = reliability(np.array([0.02, 0.04, 0.55, 1.0]), np.array([False, True, False, True]))
    np.testing.assert_allclose(found, [[2, 1, 1], [0.03, 0.55, 1], [0.5, 0, 1]])


def test_plausibility_is_a_ratio_of_probabilities():
    normal = stats.norm(1, 0.1)
    (found,) = plausibility(Mixture.normal(np.r_[1.0], np.r_[0.1]), np.r_[1.0], np.r_[1.5])
    expected = (normal.cdf(1.65) - normal.cdf(1.35)) / (normal.cdf(1.12) - normal.cdf(0.88))
    assert found == pytest.approx(expected, rel=1e-4)


def test_a_redshift_between_two_peaks_is_listed_but_none_under_a_wide_density():
    location, rate = np.array([[0.5] * 4, [3.0] * 4]), np.array([[30, 30, 0.2, 30.0]] * 2)
    densities = Mixture(np.full((2, 4), 0.5), location, rate)
    found = plausibility(densities, np.full(4, 0.5), np.array([1.7, 3.0, 1.7, np.nan]))
    assert (found < 1 / IMPROBABLE).tolist() == [True, False, False, False]
