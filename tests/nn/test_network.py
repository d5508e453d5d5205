import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annzplus.nn.activations import ACTIVATIONS
from annzplus.nn.cost import Cost
from annzplus.nn.network import Block, Network

shapes = st.lists(st.integers(1, 5), min_size=2, max_size=5).map(tuple)


def differences(function, point, step=1e-6):
    steps = step * np.eye(len(point))
    return np.array([function(point + h) - function(point - h) for h in steps]) / (2 * step)


def test_forward_pass_worked_by_hand():
    network = Network((2, 2, 1), "relu")
    layers = network.layers(np.array([1.0, 2, 0.5, -1, -1, 0, 3, 7, -2]))
    block = Block(network, 1, float)
    block.inputs[:, 0] = [1, 2]
    assert block.forward(layers)[0, 0] == 3 * 5.5 + 7 * 0 - 2


@pytest.mark.parametrize("activation", ACTIVATIONS)
@given(sizes=shapes, seed=st.integers(0, 99))
def test_gradient_agrees_with_finite_differences(activation, sizes, seed):
    rng, network = np.random.default_rng(seed), Network(sizes, activation)
    inputs, targets = rng.normal(size=(sizes[0], 7)), rng.normal(size=(sizes[-1], 7))
    error = Cost(network, inputs, targets, rng.uniform(0.5, 2, 7), float)
    weights = rng.normal(size=network.n_weights)
    loss, gradient = error.loss_and_gradient(weights)
    assert loss == error.loss(weights)
    # A short step seldom crosses a kink, but a longer one is rounded less.
    expected = differences(error.loss, weights, 1e-6 if "relu" in activation else 1e-5)
    np.testing.assert_allclose(gradient, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@given(sizes=shapes, seed=st.integers(0, 99))
def test_jacobian_agrees_with_finite_differences(activation, sizes, seed):
    rng, network = np.random.default_rng(seed), Network(sizes, activation)
    layers, block = network.layers(rng.normal(size=network.n_weights)), Block(network, 1, float)

    def outputs(inputs):
        block.inputs[:, 0] = inputs
        return block.forward(layers)[:, 0].copy()

    point = rng.normal(size=sizes[0])
    expected = differences(outputs, point)
    outputs(point)
    found = [block.jacobian(layers, output)[:, 0] for output in range(sizes[-1])]
    np.testing.assert_allclose(np.transpose(found), expected, rtol=1e-4, atol=1e-6)


def test_single_precision_blocks_agree_with_a_plain_sum():
    rng, network = np.random.default_rng(0), Network((3, 8, 2), "tanh")
    rows = 3 * network.block_rows + 5
    inputs, targets = rng.normal(size=(3, rows)), rng.normal(size=(2, rows))
    weight, weights = rng.uniform(0, 3, rows), rng.normal(size=network.n_weights)

    def plain(weights):
        first, last = network.layers(weights)
        outputs = last[:, :-1] @ np.tanh(first[:, :-1] @ inputs + first[:, -1:]) + last[:, -1:]
        return np.average(((outputs - targets) ** 2).sum(axis=0), weights=weight) / 2

    loss, gradient = Cost(network, inputs, targets, weight).loss_and_gradient(weights)
    assert loss == pytest.approx(plain(weights), rel=1e-5)
    np.testing.assert_allclose(gradient, differences(plain, weights), rtol=1e-3, atol=1e-5)
