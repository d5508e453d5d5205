"""Model galaxies, drawn from the broad trends of real ones with mass and redshift.

The trends need only be roughly right, because the fit tilts them towards the catalogue's own.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit

from annzplus.arrays import Array
from annzplus.templates.library import LYMAN_ALPHA, interpolation, library

LOG_MASSES = (7.0, 11.7)
# The share of the stars formed that is still there.
SURVIVING = 0.6


@dataclass(frozen=True)
class Galaxies:
    """The first axis is the galaxies.

    log_mass:    the stellar mass that the other properties are typical of.
    history:     (galaxies, ages) the stars formed in each age bin, for one solar mass today.
    dust:        the attenuation in V of all stars, in magnitudes.
    cloud:       the further attenuation of the youngest stars and their nebulae.
    slope, bump: of the attenuation curve (Noll et al. 2009).
    clear:       the share of the light that meets no dust.
    lines:       a factor on the emission lines, and `lyman_alpha` a further one on that line.
    """

    log_mass: Array
    quiescent: Array
    history: Array
    log_metallicity: Array
    log_ionisation: Array
    dust: Array
    cloud: Array
    slope: Array
    bump: Array
    clear: Array
    lines: Array
    lyman_alpha: Array

    def take(self, rows: Array | slice) -> "Galaxies":
        return Galaxies(*(getattr(self, field.name)[rows] for field in fields(self)))

    def traits(self) -> Array:
        """The (traits, galaxies) properties along which a catalogue may differ from the trends."""
        rate = self.history / np.diff(library().ages)
        recent = np.log10(rate[:, :2].mean(axis=1) + 1e-4)
        lately = np.log10(rate[:, 3:7].mean(axis=1) + 1e-4)
        logs = np.log([self.dust, self.lines, self.lyman_alpha, self.clear])
        rest = (self.log_mass, self.log_metallicity, self.log_ionisation, self.slope, self.bump)
        return np.array([self.quiescent, lately, recent - lately, *logs, *rest])

    def spectra(self, pixels: slice | Array) -> Array:
        """The (galaxies, pixels) luminosities in each pixel, for one solar mass of stars."""
        models = library()
        wavelength, young = models.wavelength[pixels], models.lines.shape[2]
        metals = interpolation(self.log_metallicity, models.log_metallicities)
        ionisation = interpolation(self.log_ionisation, models.log_ionisations)
        stars = metals[:, :, None] * self.history[:, None]
        gas = stars[:, :, None, :young] * ionisation[:, None, :, None]

        def light(weights: Array, grid: Array) -> Array:
            flat = weights.reshape(len(weights), -1).astype(np.float32)
            return np.asarray(flat @ grid[..., pixels].reshape(-1, len(wavelength)))

        new = light(gas * self.lines[:, None, None, None], models.lines)
        new[:, np.abs(wavelength - LYMAN_ALPHA) < 3] *= self.lyman_alpha[:, None]
        new += light(gas, models.continuum)
        new += light(stars[..., :young], models.stars[:, :young])
        single = np.float32
        new *= np.exp(
            np.outer(single(-0.921) * single(self.cloud), single(5500 / wavelength) ** 0.7)
        )
        new += light(stars[..., young:], models.stars[:, young:])
        new *= self._unabsorbed(wavelength)
        power = (stars * models.stars.sum(axis=2)).sum(axis=(1, 2))
        absorbed = power * -np.expm1(-np.where(self.quiescent, 1, 2) * self.dust)
        return np.asarray(new + np.outer(single(absorbed), models.warm_dust[pixels]))

    def _unabsorbed(self, wavelength: Array) -> Array:
        """Calzetti et al.'s (2000) curve, tilted, and with a bump at 2175 Å."""
        x = 1e4 / wavelength
        blue = 2.659 * np.polyval([0.011, -0.198, 1.509, -2.156], x) + 4.05
        red = np.maximum(2.659 * (1.040 * x - 1.857) + 4.05, 1.1 * x**1.6 * (x < 0.6))
        drude = 1 / (1 + ((wavelength**2 - 2175**2) / (350 * wavelength)) ** 2)
        shapes = np.array([np.where(wavelength < 6300, blue, red), drude], np.float32)
        depth = (
            np.float32(-0.921 / 4.05 * self.dust * [np.ones_like(self.bump), self.bump]).T @ shapes
        )
        depth *= np.exp(np.outer(np.float32(self.slope), np.float32(np.log(wavelength / 5500))))
        clear = np.float32(self.clear[:, None])
        return np.asarray(np.exp(depth.clip(-30, 0)) * (1 - clear) + clear)


