"""Compare the files that have joined a survey with the training sample, before any shard runs."""

from pathlib import Path
from typing import Any

from annzplus.files import write_text
from annzplus.survey.check import check
from annzplus.survey.shard import survey_of


def run(job: dict[str, Any], verdict: Path) -> None:
    with survey_of(job) as survey:
        pieces = [piece for piece in survey.plan.pieces if piece.batch == job["batch"]]
        places = [(Path(piece.path), survey.reading(piece)) for piece in pieces]
        if job["check"]:
            overrule = "set `check: false` on the catalogue"
            check(survey.committee, survey.photometry, places, overrule)
    write_text(verdict, "passed\n" if job["check"] else "overruled\n")
