"""Adjust the templates to a catalogue, by the likelihood of its rows with and without labels.

Each round draws models from the galaxies' posteriors. The draws give each galaxy's derivative of
its log likelihood, and those give a scoring step (Berndt et al. 1974) for all parameters at once.
"""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.likelihood import FREEDOM
from annzplus.templates.models import GROUP, log1p_z_of
from annzplus.templates.photometry import Fluxes
from annzplus.templates.prior import SLICE, SLICES, redshift_distribution
from annzplus.templates.selection import fit_selection
from annzplus.templates.templates import KNOTS, Parameters, Templates

# The share of the full step that each round takes. The last ones average out the draws' noise.
STEPS = (1.0,) * 6 + (0.7, 0.5, 0.35, 0.25)
DRAWS = 12
# The zero points first get rounds of their own, before other parameters can stand in for them.
FIRST_STEPS, FIRST_DRAWS = (0.7, 0.8, 0.8, 0.5), 48
# Without a label and with one: the most rows in a round, and the most that they count for. No
# model is exact, so more galaxies would only pull harder on what it cannot describe.
ROWS, WORTH = np.array([2000, 1200]), np.array([1000, 2500])


def learn(
    templates: Templates, fluxes: Fluxes, known: Array, totals: Array, rng: np.random.Generator
) -> tuple[Templates, Array]:
    """The adjusted templates, and the covariance of their zero points.

    `known` is ln(1 + z) or NaN. The rows stand for `totals` galaxies without and with a label.
    """
    bands = fluxes.flux.shape[1]
    spreads = _prior_spreads(bands, len(templates.models.traits))
    spread, start = spreads.flat(), templates.parameters.flat()
    for step in FIRST_STEPS:
        rows, _ = sampled(known, ROWS * 2 // 3, totals, rng)
        change = _zero_point_step(templates, fluxes.take(rows), known[rows], start, spreads, rng)
        templates = templates.adjusted(zero_point=templates.parameters.zero_point + step * change)
    for number, step in enumerate(STEPS):
        rows, stands_for = sampled(known, ROWS, totals, rng)
        some, side = fluxes.take(rows), np.isfinite(known[rows]).astype(int)
        blind, model, _ = templates.draw(some, known[rows], DRAWS, rng)
        if number == 0:
            middle = float(np.median(log1p_z_of(model))), templates.middle[1]
            templates = replace(templates, middle=middle)
        selection = fit_selection(log1p_z_of(blind), known[rows], some.features, stands_for, rng)
        weight = selection.without_label(log1p_z_of(model), some.features)
        weight[side == 1] = 1 / DRAWS

        # In units of the prior's spreads, its precision is the identity.
        scores = _scores(templates, some, model, weight) * spread
        worth = (stands_for * np.minimum(1, WORTH / totals.clip(1)))[side]
        information = (scores.T * worth) @ scores + np.eye(len(spread))
        now = templates.parameters.flat()
        change = np.linalg.solve(information, worth @ scores - (now - start) / spread)
        parameters = spreads.like(now + step * spread * change.clip(-1.5, 1.5))

        weight *= (stands_for[side] / stands_for[side].mean())[:, None]
        counts = np.zeros_like(templates.shares)
        for index, inside in templates.in_bins(some.magnitude):
            slices = model[inside].ravel() // (GROUP * SLICE)
            counts[index] = np.bincount(slices, weight[inside].ravel(), SLICES)
        shares = redshift_distribution(templates.bins, counts)
        templates = replace(templates, parameters=parameters, shares=shares)
    return templates, (np.linalg.inv(information) * np.outer(spread, spread))[:bands, :bands]


def sampled(
    known: Array, most: Array, totals: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The `most` rows without and with a label, and how many galaxies each kind stands for."""
    sides = np.flatnonzero(np.isnan(known)), np.flatnonzero(np.isfinite(known))
    rows = [rng.permutation(side)[:count] for side, count in zip(sides, most, strict=True)]
    return np.sort(np.concatenate(rows)), totals / np.maximum([len(side) for side in rows], 1)


def _prior_spreads(bands: int, traits: int) -> Parameters:
    return Parameters(
        zero_point=np.full(bands, 0.1),
        spectrum=np.outer([0.04, 0.025, 0.025, 0.025], np.ones(len(KNOTS))),
        variance=np.repeat([0.4, 0.8, 2.0], [bands, bands, 1]),
        tilt=np.outer([0.4, 0.2, 0.2, 0.2], np.ones(traits)),
    )


def _zero_point_step(
    templates: Templates,
    fluxes: Fluxes,
    known: Array,
    start: Array,
    spreads: Parameters,
    rng: np.random.Generator,
) -> Array:
    model = templates.draw(fluxes, known, FIRST_DRAWS, rng).informed
    halves = [_misfit(templates, fluxes, model[:, half::2])[0].mean(axis=1) for half in (0, 1)]
    mean = (halves[0] + halves[1]).sum(axis=0) / 2
    first, second = (half - mean / (len(known) + 20) for half in halves)
    # Dust mimics a tilt of the zero points, so the little that a galaxy says of it would drown in
    # the draws' own noise. That noise cancels in the product of two halves.
    information = 0.45 * (first.T @ second + second.T @ first)
    information += 0.05 * (first.T @ first + second.T @ second) + np.diag(spreads.zero_point**-2)
    moved = templates.parameters.zero_point - start[: len(mean)]
    values, vectors = np.linalg.eigh(information)
    gradient = vectors.T @ (mean - moved / spreads.zero_point**2)
    return np.asarray(vectors @ (gradient / values.clip(4 * len(known))).clip(-0.15, 0.15))


def _misfit(templates: Templates, fluxes: Fluxes, model: Array) -> tuple[Array, Array]:
    """(rows, draws, bands) derivatives of a model's log likelihood.

    The first is by ln of its flux, and the second by ln of the variance, doubled.
    """
    fitted, precision = templates.fitted(fluxes, model), templates.precision(fluxes)[:, None]
    residual = fluxes.flux[:, None] - fitted
    chi2 = precision * residual**2
    freedom = FREEDOM + fluxes.observed.sum(axis=1)[:, None, None] - 1
    trust = freedom / (FREEDOM + chi2.sum(axis=2, keepdims=True))
    # The amplitude absorbs a part of each band's variance.
    leverage = precision * fitted**2
    excess = trust * chi2 + leverage / leverage.sum(axis=2, keepdims=True) - 1
    return trust * precision * residual * fitted, excess


def _scores(templates: Templates, fluxes: Fluxes, model: Array, weight: Array) -> Array:
    """The (rows, parameters) derivatives of the log likelihood, from weighted draws of models."""
    pull, excess = (weight[..., None] * part for part in _misfit(templates, fluxes, model))
    spectrum = np.zeros((len(model), *templates.parameters.spectrum.shape))
    for draw, pulls in zip(model.T, pull.swapaxes(0, 1), strict=True):
        at_knots = pulls[:, None] @ templates.knots[draw // GROUP]
        spectrum += templates.kinds(draw)[..., None] * at_knots
    shares = templates.variances(fluxes.flux, fluxes.error) * templates.precision(fluxes)
    measured, floor, stray = excess.sum(axis=1) * shares / 2
    tilt = _tilt_scores(templates, fluxes.magnitude, model, weight)
    columns = pull.sum(axis=1), spectrum, measured, floor, stray.sum(axis=1), tilt
    return np.hstack([column.reshape(len(model), -1) for column in columns])


def _tilt_scores(templates: Templates, magnitude: Array, model: Array, weight: Array) -> Array:
    """How the drawn models' traits differ from the prior's at the same redshift and brightness."""

    def moments(model: Array) -> Array:
        traits = templates.models.traits[:, templates.models.galaxy[model]]
        return np.array([traits, np.square(traits) / 2])

    scores = np.empty((len(model), *templates.parameters.tilt.shape))
    for index, rows in templates.in_bins(magnitude):
        each, drawn = templates.bins[index], model[rows]
        chance = templates.probabilities(index) / templates.shares[index][each.slice]
        starts = np.flatnonzero(np.diff(each.slice, prepend=-1))
        usual = np.zeros((2, len(templates.models.traits), SLICES))
        weighted = moments(each.model) * chance.astype(np.float32)
        usual[..., each.slice[starts]] = np.add.reduceat(weighted, starts, axis=2)
        first, second = (moments(drawn) - usual[..., drawn // (GROUP * SLICE)]) * weight[rows]
        trends = first * templates.redshift_trend(drawn), first * templates.magnitude_trend(index)
        scores[rows] = np.array([first, second, *trends]).sum(axis=3).transpose(2, 0, 1)
    return scores
