"""Which column holds which other's errors, by their names and by their numbers."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy.stats import rankdata

from annzplus.inspect import names
from annzplus.inspect.names import Reading, reading
from annzplus.inspect.profile import Profile

# The rank correlation at which the numbers alone pair two columns.
TIED = 0.5


def like_magnitudes(column: Profile) -> bool:
    """Magnitudes lie in a narrow range far from zero, and fluxes do not."""
    values = column.measured[np.isfinite(column.measured)]
    if not len(values):
        return False
    low, high = np.quantile(values, [0.1, 0.8])
    return bool(8 < low <= high < min(35, 1.6 * low))


def errors_of(columns: list[Profile]) -> dict[Profile, Profile]:
    """Each column's errors. The surer ways to tell come first."""
    columns = [c for c in columns if c.type != "text" and names.may_be_photometry(c.name)]
    found: dict[Profile, Profile] = {}
    by_letters, by_reading = defaultdict(list), {reading(c.name): c for c in reversed(columns)}
    for column in columns:
        by_letters[names.letters(column.name)].append(column)
    for error in columns:
        named = [value for text in names.without_mark(error.name) for value in by_letters[text]]
        fitting = [value for value in named if value not in found and _could_be(value, error)]
        if fitting:
            # A band z and a redshift Z may both be there.
            found[max(fitting, key=lambda value: _correlation(value, error))] = error
    spoken_for = {error: value for value, error in found.items()}
    for value in columns:
        role, kind, aperture, band = reading(value.name)
        ways = [(kind, aperture), (None, aperture), (None, "")]
        if aperture in ("", "dered") and kind != "flux":
            ways += [("magnitude", "")]
        for way in ways if role == "value" and value not in found else ():
            if not (partner := by_reading.get(Reading("error", *way, band))):
                continue
            # Corrected magnitudes share the errors of the raw ones, but never those of a redshift.
            owner = spoken_for.get(partner)
            free = owner is None or (like_magnitudes(owner) and like_magnitudes(value))
            if free and _could_be(value, partner):
                found[value] = partner
                break
    for value, error in pairwise(columns):
        unpaired = not {value, error} & {*found, *found.values()}
        if unpaired and _only_errors_could_be(value, error):
            found[value] = error
    return found


def _could_be(value: Profile, error: Profile) -> bool:
    """Whether the numbers leave the pair possible."""
    if np.isnan(error.median) or np.isnan(value.median):
        return True
    if names.holds_inverse_variance(error.name):
        return error.median >= 0
    # No error falls as its flux or its magnitude rises.
    if error.median < 0 or _correlation(value, error) < -TIED:
        return False
    if like_magnitudes(value):
        return error.median < value.median / 2
    return reading(error.name).role == "error" or not like_magnitudes(error)


def _only_errors_could_be(value: Profile, error: Profile) -> bool:
    """For neighbours whose names do not tell: positive, smaller, and rising with the value."""
    ours, theirs = reading(value.name), reading(error.name)
    other_band = theirs.kind is not None or theirs.filters not in ([], ours.filters)
    if names.REDSHIFT.fullmatch(error.name.lower()) or (other_band and theirs.role != "error"):
        return False
    small = error.median < (0.7 if like_magnitudes(value) else value.median / 2)
    return error.varies and error.low > 0 and small and _correlation(value, error) > TIED


def _correlation(first: Profile, second: Profile) -> float:
    """Spearman's, less two standard errors towards zero."""
    both = np.array([first.measured, second.measured])
    both = both[:, np.isfinite(both).all(axis=0)]
    if both.shape[1] < 5 or not np.ptp(both, axis=1).all():
        return 0.0
    found = float(np.corrcoef(rankdata(both, axis=1))[0, 1])
    doubt = 2 * (1 - found**2) / np.sqrt(both.shape[1])
    return float(np.sign(found) * max(abs(found) - doubt, 0))
