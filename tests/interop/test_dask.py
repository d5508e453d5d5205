import numpy as np
import pytest

import annzplus
from annzplus.interop.dask import predict
from benchmarks import mock

dd = pytest.importorskip("dask.dataframe")


@pytest.fixture(scope="module")
def table():
    rows = mock.galaxies(1500, seed=1).to_pandas()
    rows.loc[7, [f"mag_{band}" for band in range(5)]] = np.nan
    return rows.assign(id=rows["id"] + 2**60)


@pytest.fixture(scope="module")
def committee():
    rows = mock.galaxies(600).to_pandas()
    rows["kind"] = (rows["redshift"] > 0.5).astype(int)
    return annzplus.fit(rows, **mock.sample(), classify="kind", seeds=[1], epochs=5, hidden=[16])


def assert_same(found, expected):
    found = found.sort_values("id")
    assert found["id"].tolist() == expected["id"].tolist()
    for name in expected.columns.drop("id"):
        ours, theirs = (one[name].to_numpy(float, na_value=np.nan) for one in (found, expected))
        np.testing.assert_array_equal(ours, theirs)


def test_a_frame_gets_the_numbers_of_predict_and_is_read_lazily(committee, table):
    read = []

    def part(first):
        read.append(first)
        return table[first : first + 50] if first else table[:0]

    frame = dd.from_map(part, range(0, 1500, 50), meta=table[:0])
    found = predict(committee, frame, keep="mag_2")
    assert len(set(read)) < 30
    assert_same(found.compute(), committee.predict(table[50:], keep="mag_2"))


def test_without_ids_the_index_stands_for_them(committee, table):
    found = predict(committee, dd.from_pandas(table.drop(columns="id"), npartitions=3)).compute()
    assert found["id"].tolist() == found.index.tolist() == list(range(1500))


def test_mistakes_are_refused_at_the_call(committee, table):
    wrong = dd.from_pandas(table.assign(mag_2=table["mag_2"] + 5), npartitions=3)
    with pytest.raises(annzplus.UserError, match="mag_2"):
        predict(committee, wrong)
    assert len(predict(committee, wrong, check=False).compute()) == 1500
    with pytest.raises(annzplus.UserError, match="no column 'mag_1'"):
        predict(committee, wrong.drop(columns="mag_1"))
    with pytest.raises(annzplus.UserError, match="not a DataFrame"):
        predict(committee, table)


@pytest.mark.slow
@pytest.mark.parametrize("processes", [False, True])
def test_an_lsdb_catalogue_is_predicted_and_stored(committee, table, tmp_path, processes):
    lsdb, distributed = map(pytest.importorskip, ("lsdb", "distributed"))
    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(processes=processes, protocol="tcp://", **options):
        layout = {"highest_order": 0, "partition_rows": 1000, "margin_threshold": 600}
        lsdb.from_dataframe(table, catalog_name="o", **layout).write_catalog(tmp_path / "objects")
        catalogue = lsdb.open_catalog(tmp_path / "objects")
        assert catalogue.npartitions > 1
        predict(committee, catalogue).write_catalog(tmp_path / "redshifts")
        stored = lsdb.open_catalog(tmp_path / "redshifts").compute()
        assert stored.index.equals(catalogue.compute().index)
    assert_same(stored, committee.predict(table, keep=["ra", "dec"]))
    assert len(annzplus.read(tmp_path / "redshifts")) == len(table)
