"""Compare the files that have joined a survey with the training sample, before any shard runs."""

from pathlib import Path

from annzplus.catalogue.photometry_check import check_files
from annzplus.errors import about
from annzplus.files import write_text
from annzplus.survey.survey import Survey


def run(output: Path, *, survey: Survey, batch: int, check: bool) -> None:
    parts = [part for part in survey.sharding.parts if part.batch == batch]
    places = [(Path(part.path), survey.options(part)) for part in parts]
    with about(str(survey)):
        if check:
            overrule = "set `check: false` on the catalogue"
            check_files(survey.committee.typical, survey.photometry, places, overrule)
    write_text(output, "passed\n" if check else "overruled\n")
