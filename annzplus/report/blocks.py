"""What a page is made of. All text is plain, and is escaped wherever it is written.

In titles, captions, labels and prose, though never in a table's cells, `σ_{68}` is a subscript.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Concatenate, NamedTuple, ParamSpec

from matplotlib.axes import Axes

from annzplus.evaluation.bootstrap import Interval

Cell = str | int | float | Interval | None
Panel = Callable[[Axes], object]
P = ParamSpec("P")


class Column(NamedTuple):
    """A column of a table: its name in the CSV file, its heading, and the format of its numbers.

    An empty format shows every digit, as an ID needs.
    In a `gain` column, an interval that is clear of zero is marked as better or worse.
    """

    name: str
    heading: str
    format: str = ",.0f"
    gain: bool = False


Row = dict[Column, Cell]
METRICS = {
    column.name: column
    for column in (
        Column("sigma_rms", "σ_{RMS}", "#.3g"),
        Column("sigma_68", "σ_{68}", "#.3g"),
        Column("outliers", "Outliers (%)", ".2f"),
        Column("bias", "Bias", "+.4f"),
        Column("nmad", "NMAD", "#.3g"),
        Column("rms", "Unscaled rms", "#.3g"),
        Column("cde_loss", "CDE loss", ".2f"),
        Column("crps", "CRPS", "#.3g"),
        Column("pit_ks", "PIT KS distance", ".3f"),
        Column("pit_tails", "PIT tails (%)", ".2f"),
        Column("coverage_68", "In 68% interval (%)", ".1f"),
        Column("coverage_95", "In 95% interval (%)", ".1f"),
        Column("log_loss", "Log loss", "#.3g"),
        Column("misclassified", "Misclassified (%)", ".2f"),
    )
}


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Warn:
    """A warning, which goes to the top of the page: under its section's sample, if any."""

    text: str


@dataclass(frozen=True)
class Table:
    """A sortable table, also written as tables/<name>.csv and .tex.

    Every row has the same columns. The table may start folded. With `most`, only the CSV file holds
    the rows past that many.
    """

    name: str
    caption: str
    rows: Sequence[Row]
    folded: bool = False
    most: int | None = None


@dataclass(frozen=True)
class Figure:
    """Panels in rows of `columns`, under one legend, also written as figures/<name>.pdf.

    `size` is the width and height of one panel's axes, and `margin` the room to the left of each,
    in inches.
    """

    name: str
    caption: str
    panels: Sequence[Panel]
    columns: int = 3
    size: tuple[float, float] = (2.6, 1.9)
    margin: float = 0.8


def panel(
    draw: Callable[Concatenate[Axes, P], object], /, *args: P.args, **kwargs: P.kwargs
) -> Panel:
    """A figure's function with all its arguments but the axes."""
    return lambda ax: draw(ax, *args, **kwargs)


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. One with nothing to show is left out."""

    title: str
    blocks: Iterable["Block"]
    sample: str | None = None


Block = Text | Warn | Table | Figure | Section
