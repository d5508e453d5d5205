"""A sample from its ingested rows to its splits. The workflow and `annzplus.fit` share this."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import (
    ids,
    labels,
    placeholders,
    required_columns,
    selection,
    sides,
    split,
    unlabelled,
)
from annzplus.catalogue.ids import ID
from annzplus.catalogue.ingest import with_ids
from annzplus.catalogue.matching import NO_MATCHES
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_summary import PhotometrySummary
from annzplus.catalogue.required_columns import (
    FIELD,
    GROUP,
    RESERVED,
    SIMULATED,
    TWIN,
    describe,
    names_in,
)
from annzplus.catalogue.rows import Reader, Rows
from annzplus.catalogue.sides import NOWHERE, TEST, UNLABELLED
from annzplus.config.samples import Sample, Simulated
from annzplus.errors import UserError, about
from annzplus.io.cells import check_ids
from annzplus.io.reading import read
from annzplus.io.tables import as_numbers, measured, names_of, replaced, to_arrow

Summary = dict[str, Any]


def check(name: str, sample: Sample) -> None:
    """Refuse a sample whose files or columns are not there, or whose cuts do not parse."""
    with about(f"sample {name!r}"):
        required_columns.check_files(sample)


def distribute(
    sample: Sample, reader: Reader, ingested: Summary, write: Callable[[str, pa.Table], None]
) -> Summary:
    """Cut and split the rows, `write` each side's in blocks, and add to ingest's summary."""
    applied = [cut["cut"] for cut in (ingested["join"] or {}).get("cuts", ())]
    chosen = selection.conditions(sample, applied)
    fewest = 1 if sample.filters else selection.MIN_ROWS
    kept, removed = selection.select(chosen, reader(selection.columns_of(chosen)), fewest)
    rows, side = Rows(reader, kept), np.full(len(kept), NOWHERE, np.uint8)
    total = ingested.get("unlabelled_total", 0)
    if sample.filters:
        condition = selection.is_unlabelled(sample)
        bare = rows.map(condition.columns, condition.passes)
        rows, others = rows.where(~bare), rows.where(bare)
        drawn = unlabelled.drawn(others.table([ID])[ID])
        side[others.where(drawn).kept] = UNLABELLED
        total = max(total, len(drawn))
        if not drawn.all():
            text = f"at most {unlabelled.MOST_ROWS:,} unlabelled rows"
            removed.append(selection.removal(text, "unlabelled", len(drawn), int(drawn.sum())))
    found = split.assign(sample, rows)
    side[rows.kept] = found.side

    photometry = PhotometrySummary(sample, int(np.count_nonzero(side != NOWHERE)))
    summary = ingested | found.summary | _label_counts(sample, reader, side)
    for name, part in _parts(sample, rows, side, found):
        photometry.add(name, part)
        if name == "train" and sample.simulated:
            part = train = _marked(sample, part, False)
        write(name, part)
    photometry.check()
    summary |= photometry.summary() | {"cuts": ingested["cuts"] + removed + found.removed}
    summary |= {"unlabelled_total": total, "simulated": None}
    if sample.simulated:
        with about(describe(sample.simulated.path)):
            part, summary["simulated"] = _simulated(sample, sample.simulated, train)
        write("train", part)
    return summary


def _parts(
    sample: Sample, labelled: Rows, side: Array, found: split.Assignment
) -> Iterator[tuple[str, pa.Table]]:
    """Each side's name with some of its rows, as its file holds them."""
    columns = [n for n in names_in(required_columns.of_sample(sample)) if n not in RESERVED]
    first = done = 0
    for block in labelled.read([ID, *columns]):
        rows = slice(first, first := first + block.num_rows)
        places = np.flatnonzero(labelled.kept[rows])
        assigned = slice(done, done := done + len(places))
        block = block.select([ID, *columns]).rename_columns(["id", *columns])
        for name, values in ((GROUP, found.group), (TWIN, found.twin), (FIELD, found.field)):
            if values is not None:
                marks = np.zeros(block.num_rows, np.int64 if name == GROUP else values.dtype)
                marks[places] = values[assigned]
                block = block.append_column(name, [marks])
        block = _spelt_alike(sample, block) if sample.simulated else block
        chosen = [np.flatnonzero(side[rows] == one) for one in range(len(sides.NAMES))]
        block = block.take(np.concatenate(chosen))
        for name, count in zip(sides.NAMES, map(len, chosen), strict=True):
            part, block = block[:count], block[count:]
            for hidden in (sample.redshift, sample.classify) if name == "unlabelled" else ():
                if hidden:
                    part = replaced(part, hidden, pa.nulls(count, part[hidden].type))
            yield name, part


