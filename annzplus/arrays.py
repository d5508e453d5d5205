"""NumPy arrays by name: their types, groups of them, and their archives."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from annzplus.files import atomic_write

Array = NDArray[Any]
Arrays = dict[str, Array]


@dataclass(frozen=True)
class ArrayFields:
    """A dataclass whose fields are all arrays, stored under their own names."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[field.name] for field in fields(cls)))


def flatten(groups: Mapping[str, Arrays]) -> Arrays:
    """Groups of arrays as one set, named `<group>/<array>`."""
    return {f"{group}/{name}": a for group in groups for name, a in groups[group].items()}


def grouped(arrays: Arrays) -> dict[str, Arrays]:
    """The reverse of `flatten`."""
    groups: dict[str, Arrays] = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return groups


def save_arrays(path: str | Path, arrays: Mapping[str, Any]) -> None:
    """Write named arrays as an `.npz` archive, without pickle."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: str | Path) -> Arrays:
    """Read every array of an `.npz` archive, without pickle."""
    with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)
