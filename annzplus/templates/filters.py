"""Filter curves, by name or from a file, and the AB magnitudes that they give."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from annzplus.catalogue.units import SPEED_OF_LIGHT
from annzplus.config.photometry import FilterFile
from annzplus.errors import UserError, about, suggest
from annzplus.files import user_path
from annzplus.io.tabulated import read_tabulated
from annzplus.templates.curve import Curve
from annzplus.templates.curve_files import Tabulated, read_curve

Source = str | Path | FilterFile | Mapping[str, Any]

# No band of a galaxy survey is centred below this many ångströms.
BLUEST = 1200.0
# Words that people search for, and the names that they stand for where those do not hold them.
_ALIASES = {
    "nircam": r"jwst_(mod._)?f[0-4]\d\d[wm]",
    "miri": r"jwst_f([5-9]\d\d|\d{4})w",
    "hst|hubble": "acs_|wfc3_",
    "rubin": "lsst",
    "2mass": "twomass",
    "des": "decam",
    "ps1|pan-starrs": "panstarrs",
    "ukidss": "ukirt",
    "ultravista|viking": "vista",
    "nisp": "Euclid-[YJH]",
    "cfhtls": "cfht_megacam",
}


def load_curve(source: Source, band: str = "") -> Curve:
    """Read a filter curve.

    Parameters
    ----------
    source
        An entry of `filters`: a name that `annzplus filters` lists, a file, or the keys `path`,
        `column`, `unit`, `response` and `number`.
    band
        The band's name, which picks its column in a table of many.

    Returns
    -------
    Curve

    Examples
    --------
    >>> round(load_curve("sdss_r0").centre, -2)
    6200.0
    """
    if isinstance(source, Mapping):
        source = FilterFile.model_validate(source)
    if isinstance(source, FilterFile):
        if not user_path(source.path).is_file():
            raise UserError(f"the filter's file {source.path} does not exist.")
        return _checked(read_curve(source, band))
    if name := known_name(str(source)):
        return _checked(_known_curve(name))
    if not user_path(source).is_file():
        raise UserError(
            f"{str(source)!r} is neither a known filter nor a file."
            f"{suggest(str(source), known_filters())} `annzplus filters WORD` lists the names."
        )
    return _checked(read_curve(FilterFile(path=str(source)), band))


def load_curves(filters: Mapping[str, Source]) -> dict[str, Curve]:
    """The curve of each band in a sample's `filters`."""
    curves = {}
    for band, source in filters.items():
        with about(f"filters.{band}"):
            curves[band] = load_curve(source, band)
    return curves


def ab_minus_vega(curve: Curve) -> float:
    """What to add to a Vega magnitude in the band to make it AB, from the CALSPEC spectrum."""
    from astropy.io import fits

    vega = fits.getdata(str(files("sedpy") / "data" / "alpha_lyr_stis_011.fits"))
    wavelength, per_angstrom = (np.asarray(vega[name], float) for name in ("WAVELENGTH", "FLUX"))
    per_hertz = per_angstrom * wavelength**2 / SPEED_OF_LIGHT
    mean = curve.shares(wavelength) @ (per_hertz[1:] + per_hertz[:-1]) / 2
    if mean <= 0:
        raise UserError(f"the spectrum of Vega does not reach the filter {curve.name!r}.")
    return float(-2.5 * np.log10(mean) - 48.6)


def _known_curve(name: str) -> Tabulated:
    if (path := known_filters()[name]).suffix == ".par":
        wavelength, response, *_ = map(np.asarray, read_tabulated(path)[0].columns)
        return Tabulated(name, wavelength, response, 1.0, to_energy=False)
    # speclite converts the units of its own files, and takes a second to import.
    from speclite.filters import load_filter

    curve = load_filter(name)
    # Bessell (1990) tabulated responses to energy, and speclite keeps them as they are.
    return Tabulated(name, curve.wavelength, curve.response, 1.0, name.startswith("bessell-"))


def _checked(given: Tabulated) -> Curve:
    name, columns = given.name, np.array([given.wavelength, given.response])
    wavelength, first = np.unique(columns[0], return_index=True)
    if len(wavelength) < 2 or not np.isfinite(columns).all() or wavelength[0] <= 0:
        raise UserError(
            f"the filter {name!r} must have two columns of finite numbers with decimal points: "
            "first the wavelength, then the response."
        )
    steps = np.diff(columns[0])
    if len(first) < len(columns[0]) and ((steps >= 0).all() or (steps <= 0).all()):
        # A wavelength given twice is a vertical edge, as in a top hat.
        columns = columns if steps.sum() > 0 else columns[:, ::-1]
        first = np.arange(columns.shape[1])
        wavelength = columns[0] * (1 + 1e-12 * first)
    response = columns[1, first].clip(0, None)
    if not response.any():
        raise UserError(f"the filter {name!r} has no response above zero.")
    if np.array_equal(np.diff(wavelength), np.ones(len(first) - 1)) and wavelength[0] == 1:
        raise UserError(
            f"the first column of the filter {name!r} counts the lines. Remove it, so that the "
            "wavelength comes first."
        )
    wavelength = wavelength * (given.angstroms or 1)
    if given.to_energy:
        # A photon's energy falls with its wavelength.
        response = response * wavelength[response.argmax()] / wavelength
    curve = Curve(name, wavelength, response, unit_assumed=given.angstroms is None)
    if curve.centre < BLUEST:
        unit, key = ("nanometres", "nm") if curve.centre > 100 else ("microns", "um")
        raise UserError(
            f"the filter {name!r} is centred on {curve.centre:.4g} Å, where no galaxy is seen. If "
            f"its wavelengths are {unit}, write {{path: FILE, unit: {key}}}."
        )
    return curve


@cache
def known_filters() -> dict[str, Path]:
    """The file of each curve that can be asked for by name, in alphabetical order.

    They are those of astro-sedpy and speclite, found without importing either.
    """
    paths: list[Path] = []
    for package, pattern in (("sedpy", "*.par"), ("speclite", "*.ecsv")):
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"No module named {package!r}", name=package)
        paths += (Path(spec.origin).parent / "data" / "filters").glob(pattern)
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem.casefold())}


def search_filters(word: str) -> list[str]:
    """The known curves whose names hold the word, or that belong to the instrument it names."""
    word = word.casefold()
    patterns = [pattern for words, pattern in _ALIASES.items() if word in words.split("|")]
    return [
        name
        for name in known_filters()
        if word in name.casefold() or any(re.match(pattern, name) for pattern in patterns)
    ]


def known_name(name: str) -> str | None:
    """The known curve's own spelling of a name in any case, or None."""
    return next((known for known in known_filters() if known.casefold() == name.casefold()), None)


def curve_file(source: str | Path | FilterFile) -> Path | None:
    """The file that a user's `filters` entry names, or None if it is a known curve's name."""
    if isinstance(source, FilterFile):
        return user_path(source.path)
    return None if known_name(str(source)) else user_path(source)
