"""Whether a catalogue is one of the big surveys', and if so its bands."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from annzplus.catalogue.measurements import Kind
from annzplus.inspect.bands import Band, Family
from annzplus.inspect.pairs import like_magnitudes
from annzplus.inspect.profile import Profile
from annzplus.inspect.surveys import SURVEYS, TABLE_PREFIXES, Survey

Finder = Callable[[str], Profile | None]


def finder(columns: list[Profile]) -> Finder:
    """Find a column by its name in a schema."""
    known = {c.name.lower().removeprefix(p): c for p in (*TABLE_PREFIXES, "") for c in columns}
    exact = {column.name: column for column in columns}
    return lambda name: exact.get(name) or known.get(name.lower())


def recognise(columns: list[Profile], errors: Mapping[Profile, Profile]) -> Family | None:
    """A survey's bands. `errors` are the guessed ones, for a file that has renamed its own."""
    find = finder(columns)
    for survey in SURVEYS:
        if survey.marks and not any(_holds(find(n), v) for n, v in survey.marks.items()):
            continue
        ways = [_family(survey, *pair, find, errors) for pair in survey.columns]
        # An extract may hold the best way of measuring for only a band or two.
        enough = max(2, 0.6 * max(len(way.bands) for way in ways))
        if ways := [way for way in ways if len(way.bands) >= enough]:
            return max(ways, key=lambda way: all(band.error for band in way.bands))
    return None


def _holds(column: Profile | None, allowed: tuple[str | int, ...]) -> bool:
    if column is None or not allowed:
        return column is not None
    seen = {word.strip() for word in column.words} | {*column.values[np.isfinite(column.values)]}
    return bool(seen) and seen <= {*allowed}


def _family(
    survey: Survey, value: str, error: str, find: Finder, errors: Mapping[Profile, Profile]
) -> Family:
    kind: Kind = "flux" if "flux" in value.lower() else "magnitude"
    corrected = re.search("dered|corrected", value.lower())
    bands = []
    for place, (band, curve) in enumerate(survey.curves.items()):
        column = find(value.format(band, place))
        if column and column.holds_numbers and (kind == "flux" or like_magnitudes(column)):
            sigma = find(error.format(band, place)) or errors.get(column)
            dust = None if corrected else find(survey.extinction.format(band, place))
            bands.append(Band(band.lower().replace("_ext", ""), column, sigma, dust, curve))
    # A band left uncorrected among corrected ones would have the wrong colours.
    reddening = None if corrected or all(b.extinction for b in bands) else find(survey.reddening)
    if reddening:
        bands = [band._replace(extinction=None) for band in bands]
    return Family(kind, "", bands, survey, reddening)
