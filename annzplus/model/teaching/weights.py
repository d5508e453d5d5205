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
    reliability = 1 / (1 + (fit.summary["missed"] / settings.tolerated_misses) ** 4)
    of_simulated = min(settings.simulated_worth / max(fit.flux.shape[1], 1), 1)

    def counting_as(labels: float, rows: int) -> Drawn:
        of_draws, of_fitted = fair_weights(fit, labels * reliability, of_simulated)
        weight = np.full(len(fitted), np.nan)
        weight[fitted] = of_fitted[: fitted.sum()]
        # Labels that the templates were not fitted to get the typical weight.
        typical = np.nanmedian(weight) if np.isfinite(weight).any() else len(fit.rows) / labels
        weight = np.nan_to_num(weight, nan=typical).clip(0, settings.heaviest_label * typical)
        weight *= label_weight / max(label_weight.sum(), 1e-300) * len(fitted)
        return _drawn(fit, of_draws, rows, rng, weight / (weight.sum() + of_draws.sum()))

    variance = np.log1p(fit.redshifts).var() / settings.usual_spread**2
    labels = settings.training_labels * np.clip(variance, *settings.spread_factors)
    labels /= 1 + fitted.sum() / settings.many_labels
    return (
        counting_as(labels, settings.training_rows),
        counting_as(settings.calibration_labels, settings.calibration_rows),
        _drawn(fit, fit.chance, settings.marked_rows, rng, np.empty(0)),
    )


def fair_weights(fit: TemplateFit, labels: float, of_simulated: float = 1) -> tuple[Array, Array]:
    """Weights for the (galaxies, draws) of the templates and for the labels, in one fair sample.

    Each row is weighted by its importance over the summed importance of all the rows that are
    expected at its redshift and photometry: the balance heuristic of Veach & Guibas (1995). A label
    has the importance at which all the drawn rows together count as that many `labels`. That of
    an unlabelled galaxy is 1, and that of a simulated one `of_simulated`.
    """
    real = len(fit.rows) - fit.flux.shape[-1]
    own = np.where(np.arange(len(fit.rows)) < real, 1, of_simulated)
    importance, (unlabelled, simulated) = own.sum() / labels, fit.density * [1, of_simulated]

    def expected(share: Array) -> Array:
        return np.asarray(importance * share + unlabelled * (1 - share) + simulated + 1e-9)

    drawn = own[:, None] * fit.chance / expected(fit.share)
    return drawn, importance / expected(fit.labelled_share)


def _drawn(
    fit: TemplateFit, weight: Array, count: int, rng: np.random.Generator, label_weight: Array
) -> Drawn:
    # Draws are in order of redshift, which must not decide which of them are picked.
    order = rng.permuted(np.arange(weight.size).reshape(weight.shape), axis=1).ravel()
    picked = np.sort(order[resampled(weight.ravel()[order], count, rng)])
    return Drawn(picked // weight.shape[1], fit.redshifts.ravel()[picked], label_weight)