def _label_counts(sample: Sample, reader: Reader, side: Array) -> Summary:
    """How many rows, redshifts and objects of each class the sides have."""

    def by_side(marked: Array) -> dict[str, int]:
        named = enumerate(sides.NAMES[:UNLABELLED])
        return {name: int(np.count_nonzero(marked & (side == at))) for at, name in named}

    known, near_zero, classes = np.zeros(len(side), bool), 0, None
    everything = Rows(reader, np.ones(len(side), bool))
    if name := sample.redshift:
        known, near = everything.map([name], partial(_redshift_marks, name))
        near_zero = int(np.count_nonzero(near))
    if name := sample.classify:
        found = labels.classes(everything.table([name]), name)
        names = labels.class_names(found.filter(side < TEST), name)
        if sample.check:
            labels.check_spelling(names, name)
        index = labels.class_indices(found, names)
        classes = {str(one): by_side(index == at) for at, one in enumerate(names)}
    return {
        "rows": {name: int(np.count_nonzero(side == at)) for at, name in enumerate(sides.NAMES)},
        "with_redshift": by_side(known),
        "near_zero": near_zero,
        "classes": classes,
    }


def _redshift_marks(name: str, block: pa.Table) -> Array:
    """Which rows have a redshift, and which lie as near to 0 as a star."""
    z = measured(block, name)
    return np.stack([(z > 0) & ~placeholders.in_redshifts(z), np.abs(z) < placeholders.NEAR_ZERO])


def _spelt_alike(sample: Sample, rows: pa.Table) -> pa.Table:
    """Classes as text, which both the real and the simulated ones fit."""
    name = sample.classify
    return replaced(rows, name, labels.classes(rows, name)) if name else rows


def _marked(sample: Sample, rows: pa.Table, simulated: bool) -> pa.Table:
    """Train rows with their mark, and in types that the other kind of rows also fits."""
    for name in names_in(required_columns.of_training(sample), numeric=True):
        rows = replaced(rows, name, as_numbers(rows, name).cast(pa.float64(), safe=False))
    return rows.append_column(SIMULATED, [np.full(rows.num_rows, simulated)])


def _simulated(sample: Sample, source: Simulated, train: pa.Table) -> tuple[pa.Table, Summary]:
    """The simulated rows that pass their cuts, like the `train` rows but with no ID."""
    chosen = selection.label_checks(sample) + selection.of_cuts(source.cuts)
    columns, photometry = required_columns.of_training(sample), Photometry.from_config(sample)
    wanted, numeric = names_in(columns) + selection.columns_of(chosen), names_in(columns, True)
    table = read(source.path, wanted, numeric=numeric, **source.read_options())
    if not table.num_rows:
        raise UserError("it has a header but no rows.")
    kept, removed = selection.select(chosen, [table], 1)
    table = _spelt_alike(sample, table.filter(kept).select(names_in(columns)))
    table = _marked(sample, photometry.converted(table, photometry.units_of(train)), True)
    count = table.num_rows
    filled = {sample.weight: np.ones(count), TWIN: np.zeros(count, bool), FIELD: np.full(count, -1)}
    filled[GROUP] = ids.keys(pa.nulls(count)).view(np.int64)
    filled |= dict(zip(table.column_names, table.columns, strict=True))
    arrays = [filled.get(field.name, pa.nulls(count)) for field in train.schema]
    counts = {"rows_read": len(kept), "cuts": removed, "rows": count}
    counts["no_measured_band"] = int(np.count_nonzero(~photometry.measure(table).usable))
    return pa.table(arrays, train.column_names).cast(train.schema), counts


def from_table(table: Any, sample: Sample) -> tuple[dict[str, pa.Table], Summary]:
    """Ingest, cut and split a table in memory, giving the splits by name and their summary."""
    columns = required_columns.of_sample(sample) + required_columns.named("id", sample.id)
    required_columns.require(columns, names := names_of(table), "the table")
    required_columns.check_roles(sample, names, "the table")
    parts: dict[str, list[pa.Table]] = {name: [] for name in sides.NAMES}
    with about("the table"):
        rows = to_arrow(table, names_in(columns))
        for name in names_in(columns, numeric=True):
            rows = replaced(rows, name, as_numbers(rows, name))
        if sample.id:
            check_ids(rows[sample.id], sample.id)
        rows = with_ids(rows, sample.id, 0)
        ingested = NO_MATCHES | {"rows_read": rows.num_rows}
        summary = distribute(sample, lambda _: [rows], ingested, lambda n, p: parts[n].append(p))
    return {name: pa.concat_tables(found) for name, found in parts.items()}, summary


def left_out(summary: Mapping[str, Any]) -> str:
    """A sentence on the rows that left without a cut of the user's, or "" if none did."""
    reasons = Counter(
        {f"a {c['cut']}": c["removed"] for c in summary["cuts"] if c["stage"] == "check"}
    )
    reasons["no measured band"] = sum(summary["no_measured_band"][s] for s in ("train", "valid"))
    listed = "; ".join(f"{count:,} with {why}" for why, count in reasons.items() if count)
    return (
        listed and f"{reasons.total():,} of {summary['rows_read']:,} rows were left out: {listed}."
    )
