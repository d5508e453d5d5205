"""What each class is: a galaxy, another kind of object with redshifts, or one with none.

This is decided once for a sample, from the config, the classes' names and their rows.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.placeholders import NEAR_ZERO
from annzplus.errors import UserError, suggest

# In place of a class's index: the class is unknown, or is known only to be one of the galaxies'.
UNKNOWN, ANY_GALAXY = -1, -2
# The class of redshifts that come with none, where no other class is of galaxies.
IMPLIED = "galaxy"
# A density needs this many redshifts, in this fraction of the share of rows that the best-covered
# class has. A smaller fraction is more likely the few false redshifts among stars.
FEWEST_REDSHIFTS, SMALLEST_SHARE = 5, 0.1
# A class of unknown name is of galaxies if its median 1 + z is within this factor of theirs.
FARTHEST = 1.5
_GALAXY = (
    r"galax|star.?(burst|form)|quiescent|passive|elliptical|spiral|\b(gal|bgs|lrg|elg|lbg|lae)s?\b"
)
_QUASAR = r"quasar|qso|\bagn|blazar"
_STAR = r"\b(stars?|stellar|wd|bhb|mws)\b|(white|brown|\b[mlt]).?dwarf"


@dataclass(frozen=True)
class ClassRoles:
    """The classes' names, and indices into them. Without classes, all rows are of class 0.

    with_redshifts: the classes that have a density.
    galaxies:       those that the templates describe.
    implied:        that of the rows with a redshift and no class, or UNKNOWN.
    """

    names: tuple[Any, ...] = ()
    with_redshifts: tuple[int, ...] = (0,)
    galaxies: tuple[int, ...] = (0,)
    implied: int = UNKNOWN

    def applied(self, classes: Array, redshift: Array) -> tuple[Array, Array]:
        """The rows' classes, and their redshifts without those that belong to no density."""
        if not self.names:
            return classes, np.where(redshift > 0, redshift, np.nan)
        unclassed = (classes == UNKNOWN) & (redshift > NEAR_ZERO) & bool(self.with_redshifts)
        kept = np.isin(classes, self.with_redshifts) & (redshift > 0) | unclassed
        classes = np.where(unclassed, self.implied, classes).astype(np.int16)
        return classes, np.where(kept, redshift, np.nan)

    def possible(self, classes: Array) -> Array:
        """(classes, rows) ones for a row's class, or for each that it may be of, if known."""
        each = np.arange(len(self.names))[:, None]
        of_galaxies = np.isin(each, self.galaxies) & (classes == ANY_GALAXY)
        return np.asarray((each == classes) | of_galaxies, np.float32)

    def densities_of(self, classes: Array) -> Array:
        """(densities, rows) whether a row's redshift may belong to each density."""
        if not self.names:
            return np.ones((1, len(classes)), bool)
        return np.asarray(
            self.possible(classes)[list(self.with_redshifts)] + (classes == UNKNOWN) > 0
        )

    def note(self) -> str:
        """A sentence that states the roles."""
        densities = self.with_redshifts
        kinds = {
            "galaxies": [at for at in densities if at in self.galaxies],
            "other objects with redshifts": [at for at in densities if at not in self.galaxies],
            "objects with no redshift": [
                at for at in range(len(self.names)) if at not in densities
            ],
        }
        listed = "; ".join(
            f"{', '.join(str(self.names[at]) for at in found)} as {kind}"
            for kind, found in kinds.items()
            if found
        )
        implied = f" Redshifts with no class count as {IMPLIED}." * (self.implied != UNKNOWN)
        return (
            f"The classes are taken to be: {listed}.{implied} `galaxy_classes` and "
            "`star_classes` change that."
        )


def decide_roles(
    names: tuple[Any, ...],
    classes: Array,
    redshift: Array,
    *,
    galaxy_classes: Sequence[str] | None = None,
    star_classes: Sequence[str] | None = None,
    templates: bool = False,
) -> ClassRoles:
    """The roles, from each row's index in `names` and its redshift as the catalogue gives it.

    With `templates`, a class of galaxies has a density even if it has no redshifts.
    """
    galaxies = _listed("galaxy_classes", galaxy_classes, names)
    stars = _listed("star_classes", star_classes, names)
    quasars = _named(_QUASAR, names) - _named(_GALAXY, names) - galaxies
    if galaxy_classes is None:
        galaxies = _named(_GALAXY, names) - stars
    if star_classes is None:
        stars = _named(_STAR, names) - _named(_GALAXY, names) - galaxies

    own = {at: redshift[classes == at] for at in range(len(names)) if at not in stars}
    share = {at: np.mean(z > NEAR_ZERO) for at, z in own.items()}
    needed = SMALLEST_SHARE * max(share.values(), default=0) * (star_classes is None)
    medians = {
        at: np.nanmedian(z)
        for at, z in own.items()
        if np.sum(z > NEAR_ZERO) >= FEWEST_REDSHIFTS
        and np.nanmedian(z) > NEAR_ZERO
        and (share[at] >= needed or at in galaxies | quasars)
    }
    if galaxy_classes is None:
        others = {at: z for at, z in medians.items() if at not in quasars}
        nearest = min(others.values(), default=0)
        galaxies |= {at for at, z in others.items() if 1 + z <= FARTHEST * (1 + nearest)}

    with_redshifts, implied = {*medians}, UNKNOWN
    unclassed = np.sum((classes == UNKNOWN) & (redshift > NEAR_ZERO)) >= FEWEST_REDSHIFTS
    if unclassed and not galaxies:
        implied, names = len(names), (*map(str, names), IMPLIED)
        galaxies = {implied}
    if templates or (unclassed and not galaxies & with_redshifts):
        with_redshifts |= galaxies
    return ClassRoles(names, tuple(sorted(with_redshifts)), tuple(sorted(galaxies)), implied)


def _named(pattern: str, names: tuple[Any, ...]) -> set[int]:
    words = (re.sub(r"[_\d]", " ", str(name)) for name in names)
    return {at for at, word in enumerate(words) if re.search(pattern, word, re.IGNORECASE)}


def _listed(key: str, given: Sequence[str] | None, names: tuple[Any, ...]) -> set[int]:
    known = [str(name) for name in names]
    for name in sorted({*(given or ())} - {*known}):
        advice = suggest(name, known) or f" They have: {', '.join(known)}."
        raise UserError(f"`{key}` names {name!r}, which no train or valid row has.{advice}")
    return {known.index(name) for name in given or ()}
