"""One bin's best n(z), and its realisations.

The shape is a blend of the reweighted spectra and the stacked densities. The mean and the width
are those of the stack, corrected by how far the densities miss the held-out redshifts. That is the
difference estimator of survey sampling, which is right if either the densities or the weights are.
A curve here holds the probability nearest to each redshift of a grid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.nz.settings import SETTINGS, NzSettings

TILTS = 8


@dataclass(frozen=True)
class Matched:
    """The held-out galaxies that speak for a bin. `weight` sums to the share that they match.

    rows:         their indices among all the held-out rows.
    mean, spread: of their densities.
    """

    rows: Array
    weight: Array
    redshift: Array
    mean: Array
    spread: Array


@dataclass(frozen=True)
class SurveyBin:
    """A bin of the survey.

    covered, flagged: the stacked densities of its rows of either kind, which together sum to 1.
    between:          the variance of its densities' means.
    shot_noise:       one over the number of evenly weighted galaxies that it is worth.
    anywhere:         the curve of all the held-out redshifts.
    """

    z: Array
    covered: Array
    flagged: Array
    between: float
    shot_noise: float
    matched: Matched
    anywhere: Array
    settings: NzSettings = SETTINGS

    @cached_property
    def stack(self) -> Array:
        return np.asarray(self.covered + self.flagged)

    @cached_property
    def trusted(self) -> Array:
        """Each spectrum's share of the best n(z)."""
        return np.asarray(
            self.matched.weight / (1 + self.settings.densities_worth * self.matched.weight)
        )

    @cached_property
    def best(self) -> Array:
        weight, residuals = self.matched.weight, self._residuals
        # Where the spectra show beyond doubt that the densities are off, they count in full.
        doubt = (
            self.settings.certain**2
            * (weight**2 @ self.scatter**2)
            / ((weight @ residuals) ** 2 + 1e-300)
        )
        rest = (1 - doubt).clip(0) * ((weight - self.trusted) @ residuals)
        moments = self.stack @ self._powers + self.trusted @ residuals + rest
        return np.asarray(self._tilted(self._blends(self.trusted[None]), moments[None])[0])

    @cached_property
    def scatter(self) -> Array:
        """The (spectra, 2) residuals about their mean."""
        weight = self.matched.weight
        return np.asarray(self._residuals - weight @ self._residuals / (weight.sum() or 1))

    def histogram(self, weight: Array) -> Array:
        """The curve of the spectra under these weights."""
        return np.bincount(self._nearest, weight, len(self.z)).astype(float)

    def realisations(
        self, resampled: Array, clustering: Array, shift: Array, rng: np.random.Generator
    ) -> Array:
        """The (draws, len(z)) curves, whose means and widths centre on the best one's.

        resampled:  (draws, spectra) the change in each spectrum's weight, as a share of it.
        clustering: the same for the spectra's patches of sky.
        shift:      (draws,) the change in redshift from other causes.
        """
        weight, trusted = self.matched.weight, self.trusted
        # The densities were learned from the same fields, so clustering acts on the whole weight.
        change = (trusted * resampled + weight * clustering) @ self.scatter
        # The survey's own galaxies are finite, and so are those that the densities stand in for.
        finite, unchecked = self.shot_noise + np.square(weight - trusted).sum(), 1 - weight.sum()
        unlike = self.flagged + self.covered * max(unchecked - self.flagged.sum(), 1e-12)
        covariance = finite * self._within(self.best)
        covariance += (
            unchecked**2
            / self.settings.unmatched_worth
            * self._within(
                (1 - self.settings.outliers) * unlike / unlike.sum()
                + self.settings.outliers * self.anywhere
            )
        )
        change += rng.multivariate_normal([0, 0], covariance, len(shift), check_valid="ignore")

        mean, square = self.best @ self._powers
        variance = max(square - mean**2, 1e-12)
        change[:, 0] += shift
        means = mean + change[:, 0] - change[:, 0].mean()
        widths = np.exp(np.tanh(change[:, 1] / (2 * variance)))
        widths *= np.sqrt(variance) / widths.mean()

        curves = self._blends(trusted * (1 + resampled) * (1 + clustering).clip(0))
        for curve, by in zip(curves, shift, strict=True):
            curve[:] = np.interp(self.z - by, self.z, curve)
        noise = (finite / (self.best + 1e-12)).clip(1e-12, 1)
        curves *= rng.gamma(1 / noise, noise, curves.shape)
        return self._tilted(curves, np.column_stack([means, widths**2 + means**2]))

    @cached_property
    def _centre(self) -> float:
        return float(self.stack @ self.z)

    @cached_property
    def _powers(self) -> Array:
        """A curve times these (len(z), 2) powers gives its moments about the stack's mean."""
        return np.column_stack([self.z - self._centre, (self.z - self._centre) ** 2])

    @cached_property
    def _nearest(self) -> Array:
        points = np.rint(self.matched.redshift / self.z[1])
        return np.asarray(points.clip(0, len(self.z) - 1).astype(int))

    @cached_property
    def _residuals(self) -> Array:
        """The (spectra, 2) true moments, less those that the densities expect."""
        true, expected = self.matched.redshift - self._centre, self.matched.mean - self._centre
        variance = np.nan_to_num(self.matched.spread**2, nan=self._within(self.stack)[0, 0])
        return np.column_stack([true - expected, true**2 - expected**2 - variance])

    @cached_property
    def _kernel(self) -> Array:
        """Spreads a redshift over its neighbours in step with the stack, which blurs no edge."""
        low, high = np.interp([0.16, 0.84], np.cumsum(self.stack), self.z)
        width = self.settings.smoothing * (high - low) / 2 * max(len(self.trusted), 1) ** -0.2
        distance = (self.z[:, None] - self.z) / max(width, self.z[1] / 4)
        kernel = np.exp(-0.5 * np.minimum(distance**2, 200)) * (self.stack + 1e-6)
        return np.asarray(kernel / kernel.sum(axis=1, keepdims=True))

    def _blends(self, weights: Array) -> Array:
        """The smoothed spectra, under each of the (curves, spectra) weights, and the stack."""
        spectra = np.array([self.histogram(weight) for weight in weights]) @ self._kernel
        return np.asarray(spectra + (1 - self.trusted.sum()) * self.stack)

    def _within(self, curve: Array) -> Array:
        """The covariance of one galaxy's two moments, less the part that its photometry tells."""
        covariance = np.cov(self._powers.T, aweights=curve, ddof=0)
        return np.asarray(covariance * max(1 - self.between / (covariance[0, 0] + 1e-12), 0.01))

    def _tilted(self, curves: Array, moments: Array) -> Array:
        """The curves times the gentlest parabolas that give them an area of 1 and these moments."""
        terms = np.column_stack([np.ones(len(self.z)), self._powers])
        products = (terms[:, :, None] * terms[:, None]).reshape(-1, 9)
        wanted = np.column_stack([np.ones(len(moments)), moments])
        for _ in range(TILTS):
            matrix = (curves @ products).reshape(-1, 3, 3) + 1e-12 * np.eye(3)
            slopes = np.linalg.solve(matrix, (wanted - curves @ terms)[..., None])[..., 0]
            curves = curves * (1 + slopes @ terms.T).clip(0.2, 5)
        return np.asarray(curves / curves.sum(axis=1, keepdims=True))
