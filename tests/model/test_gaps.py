import numpy as np

from annzplus.model.gaps import fill_gaps, fit_precision

COVARIANCE = np.array([[1, 0.8, 0.5], [0.8, 1, 0.6], [0.5, 0.6, 1]])


def test_gaps_take_the_conditional_mean_and_spread():
    value = np.array(
        [[1.0, np.nan, np.nan, 3], [np.nan, 2, np.nan, 2], [np.nan, np.nan, np.nan, 1]]
    )
    filled, spread = fill_gaps(value, np.linalg.inv(COVARIANCE))
    np.testing.assert_allclose(filled.T, [[1, 0.8, 0.5], [1.6, 2, 1.2], [0, 0, 0], [3, 2, 1]])
    np.testing.assert_allclose(spread[:, 1:].T, [[0.6, 0, 0.8], [1, 1, 1], [0, 0, 0]])


def test_the_covariance_is_recovered_without_one_complete_row():
    rng = np.random.default_rng(0)
    value = rng.multivariate_normal(np.zeros(3), COVARIANCE, 9000).T.copy()
    value[rng.integers(3, size=9000), np.arange(9000)] = np.nan
    np.testing.assert_allclose(np.linalg.inv(fit_precision(value)), COVARIANCE, atol=0.05)
