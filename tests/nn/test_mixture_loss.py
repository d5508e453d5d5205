import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from annzplus.nn import mixture_loss
from annzplus.nn.mixture_loss import Mixture, heads, n_outputs

MIXTURE = Mixture(components=3, edge=-1.5)


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    """The floor on the density is in the reported loss alone, and not in its derivative."""
    monkeypatch.setattr(mixture_loss, "LEAST_DENSITY", 0.0)


def problem(further):
    rng = np.random.default_rng(0)
    outputs = rng.uniform(-1.2, 0.4, (n_outputs(3, further), 7))
    targets = rng.uniform(-1.4, 2, (1 + further, 7))
    targets[1:, 2] = np.nan
    return outputs, targets, rng.uniform(0.5, 2, 7)


def test_loss_is_the_likelihood_of_truncated_logistics():
    outputs, targets, weight = problem(0)
    parts = stats.logistic(outputs[3:6], np.exp(outputs[6:]))
    density = (softmax(outputs[:3], axis=0) * parts.pdf(targets) / parts.sf(-1.5)).sum(axis=0)
    loss = MIXTURE.loss(outputs, targets, weight, np.empty_like(outputs))
    assert loss == pytest.approx(-np.log(density) @ weight)


@pytest.mark.parametrize("further", [0, 2])
def test_derivative_matches_finite_differences(further):
    outputs, targets, weight = problem(further)
    derivative, unused = np.empty((2, *outputs.shape))
    MIXTURE.loss(outputs, targets, weight, derivative)
    for index in np.ndindex(outputs.shape):
        step = np.zeros_like(outputs)
        step[index] = 1e-6
        up, down = (MIXTURE.loss(outputs + s, targets, weight, unused) for s in (step, -step))
        assert derivative[index] == pytest.approx((up - down) / 2e-6, abs=1e-6)


def test_a_scale_is_not_pushed_below_its_floor():
    outputs, derivative = np.zeros((2, 9, 1))
    outputs[6:] = -20
    MIXTURE.loss(outputs, np.zeros((1, 1)), np.ones(1), derivative)
    assert not heads(derivative, 3).log_scale.any()


def test_wild_outputs_give_a_finite_derivative():
    outputs = np.random.default_rng(0).normal(0, 1e3, (11, 500)).astype(np.float32)
    derivative = np.empty_like(outputs)
    MIXTURE.loss(outputs, np.ones((2, 500), np.float32), np.ones(500, np.float32), derivative)
    assert np.isfinite(derivative).all()
