"""One catalogue in every format, several files as one, and files that cannot be read."""

import bz2
import gzip
import lzma
import subprocess
import sys
from types import SimpleNamespace

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

import annzplus
from annzplus.catalogue.photometry import Photometry
from annzplus.errors import UserError
from annzplus.io import stored, streams
from annzplus.io.reading import blocks, column_names, expand, open_file, read
from benchmarks import mock

GALAXIES = mock.galaxies(60).set_column(0, "id", pa.array(np.arange(60) + 1237645879551066262))
PHOTOMETRY = Photometry.from_dict(mock.sample())


def by_astropy(**options):
    return lambda table, path: Table.from_pandas(table.to_pandas()).write(path, **options)


def rail(table, path):
    with h5py.File(path, "w") as file:
        for name in table.column_names:
            file[f"photometry/{name}"] = table[name].to_numpy()


def packed(module, write):
    def both(table, path):
        write(table, plain := path.with_name("plain"))
        path.write_bytes(module.compress(plain.read_bytes()))

    return both


def csv(table, path):
    table.to_pandas().to_csv(path, index=False)


SAVERS = {
    "a.fits": by_astropy(),
    "fits.gz": packed(gzip, by_astropy(format="fits")),
    "a.parquet": lambda table, path: pq.write_table(table, path, row_group_size=7),
    "a.csv": csv,
    "csv.gz": packed(gzip, csv),
    "csv.bz2": packed(bz2, csv),
    "csv.1.bz2": packed(SimpleNamespace(compress=lambda data: bz2.compress(data, 1)), csv),
    "a.feather": lambda table, path: table.to_pandas().to_feather(path, chunksize=7),
    "csv.xz": packed(lzma, csv),
    "a.tsv": by_astropy(format="ascii.tab"),
    "a.dat": by_astropy(format="ascii.commented_header"),
    "a.txt": by_astropy(format="ascii.fixed_width_two_line"),
    "pipes.txt": by_astropy(format="ascii.fixed_width"),
    "a.ecsv": by_astropy(),
    "a.tbl": by_astropy(format="ascii.ipac"),
    "a.xml": by_astropy(format="votable"),
    "binary.vot": by_astropy(format="votable", tabledata_format="binary2"),
    "rail.hdf5": rail,
    "records.h5": by_astropy(path="data", serialize_meta=True),
}


