import numpy as np
import pytest

from annzplus.model.mixture.density import Logistics


def test_a_density_narrower_than_the_grid_still_sums_to_one():
    location = np.array([[0.5031, 0.705, 0.6]], np.float32)
    scale = np.array([[0.0004, 0.002, 0.05]], np.float32)
    grid = np.linspace(0, 2, 201)
    pdf = Logistics.above_zero(np.ones_like(scale), location, scale).pdf(grid)
    np.testing.assert_allclose(np.trapezoid(pdf, grid), 1, atol=1e-4)
    np.testing.assert_allclose(np.trapezoid(pdf * grid, grid), location[0], atol=0.005)
    # A density that the grid resolves keeps its values at the points.
    assert pdf[2, 60] == pytest.approx(1 / (4 * 0.05), rel=1e-4)
