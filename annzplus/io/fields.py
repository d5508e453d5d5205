"""A column's name, type, unit and description, which an Arrow field carries."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from annzplus.errors import UserError, suggest

MAX_COLUMNS = 50_000

KINDS = {"text": pa.string(), "integer": pa.int64(), "unsigned": pa.uint64(), "float": pa.float64()}

# The keys under which other libraries keep their own records in a schema.
_RECORDS = ("pandas", "ARROW:", "IVOA.", "org.apache.", "table_meta_yaml", "table::len::")


class MissingColumn(UserError):
    """A column that is not there. Whoever knows the config key can say more."""

    def __init__(self, where: str, name: str, advice: str) -> None:
        self.name, self.advice = name, advice
        super().__init__(where, name, advice)

    def __str__(self) -> str:
        return "{} has no column {!r}.{}".format(*self.args)


def locate(wanted: Iterable[str], names: Sequence[str], where: str = "the table") -> list[int]:
    """Each wanted column's position. A difference in case alone resolves if it is unambiguous."""
    by_folded: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        by_folded.setdefault(name.casefold(), []).append(position)
    found, wanted = [], list(wanted)
    for name in wanted:
        alike = by_folded.get(name.casefold(), [])
        fitting = [position for position in alike if names[position] == name] or alike
        if len(fitting) > 1:
            listed = " and ".join(f"{names[p]!r} (column {p + 1})" for p in fitting[:4])
            raise UserError(
                f"{where} has several columns that could be {name!r}: {listed}. "
                "Spell the name exactly, or give each column its own name."
            )
        if not fitting:
            raise MissingColumn(where, name, _advice(name, names, by_folded, set(wanted)))
        found.append(fitting[0])
    return found


def _advice(
    name: str, names: Sequence[str], by_folded: dict[str, list[int]], taken: set[str]
) -> str:
    if f"{name}[0]".casefold() in by_folded:
        return f" It is a vector: name one element, such as '{name}[0]'."
    listed = ", ".join(repr(name[:40]) for name in names[:12]) + ", ..." * (len(names) > 12)
    # A column that already has another role, such as the next band's error, is no candidate.
    return (
        suggest(name, (other for other in names if other not in taken))
        or f" Its columns are {listed}."
    )


def elements(name: str, count: int) -> list[str]:
    """What a vector column's elements are called."""
    check_count(count)
    return [f"{name}[{index}]" for index in range(count)]


def check_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise UserError(
            f"there are over {MAX_COLUMNS:,} columns, counting each element of a vector, which is "
            "the limit. Save the columns that you need to another file."
        )


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def wider(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """The type that holds the values of both."""
    both = {first, second} - {pa.null()}
    if len(both) < 2:
        return both.pop() if both else first
    if all(map(pa.types.is_integer, both)):
        return pa.uint64() if pa.uint64() in both else pa.int64()
    return pa.float64() if all(map(is_number, both)) else pa.string()


def field(name: str, kind: Any = None, unit: object = None, description: object = None) -> pa.Field:
    """A field with whichever of the two it has. Without `kind`, only its rows tell its type."""
    texts = {"unit": unit, "description": description}
    found = {key: str(text).strip() for key, text in texts.items() if text is not None}
    metadata = {key: text for key, text in found.items() if text}
    return pa.field(name, pa.null() if kind is None else kind, metadata=metadata or None)


def notes_of(column: pa.Field) -> dict[str, str]:
    """Those of "unit" and "description" that a field has."""
    found = column.metadata or {}
    keys = (b"unit", b"description")
    return {key.decode(): found[key].decode(errors="replace") for key in keys if found.get(key)}


def unit_of(table: pa.Table, name: str) -> str:
    """A column's unit as its file spells it, or "" if it has none."""
    return notes_of(table.field(*locate([name], table.column_names))).get("unit", "")


def header_of(schema: pa.Schema) -> dict[str, str]:
    """What a schema says of the table as a whole."""
    items = (schema.metadata or {}).items()
    texts = {key.decode(errors="replace"): text.decode(errors="replace") for key, text in items}
    return {key: text for key, text in texts.items() if not key.startswith(_RECORDS)}


class Widened(UserError):
    """Rows already read were of too narrow a type. Reading again with `types` gets past this."""

    def __init__(self, where: str, kinds: dict[str, pa.DataType]) -> None:
        names = {kind: name for name, kind in KINDS.items()}
        self.types = {column: names[kind] for column, kind in kinds.items()}
        listed = ", ".join(f"{column!r}: {name}" for column, name in self.types.items())
        super().__init__(
            f"{where}: its first rows do not show the type of every column. "
            f"Declare it with `types: {{{listed}}}`."
        )
