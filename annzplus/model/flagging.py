"""From a recipe's estimates to a committee's columns: their names, flags and novelty."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.model.coverage.novelty import LIMIT, WIDEN_FROM
from annzplus.model.estimates import Estimates, output_columns
from annzplus.model.flags import NO_ESTIMATE, NO_REDSHIFT, OUTSIDE, TEMPLATES

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

# With templates, fewer labels than this vouch for no galaxy.
FEWEST_LABELS = 20


def novelty_of(committee: Committee, measurements: Measurements) -> tuple[Array, Array]:
    """The novelty among all the training rows, and which rows no labelled one is near."""
    templates, absent = committee.template_record, committee.photometry.absent
    if templates and templates.labels < FEWEST_LABELS and not committee.classes:
        return templates.coverage.novelty(measurements, absent), np.ones(len(measurements), bool)
    novelty = committee.coverage.novelty(measurements, absent)
    unlabelled = novelty > LIMIT
    if templates and (rows := np.flatnonzero(novelty > WIDEN_FROM)).size:
        taught = templates.coverage.novelty(measurements.take(rows), absent)
        novelty[rows] = np.minimum(novelty[rows], taught)
    return novelty, unlabelled


def finished(
    committee: Committee, usable: Array, estimates: Estimates, novelty: Array, unlabelled: Array
) -> Estimates:
    """Name the outputs and classes, blank the rows that have no estimate, and add the flags."""
    leading = ["z_phot", "z_err"] if committee.has_redshifts else ["class_0"]
    known = usable & np.isfinite(sum(estimates.columns[name] for name in leading))
    columns = dict(estimates.columns)
    if not known.all():
        columns = {name: np.where(known, array, np.nan) for name, array in columns.items()}
    stated = np.array([columns.pop(f"class_{at}") for at in range(len(committee.classes))])
    flags = (OUTSIDE * (novelty > LIMIT) + NO_ESTIMATE * ~known).astype(np.int16)
    if committee.template_record:
        beyond = _beyond_the_labels(committee, columns["z_phot"], stated)
        flags[(unlabelled | beyond) & (flags == 0)] |= TEMPLATES
    if committee.classes and committee.has_redshifts:
        flags[sum(stated[at] for at in committee.roles.with_redshifts) < 0.5] |= NO_REDSHIFT
    first = {name: columns[name] for name in leading if name in columns}
    first |= {"flags": flags, "reliable": flags & ~TEMPLATES == 0}
    named = first | _with_output_names(columns, committee.outputs)
    # A class of that name keeps its column.
    if "second" in committee.classes and "p_second" in named:
        named["p_second_peak"] = named.pop("p_second")
    if committee.classes:
        named["class_phot"] = np.where(known, stated.argmax(axis=0), -1)
        named |= {f"p_{name}": p for name, p in zip(committee.classes, stated, strict=True)}
    return Estimates(named | {"novelty": novelty}, estimates.densities.only(known))


def _beyond_the_labels(committee: Committee, z_phot: Array, stated: Array) -> Array:
    """Which rows are galaxies at redshifts that the labelled galaxies do not reach."""
    templates, roles = committee.template_record, committee.roles
    assert templates
    beyond = (z_phot > templates.highest_label) | (templates.labels < FEWEST_LABELS)
    if others := [at for at in roles.with_redshifts if at not in roles.galaxies]:
        beyond &= sum(stated[at] for at in roles.galaxies) >= sum(stated[at] for at in others)
    return np.asarray(beyond)


def _with_output_names(columns: Arrays, outputs: list[str]) -> Arrays:
    names: dict[str, str] = {}
    for index, name in enumerate(outputs):
        names[f"output_{index}"], names[f"output_{index}_err"] = output_columns(name)
    return {names.get(name, name): array for name, array in columns.items()}
