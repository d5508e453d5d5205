"""Closing a survey: make its parts one table, account for every row, and write that down.

A shard knows only its own files. How the columns' types widen over all of them, and where a
file's row numbers begin, can change when another file is added. The parts concerned are then
rewritten here, with their estimates as they were, and their shard's record is brought up to date.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus import __version__
from annzplus.catalogue import cuts
from annzplus.errors import UserError
from annzplus.files import atomic_write, checksum, write_text
from annzplus.io.fields import header_of, wider
from annzplus.io.reading import blocks
from annzplus.io.writing import write
from annzplus.model import descriptions
from annzplus.survey import qp
from annzplus.survey.parts import Part, described
from annzplus.survey.stream import Outcome, Predictor
from annzplus.survey.survey import Survey

Record = dict[str, Any]

_COUNTS = ("outside", "no_estimate", "below", "above", "coarse", "no_bin")


def record_of(
    part: Part, outcome: Outcome, files: Mapping[str, Path], id: str | None, first_row: int | None
) -> Record:
    """What a shard records of a part.

    `types` are those that its own rows need, and `written` those that its file has.
    """
    filled = [f if f.name in outcome.filled else f.with_type(pa.null()) for f in outcome.schema]
    return {
        "counts": outcome.counts,
        "id": id,
        "first_row": None if id else first_row,
        "columns": outcome.schema.names,
        "types": _encoded(pa.schema(filled)),
        "written": _encoded(outcome.schema),
        "input": part.input_checksum(outcome.counts["rows"]),
        "files": {kind: {"file": path.name} | described(path) for kind, path in files.items()},
    }


def close(survey: Survey) -> dict[str, Any]:
    """The manifest of a survey whose shards have all finished."""
    folders, sharding, catalogue = survey.folders, survey.sharding, survey.catalogue
    shards = {number: json.loads(folders.shard(number).read_bytes()) for number in sharding.shards}
    records = {part.name: shards[part.shard][part.name] for part in sharding.parts}
    schema = _common(list(records.values()))
    entries, counts, rewritten = [], Counter[str](), set()
    try:
        for part in sharding.parts:
            record, first = records[part.name], counts["rows"]
            numbered = None if record["id"] else first
            if _decoded(record["written"]) != schema or record["first_row"] != numbered:
                rewritten.add(part.shard)
                _rewrite(survey, part, record, schema, numbered)
            counts.update(record["counts"])
            entries.append(_entry(survey, part, record, first))
    finally:
        for number in rewritten:
            write_text(folders.shard(number), json.dumps(shards[number]))
    id, committee = records[sharding.parts[0].name]["id"], survey.committee
    notes = Predictor(committee, catalogue).notes(counts)
    if id is None and committee.id:
        notes.append(
            f"There is no column {committee.id!r}, so the IDs are row numbers. "
            "Set `id` to use another column."
        )
    named = {name for cut in catalogue.cuts for name in cuts.parse(cut).columns}
    predicted = {*schema.names} - {"id", "z_spec", "bin", *catalogue.keep} | {"flags"}
    for name in sorted(named & predicted & {*sharding.headers[0]}):
        notes.append(f"In `cuts`, {name} is the predicted column. The files' is {name}_input.")
    settings = catalogue.model_dump_json(exclude={"path"}, exclude_defaults=True)
    return {
        "catalogue": folders.name,
        "version": __version__,
        "committee": {
            "path": str(survey.committee_file),
            "sha256": checksum(survey.committee_file),
            "recipe": committee.recipe,
        },
        # JSON has no NaN, which may be a placeholder.
        "settings": json.loads(settings, parse_constant=str),
        "id": id,
        "columns": {field.name: str(field.type) for field in schema},
        "rows": counts["rows"],
        "counts": {key: counts[key] for key in _COUNTS},
        "notes": notes,
        "inputs": list(_inputs(sharding.parts, records)),
        "parts": entries,
    }


def _encoded(schema: pa.Schema) -> str:
    return str(pa.schema([(field.name, field.type) for field in schema]).serialize().hex().decode())


@cache
def _decoded(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(text)))


def _common(records: list[Record]) -> pa.Schema:
    """The narrowest types that hold every file's values. `z_spec` may be in some files only."""
    needed, written = (
        [_decoded(text) for text in dict.fromkeys(record[key] for record in records)]
        for key in ("types", "written")
    )
    types = dict.fromkeys(max(needed, key=len).names, pa.null())
    for field in (field for schema in needed for field in schema):
        types[field.name] = wider(types[field.name], field.type)
    # A column that is null throughout keeps the type that it was written with.
    for name in [name for name, kind in types.items() if kind == pa.null()]:
        types[name] = next(schema.field(name).type for schema in written if name in schema.names)
    if records[0]["id"] is None:
        types["id"] = pa.int64()
    return pa.schema(types.items())


