"""Galactic dust: what each band's column of it holds, and how it is taken out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue import placeholders
from annzplus.catalogue.measurements import MEASURED, UNOBSERVED, Kind

Holds = Literal["magnitudes", "transmission", "reddening"]

_IN_MAGNITUDES = re.compile(r"(?i)extinction|^(mw_|gal_)?(a|ext)_")


@dataclass(frozen=True)
class Dust:
    """What a band's column of dust `holds`, and the band's extinction over E(B-V) if it is known.

    A committee keeps the coefficient even where it does not use it, for catalogues that do.
    """

    holds: Holds = "magnitudes"
    coefficient: float | None = None

    def magnitudes(self, column: Array) -> Array:
        """The extinction that a column's numbers stand for."""
        if self.holds == "transmission":
            return np.asarray(-2.5 * np.log10(column))
        if self.holds == "reddening":
            assert self.coefficient is not None
            unknown = placeholders.is_filler(column) | (column < -0.9)
            return np.where(unknown, np.nan, self.coefficient * column)
        return column


def holds_by_name(column: str, otherwise: Holds = "magnitudes") -> Holds:
    """What a column of `extinction` holds, if its name tells."""
    if "transmission" in column.lower():
        return "transmission"
    return "magnitudes" if _IN_MAGNITUDES.search(column) else otherwise


def dust_of(keys: Mapping[str, Any], band: str) -> tuple[str | None, Dust]:
    """A band's column of dust and its meaning, from a sample's keys or a committee's."""
    column, reddening = (keys.get("extinction") or {}).get(band), keys.get("reddening") or {}
    coefficient = (reddening.get("coefficients") or {}).get(band)
    if stored := keys.get("dust"):
        return column, Dust(**stored[band])
    if column is None and reddening:
        return reddening["column"], Dust("reddening", coefficient)
    # A committee of format 1 knew no transmissions.
    return column, Dust(
        holds_by_name(column or "") if keys.get("transmissions", True) else "magnitudes"
    )


def deredden(kind: Kind, value: Array, error: Array, state: Array, extinction: Array) -> Array:
    """Correct one band in place, and give the rows with no extinction, which become unobserved."""
    unknown: Array = ~((extinction > -0.9) & (extinction < placeholders.MAGNITUDES[1]))
    if unknown.any():
        extinction = np.where(unknown, np.nan, extinction)
        state[unknown & (state == MEASURED)] = UNOBSERVED
    if kind == "flux":
        gain = 10 ** (0.4 * extinction)
        value *= gain
        error *= gain
    else:
        value -= extinction
        error[unknown] = np.nan
    return unknown
