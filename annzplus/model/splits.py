"""From a sample's split files, or the same tables in memory, to a `Dataset`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import ids, labels, placeholders, sky
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.required_columns import FIELD, GROUP, SIMULATED, TWIN
from annzplus.catalogue.subsample import Unlabelled
from annzplus.config.samples import Z_WEIGHT, Sample
from annzplus.errors import UserError
from annzplus.io.fields import is_number, unit_of
from annzplus.io.tables import measured, numbers
from annzplus.model.dataset import TEST, TRAIN, VALID, Dataset
from annzplus.model.roles import ClassRoles, decide_roles


def dataset_of(table: pa.Table, sample: Sample, roles: ClassRoles | None = None) -> Dataset:
    """Every row of a split's table, as test rows. The `roles` are those of training."""
    rows, roles = table.num_rows, roles or ClassRoles()
    weight = np.ones(rows)
    for name in filter(None, (sample.weight, sample.spectroscopy and Z_WEIGHT)):
        weight *= measured(table, str(name))
    marks = {"group": GROUP, "field": FIELD, "twin": TWIN, "simulated": SIMULATED}
    known = {
        key: np.array(table[name]) for key, name in marks.items() if name in table.schema.names
    }
    if sample.position:
        known["position"] = sky.degrees(table, sample.position)
    return Dataset.of(
        Photometry.from_config(sample).measure(table),
        **known_labels(table, roles, sample.redshift, sample.classify, sample.outputs),
        weight=weight,
        split=np.full(rows, TEST, np.uint8),
        output_units=tuple(unit_of(table, name) for name in sample.outputs),
        by={name: _values(table, name) for name in sample.scored_by},
        **known,
    )


def known_labels(
    table: pa.Table,
    roles: ClassRoles,
    redshift: str | None,
    classify: str | None,
    outputs: Sequence[str],
) -> dict[str, Any]:
    """What a table knows of its rows, as fields of a `Dataset`. It may lack a further output."""
    index = labels.class_indices(labels.classes(table, classify), roles.names)
    classes, z = roles.applied(index, labels.redshifts(table, redshift))
    further = np.full((len(outputs), table.num_rows), np.nan)
    for values, name in zip(further, outputs, strict=True):
        if name in table.schema.names:
            values[:] = measured(table, name)
            values[placeholders.is_filler(values)] = np.nan
    return {"redshift": z, "classes": classes, "outputs": further, "roles": roles}


def _roles(table: pa.Table, sample: Sample, column: str) -> ClassRoles:
    known = labels.classes(table, column)
    names = labels.class_names(known, column)
    roles = decide_roles(
        names,
        labels.class_indices(known, names),
        labels.redshifts(table, sample.redshift),
        galaxy_classes=sample.galaxy_classes,
        star_classes=sample.star_classes,
        templates=bool(sample.filters),
    )
    if len(roles.names) < 2:
        raise UserError(
            f"the column {column!r} (classify) has only the class {names[0]!r} in the train and "
            "valid rows. Check the column and the cuts, or remove `classify`."
        )
    if sample.filters and not roles.galaxies:
        raise UserError(
            f"`filters` describe galaxies, and no class in the column {column!r} (classify) is "
            "known to be of galaxies. List those that are under `galaxy_classes`, or remove "
            "`filters`."
        )
    return roles


def _values(table: pa.Table, name: str) -> Array:
    """Numbers with NaN, or text with "", for the empty cells."""
    if is_number(table[name].type):
        return numbers(table, name)
    return np.array(ids.canonical(table[name]).cast(pa.string()).fill_null("").to_pylist(), str)


def _ids(column: pa.ChunkedArray) -> Array:
    """As whole numbers or as text. Simulated rows have none."""
    if pa.types.is_integer(column.type):
        return np.array(column.fill_null(0))
    return np.array(column.cast(pa.string()).fill_null("").to_pylist(), str)


def labelled_of(splits: Mapping[str, pa.Table], sample: Sample) -> Dataset:
    """The train and then the valid rows, but for those with no measured band."""
    train = splits["train"]
    table = pa.concat_tables([train, splits["valid"]], promote_options="permissive")
    if sample.simulated:
        at = table.schema.get_field_index(SIMULATED)
        table = table.set_column(at, SIMULATED, table[SIMULATED].fill_null(False))
    roles = _roles(table, sample, sample.classify) if sample.classify else None
    found = dataset_of(table, sample, roles)
    for name, values in zip(sample.outputs, found.outputs, strict=True):
        if np.isnan(values).all():
            raise UserError(
                f"the column {name!r} (outputs) has no value in any train or valid row."
            )
    found = replace(found, split=np.where(found.row < len(train), TRAIN, VALID).astype(np.uint8))
    if sample.filters:
        found = replace(found, id=_ids(table["id"]))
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
) -> Unlabelled:
    """The sample's unlabelled rows that have a measured band."""
    found = Photometry.from_config(sample).measure(splits["unlabelled"])
    usable = found.take(found.usable)
    return Unlabelled(usable, round(summary["unlabelled_total"] * len(usable) / max(len(found), 1)))
