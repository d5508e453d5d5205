"""The keys of a config that describe a family of bands."""

import re
from collections.abc import Iterator

import numpy as np

from annzplus.catalogue import placeholders, units
from annzplus.catalogue.photometry import DEFAULT_UNDETECTED, DEFAULT_UNOBSERVED
from annzplus.inspect.bands import Band, Family
from annzplus.inspect.yaml_text import listed, quoted
from annzplus.templates.filters import known_name

# Instruments whose catalogues give magnitudes on the Vega system.
VEGA = ("twomass", "wise", "gaia")
# Patterns of a column's or band's name, in lower case with spaces between words, and their curves.
# A name such as `mag_r` does not tell the instrument, and gets none.
_BY_COLUMN = (
    (r"\b(?:sdss|dered|modelmag|cmodelmag|petromag|modelflux)\b.*\b([ugriz])\b", "sdss_{}0"),
    (r"\b(?:lsst|rubin)\b.*\b([ugrizy])\b", "lsst2023-{}"),
    (r"\b(?:des|decam)\b.*\b([ugrizy])\b", "decam_{}"),
    (r"\bhsc\b.*\b([grizy]|[ri]2)\b", "hsc2017-{}"),
    (r"\b(?:ps1|panstarrs)\b.*\b([grizy])\b", "panstarrs_{}"),
    (r"\b(?:cfht|cfhtls|megacam)\b.*\b([ugriz])\b", "cfht_megacam-{}"),
    (r"\b(?:euclid|nisp)\b.*\b([yjh]|vis)\b", "Euclid-{}"),
    (r"\b(?:vista|uvista|vircam|viking)\b.*\b([zyjh]|ks)\b", "vista_vircam_{}"),
    (r"\b(?:ukidss|wfcam)\b.*\b([jhk])\b", "ukirt_wfcam_{}"),
    (r"\b(?:2mass|twomass)\b.*\b([jh]|ks)\b", "twomass_{}"),
    (r"\b([fn]uv)\b", "galex_{}"),
    (r"\b(w[1-4])(?:mpro|mag)?\b", "wise_{}"),
    (r"\birac\b.*\b(?:ch)?([1-4])\b", "spitzer_irac_ch{}"),
    (r"\b(f\d{3}(?:w|lp))\b", "acs_wfc_{}"),
    (r"\b(f\d{3}[wm])\b", "wfc3_ir_{}"),
    (r"\b(f\d{3,4}[wm])\b", "jwst_{}"),
    (r"\b(f\d{3}w)\b", "wfc3_uvis_{}"),
)


def photometry(family: Family, *, curves: bool = True) -> Iterator[str]:
    """With `curves` False, only the keys that a catalogue may have too."""
    yield f"photometry: {family.kind}"
    has_unit = family.kind == "magnitude"
    if family.kind == "flux":
        has_unit, line = _unit(family.bands)
        yield line
    if family.inverse_variance:
        yield "errors: inverse_variance"
    yield "bands:"
    for band in family.bands:
        yield f"  {quoted(band.name)}: {listed([c.name for c in (band.value, band.error) if c])}"
    if dusty := [(band.name, band.extinction.name) for band in family.bands if band.extinction]:
        yield "extinction:    # remove this if the bands are corrected already"
        yield from (f"  {quoted(band)}: {quoted(column)}" for band, column in dusty)
    if family.kind == "magnitude":
        yield from _placeholders(family.bands)
    if curves:
        yield from _filters(family, has_unit)


def _unit(bands: list[Band]) -> tuple[bool, str]:
    """Whether the fluxes' unit is known, and the line on it."""
    stated = dict.fromkeys(band.value.unit for band in bands)
    if all(map(units.size, stated)):
        return True, f"# The file gives the unit: {', '.join(map(quoted, stated))}"
    if all(1e-34 < abs(band.value.median) < 1e-23 for band in bands):
        return True, "unit: erg/s/cm2/Hz    # by the size of the numbers"
    for unit in ("uJy", "nJy", "nmgy"):
        if all(unit.lower() in band.value.name.lower() for band in bands):
            return True, f"unit: {unit}    # by the columns' names"
    return False, "# unit:    # such as uJy or nanomaggy, or `zero_point`. The file gives none"


def _filters(family: Family, has_unit: bool) -> Iterator[str]:
    """The curves that the names tell. They are only offered while templates could not use them."""
    named = {band.name: suggest_filter(band.value.name) for band in family.bands}
    if not (curves := {band: curve for band, curve in named.items() if curve}):
        return
    usable = has_unit and len(curves) > max(2, len(named) / 2)
    advice = "check them" if usable else "add the others" if has_unit else "they need the `unit`"
    lines = [f"filters:    # by the columns' names: {advice}. See `annzplus filters`"]
    lines += [f"  {quoted(band)}: {quoted(curve)}" for band, curve in curves.items()]
    vega = [band for band, curve in curves.items() if curve.lower().startswith(VEGA)]
    if vega and family.kind == "magnitude":
        lines.append(f"vega: {listed(vega)}    # remove this if they were converted to AB")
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


def suggest_filter(column: str) -> str | None:
    """The curve that a column's or a band's name stands for, if the name tells the instrument."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(irac)(?=\d)", r"\1 ", column.casefold()))
    # The instrument may come before the band or after it.
    text = " ".join(words * 2)
    for pattern, name in _BY_COLUMN:
        if (match := re.search(pattern, text)) and (known := known_name(name.format(match[1]))):
            return known
    return None
