"""Where a sample's known redshifts came from, and which of them may be wrong."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from annzplus.catalogue.sides import NAMES
from annzplus.config.samples import Z_SOURCE
from annzplus.evaluation.density import IMPROBABLE, WINDOW
from annzplus.report.blocks import Block, Column, Row, Table, Text, Warn
from annzplus.report.results import SampleResults
from annzplus.report.sections.common import counted, named, picked

SOURCE_COLUMNS = [
    *map(named, ("source", "rows_read", "cut", "ambiguous", "matched", "repeats")),
    Column("self_conflicts", "Self-conflicts"),
    Column("used", "Used"),
    Column("median_offset", "Median offset (″)", ".3f"),
    Column("median_ra_offset", "in RA", "+.3f"),
    Column("median_dec_offset", "in Dec", "+.3f"),
    Column("chance_matches", "Chance matches", ",.1f"),
]
# The shares of chance matches, of conflicts and of improbable redshifts that earn a warning.
CHANCE_SHARE, CONFLICT_SHARE, IMPROBABLE_SHARE = 0.02, 0.1, 0.03
MOST_LISTED = 20
RATIO = Column("plausibility", "Probability ratio", ".1e")
LEFT_OUT = Column("left_out", "Left out of training")


def sources(sample: SampleResults) -> Iterator[Block]:
    found = sample.summary["spectroscopy"] or {}
    yield Table(
        f"{sample.name}-sources",
        "Each source's rows: those that its cuts removed, those matched to the photometry, and "
        "the galaxies that take their redshift from it. A self-conflict is a galaxy on which it "
        "disagrees with itself. Chance matches are how many unrelated positions would give.",
        picked(SOURCE_COLUMNS, (one | {"source": name} for name, one in found.items())),
    )
    pairs = [
        (first, second, shared, found[first]["conflicts"].get(second, 0))
        for first, second in combinations(found, 2)
        if (shared := found[first]["overlaps"].get(second, 0))
    ]
    columns = [Column("first", "Source"), Column("second", "Later source")]
    columns += [Column("overlap", "Shared"), named("conflicts")]
    yield Table(
        f"{sample.name}-overlaps",
        "The galaxies that two sources share, and those on which they disagree. The earlier "
        f"source wins. samples/{sample.name}/conflicts.csv lists every conflict.",
        [dict(zip(columns, pair, strict=True)) for pair in pairs],
    )
    for first, second, shared, conflicts in pairs:
        if conflicts > max(CONFLICT_SHARE * shared, 2):
            text = f"{first} and {second} disagree on {conflicts:,} of {shared:,} shared galaxies."
            yield Warn(text)
    for name, one in found.items():
        if not one["matched"]:
            yield Warn(f"No row of {name} was matched to the photometry.")
        elif (chance := one["chance_matches"] or 0) > CHANCE_SHARE * one["matched"]:
            yield Warn(
                f"About {chance:,.0f} of the {one['matched']:,} matches of {name} could be by "
                "chance. Try a smaller `radius`."
            )


def wrong_labels(sample: SampleResults) -> Iterator[Block]:
    model = next((one for one in sample.ranked if one.settings.calibrated), None)
    if model is None:
        return
    record = model.committee.template_record
    unused = ~record.sound(sample.labelled) if record else np.zeros(len(sample.labelled), bool)
    sides = [(sample.labelled, model.evaluation.held_out, unused)]
    if sample.tested:
        sides.append((sample.scored, model.columns, np.zeros(len(sample.scored), bool)))
    listed: list[Row] = []
    checked = 0
    for rows, columns, left_out in sides:
        ratio = columns["plausibility"]
        checked += int((np.isfinite(ratio) | left_out).sum())
        chosen = np.flatnonzero((ratio < 1 / IMPROBABLE) | left_out)
        if not len(chosen):
            continue
        table = sample.table(rows := rows.take(chosen))
        cells = {Column("id", "ID", ""): table["id"].to_pylist()}
        cells[named("split")] = [NAMES[side] for side in rows.split]
        if sample.config.spectroscopy:
            cells[Column("z_source", "Source")] = table[Z_SOURCE].to_pylist()
        cells[Column("z_spec", "z_{spec}", ".4f")] = rows.redshift.tolist()
        cells[Column("z_phot", "z_{phot}", ".4f")] = columns["z_phot"][chosen].tolist()
        cells[Column("z_err", "z_{err}", ".4f")] = columns["z_err"][chosen].tolist()
        cells[RATIO] = ratio[chosen].tolist()
        if record:
            cells[LEFT_OUT] = np.where(left_out[chosen], "yes", "no").tolist()
        listed += (dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True))
    if not checked:
        return
    ratios = np.array([row[RATIO] for row in listed], float)
    listed = [listed[at] for at in np.argsort(np.nan_to_num(ratios), kind="stable")]
    improbable = int(np.count_nonzero(ratios < 1 / IMPROBABLE))
    yield Text(
        f"Under the densities of {model.name}, {improbable:,} of "
        f"{counted(checked, 'known redshift')} are over {IMPROBABLE} times less probable than the "
        f"estimate, each taken within {WINDOW}(1 + z). No galaxy is judged by a member that was "
        "fitted to it. Such a galaxy has a wrong redshift, a wrong match, faulty photometry or an "
        "unusual spectrum."
    )
    if unused.any():
        yield Text(
            f"The table also marks {counted(int(unused.sum()), 'known redshift')} that the "
            "templates and the galaxies of like colours both rule out. No member was trained on "
            "those."
        )
    caption = "The known redshifts to look at, the least probable first."
    yield Table(f"{sample.name}-wrong-labels", caption, listed, most=MOST_LISTED)
    if len(listed) > max(IMPROBABLE_SHARE * checked, 5):
        yield Warn(
            f"{len(listed) / checked:.1%} of the known redshifts are very improbable for their "
            "photometry. They are listed under Wrong labels."
        )
