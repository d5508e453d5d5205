"""Time the same jobs through each interface, start-up included, on simulated five-band galaxies."""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from itertools import chain, product
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.integrate import cumulative_trapezoid

import annzplus
from benchmarks import mock
from benchmarks.measure import ANNZPLUS, command, python, table

SAMPLE = mock.sample()
VALUES, ERRORS = (list(names) for names in zip(*SAMPLE["bands"].values(), strict=True))
BIN = Path(sys.executable).parent
RAIL = f"""
import pandas
from annzplus.interop.rail import AnnzplusEstimator, AnnzplusInformer
keys = dict(name="stage", bands={VALUES}, err_bands={ERRORS}, hdf5_groupname="")
"""
TIMED = (
    RAIL
    + """
import annzplus, json, numpy, pathlib, time
table = pandas.read_parquet("{rows}.parquet")
annzplus.predict("mixture.npz", table[:1000])  # so that numba's start does not hide a difference
started = time.process_time()
result = {call}
pathlib.Path("cost.json").write_text(json.dumps([time.process_time() - started, result.nbytes]))
"""
)
GRID, REPEATS = np.linspace(0, 3, 301), range(3)


def workflow(folder, config, *targets):
    (folder / "config.yaml").write_text(json.dumps(config))
    return command(*ANNZPLUS, "run", "config.yaml", *targets, "--cores", 2, cwd=folder)


def training(folder, recipe):
    sample = SAMPLE | {"path": "train.parquet", "split": {"ratio": [2, 1, 0]}}
    config = {"samples": {"s": sample}, "models": {recipe: {"recipe": recipe}}}
    yield (
        "workflow, two cores",
        workflow(folder, config, f"results/models/s/{recipe}/committee.npz"),
    )
    fit = f"annzplus.fit(annzplus.read('train.parquet'), **{SAMPLE}, recipe={recipe!r})"
    yield "Python", python(f"import annzplus; {fit}.save('{recipe}.npz')", folder)
    stage = f"AnnzplusInformer.make_stage(**keys, recipe={recipe!r})"
    yield "RAIL", python(f"{RAIL}{stage}.inform(pandas.read_parquet('train.parquet'))", folder)
    if recipe == "annz+":
        command(BIN / "annz_net", cwd=folder, stdin="5\n2\n10\n10\n1\n")
        train = [BIN / "annz_train", "--activation", "tanh", "arch.5.10.10.1.net"]
        costs = [
            command(*train, "a.txt", "b.txt", f"{seed}.wts", seed, cwd=folder, stdin="500\n0\n")
            for seed in range(4)
        ]
        yield (
            "ANNz's commands, 4 × 500 iterations",
            (*np.sum(costs, axis=0)[:2], costs[0].megabytes),
        )


def prediction(folder, recipe, rows):
    source, committee = f"{rows}.parquet", f"{recipe}.npz"
    catalogues = {"c": {"path": source, "committee": committee}}
    yield (
        "workflow, two cores",
        workflow(folder, {"output": f"{recipe}{rows}", "catalogues": catalogues}),
    )
    yield "command", command(*ANNZPLUS, "predict", committee, source, "out.parquet", cwd=folder)
    predict = f"annzplus.predict({committee!r}, annzplus.read({source!r}))"
    yield "Python", python(f"import annzplus; annzplus.save({predict}, 'out.parquet')", folder)
    stage = f"AnnzplusEstimator.make_stage(**keys, model={committee!r})"
    yield (
        "RAIL, with densities",
        python(f"{RAIL}{stage}.estimate(pandas.read_parquet({source!r}))", folder),
    )
    if recipe == "annz+":
        weights = [f"{seed}.wts" for seed in range(4)]
        yield (
            "ANNz's commands",
            command(BIN / "annz_test", f"{rows}.txt", "out.txt", *weights, cwd=folder),
        )


