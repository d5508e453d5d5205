"""Each band's offset from the training sample, as the shift that makes a catalogue likeliest.

The likelihood is that of the coverage's clusters, with their shares left free: a survey may hold
another mix of galaxies, but those of one kind have the same colours. Bands are shifted one at a
time, since a shift of all together would move galaxies along their locus, as selection does too.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON
from annzplus.catalogue.measurements import MEASURED, UNOBSERVED, Measurements
from annzplus.model.coverage.clusters import shares
from annzplus.model.coverage.novelty import Coverage
from annzplus.model.gaps import fill_gaps


@dataclass(frozen=True, kw_only=True)
class OffsetSettings:
    """A gain is in the mean log likelihood of a row. `python -m benchmarks.offsets` tries these."""

    # The clusters are taken as Student's t, so that stars and failed measurements do not decide.
    freedom: float = 10.0
    iterations: int = 15
    # A band is judged if it is measured in this share of the rows, of which there are so many.
    measured: float = 0.3
    fewest_rows: int = 50
    # An offset is clear at one of these pairs of size and gain, which selection does not mimic.
    clear: tuple[tuple[float, float], ...] = ((0.06, 0.05), (0.03, 0.25))
    # Its gain must also pass what chance gives at so many standard deviations.
    sigmas: float = 4.0
    # Another band is as good an explanation if it gains this share as much.
    rival: float = 0.85
    most_bands: int = 3


OFFSETS = OffsetSettings()


class Offset(NamedTuple):
    """A band that is fainter than the others predict, by so many magnitudes."""

    band: int
    size: float


class Offsets(NamedTuple):
    """sizes: (bands,) in magnitudes, once the `clear` ones of other bands are undone, or NaN.
    clear: those beyond doubt, each with any other band that would explain nearly as much.
    """

    sizes: Array
    clear: list[tuple[Offset, Offset | None]]


def band_offsets(
    coverage: Coverage, rows: Measurements, labels: int, settings: OffsetSettings = OFFSETS
) -> Offsets:
    """The offsets of a catalogue's `rows` from the coverage of about so many `labels`."""
    sizes, measured = np.full(len(rows.value), np.nan), rows.state == MEASURED
    judged = np.flatnonzero(measured.sum(axis=1) > settings.measured * len(rows))
    if len(rows) < settings.fewest_rows or len(judged) < 2 or not len(coverage.clusters):
        return Offsets(sizes, [])
    clusters = _Clusters(coverage, rows, judged, settings)
    chance = settings.sigmas**2 / 2 * (1 / len(rows) + 1 / labels)
    undone, rivals = np.zeros(len(judged)), dict[int, Offset | None]()
    for turn in range(settings.most_bands + 1):
        size, gain = clusters.best_shifts()
        best, second = np.argsort(-gain)[:2].tolist()
        clear = any(abs(size[best]) > s and gain[best] > g + chance for s, g in settings.clear)
        if not clear or turn == settings.most_bands:
            break
        rival = Offset(int(judged[second]), float(size[second]))
        rivals.setdefault(best, rival if gain[second] > settings.rival * gain[best] else None)
        undone[best] += size[best]
        clusters.undo(best, size[best])
    sizes[judged] = undone + size
    found = (Offset(int(judged[at]), float(sizes[judged[at]])) for at in rivals)
    return Offsets(sizes, list(zip(found, rivals.values(), strict=True)))


