"""Which rows of a sample stay, and what removed the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import cuts, labels, placeholders, sides
from annzplus.config.samples import Z_SOURCE, Z_WEIGHT, Sample
from annzplus.errors import UserError
from annzplus.io.tables import numbers

MIN_ROWS = 10


class Removal(TypedDict):
    """What one condition removed, as the summary lists it."""

    cut: str
    stage: str
    removed: int
    left: int


@dataclass(frozen=True)
class Condition:
    """One reason for a row to leave. `stage` is "check" for those that no one has to ask for."""

    text: str
    stage: str
    columns: tuple[str, ...]
    passes: Callable[[pa.Table], Array]


def of_cuts(texts: Iterable[str], stage: str = "cut") -> list[Condition]:
    """A condition for each cut."""
    parsed = map(cuts.parse, texts)
    return [Condition(cut.text, stage, cut.columns, partial(cuts.passes, cut)) for cut in parsed]


def _check(text: str, passes: Callable[[pa.Table], Array], *columns: str | None) -> Condition:
    return Condition(text, "check", tuple(filter(None, columns)), passes)


def has_label(redshift: str | None, classify: str | None) -> Condition:
    """A row needs a redshift or a class."""

    def passes(table: pa.Table) -> Array:
        known = ~np.isnan(labels.redshifts(table, redshift))
        return known | labels.has_class(table, classify) if classify else known

    text = "missing class" + " and redshift" * bool(redshift)
    return _check(
        text if classify else "missing or placeholder redshift", passes, redshift, classify
    )


def has_weight(column: str) -> Condition:
    """A row needs a weight above 0, and 9999 or 1e30 is none."""

    def passes(table: pa.Table) -> Array:
        weight = numbers(table, column)
        return np.asarray((weight > 0) & ~placeholders.is_filler(weight))

    return _check("missing, placeholder, zero or negative weight", passes, column)


def label_checks(sample: Sample) -> list[Condition]:
    """What a row must meet to be learnt from, whether it is real or simulated."""
    z, classify = sample.redshift, sample.classify

    def not_negative(table: pa.Table) -> Array:
        passing = ~(labels.redshifts(table, z) < 0)
        return passing | labels.has_class(table, classify) if classify else passing

    return [has_label(z, classify), _check("negative redshift", not_negative, z, classify)]


def is_unlabelled(sample: Sample) -> Condition:
    """The rows with no label, and those that the split column calls unlabelled.

    Those that it calls test are not among them: no test row may decide anything.
    """
    labelled, column = has_label(sample.redshift, sample.classify), sample.split.column

    def passes(table: pa.Table) -> Array:
        if not column:
            return ~labelled.passes(table)
        side = sides.from_column(table[column])
        return np.asarray(
            (side == sides.UNLABELLED) | (~labelled.passes(table) & (side != sides.TEST))
        )

    # A block with no columns would not tell its rows.
    return _check("unlabelled", passes, *labelled.columns, column, *sample.input_columns)


def label_columns(sample: Sample) -> set[str]:
    """The columns that an unlabelled row need not have."""
    found = {sample.redshift, sample.classify, sample.weight, *sample.outputs}
    return set(filter(None, found | ({Z_SOURCE, Z_WEIGHT} if sample.spectroscopy else set())))


def conditions(sample: Sample, applied: Iterable[str] = ()) -> list[Condition]:
    """The checks that every sample gets, and then its cuts but for those already `applied`."""
    found = label_checks(sample) + ([has_weight(sample.weight)] if sample.weight else [])
    found += of_cuts(text for text in sample.cuts if text not in applied)
    if sample.filters:
        spared, of_labels = is_unlabelled(sample), label_columns(sample)
        return [
            _sparing(one, spared) if one.stage == "check" or of_labels & {*one.columns} else one
            for one in found
        ]
    if column := sample.split.column:
        text = f"mark of unlabelled in {column}"
        found.append(
            _check(text, lambda t: sides.from_column(t[column]) != sides.UNLABELLED, column)
        )
    return found


def _sparing(condition: Condition, spared: Condition) -> Condition:
    def passes(table: pa.Table) -> Array:
        return np.asarray(condition.passes(table) | spared.passes(table))

    return Condition(condition.text, condition.stage, condition.columns + spared.columns, passes)


def columns_of(chosen: Iterable[Condition]) -> list[str]:
    """The columns that conditions read, each once."""
    return list(dict.fromkeys(name for condition in chosen for name in condition.columns))


def select(
    chosen: list[Condition], blocks: Iterable[pa.Table], fewest: int
) -> tuple[Array, list[Removal]]:
    """Which rows meet all the conditions, and what each removed in turn.

    The one that leaves fewer than `fewest` rows is refused.
    """
    parts, counts = [], np.zeros(len(chosen), int)
    for block in blocks:
        kept = np.ones(block.num_rows, bool)
        for position, condition in enumerate(chosen):
            kept &= condition.passes(block)
            counts[position] += np.count_nonzero(kept)
        parts.append(kept)
    kept, found = np.concatenate(parts), []
    if (before := len(kept)) < fewest:
        raise UserError(f"it has {before} rows, too few: at least {fewest} are needed.")
    for condition, left in zip(chosen, counts.tolist(), strict=True):
        if left < fewest:
            raise UserError(_too_few(condition, before, left, fewest))
        if left < before or condition.stage != "check":
            found.append(removal(condition.text, condition.stage, before, left))
        before = left
    return kept, found


def removal(text: str, stage: str, before: int, left: int) -> Removal:
    """An entry of the summary, from the rows before and after."""
    return {"cut": text, "stage": stage, "removed": int(before - left), "left": int(left)}


def _too_few(condition: Condition, before: int, left: int, fewest: int) -> str:
    count = f"leaves {left} of {before:,} rows, too few: at least {fewest} are needed."
    if condition.stage != "check":
        return f"the cut {condition.text[:200]!r} {count} Loosen it."
    return (
        f"removing the rows with a {condition.text} {count} "
        f"Is {condition.columns[0]!r} the right column?"
    )