def draw_galaxies(z: float, count: int, rng: np.random.Generator) -> Galaxies:
    """Galaxies of one epoch, with every mass as likely as any other."""

    def normal(spread: float) -> Array:
        return rng.normal(0, spread, count)

    log_mass = rng.uniform(*LOG_MASSES, count)
    quiescent = rng.random(count) < quiescent_share(log_mass, z)
    log_metallicity = -0.1 + 0.27 * np.minimum(log_mass - 10.3, 0) - 0.1 * min(z, 4) + normal(0.22)
    log_metallicity = np.where(quiescent, 0.7 * log_metallicity + 0.05, log_metallicity)
    dusty = 0.15 + 1.0 * expit((log_mass - 10.0) / 0.45)
    dust = (np.where(quiescent, 0.15, dusty) * np.exp(normal(0.7))).clip(0, 5)
    slope = (-0.2 + 0.15 * np.log(dust) + normal(0.25)).clip(-1, 0.4)
    return Galaxies(
        log_mass=log_mass,
        quiescent=quiescent,
        history=_histories(z, log_mass, quiescent, rng),
        log_metallicity=log_metallicity,
        log_ionisation=-3.3 - 0.6 * log_metallicity + 0.12 * min(z, 5) + normal(0.3),
        dust=dust,
        cloud=dust * rng.uniform(0, 1.3, count),
        slope=slope,
        bump=(0.85 - 1.9 * slope) * rng.uniform(0, 1.3, count),
        clear=10 ** rng.uniform(-2.5, -0.7, count),
        lines=np.exp(normal(0.3)),
        lyman_alpha=10 ** rng.uniform(-2, -0.1, count),
    )


def quiescent_share(log_mass: Array, z: float) -> Array:
    massive = 0.85 * expit((log_mass - 10.4 - 0.25 * z) / 0.35) / (1 + (z / 3.5) ** 3)
    return np.asarray(massive + 0.02 + 0.1 / (1 + z) ** 2)


def log_mass_function(log_mass: Array, z: Array) -> Array:
    """ln of the number of galaxies in each Mpc³ and dex: two Schechter functions that evolve."""
    knee = 10.75 - 0.2 * np.clip(z - 3.5, 0, None)
    log_ratio = np.log(10) * (log_mass - knee)
    dwarfs = -6.4 - 0.55 * z + (-0.42 - 0.045 * np.minimum(z, 10)) * log_ratio
    giants = -5.0 - 0.9 * z + 0.5 * log_ratio
    # Lenses and active nuclei make the bright end fall more slowly than exp(-mass).
    return np.asarray(np.logaddexp(dwarfs, giants) - 8 * np.logaddexp(0, log_ratio - np.log(7)))


def _histories(z: float, log_mass: Array, quiescent: Array, rng: np.random.Generator) -> Array:
    """A smooth rise and fall, an end for quiescent galaxies, and bursts that are correlated."""
    count, universe = len(log_mass), np.interp(z, library().redshifts, library().universe_age)
    edges = library().ages.clip(0, 0.97 * universe)
    lookback = np.linspace(edges[:-1], edges[1:], 9)[1::2]
    time = 1 - lookback / universe
    fall = 2.2 + 1.2 * (log_mass - 10).clip(-1.2, 2) - 0.7 * min(z, 2) + rng.normal(0, 1.8, count)
    log_rate = (1 + 0.7 * min(z, 3)) * np.log(time) - fall[:, None, None] * time
    end = np.where(quiescent, 0.95 - 0.7 * rng.beta(1.5, 1 + min(z, 2), count), 1)[:, None, None]
    fading = (time - end).clip(0, 1) / rng.uniform(0.01, 0.08, (count, 1, 1))
    left = 10 ** rng.uniform(-3.5, -1.3, (count, 1, 1))
    rate = (np.exp(log_rate) * (np.exp(-fading) + left)).mean(axis=1)
    log_age = np.log10(library().ages[1:])
    correlation = np.exp(-np.abs(log_age[:, None] - log_age) / 0.9)
    bursts = rng.standard_normal(rate.shape) @ np.linalg.cholesky(correlation).T
    burstiness = 0.5 + 0.1 * (10.5 - log_mass).clip(0, 3) + 0.04 * min(z, 6)
    history = rate * np.diff(edges) * np.exp(burstiness[:, None] * bursts)
    return np.asarray(history / (SURVIVING * history.sum(axis=1, keepdims=True)))
