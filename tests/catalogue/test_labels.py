"""Samples with classes, and with few or no redshifts."""

import numpy as np
import pyarrow as pa
import pytest

from annzplus.arrays import load_record, save_record
from annzplus.catalogue import unlabelled
from annzplus.catalogue.sample import from_table, left_out
from annzplus.errors import UserError
from annzplus.io.fields import field
from annzplus.io.writing import write
from annzplus.model.dataset import Dataset
from annzplus.model.splits import dataset_of, labelled_of
from tests.catalogue.conftest import configured, prepare

FILTERS = {"b0": "sdss_g0", "b1": "sdss_r0", "b2": "sdss_i0"}
NO_TEST = {"ratio": [2, 1, 0]}


def labelled(frame, **keys):
    sample = configured(split=NO_TEST, **keys)
    splits, summary = from_table(frame, sample)
    found = labelled_of(splits, sample)
    ids = pa.concat_tables([splits["train"], splits["valid"]])["id"].to_numpy()
    return found.take(np.argsort(ids[found.row])), summary


def test_a_row_needs_a_class_or_a_redshift(frame):
    frame["kind"] = ["STAR ", "STAR", "STAR", None, "", None] + ["GALAXY", "QSO"] * 57
    frame.loc[:5, "redshift"] = [-0.0003, 0, np.nan, 0.5, -99, -0.0003]
    found, summary = labelled(frame, classify="kind")
    assert found.class_names == ("GALAXY", "QSO", "STAR")
    assert found.classes[:6].tolist() == [2, 2, 2, -1, 0, 1]
    np.testing.assert_equal(found.redshift[:4], [np.nan, np.nan, np.nan, 0.5])
    assert sum(summary["classes"]["STAR"].values()) == 3
    assert left_out(summary) == (
        "2 of 120 rows were left out: 1 with a missing class and redshift; "
        "1 with a negative redshift."
    )


@pytest.mark.parametrize("form", [int, float, str])
def test_integer_classes_with_no_redshift_at_all(frame, form):
    frame["kind"] = list(map(form, [10, 2, -1, -99] * 30))
    found, _ = labelled(frame.drop(columns="redshift"), redshift=None, classify="kind", inputs="ra")
    assert found.class_names == (-1, 2, 10)
    assert found.classes.tolist() == [2, 1, 0] * 30
    assert np.isnan(found.redshift).all()


def test_a_class_that_only_test_rows_have_is_unknown(frame):
    frame["kind"], frame["part"] = ["a", "b", "c"] * 40, ["train", "train", "test"] * 40
    sample = configured(classify="kind", split={"column": "part"})
    splits, _ = from_table(frame, sample)
    roles = labelled_of(splits, sample).roles
    assert roles.names == ("a", "b")
    assert set(dataset_of(splits["test"], sample, roles).classes) == {-1}


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("a", "only the class 'a'"),
        (range(120), "120 diff"),
        (["QSO", "qso"] * 60, "'QSO' and 'qso'"),
    ],
)
def test_a_column_that_holds_no_classes(frame, kind, cause):
    with pytest.raises(UserError, match=cause):
        labelled(frame.assign(kind=kind), classify="kind")


def test_by_and_position_reach_the_dataset_and_its_file(frame, tmp_path):
    frame["field"] = ["north ", None] * 60
    found, _ = labelled(frame, by=["field", "err_0"], position=["ra", "dec"])
    save_record(tmp_path / "d.npz", found)
    found = load_record(tmp_path / "d.npz", Dataset)
    assert found.by["field"].tolist() == ["north", ""] * 60
    np.testing.assert_equal(found.by["err_0"], frame.err_0)
    np.testing.assert_equal(found.position, [frame.ra, frame.dec])


