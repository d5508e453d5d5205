"""A sample from its files to its splits, through the same steps as the workflow."""

import hashlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import Table

from annzplus.catalogue import sample as samples
from annzplus.config.samples import Sample
from annzplus.errors import UserError
from benchmarks import mock
from tests.catalogue.conftest import prepare

SIDES = ("train", "valid", "test")


def by_id(splits, column):
    table = pa.concat_tables(splits.values())
    return dict(zip(table["id"].to_pylist(), table[column].to_pylist(), strict=True))


def test_every_row_is_accounted_for(frame):
    frame.loc[:4, "redshift"] = [-1, 9.99, np.nan, -0.002, 5]
    frame.loc[10:12, "mag_0"] = [99, -999, -999]
    frame.loc[13, "err_1"] = 0
    frame.to_csv("a.csv", index=False)
    splits, summary = prepare(cuts=["redshift < 4", "id < 100", "ra >= 0"])
    assert [(cut["cut"], cut["removed"], cut["left"]) for cut in summary["cuts"]] == [
        ("missing or placeholder redshift", 3, 117),
        ("negative redshift", 1, 116),
        ("redshift < 4", 1, 115),
        ("id < 100", 20, 95),
        ("ra >= 0", 0, 95),
    ]
    assert summary["rows_read"] == 120
    assert summary["rows"] == {side: table.num_rows for side, table in splits.items()}
    assert sorted(by_id(splits, "ra")) == list(range(5, 100))
    assert summary["placeholders"] == [{"column": "mag_0", "value": "-999", "count": 2}]
    assert list(summary["bands"]["b0"].values()) == [92, 1, 2, 0]
    assert summary["bands"]["b1"]["unusable_errors"] == 1
    assert summary["inputs"] == {"a.csv": hashlib.sha256(Path("a.csv").read_bytes()).hexdigest()}
    assert "dec" not in splits["train"].column_names


def test_files_formats_and_memory_agree(frame):
    keys = {"cuts": ["mag_0 - mag_1 > 0.3"], "keep": ["dec"]}
    frame.to_parquet("a.parquet")
    whole, summary = prepare("a.parquet", **keys)
    in_memory, its_summary = samples.from_table(frame, Sample(path="t", **mock.sample(3) | keys))
    assert in_memory == whole
    assert its_summary.items() <= summary.items()
    shuffled = frame.sample(frac=1, random_state=0)
    shuffled[:50].to_csv("part0.csv", index=False)
    shuffled[:0].to_csv("part1.csv", index=False)
    Table.from_pandas(shuffled[50:].rename(columns=str.upper)).write("part2.fits")
    spread, _ = prepare("part*", **keys)
    for side in SIDES:
        assert sorted(spread[side]["id"].to_pylist()) == whole[side]["id"].to_pylist()


@pytest.mark.parametrize(
    "form", [lambda n: 2**63 - 1 - n, lambda n: 2**64 - 1 - n, "{:05d}".format]
)
def test_ids_come_back_exactly(frame, form):
    frame["objid"] = list(map(form, range(120)))
    frame.to_csv("a.csv", index=False)
    splits, _ = prepare(id="objid", cuts=["id != 3"])
    assert set(by_id(splits, "redshift")) == set(map(form, range(120))) - {form(3)}


def test_without_an_id_rows_are_numbered_across_files(frame):
    frame[:70].drop(columns="id").to_csv("a.csv", index=False)
    frame[70:].drop(columns="id").to_parquet("b.parquet")
    splits, _ = prepare(["a.csv", "b.parquet"], id=None, cuts=["redshift > 0.3"])
    assert by_id(splits, "redshift") == frame.redshift[frame.redshift > 0.3].to_dict()


def test_a_bad_weight_drops_its_row_and_a_missing_output_does_not(frame):
    frame["w"], frame["type"] = [0, -1, np.nan] + [2.0] * 117, [*range(-60, 59), -9999]
    frame.to_csv("a.csv", index=False)
    _, summary = prepare(weight="w", outputs=["type"])
    assert [cut["removed"] for cut in summary["cuts"]] == [3]


@pytest.mark.parametrize("join", [{"id": "specid"}, {"radius": 1, "position": ["RA", "DE"]}])
def test_redshifts_from_another_file(frame, join):
    spectra = frame.iloc[[*range(20, 120)]].iloc[::-1]
    columns = {"specid": spectra.id, "RA": spectra.ra, "DE": spectra.dec + 1e-4 * (spectra.dec < 0)}
    Table({**columns, "z": spectra.redshift, "quality": spectra.id % 10}).write("z.fits")
    frame.drop(columns="redshift").rename(columns={"mag_2": "z"}).to_csv("a.csv", index=False)
    keys = {"join": {"path": "z.fits", **join}, "position": ["ra", "dec"], "cuts": ["quality > 0"]}
    keys["bands"] = {"r": "mag_1", "z": "z"}
    splits, summary = prepare(redshift="join.z", **keys)
    assert list(summary["join"].values())[1:5] == [90, 30, 0, 0]
    assert by_id(splits, "join.z") == {n: frame.redshift[n] for n in range(21, 120) if n % 10}
    assert list(summary["inputs"]) == ["a.csv", "z.fits"]
    with pytest.raises(UserError, match=r"write `redshift: join\.z`"):
        prepare(redshift="z", **keys)
    with pytest.raises(UserError, match=r"z\.fits has no column 'zz' \(redshift\)"):
        prepare(redshift="join.zz", **keys)


