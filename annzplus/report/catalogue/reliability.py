"""How many rows are not reliable and why, and where the labels stop."""

from collections.abc import Iterator

import numpy as np

from annzplus.model.flags import NO_ESTIMATE, NO_MODEL, NO_REDSHIFT, OUTSIDE, TEMPLATES
from annzplus.report.blocks import Block, Column, Figure, Row, Table, Text, Warn, panel
from annzplus.report.catalogue.results import CatalogueResults
from annzplus.report.figures import catalogues
from annzplus.report.sections.common import ROWS, listing, named
from annzplus.survey.overview import STEPS

# A catalogue like the training sample has one or two per cent that are not reliable.
MOST_UNRELIABLE = 0.1
SHARE = named("share", ".1%")
CAUSES = {
    "gaps": "lacking bands that the labels have",
    "faint": "fainter than the labels",
    "noisy": "noisier than the committee was trained for",
    "rare": "with colours or magnitudes that few labels have",
}


def blocks(results: CatalogueResults) -> Iterator[Block]:
    reasons, total = _reasons(results), max(results.rows, 1)
    # To call a star a star is no fault.
    faults = {text: rows for (flag, text), rows in reasons.items() if flag != NO_REDSHIFT}
    if sum(faults.values()) > MOST_UNRELIABLE * total:
        ranked = sorted(reasons.items(), key=lambda reason: -reason[1])
        why = [f"{rows / total:.0%} {text}" for (_, text), rows in ranked if rows > total / 100]
        share = 1 - results.reliable_rows / total
        yield Warn(f"{share:.0%} of the rows are not reliable: {listing(why)}. Cut on `reliable`.")
    rows: list[Row] = [
        {Column("why", "Rows that are"): text, named("flag"): flag, ROWS: rows, SHARE: rows / total}
        for (flag, text), rows in {(0, "reliable"): results.reliable_rows, **reasons}.items()
    ]
    caption = "Each row counts once. The reasons for the flag 1 are estimated from a random subset."
    yield Table("reliability", caption, rows)
    yield from _where_labels_stop(results, total)


def _reasons(results: CatalogueResults) -> dict[tuple[int, str], int]:
    """The rows that are not reliable, by their flag and its reason."""
    flags, committee = results.flags, results.committee
    order = [NO_ESTIMATE, NO_REDSHIFT, OUTSIDE, NO_MODEL]
    first = np.select([flags & flag > 0 for flag in order], order)
    found = {
        (NO_ESTIMATE, "without an estimate"): results.counts[first == NO_ESTIMATE].sum(),
        (NO_REDSHIFT, "probably stars"): results.counts[first == NO_REDSHIFT].sum(),
        (NO_MODEL, "fitted by no model galaxy"): results.counts[first == NO_MODEL].sum(),
    }
    if outside := results.counts[first == OUTSIDE].sum():
        coverage = (committee.template_record or committee).coverage
        causes = coverage.causes(
            results.overview.photometry("outside", committee), committee.photometry.absent
        )
        found |= {(OUTSIDE, text): outside * np.mean(causes == key) for key, text in CAUSES.items()}
    return {reason: round(rows) for reason, rows in sorted(found.items()) if round(rows)}


def _where_labels_stop(results: CatalogueResults, total: int) -> Iterator[Block]:
    sentences = []
    if np.isfinite(end := results.faint_end):
        share = results.cells[results.magnitude > end].sum() / total
        sentences.append(
            f"In {results.magnitude_name}, 99% of the training sample are brighter than "
            f"{end:.1f}, and {share:.1%} of the catalogue are fainter."
        )
    if np.isfinite(top := results.highest_label):
        share = results.cells[results.z_phot > top].sum() / total
        sentences.append(
            f"In redshift, 99% of the labels lie below {top:.2f}, and {share:.1%} of the catalogue "
            "are placed above that."
        )
    if taught := results.flagged(TEMPLATES):
        sentences.append(
            f"The redshifts of {taught / total:.1%} of the rows rest on galaxy templates, not on "
            "labels. They have the flag 8, and count as reliable."
        )
    if sentences:
        yield Text(" ".join(sentences))
    if np.isfinite(results.magnitude).any():
        along = results.magnitude, results.reliable, results.cells, results.magnitude_name, end
        caption = "The rows by magnitude. The dotted line is where 99% of the training sample end."
        counts = panel(catalogues.counts, *along, step=STEPS["magnitude"])
        yield Figure("magnitudes", caption, [counts], size=(5.0, 2.0))
