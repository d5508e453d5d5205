"""Write a catalogue's report, from the sums of its shards."""

from pathlib import Path

from annzplus.errors import about
from annzplus.report.catalogue.page import write_report
from annzplus.survey.survey import Survey


def run(page: Path, *, survey: Survey) -> None:
    with about(str(survey)):
        print(*write_report(survey, page), sep="\n")
