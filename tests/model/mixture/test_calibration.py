import numpy as np
import pytest

from annzplus.model.mixture.calibration import Calibration, Raw, calibrate

START = Calibration.neutral(0, 3)


def one_component(rows, widening, shift, wrong=0.0):
    """Stated logistics, and redshifts from ones that are wider and shifted along the trends."""
    rng = np.random.default_rng(0)
    trends = np.vstack([np.ones(rows), rng.normal(size=(2, rows))]).astype(np.float32)
    location, scale = rng.uniform(0.8, 2, rows), rng.uniform(0.01, 0.03, rows)
    redshift = rng.logistic(location + scale * (shift @ trends), scale * np.exp(widening @ trends))
    redshift = np.where(rng.random(rows) < wrong, rng.uniform(0, 2.5, rows), redshift)
    parts = (np.float32(part)[None, None] for part in (0 * scale, location, scale))
    return Raw(*parts, trends), redshift, np.ones(rows), np.ones(rows, bool)


def test_a_known_widening_and_shift_are_recovered_along_each_trend():
    widening, shift = np.array([0.3, -0.1, 0.15]), np.array([0.2, 0, -0.1])
    found = calibrate(START, *one_component(30_000, widening, shift))
    np.testing.assert_allclose(found.widening, widening, atol=0.02)
    np.testing.assert_allclose(found.shift, shift, atol=0.04)
    assert found.broad[0] < 0.001


def test_the_broad_component_takes_the_share_of_redshifts_that_no_member_expects():
    found = calibrate(START, *one_component(30_000, np.zeros(3), np.zeros(3), wrong=0.03))
    assert found.broad[0] == pytest.approx(0.03, abs=0.005)


def test_a_few_rows_change_little():
    found = calibrate(START, *one_component(10, np.array([0.5, 0, 0]), np.zeros(3)))
    assert np.abs(found.widening).max() < 0.15


def test_redshifts_that_are_known_to_scatter_widely_do_not_widen_the_density():
    rows = one_component(30_000, np.array([np.log(1.5), 0, 0]), np.zeros(3))
    np.testing.assert_allclose(calibrate(START, *rows, 1.5).widening, 0, atol=0.02)
