"""The prediction columns, found from the components themselves."""

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.model.density import Mixture
from annzplus.nn.heads import total

_FOUND = ("z_median", "z_low95", "z_low68", "z_high68", "z_high95", "z_mode", "z_phot", "odds")
_COLUMNS = ("z_median", "z_mode", "z_low68", "z_high68", "z_low95", "z_high95", "odds")


def summarise(density: Mixture, members: int) -> Arrays:
    """The columns of a committee whose `members` each have an equal run of the components."""
    # Imported here, because a member's job need not wait for numba.
    from annzplus.model.mixture.searches import LANES, search
    from annzplus.model.mixture.second_peak import second_peak

    # The inverse of each component's share above zero. That part's mean follows from a softplus.
    whole = 1 + np.exp((-2 * density.rate * density.location).clip(-30, 0))
    centre = whole * (density.location + np.log(whole) / (2 * density.rate))
    mean = total(density.share * centre)
    parts = density.location, density.rate, density.share, centre, whole, mean[None]
    found = np.empty((len(_FOUND), -(-len(mean) // LANES) * LANES), np.float32)
    search(_single(parts), members, found)
    named = dict(zip(_FOUND, found[:, : len(mean)] + 0 * mean, strict=True))
    second = np.full((2, len(mean)), np.nan, np.float32)
    second_peak(_single((*parts[:3], whole, named["z_phot"][None])), members, second)
    first = {"z_phot": named["z_phot"], "z_err": (named["z_high68"] - named["z_low68"]) / 2}
    last = {"z_second": second[0], "p_second": second[1]}
    return first | {"z_mean": mean} | {name: named[name] for name in _COLUMNS} | last


def _single(parts: tuple[Array, ...]) -> tuple[Array, ...]:
    return tuple(np.ascontiguousarray(part, np.float32) for part in parts)


def quantiles(density: Mixture, levels: Array) -> Array:
    """The (rows, levels) redshifts at rising `levels` of each row's distribution."""
    from annzplus.model.mixture.searches import LANES, search_quantiles

    parts = density.weight, density.location, density.rate
    found = np.empty((len(levels), -(-len(density) // LANES) * LANES), np.float32)
    search_quantiles(_single(parts), levels.astype(np.float32), found)
    return found[:, : len(density)].T.astype(float, order="C")
