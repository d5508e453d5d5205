"""The figures and tables of Mahmud Pathi et al. (2025), for each sweep on a sample."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from annzplus.report.blocks import METRICS, Block, Column, Figure, Row, Section, Table, panel
from annzplus.report.figures import sweeps
from annzplus.report.grid import Grid, describe, grids
from annzplus.report.results import ModelResults, SampleResults
from annzplus.report.sections.accuracy import scatter_figure
from annzplus.report.sections.common import (
    HEADLINE,
    NETWORK,
    gain_cells,
    gain_column,
    heading,
    metric_cells,
    named,
)
from annzplus.report.style import series

VARIANT = named("variant")
OFF_SCALE = " A hollow triangle marks a value above the scale."
# More lines or cells than these cannot be read in a figure. The tables hold them all.
MOST_LINES, MOST_COLUMNS = 14, 24
T = TypeVar("T")


def sections(sample: SampleResults) -> Iterator[Section]:
    for grid in grids(sample):
        parts = (_summary, _map, _along, _seeds, _corners, _best_panels, _run_times)
        stem = f"{sample.name}-{grid.name}"
        yield Section(f"Sweep: {grid.name}", [one for part in parts for one in part(grid, stem)])


def seed_scatter(grid: Grid, line: str) -> list[float]:
    """At each architecture, the members' standard deviation in σ_68, in per cent of their mean."""
    members = (model.member_widths for model in grid.lines[line].values())
    return [
        float(100 * own.std(ddof=1) / own.mean()) for own in members if len(own) > 1 and own.any()
    ]


def _summary(grid: Grid, stem: str) -> Iterator[Block]:
    sample, metric = grid.sample, grid.sample.rank_by
    rows: list[Row] = []
    for line, models in grid.lines.items():
        best, scatter = grid.best(line), seed_scatter(grid, line)
        row: Row = {VARIANT: line}
        row[Column("best", "Best network")] = sample.layers(best) if best else ""
        row[METRICS[metric]] = best.scores[metric] if best else None
        other = line != grid.reference
        for name in HEADLINE[:2]:
            column = gain_column(f"{name}_median", f"Median gain in {heading(name)}")
            row[column] = grid.median_gain(line, grid.reference, name) if other else None
        gains = [sample.gains(*pair)[metric] for pair in grid.pairs(line, grid.reference)]
        row[Column("better", "Better at")] = sum(one.low > 0 for one in gains) if other else None
        row[Column("worse", "Worse at")] = sum(one.high < 0 for one in gains) if other else None
        for name, share in (("median", 0.5), ("worst", 1)):
            column = Column(f"seed_scatter_{name}", f"Seed scatter, {name} (%)", ".1f")
            row[column] = float(np.quantile(scatter, share)) if scatter else None
        row[named("diverged")] = sum(model.metrics["diverged"] for model in models.values())
        row[named("stalled")] = sum(model.stalled for model in models.values())
        rows.append(row)
    caption = (
        f"Each variant against {grid.reference} at the same architecture: its median gain over the "
        f"{len(grid.architectures)} architectures, and at how many its {heading(metric)} is "
        "clearly better or worse. Seed scatter is the members' standard deviation in σ_{68}. "
        "A stalled member scatters twice as much as the best of its committee."
    )
    yield Table(f"{stem}-variants", caption, rows)


def _map(grid: Grid, stem: str) -> Iterator[Block]:
    sample, reference = grid.sample, grid.sample.reference
    if not reference or len(grid.lines) > MOST_LINES or len(grid.architectures) > MOST_COLUMNS:
        return
    panels = []
    for metric in dict.fromkeys((sample.rank_by, "sigma_rms")):
        gains = {
            name: {describe(h): sample.gains(one, reference)[metric] for h, one in line.items()}
            for name, line in grid.lines.items()
        }
        panels.append(panel(sweeps.gain_map, gains, f"Gain in {heading(metric)} (%)"))
    caption = (
        f"Every model's gain on {reference.name}. Blue is better and red is worse, by more than "
        "the paired interval. A grey number on white cannot be told from noise."
    )
    width = float(np.clip(0.48 * len(grid.architectures), 3.0, 9.0))
    margin = 0.55 + 0.065 * min(max(map(len, grid.lines)), 22)
    size = width, max(0.25 * len(grid.lines), 0.7)
    yield Figure(f"{stem}-gains", caption, panels, 1 if width > 4 else 2, size, margin)


