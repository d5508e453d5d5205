"""A sample's rows streaming past its `join` and its `spectroscopy`, which alone are held whole."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.catalogue import crossmatch, ids, labels, required_columns, selection, sky
from annzplus.catalogue.ids import ID
from annzplus.catalogue.indexes import IdIndex, Pairs, SkyIndex
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.required_columns import describe, names_in
from annzplus.catalogue.rows import Reader, Rows
from annzplus.catalogue.selection import Condition
from annzplus.catalogue.spectroscopy import CONFLICTS, Spectra, merge
from annzplus.catalogue.unlabelled import Subsample
from annzplus.config.samples import CLASS_SPEC, Z_SOURCE, Join, RedshiftSurvey, Sample
from annzplus.errors import UserError, about

# Chance matches are counted on copies of at most this many spectra, moved off their galaxies.
DECOYS = 100_000
DECOY_ARCSEC, DECOY_RADII = 30.0, 5.0
# The summary's counts for a sample that is matched to nothing.
NO_MATCHES: dict[str, Any] = {"join": None, "spectroscopy": None, "cuts": []}


class MatchedCatalogue:
    """A catalogue that passed its own cuts, and the pairs that the sample's rows make with it."""

    def __init__(
        self, join: Join, table: pa.Table, keys: list[str], chosen: list[Condition]
    ) -> None:
        with about(describe(join.path)):
            if not table.num_rows:
                raise UserError("it has a header but no rows.")
            if join.radius:
                placed = ~np.isnan((position := sky.degrees(table, keys))[0])
                chosen = [
                    *chosen,
                    Condition("missing position", "check", (*keys,), lambda _: placed),
                ]
            kept, removed = selection.select(chosen, [table], 1)
            self.join, self.table = join, table.filter(kept)
            self.counts: dict[str, Any] = {"by": "id" if join.id else "position"}
            self.counts |= {"rows_read": len(kept), "cuts": removed, "cut": int((~kept).sum())}
            self.found: list[Pairs] = []
            self._decoys = np.zeros(0, bool)
            self._index = (
                IdIndex(self.table[join.id]) if join.id else self._sky_index(position[:, kept])
            )

    def _sky_index(self, position: Array) -> SkyIndex:
        radius = self.join.radius or 0
        if not isinstance(self.join, RedshiftSurvey):
            return SkyIndex(position, radius, crossmatch.most_candidates(self.join))
        decoys = position[:, np.argsort(position[1])[:: len(position[1]) // DECOYS + 1]]
        decoys[1] -= np.copysign(max(DECOY_ARCSEC, DECOY_RADII * radius) / 3600, decoys[1])
        self._decoys = np.zeros(decoys.shape[1], bool)
        return SkyIndex(np.concatenate([position, decoys], axis=1), radius)

    def pairs(self, block: pa.Table, position: Array) -> Pairs:
        if isinstance(self._index, IdIndex):
            return self._index.pairs(block[ID])
        pairs = self._index.pairs(position)
        decoy = pairs.theirs - self.table.num_rows
        self._decoys[decoy[decoy >= 0]] = True
        return pairs.take(decoy < 0)

    def chance_matches(self) -> float | None:
        """How many of its rows would find a galaxy if none of them belonged to one."""
        return round(self._decoys.mean() * self.table.num_rows, 1) if len(self._decoys) else None

    def no_match(self, path: list[str], ambiguous: int) -> UserError:
        advice = "Check both `id` columns." if self.join.id else "Check `position` and `radius`."
        return UserError(
            f"no row of {describe(path)} has a sure match in {describe(self.join.path)} "
            f"({ambiguous:,} are ambiguous). {advice}"
        )


def cuts_on(texts: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The cuts that read no other columns than these."""
    return [cut.text for cut in selection.of_cuts(texts) if {*cut.columns} <= {*columns}]


class Matcher:
    """Two passes: `candidates` takes all of a sample's rows, and `matched` those that it gave.

    Whether a spectrum is ambiguous is known only once every row has gone by.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, self.joined = sample, required_columns.from_join(sample)
        self.counts = dict(NO_MATCHES)
        self.conflicts = CONFLICTS.empty_table()
        # A join that only brings the labels is a redshift survey: a row can do without it.
        self._join_labels = sample.redshift in self.joined and self.joined.keys().isdisjoint(
            Photometry.from_config(sample).columns()
        )
        self._join = self._read_join(sample.join) if sample.join else None
        self._surveys = {
            name: self._read_survey(name, s) for name, s in sample.spectroscopy.items()
        }
        self._others = [*filter(None, [self._join]), *self._surveys.values()]

    def _read_join(self, join: Join) -> MatchedCatalogue:
        sample, joined = self.sample, self.joined
        numeric = names_in(required_columns.of_sample(sample), numeric=True)
        keys = crossmatch.key_columns(join, sample.position)
        read = crossmatch.read_other(
            join, keys, joined.values(), [joined[name] for name in numeric if name in joined]
        )
        table = read.select([key for key in keys if key not in joined])
        for name, theirs in joined.items():
            table = table.append_column(read.field(theirs).with_name(name), read[theirs])
        chosen = selection.of_cuts(cuts_on(sample.cuts, joined))
        if self._join_labels:
            classify = sample.classify if sample.classify in joined else None
            chosen.insert(0, selection.has_label(sample.redshift, classify))
        return MatchedCatalogue(join, table, keys, chosen)

    def _read_survey(self, name: str, survey: RedshiftSurvey) -> MatchedCatalogue:
        columns = required_columns.of_survey(survey)
        keys = crossmatch.key_columns(survey, self.sample.position)
        chosen = selection.of_cuts(survey.cuts)
        chosen.append(selection.has_label(survey.redshift, survey.classify))
        chosen += [selection.has_weight(survey.weight)] if isinstance(survey.weight, str) else []
        with about(f"spectroscopy {name!r}"):
            table = crossmatch.read_other(survey, keys, names_in(columns), names_in(columns, True))
            return MatchedCatalogue(survey, table, keys, chosen)

    def candidates(self, blocks: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """The rows that have a candidate or a label of their own, or that may stay unlabelled."""
        sample, given = self.sample, 0
        self._rows_read, self._unlabelled = 0, Subsample()
        for other in self._others:
            other.found = []
        by_position = sample.position if any(o.join.radius for o in self._others) else None
        for block in blocks:
            position = sky.degrees(block, by_position) if by_position else np.empty((2, 0))
            found = [other.pairs(block, position) for other in self._others]
            kept = self._stays_unmatched(block)
            for pairs in found:
                kept[pairs.ours] = True
            if sample.filters and (self._join_labels or self._surveys):
                kept |= self._unlabelled.add(block[ID], self._eligible(block), ~kept)
            places = given + np.cumsum(kept) - 1
            for other, pairs in zip(self._others, found, strict=True):
                other.found.append(pairs._replace(ours=places[pairs.ours]))
            self._rows_read, given = self._rows_read + len(kept), given + int(kept.sum())
            yield block.filter(kept)

    def _stays_unmatched(self, block: pa.Table) -> Array:
        """The rows whose own file gives them a class or, beside surveys of classes, a redshift."""
        if not (self._join_labels or self._surveys):
            return np.zeros(block.num_rows, bool)
        names = self.sample.redshift, self.sample.classify
        own = (name if name in block.column_names else None for name in names)
        return selection.has_label(*own).passes(block)

    def _eligible(self, block: pa.Table) -> Array:
        own = {*block.column_names} - selection.label_columns(self.sample)
        return selection.select(selection.of_cuts(cuts_on(self.sample.cuts, own)), [block], 0)[0]

    def matched(self, read: Reader, columns: list[str]) -> Iterator[pa.Table]:
        """The candidates that stay, with their own `columns` and those of the other catalogues."""
        own_ids = pa.concat_tables(read([ID]))[ID]
        rows = Rows(read, np.ones(len(own_ids), bool))
        keys, added = ids.keys(own_ids), []
        needed, stays = np.ones(len(keys), bool), rows.map(columns, self._stays_unmatched)
        if self._join:
            match = self._resolve_join(self._join, keys)
            added.append(match.aligned(self._join.table.select(list(self.joined))))
            if self._join_labels or not self._surveys:
                stays |= match.rows >= 0
            if not self._join_labels:
                needed = match.rows >= 0
        if self._surveys:
            added.append(self._resolve_surveys(own_ids, keys))
            stays |= np.asarray(added[-1][Z_SOURCE].is_valid())
        if self._unlabelled.total:
            stays |= self._unlabelled.holds(own_ids) & rows.map(columns, self._eligible)
        stays &= needed
        text = "no sure match" + (", and not drawn as unlabelled" if self._unlabelled.total else "")
        self.counts["cuts"] = [selection.removal(text, "match", self._rows_read, int(stays.sum()))]
        self.counts["unlabelled_total"] = self._unlabelled.total
        first = 0
        for block in rows.blocks(columns):
            for table in added:
                block = self._beside(block, table.slice(first, block.num_rows))
            yield block.filter(stays[first : (first := first + block.num_rows)])

    def _beside(self, block: pa.Table, added: pa.Table) -> pa.Table:
        for field, column in zip(added.schema, added.columns, strict=True):
            if field.name in block.column_names:  # the spectra's class comes before the file's own
                column = pc.coalesce(column, labels.classes(block, field.name))
                block = block.drop_columns(field.name)
            block = block.append_column(field, column)
        return block

    def _resolve_join(self, other: MatchedCatalogue, keys: Array) -> crossmatch.Match:
        z, table = self.sample.redshift, other.table.select(list(self.joined))
        # Rows with a class and no redshift agree with each other.
        redshifts = np.nan_to_num(labels.redshifts(table, z)) if z in self.joined else None
        pairs = Pairs.joined(other.found)
        match = crossmatch.resolve(pairs, keys, table, other.join, redshifts)
        counts = match.counts()
        if not counts["matched"]:
            raise other.no_match(self.sample.path, counts["ambiguous"])
        counts["unmatched"] += self._rows_read - len(keys)
        sure = (match.rows >= 0) & ~match.ambiguous
        counts["repeats"] = int(sure[pairs.ours].sum() - sure.sum())
        self.counts["join"] = {"by": other.counts["by"], **counts, "cuts": other.counts["cuts"]}
        return match

    def _resolve_surveys(self, own_ids: Any, keys: Array) -> pa.Table:
        spectra = {
            name: Spectra.matched(
                self.sample.spectroscopy[name], o.table, Pairs.joined(o.found), keys
            )
            for name, o in self._surveys.items()
        }
        columns, self.conflicts, counts = merge(spectra, own_ids)
        if not any(one["matched"] for one in counts.values()):
            name, other = next(iter(self._surveys.items()))
            raise other.no_match(self.sample.path, counts[name]["ambiguous"])
        self.counts["spectroscopy"] = {
            name: other.counts | counts[name] | {"chance_matches": other.chance_matches()}
            for name, other in self._surveys.items()
        }
        made = required_columns.from_spectroscopy(self.sample)
        columns = columns.rename_columns({CLASS_SPEC: self.sample.classify or CLASS_SPEC})
        return columns.select([name for name in columns.column_names if name in made])
