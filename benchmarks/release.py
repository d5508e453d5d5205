"""The same whole jobs in this checkout and in that of an earlier release, start-up included.

The two take turns, and each figure is the least of several runs. Both run the release's configs.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import accuracy
from benchmarks.measure import command, table

ROOT = Path(__file__).resolve().parents[1]
FIT = """
import sys, annzplus, pandas
rows = pandas.read_parquet("labelled.parquet")
bands = {name[4:]: [name, "err_" + name[4:]] for name in rows if name.startswith("mag_")}
annzplus.fit(rows, redshift="redshift", bands=bands, recipe=sys.argv[1]).save(sys.argv[2])
"""


def python_in(checkout):
    return "env", f"PYTHONPATH={checkout}", sys.executable


def in_turn(job, checkouts, folder, repeats):
    """The least seconds on the clock and on the CPU, for each checkout. `job` is told which."""
    costs = []
    for _ in range(repeats):
        for index, checkout in enumerate(checkouts):
            shutil.rmtree(folder / "results", ignore_errors=True)
            (folder / "out.parquet").unlink(missing_ok=True)
            costs.append(command(*python_in(checkout), *job(index), cwd=folder)[:2])
    return np.reshape(costs, (repeats, len(checkouts), 2)).min(axis=0).T.tolist()


def workflows(checkouts, folder, configs, repeats):
    command(*python_in(checkouts[1]), "-m", "annzplus", "init", ".", cwd=folder)
    for config in configs:
        words = ["-m", "annzplus", "run", config, "--cores", 2]
        wall, _ = in_turn(lambda _, words=words: words, checkouts, folder, repeats)
        yield f"{config}, seconds on two cores", wall


def catalogue(checkouts, folder, name, recipe, count, repeats):
    labelled, test, _ = accuracy.load(name)
    labelled.to_parquet(folder / "labelled.parquet")
    accuracy.repeated(test, count).to_parquet(folder / "survey.parquet")

    def fit(index):
        return "-c", FIT, recipe, f"{index}.npz"

    def predict(index):
        return "-m", "annzplus", "predict", f"{index}.npz", "survey.parquet", "out.parquet"

    yield f"fit {recipe} on {name}, seconds", in_turn(fit, checkouts, folder, repeats)[0]
    yield f"predict {count:,} rows, CPU seconds", in_turn(predict, checkouts, folder, repeats)[1]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the release's checkout")
    parser.add_argument("--configs", nargs="*", default=["config.yaml", "study.yaml"])
    parser.add_argument("--catalogues", nargs="*", default=["dc2", "deep2"])
    parser.add_argument("--recipes", nargs="+", default=["mixture", "annz+"])
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args(argv)
    checkouts = ROOT, given.release.resolve()

    def jobs(folder):
        yield from workflows(checkouts, folder, given.configs, given.repeats)
        for recipe in given.recipes:
            for name in given.catalogues:
                yield from catalogue(checkouts, folder, name, recipe, given.rows, given.repeats)

    with tempfile.TemporaryDirectory() as folder:
        rows = ([job, now, then, then / now] for job, (now, then) in jobs(Path(folder)))
        table("Beside the release", ["job", "now", "the release", "times as fast"], rows)


if __name__ == "__main__":
    main()