def _lines(grid: Grid, along: str, measure: Callable[[ModelResults], T]) -> dict[str, dict[int, T]]:
    """Each variant's measure at each depth or width."""
    run = grid.families[along]
    return {
        name: {x: measure(grid.lines[name][h]) for x, h in run.items() if h in grid.lines[name]}
        for name in list(grid.lines)[:MOST_LINES]
    }


def _along(grid: Grid, stem: str) -> Iterator[Block]:
    def lines(along: str, metric: str) -> dict[str, dict[int, float]]:
        return _lines(grid, along, lambda model: model.scores[metric].value)

    panels = [
        panel(sweeps.metric_along, lines(along, metric), along, METRICS[metric].heading)
        for along in grid.families
        for metric in HEADLINE
    ]
    caption = f"Each metric against depth and width, on the {grid.sample.scored_on}.{OFF_SCALE}"
    yield Figure(f"{stem}-depth-width", caption, panels)


def _seeds(grid: Grid, stem: str) -> Iterator[Block]:
    for along in list(grid.families)[:1]:
        members = _lines(grid, along, lambda model: model.member_widths)
        widths = [one for line in members.values() for own in line.values() for one in own]
        limits = sweeps.zoom(widths)
        panels = [
            panel(sweeps.seed_spread, own, along, name, limits, series(index)["color"])
            for index, (name, own) in enumerate(members.items())
            if widths
        ]
        caption = (
            f"The spread over seeds: each member, and their mean and standard error.{OFF_SCALE}"
        )
        yield Figure(f"{stem}-seeds", caption, panels, 4, (1.9, 1.6))


def _corners(grid: Grid, stem: str) -> Iterator[Block]:
    sample = grid.sample
    leaders = (one for one in sample.ranked if one.sweep == grid.name)
    rows: list[Row] = []
    for hidden in dict.fromkeys([*grid.corners, *[one.hidden for one in leaders][:1]]):
        reference = grid.lines[grid.reference].get(hidden)
        for name, line in grid.lines.items():
            if model := line.get(hidden):
                cells = gain_cells(model.scores, sample.gains(model, reference))
                rows.append({NETWORK: sample.layers(model), VARIANT: name, **cells})
    caption = (
        "The variants at the default, deepest, widest and best architectures. Gains are on "
        f"{grid.reference} at the same architecture."
    )
    yield Table(f"{stem}-architectures", caption, rows, folded=True)


def _best_panels(grid: Grid, stem: str) -> Iterator[Block]:
    leaders = ((line, grid.best(line)) for line in list(grid.lines)[:MOST_LINES])
    yield scatter_figure(
        f"{stem}-photoz-specz",
        "Each variant at its best architecture.",
        {f"{line}, {grid.sample.layers(one)}": one.z_phot for line, one in leaders if one},
        grid.sample.z_spec,
    )


def _run_times(grid: Grid, stem: str) -> Iterator[Block]:
    panels = []
    for along in grid.families:
        lines = _lines(grid, along, lambda model: model.timing["cpu_seconds"])
        label = "CPU seconds per committee"
        panels.append(panel(sweeps.metric_along, lines, along, label, logarithmic=True))
    yield Figure(f"{stem}-run-times", "The time to train all members.", panels, size=(4.36, 2.0))
    total = Column("sweep_cpu_seconds", "CPU seconds, all architectures", ",.1f")
    rows: list[Row] = [
        {
            VARIANT: name,
            Column("cpu_seconds", "CPU seconds", ",.2f"): model.timing["cpu_seconds"],
            named("iterations"): model.timing["iterations"],
            total: sum(one.timing["cpu_seconds"] for one in line.values()),
            **metric_cells(model.scores, HEADLINE[:2]),
        }
        for name, line in grid.lines.items()
        if (model := line.get(grid.default))
    ]
    caption = (
        f"Run times and scores with hidden layers {describe(grid.default)}, all members together."
    )
    yield Table(f"{stem}-run-times", caption, rows)
