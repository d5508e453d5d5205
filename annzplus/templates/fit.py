"""Fit the library to a catalogue, and draw redshifts for the galaxies that have none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.checks import screen, without_failures
from annzplus.templates.curve import Curve
from annzplus.templates.learning import learn, sampled
from annzplus.templates.misfit import least_chance
from annzplus.templates.models import log1p_z_of
from annzplus.templates.observations import Observations, observations
from annzplus.templates.photometry import Fluxes, prepare
from annzplus.templates.restoring import state_of
from annzplus.templates.selection import SelectionFunction, fit_selection
from annzplus.templates.settings import TEMPLATE_FIT, TemplateSettings
from annzplus.templates.simulation import simulate
from annzplus.templates.state import TemplateState
from annzplus.templates.summary import describe_misses, describe_selection, summarise
from annzplus.templates.templates import Templates, make_templates, refined
from annzplus.templates.widening import missed_share, widened
from annzplus.templates.wrong_labels import Witnesses, outvoted, ruled_out


@dataclass(frozen=True)
class TemplateFit:
    """Galaxies with redshifts from the templates: unlabelled ones, and then simulated ones.

    rows:           (galaxies,) the input row that each is, or whose errors and gaps it copies.
    flux, error:    (bands, simulated galaxies) in microjanskys.
    redshifts:      (galaxies, draws) from each one's posterior, with the probabilities `chance`.
    share:          (galaxies, draws) of the survey's galaxies like that draw that have a label.
    labelled_share: (input rows,) the same at each labelled row, and NaN at the others.
    instead:        (input rows,) the templates' redshift where a label is wrong, or else NaN.
    density:        the galaxies here for each unlabelled one, and the simulated ones for each
                    galaxy of the survey.
    summary:        the zero points, residuals, examples and warnings, for a report.
    templates:      as they were adjusted, in the bands that `summary` lists.
    state:          what is stored of them.
    """

    rows: Array
    flux: Array
    error: Array
    redshifts: Array
    chance: Array
    share: Array
    labelled_share: Array
    instead: Array
    density: Array
    summary: dict[str, Any]
    templates: Templates
    state: TemplateState


class Posteriors(NamedTuple):
    """The galaxies that were fitted, with their redshifts by photometry alone.

    Those with wrong labels are left out.

    rows:       (galaxies,) their indices in the `Observations`.
    stands_for: the galaxies of the survey that an unlabelled and a labelled one represent.
    known:      (galaxies,) ln(1 + z) of the label, or NaN.
    log1p_z:    (galaxies, draws) from the posteriors.
    usable:     (bands,) false where a band did not fit its filter, and was left out.
    instead:    (observations,) the templates' ln(1 + z) where a label is wrong, or else NaN.
    least_chance: of a χ² that still counts as a fit.
    """

    templates: Templates
    rows: Array
    stands_for: Array
    fluxes: Fluxes
    known: Array
    log1p_z: Array
    usable: Array
    instead: Array
    least_chance: float
    summary: dict[str, Any]


class _Unlabelled(NamedTuple):
    """Galaxies without a label. `log1p_z` and its `chance` are (galaxies, draws)."""

    rows: Array
    features: Array
    log1p_z: Array
    chance: Array


def fit_templates(
    flux: Array,
    error: Array,
    redshift: Array,
    curves: Mapping[str, Curve],
    *,
    stands_for: float = 1.0,
    check: bool = True,
    seed: int = 0,
    settings: TemplateSettings = TEMPLATE_FIT,
) -> TemplateFit:
    """Fit the library of model galaxies to a catalogue.

    Parameters
    ----------
    flux, error
        (bands, rows) AB microjanskys. NaN marks a band that was not observed, or an unknown error.
    redshift
        (rows,) with NaN for the unlabelled rows. Either kind of row may be absent.
    curves
        The filter of each band, by the band's name and in the order of `flux`.
    stands_for
        How many galaxies each unlabelled row represents, if they are a sample of a larger survey.
    check
        Whether to refuse bands that seem to be on the Vega system, or to have each other's curves.
    seed
        Of all random draws.
    settings
        The constants of the method.

    Returns
    -------
    TemplateFit
    """
    observed = observations(flux, error, redshift, curves, stands_for)
    posteriors = fit_posteriors(observed, check, settings, np.random.default_rng(seed))

    rng = np.random.default_rng([seed, 1])
    selection, real = _allow_for_selection(posteriors, settings, rng)
    missed = missed_share(posteriors.log1p_z, posteriors.known, settings)
    summary = posteriors.summary | {
        "labelled": int(observed.totals[1]),
        "unlabelled": round(observed.totals[0]),
        "missed": missed,
        "simulated": not len(real.rows),
        "left_out": [name for name in curves if name not in observed.curves],
        "selection": describe_selection(selection, real.log1p_z, real.features),
        "warnings": posteriors.summary["warnings"] + describe_misses(missed),
    }

    simulated, photometry = _simulate(observed, posteriors, settings, rng)
    density = [1 / max(posteriors.stands_for[0], 1), len(simulated.rows) / observed.totals.sum()]
    if not len(real.rows):
        selection, density = _where_labels_lie(posteriors, simulated, settings, rng), [0, 1]

    galaxies = _Unlabelled(*map(np.concatenate, zip(real, simulated, strict=True)))
    log1p_z = widened(galaxies.log1p_z, observed.curves.values(), missed, settings, rng)
    instead = np.full(len(redshift), np.nan)
    instead[observed.rows] = np.expm1(posteriors.instead)
    return TemplateFit(
        rows=np.flatnonzero(observed.rows)[galaxies.rows],
        flux=photometry[0],
        error=photometry[1],
        redshifts=np.expm1(log1p_z).astype(np.float32),
        chance=galaxies.chance.astype(np.float32),
        share=selection(log1p_z, galaxies.features).astype(np.float32),
        labelled_share=_share_at_labels(observed, selection),
        instead=instead,
        density=np.array(density),
        summary=summary,
        templates=posteriors.templates,
        state=state_of(posteriors.templates, observed, posteriors.usable, posteriors.least_chance),
    )


def fit_posteriors(
    observed: Observations, check: bool, settings: TemplateSettings, rng: np.random.Generator
) -> Posteriors:
    """Screen the data, adjust the templates to them, and draw redshifts. This takes the time."""
    # The prior must reach as faint as the simulated galaxies will.
    _, fainter = _to_simulate(observed, settings, rng)
    magnitude = np.append(observed.fluxes.magnitude, fainter[: len(observed.known)])
    curves = list(observed.curves.values())
    templates = make_templates(curves, observed.weight, magnitude, settings, rng)

    rows, stands_for = sampled(observed.known, np.array(settings.fitted_rows), observed.totals, rng)
    fluxes, known = observed.fluxes.take(rows), observed.known[rows]
    zero_point, usable, warnings = screen(templates, fluxes, observed.curves, check, rng)
    templates = templates.adjusted(zero_point=zero_point)
    fluxes = without_failures(templates, fluxes, observed.as_gaps.take(rows), rng).only(usable)

    templates, covariance = learn(templates, fluxes, known, observed.totals, rng)
    templates = refined(templates, rng)

    blind, informed, _, near = templates.draw(fluxes, known, settings.draws, rng)
    has = np.isfinite(known)
    witnesses = Witnesses(fluxes.features[has], known[has], near[has])
    doubted = observed.labelled
    doubted[rows] &= near < settings.impossible
    instead = _wrong_labels(templates, observed, np.flatnonzero(doubted), witnesses, usable, rng)

    sound = np.isnan(instead[rows])
    rows, fluxes, known = rows[sound], fluxes.take(sound), known[sound]
    summary = summarise(templates, covariance, fluxes, informed[sound], observed.curves)
    summary["warnings"] = warnings + summary["warnings"]
    log1p_z = log1p_z_of(blind[sound])
    least = least_chance(templates, fluxes.take(has[sound]), informed[sound & has])
    return Posteriors(
        templates, rows, stands_for, fluxes, known, log1p_z, usable, instead, least, summary
    )


def _wrong_labels(
    templates: Templates,
    observed: Observations,
    rows: Array,
    witnesses: Witnesses,
    usable: Array,
    rng: np.random.Generator,
) -> Array:
    """`Posteriors.instead`, judging the `rows`. The vote is the cheaper test, so it comes first."""
    features, known = observed.fluxes.features[rows], observed.known[rows]
    rows = rows[outvoted(features, known, witnesses, templates.settings)]
    both = observed.fluxes.take(rows), observed.as_gaps.take(rows)
    fluxes = without_failures(templates, *both, rng).only(usable)
    instead = np.full(len(observed.known), np.nan)
    curves = list(observed.curves.values())
    instead[rows] = ruled_out(templates, curves, fluxes, observed.known[rows], rng)
    return instead


def _allow_for_selection(
    posteriors: Posteriors, settings: TemplateSettings, rng: np.random.Generator
) -> tuple[SelectionFunction, _Unlabelled]:
    """Which galaxies have labels, and the others' posteriors given that they have none."""
    log1p_z, known, features = posteriors.log1p_z, posteriors.known, posteriors.fluxes.features
    selection = fit_selection(log1p_z, known, features, posteriors.stands_for, settings, rng)
    rows, features, log1p_z = (
        each[np.isnan(known)] for each in (posteriors.rows, features, log1p_z)
    )
    chance = selection.without_label(log1p_z, features)
    return selection, _Unlabelled(rows, features, log1p_z, chance)


