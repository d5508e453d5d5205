"""From a sample's split files, or the same tables in memory, to a `Dataset`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import ids, labels, sky
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.required_columns import GROUP, SIMULATED, TWIN
from annzplus.config.samples import Z_WEIGHT, Sample
from annzplus.errors import UserError
from annzplus.io.fields import is_number, unit_of
from annzplus.io.tables import measured, numbers
from annzplus.model.dataset import TEST, TRAIN, VALID, Dataset


def dataset_of(table: pa.Table, sample: Sample, class_names: tuple[Any, ...] = ()) -> Dataset:
    """Every row of a split's table, as test rows. `class_names` are those of training."""
    rows, redshift = table.num_rows, labels.redshifts(table, sample.redshift)
    weight = np.ones(rows)
    for name in filter(None, (sample.weight, sample.spectroscopy and Z_WEIGHT)):
        weight *= measured(table, str(name))
    marks = {"group": GROUP, "twin": TWIN, "simulated": SIMULATED}
    known = {
        key: np.array(table[name]) for key, name in marks.items() if name in table.schema.names
    }
    if sample.position:
        known["position"] = sky.degrees(table, sample.position)
    return Dataset.of(
        Photometry.from_config(sample).measure(table),
        redshift=np.where(redshift > 0, redshift, np.nan),
        outputs=np.reshape(
            [measured(table, n) for n in sample.outputs], (len(sample.outputs), rows)
        ),
        weight=weight,
        split=np.full(rows, TEST, np.uint8),
        classes=labels.class_indices(labels.classes(table, sample.classify), class_names),
        class_names=class_names,
        output_units=tuple(unit_of(table, name) for name in sample.outputs),
        by={name: _values(table, name) for name in sample.scored_by},
        **known,
    )


def _values(table: pa.Table, name: str) -> Array:
    """Numbers with NaN, or text with "", for the empty cells."""
    if is_number(table[name].type):
        return numbers(table, name)
    return np.array(ids.canonical(table[name]).cast(pa.string()).fill_null("").to_pylist(), str)


def labelled_of(splits: Mapping[str, pa.Table], sample: Sample) -> Dataset:
    """The train and then the valid rows, but for those with no measured band."""
    train = splits["train"]
    table = pa.concat_tables([train, splits["valid"]], promote_options="permissive")
    if sample.simulated:
        at = table.schema.get_field_index(SIMULATED)
        table = table.set_column(at, SIMULATED, table[SIMULATED].fill_null(False))
    names: tuple[Any, ...] = ()
    if sample.classify:
        names = labels.class_names(labels.classes(table, sample.classify), sample.classify)
    found = dataset_of(table, sample, names)
    found = replace(found, split=np.where(found.row < len(train), TRAIN, VALID).astype(np.uint8))
    if sample.simulated:
        real = found.weight[~found.simulated]
        found.weight[found.simulated] = sample.simulated.weight * (real.mean() if len(real) else 1)
    # The sample's summary counts the rows that are left out here.
    usable = found.measurements.usable
    for name, side in (("train", ~found.valid), ("valid", found.valid)):
        if not sample.filters and not (usable & side).any():
            raise UserError(f"no row of the {name} split has a measured band.")
    return found if usable.all() else found.take(usable)


def unlabelled_of(
    splits: Mapping[str, pa.Table], summary: Mapping[str, Any], sample: Sample
) -> tuple[Measurements, int]:
    """The unlabelled rows that have a measured band, and how many such rows they stand for."""
    found = Photometry.from_config(sample).measure(splits["unlabelled"])
    usable = found.take(found.usable)
    return usable, round(summary["unlabelled_total"] * len(usable) / max(len(found), 1))
