"""Sharing a sample's rows between its sides, so that no galaxy is learnt from and then scored."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import ids, selection, sides, sky, twins
from annzplus.catalogue.ids import ID
from annzplus.catalogue.rows import Rows
from annzplus.catalogue.selection import Removal
from annzplus.catalogue.sides import NOWHERE, TEST, TRAIN, VALID
from annzplus.config.samples import Sample, Split
from annzplus.errors import UserError

MIN_TRAIN = 3
# Train's and valid's shares, where only the test rows are given.
TRAIN_TO_VALID = (2, 1, 0)
LISTED_GROUPS = 200


@dataclass(frozen=True)
class Assignment:
    """For each labelled row: its side or NOWHERE, its galaxy's key, and whether it is a twin.

    `field` numbers the groups or patches that go to one side as a whole, if there are any.
    A twin's galaxy is also on an earlier side, so its score would flatter a model.
    """

    side: Array
    group: Array
    twin: Array
    field: Array | None
    removed: list[Removal]
    summary: dict[str, Any]


def assign(sample: Sample, rows: Rows) -> Assignment:
    """Split the labelled rows that passed the cuts."""
    links = twins.by_photometry(rows, sample.twin_columns)
    split, keys = sample.split, _keys(rows)  # in the memory that the search has freed
    if sample.position:
        position = rows.map(sample.position, partial(sky.degrees, columns=sample.position))
        links = np.concatenate([links, twins.by_position(position)], axis=1)
    group, field, listed = twins.groups(keys, links), None, None
    if split.column:
        side = _by_column(rows, split.column, keys, links)
    elif len(keys) and split.groups:
        side, field, listed = _by_field(rows.table([split.groups]).column(0), split)
    elif len(keys) and split.patches:
        side, field, listed = _by_field(
            pa.array(_together(sky.patches(position, split.patches), group)), split
        )
    else:
        side = sides.by_ratio(group, split.ratio, split.seed)
    moved = 0
    if (split.column or listed) and not (side == VALID).any():
        train = side == TRAIN
        side[train] = sides.by_ratio(group[train], TRAIN_TO_VALID, split.seed)
        moved = int(np.count_nonzero(side == VALID))
    field = None if field is None else _together(field, group)
    repeated = ids.repeated(group)
    twin = np.zeros(len(keys), bool)
    twin[repeated] = side[repeated] > _together(side[repeated], group[repeated])
    removed = _cut_sides(sample, rows, side)
    if split.rows:
        removed.append(_thin(group, side, split.rows, split.seed))
    if not sample.filters:
        _check_counts(side, sample)
    counts = {"rows": int(repeated.sum()), "galaxies": len(np.unique(group[repeated]))}
    for marked in (VALID, TEST):
        counts[f"{sides.NAMES[marked]}_rows"] = int(np.count_nonzero(side[twin] == marked))
    summary = {"twins": counts, "groups": listed, "valid_from_train": moved}
    return Assignment(side, group, twin, field, removed, summary)


def _keys(rows: Rows) -> Array:
    done = 0

    def of_block(block: pa.Table) -> Array:
        nonlocal done
        first, done = done, done + len(block)
        return ids.keys(block[ID], first)

    return rows.map([ID], of_block)


def _together(values: Array, group: Array) -> Array:
    """For each row, the least value in its group."""
    _, first, which = np.unique(group, return_index=True, return_inverse=True)
    least = values[first]
    np.minimum.at(least, which, values)
    return np.asarray(least[which])


def _by_column(rows: Rows, name: str, keys: Array, links: Array) -> Array:
    side = rows.map([name], lambda block: sides.from_column(block[name]))
    if (side == NOWHERE).any():
        word = rows.where(side == NOWHERE).table([name])[name][0].as_py()
        found = "an empty cell" if word is None else repr(word)
        raise UserError(
            f"column {name!r} (split.column) holds {found}, but may only hold train, valid, test "
            "or unlabelled. Correct it, or remove such rows with a cut."
        )
    # An ID on both sides whose rows are otherwise unlike may not be one galaxy at all.
    doubtful = ids.repeated(keys)
    others = np.sort(keys[doubtful & (side != TEST)])
    doubtful[links.ravel()] = False
    doubtful &= (side == TEST) & ids.among(keys, others)
    if doubtful.any():
        raise UserError(
            f"column {name!r} (split.column) puts {doubtful.sum():,} rows in test whose IDs, such "
            f"as {rows.where(doubtful).table([ID])[ID][0].as_py()!r}, are also in train or valid. "
            "Give each ID one side, or remove `id` if these are different galaxies."
        )
    return side


def _by_field(column: Any, split: Split) -> tuple[Array, Array, dict[str, list[str]]]:
    """Each row's side and group, and which groups each side got. Empty cells are one group."""
    names = ids.canonical(column).cast(pa.string()).fill_null("").dictionary_encode()
    if len(names.dictionary) < 2:
        key = f"column {split.groups!r} (split.groups)" if split.groups else "`split.patches`"
        raise UserError(f"{key} gives only one group, so none can be held out.")
    keys = ids.keys(names.dictionary)
    keys[np.asarray(names.dictionary) == ""] = 2**63
    side = sides.by_group(keys[np.asarray(names.indices)], split.ratio, split.seed)
    listed = {
        sides.NAMES[one]: sorted(names.filter(side == one).unique().to_pylist())[:LISTED_GROUPS]
        for one in (TRAIN, VALID, TEST)
    }
    # Numbered in the order of their keys, which the order of the rows does not change.
    return side, keys.argsort().argsort().astype(np.int32)[np.asarray(names.indices)], listed


