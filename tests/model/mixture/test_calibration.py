import numpy as np
import pytest
from scipy import stats

from annzplus.model.mixture.calibration import NEUTRAL, Calibration, Raw, calibrate

FLOOR = np.array([1.0, 0.5])


def members(rows, components, rng):
    shape = (1, components, rows)
    arrays = rng.normal(size=shape), rng.uniform(0.1, 2, shape), rng.uniform(0.02, 0.1, shape)
    return Raw(*(array.astype(np.float32) for array in (*arrays, rng.normal(size=rows))))


def test_scores_match_finite_differences():
    rng = np.random.default_rng(0)
    raw, parameters = members(20, 3, rng), NEUTRAL + rng.normal(0, 0.1, 6)
    redshift = raw.location[0, 0] + 0.05

    def log_density(parameters):
        return np.log(np.diag(Calibration(parameters, FLOOR).density(raw).pdf(redshift)))

    steps = 0.01 * np.eye(6)
    expected = [(log_density(parameters + s) - log_density(parameters - s)) / 0.02 for s in steps]
    found = Calibration(parameters, FLOOR).scores(raw, redshift)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_known_error_of_width_and_place_is_mended():
    rng = np.random.default_rng(0)
    raw = members(20_000, 1, rng)
    raw.location[:] += 1
    scale = raw.scale[0, 0] * np.exp(0.3 + 0.1 * raw.brightness)
    redshift = rng.logistic(raw.location[0, 0] + 0.2 * raw.scale[0, 0], scale)
    # Rows without weight must not count, however wrong they are.
    weight = np.arange(20_000) % 4 > 0
    calibration = calibrate(raw, np.where(weight, redshift, 0), 3.0 * weight, FLOOR)
    assert calibration.parameters[:3] == pytest.approx([0.3, 0.1, 0.2], abs=0.04)
    assert stats.kstest(calibration.density(raw).cdf(redshift), "uniform").statistic < 0.01