def test_a_join_that_matches_nothing(frame):
    frame.drop(columns="redshift").to_csv("a.csv", index=False)
    frame.assign(id=frame.id + 1000).to_csv("z.csv", index=False)
    with pytest.raises(UserError, match=r"no row of a\.csv has a sure match in z\.csv"):
        prepare(join={"path": "z.csv", "id": "id"})


def test_simulated_rows_join_train_only(frame):
    frame.assign(w=2).to_parquet("a.parquet")
    simulated = mock.galaxies(50, bands=3, seed=1).to_pandas().drop(columns=["id", "ra"])
    simulated.to_csv("sim.csv", index=False)
    keys = {"weight": "w", "cuts": ["ra > 20"]}
    real, _ = prepare("a.parquet", **keys)
    splits, summary = prepare("a.parquet", simulated={"path": "sim.csv", "cuts": "dec > 0"}, **keys)
    assert (splits["valid"], splits["test"]) == (real["valid"], real["test"])
    train = splits["train"].to_pandas()
    assert train.id[~train.simulated_row].tolist() == real["train"]["id"].to_pylist()
    assert (
        train.redshift[train.simulated_row].tolist()
        == simulated.redshift[simulated.dec > 0].tolist()
    )
    assert set(train.w[train.simulated_row]) == {1}
    assert summary["simulated"]["rows"] == (simulated.dec > 0).sum()
    assert "sim.csv" in summary["inputs"]


@pytest.mark.parametrize(
    ("change", "keys", "cause"),
    [
        (lambda f: f[:0], {}, "has a header but no rows"),
        (lambda f: f[:5], {}, "has 5 rows, too few"),
        (lambda f: f.assign(mag_1=[20] * 119 + ["faint"]), {}, "'mag_1' holds the text 'faint'"),
        (lambda f: f.assign(mag_1=[99, 20.5] * 60), {}, r"'mag_1' \(bands.b1\) is constant"),
        (lambda f: f.assign(mag_1=-99), {}, "'mag_1'.* a placeholder in every row"),
        (lambda f: f.assign(mag_1=f.redshift), {}, "'mag_1'.* is a copy of the redshift"),
        (lambda f: f.assign(mag_1=f.mag_1 * 100), {}, "set `photometry: flux`"),
        (lambda f: f.assign(mag_1=f.mag_1 * 1e-30), {}, "set `photometry: flux`"),
        (lambda f: f.assign(redshift=f.redshift * 3e5), {}, "Is 'redshift' the right column"),
        (lambda f: f.assign(id=f.id + 1.2376e18), {}, "IDs in column 'id'.* have lost digits"),
        (lambda f: f.assign(id=1), {}, "that `id` differs between galaxies"),
        (
            lambda f: f,
            {"bands": {"z": "REDSHIFT"}},
            "is the redshift, and is also listed as bands.z",
        ),
        (lambda f: f, {"inputs": ["mag_0"]}, "bands.b0 and inputs are both the column 'mag_0'"),
        (lambda f: f, {"bands": {"u": "mg_0"}}, r"'mg_0' \(bands.u\). Did you mean 'mag_0'"),
        (lambda f: f, {"cuts": ["id < 4"]}, "the cut 'id < 4' leaves 4 of 120 rows, too few"),
        (lambda f: f, {"cuts": ["redshfit > 0"]}, "Did you mean 'redshift'"),
        (lambda f: f.assign(**{"B-Mag": 1}), {"cuts": ["B-Mag > 0"]}, "as `B-Mag`"),
    ],
)
def test_one_message_names_the_file_and_the_cause(frame, change, keys, cause):
    change(frame).to_csv("a.csv", index=False)
    with pytest.raises(UserError, match=rf"^sample 's': a\.csv.*{cause}"):
        prepare(**keys)
    assert {path.name for path in Path().glob("out/*")} <= {"rows", "counts", "conflicts.csv"}


def test_every_file_is_checked_before_any_job(frame):
    frame.to_csv("a.csv", index=False)
    frame.drop(columns="err_2").to_csv("b.csv", index=False)
    with pytest.raises(UserError, match=r"b\.csv has no column 'err_2' \(bands.b2\)"):
        samples.check("s", Sample(path="*.csv", **mock.sample(3)))
    with pytest.raises(UserError, match=r"sample 's': the glob \*\.fits matches no file"):
        samples.check("s", Sample(path="*.fits", **mock.sample(3)))


def test_rows_with_no_measured_band_are_counted(frame):
    frame["part"] = SIDES * 40
    frame.loc[[0, 3, 2], ["mag_0", "mag_1", "mag_2"]] = [99, -99, np.nan]
    frame.loc[1, ["mag_0", "mag_1"]] = 99
    frame.to_csv("a.csv", index=False)
    _, summary = prepare(split={"column": "part"}, simulated={"path": "a.csv"})
    assert summary["no_measured_band"] == {"train": 2, "valid": 0, "test": 1}
    assert summary["simulated"]["no_measured_band"] == 3
