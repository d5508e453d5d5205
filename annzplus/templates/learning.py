"""Adjust the templates to a catalogue, by the likelihood of its rows with and without labels.

Each round draws models from the galaxies' posteriors. The draws give each galaxy's derivative of
its log likelihood, and those give a scoring step (Berndt et al. 1974) for all parameters at once.
"""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.models import GROUP, log1p_z_of
from annzplus.templates.photometry import Fluxes
from annzplus.templates.prior import SLICE, SLICES, redshift_distribution
from annzplus.templates.selection import fit_selection
from annzplus.templates.settings import TemplateSettings
from annzplus.templates.templates import KNOTS, Parameters, Templates


def learn(
    templates: Templates, fluxes: Fluxes, known: Array, totals: Array, rng: np.random.Generator
) -> tuple[Templates, Array]:
    """The adjusted templates, and the covariance of their zero points.

    `known` is ln(1 + z) or NaN. The rows stand for `totals` galaxies without and with a label.
    """
    bands, settings = fluxes.flux.shape[1], templates.settings
    most, counted = np.array(settings.round_rows), np.array(settings.most_counted)
    spreads = _prior_spreads(bands, len(templates.models.traits), settings)
    spread, start = spreads.flat(), templates.parameters.flat()
    templates = learn_zero_points(templates, fluxes, known, rng)
    for number, step in enumerate(settings.steps):
        rows, stands_for = sampled(known, most, totals, rng)
        some, side = fluxes.take(rows), np.isfinite(known[rows]).astype(int)
        blind, model, *_ = templates.draw(some, known[rows], settings.round_draws, rng)
        if number == 0:
            middle = float(np.median(log1p_z_of(model))), templates.middle[1]
            templates = replace(templates, middle=middle)
        selection = fit_selection(
            log1p_z_of(blind), known[rows], some.features, stands_for, settings, rng
        )
        weight = selection.without_label(log1p_z_of(model), some.features)
        weight[side == 1] = 1 / settings.round_draws

        # In units of the prior's spreads, its precision is the identity.
        scores = _scores(templates, some, model, weight) * spread
        weight_of_row = (stands_for * np.minimum(1, counted / totals.clip(1)))[side]
        information = (scores.T * weight_of_row) @ scores + np.eye(len(spread))
        now = templates.parameters.flat()
        change = np.linalg.solve(information, weight_of_row @ scores - (now - start) / spread)
        parameters = spreads.like(now + step * spread * change.clip(-1.5, 1.5))

        weight *= (stands_for[side] / stands_for[side].mean())[:, None]
        counts = np.zeros_like(templates.shares)
        for index, inside in templates.in_bins(some.magnitude):
            slices = model[inside].ravel() // (GROUP * SLICE)
            counts[index] = np.bincount(slices, weight[inside].ravel(), SLICES)
        shares = redshift_distribution(templates.bins, counts, settings)
        templates = replace(templates, parameters=parameters, shares=shares)
    return templates, (np.linalg.inv(information) * np.outer(spread, spread))[:bands, :bands]


def learn_zero_points(
    templates: Templates, fluxes: Fluxes, known: Array, rng: np.random.Generator
) -> Templates:
    """The templates with their zero points adjusted, and nothing else."""
    settings, start = templates.settings, templates.parameters.flat()
    spreads = _prior_spreads(fluxes.flux.shape[1], len(templates.models.traits), settings)
    for step in settings.zero_point_steps:
        rows, _ = sampled(known, np.array(settings.round_rows) * 2 // 3, np.ones(2), rng)
        change = _zero_point_step(templates, fluxes.take(rows), known[rows], start, spreads, rng)
        templates = templates.adjusted(zero_point=templates.parameters.zero_point + step * change)
    return templates


def sampled(
    known: Array, most: Array, totals: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The `most` rows without and with a label, and how many galaxies each kind stands for."""
    sides = np.flatnonzero(np.isnan(known)), np.flatnonzero(np.isfinite(known))
    rows = [rng.permutation(side)[:count] for side, count in zip(sides, most, strict=True)]
    return np.sort(np.concatenate(rows)), totals / np.maximum([len(side) for side in rows], 1)


def _prior_spreads(bands: int, traits: int, settings: TemplateSettings) -> Parameters:
    return Parameters(
        zero_point=np.full(bands, settings.zero_point_prior),
        spectrum=np.outer(settings.spectrum_prior, np.ones(len(KNOTS))),
        variance=np.repeat(settings.variance_prior, bands),
        tilt=np.outer(settings.tilt_prior, np.ones(traits)),
    )


def _zero_point_step(
    templates: Templates,
    fluxes: Fluxes,
    known: Array,
    start: Array,
    spreads: Parameters,
    rng: np.random.Generator,
) -> Array:
    model = templates.draw(fluxes, known, templates.settings.zero_point_draws, rng).informed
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
    # Student's t gives less weight to a galaxy that fits badly.
    freedom, bands = templates.settings.freedom, fluxes.observed.sum(axis=1)[:, None, None]
    trust = (freedom + bands - 1) / (freedom + chi2.sum(axis=2, keepdims=True))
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
    measured, floor = excess.sum(axis=1) * shares / 2
    tilt = _tilt_scores(templates, fluxes.magnitude, model, weight)
    columns = pull.sum(axis=1), spectrum, measured, floor, tilt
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
