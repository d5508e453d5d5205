"""What astropy, pandas, Arrow, h5py and archives mean by the files that they write."""

import astropy.units as u
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table

from annzplus.errors import UserError
from annzplus.io.fields import field, notes_of, unit_of
from annzplus.io.reading import blocks, gather, read
from annzplus.io.tables import select, to_arrow

ASTROPY = {
    "a.parquet": {},
    "a.hdf5": {"path": "t", "serialize_meta": True},
    "a.fits": {"serialize_method": "data_mask"},
    "a.ecsv": {"serialize_method": "data_mask"},
}


def units_of(path, columns=None):
    fields = read(path, columns).schema
    return {field.name: notes_of(field)["unit"] for field in fields if "unit" in notes_of(field)}


def description_of(table, name):
    return notes_of(table.field(name)).get("description", "")


@pytest.mark.parametrize("kind", [Table, QTable])
@pytest.mark.parametrize("name", ASTROPY)
def test_astropy_s_masks_units_and_descriptions(tmp_path, name, kind):
    table = kind()
    table["n"] = MaskedColumn([1, 2], mask=[False, True], description="a count " * 20 + "in µ")
    table["f"] = MaskedColumn([1.5, 2.5], mask=[True, False], unit="uJy", description="flux")
    table["v"] = MaskedColumn([[1.0, 2], [3, 4]], mask=[[0, 1], [0, 0]], unit="deg")
    table["s"] = MaskedColumn(["a", "b"], mask=[True, False])
    table.write(tmp_path / name, **ASTROPY[name])
    for found in (read(tmp_path / name), to_arrow(table)):
        assert found.to_pydict() == {
            "n": [1, None],
            "f": [None, 2.5],
            "v[0]": [1, 3],
            "v[1]": [None, 4],
            "s": [None, "b"],
        }
        assert description_of(found, "n") == table["n"].info.description
        assert select(found, ["F"]).field(0).metadata == {b"unit": b"uJy", b"description": b"flux"}
    assert units_of(tmp_path / name) == {"f": "uJy", "v[0]": "deg", "v[1]": "deg"}
    assert next(blocks(tmp_path / name, ["f"], 1))["f"].to_pylist() == [2.5]


def test_masks_that_pandas_read_as_columns_and_integers_called_mask():
    frame = pd.DataFrame({"z": [0.1, 0.2], "z.mask": [False, True], "g": 1, "g.mask": 4})
    assert to_arrow(frame).to_pydict() == {"z": [0.1, None], "g": [1, 1], "g.mask": [4, 4]}


@pytest.mark.parametrize("format", ["votable", "ascii.ipac", "ascii.mrt", "ascii.ecsv"])
def test_units_of_text_formats(tmp_path, format):
    table = Table({"flux": [1.5, 2.5] * u.mJy, "n": MaskedColumn([1, 2], mask=[False, True])})
    table["flux"].description = "The flux"
    table.write(tmp_path / "a", format=format)
    found = read(tmp_path / "a")
    assert found.to_pydict() == {"flux": [1.5, 2.5], "n": [1, None]}
    assert units_of(tmp_path / "a", ["FLUX", "n"]) == {"FLUX": "mJy"}
    assert description_of(found, "flux").endswith("The flux") or "ipac" in format


def test_a_cds_table_with_its_readme_beside_it(tmp_path):
    Table({"id": [1, 22], "g": [20.5, 21.25] * u.mag}).write(tmp_path / "a", format="ascii.mrt")
    *header, first, second = (tmp_path / "a").read_text().splitlines()
    (tmp_path / "ReadMe").write_text("\n".join(header))
    (tmp_path / "table.dat").write_text(f"{first}\n{second}\n")
    assert read(tmp_path / "table.dat", format="cds") == read(tmp_path / "a")
    assert read(tmp_path / "a").to_pydict() == {"id": [1, 22], "g": [20.5, 21.25]}


def test_fits_keywords_and_hdf5_attributes(tmp_path):
    hdu = fits.BinTableHDU.from_columns([fits.Column("f", "E", unit="nanomaggy", array=[1])])
    hdu.header["TCOMM1"] = "flux"
    hdu.writeto(tmp_path / "a.fits")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["f"] = [1.0]
        file["f"].attrs.update(units=np.bytes_("nanomaggy"), description="flux")
    for table in (read(tmp_path / "a.fits"), read(tmp_path / "a.h5")):
        assert (unit_of(table, "f"), description_of(table, "f")) == ("nanomaggy", "flux")


