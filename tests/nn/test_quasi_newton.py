import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from annzplus.nn import quasi_newton
from annzplus.nn.quasi_newton import FIRST_SCALE, MEMORY, Dense, Limited, Point, QuasiNewton


def textbook_bfgs(matrix, pairs):
    for step, change in pairs:
        left = np.eye(len(step)) - np.outer(step, change) / (step @ change)
        matrix = left @ matrix @ left.T + np.outer(step, step) / (step @ change)
    return matrix


@pytest.mark.parametrize("count", [1, 17, MEMORY + 23])
def test_both_forms_agree_with_the_textbook_update(count):
    rng = np.random.default_rng(count)
    pairs = [(step, np.linspace(1, 5, 60) * step) for step in rng.normal(size=(count, 60))]
    dense, limited, vector = Dense(60), Limited(60), rng.normal(size=60)
    for pair in pairs:
        dense.update(*pair)
        limited.update(*pair)
    expected = textbook_bfgs(FIRST_SCALE * np.eye(60), pairs) @ vector
    np.testing.assert_allclose(dense.times(vector), expected, atol=1e-9)
    step, change = pairs[-1]
    expected = textbook_bfgs(step @ change / (change @ change) * np.eye(60), pairs[-MEMORY:])
    np.testing.assert_allclose(limited.times(vector), expected @ vector, atol=1e-5)


@pytest.mark.parametrize("limit", [0, 100])
def test_it_finds_the_minimum_of_rosenbrocks_function(limit, monkeypatch):
    monkeypatch.setattr(quasi_newton, "DENSE_LIMIT", limit)

    def objective(x):
        return Point(x, rosen(x), rosen_der(x), rosen(x))

    optimiser, point = QuasiNewton(3), objective(np.array([-1.2, 1, 0.5]))
    for _ in range(200):
        point = optimiser.step(objective, point) or point
    np.testing.assert_allclose(point.weights, 1, atol=1e-5)
