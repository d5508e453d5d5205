import numpy as np
from scipy.special import expit

from annzplus.model.mixture.compiled_silu import silu


def test_it_agrees_with_scipy_and_keeps_what_is_not_a_number():
    u = np.append(np.linspace(-60, 60, 9999), np.nan).astype(np.float32).reshape(100, 100)
    silu(u, out := np.empty_like(u), np.empty_like(u))
    np.testing.assert_allclose(out, u * expit(u.astype(float)), rtol=1e-5, atol=2e-6)
