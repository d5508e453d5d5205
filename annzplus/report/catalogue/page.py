"""A catalogue's page, which has no other file beside it."""

import json
from pathlib import Path

import numpy as np

from annzplus.files import write_text
from annzplus.report.blocks import Column, Row, Section
from annzplus.report.catalogue import contents, offsets, reliability
from annzplus.report.catalogue.results import CatalogueResults
from annzplus.report.drawing import render
from annzplus.report.markup import embedded, gathered, html
from annzplus.report.sections.common import ROWS, named
from annzplus.survey.survey import Survey

# Warnings come in this order too. A wrong zero point is first, since it may cause the others.
SECTIONS = {
    "Zero points": offsets.blocks,
    "Reliability": reliability.blocks,
    "Redshifts": contents.redshifts,
    "Known redshifts": contents.known_redshifts,
    "Classes": contents.classes,
    "Masses": contents.masses,
    "The sky": contents.sky,
}


def write_report(survey: Survey, page: Path) -> list[str]:
    """Write the page of a survey whose manifest and n(z) are written, and give its warnings."""
    results, found = CatalogueResults(survey), dict[str | None, list[str]]()
    sections = gathered((Section(title, part(results)) for title, part in SECTIONS.items()), found)
    warnings = found.get(None, [])
    text = html(
        "catalogue.html",
        name=results.name,
        committee=str(survey.committee_file),
        scores=_scores(results),
        warnings=warnings,
        notes=json.loads((results.folder / "manifest.json").read_bytes())["notes"],
        sections=sections,
        exports=None,
        image=lambda figure: embedded(*render(figure, ["svg"])),
    )
    write_text(page, text)
    return warnings


def _scores(results: CatalogueResults) -> Row:
    share = results.reliable_rows / results.rows if results.rows else None
    scores: Row = {ROWS: results.rows, named("reliable", ".1%"): share}
    if results.committee.has_redshifts and results.reliable_rows:
        z_phot, cells = results.z_phot[results.reliable], results.cells[results.reliable]
        mean = float(np.average(z_phot, weights=cells))
        scores[Column("mean", "Mean z_{phot} of those", ".3f")] = mean
    return scores
