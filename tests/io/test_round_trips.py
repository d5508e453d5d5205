"""Any table comes back as it went in, through each format."""

import shutil
import subprocess
import warnings

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits, votable
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st

from annzplus.io.fields import field, notes_of, unit_of
from annzplus.io.reading import read
from annzplus.io.writing import write

QUICK = settings(max_examples=25, deadline=None, derandomize=True, database=None)
INTEGERS = st.integers(-(2**62), 2**63 - 1)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
ANY_TEXT = st.text(min_size=1) | st.text("'=+-@#\"\\, ;01eA.", min_size=1)
WORDS = st.text("abcXYZ019_+-.", min_size=1, max_size=9).map("J{}".format)


def description_of(table, name):
    return notes_of(table.field(name)).get("description", "")


def tables(text, nulls=True):
    missing = st.none() if nulls else st.nothing()
    row = st.fixed_dictionaries({"id": text, "n": INTEGERS | missing, "x": FLOATS | missing})
    return st.lists(row, min_size=1, max_size=8).map(
        lambda rows: pa.Table.from_pylist(
            [{"id": "J1", "n": 1, "x": 0.5}, *rows],
            pa.schema({"id": pa.string(), "n": pa.int64(), "x": pa.float64()}),
        )
    )


def values(table):
    """The rows, with FITS's NaN as the null that it stands for."""
    return [{k: None if v != v else v for k, v in row.items()} for row in table.to_pylist()]


@pytest.mark.parametrize("suffix", ["parquet", "fits", "csv"])
@QUICK
@given(data=st.data())
def test_our_own_files(tmp_path_factory, suffix, data):
    # The blanks around a cell of a text file are padding.
    text = ANY_TEXT.filter(lambda cell: cell == cell.strip()) if suffix == "csv" else ANY_TEXT
    table = data.draw(tables(text))
    path = tmp_path_factory.mktemp("own") / f"a.{suffix}"
    write([table[:1], table[1:]], path)
    assert values(read(path)) == table.to_pylist()


def by_astropy(**options):
    def save(table, path):
        columns = {
            name: MaskedColumn(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy())
            for name, column in zip("nx", table.columns[1:], strict=True)
        }
        columns["n"].fill_value = -(2**63)
        Table({"id": table["id"].to_pylist(), **columns}).write(path, **options)

    return save


def by_pandas(method, **options):
    def save(table, path):
        frame = table.to_pandas(integer_object_nulls=True)
        getattr(frame, method)(path, **options)

    return save


def by_h5py(table, path):
    with h5py.File(path, "w", track_order=True) as file:
        for name, column in table.to_pydict().items():
            file[name] = column


OTHERS = {
    "fits": by_astropy(format="fits"),
    "masked fits": by_astropy(format="fits", serialize_method="data_mask"),
    "parquet": by_astropy(format="parquet"),
    "hdf5": by_astropy(format="hdf5", path="t", serialize_meta=True),
    "ecsv": by_astropy(format="ascii.ecsv"),
    "ipac": by_astropy(format="ascii.ipac"),
    "whitespace": by_astropy(format="ascii.commented_header"),
    "votable": by_astropy(format="votable"),
    "binary votable": by_astropy(format="votable", tabledata_format="binary2"),
    "feather": by_pandas("to_feather"),
    "tsv": by_pandas("to_csv", sep="\t", index=False),
    "decimal commas": by_pandas("to_csv", sep=";", decimal=",", index=False),
    "gzip": by_pandas("to_csv", index=False, compression="gzip"),
    "columns of hdf5": by_h5py,
}


@pytest.mark.parametrize("way", OTHERS)
@settings(QUICK, max_examples=12)
@given(data=st.data())
def test_other_libraries_files(tmp_path_factory, way, data):
    table = data.draw(tables(WORDS, nulls=OTHERS[way] is not by_h5py))
    path = tmp_path_factory.mktemp("other") / "a"
    OTHERS[way](table, path)
    assert values(read(path)) == table.to_pylist()


