"""Dask's workers beside `annzplus predict`, from Parquet to Parquet on simulated galaxies.

The cluster is already running when its clock starts, and the command's start-up is counted.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq

import annzplus
from annzplus.interop.dask import predict
from benchmarks import mock
from benchmarks.measure import command, table

PARTITIONS = 12


def on_cluster(folder, workers, repeats):
    import dask.dataframe as dd
    from distributed import Client

    seconds = []
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=workers, **options):
        for _ in range(repeats + 1):
            started = time.perf_counter()
            frame = dd.read_parquet(folder / "survey", blocksize=None, split_row_groups=False)
            predict(folder / "c.npz", frame).to_parquet(folder / "out", overwrite=True)
            seconds.append(time.perf_counter() - started)
    return min(seconds)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("survey").mkdir()
        annzplus.fit(mock.galaxies(3000), **mock.sample(), epochs=40).save(folder / "c.npz")
        for part in range(PARTITIONS):
            rows = mock.galaxies(given.rows // PARTITIONS, seed=part + 1)
            pq.write_table(rows, folder / "survey" / f"{part}.parquet")
        pq.write_table(pq.read_table(folder / "survey"), folder / "all.parquet")
        words = sys.executable, "-m", "annzplus", "predict", "c.npz", "all.parquet", "out.parquet"
        alone = min(command(*words, cwd=folder)[0] for _ in range(given.repeats))
        one, two = (on_cluster(folder, workers, given.repeats) for workers in (1, 2))
    header = ["annzplus predict, s", "one worker over that", "two workers, times as fast as one"]
    table(f"{given.rows:,} rows", header, [[alone, one / alone, one / two]])


if __name__ == "__main__":
    main()
