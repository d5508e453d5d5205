"""A catalogue's own zero points against a committee's templates."""

from dataclasses import replace

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.fluxes import POGSON, ab_fluxes
from annzplus.catalogue.measurements import Measurements
from annzplus.model.teaching.record import TemplateRecord
from annzplus.nn.threads import one_thread
from annzplus.templates.learning import learn_zero_points
from annzplus.templates.models import REDSHIFTS
from annzplus.templates.photometry import prepare
from annzplus.templates.restoring import restored
from annzplus.templates.templates import refined

# Only the zero points are free, so fewer models will do than in the whole fit.
CANDIDATES = 24_000


def zero_points(
    record: TemplateRecord, bands: tuple[str, ...], galaxies: Measurements, redshift: Array
) -> Array:
    """The (2, bands) zero points of these galaxies and of the training sample, in magnitudes.

    They are positive where a band is fainter than the templates, and NaN where it is not fitted.
    An offset that all bands share cannot be told from luminosity, so their median is taken out.
    """
    state, found = record.state, np.full((2, len(bands)), np.nan)
    assert state and record.ab_offset is not None
    fitted, pivot = np.array([bands.index(band) for band in state.bands]), found[0].copy()
    pivot[fitted] = [curve.pivot for curve in state.curves]
    flux, error = (values[fitted].T for values in ab_fluxes(galaxies, pivot, record.ab_offset))
    rows, judged = (flux > 0).any(axis=1), state.usable & (flux > 0).any(axis=0)
    if not judged.any():
        return found
    centres = np.array([curve.centre for curve in state.curves])
    fluxes = prepare(flux[rows], error[rows], centres, state.band_weight, state.depth)
    rng, known = np.random.default_rng(0), np.log1p(redshift[rows].clip(0, REDSHIFTS[-1]))
    with one_thread():
        settings = replace(state.settings, final_candidates=CANDIDATES)
        trained = refined(replace(restored(state), settings=settings), rng)
        own = learn_zero_points(trained, fluxes.only(state.usable), known, rng)
    ours, theirs = (-POGSON * one.parameters.zero_point for one in (own, trained))
    theirs -= np.median(theirs)
    ours -= np.median((ours - theirs)[judged])
    found[:, fitted[judged]] = ours[judged], theirs[judged]
    return found
