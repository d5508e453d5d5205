"""Run the benchmarks one after another, and print their figures as Markdown.

Each is also a command of its own, with options: `python -m benchmarks.<name> -h`. Run nothing else
meanwhile. They need the extras `benchmarks` and `rail`.
"""

import argparse
import os
import platform
import subprocess
import sys

from benchmarks.measure import ONE_THREAD, SHARED

# Each run's module and options, and whether it reads the reference catalogues.
RUNS = {
    "kernels": (["kernels"], False),
    "ingest": (["ingest"], False),
    "interfaces": (["interfaces"], False),
    "bands": (["bands"], False),
    "scaling": (["scaling"], False),
    "survey": (["survey"], False),
    "catalogue_report": (["catalogue_report"], False),
    "million": (["accuracy", "--rows", "1000000"], False),
    "training": (["training"], True),
    "accuracy": (["accuracy"], True),
    "mixture": (["accuracy", "--few", "--time"], True),
    "prediction": (["prediction"], True),
    "spectroscopy": (["spectroscopy"], False),
    **{name: ([name], True) for name in ("scarce", "classes", "intervals", "flags", "shift")},
    **{name: ([name], True) for name in ("report", "offsets", "nz", "ablation", "absent_bands")},
    "properties": (["properties"], True),
    "nz_fields": (["nz_fields"], True),
    "dask_workers": (["dask_workers"], False),
    "adaptation": (["ablation", "--adaptation"], True),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(RUNS)} (default: all)")
    names = parser.parse_args().names or list(RUNS)
    if unknown := set(names) - set(RUNS):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}")
    failed = []
    for name in names:
        (module, *options), needs_shared = RUNS[name]
        print(f"\n## {name}", flush=True)
        if needs_shared and not SHARED.is_dir():
            print("Skipped: the reference catalogues are not beside the checkout.")
            continue
        words = [sys.executable, "-m", f"benchmarks.{module}", *options]
        if subprocess.run(words, env=os.environ | ONE_THREAD).returncode:
            failed.append(name)
    return f"failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