@pytest.mark.parametrize("count", [0, 1, 5])
def test_with_filters_a_handful_of_redshifts_will_do(frame, count):
    frame.loc[count:, "redshift"] = -99
    frame.to_csv("a.csv", index=False)
    keys = {"filters": FILTERS, "cuts": ["0 < redshift < 7", "id < 100"]}
    splits, summary = prepare(**keys)
    assert splits["unlabelled"]["id"].to_pylist() == list(range(count, 100))
    assert sum(summary["with_redshift"].values()) == count
    assert len(labelled_of(splits, configured(**keys))) == count - summary["rows"]["test"]
    assert left_out(summary) == ""


def test_unlabelled_rows_are_capped_alike_in_any_order(frame, monkeypatch):
    monkeypatch.setattr(unlabelled, "MOST_ROWS", 30)
    frame = frame.drop(columns="redshift")
    frame.to_csv("a.csv", index=False)
    splits, summary = prepare(redshift=None, filters=FILTERS)
    others, _ = from_table(frame[::-1], configured(redshift=None, filters=FILTERS))
    assert summary["rows"] == {"train": 0, "valid": 0, "test": 0, "unlabelled": 30}
    assert splits["unlabelled"]["id"].to_pylist() == others["unlabelled"]["id"].to_pylist()[::-1]


def test_a_column_may_hide_redshifts_and_no_test_row_becomes_unlabelled(frame):
    frame["part"] = ["train", "unlabelled", "test"] * 40
    frame.loc[[0, 2], "redshift"] = np.nan
    splits, summary = from_table(frame, configured(filters=FILTERS, split={"column": "part"}))
    assert splits["unlabelled"]["id"].to_pylist() == [0, *range(1, 120, 3)]
    assert splits["unlabelled"]["redshift"].null_count == 41
    assert summary["rows"] == {"train": 26, "valid": 13, "test": 39, "unlabelled": 41}
    _, summary = from_table(frame, configured(split={"column": "part"}))
    assert summary["rows"] == {"train": 26, "valid": 13, "test": 39, "unlabelled": 0}


@pytest.mark.parametrize(
    "split", [{}, {"column": "part"}, {"groups": "ra"}, {"patches": 2}, {"rows": 5}]
)
@pytest.mark.parametrize("count", [0, 2])
def test_any_split_of_no_or_two_redshifts(frame, split, count):
    frame = frame.assign(part="train", redshift=frame.redshift[:count])
    keys = {"filters": FILTERS, "position": ["ra", "dec"], "by": "part"}
    sample = configured(split=split | {"train_cuts": "id >= 0"}, **keys)
    splits, summary = from_table(frame, sample)
    assert sum(summary["with_redshift"].values()) == count
    assert len(labelled_of(splits, sample)) + len(dataset_of(splits["test"], sample)) == count


def test_simulated_rows_bring_their_classes(frame):
    frame.assign(kind=[1, 2] * 60).to_parquet("a.parquet")
    frame.assign(kind=["2", "3"] * 60).to_parquet("simulated.parquet")
    keys = {"classify": "kind", "simulated": {"path": "simulated.parquet"}}
    found = labelled_of(prepare("a.parquet", **keys)[0], configured(**keys))
    assert found.class_names == (1, 2, 3)
    assert found.classes[found.simulated].tolist() == [1, 2] * 60


def test_files_in_different_units_become_one(frame):
    names = [f"{kind}_{band}" for kind in ("mag", "err") for band in range(3)]
    for path, rows, unit, factor in (("a", frame[:60], "uJy", 1), ("b", frame[60:], "nJy", 1000)):
        rows = pa.Table.from_pandas(rows.assign(**{n: rows[n] * factor for n in names}))
        fields = [field(f.name, f.type, unit if f.name in names else None) for f in rows.schema]
        write(rows.cast(pa.schema(fields)), f"{path}.parquet")
    keys = {"path": "?.parquet", "photometry": "flux", "split": NO_TEST, "check": False}
    splits, _ = prepare(**keys)
    found = labelled_of(splits, configured(**keys)).measurements
    assert found.units == ("uJy",) * 3
    np.testing.assert_allclose(np.sort(found.value[0]), np.sort(frame.mag_0), rtol=1e-6)
