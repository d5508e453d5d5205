import csv
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import fits
from astropy.table import Table

from annzplus.errors import UserError
from annzplus.io.reading import read
from annzplus.io.writing import write

SUFFIXES = [".parquet", ".fits", ".csv"]
TABLE = pa.table(
    {
        "id": pa.array([2**64 - 1, 0, 5], pa.uint64()),
        "name": ["007", "#é, b", 'a longer "name"'],
        "n": pa.array([-(2**63), None, 3], pa.int64()),
        "flags": pa.array([1, 65535, None], pa.uint16()),
        "small": pa.array([-1, 0, 1], pa.int8()),
        "z": [0.1, 1e-300, None],
        "good": [True, None, False],
    }
)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("rows", [0, 3])
def test_round_trip(tmp_path, suffix, rows):
    path = tmp_path / f"a{suffix}"
    write([TABLE[:0], TABLE[: min(rows, 1)], TABLE[1:rows]], path)
    found, expected = read(path).to_pydict(), TABLE[:rows].to_pydict()
    if suffix == ".fits" and rows:
        assert np.isnan(found["z"].pop())
        expected["z"].pop()
    assert found == expected
    assert list(tmp_path.iterdir()) == [path]


def test_astropy_reads_the_fits_file(tmp_path):
    write(TABLE.drop(["name", "good"]), tmp_path / "a.fits", {"note": "é\nEND"})
    with fits.open(tmp_path / "a.fits") as hdus:
        hdus.verify("exception")
    table = Table.read(tmp_path / "a.fits")
    assert table["id"].tolist() == [2**64 - 1, 0, 5]
    assert table["n"].tolist() == [-(2**63), None, 3]
    assert table["flags"].tolist() == [1, 65535, None]
    assert table["z"].tolist() == [0.1, 1e-300, None]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "+cmd|x", " =a\nb", "-12", "-00:24:54.8", "a=b"]
    cells = ["-A1", "-1+A1", "-2*3", "'=1", *cells, "-01A", "+01-12-003a", "-1e-5", "'a"]
    write(pa.table({"=name": cells}), tmp_path / "a.csv")
    with open(tmp_path / "a.csv", newline="") as file:
        found = [row[0] for row in csv.reader(file)]
    assert found == ["'=name", *(f"'{cell}" for cell in cells[:8]), *cells[8:]]
    assert read(tmp_path / "a.csv").to_pydict() == {"=name": cells}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def blocks():
        yield TABLE
        raise UserError("a bad row")

    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    with pytest.raises(UserError, match="a bad row"):
        write(blocks(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_an_unknown_suffix(tmp_path):
    with pytest.raises(UserError, match=r"must end in \.parquet, \.fits or \.csv"):
        write(TABLE, tmp_path / "a.xlsx")


def test_what_a_killed_writer_left_is_cleared_away(tmp_path):
    left = []

    def watched():
        yield TABLE
        left.extend(tmp_path.iterdir())

    write(watched(), tmp_path / "a.fits")
    assert left
    for path in left:
        path.touch()
    code = "from annzplus.io.writing import pa, write; write(pa.table({'a': [1]}), 'a.fits')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.fits"]
