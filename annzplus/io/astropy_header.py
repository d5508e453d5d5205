"""The YAML in which astropy describes a table, in ECSV, FITS, Parquet and HDF5 files."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pyarrow as pa
import yaml

from annzplus.config.loading import check_limits
from annzplus.errors import about
from annzplus.io.fields import field, notes_of
from annzplus.io.stored import Stored

# In a FITS header it stands between these comments, in pieces of 70 letters.
BEGIN, END = (f"--{word}-ASTROPY-SERIALIZED-COLUMNS--" for word in ("BEGIN", "END"))

# This loader builds nothing but text, lists and dicts, whatever the tags say.
_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def check_size(text: str) -> None:
    with about("its header"):
        check_limits(text, _LOADER)


def with_header(stored: Stored, text: str) -> Stored:
    """The table with the units, descriptions and header that only this YAML gives."""
    if not text:
        return stored
    try:
        check_size(text)
        found = yaml.load(text, _LOADER)
    except yaml.YAMLError:
        return stored  # another program has rewritten the comments, which leaves the rows whole
    columns = {column["name"]: column for column in found.get("datatype", ())}
    fields = []
    for column in stored.fields:
        said = columns.get(column.name) or columns.get(column.name.rpartition("[")[0], {})
        own = notes_of(column)
        # As in astropy, the format's own unit comes first. Its description may be cut to ASCII.
        unit = own.get("unit", said.get("unit"))
        description = said.get("description", own.get("description"))
        fields.append(field(column.name, column.type, unit, description))
    meta = found.get("meta") or {}
    items = [item for part in (meta if isinstance(meta, list) else [meta]) for item in part.items()]
    header = {key: value for key, value in items if isinstance(value, str)}
    return replace(stored, fields=fields, header=header | dict(stored.header))


def dumped(fields: Iterable[pa.Field], header: Mapping[str, str]) -> str:
    """The YAML for a table, in ASCII, with every text in quotes."""
    columns = [{"name": column.name, **notes_of(column)} for column in fields]
    # Readers with astropy 7 cannot open a FITS file without this key.
    meta = {**header, "__serialized_columns__": {}}
    return _yaml(json.dumps({"datatype": columns, "meta": meta}))


@lru_cache(maxsize=8)  # a shard writes many small files alike, and YAML is slow
def _yaml(text: str) -> str:
    style: Any = {"default_style": '"', "default_flow_style": None, "width": math.inf}
    return str(yaml.safe_dump(json.loads(text), sort_keys=False, **style))


def to_comments(text: str) -> list[str]:
    pieces = [
        line[at : at + 70] + "\\" * (len(line) > at + 70)
        for line in text.splitlines()
        for at in range(0, len(line), 70)
    ]
    return [BEGIN, *pieces, END]


def from_comments(comments: list[str]) -> str:
    if BEGIN not in comments or END not in comments:
        return ""
    pieces = comments[comments.index(BEGIN) + 1 : comments.index(END)]
    return "".join(piece[:70] + "\n" * (len(piece) <= 70) for piece in pieces)
