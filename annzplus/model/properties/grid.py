"""The adjusted model galaxies, laid out to be compared with many rows at given redshifts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from annzplus.arrays import Array, packed
from annzplus.catalogue.units import MICROJANSKY
from annzplus.model.properties.settings import PropertySettings
from annzplus.templates.curve import Curve
from annzplus.templates.library import STEP, library
from annzplus.templates.models import (
    EPOCHS,
    GROUP,
    GROUPS,
    MICROJANSKYS,
    REDSHIFTS,
    epoch_galaxies,
)
from annzplus.templates.population import Galaxies
from annzplus.templates.restoring import restored
from annzplus.templates.state import TemplateState

# The star formation rate is the mean over this many Gyr.
RECENT = 0.1


class ModelGrid:
    """The models in order of redshift, with their priors and properties.

    flux:      (models, bands) with each model's brightest band at 1.
    log_scale: (models,) the log mass for which that is 1 µJy, less `log_dimming`.
    """

    def __init__(self, state: TemplateState) -> None:
        self.state, self.templates = state, restored(state)
        count = len(self.templates.models.flux)
        self.flux = np.empty((count, len(state.bands)), np.float32)
        self.peak = np.empty(count, np.float32)
        for model in np.array_split(np.arange(count), EPOCHS):
            flux = self.templates.flux(model)
            self.peak[model] = flux.max(axis=1) + 1e-30
            # The lower limit keeps single precision clear of its slow, subnormal numbers.
            self.flux[model] = (flux / self.peak[model, None]).clip(1e-6, 1)
        dimming = np.repeat(log_dimming(REDSHIFTS), GROUP)
        self.log_scale = np.asarray(9 - np.log10(self.peak) - dimming, np.float32)
        self.galaxy = self.templates.models.galaxy
        self._candidates: dict[tuple[object, ...], tuple[Array, Array]] = {}
        self._absolute: dict[bytes, Array] = {}

    def shift(self, model: Array) -> Array:
        """The index of each model's redshift in REDSHIFTS."""
        return np.asarray(model // GROUP)

    def candidates(self, index: int, settings: PropertySettings) -> tuple[Array, Array]:
        """For one bin of brightness, (shifts, count) models and their priors at that redshift.

        This is priority sampling (Duffield et al. 2007): all the likely models are kept, and a few
        unlikely ones stand for the rest.
        """
        count, key = settings.candidates, (index, settings.candidates, settings.ageing)
        if key not in self._candidates:
            prior = self.templates.given_redshift(index).reshape(-1, GROUP)
            tilt = np.interp(REDSHIFTS, settings.ageing_redshifts, settings.ageing).astype(
                np.float32
            )
            prior *= np.exp(tilt[:, None] * self.age[self.galaxy].reshape(prior.shape))
            wanted = np.sqrt(prior)
            # Golden-ratio steps are as good as random numbers, and the same everywhere.
            uniform = (np.arange(1, prior.size + 1) * 0.6180339887498949 % 1).reshape(prior.shape)
            priority = wanted / uniform
            ranked = np.argpartition(-priority, count, axis=1)
            kept, limit = (
                np.sort(ranked[:, :count]),
                np.take_along_axis(priority, ranked[:, count, None], 1),
            )
            kept = kept + GROUP * np.arange(len(prior))[:, None]
            weight = prior.take(kept) / np.minimum(wanted.take(kept) / limit, 1)
            self._candidates[key] = kept.astype(np.int32), weight.astype(np.float32)
        return self._candidates[key]

    @cached_property
    def epochs(self) -> list[Galaxies]:
        return [epoch_galaxies(epoch) for epoch in range(EPOCHS)]

    @cached_property
    def physical(self) -> Array:
        """The (3, galaxies) log mass and log SFR for a nominal solar mass, and A_V."""
        ages = library().ages
        # Winds and supernovae return this share of the stars (Behroozi et al. 2013, eq. 14).
        returned = 0.05 * np.log1p((ages[1:] + ages[:-1]) / 2 / 0.0014)
        recent = np.diff(ages.clip(0, RECENT)) / np.diff(ages) / (RECENT * 1e9)
        history = np.concatenate([galaxies.history for galaxies in self.epochs])
        dust = np.concatenate([galaxies.dust for galaxies in self.epochs])
        logs = np.log10([history @ (1 - returned), history @ recent + 1e-15])
        return np.array([*logs, dust], np.float32)

    @cached_property
    def age(self) -> Array:
        """(galaxies,) the stars' mean age, standardised among an epoch's star-forming galaxies."""
        ages, scores = library().ages, []
        for galaxies in self.epochs:
            age = galaxies.history @ (ages[1:] + ages[:-1]) / galaxies.history.sum(axis=1)
            forming = ~galaxies.quiescent
            scores.append(forming * (age - age[forming].mean()) / age[forming].std())
        return np.concatenate(scores).clip(-3, 3).astype(np.float32)

    def absolute(self, curves: Sequence[Curve]) -> Array:
        """The (curves, galaxies) absolute AB magnitudes of a nominal solar mass."""
        keys = [curve.wavelength.tobytes() + curve.response.tobytes() for curve in curves]
        for key, curve in zip(keys, curves, strict=True):
            if key not in self._absolute:
                self._absolute[key] = self._magnitudes(curve)
        return np.array([self._absolute[key] for key in keys])

    def _magnitudes(self, curve: Curve) -> Array:
        wavelength = library().wavelength
        shares = curve.shares(
            np.append(wavelength, wavelength[-1] * np.exp(STEP)) / np.exp(STEP / 2)
        )
        pixels = np.flatnonzero(shares > 1e-3 * shares.max())
        weights = np.float32(shares[pixels] / shares[pixels].sum())
        model = np.empty(self.physical.shape[1], np.intp)
        model[self.galaxy] = np.arange(len(self.galaxy))
        correction = self.templates.kinds(model) @ (self.templates.corrections[:, pixels] @ weights)
        # From 10⁹ solar masses at 1 Mpc to one at 10 pc.
        weights *= np.float32(10 * MICROJANSKYS * wavelength[pixels])
        flux = np.concatenate([galaxies.spectra(pixels) @ weights for galaxies in self.epochs])
        flux = flux * np.exp(correction) + 1e-30
        return np.asarray(MICROJANSKY - 2.5 * np.log10(flux), np.float32)


def log_dimming(z: Array) -> Array:
    """log of (1 + z) D², by which f_nu falls with the comoving distance D in Mpc."""
    # D / ln(1 + z) is smooth down to zero, so the table serves the nearest galaxies too.
    ratio = np.interp(z, REDSHIFTS, library().distance / np.log1p(REDSHIFTS))
    return np.asarray(np.log10((1 + z) * (ratio * np.log1p(z)) ** 2))


def first_shift(z: Array) -> Array:
    """The first of the GROUPS shifts around each redshift, which hold a whole epoch's galaxies."""
    shift = np.rint(np.log1p(z) / STEP - (GROUPS + 1) / 2)
    return np.asarray(shift.clip(0, len(REDSHIFTS) - GROUPS), np.intp)


@dataclass(frozen=True)
class _ByContent:
    digest: bytes
    state: TemplateState = field(compare=False)


def grid_of(state: TemplateState) -> ModelGrid:
    """It takes seconds to make, so a process keeps the last two, however often a file is opened."""
    contents = b"".join(array.tobytes() for array in packed(state).values())
    return _made(_ByContent(hashlib.sha256(contents).digest(), state))


@lru_cache(maxsize=2)
def _made(key: _ByContent) -> ModelGrid:
    return ModelGrid(key.state)
