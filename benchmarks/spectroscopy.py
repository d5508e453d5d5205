"""A simulated survey streaming past its spectra, beside astropy's `match_to_catalog_sky`."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from annzplus.catalogue import sides
from annzplus.catalogue.ingest import ingested_part
from annzplus.config.samples import Sample
from annzplus.io import writing
from annzplus.io.reading import open_file
from benchmarks import measure, mock

PART_ROWS = 1_000_000
# About that of a wide survey: 20,000 galaxies per square degree.
ROWS_PER_SQUARE_DEGREE = 20_000
ASTROMETRY = 0.15 / 3600

# It reads the same columns, matches the same spectra, and writes the matched rows.
_ASTROPY = """
import glob
import pyarrow.parquet as pq
from astropy.coordinates import SkyCoord
from astropy.table import Table, vstack

files = sorted(glob.glob("survey-*"))
if files[0].endswith("fits"):
    survey = vstack([Table.read(file, memmap=True)[{columns!r}] for file in files])
else:
    found = pq.read_table(files, columns={columns!r})
    survey = Table({{name: found[name].to_numpy() for name in found.column_names}}, copy=False)
spectra = Table.read("spectra.fits")
spectra = spectra[spectra["quality"] >= 3]
ours = SkyCoord(survey["ra"], survey["dec"], unit="deg")
rows, apart, _ = SkyCoord(spectra["ra"], spectra["dec"], unit="deg").match_to_catalog_sky(ours)
matched = survey[rows[apart.arcsec < 1]]
matched["z_spec"] = spectra["z"][apart.arcsec < 1]
matched.write("astropy.fits")
"""


def _write(folder: Path, rows: int, spectra: int, kind: str) -> None:
    """Files that each cover a strip of a field around RA = 0, in no order within the strip."""
    random, found = np.random.default_rng(0), []
    side = np.sqrt(rows / ROWS_PER_SQUARE_DEGREE)
    galaxies = mock.galaxies(min(rows, PART_ROWS)).to_pandas()
    for start in range(0, rows, PART_ROWS):
        part = galaxies[: rows - start].copy()
        count = len(part)
        part["id"] += start
        part["ra"] = (side * ((start + count * random.random(count)) / rows - 0.5)) % 360
        part["dec"] = side * (random.random(count) - 0.5)
        part["mag_0"] += random.normal(0, 0.01, count).astype(np.float32)
        table = pa.Table.from_pandas(part.drop(columns="redshift"), preserve_index=False)
        writing.write(table, folder / f"survey-{start // PART_ROWS:03}.{kind}")
        # With replacement, so that some galaxies are observed twice.
        chosen = part.iloc[random.integers(0, count, round(spectra * count / rows))]
        ra, dec = chosen[["ra", "dec"]].to_numpy().T + random.normal(
            0, ASTROMETRY, (2, len(chosen))
        )
        quality = random.choice([1, 3, 4], len(chosen), p=[0.1, 0.3, 0.6])
        found.append(
            pa.table({"ra": ra % 360, "dec": dec, "z": chosen.redshift, "quality": quality})
        )
    writing.write(found, folder / "spectra.fits")


def _jobs(folder: Path, sample: Sample) -> list[measure.Cost]:
    """The jobs `ingest` and `split`, as the workflow runs them."""
    splits = [f"{side}.parquet" for side in sides.NAMES]
    jobs = {
        "ingest": (ingested_part(sample), "rows", "counts", "conflicts.csv"),
        "split": (sample, "rows", "counts", "summary.json", *splits),
    }
    costs = []
    for step, (settings, *paths) in jobs.items():
        given = json.dumps({"name": "mock", "sample": settings.model_dump()})
        program = ("env", "OMP_NUM_THREADS=2", sys.executable, "-m", "annzplus.steps", step)
        costs.append(measure.command(*program, f"{step}.log", given, *paths, cwd=folder))
    return costs


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--spectra", type=int, help="by default a hundredth of the rows")
    parser.add_argument("--format", choices=["parquet", "fits"], default="parquet")
    parser.add_argument("--without-astropy", action="store_true", help="it needs 250 bytes a row")
    arguments = parser.parse_args(argv)
    rows, spectra = arguments.rows, arguments.spectra or arguments.rows // 100
    survey = {
        "path": "spectra.fits",
        "redshift": "z",
        "cuts": "quality >= 3",
        "ambiguous": "nearest",
    }
    keys = {"redshift": None, "position": ("ra", "dec"), "spectroscopy": {"mock": survey}}
    sample = Sample(path=f"survey-*.{arguments.format}", **mock.sample() | keys)
    with tempfile.TemporaryDirectory() as name:
        _write(folder := Path(name), rows, spectra, arguments.format)
        match, split = _jobs(folder, sample)
        galaxies = sum(pq.read_metadata(folder / f"{s}.parquet").num_rows for s in sides.NAMES)
        counts = json.loads((folder / "summary.json").read_bytes())["spectroscopy"]["mock"]
        both = measure.Cost(match.wall + split.wall, match.cpu + split.cpu, max(match[2], split[2]))
        found = [["ingest", counts["matched"], *match], ["with split", counts["matched"], *both]]
        if not arguments.without_astropy:
            columns = ["id", "ra", "dec", *sample.twin_columns]
            plain = measure.python(_ASTROPY.format(columns=columns), cwd=folder)
            found.append(["astropy", open_file(folder / "astropy.fits").rows, *plain])
            for row in found:
                row += [plain.wall / row[2], plain.cpu / row[3]]
    header = ["", "spectra matched", "wall, s", "CPU, s", "peak, MB"]
    header += ["times faster", "in CPU time"] * (not arguments.without_astropy)
    title = f"{spectra:,} simulated spectra against {rows:,} rows of {arguments.format}"
    measure.table(f"{title}, giving {galaxies:,} galaxies", header, found)


if __name__ == "__main__":
    main()
