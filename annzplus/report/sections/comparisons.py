"""The models against older fits, other people's redshifts and other samples, on shared rows."""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array, load_arrays
from annzplus.evaluation.bootstrap import improvements, point_intervals
from annzplus.report.blocks import Block, Column, Row, Section, Table, Text, Warn
from annzplus.report.grid import grids
from annzplus.report.results import ModelResults, Run, SampleResults
from annzplus.report.sections.accuracy import scatter_figure
from annzplus.report.sections.common import (
    HEADLINE,
    MODEL,
    ROWS,
    TOP,
    difference,
    gain_cells,
    heading,
    metric_cells,
)

METRIC_NAMES = (*HEADLINE, "rms")


def blocks(sample: SampleResults) -> Iterator[Block]:
    best, matched = sample.ranked[0], {}
    config = sample.run.config
    for name in config.comparisons(sample.name):
        kind = "external" if name in config.external else "classical"
        other = load_arrays(sample.folder / kind / f"{name}.npz")
        yield Text(f"{name}: {other['note']}")
        z_phot = np.where(sample.common, other["z_phot"], np.nan)
        if np.isnan(z_phot).all():
            yield Warn(f"{name} has a redshift for none of the rows that are scored.")
            continue
        matched[name] = z_phot
        if (gain := improvements(z_phot, best.z_phot, sample.z_spec)[sample.rank_by]).low > 0:
            metric = heading(sample.rank_by)
            yield Warn(f"{name} beats {best.name}: its {metric} is {difference(gain)}.")
    if not matched:
        return
    yield from _all_together(sample, matched)
    yield Table(
        f"{sample.name}-gains-on-rivals",
        "The best model on the rows that it shares with each estimator, and its gain on it there.",
        [_row(sample, best, name, z_phot) for name, z_phot in matched.items()],
    )
    corners = (
        line[hidden]
        for grid in grids(sample)
        for hidden in grid.corners
        for line in grid.lines.values()
        if hidden in line and line[hidden].metrics["rows"]
    )
    others = [one for one in dict.fromkeys([*sample.featured, *corners]) if one is not best]
    yield Table(
        f"{sample.name}-gains-on-rivals-others",
        "The same for other models. Of a sweep, these are its default, deepest and widest.",
        [_row(sample, one, name, z) for name, z in matched.items() for one in others],
        folded=True,
    )


def _row(sample: SampleResults, model: ModelResults, name: str, theirs: Array) -> Row:
    rows = np.isfinite(theirs)
    ours, z_spec = model.z_phot[rows], sample.z_spec[rows]
    scores, gains = point_intervals(ours, z_spec), improvements(ours, theirs[rows], z_spec)
    row: Row = {Column("against", "Against"): name, MODEL: model.name, ROWS: len(ours)}
    return row | gain_cells(scores, gains, METRIC_NAMES)


def _all_together(sample: SampleResults, matched: dict[str, Array]) -> Iterator[Block]:
    """Table 6 and figure 9 of the ANNz+ paper."""
    ours = {one.name: one.z_phot for one in (sample.ranked[0], sample.baseline) if one}
    common = np.isfinite(list(matched.values())).all(axis=0)
    caption = f"Each estimator on the {common.sum():,} {sample.scored_on} that all of them have."
    if not common.any():
        common, caption = sample.common, "Each estimator on its own rows, as none is common to all."
    estimates = {name: z_phot[common] for name, z_phot in (ours | matched).items()}
    rows: list[Row] = [
        {Column("estimator", "Estimator"): name}
        | metric_cells(point_intervals(z_phot, sample.z_spec[common]), METRIC_NAMES)
        for name, z_phot in estimates.items()
    ]
    yield Table(f"{sample.name}-rivals", caption, rows)
    yield scatter_figure(f"{sample.name}-rivals", caption, estimates, sample.z_spec[common])


def sections(run: Run) -> Iterator[Section]:
    """Samples that hold the same galaxies, such as in 6 and in 46 bands."""
    scored = [sample for sample in run.own_samples if sample.ranked]
    for index, sample in enumerate(scored):
        if first := next((one for one in scored[:index] if one.same_galaxies(sample)), None):
            yield Section(f"{sample.name} against {first.name}", _across(sample, first))


def _across(sample: SampleResults, first: SampleResults) -> Iterator[Block]:
    def row(ours: ModelResults, theirs: ModelResults) -> Row:
        gains = improvements(ours.z_phot, theirs.z_phot, sample.z_spec)
        return {MODEL: ours.name, **gain_cells(ours.scores, gains)}

    name = f"{sample.name}-against-{first.name}"
    bands = f"{len(sample.config.bands)} bands"
    yield Table(
        name,
        f"The two samples are scored on the same galaxies. These are the best models on "
        f"{sample.name} ({bands}), with their gains on the best and on any baseline of "
        f"{first.name} ({len(first.config.bands)} bands).",
        [
            {Column("against", f"Gain on, from {first.name}"): against.name, **row(model, against)}
            for against in dict.fromkeys([first.ranked[0], first.baseline])
            if against
            for model in sample.ranked[:TOP]
        ],
    )
    yield Table(
        f"{name}-by-model",
        f"Each model on {sample.name}, with its gain on the same model on {first.name}.",
        [row(one, first.models[one.name]) for one in sample.ranked if one.name in first.models],
        folded=True,
    )