@pytest.fixture(scope="module", params=SAVERS)
def saved(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / request.param
    SAVERS[request.param](GALAXIES, path)
    return path


def predicted(table):
    """From a committee that was trained on that table too."""
    return annzplus.fit(table, **mock.sample(), recipe="annz+", hidden=[3], seeds=[1]).predict(
        table
    )


@pytest.fixture(scope="module")
def predictions():
    return predicted(GALAXIES)


def test_every_format_gives_the_same_measurements(saved):
    table = read(saved)
    assert table["id"].to_pylist() == GALAXIES["id"].to_pylist()
    found, expected = PHOTOMETRY.measure(table), PHOTOMETRY.measure(GALAXIES)
    np.testing.assert_array_equal(found.value, expected.value)
    np.testing.assert_array_equal(found.error, expected.error)


def test_every_format_gives_the_same_predictions(saved, predictions):
    assert predicted(read(saved)).equals(predictions)


@pytest.mark.parametrize("rows", [(0, 60), (13, 29), (59, 200), (20, 20), (60, None), (70, 80)])
def test_a_range_of_rows(saved, rows, monkeypatch):
    monkeypatch.setattr(stored, "BLOCK_ROWS", 9)
    table = pa.concat_tables(blocks(saved, ["ra", "ID"], *rows))
    assert table.column_names == ["ra", "ID"]
    assert table["ID"].to_pylist() == GALAXIES["id"].to_pylist()[slice(*rows)]
    assert open_file(saved).rows in (60, None)


@pytest.mark.parametrize("share", [0.002, 0.3, 0.61])
def test_a_truncated_file_is_refused_by_name(saved, share, tmp_path):
    data = saved.read_bytes()
    path = tmp_path / saved.name
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(UserError, match=f"{saved.name}.*(truncated|has no column)"):
        read(path, GALAXIES.column_names)


# astropy cannot write a fixed-width table of no rows.
@pytest.mark.parametrize(
    ("name", "rows"), [(name, n) for name in SAVERS for n in (0, 1) if n or ".txt" not in name]
)
def test_files_of_no_rows_and_of_one(name, rows, tmp_path):
    SAVERS[name](GALAXIES[:rows], tmp_path / name)
    table = read(tmp_path / name, ["id", "mag_0"])
    assert table["id"].to_pylist() == GALAXIES["id"].to_pylist()[:rows]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.fits", b"", "is empty"),
        ("a.csv", b"\xef\xbb\xbf \r\n", "is empty"),
        ("a.csv", b"<!DOCTYPE html><html>404", "web page"),
        ("a.xlsx", b"PK\x03\x04....", "spreadsheet"),
        ("a.fits", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.parquet", b"a,b\n1,2\n", "misnamed"),
        ("a.txt", "a\tb\n1\t2\n".encode("utf-16"), "UTF-16"),
        ("a.txt", "name\tmag\n1\t2\n".encode("utf-16-le"), "UTF-16"),
        ("a.npy", b"\x93NUMPY\x01\x00v\x00{'descr': '<f8'}", "not text, nor a FITS"),
        ("a.parquet.gz", gzip.compress(b"PAR1\x15\x04"), "Decompress it first"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-8] + bytes(8), "is damaged"),
        ("a.csv", "a,b\n1,Göttingen\n".encode("latin-1"), "Save it as UTF-8"),
    ],
    # Compressed bytes hold the time, and every process must collect the same IDs.
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_what_is_no_table_is_called_what_it_is(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read(tmp_path / name)


def test_format_overrules_the_name(tmp_path):
    (tmp_path / "a.parquet").write_text("a,b\n1,2\n")
    assert read(tmp_path / "a.parquet", format="csv").to_pylist() == [{"a": 1, "b": 2}]
    with pytest.raises(UserError, match="Did you mean 'fits'"):
        read(tmp_path / "a.parquet", format="fit")
    with pytest.raises(UserError, match="`hdu` has no effect"):
        read(tmp_path / "a.parquet", format="csv", hdu=1)


def test_case_resolves_only_where_it_is_unambiguous(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("z,Z,Mag,dered_z,ra,RA\n1,2,3,4,5,6\n")
    assert read(path, ["Z", "z", "MAG"]).to_pylist() == [{"Z": 2, "z": 1, "MAG": 3}]
    with pytest.raises(UserError, match="several columns that could be 'Ra'"):
        read(path, ["Ra"])
    with pytest.raises(UserError, match=r"a\.csv has no column 'dred_z'\. Did you mean 'dered_z'"):
        read(path, ["dred_z"])


def test_files_of_different_formats_and_types_make_one_table(tmp_path):
    (tmp_path / "0.csv").write_text("id,flux,note\n")
    (tmp_path / "1.csv").write_text("id,flux,note\n1237645879551066262,1,\n")
    Table({"NOTE": ["b"], "flux": np.float32([2.5]), "id": [7]}).write(tmp_path / "2.fits")
    assert read(tmp_path / "*").to_pydict() == {
        "id": [1237645879551066262, 7],
        "flux": [1.0, 2.5],
        "note": [None, "b"],
    }
    (tmp_path / "3.csv").write_text("id,flux,note\n007,3,c\n")
    assert read(tmp_path / "*")["id"].to_pylist() == ["1237645879551066262", "7", "007"]


def test_a_partitioned_folder(tmp_path):
    table = pa.table({"id": [1, 2, 3], "split": ["test", "train", "train"], "tile": [5, 6, 6]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["split", "tile"])
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path).sort_by("id").to_pydict() == table.to_pydict()


def test_parquet_s_lists_categories_and_decimals(tmp_path):
    columns = {
        "flux": pa.array([[1.0, 2.0], None, [3.0]]),
        "fixed": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.int8(), 2)),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "id": pa.array([2**64 - 1, 1, 2], pa.decimal128(20)),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.pq")
    assert pa.concat_tables(blocks(tmp_path / "a.pq", ["fixed[1]"], 1))[0].to_pylist() == [4, 6]
    assert read(tmp_path / "a.pq", ["flux[1]", "kind", "id"]).to_pydict() == {
        "flux[1]": [2.0, None, None],
        "kind": ["a", "b", "a"],
        "id": [2**64 - 1, 1, 2],
    }
    with pytest.raises(UserError, match=r"vector.*flux\[0\]"):
        read(tmp_path / "a.pq", ["flux"])


@pytest.mark.parametrize("name", ["a.ecsv", "a.xml", "a.hdf5", "a.fits"])
def test_vectors_text_and_masks(name, tmp_path):
    table = Table({"flux": [[1.0, 2.0], [3.0, 4.0]], "name": ["007", "a b"], "n": [1, 2]})
    if name != "a.hdf5":
        table["n"] = np.ma.array([1, 2], mask=[True, False])
    table.write(
        tmp_path / name, **{"a.xml": {"format": "votable"}, "a.hdf5": {"path": "t"}}.get(name, {})
    )
    assert read(tmp_path / name).to_pydict() == {
        "flux[0]": [1, 3],
        "flux[1]": [2, 4],
        "name": ["007", "a b"],
        "n": [1 if name == "a.hdf5" else None, 2],
    }


def test_hdf5_with_several_groups_needs_a_choice(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["train/z"], file["test/z"] = [1, 2], [3, 4, 5]
    with pytest.raises(UserError, match=r"several tables.*test, 3 rows.*`hdu`"):
        read(tmp_path / "a.h5")
    assert read(tmp_path / "a.h5", hdu="/train")["z"].to_pylist() == [1, 2]


def test_a_long_ecsv_is_read_in_parts(tmp_path, monkeypatch):
    SAVERS["a.ecsv"](mock.galaxies(400), tmp_path / "a.ecsv")
    monkeypatch.setattr(streams, "CHUNK_BYTES", 20_000)
    parts = list(blocks(tmp_path / "a.ecsv", ["id"]))
    assert len(parts) > 2
    assert pa.concat_tables(parts)["id"].to_pylist() == list(range(400))


def test_paths(tmp_path):
    for name in ("b.csv", "a.csv", "c[1].csv"):
        (tmp_path / name).write_text("x\n1\n")
    found = expand([tmp_path / "c[1].csv", tmp_path / "*.csv"])
    assert [path.name for path in found] == ["c[1].csv", "a.csv", "b.csv"]
    assert column_names(found[0]) == ["x"]
    for path, cause in [
        ("*.fits", r"glob .*\*\.fits matches no file"),
        ("a.cvs", r"does not exist\. Did you mean 'a\.csv'"),
        (".", "holds no Parquet files"),
    ]:
        with pytest.raises(UserError, match=cause):
            expand(tmp_path / path)


def test_parquet_and_csv_need_neither_pandas_nor_astropy(tmp_path):
    table = GALAXIES.append_column("name", pa.array(["a b"] * 60))
    for name in ("a.parquet", "a.csv"):
        SAVERS[name](table, tmp_path / name)
    code = """
import sys
from annzplus.steps import hide_pandas
hide_pandas()
from annzplus.io import reading, writing
for name in ("a.parquet", "a.csv"):
    table = reading.read(name)
    writing.write(table, "out" + name)
print({"pandas", "astropy", "scipy", "pydantic"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "set()\n", done.stderr