def densities(folder, rows):
    """What densities cost on one core. Each time is the least of several runs."""
    committee = annzplus.load(folder / "mixture.npz")
    survey = annzplus.read(folder / f"{rows}.parquet")
    estimates = committee.estimate(committee.photometry.measure(survey[:1]))
    yield "components a galaxy", len(estimates.densities.share)
    path, predict = folder / "compact.hdf5", [*ANNZPLUS, "predict", "mixture.npz"]
    predict += [f"{rows}.parquet", "out.parquet"]
    options = [[], ["--pdf", path, "--compact"]]
    spent = np.min([[command(*predict, *o, cwd=folder).cpu for o in options] for _ in REPEATS], 0)
    yield "compact: bytes a galaxy", path.stat().st_size / rows
    yield "compact: CPU time of the command, over that without", float(spent[1] / spent[0])
    again = annzplus.densities(annzplus.read(path)[:5000]).pdf(GRID)
    miss = cumulative_trapezoid(again - committee.pdf(survey[:5000], GRID), GRID)
    yield "compact: largest error of the CDF", float(np.abs(miss).max())
    stage = "AnnzplusEstimator.make_stage(**keys, model='mixture.npz', output_mode={!r})"
    # RAIL gives the estimates beside the densities, and so Python must too.
    both = "c.predict(table), c.pdf(table, numpy.linspace(0, 3, 301))"
    calls = {"Python": f"[(c := annzplus.load('mixture.npz')), {both}][-1]"}
    for name, mode in (("RAIL, to a file", "default"), ("RAIL, in memory", "return")):
        calls[name] = f"{stage.format(mode)}.estimate(table).data.objdata['yvals']"
    seconds, beyond = defaultdict(list), defaultdict(list)
    # In turn, so that a busy spell slows all alike.
    for _, (name, call) in product(REPEATS, calls.items()):
        peak = python(TIMED.format(rows=rows, call=call), folder).megabytes
        took, result = json.loads((folder / "cost.json").read_text())
        seconds[name].append(took)
        beyond[name].append(peak - result / 1e6)
    for name in calls:
        yield f"{name}: CPU seconds for the estimates and a grid", min(seconds[name])
        if name != "Python":
            yield f"{name}: over Python's time", min(seconds[name]) / min(seconds["Python"])
        yield f"{name}: peak MB beyond the result", max(beyond[name])


def cores(folder):
    labelled = annzplus.read(folder / "train.parquet")
    seconds = []
    for count in (1, 2):
        started = time.perf_counter()
        annzplus.fit(labelled, **SAMPLE, cores=count)
        seconds.append(time.perf_counter() - started)
    yield "fit: seconds on one core", seconds[0]
    yield "fit: times as fast on two", seconds[0] / seconds[1]


def as_text(galaxies, path):
    np.savetxt(path, np.column_stack([galaxies[n] for n in [*VALUES, *ERRORS, "redshift"]]), "%.6g")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6000, help="labelled rows")
    parser.add_argument("--predicted", type=int, nargs="+", default=[300, 300_000])
    given = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        folder, labelled = Path(name), mock.galaxies(given.rows)
        pq.write_table(labelled, folder / "train.parquet")
        as_text(labelled[: 2 * given.rows // 3], folder / "a.txt")
        as_text(labelled[2 * given.rows // 3 :], folder / "b.txt")
        for rows in given.predicted:
            pq.write_table(survey := mock.galaxies(rows, seed=1), folder / f"{rows}.parquet")
            as_text(survey, folder / f"{rows}.txt")
        jobs = {}
        for recipe in ("annz+", "mixture"):
            jobs[f"train {recipe} on {given.rows:,} rows"] = training(folder, recipe)
            for rows in given.predicted:
                jobs[f"predict {rows:,} rows with {recipe}"] = prediction(folder, recipe, rows)
        header = ["job", "interface", "seconds", "CPU seconds", "largest process, MB"]
        rows = ([job, interface, *cost] for job in jobs for interface, cost in jobs[job])
        table("Whole jobs, from the start of the process", header, rows)
        figures = chain(cores(folder), densities(folder, max(given.predicted)))
        table("Training on two cores, and densities, with mixture", ["figure", "value"], figures)


if __name__ == "__main__":
    main()
