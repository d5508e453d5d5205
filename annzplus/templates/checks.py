"""Find bands whose data do not fit their curves, before the fit bends the templates to them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.templates.curve import Curve
from annzplus.templates.filters import ab_minus_vega
from annzplus.templates.models import can_model
from annzplus.templates.photometry import Fluxes
from annzplus.templates.settings import SCREENING
from annzplus.templates.templates import Templates, make_templates


class Screening(NamedTuple):
    """Each band's rough zero point in ln(flux), whether the fit can use it, and why not."""

    zero_point: Array
    usable: Array
    warnings: list[str]


def screen(
    templates: Templates,
    fluxes: Fluxes,
    curves: Mapping[str, Curve],
    check: bool,
    rng: np.random.Generator,
) -> Screening:
    """If `check`, refuse Vega magnitudes, swapped curves and nanometres. Warn of other misfits."""
    names, bands = list(curves), len(curves)
    zero_point, usable = np.zeros(bands), np.ones(bands, bool)
    warnings: list[str] = []
    templates = _tolerant(templates)
    detections = (fluxes.flux > 5 * fluxes.error).sum(axis=1) + rng.random(len(fluxes.flux))
    best = np.argsort(-detections)[: max(SCREENING.rows, len(detections) // 8)]
    rows = rng.permutation(best)[: SCREENING.rows]
    if len(rows) < SCREENING.fewest_rows or bands < 4:
        return Screening(zero_point, usable, warnings)
    fluxes, one = fluxes.take(rows), np.eye(bands, dtype=bool)
    for attempt in range(min(3, bands - 3)):
        offset, misfit = _predicted_by_others(templates, fluxes, rng)
        # One wrong band spoils what its neighbours are compared with, so try several suspects.
        suspects = np.argsort(-misfit)[: SCREENING.suspects]
        shifted = [_scaled(fluxes, np.exp(-offset * one[band])) for band in suspects]
        dropped = [fluxes.only(~one[band]) for band in suspects]
        shifting, dropping = _gains(templates, fluxes, shifted + dropped, rng).reshape(2, -1)
        if check and not attempt:
            gain, mistake = max(
                _mislabelled(templates, fluxes, curves, suspects, rng),
                _in_nanometres(templates, fluxes, curves, misfit.max() >= 1, rng.spawn(1)[0]),
            )
            # A mistake must explain the data as well as one bad band does.
            as_well = shifting.max() - SCREENING.gain / 2, dropping.max() - SCREENING.band_gain
            if gain >= max(SCREENING.error_gain, *as_well):
                raise UserError(mistake)
        if misfit.max() < 1:
            break
        worst = np.where(misfit[suspects] < 1, -np.inf, dropping).argmax()
        band = suspects[worst]
        if shifting[worst] > max(dropping[worst] - SCREENING.band_gain, SCREENING.gain):
            zero_point[band] += offset[band]
            fluxes = shifted[worst]
        elif dropping[worst] > SCREENING.band_gain + SCREENING.gain:
            usable[band], fluxes = False, dropped[worst]
            warnings.append(
                f"Band {names[band]!r} does not fit its filter {curves[names[band]].name!r}: the "
                "other bands predict quite different fluxes. The templates leave it to the "
                "networks. Check the curve, and the column's unit."
            )
        else:
            break
    return Screening(zero_point, usable, warnings)


def without_failures(
    templates: Templates, fluxes: Fluxes, as_gaps: Fluxes, rng: np.random.Generator
) -> Fluxes:
    """Failed measurements are often filed as non-detections, and would pass for a Lyman break.

    `as_gaps` is the same rows with their non-detections unobserved. Each row gets the likelier.
    """
    rows = np.flatnonzero((fluxes.observed != as_gaps.observed).any(axis=1))
    both = _stacked([fluxes.take(rows), as_gaps.take(rows)])
    evidence = _tolerant(templates).draw(both, np.full(2 * len(rows), np.nan), 1, rng).evidence
    real, failed = evidence.reshape(2, -1)
    chosen = np.arange(len(fluxes.flux))
    chosen[rows[failed + np.log(SCREENING.failed) > real]] += len(chosen)
    return _stacked([fluxes, as_gaps]).take(chosen)


def _tolerant(templates: Templates) -> Templates:
    variance = templates.parameters.variance.copy()
    variance[len(templates.floor) :] = 2 * np.log(SCREENING.floor / templates.settings.floor)
    return templates.adjusted(variance=variance)


def _mislabelled(
    templates: Templates,
    fluxes: Fluxes,
    curves: Mapping[str, Curve],
    suspects: Array,
    rng: np.random.Generator,
) -> tuple[float, str]:
    """The best gain from Vega magnitudes or from swapped curves, and what to say."""
    names = np.array(list(curves))
    offset = np.array([ab_minus_vega(curve) for curve in curves.values()])
    centre = np.array([curve.centre for curve in curves.values()])
    # Each band alone, each with all the redder ones, and all of them.
    large = np.sort(centre[offset > 0.3])[-10:, None]
    sets = np.unique([*(centre == large), *(centre >= large), centre > 0], axis=0)
    pairs = sorted({(min(a, b), max(a, b)) for a in suspects for b in range(len(names)) if a != b})
    readings = [_scaled(fluxes, 10 ** (-0.4 * offset * vega)) for vega in sets]
    for first, second in pairs:
        order = np.arange(len(names))
        order[[first, second]] = second, first
        columns = {name: getattr(fluxes, name)[:, order] for name in ("flux", "error", "observed")}
        readings.append(replace(fluxes, **columns))
    gains = _gains(templates, fluxes, readings, rng)
    best = int(gains.argmax())
    if best < len(sets):
        vega = ", ".join(names[sets[best]])
        return gains[best], (
            f"the galaxies' colours fit the templates far better with {vega} on the Vega system "
            f"than as AB. If that is so, list them under `vega`: [{vega}]. If not, check the "
            "bands' unit, zero points and filters, or set `check: false`."
        )
    first, second = names[list(pairs[best - len(sets)])].tolist()
    return gains[best], (
        f"bands {first!r} and {second!r} fit each other's filters far better than their own. "
        "Swap them in `filters` or in `bands`, or set `check: false`."
    )


def _in_nanometres(
    templates: Templates,
    fluxes: Fluxes,
    curves: Mapping[str, Curve],
    misfit: bool,
    rng: np.random.Generator,
) -> tuple[float, str]:
    """The best gain from taking curves of no stated unit ten times redder, and what to say."""
    names, given = np.array(list(curves)), list(curves.values())
    redder = [replace(curve, wavelength=10 * curve.wavelength) for curve in given]
    doubted = [at for at, curve in enumerate(given) if curve.unit_assumed and can_model(redder[at])]
    doubted.sort(key=lambda at: given[at].centre)
    # Curves that are all ten times too blue may agree with each other, but then start in the UV.
    if not doubted or not (misfit or given[doubted[0]].centre < SCREENING.ultraviolet):
        return 0, ""
    # One set of models holds both readings of each curve, and a galaxy is observed in one.
    source = np.append(np.arange(len(given)), doubted)
    weight = (templates.band_weight / np.bincount(source))[source]
    both = [*given, *(redder[at] for at in doubted)]
    templates = _tolerant(make_templates(both, weight, fluxes.magnitude, templates.settings, rng))
    columns = {name: getattr(fluxes, name)[:, source] for name in ("flux", "error", "observed")}

    def reading(moved: Array) -> Fluxes:
        used = np.append(~np.isin(np.arange(len(given)), np.array(doubted)[moved]), moved)
        return replace(fluxes, **columns | {"observed": columns["observed"] & used})

    one = np.eye(len(doubted), dtype=bool)
    best, gain = np.zeros(len(doubted), bool), 0.0
    as_given = reading(best)
    # Each curve alone, and each with all the bluer ones. Then change one at a time.
    choices = np.unique([*one, *np.tri(len(doubted), dtype=bool)], axis=0)
    for _ in doubted:
        gains = _gains(templates, as_given, [*map(reading, choices)], rng)
        if gains.max() <= gain:
            break
        best, gain = choices[gains.argmax()], gains.max()
        choices = best ^ one
    moved = names[doubted][best].tolist()
    listed = ", ".join(f"{band} ({curves[band].name})" for band in moved)
    return gain, (
        f"the galaxies fit the templates far better with these filters ten times redder: {listed}. "
        "If their wavelengths are nanometres, give each as {path: FILE, unit: nm}. If they are "
        "ångströms, say so with `unit: Angstrom`."
    )


def _scaled(fluxes: Fluxes, factor: Array) -> Fluxes:
    return replace(fluxes, flux=fluxes.flux * factor, error=fluxes.error * factor)


def _stacked(readings: list[Fluxes]) -> Fluxes:
    return Fluxes(*map(np.concatenate, zip(*(vars(r).values() for r in readings), strict=True)))


def _gains(
    templates: Templates, fluxes: Fluxes, readings: list[Fluxes], rng: np.random.Generator
) -> Array:
    """The typical gain in log likelihood from each other reading of the same rows."""
    stack = _stacked([fluxes, *readings])
    evidence = templates.draw(stack, np.full(len(stack.flux), np.nan), 1, rng).evidence
    evidence = evidence.reshape(len(readings) + 1, -1)
    return np.asarray(np.median(evidence[1:] - evidence[0], axis=1))


def _predicted_by_others(
    templates: Templates, fluxes: Fluxes, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each band's ln(flux / prediction), and its offset or scatter as a share of the limit."""
    bands = fluxes.flux.shape[1]
    stack = _stacked([fluxes.only(others) for others in np.eye(bands) == 0])
    model = templates.draw(stack, np.full(len(stack.flux), np.nan), 12, rng).blind
    fitted = templates.fitted(stack, model).reshape(bands, len(fluxes.flux), -1, bands)
    offset, misfit = np.zeros(bands), np.zeros(bands)
    for band in range(bands):
        rows = fluxes.observed[:, band] & (fluxes.flux[:, band] > 3 * fluxes.error[:, band])
        if rows.sum() >= 10:
            flux, error = fluxes.flux[rows, band], fluxes.error[rows, band]
            ratio = np.log(flux[:, None] / fitted[band, rows, :, band].clip(1e-3 * flux[:, None]))
            low, middle, high = np.quantile(ratio, [0.16, 0.5, 0.84], axis=1)
            spread = np.sqrt(((high - low) / 2) ** 2 + (error / flux) ** 2 + SCREENING.floor**2)
            offset[band] = np.median(middle)
            scatter = 1.48 * np.median(np.abs(middle - offset[band]) / spread)
            misfit[band] = max(
                abs(np.median(middle / spread)) / SCREENING.offset, scatter / SCREENING.scatter
            )
    return offset, misfit
