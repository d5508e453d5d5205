"""The keys of a config that describe a family of bands."""

from collections.abc import Iterator

import numpy as np

from annzplus.catalogue import placeholders, units
from annzplus.catalogue.photometry import DEFAULT_UNDETECTED, DEFAULT_UNOBSERVED
from annzplus.inspect.bands import Band, Family
from annzplus.inspect.yaml_text import listed, quoted

# Instruments whose catalogues give magnitudes on the Vega system.
VEGA = ("twomass", "wise")
UNLESS_CORRECTED = "    # remove this if the bands are corrected already"


def photometry(family: Family) -> Iterator[str]:
    """A sample's keys."""
    yield f"photometry: {family.kind}"
    has_unit = family.kind == "magnitude"
    if family.kind == "flux":
        has_unit, line = unit(family)
        yield line
    if family.inverse_variance:
        yield "errors: inverse_variance"
    yield "bands:"
    for band in family.bands:
        yield f"  {quoted(band.name)}: {listed([c.name for c in (band.value, band.error) if c])}"
    yield from dust(family)
    yield from gaps(family)
    yield from _filters(family, has_unit)


def gaps(family: Family) -> Iterator[str]:
    """The keys for limits and placeholders."""
    if any(map(_has_negative_errors, family.bands)):
        yield "limits: negative_error    # check that a negative error marks an upper limit"
    if family.kind == "magnitude":
        yield from _placeholders(family.bands)


def _has_negative_errors(band: Band) -> bool:
    """Beside values that are no placeholders themselves."""
    if band.error is None:
        return False
    value, error = band.value.measured, band.error.values
    marked = (error < 0) & ~placeholders.is_filler(error) & (value > 0)
    return len(np.unique(value[marked])) >= 3


def dust(family: Family) -> Iterator[str]:
    if family.reddening:
        yield f"reddening: {quoted(family.reddening.name)}{UNLESS_CORRECTED}"
    if dusty := [(band.name, band.extinction.name) for band in family.bands if band.extinction]:
        yield f"extinction:{UNLESS_CORRECTED}"
        yield from (f"  {quoted(band)}: {quoted(column)}" for band, column in dusty)


def unit(family: Family) -> tuple[bool, str]:
    """Whether the fluxes' unit is known, and the line on it."""
    bands = family.bands
    stated = dict.fromkeys(band.value.unit for band in bands)
    if all(map(units.size, stated)):
        return True, f"# The file gives the unit: {', '.join(map(quoted, stated))}"
    if (survey := family.survey) and survey.unit is not None:
        key = "unit" if isinstance(survey.unit, str) else "zero_point"
        return True, f"{key}: {survey.unit}    # as in {survey.name}"
    if all(1e-34 < abs(band.value.median) < 1e-23 for band in bands):
        return True, "unit: erg/s/cm2/Hz    # by the size of the numbers"
    for name in ("uJy", "nJy", "nmgy"):
        if all(name.lower() in band.value.name.lower() for band in bands):
            return True, f"unit: {name}    # by the columns' names"
    return False, "# unit:    # such as uJy or nanomaggy, or `zero_point`. The file gives none"


def vega(family: Family) -> list[str]:
    """The bands whose instruments give Vega magnitudes."""
    named = [band.name for band in family.bands if band.curve.lower().startswith(VEGA)]
    return named if family.kind == "magnitude" else []


def _filters(family: Family, has_unit: bool) -> Iterator[str]:
    """The curves that the names tell. They are only offered while templates could not use them."""
    if not (curves := {band.name: band.curve for band in family.bands if band.curve}):
        return
    usable = has_unit and len(curves) == len(family.bands) > 2
    advice = "check them" if usable else "add the others" if has_unit else "they need the `unit`"
    lines = [f"filters:    # {advice}. See `annzplus filters`"]
    for band in family.bands:
        curve = quoted(band.curve)
        curve = curve if band.number is None else f"{{path: {curve}, number: {band.number}}}"
        lines += [f"  {quoted(band.name)}: {curve}"] * bool(band.curve)
    if bands := vega(family):
        lines.append(f"vega: {listed(bands)}    # remove this if they were converted to AB")
    yield from (line if usable else f"# {line}" for line in lines)


def _placeholders(bands: list[Band]) -> Iterator[str]:
    """A faint magnitude that piles up marks non-detections. Fluxes are judged by their errors."""
    undetected = DEFAULT_UNDETECTED["magnitude"]
    known = {*undetected, *DEFAULT_UNOBSERVED}
    faint = {v for b in bands for v in (*b.value.suspects, *_limits(b)) if b.value.median < v < 100}
    absent = {v for band in bands for v in band.value.suspects if v <= 0 or v >= 100}
    if faint - known:
        yield f"undetected: {listed([*undetected, *sorted(faint - known)])}"
    if absent - known:
        yield f"unobserved: {listed([*DEFAULT_UNOBSERVED, *sorted(absent - known)])}"


def _limits(band: Band) -> list[float]:
    """Magnitudes that several rows have, none of them with a usable error."""
    if band.error is None:
        return []
    value, error = band.value.values, band.error.values
    usable = (error > 0) & (error < np.minimum(value / 2, placeholders.LARGEST_MAGNITUDE_ERROR))
    limits, counts = np.unique(value[~usable & ~np.isin(value, value[usable])], return_counts=True)
    limits = limits[(counts >= 3) & np.isfinite(limits)][: 8 * bool(usable.any())]
    return [float(str(v)) for v in limits.astype(band.value.type)]