def _cut_sides(sample: Sample, rows: Rows, side: Array) -> list[Removal]:
    """Apply `train_cuts` and `test_cuts`, in place."""
    removed = []
    for stage, texts, concerned, fewest in (
        ("train", sample.split.train_cuts, side < TEST, selection.MIN_ROWS),
        ("test", sample.split.test_cuts, side == TEST, 1),
    ):
        if chosen := selection.of_cuts(texts, stage):
            blocks = rows.where(concerned).blocks(selection.columns_of(chosen))
            kept, found = selection.select(chosen, blocks, 0 if sample.filters else fewest)
            side[np.flatnonzero(concerned)[~kept]] = NOWHERE
            removed += found
    return removed


def _thin(keys: Array, side: Array, rows: int, seed: int) -> Removal:
    """Keep at most `rows` of train and valid, in their proportion. Smaller sets nest in larger."""
    train, valid = (np.flatnonzero(side == one) for one in (TRAIN, VALID))
    total = len(train) + len(valid)
    if total > rows:
        share = min(max(round(rows * len(train) / total), MIN_TRAIN), rows - 1)
        for members, count in ((train, share), (valid, rows - share)):
            order = np.argsort(ids.scrambled(keys[members], seed + 2**32), kind="stable")
            side[members[order[count:]]] = NOWHERE
    return selection.removal(f"at most {rows} rows", "rows", total, int((side < TEST).sum()))


def _check_counts(side: Array, sample: Sample) -> None:
    split, counts = sample.split, np.bincount(side, minlength=NOWHERE)[: TEST + 1]
    needs_test = not split.column and split.ratio[TEST] > 0
    if counts[TRAIN] < MIN_TRAIN or not counts[VALID] or (needs_test and not counts[TEST]):
        listed = ", ".join(f"{n:,} to {name}" for name, n in zip(sides.NAMES, counts, strict=False))
        advice = "Check `split.ratio`, and that `id` differs between galaxies"
        advice += ", and that `position` is in degrees." if sample.position else "."
        if split.column:
            advice = f"Column {split.column!r} must mark more rows as train."
        raise UserError(f"the split gives too few rows: {listed}. {advice}")
