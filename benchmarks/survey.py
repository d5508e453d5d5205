"""Surveys of simulated five-band galaxies through `annzplus run`, with all start-up included."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import yaml

import annzplus
from annzplus.io.writing import write
from benchmarks import measure, mock

PART_ROWS, TRAINING_ROWS = 1_000_000, 4000
GRID = {"zmax": 3, "points": 301}


def _parts(rows: int) -> Iterator[pa.Table]:
    """The same galaxies over and over, under new IDs, with no redshifts."""
    part = mock.galaxies(min(rows, PART_ROWS), seed=1).drop_columns("redshift")
    for start in range(0, rows, PART_ROWS):
        some = part.slice(0, rows - start)
        yield some.set_column(0, "id", pa.array(np.arange(start, start + len(some))))


def catalogue_of(folder: Path, rows: int, suffix: str = "parquet") -> Path:
    if not (path := folder / f"{rows}.{suffix}").exists():
        write(_parts(rows), path)
    return path


def _run(folder: Path, recipe: str, path: Path, *options: Any, **keys: Any) -> measure.Cost:
    catalogue = {"path": str(path), "committee": f"{recipe}.npz", **keys}
    (folder / "config.yaml").write_text(yaml.safe_dump({"catalogues": {"survey": catalogue}}))
    options = options or ("--cores", 1)
    cost = measure.command(*measure.ANNZPLUS, "run", "config.yaml", *options, cwd=folder)
    for made in ("results", ".snakemake"):
        shutil.rmtree(folder / made, ignore_errors=True)
    return cost


def _speeds(
    folder: Path, rows: int, large: int, recipes: list[str], rates: dict[str, float]
) -> Iterator[list[Any]]:
    cases: dict[str, tuple[str, int, str, int, dict[str, Any]]] = {
        "annz+": ("annz+", rows, "parquet", 1, {}),
        "annz+, FITS": ("annz+", rows, "fits", 1, {}),
        "annz+, CSV": ("annz+", rows, "csv", 1, {}),
        "mixture": ("mixture", rows // 4, "parquet", 1, {}),
        "mixture, two cores": ("mixture", rows // 4, "parquet", 2, {}),
        "mixture, densities": ("mixture", rows // 20, "parquet", 1, {"pdf": GRID}),
        "mixture, n(z)": ("mixture", rows // 20, "parquet", 1, {"bins": [0.2, 0.4, 0.6, 0.8]}),
        "annz+, small": ("annz+", large // 100, "parquet", 1, {}),
        "annz+, large": ("annz+", large, "parquet", 1, {}),
        "annz+, large, two cores": ("annz+", large, "parquet", 2, {}),
    }
    for name, (recipe, size, suffix, cores, keys) in cases.items():
        if recipe not in recipes:
            continue
        cost = _run(folder, recipe, catalogue_of(folder, size, suffix), "--cores", cores, **keys)
        rates[name] = size / cost.wall
        yield [name, size, cost.wall, cost.cpu, rates[name], cost.megabytes]
    for size in (large // 100, large) if "annz+" in recipes else ():
        words = ("predict", "annz+.npz", catalogue_of(folder, size), "out.parquet")
        cost = measure.command(*measure.ANNZPLUS, *words, cwd=folder)
        (folder / "out.parquet").unlink()
        yield ["annz+, `annzplus predict`", size, *cost[:2], size / cost.wall, cost.megabytes]


def _peer_rates(rows: int) -> dict[str, float]:
    """From arrays in memory, so with no start-up or reading. Only the RAIL stage writes a file."""
    from benchmarks.peers import flexzboost, gpz, gpz_stage

    def arrays(table: pa.Table) -> list[Any]:
        names = ([f"{kind}_{band}" for band in range(5)] for kind in ("mag", "err"))
        return [table.select(columns).to_pandas().to_numpy(float) for columns in names]

    training, rates = mock.galaxies(TRAINING_ROWS), {}
    redshift = training["redshift"].to_numpy()
    grid = np.linspace(0, 1.05 * redshift.max(), GRID["points"])
    peers = {
        "GPz, RAIL stage": (gpz_stage, rows // 100, None),
        "GPz, bare model": (gpz, rows // 100, None),
        "FlexZBoost, bare model": (flexzboost, rows // 1000, grid),
    }
    for name, (peer, size, points) in peers.items():
        predict = peer(*arrays(training), redshift)
        survey = arrays(mock.galaxies(size, seed=1))
        seconds, _ = measure.cpu_seconds(lambda: predict(*survey, points))  # noqa: B023
        rates[name] = size / seconds
    return rates


def _planning(folder: Path, files: int) -> Iterator[list[Any]]:
    for suffix in ("parquet", "fits", "csv"):
        (many := folder / suffix).mkdir()
        for number in range(files):
            shutil.copy(catalogue_of(folder, 200, suffix), many / f"{number:05}.{suffix}")
        planned = _run(folder, "annz+", many / "*", "--cores", 1, "--dry-run")
        done = _run(folder, "annz+", many / "*")
        yield [suffix, files, planned.wall, done.wall, done.megabytes]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="for annz+ in each format")
    parser.add_argument("--large", type=int, default=100_000_000, help="rows of the largest case")
    parser.add_argument("--files", type=int, default=5000, help="small files to plan")
    parser.add_argument("--recipes", nargs="+", default=["annz+", "mixture"])
    parser.add_argument("--no-peers", action="store_true", help="leave out GPz and FlexZBoost")
    parser.add_argument("--scratch", help="a folder with 200 bytes to spare per row of --large")
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as name:
        folder, rates = Path(name).resolve(), dict[str, float]()
        for recipe in arguments.recipes:
            committee = annzplus.fit(mock.galaxies(TRAINING_ROWS), recipe=recipe, **mock.sample())
            committee.save(folder / f"{recipe}.npz")
        header = ["Case", "Rows", "Seconds", "CPU seconds", "Rows a second", "Largest process, MB"]
        speeds = _speeds(folder, arguments.rows, arguments.large, arguments.recipes, rates)
        measure.table("Surveys, on one core unless stated", header, speeds)
        header = ["Format", "Files", "Planning, seconds", "Whole run, seconds", "Largest, MB"]
        if "annz+" in arguments.recipes:
            measure.table("Files of 200 rows", header, _planning(folder, arguments.files))
    pairs = [
        ("annz+", "annz+, FITS"),
        ("annz+", "annz+, CSV"),
        ("annz+, large, two cores", "annz+, large"),
        ("mixture, two cores", "mixture"),
    ]
    if not arguments.no_peers:
        rates |= _peer_rates(arguments.rows)
        pairs += [("mixture", "GPz, RAIL stage"), ("mixture, densities", "FlexZBoost, bare model")]
        pairs += [(recipe, "GPz, bare model") for recipe in ("annz+", "mixture")]
    ratios = ([a, b, rates[a], rates[b], rates[a] / rates[b]] for a, b in pairs if a in rates)
    measure.table("Ratios of speed", ["Case", "Against", "Rows a second", "Its", "Ratio"], ratios)


if __name__ == "__main__":
    main()
