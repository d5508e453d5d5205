import numpy as np
import pytest

from annzplus.nn.network import Network
from annzplus.nn.soap import Soap

LINEAR = Network((4, 2), "tanh")


def test_solves_least_squares_on_nearly_collinear_inputs():
    rng = np.random.default_rng(0)
    inputs = np.vstack([rng.normal(size=200) + 0.01 * rng.normal(size=(4, 200)), np.ones(200)])
    truth = rng.normal(size=(2, 5))
    weights = np.zeros(LINEAR.n_weights)
    optimiser, (layer,) = Soap(LINEAR, weights, 0), LINEAR.layers(weights)
    for step in range(600):
        optimiser.gradients[0][:] = (layer - truth) @ inputs @ inputs.T
        optimiser.step(0.05 * (1 - step / 600))
    np.testing.assert_allclose(layer, truth, atol=0.01)


def test_decay_shrinks_weights_and_spares_biases():
    weights = np.ones(LINEAR.n_weights)
    Soap(LINEAR, weights, decay=0.5).step(0.1)
    np.testing.assert_allclose(LINEAR.layers(weights)[0], [[0.95] * 4 + [1]] * 2)


def test_a_gradient_that_is_not_finite_is_refused():
    weights = np.ones(LINEAR.n_weights)
    optimiser = Soap(LINEAR, weights, 0)
    optimiser.gradients[0][0, 0] = np.nan
    with pytest.raises(FloatingPointError):
        optimiser.step(0.1)
    assert (weights == 1).all()
