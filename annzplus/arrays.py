"""NumPy arrays by name: their archives, and records stored as arrays."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from annzplus.files import atomic_write

Array = NDArray[Any]
Arrays = dict[str, Array]
T = TypeVar("T")


def flatten(groups: Mapping[str, Arrays]) -> Arrays:
    """Groups of arrays as one set, named `<group>/<array>`."""
    named = ((group, name, a) for group in groups for name, a in groups[group].items())
    return {f"{group}/{name}" if name else group: a for group, name, a in named}


def grouped(arrays: Arrays) -> dict[str, Arrays]:
    """The reverse of `flatten`."""
    groups: dict[str, Arrays] = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return groups


def packed(record: Any, name: str = "") -> Arrays:
    """A record as arrays, named by the path to each field, as in `coverage/space/axes`.

    A record is a dataclass or a named tuple. Its fields hold arrays, plain values, other records,
    None, and tuples or dicts of these.
    """
    if _is_record(type(record)):
        parts = {field: getattr(record, field) for field in get_type_hints(type(record))}
    elif isinstance(record, tuple) and record and _is_record(type(record[0])):
        parts = {str(index): part for index, part in enumerate(record)}
    elif isinstance(record, dict):
        parts = record
    else:
        return {} if record is None else {name: np.asarray(record)}
    prefix = name and f"{name}/"
    return {k: a for field, part in parts.items() for k, a in packed(part, prefix + field).items()}


def unpacked(kind: type[T], arrays: Arrays, /, **known: Any) -> T:
    """The reverse of `packed`, but for the `known` fields. An absent field keeps its default."""
    groups = grouped(arrays)
    for name, own in get_type_hints(kind).items():
        if name not in known and (name in groups or get_origin(own) is dict):
            known[name] = _field(own, groups.get(name, {}))
    return kind(**known)


def _field(kind: Any, arrays: Arrays) -> Any:
    if isinstance(kind, UnionType):
        kind = next(one for one in get_args(kind) if one is not NoneType)
    if _is_record(kind):
        return unpacked(kind, arrays)
    if get_origin(kind) is dict:
        return arrays
    if get_origin(kind) is tuple and "" not in arrays:
        return tuple(unpacked(get_args(kind)[0], part) for part in grouped(arrays).values())
    if get_origin(kind) is tuple:
        return tuple(arrays[""].tolist())
    return arrays[""] if kind == Array else arrays[""].item()


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


def save_record(path: str | Path, record: Any) -> None:
    """Write a record as an `.npz` archive."""
    save_arrays(path, packed(record))


def load_record(path: str | Path, kind: type[T]) -> T:
    """Read what `save_record` wrote."""
    return unpacked(kind, load_arrays(path))


def save_arrays(path: str | Path, arrays: Mapping[str, Any]) -> None:
    """Write named arrays as an `.npz` archive, without pickle."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: str | Path) -> Arrays:
    """Read every array of an `.npz` archive, without pickle."""
    with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)
