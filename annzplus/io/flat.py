"""A table as flat columns: structs and lists taken apart, and masks made into nulls."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.io.cells import narrowest
from annzplus.io.fields import check_count
from annzplus.io.stored import Blocks, Request, Stored

# The way into a nested column: names of fields and indices of elements, or None for any element.
Steps = tuple[str | int | None, ...]

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_MASK = re.compile(r"\.mask(?=(\[\d+\])*$)")


class _FlatColumn(NamedTuple):
    """A flat column, and how it is made from the stored ones at the positions `sources`."""

    field: pa.Field
    sources: tuple[int, ...]
    make: Callable[..., Any]


def plain(column: Any) -> Any:
    """A column in the one type that stands for its kind: categories and bytes become text."""
    if pa.types.is_primitive(kind := column.type):
        return column
    if pa.types.is_dictionary(kind):
        return plain(column.cast(kind.value_type))
    if kind in (pa.large_string(), pa.string_view()):
        return column.cast(pa.string())
    if kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind):
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            return column
    # Databases export 64-bit IDs as decimals with no fraction.
    return narrowest(column.cast(pa.string())) if pa.types.is_decimal(kind) else column


def flattened(stored: Stored) -> Stored:
    """A struct X gives X.a, X.b, ... and a list X[0], X[1], ... as far as its longest row.

    astropy stores a masked column X as X and a boolean X.mask, which become one.
    """
    if any(pa.types.is_nested(column.type) for column in stored.fields):
        leaves = []
        for at, column in enumerate(stored.fields):
            for leaf, steps in _leaves(column, _widths_in(stored, at)):
                leaves.append(_FlatColumn(leaf, (at,), partial(_picked, steps)))
                check_count(len(leaves))
        stored = _derived(stored, leaves)
    masks = {
        _MASK.sub("", name): at
        for at, name in enumerate(stored.names)
        if _MASK.search(name) and stored.fields[at].type == pa.bool_()
    }
    hidden = {masks[name] for name in stored.names if name in masks}
    if not hidden:
        return stored
    columns = [
        _FlatColumn(column, (at, masks[column.name]) if column.name in masks else (at,), _masked)
        for at, column in enumerate(stored.fields)
        if at not in hidden
    ]
    return _derived(stored, columns)


def _derived(stored: Stored, columns: list[_FlatColumn]) -> Stored:
    cells = Counter(at for column in columns for at in column.sources)

    def blocks(request: Request) -> Blocks:
        wanted = [columns[position] for position in request.positions]
        sources = list(dict.fromkeys(at for column in wanted for at in column.sources))
        inner = replace(request, positions=sources, cells=sum(cells[at] for at in sources))
        for block in stored.blocks(inner):
            read = dict(zip(sources, block, strict=True))
            yield [column.make(*(read[at] for at in column.sources)) for column in wanted]

    return replace(stored, fields=[column.field for column in columns], blocks=blocks)


def _masked(column: Any, mask: Any = None) -> Any:
    return column if mask is None else pc.if_else(mask, pa.scalar(None, column.type), column)


def _widths_in(stored: Stored, at: int) -> Counter[Steps]:
    """The longest length of each list in a column. Unless its type tells, every row is read."""
    kind = stored.fields[at].type
    widths = Counter(dict(_widths(pa.nulls(0, kind)))) if pa.types.is_nested(kind) else Counter()
    if 0 in widths.values():
        for (column,) in stored.blocks(Request([at], cells=1000)):
            widths |= Counter(dict(_widths(column)))
    return widths


def _widths(column: Any, steps: Steps = ()) -> Iterator[tuple[Steps, int]]:
    if pa.types.is_struct(column.type):
        for child, values in zip(column.type, column.flatten(), strict=True):
            yield from _widths(values, (*steps, child.name))
    elif isinstance(column.type, _LISTS) and not pa.types.is_map(column.type):
        fixed = getattr(column.type, "list_size", 0)
        yield steps, fixed or pc.max(pc.list_value_length(column)).as_py() or 0
        yield from _widths(pc.list_flatten(column), (*steps, None))


def _leaves(
    column: pa.Field, widths: Counter[Steps], steps: Steps = ()
) -> Iterator[tuple[pa.Field, Steps]]:
    if pa.types.is_struct(column.type):
        for child in column.type:
            named = child.with_name(f"{column.name}.{child.name}")
            inherited = named.with_metadata(child.metadata or column.metadata or {})
            yield from _leaves(inherited, widths, (*steps, child.name))
    elif width := widths[tuple(step if isinstance(step, str) else None for step in steps)]:
        for index in range(width):
            named = column.with_name(f"{column.name}[{index}]").with_type(column.type.value_type)
            yield from _leaves(named, widths, (*steps, index))
    else:
        yield column, steps


def _picked(steps: Steps, column: Any) -> Any:
    for step in steps:
        column = (
            _element(column, step) if isinstance(step, int) else pc.struct_field(column, [step])
        )
    return plain(column)


def _element(column: Any, index: int) -> pa.Array:
    """One element of each row of a list column, null where the row is too short."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_fixed_size_list(column.type):
        offsets = (column.offset + np.arange(len(column) + 1)) * column.type.list_size
    else:
        offsets = column.offsets.to_numpy()
    absent = (np.diff(offsets) <= index) | np.asarray(column.is_null())
    return column.values.take(pa.array(offsets[:-1] + index, mask=absent if absent.any() else None))
