"""The part of a survey that the labels lack at a given magnitude, and where it may lie.

Labels that are only brighter than the survey can be reweighted to it. But if the survey has other
colours at the same magnitude, the labels may have been selected by redshift. Then the galaxies
that they lack can be in any bin, and no flag or weight finds them.
"""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.evaluation.nz.settings import NzSettings
from annzplus.evaluation.nz.sums import COMPARED_ROWS, subsample
from annzplus.model.committee import Committee
from annzplus.model.coverage.depth import added_noise
from annzplus.model.coverage.selection import RARER, left_over
from annzplus.model.held_out_redshifts import (
    CELLS,
    PRINCIPAL_COMPONENTS,
    QUANTILES,
    HeldOutRedshifts,
    cells_of,
)

FEWEST_ROWS, NEWTON_STEPS = 50, 7
# The prior precision of the step in log-odds from one cell to the next: loose along a magnitude,
# which must explain all that it can, and tight along the rest, so that neighbours pool their rows.
LOOSE, TIGHT = 0.3, 10.0


@dataclass(frozen=True)
class Lacking:
    """A `share` of the survey, whose mean redshift is `centre` ± `reach`, at least `width` wide."""

    share: float
    centre: float
    reach: float
    width: float

    def add_to(self, draws: Array, z: Array, flagged: Array) -> None:
        """Mix it into (draws, bins, len(z)) curves, at one redshift for all the bins of a draw.

        Each bin's `flagged` share counts as lacking too.
        """
        rng = np.random.default_rng(1)
        centres = rng.normal(self.centre, self.reach, len(draws)).clip(0, z[-1])
        for curves, centre in zip(draws, centres, strict=True):
            width = max(self.width, abs(centre - self.centre), z[1])
            curve = np.exp(-0.5 * ((z - centre) / width) ** 2)
            # Nothing tells which bins hold them: often a bin has almost none, and seldom many.
            share = ((flagged + self.share) * rng.chisquare(1, len(curves))).clip(0, 1)
            curves += share[:, None] * (np.outer(curves.sum(axis=1), curve / curve.sum()) - curves)


def find_lacking(
    committee: Committee, held: HeldOutRedshifts, sums: Arrays, settings: NzSettings
) -> Lacking | None:
    """What the held-out rows lack of the survey, if that is beyond chance."""
    rows = np.flatnonzero(held.weight > 0)
    rows = rows[:: len(rows) // COMPARED_ROWS + 1]
    if min(len(rows), len(sums["survey_z_phot"])) < FEWEST_ROWS:
        return None
    z_phot = np.append(held.steps[0, rows], sums["survey_z_phot"])[None]
    surveyed, weight = np.arange(z_phot.size) >= len(rows), np.ones(z_phot.size)
    weight[~surveyed] = held.weight[rows] / held.weight[rows].mean()
    components = min(PRINCIPAL_COMPONENTS, len(committee.coverage.space.spread))
    z_err, colours, magnitudes = np.split(
        np.hstack([held.cells[:, rows], sums["survey_cells"]]), [1, 1 + components]
    )
    bounds = np.quantile(z_phot[:, ~surveyed], QUANTILES, axis=1).T
    others = [colours, cells_of(bounds, z_phot)]
    if not _noisier(committee, sums):
        # Only the largest tenth, as single members and their committee differ a little in `z_err`.
        others.append(z_err.clip(QUANTILES.index(0.9)))
    # Where no magnitudes are stored, the first principal component is the nearest thing.
    magnitudes = magnitudes if len(magnitudes) else colours[:1]
    share = lacking_share(magnitudes, np.vstack(others), surveyed, weight, held.patch[rows])
    if share < settings.least:
        return None
    true = held.redshifts[2]
    mean = float(np.average(true, weights=held.weight))
    width = float(np.sqrt(np.average((true - mean) ** 2, weights=held.weight)))
    share = min(settings.unseen + settings.per_seen * share, 1)
    return Lacking(share, mean, settings.reach * width, width)


def lacking_share(
    magnitudes: Array, others: Array, surveyed: Array, weight: Array, patch: Array | None = None
) -> float:
    """A lower limit on the share of the `surveyed` rows that the rest lack at their magnitudes.

    `magnitudes` and `others` are (features, rows) cells. `patch` is that of each row of the rest.
    """
    plain, full = (_log_odds(magnitudes, some, surveyed, weight) for some in (others[:0], others))
    sign, score = np.where(surveyed, 1, -1), full - plain
    if weight @ (np.logaddexp(0, -sign * plain) - np.logaddexp(0, -sign * full)) <= 0:
        # The other features do not help to tell the catalogues apart.
        return 0.0
    # These give both catalogues the same magnitudes.
    weight = weight / (1 + np.exp(sign * plain))

    def beyond(score: Array, own: Array, other: Array, times: float) -> float:
        return left_over(score[own], score[other], times, weight[own], weight[other])

    if beyond(-score, surveyed, ~surveyed, RARER + 1) > 0:
        # The survey is a part of what the labels cover, so it outnumbers them wherever it lies.
        inside = score >= np.quantile(score[surveyed], 0.2)
        return beyond(score, inside & ~surveyed, inside & surveyed, RARER)
    return left_over(
        score[~surveyed], score[surveyed], 1, weight[~surveyed], weight[surveyed], patch
    )


def _noisier(committee: Committee, sums: Arrays) -> bool:
    """Whether a third of the rows have errors as large as the largest tenth of the labels'."""
    coverage, rows = committee.coverage, subsample(committee, sums)
    if coverage.depth is None:
        return True
    with np.errstate(all="ignore"):
        noise = added_noise(coverage.depth.excess(rows, coverage.space.standardise(rows)))
    return bool(np.count_nonzero(noise) > len(rows) / 3)


def _log_odds(magnitudes: Array, others: Array, surveyed: Array, weight: Array) -> Array:
    """Of each row's being the survey's, by a leave-one-out logistic regression on the cells."""
    cells = np.vstack([magnitudes, others])
    above = (cells[:, None] > np.arange(CELLS - 1)[:, None]).reshape(-1, len(weight))
    terms: Array = np.vstack([np.ones(len(weight)), above])
    prior = np.where(np.arange(len(terms)) <= len(magnitudes) * (CELLS - 1), LOOSE, TIGHT)
    slopes = np.zeros(len(terms))
    for _ in range(NEWTON_STEPS):
        odds = slopes @ terms
        chance = 0.5 + 0.5 * np.tanh(odds / 2)
        residual, variance = weight * (surveyed - chance), weight * chance * (1 - chance)
        covariance = np.linalg.inv(terms * variance @ terms.T + np.diag(prior))
        slopes += covariance @ (terms @ residual - prior * slopes)
    leverage = (covariance @ terms * terms).sum(axis=0)
    return np.asarray(odds - leverage * residual / (1 - leverage * variance))
