"""Bands as the figures show them: in AB magnitudes, wherever the unit of the fluxes allows."""

import math
from dataclasses import replace

from annzplus.arrays import Array
from annzplus.catalogue import fluxes, units
from annzplus.catalogue.measurements import Measurements


def zero_point(measurements: Measurements, band: int) -> float | None:
    """What turns a band into magnitudes: None for fluxes with no known unit per frequency."""
    if measurements.kind == "magnitude":
        return 0.0
    size = units.size(measurements.units[band]) if measurements.units else None
    return units.MICROJANSKY - 2.5 * math.log10(size.scale) if size and not size.power else None


def magnitudes(measurements: Measurements, band: int) -> Array:
    """A band's magnitudes, NaN where it has none. Those of fluxes are AB if their unit is known."""
    one = replace(measurements, value=measurements.value[band], error=measurements.error[band])
    return fluxes.magnitudes(one)[0] + (zero_point(measurements, band) or 0.0)


def magnitude_name(measurements: Measurements, band: int, name: str) -> str:
    """The label of an axis of those magnitudes."""
    known = zero_point(measurements, band) is not None
    return f"{name} magnitude" if known else f"−2.5 log({name} flux)"
