"""Train one mixture density network, and keep the weights that do best on its held-out fold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annzplus.model.estimates import Array, Arrays
from annzplus.nn import stack
from annzplus.nn.mixture_loss import heads, mixture_loss
from annzplus.nn.network import Block, Network, aligned
from annzplus.nn.soap import Soap

# As shares of all steps: the rise of the step size, and the memory of the averaged weights.
WARM_UP, MEMORY = 0.03, 0.1
CHECKS = 25


@dataclass(frozen=True)
class Examples:
    """Single-precision inputs, standardised targets and weights. The last axis is the rows."""

    inputs: Array
    targets: Array
    weight: Array


def initial_weights(
    network: Network, components: int, redshifts: Array, rng: np.random.Generator
) -> Array:
    """Weights whose components start out spread over the standardised `redshifts`."""
    weights = aligned((network.n_weights,), np.float32)
    layers = network.layers(weights)
    for layer in layers:
        layer[:, :-1] = rng.normal(0, layer.shape[1] ** -0.5, layer[:, :-1].shape)
    layers[-1] *= 0.1
    biases = heads(layers[-1][:, -1:], components)
    biases.location[:, 0] = np.quantile(redshifts, (np.arange(components) + 0.5) / components)
    biases.log_scale[:] = -1
    return weights


def mean_loss(network: Network, components: int, weights: Array, examples: Examples) -> float:
    outputs = stack.forward(network, [weights], examples.inputs)[0]
    share = examples.weight / max(examples.weight.sum(), 1e-30)
    unused = heads(np.empty_like(outputs), components)
    return mixture_loss(heads(outputs, components), examples.targets, share, unused)


def fit(
    network: Network,
    components: int,
    weights: Array,
    batches: Iterator[Examples],
    held: Examples,
    *,
    steps: int,
    rate: float,
    decay: float,
) -> Arrays:
    """Take `steps` batches of one size. Gives the member's `weights`, `curve` and `diverged`."""
    optimiser, layers = Soap(network, weights, decay), network.layers(weights)
    average, best, best_loss = weights.copy(), weights.copy(), np.inf
    checks = set(np.linspace(0, steps, CHECKS + 1).round().astype(int)[1:].tolist())
    curve, losses, block = [], [], None
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        if block is None:
            block = Block(network, len(batch.weight))
            delta = np.zeros_like(block.outputs)
            given, wanted = heads(block.outputs, components), heads(delta, components)
        block.inputs[:] = batch.inputs
        block.forward(layers)
        losses.append(mixture_loss(given, batch.targets, batch.weight, wanted) / block.rows)
        block.backward(layers, delta, optimiser.gradients)
        try:
            optimiser.step(rate * min(step / (WARM_UP * steps), 1) * (1 - (step - 1) / steps))
        except (FloatingPointError, np.linalg.LinAlgError):
            break
        average += (weights - average) * min(max(1 / (MEMORY * steps), 2 / step), 1)
        if step in checks:
            loss = mean_loss(network, components, average, held)
            curve.append((step, np.mean(losses), loss))
            losses.clear()
            if loss < best_loss:
                best, best_loss = average.copy(), loss
    diverged = np.array(not np.isfinite(best_loss))
    return {"weights": best, "curve": np.array(curve).reshape(-1, 3), "diverged": diverged}
