"""Run the ANNz+ paper's whole study on stand-in catalogues, and set its claims beside the results.

    python -m benchmarks.study --output study --cores 2

Seven activations, 19 architectures and four seeds on four samples make 2,128 members. Run the same
command again to go on after an interruption, or with `--only-print` to print the results again.
"""

import argparse
import json
import re
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq

from annzplus.config.root import validate
from annzplus.nn.activations import ACTIVATIONS
from annzplus.report.results import Run
from benchmarks.measure import ANNZPLUS, SHARED
from benchmarks.study_claims import print_claims

SAMPLES = ("lrg", "stripe82", "pau6_clean", "pau46_clean")


def sample_config(path):
    """A benchmark catalogue as a sample, with the split that it comes with."""
    names = pq.read_schema(path).names
    prefix = "flux_" if any(name.startswith("flux_") for name in names) else "mag_"
    bands = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    return {
        "path": str(path.resolve()),
        "id": "id",
        "redshift": "redshift",
        "photometry": "flux" if prefix == "flux_" else "magnitude",
        "bands": {b: [c for c in (prefix + b, f"err_{b}") if c in names] for b in bands},
        "split": {"column": "split"},
    }


def study_config(data, samples, size):
    deep = [[10] * depth for depth in range(1, size + 1)]
    wide = [[10 * width] * 2 for width in range(2, size + 1)]
    return {
        "samples": {name: sample_config(data / f"{name}.parquet") for name in samples},
        "sweeps": {
            "study": {"recipe": "annz+", "activation": [*ACTIVATIONS], "hidden": deep + wide}
        },
        "baseline": "study-sigmoid-10x10",
    }


def timed(folder, cores, *options):
    """Run the workflow, and add its wall time to times.jsonl."""
    command = [*ANNZPLUS, "run", "config.yaml", "--cores", str(cores)]
    started = time.perf_counter()
    with open(folder / "snakemake.log", "a") as log:
        try:
            subprocess.run([*command, *options], cwd=folder, stdout=log, stderr=log, check=True)
        finally:
            # An interrupted run's time counts too.
            with open(folder / "times.jsonl", "a") as times:
                record = {
                    "dry": bool(options),
                    "wall": time.perf_counter() - started,
                    "cores": cores,
                }
                print(json.dumps(record), file=times)


def print_times(folder):
    runs = [json.loads(line) for line in (folder / "times.jsonl").read_text().splitlines()]
    real = [run for run in runs if not run["dry"]]
    wall, budget = sum(r["wall"] for r in real), sum(r["wall"] * r["cores"] for r in real)
    members = [json.loads(p.read_bytes()) for p in folder.glob("results/models/*/*/timing/*.json")]
    steps = {}
    for log in folder.glob("results/logs/**/*.log"):
        found = re.search(r"(\w+) finished in [\d.]+ s, ([\d.]+) s of it after", log.read_text())
        if found:
            steps.setdefault(found[1], []).append(float(found[2]))
    work = sum(map(sum, steps.values()))
    print(f"{len(members):,} members, {sum(map(len, steps.values())):,} jobs")
    print(f"wall time {wall / 60:.1f} min, in {len(real)} run(s) on {real[-1]['cores']} cores")
    print(f"dry run {runs[0]['wall']:.1f} s before any job, {runs[-1]['wall']:.1f} s after all")
    print(f"scheduling, start-up and idle cores: {1 - work / budget:.1%} of the cores' time")
    for step, seconds in sorted(steps.items(), key=lambda item: -sum(item[1])):
        print(f"  {step:10}{len(seconds):6,} jobs {sum(seconds):8.1f} s after their imports")
    cpu, elapsed = (sum(member[key] for member in members) for key in ("cpu", "wall"))
    print(f"training took {cpu:,.0f} CPU seconds; wall/CPU {elapsed / cpu:.2f} (1 if undisturbed)")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=SHARED / "benchmarks")
    parser.add_argument("--output", type=Path, required=True, help="a folder to run in")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--samples", nargs="+", default=SAMPLES)
    parser.add_argument("--size", type=int, choices=range(2, 11), default=10, help="largest depth")
    parser.add_argument("--only-print", action="store_true", help="run nothing")
    arguments = parser.parse_args(argv)
    folder = arguments.output
    if not arguments.only_print:
        folder.mkdir(parents=True, exist_ok=True)
        config = study_config(arguments.data, arguments.samples, arguments.size)
        (folder / "config.yaml").write_text(json.dumps(config, indent=1))
        for options in (["--dry-run"], [], ["--dry-run"]):
            timed(folder, arguments.cores, *options)
    print_times(folder)
    config = validate(json.loads((folder / "config.yaml").read_bytes()))
    print_claims(Run(config, folder / "results"))


if __name__ == "__main__":
    main()
