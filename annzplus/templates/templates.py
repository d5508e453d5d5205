"""The model galaxies as they are adjusted to one catalogue: their fluxes, errors and prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.templates import prior
from annzplus.templates.curve import Curve
from annzplus.templates.library import interpolation, library
from annzplus.templates.likelihood import Draws, draw_models
from annzplus.templates.models import (
    GROUP,
    REDSHIFTS,
    Models,
    band_weights,
    log1p_z_of,
    make_models,
    spectrum,
)
from annzplus.templates.photometry import Fluxes
from annzplus.templates.settings import TemplateSettings

# Corrections to the spectra are linear between these rest-frame wavelengths.
KNOTS = np.geomspace(1000, 30_000, 29)


class Parameters(NamedTuple):
    """All are zero before the fit.

    zero_point: (bands,) ln of the factor on the models' fluxes.
    spectrum:   (4, knots) the same in the rest frame: for all, and with two colours and redshift.
    variance:   (2 bands,) ln of the factors on the errors², and then on the floors².
    tilt:       (4, traits) of the log prior: with each trait, its square, redshift and brightness.
    """

    zero_point: Array
    spectrum: Array
    variance: Array
    tilt: Array

    def flat(self) -> Array:
        return np.concatenate([part.ravel() for part in self])

    def like(self, flat: Array) -> "Parameters":
        parts = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        return Parameters(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))


@dataclass(frozen=True)
class Templates:
    """The models, and all that a fit has learnt of them.

    knots:  (shifts, bands, knots) the share of each band that each knot's correction covers.
    bins:   the candidates for each bin of brightness, and `edges` the magnitudes between them.
    shares: (bins, slices) the distribution of redshifts.
    middle: the catalogue's typical ln(1 + z) and magnitude.
    band_weight: (bands,) of each band in that magnitude.
    """

    models: Models
    knots: Array
    bins: list[prior.Candidates]
    edges: Array
    parameters: Parameters
    shares: Array
    middle: tuple[float, float]
    band_weight: Array
    settings: TemplateSettings

    @property
    def floor(self) -> Array:
        """The models' fractional error in each band."""
        log_factor = self.parameters.variance[self.knots.shape[1] :]
        return np.asarray(self.settings.floor * np.exp(log_factor / 2))

    @property
    def corrections(self) -> Array:
        """`Parameters.spectrum` at each of the library's pixels: (4, pixels)."""
        hats = interpolation(np.log(library().wavelength), np.log(KNOTS))
        return np.asarray(self.parameters.spectrum @ hats.T)

    def spectrum(self, model: Array) -> Array:
        """One model's corrected f_nu in each of the library's pixels, on the scale of `flux`."""
        factor = np.exp(self.kinds(model) @ self.corrections)
        return np.asarray(spectrum(self.models, int(model)) * factor)

    def adjusted(self, **parameters: Array) -> "Templates":
        return replace(self, parameters=self.parameters._replace(**parameters))

    def flux(self, model: Array) -> Array:
        """The (..., bands) corrected fluxes of the models."""
        table = (self.knots @ self.parameters.spectrum.T).astype(np.float32)
        table[..., 0] += self.parameters.zero_point
        log_factor = np.einsum("...bk,...k->...b", table[model // GROUP], self.kinds(model))
        return np.asarray(self.models.flux[model] * np.exp(log_factor))

    def kinds(self, model: Array) -> Array:
        """The (..., 4) factors on the rows of `Parameters.spectrum`."""
        z = self.redshift_trend(model)
        return np.stack(
            [np.ones_like(z), *self.models.colours[:, self.models.galaxy[model]], z], -1
        )

    def redshift_trend(self, model: Array) -> Array:
        return np.asarray(2 * np.tanh((log1p_z_of(model) - self.middle[0]) / 0.8), np.float32)

    def magnitude_trend(self, index: int) -> float:
        return float(2 * np.tanh((self.bins[index].magnitude - self.middle[1]) / 4))

    def variances(self, flux: Array, error: Array) -> Array:
        """The (2, rows, bands) parts of the variance: of the measurement, and of the models."""
        factor = np.exp(self.parameters.variance[: flux.shape[1]])
        return np.array([factor * error**2, (self.floor * flux) ** 2])

    def precision(self, fluxes: Fluxes) -> Array:
        return np.asarray(fluxes.observed / self.variances(fluxes.flux, fluxes.error).sum(axis=0))

    def probabilities(self, index: int) -> Array:
        """The prior probabilities of one bin's candidates."""
        each = self.bins[index]
        weight = each.weight * np.exp(self._log_tilt(index, each.model))
        total = np.bincount(each.slice, weight, prior.SLICES)
        return np.asarray(weight * (self.shares[index] / (total + 1e-300))[each.slice])

    def given_redshift(self, index: int) -> Array:
        """Every model's prior in one bin, relative to the likeliest of about its redshift."""
        models, magnitude = self.models, self.bins[index].magnitude
        brightness = models.flux @ self.band_weight.astype(np.float32)
        log_weight = prior.log_weights(models, brightness, magnitude, self.settings).ravel()
        log_weight += self._log_tilt(index, np.arange(len(brightness)))
        slices = log_weight.reshape(prior.SLICES, -1)
        return np.ravel(np.exp((slices - slices.max(axis=1, keepdims=True)).clip(-30, 0)))

    def _log_tilt(self, index: int, model: Array) -> Array:
        tilt, traits = self.parameters.tilt.astype(np.float32), self.models.traits
        fixed = (tilt[0] + self.magnitude_trend(index) * tilt[3]) @ traits
        fixed += tilt[1] @ np.square(traits) / 2
        galaxy = self.models.galaxy[model]
        return np.asarray(fixed[galaxy] + self.redshift_trend(model) * (tilt[2] @ traits)[galaxy])

    def in_bins(self, magnitude: Array) -> list[tuple[int, Array]]:
        """Each bin that holds any of the magnitudes, and which."""
        which = np.searchsorted(self.edges, magnitude)
        return [(index, np.flatnonzero(which == index)) for index in np.unique(which)]

    def draw(self, fluxes: Fluxes, known: Array, draws: int, rng: np.random.Generator) -> Draws:
        """Models from each row's posterior. `known` is ln(1 + z), or NaN."""
        blind, informed = np.empty((2, len(known), draws), np.intp)
        precision, (evidence, near) = self.precision(fluxes), np.empty((2, len(known)))
        for index, rows in self.in_bins(fluxes.magnitude):
            rows, model = rows[np.argsort(known[rows])], self.bins[index].model
            flux = np.ascontiguousarray(self.flux(model).T)
            # The lower limits keep single precision clear of its slow, subnormal numbers.
            flux = (flux / (flux.max(axis=0) + 1e-30)).clip(1e-6, 1)
            chance = self.probabilities(index).clip(1e-15, 1)
            own = fluxes.flux[rows], precision[rows], known[rows]
            drawn = draw_models(*own, flux, chance, log1p_z_of(model), draws, self.settings, rng)
            blind[rows], informed[rows] = model[drawn.blind], model[drawn.informed]
            evidence[rows], near[rows] = drawn.evidence, drawn.near
        return Draws(blind, informed, evidence, near)

    def fitted(self, fluxes: Fluxes, model: Array) -> Array:
        """The (rows, draws, bands) fluxes of the models, each at its best amplitude."""
        flux = self.flux(model).astype(float) + 1e-30
        weighted = flux * self.precision(fluxes)[:, None]
        amplitude = (weighted * fluxes.flux[:, None]).sum(axis=2) / (weighted * flux).sum(axis=2)
        return np.asarray(flux * amplitude.clip(1e-30, None)[..., None])


def refined(templates: Templates, rng: np.random.Generator) -> Templates:
    """The same templates with more candidates, which makes each galaxy's posterior smoother."""
    models, settings = templates.models, templates.settings
    brightness = models.flux @ templates.band_weight.astype(np.float32)
    count = settings.final_candidates
    bins = [
        prior.candidates(models, brightness, each.magnitude, count, settings, rng)
        for each in templates.bins
    ]
    return replace(templates, bins=bins)


def knot_shares(curves: Sequence[Curve]) -> Array:
    """The (shifts, bands, knots) share of each band that each knot's correction covers."""
    hats = interpolation(np.log(library().wavelength), np.log(KNOTS)).astype(np.float32)
    parts = np.array_split(np.arange(len(REDSHIFTS)), 30)
    return np.concatenate([band_weights(curves, shifts) @ hats for shifts in parts])


def make_templates(
    curves: Sequence[Curve],
    weight: Array,
    magnitude: Array,
    settings: TemplateSettings,
    rng: np.random.Generator,
) -> Templates:
    """Templates that no data have adjusted. `weight` is each band's in the `magnitude`."""
    models = make_models(curves)
    edges, centres = prior.magnitude_bins(magnitude, settings)
    brightness, count = models.flux @ weight.astype(np.float32), settings.candidates
    bins = [prior.candidates(models, brightness, at, count, settings, rng) for at in centres]
    shapes = (len(curves),), (4, len(KNOTS)), (2 * len(curves),), (4, len(models.traits))
    return Templates(
        models=models,
        knots=knot_shares(curves),
        bins=bins,
        edges=edges,
        parameters=Parameters(*(np.zeros(shape) for shape in shapes)),
        shares=prior.redshift_distribution(bins, np.zeros((len(bins), prior.SLICES)), settings),
        middle=(0.0, float(np.median(magnitude))),
        band_weight=weight,
        settings=settings,
    )
