"""Weigh the redshifts drawn from the templates against the labels."""

import numpy as np

from annzplus.arrays import Array
from annzplus.model.adaptation.ratio import resampled
from annzplus.model.teaching.taught import Drawn
from annzplus.templates.fit import TemplateFit

TRAINING_ROWS, CHECKING_ROWS, MARKED_ROWS = 90_000, 12_000, 40_000
# In training the templates are worth this many labels, and half as many once there are PLENTY.
WORTH, PLENTY = 600, 1500
# That is for this spread in ln(1 + z). A wider one takes more labels to cover.
USUAL_SPREAD = 0.25
# Their widths are less certain than their redshifts, so in calibration they are worth fewer.
CHECKING_WORTH = 60
# Their worth halves if they miss this share of the known redshifts, and then falls steeply.
TOLERATED = 0.12
# No label counts for more than this many typical ones.
HEAVIEST = 8


def weigh(fit: TemplateFit, fitted: Array, label_weight: Array) -> tuple[Drawn, Drawn, Drawn]:
    """The drawn redshifts for training, for calibration, and for the marked rows.

    `fitted` marks the labelled rows that were the first rows of the fit, in order, and
    `label_weight` is the weight that each labelled row came with.
    """
    rng = np.random.default_rng(0)
    trust = 1 / (1 + (fit.summary["missed"] / TOLERATED) ** 4)

    def drawn(worth: float, count: int) -> Drawn:
        taught, labels = fair_weights(fit, worth * trust)
        weight = np.full(len(fitted), np.nan)
        weight[fitted] = labels[: fitted.sum()]
        typical = np.nanmedian(weight) if np.isfinite(weight).any() else len(fit.rows) / worth
        weight = np.nan_to_num(weight, nan=typical).clip(0, HEAVIEST * typical)
        weight *= label_weight / max(label_weight.sum(), 1e-300) * len(fitted)
        return _drawn(fit, taught, count, rng, weight / (weight.sum() + taught.sum()))

    breadth = np.clip((np.log1p(fit.redshifts).std() / USUAL_SPREAD) ** 2, 0.5, 5)
    training = drawn(WORTH * breadth / (1 + fitted.sum() / PLENTY), TRAINING_ROWS)
    checking = drawn(CHECKING_WORTH, CHECKING_ROWS)
    marked = _drawn(fit, fit.chance, MARKED_ROWS, rng, np.empty(0))
    return training, checking, marked


def fair_weights(fit: TemplateFit, worth: float) -> tuple[Array, Array]:
    """Weights for the (galaxies, draws) of the templates and for the labels, in one fair sample.

    Each row is weighted by its importance over the summed importance of all the rows that are
    expected at its redshift and photometry: the balance heuristic of Veach & Guibas (1995). A label
    is so important that `worth` of them match all the drawn rows.
    """
    importance, (unlabelled, simulated) = len(fit.rows) / worth, fit.density

    def expected(share: Array) -> Array:
        return np.asarray(importance * share + unlabelled * (1 - share) + simulated + 1e-9)

    return fit.chance / expected(fit.share), importance / expected(fit.labelled_share)


def _drawn(
    fit: TemplateFit, weight: Array, count: int, rng: np.random.Generator, label_weight: Array
) -> Drawn:
    # Draws are in order of redshift, which must not decide which of them are picked.
    order = rng.permuted(np.arange(weight.size).reshape(weight.shape), axis=1).ravel()
    picked = np.sort(order[resampled(weight.ravel()[order], count, rng)])
    return Drawn(picked // weight.shape[1], fit.redshifts.ravel()[picked], label_weight)
