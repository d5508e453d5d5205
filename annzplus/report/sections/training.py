"""How the members trained, how long they took, and what each recipe did with the data."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from annzplus.report.blocks import Block, Column, Figure, Table, Text
from annzplus.report.figures.samples import training_curves
from annzplus.report.results import SampleResults
from annzplus.report.sections.common import MODEL, listing

COLUMNS = (
    MODEL,
    Column("recipe", "Recipe"),
    Column("network", "Network"),
    Column("members", "Members"),
    Column("diverged", "Diverged seeds"),
    Column("iterations", "Iterations"),
    Column("cpu_seconds", "CPU seconds", ",.2f"),
    Column("unestimated", "Rows not estimated"),
    Column("flagged", "Rows flagged"),
)


def blocks(sample: SampleResults) -> Iterator[Block]:
    noted = defaultdict(list)
    for model in sample.models.values():
        if model.notes:
            noted[" ".join(model.notes)].append(model.name)
    yield from (Text(f"{listing(names, 3)}: {notes}") for notes, names in noted.items())
    yield Figure(
        f"{sample.name}-training",
        "Each member's loss while it trained. The first, highest losses are above the scale.",
        [partial(training_curves, curves=one.curves(), title=one.name) for one in sample.featured],
        size=(2.6, 1.6),
    )
    yield Table(
        f"{sample.name}-training",
        "Each committee's training. Iterations and times are summed over its members.",
        COLUMNS,
        [
            [
                model.name,
                model.settings.recipe,
                sample.network(model),
                model.counts["members"],
                ", ".join(map(str, model.diverged)) or "none",
                model.timing["iterations"],
                model.timing["cpu_seconds"],
                model.counts["unestimated"],
                model.counts["flagged"],
            ]
            for model in sample.models.values()
        ],
        folded=len(sample.models) > len(sample.featured) + 6,
    )
