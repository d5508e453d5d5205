"""Folders of Parquet files, and HATS catalogues, give each row once."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from annzplus.errors import UserError
from annzplus.io.reading import read


def save(path, *ids):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"id": list(ids), "g": [20.0] * len(ids)}), path)


def ids(path):
    return sorted(read(path, ["id"])["id"].to_pylist())


@pytest.mark.parametrize("properties", ["hats.properties", "properties"])
@pytest.mark.parametrize("leaf", ["Npix={}.parquet", "Npix={}/part0.parquet"])
def test_a_hats_collection(tmp_path, properties, leaf):
    for name, kind in {"cat": "object", "cat_5arcs": "margin", "cat_id": "index"}.items():
        for pixel in range(3):
            save(tmp_path / name / "dataset/Norder=1/Dir=0" / leaf.format(pixel), pixel)
        (tmp_path / name / properties).write_text(f"#HATS\ndataproduct_type={kind}\n")
    for aside in ("dataset/data_thumbnail.parquet", "dataset/_metadata"):
        save(tmp_path / "cat" / aside, 0)
    save(tmp_path / "cat/per_partition_statistics.parquet", 9)
    (tmp_path / "cat/partition_info.csv").write_text("Norder,Npix\n1,0\n")
    (tmp_path / "collection.properties").write_text("hats_primary_table_url=cat\n")
    for path in (".", "cat", "cat/dataset", "cat/dataset/*", "**/*.parquet", "cat_5arcs"):
        assert ids(tmp_path / path) == [0, 1, 2], path


@pytest.mark.parametrize("name", ["b.parquet.gzip", "b.snappy.PARQ", "000000_0", "_tile=1/b.pq"])
def test_parquet_files_by_any_name(tmp_path, name):
    save(tmp_path / "a.parquet", 1)
    save(tmp_path / name, 2)
    assert ids(tmp_path) == [1, 2]


def test_copies_notes_and_links(tmp_path):
    save(tmp_path / "d/a.parquet", 1)
    save(tmp_path / "d/a.parquet.bak", 1)
    save(tmp_path / "elsewhere/b.parquet", 2)
    (tmp_path / "d/a.csv").write_text("id,g\n1,20\n")
    (tmp_path / "d/nz.csv").write_text("z,n\n1,20\n")
    (tmp_path / "d/README").write_text("Two galaxies.\n")
    (tmp_path / "d/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "d/loop").symlink_to(tmp_path / "d")
    assert ids(tmp_path / "d") == [1, 2]


def test_rows_in_another_format_are_not_passed_over(tmp_path):
    save(tmp_path / "a.parquet", 1)
    (tmp_path / "b.csv").write_text("id,g\n2,20\n")
    with pytest.raises(UserError, match=r"b\.csv with the same columns"):
        read(tmp_path)


@pytest.mark.parametrize("leaf", ["Npix={}.parquet", "Npix={}/part0.parquet"])
def test_a_hats_catalogue_must_have_its_pixels_and_may_keep_its_units_apart(tmp_path, leaf):
    for pixel in (1, 10):
        save(tmp_path / "dataset/Norder=1/Dir=0" / leaf.format(pixel), pixel)
    (tmp_path / "hats.properties").write_text("dataproduct_type=object\n")
    common = pa.schema([pa.field("g", pa.float64(), metadata={"unit": "nJy"})])
    pq.write_metadata(common, tmp_path / "dataset/_common_metadata")
    (tmp_path / "partition_info.csv").write_text("Norder,Npix\n1,1\n1,10\n")
    assert read(tmp_path).field("g").metadata == {b"unit": b"nJy"}
    (tmp_path / "partition_info.csv").write_text("Norder,Npix\n1,1\n1,10\n2,1\n")
    for path in (tmp_path, tmp_path / "dataset"):
        with pytest.raises(UserError, match=r"lacks 1 of the 3 pixels.*Norder=2, Npix=1\."):
            read(path)
    assert ids(tmp_path / "dataset/Norder=*") == [1, 10]
