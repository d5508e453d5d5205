"""Turn labelled rows into rows like a target's: dim some, add its noise, and weight them.

How much of each is done follows from how the two catalogues' photometry differs. A target that
looks like the training set changes nothing.
"""

from dataclasses import dataclass, replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import UNOBSERVED, Measurements
from annzplus.model.adaptation.dimming import Conditions, brightness_of
from annzplus.model.adaptation.ratio import FIT_ROWS, fit_ratio, tempered
from annzplus.model.dataset import Dataset

# A row's flux falls by at most this many e-folds, which is two magnitudes.
MOST_FADING = 1.8
# The share of rows to dim, for each share of the target that is too faint for the training set.
DIMMING_GAIN, MOST_DIMMED = 1.3, 0.7
# A target's errors count as larger only beyond this factor.
NOISIER = 1.1


@dataclass(frozen=True)
class Adaptation:
    """What a target's photometry fixes.

    weight:   a factor on each labelled row's weight in training.
    dimmed:   the share of rows to dim.
    renoised: the share of the others that get the target's noise.
    gapped:   the share that get its gaps.
    """

    conditions: Conditions
    weight: Array
    dimmed: float
    renoised: float
    gapped: float

    def draw(self, labelled: Dataset, rng: np.random.Generator) -> tuple[Dataset, Array]:
        """A fresh version of the rows to learn from, and by how many e-folds each was dimmed.

        A network is told that, so that it keeps the real link between magnitude and redshift.
        """
        own = brightness_of(labelled.measurements, self.conditions.noise)
        seen = self.conditions.brightness
        # A row takes the brightness of a target galaxy that is fainter and within its reach.
        low, high = np.searchsorted(seen, [own - MOST_FADING, own])
        chosen = (low + rng.random(len(own)) * (high - low)).astype(int).clip(0, len(seen) - 1)
        fading = (own - seen[chosen]).clip(0, MOST_FADING) * (rng.random(len(own)) < self.dimmed)
        measurements = self._observed(labelled.measurements, fading, rng)
        # A mass or a luminosity would not hold for the dimmed galaxy.
        outputs = np.where(fading > 0, np.nan, labelled.outputs)
        return replace(labelled, measurements=measurements, outputs=outputs), fading

    def renoise(self, labelled: Dataset) -> Dataset:
        """The rows at their own brightness, with the target's noise and gaps where it has more.

        Held-out rows get this. If they were dimmed, calibration would take their low redshifts
        for those of faint galaxies.
        """
        fading, rng = np.zeros(len(labelled)), np.random.default_rng(0)
        return replace(labelled, measurements=self._observed(labelled.measurements, fading, rng))

    def note(self) -> str:
        weighted = " Rows were weighted towards the target." * bool(np.ptp(self.weight))
        return (
            f"It was adapted to its target: in each epoch {self.dimmed:.0%} of the rows were "
            f"dimmed, and {self.renoised:.0%} of the others took the target's noise.{weighted}"
        )

    def _observed(
        self, given: Measurements, fading: Array, rng: np.random.Generator
    ) -> Measurements:
        lot = rng.random(len(fading))
        noisy = (fading > 0) | (lot < self.renoised)
        rows = np.flatnonzero(noisy | (lot < self.gapped))
        whole, part = given.take(np.arange(len(given))), given.take(rows)
        part = self.conditions.observe(part, fading[rows], noisy[rows], rng)
        for name in ("value", "error", "state"):
            getattr(whole, name)[:, rows] = getattr(part, name)
        return whole


def fit_adaptation(labelled: Dataset, target: Measurements) -> Adaptation | None:
    """The adaptation to a target, or None if it cannot be told from the real labelled rows."""
    rng = np.random.default_rng(0)
    real = labelled.take(rng.permutation(np.flatnonzero(~labelled.simulated))[:FIT_ROWS])
    source, conditions = real.measurements, Conditions.fit(target)
    noise = conditions.noise
    too_faint = _lead(brightness_of(source, noise), brightness_of(target, noise))
    dimmed = min(DIMMING_GAIN * too_faint, MOST_DIMMED)
    pairs = zip(noise.excess(target) / NOISIER, noise.excess(source), strict=True)
    renoised = max((_lead(*pair) for pair in pairs), default=0)
    gaps = [(rows.state == UNOBSERVED).astype(float) for rows in (target, source)]
    more_gaps = np.array([_lead(*pair) for pair in zip(*gaps, strict=True)])
    # The training rows have gaps of their own, so they borrow only in bands that have too few.
    conditions = replace(conditions, gaps=conditions.gaps & (more_gaps > 0)[:, None])
    gapped = float(np.max(more_gaps / gaps[0].mean(axis=1).clip(1e-9), initial=0))
    unweighted = Adaptation(conditions, np.ones(len(labelled)), dimmed, renoised, gapped)
    ratio = fit_ratio(unweighted.renoise(real).measurements, target, real.weight)
    if not (dimmed or renoised or gapped or ratio.separation):
        return None
    # Where dimming can fill the gap, weights would only overfit the few real rows in it.
    weight = tempered(ratio(labelled.measurements)) ** (1 - dimmed / MOST_DIMMED)
    return replace(unweighted, weight=weight)


def _lead(high: Array, low: Array) -> float:
    """The share of `high` that would have to fall to match `low`, or 0 if chance explains it.

    This is the one-sided Kolmogorov-Smirnov distance. NaN is left out.
    """
    high, low = (np.sort(values[~np.isnan(values)]) for values in (high, low))
    if not (len(high) and len(low)):
        return 0.0
    shares = [np.searchsorted(values, low, side="right") / len(values) for values in (low, high)]
    lead = float(np.max(shares[0] - shares[1]))
    return lead if lead > 2 * np.sqrt(1 / len(high) + 1 / len(low)) else 0.0
