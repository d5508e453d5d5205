"""The negative log likelihood of a mixture density network (Bishop 1994), and its derivative.

The components are logistic: f(y) = sech^2(u / 2) / 4s, with u = (y - location) / s. Each further
value has a normal distribution, and the classes a softmax.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.nn.heads import FAR, Heads, Outputs, cross_entropy, softmax

# No component is much wider than the standardised values are.
LOG_SCALES = (-8.0, 0.5)
LOG_SIGMAS = (-5.0, 3.0)
# Added to every density, as if a few labels were wrong. No such label can then pull far on a fit.
LEAST_DENSITY = 1e-4


@dataclass(frozen=True)
class Examples:
    """Rows to learn from, in single precision. The last axis is the rows, and NaN is unknown.

    value:   (draws, 1 or densities, rows) what the densities are of; several draws count as one.
    further: (further, rows), each with a `further_variance` about it.
    classes: (classes, rows) probabilities; all zero where the class is unknown, and a one for
             each where it is one of several.
    class_weight: a further factor on the classes' loss alone.
    """

    inputs: Array
    value: Array
    further: Array
    further_variance: Array
    classes: Array
    weight: Array
    class_weight: Array

    def take(self, rows: Any) -> "Examples":
        return Examples(*(getattr(self, field.name)[..., rows] for field in fields(self)))


def logistic(u: Array) -> Array:
    """The standard logistic density, accurate far into its tails."""
    tail = np.exp(-np.abs(u).clip(0, FAR))
    return np.asarray(tail / np.square(1 + tail))


@dataclass(frozen=True)
class MixtureLoss:
    """Each component is cut off below `edge`, and is centred at or above it."""

    heads: Heads
    edge: float
    least_density: float = LEAST_DENSITY

    def __call__(self, outputs: Array, examples: Examples, derivative: Array) -> float:
        """The weighted sum of the rows' losses. It also writes the loss's `derivative`."""
        given, delta = self.heads.split(outputs), self.heads.split(derivative)
        loss, classes = 0.0, examples.classes
        if self.heads.densities:
            loss, classes = self._densities(given, examples, delta)
        if self.heads.further:
            loss += _normal_loss(given, examples, delta)
        if self.heads.classes:
            loss += cross_entropy(
                given.class_logit,
                classes * (examples.weight * examples.class_weight),
                delta.class_logit,
            )
        return loss

    def _densities(self, given: Outputs, examples: Examples, delta: Outputs) -> tuple[float, Array]:
        """The densities' loss, and the classes, with those that a row's value tells filled in."""
        known = ~np.isnan(examples.value[0])
        above = np.fmax(examples.value - self.edge, 0)[:, :, None]
        prior = softmax(given.logit)
        precision = np.exp(-given.log_scale.clip(*LOG_SCALES))
        height = (given.location - self.edge).clip(0, np.inf)
        u = (above - height) * precision
        height *= precision
        cut = 0.5 - 0.5 * np.tanh(0.5 * height)
        share = logistic(u)
        share *= prior * precision / (1 - cut)
        density = share.sum(axis=2) + np.float32(self.least_density)

        classes, weight = examples.classes, known * examples.weight / len(above)
        if self.heads.classes:
            owners = np.array(self.heads.owners)
            listed = classes.sum(axis=0)
            if (rows := np.flatnonzero(known[0] & (np.abs(listed - 1) > 0.5))).size:
                # Each class by its posterior, which gives the marginal likelihood's gradient.
                odds = given.class_logit[owners][:, rows] + np.log(density[0][:, rows])
                odds -= 1e4 * ((classes[owners][:, rows] == 0) & (listed[rows] > 0))
                classes = classes.copy()
                classes[np.ix_(owners, rows)] = softmax(odds)
            weight = weight * classes[owners]

        share *= (weight / density)[:, :, None]
        pull = np.tanh(0.5 * u)
        spread = (share * (u * pull).clip(0, FAR)).sum(axis=0)
        pull, share = (share * pull).sum(axis=0), share.sum(axis=0)
        np.subtract(prior * share.sum(axis=1, keepdims=True), share, out=delta.logit)
        np.multiply(precision, share * cut - pull, out=delta.location)
        np.subtract(share * (1 - cut * height), spread, out=delta.log_scale)
        _hold(delta.location, given.location < self.edge)
        _hold(delta.log_scale, given.log_scale < LOG_SCALES[0])
        np.maximum(delta.log_scale, 0, out=delta.log_scale, where=given.log_scale > LOG_SCALES[1])
        return -float((np.log(density) * weight).sum()), classes


def _hold(delta: Array, floored: Array) -> None:
    """A value below its floor may be raised, but is pushed no lower: nothing would stop it."""
    np.minimum(delta, 0, out=delta, where=floored)


def _normal_loss(given: Outputs, examples: Examples, delta: Outputs) -> float:
    known = np.isfinite(examples.further)
    # Together the further values count for half of a density.
    weight = known * examples.weight * (0.5 / len(known))
    log_sigma = given.further_log_sigma.clip(*LOG_SIGMAS)
    precision = np.exp(-log_sigma)
    u = (np.where(known, examples.further - given.further_mean, 0) * precision).clip(-FAR, FAR)
    square = u * u + examples.further_variance * precision**2
    np.multiply(weight * u, -precision, out=delta.further_mean)
    np.multiply(weight, 1 - square, out=delta.further_log_sigma)
    _hold(delta.further_log_sigma, given.further_log_sigma < log_sigma)
    return float(np.vdot(weight, log_sigma + 0.5 * square))
