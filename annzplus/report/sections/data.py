"""What was read, what each cut removed, and how the rows are distributed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from annzplus.catalogue.labels import CLASS_COLUMN
from annzplus.catalogue.placeholders import NEAR_ZERO
from annzplus.catalogue.required_columns import describe
from annzplus.config.samples import Sample
from annzplus.model.dataset import TEST, Dataset
from annzplus.report.blocks import Block, Cell, Column, Figure, Row, Table, Text, Warn, panel
from annzplus.report.figures.samples import histograms
from annzplus.report.results import Z_SPEC, SampleResults
from annzplus.report.sections.common import counted, listing, named, picked

STAGES = {
    "unlabelled": "unlabelled",
    "train": "train and valid",
    "rows": "train and valid",
    "test": "test",
}
CUT_COLUMNS = [named(key) for key in ("step", "cut", "applies_to", "removed", "left")]
STATES = ("measured", "undetected", "unobserved", "unusable_errors")
# Rows that leave without the user having asked are worth a warning from this share on.
NOTABLE, STAR_SHARE = 0.02, 0.005


def blocks(sample: SampleResults) -> Iterator[Block]:
    summary = sample.summary
    split = listing(f"{rows:,} {name}" for name, rows in summary["rows"].items() if rows)
    read = f"{counted(summary['rows_read'], 'row')} of {describe(sample.config.path)}"
    yield Text(f"The {read} gave {split} rows.")
    if (join := summary["join"]) and sample.config.join:
        yield Text(
            f"They were joined to {describe(sample.config.join.path)} by {join['by']}: "
            f"{join['matched']:,} were matched, {join['unmatched']:,} had no candidate, and "
            f"{join['ambiguous']:,} were ambiguous."
        )
    if simulated := summary["simulated"]:
        yield Text(f"{simulated['rows']:,} simulated rows were added to the train rows.")
    if (twins := summary["twins"])["rows"]:
        yield Text(
            f"{twins['rows']:,} rows are twins: they list {twins['galaxies']:,} galaxies more than "
            "once, by their IDs, photometry or positions. Twins stay on one side of every fold. "
            f"The scores omit the {twins['test_rows']:,} test rows and {twins['valid_rows']:,} "
            "valid rows that have a twin on an earlier side."
        )
    if groups := summary["groups"]:
        sides = (f"{side} has {listing(map(str, own), 12)}" for side, own in groups.items() if own)
        yield Text(f"Whole groups go to one side: {'; '.join(sides)}.")
    if moved := summary["valid_from_train"]:
        yield Text(f"No row was marked valid, so {moved:,} of the train rows were taken for that.")
    yield from _stars(sample)
    if blank := _blank(summary):
        yield Text(f"{blank} Such rows are not learnt from, and get no estimate.")
    rows: list[Row] = [
        dict(zip(CUT_COLUMNS, [step, *cells], strict=True))
        for step, cells in enumerate(_removals(summary))
    ]
    yield Table(f"{sample.name}-cuts", "What each cut removed, in turn.", rows)
    yield from _gaps(sample)
    yield from map(Warn, _losses(summary))
    parts = _splits(sample)
    magnitude = {name: sample.magnitude_of(part.measurements) for name, part in parts.items()}
    redshift = {name: part.redshift for name, part in parts.items()}
    panels = [
        panel(histograms, values, quantity)
        for quantity, values in ((sample.magnitude_name, magnitude), (Z_SPEC, redshift))
        if any(np.isfinite(one).any() for one in values.values())
    ]
    caption = "The rows of each split."
    yield Figure(f"{sample.name}-histograms", caption, panels, size=(4.36, 1.8))


def _stars(sample: SampleResults) -> Iterator[Block]:
    """Without `classify`, every object is taken for a galaxy."""
    config, summary = sample.config, sample.summary
    if config.classify:
        return
    columns = [name for name in summary["columns"] if CLASS_COLUMN.fullmatch(name)]
    fix = f"`classify: {columns[0]}`" if columns else "`classify` to a column of classes"
    fix += " beside the `path` of the file that has it" * bool(config.spectroscopy)
    fix = f"The models take every object for a galaxy. To tell classes apart, set {fix}."
    redshift = sample.labelled.redshift
    if (kept := int((redshift < NEAR_ZERO).sum())) > max(STAR_SHARE * len(redshift), 2):
        text = f"{kept:,} labelled rows lie at z < {NEAR_ZERO}, as stars do, and are trained on."
        yield Warn(f"{text} {fix}")
    elif summary["near_zero"] > NOTABLE * summary["rows_read"]:
        text = f"{summary['near_zero']:,} of the rows read lie at z ≈ 0, as stars do."
        yield Warn(f"{text} {fix}")
    elif columns and not _is_cut_on(config, columns[0]):
        yield Text(f"The column {columns[0]} may hold classes. {fix}")


def _is_cut_on(config: Sample, column: str) -> bool:
    cuts = [*config.cuts, *(cut for one in config.spectroscopy.values() for cut in one.cuts)]
    return any(column in re.findall(r"\w+", cut) for cut in cuts)


def _splits(sample: SampleResults) -> dict[str, Dataset]:
    labelled = sample.labelled
    parts = {
        "train": labelled.take(~labelled.valid & ~labelled.simulated),
        "valid": labelled.take(labelled.valid),
        "test": sample.scored.take(sample.scored.split == TEST),
        "simulated": labelled.take(labelled.simulated),
    }
    return {name: part for name, part in parts.items() if len(part)}


def _blank(summary: Mapping[str, Any]) -> str:
    """A sentence on the rows that have no measured band, if there are any."""
    counts = dict(summary["no_measured_band"])
    if simulated := summary["simulated"]:
        counts["simulated"] = simulated["no_measured_band"]
    found = [counted(count, f"{side} row") for side, count in counts.items() if count]
    return f"No band is measured in {listing(found)}." if found else ""


def _removals(summary: Mapping[str, Any]) -> Iterator[list[Cell]]:
    yield ["rows read", "all rows", None, summary["rows_read"]]
    for cut in summary["cuts"]:
        yield [cut["cut"], STAGES.get(cut["stage"], "all rows"), cut["removed"], cut["left"]]
    if simulated := summary["simulated"]:
        yield ["rows read", "simulated", None, simulated["rows_read"]]
        yield from ([c["cut"], "simulated", c["removed"], c["left"]] for c in simulated["cuts"])


def _gaps(sample: SampleResults) -> Iterator[Block]:
    bands = sample.summary["bands"]
    if any(counts[state] for counts in bands.values() for state in STATES[1:]):
        rows = [
            {named("band"): band} | {named(state): counts[state] for state in STATES}
            for band, counts in bands.items()
        ]
        caption = "The values of each band, in the rows that were kept."
        yield Table(f"{sample.name}-bands", caption, rows)
    elif bands:
        yield Text("Every band is measured in every row that was kept.")
    yield Table(
        f"{sample.name}-placeholders",
        "Values that cannot be measurements, and that the config does not list. They count as "
        "unobserved.",
        picked(
            [named("column"), named("value"), Column("count", "Rows")],
            sample.summary["placeholders"],
        ),
    )


def _losses(summary: Mapping[str, Any]) -> Iterator[str]:
    read = summary["rows_read"]
    if (join := summary["join"]) and join["ambiguous"] > NOTABLE * max(join["matched"], 1):
        yield f"{join['ambiguous']:,} rows had more than one candidate in the join."
    for cut in summary["cuts"]:
        if cut["stage"] == "check" and cut["removed"] > NOTABLE * read:
            yield f"{cut['removed']:,} of {read:,} rows were removed for a {cut['cut']}."
        if cut["stage"] == "cut" and cut["removed"] > cut["left"]:
            share = cut["removed"] / (cut["removed"] + cut["left"])
            yield f"The cut {cut['cut'][:80]} removed {share:.0%} of the rows that reached it."
    if sum(summary["no_measured_band"].values()) > NOTABLE * sum(summary["rows"].values()):
        yield _blank(summary)
    if found := summary["placeholders"]:
        yield (
            f"{counted(sum(one['count'] for one in found), 'value')} in "
            f"{listing(dict.fromkeys(one['column'] for one in found))} looked like placeholders, "
            "and counted as unobserved. If one means too faint, list it under `undetected`."
        )
