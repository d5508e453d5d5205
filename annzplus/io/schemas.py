"""What pandas, astropy and TOPCAT record in an Arrow schema, beside the columns."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.io import astropy_header
from annzplus.io.fields import field, header_of, notes_of
from annzplus.io.stored import Blocks, Request, Stored

_ASTROPY = "table_meta_yaml"
# "Parquet in the VO", an IVOA note: the columns are described by a VOTable with no rows.
_VOTABLE = "IVOA.VOTable-Parquet.content"
_VOTABLE_TYPES = {"bool": "boolean", "float": "float", "halffloat": "float", "double": "double"}
_VOTABLE_TYPES |= {"int8": "short", "uint8": "short", "int16": "short", "uint16": "int"}
_VOTABLE_TYPES |= {"int32": "int", "uint32": "long", "int64": "long", "uint64": "long"}


def from_schema(schema: pa.Schema, rows: int, blocks: Callable[[Request], Blocks]) -> Stored:
    """The table that was saved with this schema."""
    records = schema.metadata or {}
    votable = ElementTree.fromstring(records.get(_VOTABLE.encode()) or "<VOTABLE/>")
    said = {
        column.get("name"): {
            "unit": column.get("unit"),
            "description": column.findtext("{*}DESCRIPTION"),
        }
        for column in votable.iterfind(".//{*}FIELD")
    }
    fields = [field(f.name, f.type, **said.get(f.name, {}) | notes_of(f)) for f in schema]
    stored = Stored(fields, rows, blocks, header=header_of(schema))
    stored = astropy_header.with_header(stored, records.get(_ASTROPY.encode(), b"").decode())
    # pandas saves evenly spaced IDs as a range. One of another length was that of other rows.
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] not in (None, *stored.names):
            numbers = range(index["start"], index["stop"], index["step"])
            if len(numbers) == rows:
                stored = extended(stored, str(index["name"]), partial(_from_range, numbers))
    return stored


def with_notes(stored: Stored, common: pa.Schema) -> Stored:
    """The table with the units and descriptions that it leaves to its data set's schema."""
    said = {f.name: notes_of(f) for f in from_schema(common, 0, stored.blocks).fields}
    fields = [field(f.name, f.type, **said.get(f.name, {}) | notes_of(f)) for f in stored.fields]
    return replace(stored, fields=fields)


def _from_range(numbers: range, rows: Array) -> pa.Array:
    return pa.array(numbers.start + numbers.step * rows)


def extended(stored: Stored, name: str, make: Callable[[Array], Any]) -> Stored:
    """The table with one more column, which `make` gives from the numbers of the rows."""
    last = len(stored.fields)

    def blocks(request: Request) -> Blocks:
        own, first = [at for at in request.positions if at != last] or [0], request.start
        for block in stored.blocks(replace(request, positions=own)):
            read = dict(zip(own, block, strict=True))
            if last in request.positions:
                read[last] = make(np.arange(first, first := first + len(block[0])))
            yield [read[at] for at in request.positions]

    return replace(stored, fields=[*stored.fields, field(name)], blocks=blocks)


def records_for(schema: pa.Schema, longest: Mapping[str, int]) -> dict[str, str]:
    """The metadata that shows a table's header, units and descriptions to astropy and TOPCAT.

    `longest` has the length of each text column's longest value, which astropy needs.
    """
    header = header_of(schema)
    records = {f"table::len::{name}": str(length) for name, length in longest.items()}
    if not header and not any(map(notes_of, schema)):
        return records
    namespace = "http://www.ivoa.net/xml/VOTable/v1.3"
    root = ElementTree.Element("VOTABLE", version="1.4", xmlns=namespace)
    add = ElementTree.SubElement
    table = add(add(root, "RESOURCE"), "TABLE")
    for key, value in header.items():
        add(table, "PARAM", name=key, datatype="unicodeChar", arraysize="*", value=value)
    for column in schema:
        notes, kind = notes_of(column), _VOTABLE_TYPES.get(str(column.type))
        text = {"datatype": "unicodeChar", "arraysize": str(longest.get(column.name, "*"))}
        shape = {"datatype": kind} if kind else text
        element = add(table, "FIELD", {"name": column.name, **shape})
        if "unit" in notes:
            element.set("unit", notes["unit"])
        if "description" in notes:
            add(element, "DESCRIPTION").text = notes["description"]
    # XML has no way to spell these.
    xml = re.sub("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]", " ", ElementTree.tostring(root, "unicode"))
    records |= {_VOTABLE: xml, "IVOA.VOTable-Parquet.version": "1.0"}
    return {**header, **records, _ASTROPY: astropy_header.dumped(schema, header)}
