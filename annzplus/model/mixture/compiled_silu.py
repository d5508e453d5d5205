"""SiLU in one compiled pass, for prediction. In NumPy it costs more than the matrix products."""

import numpy as np

from annzplus.arrays import Array
from annzplus.compiling import cached
from annzplus.model.mixture.searches import logistic


@cached
def silu(u: Array, out: Array, work: Array) -> None:
    """As the `apply` of an activation."""
    given, result = u.reshape(-1), out.reshape(-1)
    for at in range(len(given)):
        result[at] = given[at] * logistic(np.float32(-0.5) * given[at])[0]
