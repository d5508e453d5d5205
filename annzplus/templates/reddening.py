"""Each band's Galactic extinction for a unit of E(B-V), from its filter curve."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from annzplus.catalogue.photometry import Photometry
from annzplus.config.photometry import PhotometryConfig
from annzplus.templates.curve import Curve
from annzplus.templates.filters import load_curves

Config = TypeVar("Config", bound=PhotometryConfig)

# The extinction at 1 µm for a unit of E(B-V) in the map of Schlegel, Finkbeiner & Davis (1998),
# as Schlafly & Finkbeiner (2011) recalibrated it.
AT_ONE_MICRON = 0.78 * 1.32
# The law ends at 3.3 µm. Beyond, it goes on as this power of the wavenumber.
INFRARED_POWER = 1.61


def coefficient(curve: Curve) -> float:
    """A / E(B-V) for a flat f_nu, by the law of Fitzpatrick (1999) with R_V = 3.1."""
    from astropy import units
    from dust_extinction.parameter_averages import F99

    law = F99(Rv=3.1)
    edges = np.geomspace(curve.wavelength[0], curve.wavelength[-1], 1000)
    wavenumber = np.append(1e4 / np.sqrt(edges[1:] * edges[:-1]), 1)
    inside = wavenumber.clip(*law.x_range)
    extinction = law(inside / units.micron) * np.minimum(wavenumber / inside, 1) ** INFRARED_POWER
    return round(float(AT_ONE_MICRON * curve.shares(edges) @ extinction[:-1] / extinction[-1]), 4)


def with_coefficients(sample: Config) -> Config:
    """The sample with all the coefficients of its `reddening`, so that no job needs the curves."""
    if not sample.reddening:
        return sample
    found = sample.reddening.coefficients | _from_curves(sample, sample.reddened_by_curve)
    reddening = sample.reddening.model_copy(update={"coefficients": found})
    return sample.model_copy(update={"reddening": reddening})


def ready_for_reddening(sample: PhotometryConfig) -> Photometry:
    """A sample's photometry, with a coefficient for each band that has a curve, for catalogues."""
    given = sample.reddening.coefficients if sample.reddening else {}
    found = _from_curves(sample, sample.filters.keys() - given.keys())
    return Photometry.from_config(sample).with_coefficients(found)


def _from_curves(sample: PhotometryConfig, bands: Iterable[str]) -> dict[str, float]:
    curves = load_curves({band: sample.filters[band] for band in bands})
    return {band: coefficient(curve) for band, curve in curves.items()}
