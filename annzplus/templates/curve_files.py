"""What a filter's file holds: which columns are a band's curve, and in what terms."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.config.photometry import FilterFile
from annzplus.errors import UserError
from annzplus.files import user_path
from annzplus.io.fields import locate, notes_of
from annzplus.io.tabulated import PREAMBLE, read_numbered, read_tabulated
from annzplus.process import no_warnings

# Each unit's size in ångströms, and its spellings.
_UNITS = {
    1.0: "a|aa|å|ang|[aå]ngstr(o|ö|oe)ms?",
    10.0: "nm|nanomet(er|re)s?",
    1e4: "[uµμ]m|microns?|micromet(er|re)s?",
}
_WAVELENGTH = re.compile(r"wave|lam|\bwl(?![a-z])|λ", re.IGNORECASE)


class Tabulated(NamedTuple):
    """A curve as its file gives it. `angstroms` is the wavelengths' unit, if any is stated."""

    name: str
    wavelength: Array
    response: Array
    angstroms: float | None
    to_energy: bool


def read_curve(entry: FilterFile, band: str = "") -> Tabulated:
    """The curve that an entry of `filters` means. What the entry states overrules the file."""
    path, name = user_path(entry.path), entry.path
    if entry.number:
        # EAZY's rows are a count, the wavelength in ångströms and the response.
        table, header = read_numbered(path, entry.number), {PREAMBLE: "Å"}
        table, name = table.select(range(table.num_columns)[-2:]), f"{name}, number {entry.number}"
    else:
        table, header = read_tabulated(path)
    if table.num_columns < 2:
        raise UserError(
            f"the filter {name!r} must have two columns of numbers with decimal points: first the "
            "wavelength, then the response."
        )
    columns = np.array([np.asarray(column.to_numpy(), float) for column in table.columns])
    along, chosen = _choose(table.column_names, columns, entry, band)
    wavelength, response = columns[[along, chosen]]
    if len(columns) > 2:
        # In a table of many bands, each may be blank outside its own range.
        wavelength, response = (values[~np.isnan(response)] for values in (wavelength, response))
        name += f", column {table.column_names[chosen]}" * (chosen > 1)
    preamble = header.get(PREAMBLE, "")
    # The SVO's tables have a DetectorType, and CIGALE's files a line that says photon or energy.
    energy = header.get("DetectorType") == "0" or re.search(r"(?im)^\W*energy\W*$", preamble)
    to_energy = entry.response == "energy" if entry.response else bool(energy)
    unit = _size(entry.unit, name) if entry.unit else _own_unit(table.field(along), preamble, name)
    return Tabulated(name, wavelength, response, unit, to_energy)


def _choose(names: Sequence[str], columns: Array, entry: FilterFile, band: str) -> tuple[int, int]:
    """The places of the wavelengths and of the band's response."""
    waves = [at for at, name in enumerate(names) if _WAVELENGTH.search(name)]
    waves = [at for at in waves if _in_order(columns[at])] or [0]
    # What stands before the wavelengths is usually an index.
    others = [at for at in range(waves[0] + 1, len(names)) if at not in waves]
    others = others or [*range(waves[0])] or waves[1:]
    if entry.column is not None:
        fitting = locate([entry.column], names, entry.path)
    else:
        fitting = [at for at in others if names[at] == band]
        fitting = fitting or [at for at in others if names[at].casefold() == band.casefold()]
    if not fitting and not any(_other_band(columns[others[0]], columns[at]) for at in others[1:]):
        fitting = others[:1] if len(waves) == 1 or len(others) == 1 else []
    # As in r_band or SDSS_r.
    within = re.compile(rf"(?i)(?<![^\W_]){re.escape(band)}(?![^\W_])")
    fitting = fitting or [at for at in others if band and within.search(names[at])]
    if len(fitting) != 1:
        raise UserError(
            f"{entry.path} holds several curves: {', '.join(names[at] for at in others[:20])}. "
            f"Choose one, as in {{path: {entry.path}, column: {names[others[0]]}}}."
        )
    return max((at for at in waves if at < fitting[0]), default=waves[0]), fitting[0]


def _in_order(values: Array) -> bool:
    """Wavelengths only rise or only fall, unlike a response that is called T_lambda."""
    steps = np.diff(values[~np.isnan(values)])
    return bool((steps > 0).any() != (steps < 0).any())


def _other_band(first: Array, other: Array) -> bool:
    """Whether a column is a curve that peaks outside the first, unlike an error or a component."""
    first, other = np.nan_to_num([first, other])
    peaked = other.min() < 0.05 * other.max() and other[[0, -1]].min() < 0.5 * other.max()
    alike = 0.03 * first.max() < other.max() < 30 * first.max()
    return bool(peaked and alike and first[other.argmax()] < 0.02 * first.max())


def _own_unit(column: pa.Field, preamble: str, name: str) -> float | None:
    """From the column's metadata, or else its name, or else the lines above the rows."""
    if unit := notes_of(column).get("unit"):
        return _size(unit, name)
    # A line such as "converted from nm" does not say what the unit is now.
    lines = [line for line in preamble.splitlines() if not re.search(r"(?i)from|orig|conv", line)]
    # The unit follows what it is the unit of, or stands on the last line, under the names.
    telling = re.findall(rf"(?i)(?:{_WAVELENGTH.pattern}|unit).*", "\n".join(lines))
    telling += [line for line in lines[-1:] if len(line.strip("# ").split()) < 4]
    for text in (column.name, "\n".join(telling)):
        # Neither a quantity, as in "every 5 nm", nor the article counts.
        text = re.sub(r"(?<![\w.])\d[\d.]* *[^\W\d_]+|(?<![(\[/_])\b[aA]\b", " ", text)
        words = re.findall(r"[^\W\d_]+", text)
        if sizes := {_usual_size(word) for word in words} - {None}:
            return sizes.pop() if len(sizes) == 1 else None
    return None


def _usual_size(unit: str) -> float | None:
    return next((size for size, ways in _UNITS.items() if re.fullmatch(f"(?i){ways}", unit)), None)


def _size(unit: str, name: str) -> float:
    if size := _usual_size(unit.strip()):
        return size
    from astropy import units

    with no_warnings:
        parsed = units.Unit(unit, parse_strict="silent")
    if not parsed.is_equivalent("AA"):
        raise UserError(
            f"the wavelengths of the filter {name!r} are in {unit!r}, which is no length. Give its "
            "`unit`, such as Angstrom, nm or um."
        )
    return float(parsed.to("AA"))
