"""The older fits that Collister & Lahav (2004, table 1) compare with, after Csabai et al. (2003).

`polynomial` is one quadratic in the magnitudes. `kd_tree` halves the training set again and again
in colour, and fits a quadratic in each cell. The validation rows choose how far to go.
"""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.model.dataset import Dataset
from annzplus.model.magnitudes import fit_scaling

# With more inputs than this, the products are of their leading principal components.
MOST_CROSSED = 12
RIDGES = (1e-6, 1e-4, 1e-2, 1e-1, 1.0)
BLOCK, FEWEST_TRAINED = 20_000, 10


def _terms(inputs: Array) -> Array:
    """The (terms, rows) constant, linear and quadratic terms of principal components."""
    crossed = inputs[-MOST_CROSSED:]
    first, second = np.triu_indices(len(crossed))
    return np.concatenate([np.ones((1, inputs.shape[1])), inputs, crossed[first] * crossed[second]])


def _blocks(rows: Array) -> Iterator[Array]:
    return (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))


def _quadratic(inputs: Array, redshift: Array, train: Array, rows: Array, held: bool) -> Array:
    """The (ridges, rows) estimates of a quadratic that is fitted to the rows `train`.

    A quadratic runs away beyond its training rows, so its estimates are kept within their range,
    and so are its inputs if `held`.
    """
    low, centre, high = np.quantile(inputs[:, train], [0.002, 0.5, 0.998], axis=1)[..., None]

    def terms_of(block: Array) -> Array:
        return _terms((inputs[:, block].clip(low, high) if held else inputs[:, block]) - centre)

    size = len(_terms(centre))
    gram, moment = np.zeros((size, size)), np.zeros(size)
    for block in _blocks(train):
        terms = terms_of(block)
        gram += terms @ terms.T
        moment += terms @ redshift[block]
    penalty = np.diag(np.arange(size) > 0)
    weights = np.array([np.linalg.solve(gram + ridge * penalty, moment) for ridge in RIDGES])
    parts = [weights @ terms_of(block) for block in _blocks(rows)]
    estimates = np.concatenate([np.empty((len(RIDGES), 0)), *parts], axis=1)
    return estimates.clip(redshift[train].min(), redshift[train].max())


def _halves(colours: Array, train: Array, rows: Array) -> list[tuple[Array, Array]]:
    """Split a cell at the median of the colour in which its training rows spread the most."""
    colour = colours[colours[:, train].std(axis=1).argmax()]
    lower = colour <= np.median(colour[train])
    halves = [(train[side[train]], rows[side[rows]]) for side in (lower, ~lower)]
    return halves if all(len(half) for half, _ in halves) else [(train, rows)]


def fit_classical(method: str, labelled: Dataset, others: Measurements) -> tuple[Array, str]:
    """Estimates for `others`, and a sentence on the fit."""
    labelled = labelled.take(np.isfinite(labelled.redshift))
    train, valid = np.flatnonzero(~labelled.valid), np.flatnonzero(labelled.valid)
    if len(train) < FEWEST_TRAINED or not len(valid):
        return np.full(len(others), np.nan), "there are too few known redshifts to fit it."
    features = fit_scaling(labelled.measurements.take(train))
    inputs = np.hstack([features.standardise(one)[0] for one in (labelled.measurements, others)])
    bands = len(others.value)
    magnitudes = inputs[:bands] * features.scale[:bands, None]
    colours = np.diff(magnitudes, axis=0) if bands > 1 else magnitudes
    inputs = np.linalg.eigh(np.atleast_2d(np.cov(inputs[:, train])))[1].T @ inputs
    wanted = np.concatenate([valid, np.arange(len(labelled.valid), inputs.shape[1])])
    cells, best = [(train, wanted)], (np.inf, np.empty(0), 0)
    fewest = 2 * len(_terms(inputs[:, :1]))
    while True:
        for held in (False, True):
            estimates = np.empty((len(RIDGES), inputs.shape[1]))
            for fitted, rows in cells:
                estimates[:, rows] = _quadratic(inputs, labelled.redshift, fitted, rows, held)
            errors = np.mean((estimates[:, valid] - labelled.redshift[valid]) ** 2, axis=1)
            if errors.min() < best[0]:
                best = errors.min(), estimates[errors.argmin(), wanted], len(cells)
        if method == "polynomial" or len(train) < 2 * len(cells) * fewest or len(cells) >= 1024:
            break
        if len(finer := [half for cell in cells for half in _halves(colours, *cell)]) == len(cells):
            break
        cells = finer
    _, z_phot, count = best
    where = f" in each of {count} colour cells" if count > 1 else ""
    note = (
        f"a quadratic in the inputs{where}, fitted to the train rows and tuned on the valid rows."
    )
    return np.where(others.usable, z_phot[len(valid) :], np.nan), note
