"""The filter curve of a column that names its instrument. `mag_r` and `f606w` name none."""

import re

from annzplus.inspect.names import reading
from annzplus.templates.filters import known_name

# The words for an instrument, and the names of its curves.
_CURVES = {
    "sdss": ["sdss_{}0"],
    "lsst|rubin": ["lsst2023-{}"],
    "des|decam": ["decam_{}"],
    "hsc": ["hsc2017-{}"],
    "ps1|panstarrs": ["panstarrs_{}"],
    "cfht|cfhtls|megacam": ["cfht_megacam-{}"],
    "euclid|nisp": ["Euclid-{}"],
    "vista|uvista|vircam|viking": ["vista_vircam_{}", "vista_vircam_{}s"],
    "ukidss|wfcam": ["ukirt_wfcam_{}"],
    "2mass|twomass": ["twomass_{}", "twomass_{}s"],
    "galex": ["galex_{}"],
    r"wise|w\dmpro": ["wise_{}"],
    r"irac\d?": ["spitzer_irac_{}"],
    "acs": ["acs_wfc_{}"],
    "wfc3": ["wfc3_ir_{}", "wfc3_uvis_{}"],
    "nircam|miri|jwst": ["jwst_{}"],
}


def instrument(column: str) -> str:
    """The pattern of the instrument that a column names, or ""."""
    words = re.findall(r"[a-z0-9]+", column.lower())
    return next((name for name in _CURVES if any(re.fullmatch(name, w) for w in words)), "")


def suggest_filter(column: str) -> str | None:
    """The curve that a column's name stands for."""
    bands = [band.replace("irac", "ch") for band in reading(column).filters]
    curves = (name.format(b) for name in _CURVES.get(instrument(column), ()) for b in bands)
    return next(filter(None, map(known_name, curves)), None) if len(bands) == 1 else None
