import numpy as np
import pytest

from annzplus.templates.filters import load_curve
from annzplus.templates.library import library
from annzplus.templates.models import REDSHIFTS, band_weights, to_microjanskys
from annzplus.templates.population import draw_galaxies, log_mass_function

FILTERS = {band: f"lsst_baseline_{band}" for band in "ugriz"}
FILTERS |= {"j": "vista_vircam_J", "k": "vista_vircam_Ks"}


def simulate(curves, count, seed=1):
    """Simulated (bands, rows) fluxes and errors to AB = 24.6, and redshifts. None is in the fit."""
    return simulate_with_masses(curves, count, seed)[:3]


def simulate_with_masses(curves, count, seed=1):
    """The same, and log of the mass that is left in each one's stars."""
    rng, fluxes, redshifts, chances, masses = np.random.default_rng(seed), [], [], [], []
    left = 1 - 0.05 * np.log1p((library().ages[1:] + library().ages[:-1]) / 0.0028)
    for shift in range(20, 700, 11):
        z = REDSHIFTS[shift]
        galaxies, shifts = draw_galaxies(z, 1000, rng), np.array([shift])
        weights = band_weights(list(curves.values()), shifts)[0] * to_microjanskys(shifts)
        log_mass = galaxies.log_mass + rng.normal(0, 0.4, 1000)
        flux = weights @ galaxies.spectra(slice(None)).T * 10 ** (log_mass - 9)
        chance = np.exp(log_mass_function(log_mass, z)) * library().volume[shift]
        fluxes.append(flux)
        masses.append(log_mass + np.log10(galaxies.history @ left))
        redshifts.append(np.full(1000, z))
        chances.append(chance * (flux.mean(axis=0) > 0.5))
    chance = np.concatenate(chances)
    rows = rng.choice(len(chance), count, replace=False, p=chance / chance.sum())
    flux = np.hstack(fluxes)[:, rows]
    error = np.hypot(0.015, 0.02 * flux)
    flux += error * rng.standard_normal(flux.shape)
    return flux, error, np.concatenate(redshifts)[rows], np.concatenate(masses)[rows]


@pytest.fixture(scope="session")
def filters():
    return FILTERS


@pytest.fixture(scope="session")
def curves():
    return {band: load_curve(name) for band, name in FILTERS.items()}


@pytest.fixture(scope="session")
def survey(curves):
    return simulate(curves, 1500)
