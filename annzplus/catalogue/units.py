"""Units of flux density, as a config or a file spells them."""

import re
from functools import cache
from typing import NamedTuple

from annzplus.errors import UserError, suggest
from annzplus.process import no_warnings

# The AB magnitude of one microjansky.
MICROJANSKY = 23.9
_NANOMAGGY = 10 ** (0.4 * (MICROJANSKY - 22.5))
# The usual units in microjanskys. They spare a shard the import of astropy, whose maggy is not AB.
_USUAL = {
    "Jy": 1e6,
    "mJy": 1e3,
    **dict.fromkeys(("uJy", "ujy", "µJy", "μJy", "microjy"), 1.0),
    **dict.fromkeys(("nJy", "njy", "nanojy"), 1e-3),
    **dict.fromkeys(("nanomaggy", "nanomaggies", "nanomaggie", "nmgy", "nmaggy"), _NANOMAGGY),
    **dict.fromkeys(("maggy", "maggies", "mgy"), 1e9 * _NANOMAGGY),
}
# In ångströms per second.
SPEED_OF_LIGHT = 2.99792458e18
# One erg/s/cm²/Å at a wavelength of 1 Å, in microjanskys.
_PER_ANGSTROM = 1e29 / SPEED_OF_LIGHT


class Size(NamedTuple):
    """A unit is `scale` times (wavelength / Å) ** `power` microjanskys."""

    scale: float
    power: int


def from_zero_point(zero_point: float) -> str:
    """The unit of fluxes whose AB magnitude is `zero_point` - 2.5 log10(flux)."""
    return f"{10 ** (0.4 * (MICROJANSKY - zero_point)):.12g} uJy"


# The flux of an AB magnitude of 0.
AB = from_zero_point(0)


@cache
def size(unit: str) -> Size | None:
    """None for anything but a flux density per frequency or per wavelength."""
    scaled = re.fullmatch(r"(\d+\.?\d*(?:e[+-]?\d+)?) +(.+)", unit.strip())
    number, name = scaled.groups() if scaled else ("1", unit.strip())
    if scale := _USUAL.get(name) or _USUAL.get(name.lower()):
        return Size(float(number) * scale, 0)
    if not name or is_magnitude(name):
        return None
    import astropy.units as u

    for spelling in ("generic", "cds"):
        with no_warnings:
            parsed = u.Unit(unit, format=spelling, parse_strict="silent")
        for base, scale, power in (("uJy", 1, 0), ("erg / (s cm2 AA)", _PER_ANGSTROM, 2)):
            if isinstance(parsed, u.UnitBase) and parsed.is_equivalent(base):
                return Size(scale * float(parsed.to(base)), power)
    return None


def usual_near(microjanskys: float) -> str | None:
    """The usual unit that is within half a magnitude of this size, if one is."""
    return next((name for name in _USUAL if 0.63 < _USUAL[name] / microjanskys < 1.58), None)


def is_magnitude(unit: str) -> bool:
    return bool(re.fullmatch(r"(AB|ST|Vega)? ?mag(nitudes?|s)?( ?\(.*\))?", unit.strip(), re.I))


def require(unit: str) -> Size:
    """The size of a unit that a user has stated."""
    if (found := size(unit)) is None:
        advice = (
            suggest(unit, ("Jy", "uJy", "nJy", "nanomaggy")) or " For counts, give `zero_point`."
        )
        raise UserError(
            f"`unit` is {unit!r}, which is no flux density such as uJy or nanomaggy.{advice}"
        )
    return found


def factor(source: str, target: str, pivot: float | None = None) -> float:
    """What turns fluxes in `source` into fluxes in `target`. It is 1 if either is unknown.

    The band's `pivot` wavelength, in Å, leads from fluxes per wavelength to those per frequency.
    """
    if not source or not target or source == target:
        return 1.0
    ours, theirs = require(source), require(target)
    if ours.power != theirs.power and pivot is None:
        raise UserError(
            f"fluxes in {source} cannot be converted to {target}, as one is per wavelength and the "
            "other per frequency. Convert the columns at each band's pivot wavelength."
        )
    return float(ours.scale / theirs.scale * (pivot or 1) ** (ours.power - theirs.power))
