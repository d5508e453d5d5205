import gzip
import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table

import annzplus
from annzplus import UserError, __version__
from annzplus.survey import sharding
from benchmarks import mock


def assert_as_in_python(project, *tables):
    expected = project.committee.predict(pa.concat_tables(tables))
    found = project.table().to_pandas().drop(columns="bin", errors="ignore")
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def with_column(table, name, values):
    return table.drop_columns([name] if name in table.column_names else []).append_column(
        name, pa.array(values)
    )


@pytest.mark.parametrize("recipe", ["annz+", "mixture"])
@pytest.mark.parametrize(
    ("name", "shard_rows"),
    [("a.parquet", None), ("a.parquet", 333), ("a.fits", 900), ("a.csv", 500)],
)
def test_any_format_and_shard_size_gives_the_numbers_of_predict(
    project, committees, recipe, name, shard_rows
):
    table = mock.galaxies(2000, seed=1).drop_columns("id")
    gaps = np.where(np.arange(2000) % 7, table["mag_0"], np.float32(99))
    table = project.add(name, table=with_column(table, "mag_0", gaps))
    project.run(committee=str(committees[recipe]), shard_rows=shard_rows)
    assert (len(project.parts()) > 2) == bool(shard_rows)
    assert_as_in_python(project, table)


@pytest.mark.parametrize("suffix", ["parquet", "fits", "csv"])
def test_files_of_no_rows_and_of_one(project, suffix):
    empty = project.add(f"a.{suffix}", 0)
    assert project.run(pdf={"zmax": 2}, bins=[0, 1])["rows"] == 0
    one = project.add(f"b.{suffix}", 1)
    assert [part["rows"] for part in project.run()["parts"]] == [0, 1]
    assert_as_in_python(project, empty, one)


def test_small_files_share_a_shard_and_large_ones_are_cut(project):
    for index in range(12):
        project.add(f"{index:02}.parquet", 30)
    project.add("large.parquet", 450)
    project.catalogue["shard_rows"] = 200
    shards = project.jobs().sharding.shards.values()
    assert [[part.rows for part in parts] for parts in shards] == [[30] * 6] * 2 + [[150]] * 3


def test_a_compressed_file_is_one_part(project):
    table = project.add("a.fits", 300)
    Path("in/a.fits").write_bytes(gzip.compress(Path("in/a.fits").read_bytes()))
    assert len(project.run(shard_rows=100)["parts"]) == 1
    assert_as_in_python(project, table)


@pytest.mark.parametrize("numbered", [False, True])
def test_files_come_and_go_without_predicting_the_others(project, numbered):
    def add(name):
        table = mock.galaxies(30, seed=ord(name))
        tables[name] = project.add(f"{name}.parquet", table=table.drop_columns(["id"] * numbered))

    tables = {}
    for name in "bdf":
        add(name)
    project.run()
    assert len(project.jobs().sharding.shards) == 1
    for name in "gac":
        before = project.times()
        add(name)
        project.run()
        assert project.predicted == [f"{name}.parquet"]
        assert before.items() < project.times().items() or (numbered and name != "g")
        assert_as_in_python(project, *(tables[key] for key in sorted(tables)))
    os.remove("in/d.parquet")
    del tables["d"]
    assert len(project.run()["inputs"]) == len(project.parts()) == 5
    assert project.predicted == []
    assert_as_in_python(project, *(tables[key] for key in sorted(tables)))


def test_a_changed_file_or_a_lost_part_is_predicted_again_alone(project):
    tables = [project.add(f"{name}.parquet", seed=ord(name)) for name in "abc"]
    project.run()
    tables[1] = project.add("b.parquet", 25, seed=7)
    project.parts()[2].unlink()
    project.run()
    assert project.predicted == ["b.parquet", "c.parquet"]
    assert_as_in_python(project, *tables)


def test_a_list_of_files_sets_the_order(project):
    a, b, c = (project.add(f"{name}.parquet", seed=ord(name)) for name in "abc")
    project.run()
    project.run(path=["in/b.parquet", "in/c.parquet", "in/a.parquet"])
    assert_as_in_python(project, b, c, a)


def test_a_lost_sharding_leaves_no_stale_part(project):
    project.add("a.parquet")
    table = project.add("b.parquet", seed=2)
    project.run()
    os.remove("results/shards/dr1/sharding.json")
    os.remove("in/a.parquet")
    project.run()
    assert_as_in_python(project, table)


def test_sharding_again_opens_no_file_and_writes_nothing(project, monkeypatch):
    project.add("a.fits")
    first = project.jobs().sharding
    assert not Path("results").exists()
    project.run()
    monkeypatch.setattr(sharding, "open_file", None)
    assert project.jobs().sharding == first


