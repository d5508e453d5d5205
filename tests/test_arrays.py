from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array, Arrays, load_record, save_record


class Part(NamedTuple):
    values: Array
    names: tuple[str, ...]


@dataclass
class Whole:
    parts: tuple[Part, ...]
    named: Arrays
    size: int
    first: Part | None = None
    note: str | None = None


def test_a_nested_record_comes_back_from_its_file(tmp_path):
    parts = tuple(Part(np.arange(n, dtype=np.float32), ("a", "b")[:n]) for n in range(12))
    for whole in (Whole(parts, {"a/b": np.ones(2)}, 3, parts[1], "text"), Whole((), {}, 0)):
        save_record(tmp_path / "whole.npz", whole)
        assert repr(load_record(tmp_path / "whole.npz", Whole)) == repr(whole)