@pytest.mark.parametrize("way", ["whitespace", "tsv", "decimal commas"])
@pytest.mark.parametrize("empty", [1, 5])
def test_numbers_in_the_first_row_alone(tmp_path, way, empty):
    rows = [{"id": "J1", "n": 1, "x": 0.5}, *[{"id": "J0", "n": None, "x": None}] * empty]
    OTHERS[way](pa.Table.from_pylist(rows), tmp_path / "a")
    assert values(read(tmp_path / "a")) == rows


@pytest.mark.parametrize("suffix", ["parquet", "fits"])
@QUICK
@given(description=st.text(max_size=200).map(str.strip), header=st.dictionaries(WORDS, st.text()))
def test_any_description_and_header(tmp_path_factory, suffix, description, header):
    path = tmp_path_factory.mktemp("texts") / f"a.{suffix}"
    schema = pa.schema([field("f", pa.float64(), "uJy", description)])
    write(pa.table([[1.0]], schema=schema), path, header)
    found, seen = read(path), Table.read(path)
    assert (unit_of(found, "f"), description_of(found, "f")) == ("uJy", description)
    assert {k.decode(): v.decode() for k, v in (found.schema.metadata or {}).items()} == header
    assert (seen["f"].description or "") == description
    assert {key: seen.meta[key] for key in header} == header


HEADER = {"flags": "1: σ too large; 2: no estimate. " * 9, "committee": "größe'\nEND     .npz"}
FLUX = field("flux", pa.float64(), "µJy", "The galaxy's flux ± σ, " + "at length " * 12 + "indeed")
DESCRIBED = pa.table(
    {"name": ["é\\n", None, "星 "], "flux": [1.0, None, 3], "n": [1, None, 3]},
    schema=pa.schema([("name", pa.string()), FLUX, ("n", pa.int64())]),
)


@pytest.mark.parametrize("suffix", ["parquet", "fits"])
def test_astropy_shows_units_and_descriptions_without_a_warning(tmp_path, suffix):
    write(DESCRIBED, path := tmp_path / f"a.{suffix}", HEADER)
    with warnings.catch_warnings(action="error"):
        table = Table.read(path)
    assert table["flux"].unit == "uJy"
    assert table["flux"].description == description_of(DESCRIBED, "flux")
    assert table.meta["committee"] == HEADER["committee"]


def test_topcat_s_keywords_and_votable(tmp_path):
    write(DESCRIBED, tmp_path / "a.fits", HEADER)
    header = fits.getheader(tmp_path / "a.fits", 1)
    assert header["TUNIT2"] == "uJy"
    assert header["TCOMM2"].startswith("The galaxy's flux")
    assert any(comment.startswith("flags: 1: ") for comment in header["COMMENT"])
    write(DESCRIBED, tmp_path / "a.parquet", HEADER)
    records = pq.read_metadata(tmp_path / "a.parquet").metadata
    (tmp_path / "a.xml").write_bytes(records[b"IVOA.VOTable-Parquet.content"])
    table = votable.parse(tmp_path / "a.xml", verify="ignore").get_first_table()
    assert [field.datatype for field in table.fields] == ["unicodeChar", "double", "long"]
    assert table.params[0].value == HEADER["flags"]
    seen = Table.read(tmp_path / "a.parquet", format="parquet.votable")
    assert seen["flux"].description == description_of(DESCRIBED, "flux")
    # A file from TOPCAT has nothing but the VOTable.
    only = {key: text for key, text in records.items() if key.startswith(b"IVOA")}
    pq.write_table(pa.table({"flux": [1.0]}, metadata=only), tmp_path / "b.parquet")
    assert read(tmp_path / "b.parquet").field(0).metadata == DESCRIBED.field("flux").metadata


@pytest.mark.skipif(not shutil.which("fitsverify"), reason="fitsverify is not installed")
@pytest.mark.parametrize("rows", [0, 3])
def test_fitsverify_passes(tmp_path, rows):
    more = {"big": np.uint64([2**64 - 1, 0, 1]), "ok": [True, None, False], "tab": ["\t", "", "'"]}
    table = DESCRIBED
    for name, column in more.items():
        table = table.append_column(name, pa.array(column))
    write(table[:rows], tmp_path / "a.fits", HEADER)
    done = subprocess.run(["fitsverify", tmp_path / "a.fits"], capture_output=True, text=True)
    assert "0 warning(s) and 0 error(s)" in done.stdout, done.stdout
