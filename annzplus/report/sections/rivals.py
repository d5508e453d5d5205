"""The models against older fits and other people's redshifts, on the rows that both have."""

from collections.abc import Iterator

import numpy as np

from annzplus.evaluation.bootstrap import improvement, interval, replicates
from annzplus.model.estimates import Array
from annzplus.report.blocks import METRICS, Block, Cell, Column, Table, Text, Worry
from annzplus.report.grid import grids
from annzplus.report.results import SampleResults
from annzplus.report.sections.accuracy import scatter_figure
from annzplus.report.sections.common import (
    HEADLINE,
    MODEL,
    ROWS,
    difference,
    gain_cells,
    gain_columns,
    heading,
)

METRIC_NAMES = (*HEADLINE, "rms")


def blocks(sample: SampleResults) -> Iterator[Block]:
    best, matched = sample.ranked[0], {}
    for name, rival in sample.rivals.items():
        yield Text(f"{name}: {rival.note}")
        if (sample.common & np.isfinite(rival.z_phot)).any():
            matched[name] = rival.z_phot
        else:
            yield Worry(f"{name} has a redshift for none of the rows that are scored.", sample.name)
    if not matched:
        return
    pairwise = {name: _compare(sample, z_phot) for name, z_phot in matched.items()}
    corners = (
        line[hidden]
        for grid in grids(sample)
        for hidden in grid.corners
        for line in grid.lines.values()
        if hidden in line and line[hidden].counts["rows"]
    )
    rows: list[list[Cell]] = []
    for name, (common, theirs) in pairwise.items():
        ours = replicates(best.z_phot[common], sample.z_spec[common])
        rows.append([name, int(common.sum()), *_cells(theirs, ours)])
        if (gain := improvement(theirs[sample.rank_by], ours[sample.rank_by])).low > 0:
            text = f"{name} beats it in {heading(sample.rank_by)}, which is {difference(gain)}."
            yield Worry(text, sample.name)
    yield Table(
        f"{sample.name}-rivals",
        f"Each estimator on the rows that it shares with {best.name}, and its gain on that model "
        "there. A negative gain means that the model is better.",
        [Column("estimator", "Estimator"), ROWS, *gain_columns(METRIC_NAMES)],
        rows,
    )
    models = list(dict.fromkeys([*sample.featured, *corners]))
    yield Table(
        f"{sample.name}-models-on-rivals",
        "The models' gains on each estimator. A sweep has its default, deepest and widest here.",
        [Column("estimator", "Gain on"), MODEL, ROWS, *gain_columns(METRIC_NAMES)],
        [
            [name, model.name, int(common.sum()), *_cells(ours, theirs)]
            for name, (common, theirs) in pairwise.items()
            for model in models
            for ours in [replicates(model.z_phot[common], sample.z_spec[common])]
        ],
        folded=True,
    )
    yield from _all_together(sample, matched)


def _compare(sample: SampleResults, z_phot: Array) -> tuple[Array, dict[str, Array]]:
    common = sample.common & np.isfinite(z_phot)
    return common, replicates(z_phot[common], sample.z_spec[common])


def _cells(ours: dict[str, Array], theirs: dict[str, Array]) -> list[Cell]:
    scores = {name: interval(ours[name]) for name in METRIC_NAMES}
    gains = {name: improvement(ours[name], theirs[name]) for name in METRIC_NAMES}
    return gain_cells(scores, gains, METRIC_NAMES)


def _all_together(sample: SampleResults, matched: dict[str, Array]) -> Iterator[Block]:
    """Table 6 and figure 9 of the ANNz+ paper."""
    ours = {one.name: one.z_phot for one in (sample.ranked[0], sample.baseline) if one}
    estimates = ours | matched
    common = sample.common & np.isfinite(list(matched.values())).all(axis=0)
    where = f"the {common.sum():,} rows that all of them have"
    if common.any():
        found = {
            name: replicates(z[common], sample.z_spec[common]) for name, z in estimates.items()
        }
        yield Table(
            f"{sample.name}-common-rows",
            f"All the estimators on {where}.",
            [Column("estimator", "Estimator"), *(METRICS[metric] for metric in METRIC_NAMES)],
            [[name, *(interval(one[m]) for m in METRIC_NAMES)] for name, one in found.items()],
        )
    else:
        common, where = sample.common, "its own rows, as no row is common to all"
    yield scatter_figure(
        f"{sample.name}-rivals",
        f"Each estimator on {where}.",
        {name: z_phot[common] for name, z_phot in estimates.items()},
        sample.z_spec[common],
    )
