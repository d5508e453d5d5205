"""Which columns hold the redshift, the ID, the position and the classes."""

import re

import numpy as np

from annzplus.catalogue.labels import CLASS_COLUMN
from annzplus.catalogue.placeholders import NEAR_ZERO
from annzplus.inspect import names
from annzplus.inspect.profile import MOST_WORDS, Profile


def redshifts(columns: list[Profile]) -> list[Profile]:
    """The columns that may hold a known redshift, the likeliest first."""
    named = [column for column in columns if names.REDSHIFT.fullmatch(column.name.lower())]
    found = [column for column in named if column.varies and column.median < 8]
    # The best redshift may be a photometric one.
    vague = ("redshift", "z", "zbest")
    return sorted(found, key=lambda c: [names.letters(c.name) == word for word in vague[::-1]])


def quality(columns: list[Profile]) -> Profile | None:
    """The column that says which redshifts are secure, unless it is the same in every row."""
    varied = [column for column in columns if column.varies or len(column.words) > 1]
    kinds = names.WARNING, names.QUALITY
    return next((c for kind in kinds for c in varied if kind.fullmatch(c.name.lower())), None)


def may_identify(column: Profile) -> bool:
    """Whether a column's values differ, and have kept their digits."""
    exact = not column.type.startswith("float") or (column.varies and column.high < 2**24)
    return exact and (column.varies or len(column.words) > 3)


def position(columns: list[Profile]) -> list[str]:
    """The columns of right ascension and declination in degrees, or none."""
    found = []
    for pattern, lowest, highest in (("ra|alpha", 0, 360), ("decl?|de|delta", -90, 90)):
        # The plainest name first.
        for column in sorted(columns, key=lambda one: len(one.name)):
            marks = "j2000|deg|icrs|target|plug|coord|obj|gal|mean"
            named = re.fullmatch(f"({marks})?({pattern})({marks})?", names.letters(column.name))
            whole = column.varies and not column.missing and not column.suspects
            if named and whole and lowest <= column.low and column.high <= highest:
                found.append(column.name)
                break
    return found if len(found) == 2 else []


def classes(columns: list[Profile]) -> list[Profile]:
    """The columns that may hold classes, first those that name stars."""
    found = []
    for column in columns:
        words = 1 < len(column.words) < MOST_WORDS
        codes = "int" in column.type and column.varies and column.high - column.low < MOST_WORDS
        named = CLASS_COLUMN.fullmatch(names.letters(column.name))
        if (named and (words or codes)) or (words and word_for(column, "star")):
            found.append(column)
    return sorted(found, key=lambda column: not word_for(column, "star"))


def word_for(column: Profile, kind: str) -> str | None:
    """How a column of classes spells "star" or "galaxy", if it has them."""
    return next((word for word in column.words if word.strip().lower() == kind), None)


def share_near_zero(redshift: Profile) -> float:
    """The share of the known redshifts that are those of stars. Exactly 0 is a placeholder."""
    known = redshift.values[(redshift.values > -0.9) & (redshift.values != 0)]
    return float(np.mean(np.abs(known) < NEAR_ZERO)) if len(known) else 0.0
