"""The model galaxies' fluxes in a catalogue's bands, at every redshift to 15."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array
from annzplus.templates.curve import Curve
from annzplus.templates.library import STEP, library
from annzplus.templates.population import Galaxies, draw_galaxies

# A redshift is a shift by whole pixels. Each epoch has galaxies of its own for so many shifts.
EPOCHS, SHIFTS_IN_EPOCH = 29, 48
# Each shift holds one group of its epoch's galaxies, and the groups take turns.
GROUPS, GROUP = 6, 400
REDSHIFTS = np.expm1(STEP * (np.arange(EPOCHS * SHIFTS_IN_EPOCH) + 1))
# Microjanskys at 1 Mpc from 10⁹ solar luminosities in a pixel at 1 Å.
MICROJANSKYS = 3.828e42 / (4 * np.pi * 3.0857e24**2) / (2.9979e18 * STEP) * 1e29


@dataclass(frozen=True)
class Models:
    """Model i is galaxy `galaxy[i]` at the redshift `REDSHIFTS[i // GROUP]`.

    flux:     (models, bands) in microjanskys, for 10⁹ solar masses of stars.
    log_mass: (galaxies,).
    traits:   (traits, galaxies), standardised in each epoch.
    colours:  (2, galaxies) in the rest frame, standardised: ultraviolet and near-infrared.
    """

    flux: Array
    galaxy: Array
    log_mass: Array
    traits: Array
    colours: Array


def log1p_z_of(model: Array) -> Array:
    """The models' ln(1 + z)."""
    return np.asarray(STEP * (model // GROUP + 1))


def can_model(curve: Curve) -> bool:
    """Whether the library covers the band even at redshift zero."""
    return bool(curve.shares(np.array([1, library().wavelength[-1]]))[0] > 0.99)


def band_weights(curves: Sequence[Curve], shifts: Array) -> Array:
    """The (shifts, bands, pixels) weight of each rest-frame pixel's f_nu in each band."""
    pixels = library().pixels
    edges = np.exp(STEP * (np.arange(pixels[0], pixels[-1] + len(REDSHIFTS) + 2) - 0.5))
    observed = np.array([curve.shares(edges) for curve in curves], np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(observed, len(pixels), axis=1)
    return np.asarray(windows[:, shifts + 1].swapaxes(0, 1))


def epoch_galaxies(epoch: int) -> Galaxies:
    z = REDSHIFTS[epoch * SHIFTS_IN_EPOCH + SHIFTS_IN_EPOCH // 2]
    return draw_galaxies(z, GROUPS * GROUP, np.random.default_rng(epoch))


def to_microjanskys(shifts: Array) -> Array:
    """The (shifts, pixels) factors from a pixel's luminosity to the f_nu that reaches us."""
    z = REDSHIFTS[shifts]
    # The lines of sight at neighbouring shifts differ, evenly over a range.
    strength = np.exp(0.8 * (shifts * 0.618034 % 1 - 0.5))
    dimming = MICROJANSKYS / ((1 + z) * library().distance[shifts] ** 2)
    return np.asarray(library().transmission(z, strength) * library().wavelength * dimming[:, None])


def make_models(curves: Sequence[Curve]) -> Models:
    flux = np.empty((EPOCHS, SHIFTS_IN_EPOCH, GROUP, len(curves)), np.float32)
    log_mass, traits, colours = [], [], []
    marks = np.searchsorted(library().wavelength, [2300, 5400, 12_300])
    for epoch in range(EPOCHS):
        galaxies = epoch_galaxies(epoch)
        shifts = epoch * SHIFTS_IN_EPOCH + np.arange(SHIFTS_IN_EPOCH)
        weights = band_weights(curves, shifts)
        seen = np.flatnonzero(weights.max(axis=(0, 1)) > 1e-6)
        pixels = slice(seen[0], seen[-1] + 1) if len(seen) else slice(0, 1)
        weights = weights[..., pixels] * np.float32(to_microjanskys(shifts)[:, None, pixels])
        for group in range(GROUPS):
            spectra = galaxies.take(slice(group * GROUP, (group + 1) * GROUP)).spectra(pixels)
            through = weights[group::GROUPS].reshape(-1, spectra.shape[1]) @ spectra.T
            flux[epoch, group::GROUPS] = through.reshape(-1, len(curves), GROUP).swapaxes(1, 2)
        log_mass.append(galaxies.log_mass)
        traits.append(_standardised(galaxies.traits()))
        colours.append(np.diff(np.log(galaxies.spectra(marks).T), axis=0))
    shift = np.arange(len(REDSHIFTS))
    first = (shift // SHIFTS_IN_EPOCH * GROUPS + shift % GROUPS) * GROUP
    return Models(
        flux=flux.reshape(-1, len(curves)),
        galaxy=(first[:, None] + np.arange(GROUP)).ravel(),
        log_mass=np.concatenate(log_mass),
        traits=np.concatenate(traits, axis=1),
        colours=_standardised(np.concatenate(colours, axis=1)),
    )


def spectrum(models: Models, model: int) -> Array:
    """One model's f_nu in each of the library's pixels, on the scale of its fluxes."""
    epoch, galaxy = divmod(models.galaxy[model], GROUPS * GROUP)
    luminosity = epoch_galaxies(epoch).take(galaxy[None]).spectra(slice(None))
    return np.asarray(luminosity * to_microjanskys(np.array([model // GROUP]))).ravel()


def _standardised(values: Array) -> Array:
    scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    return np.asarray(scores.clip(-3, 3), np.float32)