def test_ids_have_one_exact_type_over_all_files(project):
    def add(name, ids):
        project.add(name, table=with_column(mock.galaxies(len(ids)), "objid", ids))

    add("a.parquet", np.array([1, 2], np.int32))
    add("b.fits", [2**62 + 1, None])
    project.run()
    assert project.table()["id"].to_pylist() == [1, 2, 2**62 + 1, None]
    add("c.csv", ["007", "8"])
    project.run()
    assert project.table()["id"].to_pylist() == ["1", "2", str(2**62 + 1), None, "007", "8"]
    os.remove("in/c.csv")
    project.run()
    assert project.table()["id"].to_pylist() == [1, 2, 2**62 + 1, None]


def test_a_leading_zero_late_in_a_text_file_makes_all_ids_text(project):
    ids = [*map(str, range(5999)), "0123"]
    project.add("a.csv", table=with_column(mock.galaxies(6000), "objid", ids))
    project.run(shard_rows=3000)
    assert project.table()["id"].to_pylist() == ids


def test_ids_that_no_one_type_holds_are_refused(project):
    project.add("a.parquet", table=with_column(mock.galaxies(1), "objid", [2**62 + 1]))
    project.add("b.parquet", table=with_column(mock.galaxies(1), "objid", [1.5]))
    with pytest.raises(UserError, match=r"a\.parquet: the column 'id' holds int64"):
        project.run()


def test_files_with_and_without_ids_are_refused(project):
    project.add("a.parquet")
    project.add("b.parquet", table=mock.galaxies(3).drop_columns("id"))
    with pytest.raises(UserError, match=r"in/b\.parquet has no such column"):
        project.jobs()


def test_known_redshifts_come_along_and_never_stop_a_survey(project):
    odd = ["0.25", "unknown", "-99", "", "1e-1", "0.3?"]
    project.add("a.csv", table=with_column(mock.galaxies(6), "redshift", odd))
    project.add("b.parquet", table=mock.galaxies(1).drop_columns("redshift"))
    project.add("c.parquet", table=with_column(mock.galaxies(1), "redshift", [True]))
    project.run()
    expected = [0.25, None, None, None, pytest.approx(0.1), None, None, None]
    assert project.table()["z_spec"].to_pylist() == expected


def test_restated_and_kept_columns(project):
    table = with_column(mock.galaxies(50, seed=1), "flags", np.arange(50))
    project.add("a.parquet", table=table.rename_columns({"mag_1": "G", "id": "key"}))
    project.run(bands={"b1": ["G", "err_1"]}, id="key", keep=["ra", "flags", "G"])
    found, expected = project.table(), project.committee.predict(table)
    assert found.column_names == [*expected, "ra", "flags_input", "G"]
    assert found.to_pandas()[list(expected)].equals(expected)
    assert found["ra"] == table["ra"] and found["flags_input"] == table["flags"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bands": {"b1": "mag_l"}}, r"'dr1': in/a.parquet has no column 'mag_l' \(bands.b1\)"),
        ({"bands": {"B1": "mag_1"}}, "none of the bands. Did you mean 'b1'"),
        ({"keep": ["decl"]}, r"no column 'decl' \(keep\). Did you mean 'dec'"),
        ({"id": "objid"}, r"no column 'objid' \(id\)"),
        ({"inputs": ["ra"]}, "has 0 further inputs"),
        ({"committee": "in/a.parquet"}, "not a committee file"),
    ],
)
def test_mistakes_stop_before_any_job(project, keys, message):
    project.add("a.parquet")
    project.catalogue |= keys
    with pytest.raises(UserError, match=message):
        project.jobs()


def test_the_manifest_accounts_for_every_row_and_byte(project):
    def sha256(path, start=0, stop=None):
        return hashlib.sha256(Path(path).read_bytes()[start:stop]).hexdigest()

    project.add("a.parquet", 30)
    project.add("b.fits", 150)
    manifest = project.run(shard_rows=100, pdf={})
    assert (manifest["rows"], manifest["version"]) == (180, __version__)
    assert manifest["committee"]["sha256"] == sha256(project.catalogue["committee"])
    assert [(p["first_row"], p["rows"]) for p in manifest["parts"]] == [
        (0, 30),
        (30, 75),
        (105, 75),
    ]
    for entry in [*manifest["parts"], *(part["pdf"] for part in manifest["parts"])]:
        assert entry["sha256"] == sha256(project.results / entry["file"])
    small, large = manifest["inputs"]
    assert [part["sha256"] for part in small["checksums"]] == [sha256("in/a.parquet")]
    middle = large["bytes"] // 2
    halves = [sha256("in/b.fits", 0, middle), sha256("in/b.fits", middle)]
    assert [part["sha256"] for part in large["checksums"]] == halves


