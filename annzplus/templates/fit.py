"""Fit the library to a catalogue, and draw redshifts for the galaxies that have none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.templates import widening
from annzplus.templates.checks import screen, without_failures
from annzplus.templates.filters import Curve
from annzplus.templates.learning import learn, sampled
from annzplus.templates.models import REDSHIFTS, can_model, log1p_z_of
from annzplus.templates.photometry import brightness_weights, prepare
from annzplus.templates.selection import fit_selection
from annzplus.templates.simulation import simulate
from annzplus.templates.summary import describe_misses, describe_selection, summarise
from annzplus.templates.templates import make_templates, refined

# The most rows without a label and with one that are fitted.
MOST = np.array([16_000, 2500])
DRAWS = 48
# Simulated galaxies make up for unlabelled ones, of which this many need none.
SIMULATED, ENOUGH = 30_000, 12_000
# With no unlabelled galaxies to go by, some simulated ones are up to this many magnitudes fainter.
FAINTER = 1.5
FEWEST_BANDS, FEWEST_DETECTIONS = 3, 3


@dataclass(frozen=True)
class TemplateFit:
    """Galaxies with redshifts from the templates: unlabelled ones, and then simulated ones.

    rows:           (galaxies,) the input row that each is, or whose errors and gaps it copies.
    flux, error:    (bands, simulated galaxies) in microjanskys.
    redshifts:      (galaxies, draws) from each one's posterior, with the probabilities `chance`.
    share:          (galaxies, draws) of the survey's galaxies like that draw that have a label.
    labelled_share: (input rows,) the same at each labelled row, and NaN at the others.
    density:        the galaxies here for each unlabelled one, and the simulated ones for each
                    galaxy of the survey.
    summary:        the zero points, residuals, examples and warnings, for a report.
    """

    rows: Array
    flux: Array
    error: Array
    redshifts: Array
    chance: Array
    share: Array
    labelled_share: Array
    density: Array
    summary: dict[str, Any]


def fit_templates(
    flux: Array,
    error: Array,
    redshift: Array,
    curves: Mapping[str, Curve],
    *,
    stands_for: float = 1.0,
    check: bool = True,
    seed: int = 0,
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

    Returns
    -------
    TemplateFit
    """
    rng = np.random.default_rng(seed)
    used = _usable_bands(flux, curves)
    modelled = {name: curves[name] for name, use in zip(curves, used, strict=True) if use}
    index = np.flatnonzero((np.isfinite(flux[used]) & (flux[used] > 0)).any(axis=0))
    own = flux[used].T[index], error[used].T[index]
    wavelength = np.array([curve.centre for curve in modelled.values()])
    weight = brightness_weights(*own)
    fluxes = prepare(*own, wavelength, weight)
    known = np.log1p(redshift[index].clip(0, REDSHIFTS[-1]))
    labelled = np.isfinite(known)
    totals = np.array([stands_for * (~labelled).sum(), labelled.sum()])
    donors, magnitude = _to_simulate(fluxes.magnitude, labelled, stands_for, rng)

    reach = np.append(fluxes.magnitude, magnitude[: len(known)])
    templates = make_templates(list(modelled.values()), weight, reach, rng)
    rows, each = sampled(known, MOST, totals, rng)
    some, has_label = fluxes.take(rows), labelled[rows]
    screening = screen(templates, some, modelled, check, rng)
    templates = templates.adjusted(zero_point=screening.zero_point)
    as_gaps = prepare(np.where(own[0] == 0, np.nan, own[0]), own[1], wavelength, weight).take(rows)
    some = without_failures(templates, some, as_gaps, rng).only(screening.usable)
    templates, covariance = learn(templates, some, known[rows], totals, rng)

    templates = refined(templates, weight, rng)
    blind, informed, _ = templates.draw(some, known[rows], DRAWS, rng)
    summary = summarise(templates, covariance, some, known[rows], informed, modelled)
    real = log1p_z_of(blind)
    selection = fit_selection(real, known[rows], some.features, each, rng)
    default = widening.default_blur(list(modelled.values()))
    sharp = widening.sharpening(real, default)
    labels = real[has_label], (sharp * selection(real, some.features))[has_label]
    blur = widening.fit_blur(*labels, known[rows][has_label], default, rng)
    missed = widening.missed_share(labels[0], known[rows][has_label])
    drawn, features = real[~has_label], some.features[~has_label]
    chance = sharp[~has_label] * selection.without_label(drawn, features)
    chance /= chance.sum(axis=1, keepdims=True)
    summary |= {
        "labelled": int(totals[1]),
        "unlabelled": round(totals[0]),
        "missed": missed,
        "simulated": bool(labelled.all()),
        "left_out": [name for name in curves if name not in modelled],
        "selection": describe_selection(selection, drawn, features),
        "warnings": screening.warnings + summary["warnings"] + describe_misses(missed),
    }

    photometry = np.full((2, len(curves), len(donors)), np.nan, np.float32)
    if len(donors):
        simulated = simulate(templates, fluxes, donors, magnitude, weight, rng)
        photometry[:, used] = simulated.flux.T, simulated.error.T
        photometry[:, np.flatnonzero(used)[~screening.usable]] = np.nan
        drawn = np.vstack([drawn, simulated.log1p_z[:, None].repeat(DRAWS, axis=1)])
        chance = np.vstack([chance, np.full((len(donors), DRAWS), 1 / DRAWS)])
        measured = prepare(simulated.flux, simulated.error, wavelength, weight)
        features = np.vstack([features, measured.features])
    density = np.array([1 / max(each[0], 1), len(donors) / totals.sum()])
    if labelled.all():
        # The simulated galaxies stand in for the survey.
        both = np.vstack([real, drawn]), np.append(known[rows], np.full(len(drawn), np.nan))
        each, density = np.array([1, each[1]]), np.array([0, 1])
        selection = fit_selection(*both, np.vstack([some.features, features]), each, rng)
        # They are only a guess at it, so wherever there are labels at all, those count as fair.
        selection = replace(selection, share=(selection.share > 0) * totals[1] / len(drawn))

    # Labels say nothing of the templates' accuracy where there are none.
    vouched = selection(drawn, features) > 0.1 * selection.share.max()
    drawn = widening.widened(drawn, np.where(vouched, blur, max(blur, default)), missed, rng)
    labelled_share = np.full(len(redshift), np.nan)
    labelled_share[index[labelled]] = selection(known[labelled, None], fluxes.features[labelled]).T
    return TemplateFit(
        rows=index[np.append(rows[~has_label], donors)],
        flux=photometry[0],
        error=photometry[1],
        redshifts=np.expm1(drawn).astype(np.float32),
        chance=chance.astype(np.float32),
        share=selection(drawn, features).astype(np.float32),
        labelled_share=labelled_share,
        density=density,
        summary=summary,
    )


def _usable_bands(flux: Array, curves: Mapping[str, Curve]) -> Array:
    used = np.array([can_model(curve) for curve in curves.values()], bool)
    used &= (np.isfinite(flux) & (flux > 0)).sum(axis=1) >= FEWEST_DETECTIONS
    if used.sum() < FEWEST_BANDS:
        raise UserError(
            f"templates need at least {FEWEST_BANDS} bands with a filter below 6 µm and with "
            f"{FEWEST_DETECTIONS} or more detections, and there are {used.sum()}. Give more bands "
            "their `filters`, or remove the key."
        )
    return used


def _to_simulate(
    magnitude: Array, labelled: Array, stands_for: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For each galaxy to simulate, the real row that lends its errors, and its magnitude."""
    count = round(SIMULATED * max(1 - (~labelled).sum() / ENOUGH, 0))
    chance = np.where(labelled, 1, stands_for)
    donors = rng.choice(len(labelled), count, p=chance / chance.sum())
    fainter = FAINTER * rng.uniform(-1.5, 1, count).clip(0, 1) * labelled.all()
    return donors, magnitude[donors] + rng.normal(0, 0.1, count) + fainter
