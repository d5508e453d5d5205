import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

from annzplus.evaluation.point import point_metrics, quantiles


def test_a_case_worked_by_hand():
    z_spec = np.array([0.0, 1.0, 1.0, 3.0])
    found = point_metrics(np.array([0.15, 0.8, 1.0, 3.2]), z_spec)  # Δz = 0.15, -0.1, 0, 0.05
    assert found["sigma_rms"] == pytest.approx(math.sqrt(0.035 / 4))
    assert found["outliers"] == 25  # the limit itself counts
    assert found["bias"] == pytest.approx(0.025)
    assert found["rms"] == pytest.approx(math.sqrt(0.1025 / 4))
    assert found["sigma_68"] == pytest.approx((0.1023 + 0.0523) / 2)
    assert found["nmad"] == pytest.approx(1.4826 * 0.075)


@given(st.integers(1, 200), st.integers(0, 99))
def test_widths_agree_with_numpy_and_scipy(rows, seed):
    dz = np.random.default_rng(seed).standard_t(3, rows) / 50
    for weight in (None, np.full(rows, 0.3)):
        found = point_metrics(dz, np.zeros(rows), weight)
        assert found["sigma_68"] == pytest.approx(np.ptp(np.quantile(dz, [0.159, 0.841])) / 2)
        assert found["nmad"] == pytest.approx(1.4826 * median_abs_deviation(dz))


def test_weights_count_like_repeated_rows():
    random = np.random.default_rng(1)
    z_spec = random.uniform(0, 1, 20_000)
    z_phot = z_spec + random.normal(0.01, 0.2 * z_spec)
    weight = np.floor(4 * z_spec).astype(int)
    repeated = point_metrics(z_phot.repeat(weight), z_spec.repeat(weight))
    assert point_metrics(z_phot, z_spec, weight) == pytest.approx(repeated, rel=1e-3)
    assert quantiles(np.array([1.0, 2, 3]), [0.5], np.array([5.0, 1, 5])) == 2


def test_rows_without_an_estimate_are_left_out():
    z_spec = np.array([0.1, 0.2, 0.3])
    found = point_metrics(np.array([0.12, np.nan, 0.29]), z_spec)
    assert found == point_metrics(np.array([0.12, 0.29]), z_spec[[0, 2]])
    assert np.isnan(list(point_metrics(np.full(3, np.nan), z_spec).values())).all()