@pytest.mark.parametrize("damage", ["footer", "pages"])
def test_a_corrupt_file_fails_by_name_and_the_other_parts_stay(project, damage):
    tables = [project.add(f"{name}.parquet", seed=ord(name)) for name in "ac"]
    project.run()
    tables.insert(1, project.add("b.parquet", seed=3))
    whole = Path("in/b.parquet").read_bytes()
    broken = whole[:-100] if damage == "footer" else whole[:4] + bytes(3000) + whole[3004:]
    Path("in/b.parquet").write_bytes(broken)
    tables.append(project.add("d.parquet", seed=4))
    with pytest.raises(UserError, match=r"catalogue 'dr1': in/b\.parquet"):
        project.run()
    assert [path.name for path in sorted(project.results.iterdir())] == [
        f"part-00000{number}.parquet" for number in (1, 2, 3)
    ]
    Path("in/b.parquet").write_bytes(whole)
    project.run()
    assert_as_in_python(project, *tables)


def test_a_part_that_was_replaced_is_predicted_again(project):
    tables = [project.add("a.parquet"), project.add("b.parquet", seed=2)]
    project.run()
    shutil.copy(*project.parts())
    project.run()
    assert project.predicted == ["b.parquet"]
    assert_as_in_python(project, *tables)


def test_a_part_with_a_column_of_the_users_is_never_replaced(project):
    project.add("a.parquet")
    project.run()
    pd.read_parquet(part := project.parts()[0]).assign(mine=1).to_parquet(part)
    with pytest.raises(UserError, match=r"part-000001\.parquet has gained the column 'mine'"):
        project.run(keep=["ra"])
    assert "mine" in pd.read_parquet(part)


def test_an_edit_that_keeps_size_and_time_is_noticed_and_a_copy_is_not_an_edit(project):
    def add(first):
        ids = np.arange(first, first + 40)
        project.add("a.csv", table=with_column(mock.galaxies(40), "objid", ids))
        os.utime("in/a.csv", (1e9, 1e9))

    add(100)
    project.run()
    add(100)
    project.run()
    assert project.predicted == []
    add(200)
    project.run()
    assert project.table()["id"][0].as_py() == 200


def test_fits_parts_hold_the_same_table_with_its_descriptions(project):
    first = mock.galaxies(30).drop_columns("id")
    ra = first.field("ra").with_metadata({"unit": "deg", "description": "Right ascension"})
    first = first.set_column(first.column_names.index("ra"), ra, first["ra"])
    project.add("b.parquet", table=first)
    project.run(keep=["ra"], parts="fits")
    # Its rows are renumbered, which rewrites it.
    project.add("a.parquet", table=first[:5])
    manifest = project.run()
    found = Table.read(project.results / manifest["parts"][1]["file"])
    assert found["id"].tolist() == list(range(5, 35))
    assert found["z_phot"].tolist() == project.committee.predict(first)["z_phot"].tolist()
    assert (found["ra"].unit, found["ra"].description) == ("deg", "Right ascension")
    assert found["z_phot"].description == "Photometric redshift"
    assert __version__ in str(found.meta) and "no estimate" in str(found.meta)
    project.run(parts="parquet")
    assert [path.suffix for path in project.results.glob("part-*")] == [".parquet"] * 2


def test_results_are_never_inputs(project):
    project.add("a.parquet")
    project.results.mkdir(parents=True)
    pq.write_table(mock.galaxies(3), project.results / "part-000001.parquet")
    os.symlink((project.results / "part-000001.parquet").resolve(), "in/b.parquet")
    with pytest.raises(UserError, match="could be overwritten"):
        project.jobs()


def test_dropping_pdf_and_bins_leaves_nothing_stale_but_spares_the_users_files(project):
    project.add("a.parquet")
    project.run(pdf={}, bins=[0, 1])
    for name in ("nz.csv", "notes.txt"):
        (project.results / name).touch()
    project.run(pdf=None, bins=None)
    assert sorted(os.listdir(project.results)) == [
        "manifest.json",
        "notes.txt",
        "part-000001.parquet",
    ]


@pytest.mark.parametrize("redshift", ["redshift", None])
@pytest.mark.parametrize("parts", ["parquet", "fits"])
def test_classes_come_as_in_python(project, redshift, parts):
    table = mock.galaxies(400).drop_columns("id")
    table = with_column(table, "kind", np.where(table["redshift"].to_numpy() > 0.5, "far", "near"))
    keys = mock.sample() | {"id": None, "redshift": redshift, "seeds": [1], "max_iterations": 20}
    annzplus.fit(table, classify="kind", recipe="annz+", **keys).save("classes.npz")
    project.add("a.csv", table=table[:150])
    project.add("b.csv", table=table[150:])
    project.run(committee="classes.npz", parts=parts)
    found = annzplus.read(project.results / "part-*").to_pandas()
    expected = project.committee.predict(table)
    assert {"class_phot", "p_far", "p_near"} <= {*found} and ("z_phot" in found) == bool(redshift)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_categorical=False)
    if not redshift:
        with pytest.raises(UserError, match="gives classes and no redshifts"):
            project.run(pdf={})
