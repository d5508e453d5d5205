"""The columns of properties, and what a file's header says of them."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from annzplus.errors import UserError
from annzplus.io.fields import header_of

PHYSICAL = {
    "log_mass": "log10 of the stellar mass in solar masses, with remnants",
    "log_sfr": "log10 of the star formation rate over the last 100 Myr, in solar masses a year",
    "av": "Attenuation in V by the galaxy's diffuse dust",
}
# The rest-frame U, V and J.
UVJ = ("bessell_U", "bessell_V", "twomass_J")
ABSOLUTE = "abs_mag_"

HEADER = {
    "imf": "Kroupa & Boily (2002), with the stellar populations of Bruzual & Charlot (2003)",
    "cosmology": "flat, with H0 = 70 km/s/Mpc and Omega_m = 0.3",
    "properties": "Of the light in the catalogue's apertures. The stellar mass "
    "is that of living stars and remnants. The star formation rate is the mean over 100 Myr. "
    "These and the dust are posterior medians. "
    "Rest-frame magnitudes are AB and include the galaxy's dust, in Bessell's U and V and 2MASS J",
}


def descriptions() -> dict[str, str]:
    """Of every column but the absolute magnitudes, in order."""
    found = {}
    for name, meaning in PHYSICAL.items():
        found[name] = meaning
        found[f"{name}_low68"] = f"Lower end of the central 68% interval in {name}"
        found[f"{name}_high68"] = f"Upper end of the central 68% interval in {name}"
    return found | {
        "rest_u_v": "Rest-frame U - V, AB",
        "rest_v_j": "Rest-frame V - J, AB",
        "chi2": "Chi-squared of the best model galaxy, with the models' own error",
        "bands_fitted": "The number of bands in chi2",
    }


def described(name: str) -> tuple[str, str | None] | None:
    """A column's description and unit, if it is one of the properties."""
    if name.startswith(ABSOLUTE):
        return f"Absolute AB magnitude in the rest-frame band {name.removeprefix(ABSOLUTE)}", "mag"
    meaning = descriptions().get(name)
    return (meaning, "mag" if name.startswith(("av", "rest_")) else None) if meaning else None


def absolute_columns(rest_frame: Sequence[str]) -> list[str]:
    """A curve goes by its name, or by its file's without the folder and the suffix."""
    names = [ABSOLUTE + Path(curve).stem for curve in rest_frame]
    for name in (name for name in names if names.count(name) > 1):
        raise UserError(f"two curves in `rest_frame` would both make the column {name!r}.")
    return names


def with_header(table: pa.Table, redshift: str | None) -> pa.Table:
    """The table with the definitions. `redshift` names the column of known ones, if any."""
    fixed = f"fixed at {redshift} in the rows that have one, and otherwise " if redshift else ""
    at = {"properties_redshift": f"{fixed}averaged over the redshift density"}
    return table.replace_schema_metadata(header_of(table.schema) | HEADER | at)
