"""Time every step of the workflow, start-up included, on simulated catalogues of growing size."""

import argparse
import json
import re
import tempfile
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks import mock
from benchmarks.measure import ANNZPLUS, command, table


def write_inputs(folder, rows):
    """Photometry and redshifts to match by position, and a survey to adapt to and predict."""
    galaxies = mock.galaxies(rows)
    pq.write_table(galaxies.drop_columns("redshift"), folder / "photometry.parquet")
    spectra = galaxies.select(["ra", "dec", "redshift"]).rename_columns(["RA2", "DE2", "redshift"])
    pq.write_table(spectra, folder / "spectra.parquet")
    pq.write_table(mock.galaxies(rows, seed=1), folder / "survey.parquet")
    sample = mock.sample() | {
        "path": "photometry.parquet",
        "position": ["ra", "dec"],
        "join": {"path": "spectra.parquet", "position": ["RA2", "DE2"], "radius": 1},
        "cuts": ["0.02 < redshift < 2", "mag_1 - mag_2 < 3"],
    }
    survey = {"path": "survey.parquet", "model": "adapted", "bins": [0.2, 0.4, 0.6, 0.9]}
    # Members are alike in cost, so two of each stand for a committee.
    models = {"annz+": {"recipe": "annz+"}, "mixture": {}, "adapted": {"target": "survey"}}
    config = {
        "samples": {"mock": sample},
        "models": {name: model | {"seeds": [1, 2]} for name, model in models.items()},
        "catalogues": {"survey": survey | {"pdf": {"zmax": 2.5, "points": 101}}},
    }
    (folder / "config.yaml").write_text(json.dumps(config))


def step_seconds(rows):
    """The summed seconds of each step's jobs, the whole run's, and the largest job's memory."""
    seconds = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, rows)
        cost = command(*ANNZPLUS, "run", "config.yaml", "--cores", 2, cwd=folder)
        for log in sorted(folder.glob("results/logs/**/*.log"), key=lambda p: p.stat().st_mtime):
            if found := re.search(r"(\w+) finished in ([\d.]+) s", log.read_text()):
                step = f"{found[1]}, {log.parent.name}" if "models" in log.parts else found[1]
                seconds[step] = seconds.get(step, 0) + float(found[2])
    return seconds | {"the whole run": cost.wall, "largest job, MB": cost.megabytes}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 30_000, 300_000, 3_000_000])
    sizes = parser.parse_args(argv).rows
    runs = [step_seconds(rows) for rows in sizes]

    def row(step):
        times = [run[step] for run in runs]
        tenfold = zip(pairwise(sizes), pairwise(times), strict=True)
        growth = [after / before for (few, many), (before, after) in tenfold if many == 10 * few]
        return [step, *times, max(growth, default="")]

    header = ["step", *(f"{rows:,} rows" for rows in sizes), "worst factor for 10× the rows"]
    table("Seconds for each step, summed over its jobs", header, map(row, runs[-1]))


if __name__ == "__main__":
    main()
