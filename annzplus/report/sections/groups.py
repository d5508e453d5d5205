"""Scores of parts of the scored rows: by their flags, and by the columns under `by`."""

from collections.abc import Iterator, Mapping

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.binned import groups_of
from annzplus.evaluation.bootstrap import Interval
from annzplus.evaluation.metrics import UNFLAGGED, redshift_intervals
from annzplus.model.flags import MEANINGS
from annzplus.report.blocks import Block, Column, Figure, Row, Table, Warn, panel
from annzplus.report.figures.points import metric_by_group
from annzplus.report.results import ModelResults, SampleResults
from annzplus.report.sections.common import MODEL, ROWS, listing, metric_cells, named
from annzplus.report.sections.warnings import COVERAGE_SLACK, SCATTER_FACTOR

# A figure cannot name more groups than this. With fewer rows, an interval is itself unsure.
MOST_DRAWN, FEWEST_JUDGED = 20, 30
# A few rows have no scatter to speak of.
FEWEST_SCORED = 5
FLAGGED = Column("flagged", "Flagged (%)", ".1f")


def score_cells(rows: int, scores: Mapping[str, Interval]) -> Row:
    """The size and the scores of a part."""
    shown = scores if rows >= FEWEST_SCORED else dict.fromkeys(UNFLAGGED)
    return {ROWS: rows, **metric_cells(shown, UNFLAGGED)}


def _scored(sample: SampleResults, model: ModelResults, rows: Array) -> Array:
    return np.asarray(rows & np.isfinite(model.z_phot + sample.z_spec))


def by_flag(sample: SampleResults) -> Iterator[Block]:
    table: list[Row] = []
    for model in (one for one in sample.featured if one.metrics["flagged"]):
        flags = np.nan_to_num(model.columns["flags"]).astype(int)
        parts = {"0: unflagged": flags == 0}
        parts |= {f"{bit}: {meaning}": flags & bit > 0 for bit, meaning in MEANINGS.items()}
        for name, rows in parts.items():
            if count := int(_scored(sample, model, rows).sum()):
                scores = redshift_intervals(model.columns, sample.z_spec, rows)
                table.append({MODEL: model.name, named("flag"): name, **score_cells(count, scores)})
    caption = f"The {sample.scored_on} with no flag, and those with each flag."
    yield Table(f"{sample.name}-flags", caption, table)


def by_column(sample: SampleResults, column: str) -> Iterator[Block]:
    groups, best = groups_of(sample.scored.by[column]), sample.ranked[0]
    table: list[Row] = []
    judged = {}
    for model in sample.featured:
        for name, part in groups.items():
            if count := int((rows := _scored(sample, model, part)).sum()):
                scores = redshift_intervals(model.columns, sample.z_spec, rows)
                flagged = 100 * float(np.mean(model.columns["flags"][rows] != 0))
                row: Row = {MODEL: model.name, Column("group", column): name}
                table.append(row | score_cells(count, scores) | {FLAGGED: flagged})
                if model is best and count >= FEWEST_JUDGED:
                    judged[name] = scores
    name = f"{sample.name}-by-{column}"
    yield Table(name, f"The {sample.scored_on} by {column}.", table)
    if 1 < len(judged) <= MOST_DRAWN:
        panels = [
            panel(metric_by_group, {group: one[key] for group, one in judged.items()}, key, column)
            for key in ("sigma_68", "bias", "coverage_68")
        ]
        caption = f"{best.name} by {column}, in the groups of at least {FEWEST_JUDGED} rows."
        yield Figure(name, caption, panels, size=(2.0, 0.6 + 0.15 * len(judged)), margin=1.4)
    limit = SCATTER_FACTOR * best.scores["sigma_68"].value
    if wide := [name for name, scores in judged.items() if scores["sigma_68"].low > limit]:
        text = f"its σ_{{68}} is over {SCATTER_FACTOR} times the overall value"
        yield Warn(f"Where {column} is {listing(wide, 3, 'or')}, {text}.")
    limit = min(best.scores["coverage_68"].value, 68) - COVERAGE_SLACK
    if narrow := [name for name, scores in judged.items() if scores["coverage_68"].high < limit]:
        text = f"its 68% intervals hold under {limit:.0f}% of the true redshifts"
        yield Warn(f"Where {column} is {listing(narrow, 3, 'or')}, {text}.")


def blocks(sample: SampleResults) -> Iterator[Block]:
    yield from by_flag(sample)
    for column in sample.config.scored_by:
        yield from by_column(sample, column)