def _to_simulate(
    observed: Observations, settings: TemplateSettings, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For each galaxy to simulate, the real row that lends its errors, and its magnitude."""
    labelled = observed.labelled
    count = round(settings.simulated * max(1 - (~labelled).sum() / settings.enough_unlabelled, 0))
    chance = np.where(labelled, 1, observed.stands_for)
    donors = rng.choice(len(labelled), count, p=chance / chance.sum())
    fainter = settings.fainter * rng.uniform(-1.5, 1, count).clip(0, 1) * labelled.all()
    return donors, observed.fluxes.magnitude[donors] + rng.normal(0, 0.1, count) + fainter


def _simulate(
    observed: Observations,
    posteriors: Posteriors,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> tuple[_Unlabelled, Array]:
    """Simulated galaxies, and their (2, bands, galaxies) fluxes and errors in all the bands."""
    donors, magnitude = _to_simulate(observed, settings, rng)
    photometry = np.full((2, len(observed.bands), len(donors)), np.nan, np.float32)
    chance = np.full((len(donors), settings.draws), 1 / settings.draws)
    if not len(donors):
        return _Unlabelled(donors, observed.fluxes.features[:0], chance, chance), photometry
    flux, error, log1p_z = simulate(
        posteriors.templates, observed.fluxes, donors, magnitude, observed.weight, rng
    )
    photometry[:, observed.bands] = flux.T, error.T
    photometry[:, np.flatnonzero(observed.bands)[~posteriors.usable]] = np.nan
    wavelength = np.array([curve.centre for curve in observed.curves.values()])
    features = prepare(flux, error, wavelength, observed.weight).features
    log1p_z = log1p_z[:, None].repeat(settings.draws, axis=1)
    return _Unlabelled(donors, features, log1p_z, chance), photometry


def _where_labels_lie(
    posteriors: Posteriors,
    simulated: _Unlabelled,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> SelectionFunction:
    """The selection function when every galaxy has a label, and simulated ones are the survey.

    They are only a guess at it, so the labels count as fair wherever there are any.
    """
    count, stands_for = len(simulated.rows), posteriors.stands_for[1]
    selection = fit_selection(
        np.vstack([posteriors.log1p_z, simulated.log1p_z]),
        np.append(posteriors.known, np.full(count, np.nan)),
        np.vstack([posteriors.fluxes.features, simulated.features]),
        np.array([1, stands_for]),
        settings,
        rng,
    )
    labels = stands_for * len(posteriors.rows)
    return replace(selection, share=(selection.share > 0) * labels / count)


def _share_at_labels(observed: Observations, selection: SelectionFunction) -> Array:
    """The selection function at each labelled row of the catalogue, and NaN at the others."""
    share = np.full(len(observed.rows), np.nan)
    at_rows = selection(observed.known[:, None], observed.fluxes.features)[:, 0]
    share[observed.rows] = np.where(observed.labelled, at_rows, np.nan)
    return share
