"""Which columns are bands, and which of them belong together."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annzplus.catalogue import units
from annzplus.catalogue.measurements import Kind
from annzplus.inspect import names
from annzplus.inspect.names import Reading, reading
from annzplus.inspect.pairs import errors_of, like_magnitudes
from annzplus.inspect.profile import Profile


class Band(NamedTuple):
    name: str
    value: Profile
    error: Profile | None
    extinction: Profile | None

    @property
    def filter(self) -> str:
        return next(iter(reading(self.value.name).filters), self.name)


@dataclass(frozen=True)
class Family:
    """Bands that were measured in one way, such as all the model magnitudes."""

    kind: Kind
    aperture: str
    bands: list[Band]

    @property
    def inverse_variance(self) -> bool:
        return any(b.error and names.holds_inverse_variance(b.error.name) for b in self.bands)


def find_bands(columns: list[Profile]) -> tuple[Family | None, dict[str, list[str]]]:
    """The bands to use, if there are two or more, and the columns left out, by the reason."""
    left_out: dict[str, list[str]] = {}

    def leave(reason: str, column: Profile) -> None:
        left_out.setdefault(reason, []).append(column.name)

    numeric = [column for column in columns if column.type != "text"]
    errors = errors_of([c for c in numeric if not names.NOT_PHOTOMETRY.search(c.name.lower())])
    partners = {reading(column.name): column for column in reversed(numeric)}
    grouped: dict[tuple[Kind, str], list[Band]] = {}
    for column in numeric:
        role, _, aperture, band = parts = reading(column.name)
        kind = _kind(column, errors.get(column))
        if role != "value" or not kind or column in errors.values():
            continue
        if names.NOT_PHOTOMETRY.search(column.name.lower()):
            if re.search("abs|rest", column.name.lower()):
                leave("made with the redshift", column)
        elif kind == "magnitude" and abs(column.median) < 4 and _is_colour(parts, column in errors):
            leave("colours", column)
        elif not band or (band[0] == "[" and "aper" in aperture):
            leave("no band in the name", column)
        elif not column.varies and len(column.values) > 1:
            leave("constant or empty", column)
        else:
            dust = partners.get(Reading("extinction", None, "", band))
            found = Band(band, column, errors.get(column), None if "dered" in aperture else dust)
            grouped.setdefault((kind, aperture + "[" * (band[0] == "[")), []).append(found)
    families = [Family(k, way.rstrip("["), _distinct(bands)) for (k, way), bands in grouped.items()]
    families.sort(key=_rank)
    chosen = _joined(families) if families and len(families[0].bands) > 1 else None
    used = {band.value for band in chosen.bands} if chosen else set()
    for (kind, way), bands in grouped.items():
        for column in (one.value for one in bands if one.value not in used):
            leave(f"other {way.rstrip('[')} {kind} columns".replace("  ", " "), column)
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


def _is_colour(parts: Reading, has_error: bool) -> bool:
    return len(parts.filters) > 1 or not has_error or "colo" in parts.band


def _distinct(bands: list[Band]) -> list[Band]:
    """Of several columns for one filter, those with errors, or else the most plainly named."""
    best = {b.filter: b for b in sorted(bands, key=lambda b: (bool(b.error), -len(b.name)))}
    # Beside bands with errors, a column that is named neither like them nor after a filter is
    # something else.
    patterns = [_pattern(band) for band in bands if band.error]

    def is_band(band: Band) -> bool:
        named = bool(reading(band.value.name).filters) or _pattern(band) in patterns
        return best[band.filter] is band and (named or len(patterns) < 2)

    return [band for band in bands if band.error or is_band(band)]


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
    """The best family, with other instruments' magnitudes: their aperture is only an offset."""
    best, *others = families
    bands = _vector_named(best.bands)
    for other in others if best.kind == "magnitude" else ():
        fresh = not {band.filter for band in other.bands} & {band.filter for band in bands}
        if other.kind == best.kind and other.inverse_variance == best.inverse_variance and fresh:
            bands += [band for band in other.bands if _worth_adding(band)]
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


def _vector_named(bands: list[Band]) -> list[Band]:
    if not bands[0].name.startswith("["):
        return list(bands)
    labels = "ugriz" if len(bands) == 5 else [f"band{at}" for at in range(len(bands))]
    return [band._replace(name=name) for band, name in zip(bands, labels, strict=True)]
