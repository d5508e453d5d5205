"""Weigh the redshifts drawn from the templates against the labels."""

import numpy as np

from annzplus.arrays import Array
from annzplus.model.adaptation.ratio import resampled
from annzplus.model.teaching.settings import TEACHING, TeachingSettings
from annzplus.model.teaching.taught import Drawn
from annzplus.templates.fit import TemplateFit


def weigh(
    fit: TemplateFit,
    fitted: Array,
    label_weight: Array,
    settings: TeachingSettings = TEACHING,
) -> tuple[Drawn, Drawn, Drawn]:
    """The drawn redshifts for training, for calibration, and for the marked rows.

    `fitted` marks the labelled rows that were the first rows of the fit, in order, and
    `label_weight` is the weight that each labelled row came with.
    """
    rng = np.random.default_rng(0)
    trust = 1 / (1 + (fit.summary["missed"] / settings.tolerated_misses) ** 4)

    def drawn(worth: float, count: int) -> Drawn:
        taught, labels = fair_weights(fit, worth * trust)
        weight = np.full(len(fitted), np.nan)
        weight[fitted] = labels[: fitted.sum()]
        typical = np.nanmedian(weight) if np.isfinite(weight).any() else len(fit.rows) / worth
        weight = np.nan_to_num(weight, nan=typical).clip(0, settings.heaviest_label * typical)
        weight *= label_weight / max(label_weight.sum(), 1e-300) * len(fitted)
        return _drawn(fit, taught, count, rng, weight / (weight.sum() + taught.sum()))

    breadth = np.clip(
        (np.log1p(fit.redshifts).std() / settings.usual_spread) ** 2, *settings.spread_factors
    )
    training = drawn(
        settings.training_labels * breadth / (1 + fitted.sum() / settings.many_labels),
        settings.training_rows,
    )
    checking = drawn(settings.calibration_labels, settings.calibration_rows)
    marked = _drawn(fit, fit.chance, settings.marked_rows, rng, np.empty(0))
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