class _Clusters:
    """The rows' (clusters, inputs, rows) residuals, in the judged bands and the further inputs."""

    def __init__(
        self, coverage: Coverage, rows: Measurements, judged: Array, settings: OffsetSettings
    ) -> None:
        self._features, self._settings = coverage.space.features, settings
        self._judged, self._measured = judged, rows.state[judged] == MEASURED
        self._gaps = np.concatenate([rows.state == UNOBSERVED, np.isnan(rows.inputs)])
        self._used = used = np.append(judged, np.arange(len(rows.value), len(self._gaps)))
        mean, covariance = _moments(coverage)
        self._precision = np.linalg.inv(covariance[:, used][:, :, used])
        self._residual = coverage.space.standardise(rows)[used] - mean[:, used, None]
        # An asinh magnitude follows a zero point only as far as the flux stands above the noise.
        magnitude = (mean * self._features.scale + self._features.centre)[:, judged]
        self._response = np.ones_like(magnitude)
        if rows.kind == "flux":
            self._response = np.tanh(magnitude / -POGSON).clip(0)

    def undo(self, band: int, size: float) -> None:
        moved, direction = self._direction(band)
        self._residual[:, moved] -= size * self._response[:, band, None, None] * direction

    def best_shifts(self) -> Array:
        """The (2, bands) shift of each band alone, and its gain."""
        pull = self._precision @ self._residual
        distance = (pull * self._residual).sum(axis=1)
        _, unshifted = self._maximise(distance, 0 * distance, 0 * distance)
        found = []
        for band, response in enumerate(self._response.T[..., None]):
            moved, direction = self._direction(band)
            slope = (pull[:, moved] * direction).sum(axis=1)
            curve = (self._precision[:, moved][:, :, moved] @ direction * direction).sum(axis=1)
            size, likelihood = self._maximise(distance, response * slope, response**2 * curve)
            found.append((size, likelihood - unshifted))
        return np.transpose(found)

    def _direction(self, band: int) -> tuple[Array, Array]:
        """The inputs that move with a band, itself and the filled gaps, and how far in each row."""
        at, direction = self._judged[band], np.zeros(self._gaps.shape)
        direction[at] = self._measured[band] / self._features.scale[at]
        if self._gaps[self._used].any():
            direction[self._gaps] = np.nan
            direction = fill_gaps(direction, self._features.precision)[0]
        moved = np.flatnonzero(direction[self._used].any(axis=1))
        return moved, direction[self._used[moved]]

    def _maximise(self, distance: Array, slope: Array, curve: Array) -> tuple[float, float]:
        """The shift and its mean log likelihood, by expectation-maximisation.

        A shift s makes the (clusters, rows) squared distances `distance - 2 s slope + s² curve`.
        """
        freedom, size = self._settings.freedom, 0.0
        peak = np.linalg.slogdet(self._precision)[1][:, None] / 2
        share = np.full_like(peak, 1 / len(peak))
        for _ in range(self._settings.iterations):
            spread = freedom + distance + size * (size * curve - 2 * slope)
            log_density = np.log(share) + peak - (freedom + len(self._used)) / 2 * np.log(spread)
            member, likelihood = shares(log_density)
            share, weight = member.mean(axis=1, keepdims=True), member / spread
            # Longer steps than the plain ones converge in fewer.
            size += 1.5 * (np.vdot(weight, slope) / (np.vdot(weight, curve) + 1e-9) - size)
        return float(size), float(likelihood.mean())


def _moments(coverage: Coverage) -> tuple[Array, Array]:
    """The clusters' means and covariances in the standardised inputs."""
    space = coverage.space
    form = np.zeros((len(coverage.clusters), *[len(space.spread) + 1] * 2))
    form[:, *np.triu_indices(form.shape[1])] = coverage.clusters
    form += form.swapaxes(1, 2)
    covariance = np.linalg.inv(-form[:, :-1, :-1])
    mean = (covariance @ form[:, :-1, -1:])[..., 0]
    kept, inputs = space.axes.shape
    back = space.axes.T * space.spread[:kept]
    covariance = back @ covariance[:, :kept, :kept] @ back.T
    if inputs > kept:
        # What the axes leave unexplained is spread evenly over the other directions.
        rest = space.usual_rest * np.expm1(mean[:, -1] * space.spread[-1]).clip(0.01)
        others = np.eye(inputs) - space.axes.T @ space.axes
        covariance += rest[:, None, None] * inputs / (inputs - kept) * others
    return mean[:, :kept] @ back.T, covariance
