"""Pack a sample's train and valid rows, so that its members' jobs need nothing but NumPy."""

from pathlib import Path
from typing import Any

from annzplus.catalogue.reading import read
from annzplus.files import save_arrays
from annzplus.model.committee_file import flatten
from annzplus.model.labelled import Labelled
from annzplus.model.training import describe_sample


def run(sample: dict[str, Any], train: Path, valid: Path, packed: Path, described: Path) -> None:
    labelled = Labelled.from_splits(read(train), read(valid), sample)
    labelled.save(packed)
    save_arrays(described, flatten(describe_sample(labelled)))
