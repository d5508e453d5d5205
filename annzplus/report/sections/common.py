"""The columns and phrases that several sections share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annzplus.evaluation.bootstrap import UNKNOWN, Interval
from annzplus.report.blocks import METRICS, Cell, Column, Row

HEADLINE = ("sigma_rms", "sigma_68", "outliers")
# How many of the best models a short table shows.
TOP = 6


def named(name: str, format: str = ",.0f") -> Column:
    """A column whose heading is its name, in words."""
    return Column(name, name.replace("_", " ").capitalize(), format)


MODEL, ROWS, NETWORK = named("model"), named("rows"), named("network")


def picked(columns: Sequence[Column], records: Iterable[Any]) -> list[Row]:
    """The rows of records that hold each cell under its column's name."""
    return [{column: record[column.name] for column in columns} for record in records]


def metric_cells(scores: Mapping[str, Cell], metrics: Iterable[str]) -> Row:
    return {METRICS[name]: scores[name] for name in metrics}


def gain_column(name: str, heading: str = "Gain") -> Column:
    return Column(f"{name}_gain", f"{heading} (%)", "+.1f", gain=True)


def gain_cells(
    scores: Mapping[str, Interval], gains: Mapping[str, Interval], metrics: Sequence[str] = HEADLINE
) -> Row:
    """Each metric, followed by its improvement in per cent."""
    row: Row = {}
    for name in metrics:
        row |= {METRICS[name]: scores[name], gain_column(name): gains.get(name, UNKNOWN)}
    return row


def heading(metric: str) -> str:
    """A metric's name within a sentence."""
    return {"outliers": "outlier rate", "rms": "unscaled rms"}.get(metric, METRICS[metric].heading)


def difference(gain: Interval) -> str:
    """An improvement in words, such as `3.1% lower (1.2 to 5.0%)`."""
    if not math.isfinite(gain.value):
        return "not comparable"
    value, low, high = gain if gain.value >= 0 else (-gain.value, -gain.high, -gain.low)
    side = "lower" if gain.value >= 0 else "higher"
    return f"{value:.1f}% {side} ({low + 0:.1f} to {high + 0:.1f}%)".replace("-", "−")


def listing(items: Iterable[str], most: int = 5, last: str = "and") -> str:
    """`a, b and c`, with a count in place of all past the first few."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
