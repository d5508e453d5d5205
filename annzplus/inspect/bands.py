"""Which columns are bands, and which of them belong together."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annzplus.catalogue import units
from annzplus.catalogue.measurements import Kind
from annzplus.inspect import names
from annzplus.inspect.instruments import instrument, suggest_filter
from annzplus.inspect.names import Reading, reading
from annzplus.inspect.pairs import like_magnitudes
from annzplus.inspect.profile import Profile
from annzplus.inspect.surveys import Survey


class Band(NamedTuple):
    name: str
    value: Profile
    error: Profile | None
    extinction: Profile | None
    curve: str = ""
    number: int | None = None  # of the curve in EAZY's file

    @property
    def filter(self) -> str:
        return next(iter(reading(self.value.name).filters), self.name)


@dataclass(frozen=True)
class Family:
    """Bands that were measured in one way, such as all the model magnitudes."""

    kind: Kind
    aperture: str
    bands: list[Band]
    survey: Survey | None = None
    reddening: Profile | None = None

    @property
    def inverse_variance(self) -> bool:
        return any(b.error and names.holds_inverse_variance(b.error.name) for b in self.bands)


def find_bands(
    columns: list[Profile], errors: Mapping[Profile, Profile], known: Family | None
) -> tuple[Family | None, dict[str, list[str]]]:
    """The bands to use, if there are two or more, and the columns left out, by the reason.

    `known` are the bands of a survey that was recognised.
    """
    left_out: dict[str, list[str]] = {}

    def leave(reason: str, column: Profile) -> None:
        left_out.setdefault(reason, []).append(column.name)

    numeric = [column for column in columns if column.type != "text"]
    partners = {reading(column.name): column for column in reversed(numeric)}
    grouped: dict[tuple[Kind, str, bool], list[Band]] = {}
    taken = {band.value for band in known.bands} if known else set()
    has_pixels = any(column.name.lower() == "x" for column in numeric)
    for column in numeric:
        role, _, aperture, band = parts = reading(column.name)
        kind = _kind(column, errors.get(column))
        if role != "value" or not kind or column in taken or column in errors.values():
            continue
        # Only the numbers say that this is a flux, so it cannot be one of a family of named ones.
        bare = kind == "flux" and not parts.kind and not column.unit
        if bare and ((band == "y" and has_pixels) or _is_redshift(column, errors.get(column))):
            continue
        if not names.may_be_photometry(column.name):
            if re.search("abs|rest", column.name.lower()):
                leave("made with the redshift", column)
        elif kind == "magnitude" and abs(column.median) < 4 and _is_colour(parts, column in errors):
            leave("colours", column)
        elif not band or (band[0] == "[" and "aper" in aperture):
            leave("no band in the name", column)
        elif not column.holds_numbers:
            leave("constant or empty", column)
        else:
            dust = partners.get(Reading("extinction", None, "", band))
            dust = None if "dered" in aperture else dust
            found = Band(band, column, errors.get(column), dust, suggest_filter(column.name) or "")
            grouped.setdefault((kind, aperture, bare or band[0] == "["), []).append(found)
    families = [Family(k, way, _distinct(bands)) for (k, way, _), bands in grouped.items()]
    families.sort(key=_rank)
    if known:
        chosen: Family | None = _extended(known, families)
    else:
        chosen = _joined(families) if families and len(families[0].bands) > 1 else None
    used = {band.value for band in chosen.bands} if chosen else set()
    for (kind, way, _), bands in grouped.items():
        for column in (one.value for one in bands if one.value not in used):
            leave(f"other {way} {kind} columns".replace("  ", " "), column)
    return chosen, left_out


def _kind(column: Profile, error: Profile | None) -> Kind | None:
    """By the unit, or else the name, or else the numbers of what seems to be a band."""
    parts = reading(column.name)
    if units.size(column.unit):
        return "flux"
    if parts.kind:
        return parts.kind
    numbered = re.fullmatch(r"col\d+", parts.band) and error
    if units.is_magnitude(column.unit):
        return "magnitude" if parts.filters or error or parts.band[:1].isdigit() else None
    # A bare u or dered_u is a magnitude, unless its values say that z is the redshift.
    bare = parts.filters == [parts.band]
    if not column.unit and (bare or numbered or (error and parts.filters)):
        fits_flux = error or (bare and len(parts.band) > 3)
        return "magnitude" if like_magnitudes(column) else "flux" if fits_flux else None
    return None


def _is_redshift(column: Profile, error: Profile | None) -> bool:
    """Z beside ZERR: small numbers, with smaller errors than any photometry has."""
    precise = error is not None and error.median < 0.002 and 0 <= column.median < 8
    return precise and bool(names.REDSHIFT.fullmatch(column.name.lower()))


def _is_colour(parts: Reading, has_error: bool) -> bool:
    return len(parts.filters) > 1 or not has_error or "colo" in parts.band


def _distinct(bands: list[Band]) -> list[Band]:
    """One column for each filter of each instrument, all from one aperture where there is one."""
    ways = Counter(map(_aperture, bands))
    order = {way: place for place, (way, _) in enumerate(ways.most_common())}
    filters = len({band.filter for band in bands})
    best: dict[tuple[str, object], Band] = {}
    for band in sorted(bands, key=lambda b: (not b.error, order[_aperture(b)])):
        # An aperture is numbered, or comes with most filters. Other words name an instrument.
        way = _aperture(band)
        aperture = ways[way] > max(filters / 2, 1) or any(word[-1].isdigit() for word in way)
        other = way if band.error and not aperture else ""
        best.setdefault((band.filter, instrument(band.value.name) or other), band)
    # Beside bands with errors, a column that is named neither like them nor after a filter is
    # something else.
    patterns = [_pattern(band) for band in bands if band.error]
    measured = {band.filter for band in bands if band.error}

    def is_band(band: Band) -> bool:
        named = bool(reading(band.value.name).filters) or _pattern(band) in patterns
        return bool(band.error) or (band.filter not in measured and (named or len(patterns) < 2))

    return [band for band in bands if band in best.values() and is_band(band)]


def _aperture(band: Band) -> tuple[str, ...]:
    """What a name says besides the filter, such as ap06 or circ2."""
    return tuple(word for word in band.name.split("_") if word != band.filter)


def _pattern(band: Band) -> str:
    return re.sub(r"\d+", "", band.value.name)


def _rank(family: Family) -> tuple[bool, int, int, bool, int]:
    word = re.sub(r"[\d ].*", "", family.aperture)
    errors = sum(band.error is not None for band in family.bands)
    aperture = names.APERTURES.index(word) if word else -1
    # Fluxes keep the faint bands that magnitudes lose.
    size = len(family.bands)
    return size < 2, -errors * (errors > 2 or size < 4), -size, family.kind != "flux", aperture


def _joined(families: list[Family]) -> Family:
    """The best family with the others' further bands, under short names."""
    best, *others = families
    bands = [b._replace(name=re.sub(r"^\[(\d+)\]$", r"band\1", b.name)) for b in best.bands]
    bands += _further(best, others)
    # Under their filters' names where those differ, and in order of wavelength if all are known.
    times = Counter(band.filter for band in bands)
    bands = [band._replace(name=band.filter) if times[band.filter] == 1 else band for band in bands]
    if all(band.name in names.FILTERS for band in bands):
        bands.sort(key=lambda band: names.FILTERS.index(band.name))
    times = Counter(band.name for band in bands)
    bands = [b if times[b.name] == 1 else b._replace(name=b.value.name) for b in bands]
    return Family(best.kind, best.aperture, bands)


def _worth_adding(band: Band) -> bool:
    known = band.error is not None and bool(reading(band.value.name).filters)
    return known and bool(np.isfinite(band.value.measured).mean() > 0.5)


def _further(best: Family, others: list[Family]) -> list[Band]:
    """Other instruments' magnitudes: their aperture is only an offset."""
    found: list[Band] = []
    for other in others if best.kind == "magnitude" else ():
        fresh = not {b.filter for b in other.bands} & {b.filter for b in (*best.bands, *found)}
        if other.kind == best.kind and other.inverse_variance == best.inverse_variance and fresh:
            found += filter(_worth_adding, other.bands)
    return found


def _extended(known: Family, others: list[Family]) -> Family:
    """A survey's bands, with those of instruments that were matched to it."""
    own = {"", *(known.survey.curves.values() if known.survey else ())}
    matched = [replace(f, bands=[b for b in f.bands if b.curve not in own]) for f in others]
    further = [band._replace(name=band.filter) for band in _further(known, matched)]
    return replace(known, bands=known.bands + further)
