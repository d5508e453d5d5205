"""The negative log likelihood of a mixture density network (Bishop 1994), and its derivative.

The components are logistic: f(y) = sech^2(u / 2) / 4s, with u = (y - location) / s. A network's
outputs are the components' logits, then their locations, then the logarithms of their scales.
Each further target gets one more location and log scale, of a normal distribution.
"""

from typing import NamedTuple

import numpy as np

from annzplus.nn.activations import Array

LOG_SCALES = (-8.0, 3.0)
# Exponents stop here, short of the subnormal numbers that are slow to compute with.
FAR = 30.0
# One stray label can cost no more than this density does, so it cannot decide when to stop.
LEAST_DENSITY = 1e-4


class Heads(NamedTuple):
    """Views of (..., outputs, rows) values."""

    logit: Array
    location: Array
    log_scale: Array
    further_mean: Array
    further_log_sigma: Array


def n_outputs(components: int, further: int) -> int:
    return 3 * components + 2 * further


def heads(outputs: Array, components: int) -> Heads:
    k = components
    ends = (0, k, 2 * k, 3 * k, (outputs.shape[-2] + 3 * k) // 2, None)
    return Heads(*(outputs[..., ends[i] : ends[i + 1], :] for i in range(5)))


def softmax(logit: Array) -> Array:
    """Weights that sum to one over the components, which are the last axis but one."""
    weight: Array = logit - logit.max(axis=-2, keepdims=True)
    np.exp(weight.clip(-FAR, 0, out=weight), out=weight)
    weight /= weight.sum(axis=-2, keepdims=True)
    return weight


def logistic(u: Array) -> Array:
    """The standard logistic density, accurate far into its tails."""
    tail = np.exp(-np.abs(u).clip(0, FAR))
    return np.asarray(tail / np.square(1 + tail))


def mixture_loss(given: Heads, targets: Array, weight: Array, delta: Heads) -> float:
    """The weighted sum of the rows' losses. Its derivative goes to `delta`.

    `targets` is (1 + further, rows), and a further target may be NaN.
    """
    prior = softmax(given.logit)
    precision = np.exp(-given.log_scale.clip(*LOG_SCALES))
    u = (targets[0] - given.location) * precision
    share = prior * precision * logistic(u)
    density = share.sum(axis=0)
    share *= weight / density
    pull = np.tanh(0.5 * u)
    np.subtract(prior * weight, share, out=delta.logit)
    np.multiply(share * pull, -precision, out=delta.location)
    np.multiply(share, 1 - (u * pull).clip(0, FAR), out=delta.log_scale)
    # A scale at its floor is not pushed further, or identical labels would drive it for ever.
    np.copyto(delta.log_scale, 0, where=(given.log_scale < LOG_SCALES[0]) & (delta.log_scale > 0))
    loss = -float(np.log(density + LEAST_DENSITY) @ weight)
    if len(targets) > 1:
        loss += _normal_loss(given, targets[1:], weight, delta)
    return loss


def _normal_loss(given: Heads, targets: Array, weight: Array, delta: Heads) -> float:
    known = np.isfinite(targets)
    # Together the further targets count for half of the redshift.
    weight = known * weight * (0.5 / len(targets))
    log_sigma = given.further_log_sigma.clip(LOG_SCALES[0] / 2, LOG_SCALES[1])
    precision = np.exp(-log_sigma)
    u = (np.where(known, targets - given.further_mean, 0) * precision).clip(-FAR, FAR)
    np.multiply(weight * u, -precision, out=delta.further_mean)
    np.multiply(weight, 1 - u * u, out=delta.further_log_sigma)
    floored = (given.further_log_sigma < log_sigma) & (delta.further_log_sigma > 0)
    np.copyto(delta.further_log_sigma, 0, where=floored)
    return float(np.vdot(weight, log_sigma + 0.5 * u * u))
