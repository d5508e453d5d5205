"""Which of the named files belong together, and what each such catalogue holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annzplus.errors import UserError
from annzplus.files import user_path
from annzplus.inspect import eazy, labels, names, profile
from annzplus.inspect.bands import Family, find_bands
from annzplus.inspect.pairs import errors_of
from annzplus.inspect.profile import Profile
from annzplus.inspect.recognition import finder, recognise
from annzplus.inspect.surveys import Survey
from annzplus.io.reading import column_names, expand

# The least share of distinct values in a column of IDs. A match may repeat a few rows.
DISTINCT_IDS = 0.95


@dataclass(frozen=True, eq=False)
class Inspected:
    """A catalogue, of whose `rows` the first `seen` were looked at."""

    paths: list[str]
    rows: int
    seen: int
    columns: list[Profile]
    family: Family | None
    left_out: Mapping[str, list[str]]
    redshifts: list[Profile]

    @property
    def share_known(self) -> float:
        """The share of the rows that have a redshift."""
        return float(np.isfinite(self.redshifts[0].measured).mean()) if self.redshifts else 0.0

    @property
    def survey(self) -> Survey | None:
        return self.family.survey if self.family else None

    @property
    def id(self) -> Profile | None:
        """The survey's own column of IDs, or else one that is named so and seldom repeats."""
        find, survey = finder(self.columns), self.survey
        own = [column for column in map(find, survey.ids if survey else ()) if column]
        local = find(survey.local_id) if survey else None
        named = [c for c in self.columns if names.ID.fullmatch(c.name.lower()) and c is not local]
        # A list of spectra may hold each galaxy many times.
        named = [c for c in named if not self.family or c.distinct >= DISTINCT_IDS * self.seen]
        return next(filter(labels.may_identify, own + named), None)

    @property
    def position(self) -> list[str]:
        own = list(map(finder(self.columns), self.survey.position if self.survey else ()))
        return [c.name for c in own if c] if own and all(own) else labels.position(self.columns)


def where(paths: list[str]) -> str:
    return paths[0] + f" and {len(paths) - 1} more" * (len(paths) > 1)


def inspect(paths: list[str], **options: Any) -> list[Inspected]:
    """The catalogues among some paths, in the order in which they first appear."""
    translations = [user_path(path) for path in paths if eazy.is_translation(path)]
    if not (paths := [path for path in paths if not eazy.is_translation(path)]):
        raise UserError(f"{translations[0]} only translates columns. Name its catalogue too.")
    groups: dict[frozenset[str], list[str]] = {}
    for path in paths:
        own = frozenset(column_names(expand([path])[0], **options))
        groups.setdefault(next((g for g in groups if _continues(own, g)), own), []).append(path)
    return [_inspected(group, translations, options) for group in groups.values()]


def _continues(columns: frozenset[str], earlier: frozenset[str]) -> bool:
    """Whether a file is more of an earlier one. A further column of redshifts makes it a sample."""
    return columns >= earlier and not any(
        names.REDSHIFT.fullmatch(name.lower()) for name in columns - earlier
    )


def _inspected(paths: list[str], translations: list[Path], options: Mapping[str, Any]) -> Inspected:
    rows, seen, columns = profile.survey(paths, **options)
    if not rows:
        raise UserError(f"{where(paths)} has a header but no rows.")
    errors = errors_of(columns)
    translated, folders = eazy.translation(Path(expand(paths[:1])[0]), translations)
    known = eazy.family(columns, translated, folders) or recognise(columns, errors)
    family, left_out = find_bands(columns, errors, known)
    used = {c for band in (family.bands if family else ()) for c in (band.value, band.error)}
    redshifts = [column for column in columns if translated.get(column.name) == "z_spec"]
    redshifts = [column for column in redshifts if column.varies] or labels.redshifts(
        [column for column in columns if column not in used]
    )
    return Inspected(paths, rows, seen, columns, family, left_out, redshifts)
