"""What a catalogue's report adds to a survey of simulated five-band galaxies, in CPU time.

The survey runs once. The shards' sums for the report and the report's own job are then timed alone.
"""

import argparse
import json
import tempfile
from contextlib import chdir
from pathlib import Path

import pyarrow as pa

import annzplus
from annzplus.catalogue import sky
from annzplus.config.root import validate
from annzplus.io.reading import blocks
from annzplus.model import tables
from annzplus.pipeline.jobs import step
from annzplus.pipeline.surveys import survey_jobs
from annzplus.process import keep_freed_memory
from annzplus.survey.overview import Overview
from benchmarks import measure, mock
from benchmarks.survey import TRAINING_ROWS, catalogue_of


def sums_seconds(survey):
    """For the first part, scaled to all the rows. It includes reading the positions."""
    committee, part, position = (
        survey.committee,
        survey.sharding.parts[0],
        survey.catalogue.position,
    )
    path, options = Path(part.path), survey.options(part)
    table = pa.concat_tables(blocks(path, None, **options))
    overview = Overview()
    seconds = measure.cpu_seconds(lambda: position and [*blocks(path, position, **options)])[0]
    for _, rows in tables.blocks(committee, table):
        measured = committee.photometry.measure(rows)
        found = committee, measured, committee.estimate(measured).columns

        def add(found=found, rows=rows):
            overview.add_rows(*found, position and sky.degrees(rows, position))

        seconds += measure.cpu_seconds(add)[0]
    return seconds * sum(part.size for part in survey.sharding.parts) / len(table)


def costs(path, **keys):
    config = {"catalogues": {"s": {"path": str(path), "committee": "committee.npz", **keys}}}
    Path("config.yaml").write_text(json.dumps(config))
    whole = measure.command(*measure.ANNZPLUS, "run", "config.yaml", "--cores", 1).cpu
    survey = survey_jobs(validate(config), "results", afresh=False)["s"].survey
    settings = step("catalogue_report", survey=survey)["settings"](None)
    words = ("-m", "annzplus.steps", "catalogue_report", "report.log", settings, "report.html")
    job, sums = measure.command(measure.ANNZPLUS[0], *words).cpu, sums_seconds(survey)
    return [whole, sums, job, 100 * (sums + job) / (whole - sums - job)]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--recipe", default="mixture")
    parser.add_argument("--maps", action="store_true", help="give the catalogue `position`")
    arguments = parser.parse_args(argv)
    keep_freed_memory()  # as a shard does
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        keys = mock.sample() | {"recipe": arguments.recipe, "cores": 1}
        annzplus.fit(mock.galaxies(TRAINING_ROWS), **keys).save("committee.npz")
        path = catalogue_of(Path(folder), arguments.rows)
        found = costs(path, position=["ra", "dec"] if arguments.maps else None)
    header = ["Rows", "Whole run", "Shards' sums", "Report's job", "Added (%)"]
    measure.table("A catalogue's report, in CPU seconds", header, [[arguments.rows, *found]])


if __name__ == "__main__":
    main()
