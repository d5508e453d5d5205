"""Train one mixture density network, and keep the weights that do best on rows held out of it."""

from collections.abc import Callable, Iterator

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.nn import panels
from annzplus.nn.heads import Heads
from annzplus.nn.mixture_loss import Examples, MixtureLoss
from annzplus.nn.network import Block, Network, aligned
from annzplus.nn.soap import Soap

# As shares of all steps: the rise of the step size, the memory of the averaged weights, and how
# long training goes on without a new best.
WARM_UP, MEMORY, PATIENCE = 0.03, 0.1, 0.3
# The held-out rows are checked so many times. After the early one, good enough weights end it.
CHECKS, EARLY_CHECK = 25, 7


def initial_weights(
    network: Network, heads: Heads, values: list[Array], shares: Array, rng: np.random.Generator
) -> Array:
    """Weights that start from the classes' `shares`, and spread each density over its `values`."""
    weights = aligned((network.n_weights,), np.float32)
    layers = network.layers(weights)
    for layer in layers:
        layer[:, :-1] = rng.normal(0, layer.shape[1] ** -0.5, layer[:, :-1].shape)
    layers[-1] *= 0.1
    biases, levels = heads.split(layers[-1][:, -1:]), np.arange(heads.components) + 0.5
    for location, own in zip(biases.location, values, strict=True):
        location[:, 0] = np.quantile(own, levels / heads.components)
    biases.log_scale[:] = -1
    biases.class_logit[:, 0] = np.log(shares)
    return weights


def summed_loss(network: Network, loss: MixtureLoss, weights: Array, examples: Examples) -> float:
    outputs = panels.forward(network, [weights], examples.inputs)[0]
    return loss(outputs, examples, np.empty_like(outputs))


def fit(
    network: Network,
    loss: MixtureLoss,
    weights: Array,
    batches: Iterator[Examples],
    held: Examples,
    *,
    steps: int,
    rate: float,
    decay: float,
    good_enough: Callable[[Array], bool] = lambda weights: False,
) -> Arrays:
    """Take `steps` batches of one size. Gives the member's `weights`, `curve` and `diverged`."""
    optimiser, layers = Soap(network, weights, decay), network.layers(weights)
    average, best, best_loss, best_step = weights.copy(), weights.copy(), np.inf, 0
    checks = set(np.linspace(0, steps, CHECKS + 1).round().astype(int)[1:].tolist())
    curve, losses, block = [], [], None
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        if block is None:
            block = Block(network, len(batch.weight))
            delta = np.zeros_like(block.outputs)
        block.inputs[:] = batch.inputs
        losses.append(loss(block.forward(layers), batch, delta) / block.rows)
        block.backward(layers, delta, optimiser.gradients)
        try:
            optimiser.step(rate * min(step / (WARM_UP * steps), 1) * (1 - (step - 1) / steps))
        except (FloatingPointError, np.linalg.LinAlgError):
            break
        average += (weights - average) * min(max(1 / (MEMORY * steps), 2 / step), 1)
        if step in checks:
            held_loss = summed_loss(network, loss, average, held)
            curve.append((step, np.mean(losses), held_loss))
            losses.clear()
            if held_loss < best_loss:
                best, best_loss, best_step = average.copy(), held_loss, step
            elif step - best_step > PATIENCE * steps:
                break
            if len(curve) == EARLY_CHECK and good_enough(best):
                break
    diverged = np.array(not np.isfinite(best_loss))
    return {"weights": best, "curve": np.array(curve).reshape(-1, 3), "diverged": diverged}
