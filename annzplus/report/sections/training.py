"""How the members trained, how long they took, and what each recipe did with the data."""

from collections import defaultdict
from collections.abc import Iterator

from annzplus.report.blocks import Block, Column, Figure, Table, Text, panel
from annzplus.report.figures.samples import training_curves
from annzplus.report.results import SampleResults
from annzplus.report.sections.common import MODEL, NETWORK, listing, named


def blocks(sample: SampleResults) -> Iterator[Block]:
    noted = defaultdict(list)
    for model in sample.models.values():
        if model.notes:
            noted[" ".join(model.notes)].append(model.name)
    yield from (Text(f"{listing(names, 3)}: {notes}") for notes, names in noted.items())
    yield Figure(
        f"{sample.name}-training",
        "Each member's loss while it trained. The first, highest losses are above the scale.",
        [panel(training_curves, one.curves(), one.name) for one in sample.featured],
        size=(2.6, 1.6),
    )
    yield Table(
        f"{sample.name}-training",
        "Each committee's training. Iterations and times are summed over its members.",
        [
            {
                MODEL: model.name,
                named("recipe"): model.settings.recipe,
                NETWORK: sample.network(model),
                named("members"): model.metrics["members"],
                Column("diverged", "Diverged seeds"): ", ".join(map(str, model.diverged)) or "none",
                named("iterations"): model.timing["iterations"],
                Column("cpu_seconds", "CPU seconds", ",.2f"): model.timing["cpu_seconds"],
                Column("unestimated", "Rows not estimated"): model.metrics["unestimated"],
                Column("flagged", "Rows flagged"): model.metrics["flagged"],
            }
            for model in sample.models.values()
        ],
        folded=len(sample.models) > len(sample.featured) + 6,
    )