def test_files_in_different_units_keep_their_own_or_are_refused(tmp_path):
    for name, unit in {"a": "uJy", "b": "microjansky", "c": "nJy"}.items():
        table = pa.table([[1.0]], schema=pa.schema([field("f", pa.float64(), unit)]))
        pq.write_table(table, tmp_path / f"{name}.pq")
    assert unit_of(read(tmp_path / "[ab].pq"), "f") == "uJy"
    found = gather(tmp_path, ["f"], lambda parts: [unit_of(part, "f") for part in parts])
    assert found == ["uJy", "microjansky", "nJy"]
    with pytest.raises(UserError, match=r"in uJy in .*a\.pq, but in nJy in .*c\.pq"):
        read(tmp_path)


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(7, 1, -2), pd.Index([9, 3, 4]), pd.Index([*"abc"])]
)
def test_a_pandas_index(tmp_path, index):
    frame = pd.DataFrame({"g": [1.0, 2.0, 3.0]}, index.rename("id"))
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=2)
    frame.to_feather(tmp_path / "a.feather")
    assert to_arrow(pa.Table.from_pandas(frame))["id"].to_pylist() == list(index)
    for path in tmp_path.iterdir():
        assert read(path).to_pydict() == {"g": [1, 2, 3], "id": list(index)}
        assert pa.concat_tables(blocks(path, ["id"], 1))[0].to_pylist() == list(index[1:])


def test_structs_and_lists_at_any_depth(tmp_path):
    rows = [{"g": {"flux": 1.0}, "epochs": [1, 2]}, None, {"g": None, "epochs": [3]}]
    table = pa.table({"phot": rows, "spectra": [[{"z": 0.5}], [], [None, {"z": 1.5}]]})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    for found in (read(tmp_path / "a.parquet"), to_arrow(table), to_arrow(table.to_pandas())):
        assert found.to_pydict() == {
            "phot.g.flux": [1, None, None],
            "phot.epochs[0]": [1, None, 3],
            "phot.epochs[1]": [2, None, None],
            "spectra[0].z": [0.5, None, None],
            "spectra[1].z": [None, None, 1.5],
        }


@pytest.mark.parametrize("first", [[1.0], [1.0, 1.0], None])
def test_a_list_that_is_longer_further_down(tmp_path, first):
    table = pa.table({"v": [first] * 3000 + [[1.0], [1.0, 2.0, 3.0]]})
    pq.write_table(table, tmp_path / "a.parquet")
    for found in (read(tmp_path / "a.parquet"), to_arrow(table.to_pandas())):
        assert found["v[2]"].to_pylist() == [None] * 3001 + [3]


def test_hdf5_links(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["t/a"] = [1, 2]
        file["t/hard"] = file["t/a"]
        file["t/soft"] = h5py.SoftLink("/t/a")
        file["t/loop"] = file["alias"] = h5py.SoftLink("/t")
        file["t/far"] = h5py.ExternalLink("b.h5", "/z")
        varying = file.create_dataset("t/v", (2,), h5py.vlen_dtype(float))
        varying[0], varying[1] = [1.0], [2.0, 3.0]
    for hdu in (None, "t", "alias"):
        found = read(tmp_path / "a.h5", ["a", "hard", "soft", "v[1]"], hdu=hdu).to_pydict()
        assert found == {"a": [1, 2], "hard": [1, 2], "soft": [1, 2], "v[1]": [None, 3]}
    with pytest.raises(UserError, match=r"far' lies in another file"):
        read(tmp_path / "a.h5")


@pytest.mark.parametrize("before", ["<TABLE", "</TABLE>", "</RESOURCE>", "</VOTABLE>"])
def test_a_votable_that_the_archive_cut_short(tmp_path, before):
    Table({"a": [1]}).write(path := tmp_path / "a.xml", format="votable")
    status = '<INFO value="OVERFLOW" name="QUERY_STATUS"/>'
    path.write_text(path.read_text().replace(before, status + before))
    with pytest.raises(UserError, match="cut the result short"):
        read(path)


def test_an_ecsv_with_long_vectors_or_a_row_that_begins_with_a_hash(tmp_path):
    Table({"id": [1, 2], "v": np.ones((2, 6000))}).write(tmp_path / "a.ecsv")
    assert read(tmp_path / "a.ecsv", ["id", "v[5999]"]).to_pylist()[1] == {"id": 2, "v[5999]": 1}
    Table({"id": ["A1", "#2"], "g": [1, 2]}).write(tmp_path / "b.ecsv")
    with pytest.raises(UserError, match="'#2 2' may be a row or a comment"):
        read(tmp_path / "b.ecsv")


def test_ids_that_a_float_has_rounded(tmp_path):
    pq.write_table(pa.table({"n": [2.0**62], "small": [5.0]}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", ids=["small"]).num_rows == 1
    with pytest.raises(UserError, match="lost digits"):
        read(tmp_path / "a.parquet", ids=["n"])