def _rewrite(
    survey: Survey, part: Part, record: Record, schema: pa.Schema, first_row: int | None
) -> None:
    files, header = survey.files(part), descriptions.header(survey.committee)

    def conformed() -> Iterator[pa.Table]:
        row = first_row
        for block in blocks(files["table"], None):
            columns = dict(zip(block.column_names, block.columns, strict=True))
            if row is not None:
                columns["id"] = pa.array(np.arange(row, row := row + block.num_rows))
            arrays = [_cast(columns.get(f.name), f, block.num_rows, part) for f in schema]
            fields = [
                block.field(f.name).with_type(f.type)
                if f.name in block.column_names
                else descriptions.field(f.name, f.type)
                for f in schema
            ]
            yield pa.Table.from_arrays(arrays, schema=pa.schema(fields, header_of(block.schema)))

    if "pdf" not in files:
        write(conformed(), files["table"], header)
    else:
        # The densities are too large to copy, so they are out of sight until both files agree.
        # If the job dies meanwhile, the next run misses them and predicts this part afresh.
        with atomic_write(files["pdf"]) as hidden:
            files["pdf"].replace(hidden)
            write(conformed(), files["table"], header)
            qp.replace_ancillary(hidden, blocks(files["table"], None))
    record |= {"first_row": first_row, "columns": schema.names, "written": _encoded(schema)}
    for kind, path in files.items():
        record["files"][kind] |= described(path)


def _cast(column: Any, field: pa.Field, rows: int, part: Part) -> Any:
    if column is None or column.null_count == rows:
        return pa.nulls(rows, field.type)
    try:
        return column if column.type == field.type else column.cast(field.type)
    except pa.ArrowException:
        raise UserError(
            f"{part.path}: the column {field.name!r} holds {column.type}, which does not fit the "
            f"{field.type} that the other files need. Save it as one type in every file."
        ) from None


def _entry(survey: Survey, part: Part, record: Record, first_row: int) -> dict[str, Any]:
    found = {}
    for kind, path in survey.files(part).items():
        written = record["files"][kind]
        if described(path, written)["sha256"] != written["sha256"]:
            raise UserError(f"{path} has changed since its job wrote it. Run again.")
        found[kind] = {key: written[key] for key in ("file", "bytes", "sha256")}
    rows = {"input": part.path, "first_row": first_row, "rows": record["counts"]["rows"]}
    return found["table"] | rows | ({"pdf": found["pdf"]} if "pdf" in found else {})


def _inputs(parts: list[Part], records: Mapping[str, Record]) -> Iterator[dict[str, Any]]:
    for (path, state), group in groupby(parts, lambda part: (part.path, part.state)):
        own = [records[part.name] for part in group]
        yield {
            "path": path,
            "bytes": state.size,
            "modified": datetime.fromtimestamp(state.modified // 10**9, UTC).isoformat(),
            "rows": sum(record["counts"]["rows"] for record in own),
            "checksums": [record["input"] for record in own],
        }
