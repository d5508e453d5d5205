"""The two forms of a file of densities, written as a shard writes them."""

import h5py
import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.integrate import cumulative_trapezoid

import annzplus
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.tables import prediction_table
from annzplus.survey.qp import add_ancillary, add_densities, opened, replace_ancillary
from benchmarks import mock

GRID = np.linspace(0, 3, 601)
BLANK = 3


@pytest.fixture(scope="module", params=["annz+", "mixture"])
def committee(request, committees):
    return annzplus.load(committees[request.param])


@pytest.fixture(scope="module")
def table():
    frame = mock.galaxies(2500, seed=1).to_pandas()
    frame.loc[BLANK, [f"mag_{band}" for band in range(5)]] = np.nan
    return pa.Table.from_pandas(frame.assign(id=frame["id"] + 2**62 + 1))


def written(path, committee, table, grid):
    with opened(path, "w") as file:
        for block in (table[:2000], table[2000:]):
            estimates = committee.estimate(committee.photometry.measure(block))
            add_densities(file, committee, estimates, grid)
            add_ancillary(file, prediction_table(committee, estimates.columns, block["id"]))
    return path


def test_compact_densities_give_any_grid_again(committee, table, tmp_path):
    path = written(tmp_path / "pdf-1.hdf5", committee, table, None)
    rows, expected = annzplus.read(path), committee.pdf(table, GRID)
    assert rows["id"].equals(table["id"])
    for source, chosen in ((path, slice(None)), (rows.to_pandas()[1::2], slice(1, None, 2))):
        found = annzplus.densities(source).pdf(GRID)
        np.testing.assert_array_equal(np.isnan(found), np.isnan(expected[chosen]))
        assert np.nanmax(np.abs(cumulative_trapezoid(found - expected[chosen], GRID))) < 1e-5
    assert np.isnan(expected).all(axis=1).tolist() == (np.arange(len(table)) == BLANK).tolist()


def test_ten_components_take_under_150_bytes_a_galaxy(tmp_path):
    values, ids = np.ones((10, 10_000), np.float32), np.arange(10_000)
    with opened(tmp_path / "a.hdf5", "w") as file:
        add_densities(file, None, Estimates({}, Mixture(values / 10, values, values)), None)
        columns = {"id": ids, "z_phot": 1.0 * ids, "flags": ids.astype("i2"), "reliable": ids > 5}
        add_ancillary(file, pa.table(columns))
    assert (tmp_path / "a.hdf5").stat().st_size <= 150 * len(ids)


def test_compact_densities_become_a_file_that_qp_opens(committee, table, tmp_path):
    qp = pytest.importorskip("qp")
    from annzplus.interop.qp import to_qp

    rows = annzplus.read(written(tmp_path / "compact.hdf5", committee, table, None))
    to_qp(rows, GRID).write_to(str(tmp_path / "qp.hdf5"))
    found = qp.read(str(tmp_path / "qp.hdf5"))
    expected = qp.read(str(written(tmp_path / "grid.hdf5", committee, table, GRID)))
    known = np.arange(len(table)) != BLANK
    np.testing.assert_allclose(found.cdf(GRID)[known], expected.cdf(GRID)[known], atol=1e-4)
    assert np.isfinite(found.pdf(GRID)).all()
    assert found.ancil["id"].tolist() == table["id"].to_pylist()


def test_a_row_with_no_estimate_holds_the_training_sample_s_density(committee, table, tmp_path):
    with h5py.File(written(tmp_path / "a.hdf5", committee, table, GRID)) as file:
        density = file["data/yvals"][BLANK]
        row = {name: values[BLANK] for name, values in file["ancil"].items()}
    assert (row["zmode"], row["flags"] & 2, np.isnan(row["z_phot"])) == (-1, 2, True)
    below = cumulative_trapezoid(density, GRID, initial=0)
    trained = mock.galaxies(1500)["redshift"].to_numpy()
    assert stats.kstest(trained, lambda z: np.interp(z, GRID, below)).statistic < 0.06


@pytest.mark.parametrize("grid", [GRID, None], ids=["grid", "compact"])
def test_the_ids_can_be_replaced_by_ever_longer_text(committee, table, grid, tmp_path):
    path, blocks = written(tmp_path / "a.hdf5", committee, table, grid), (["1", None], ["0123é"])
    others = {"z_phot": 0.5, "flags": 0, "reliable": False}
    tables = [pa.Table.from_pylist([{"id": id} | others for id in ids]) for ids in blocks]
    replace_ancillary(path, tables)
    with h5py.File(path) as file:
        assert file.get("ancil", file)["id"][:].tolist() == [b"1", b"", "0123é".encode()]
        assert file.get("ancil", file)["reliable"][:].tolist() == [False] * 3
        assert "narrow" not in file


def test_rows_that_the_grid_does_not_hold_are_counted(tmp_path):
    two, half = stats.norm.ppf([0.98, 0.995])
    mean = np.array([1.5, 2 - 0.1 * two, 2 - 0.1 * half, 1 + 0.1 * two, 5, 1.503, np.nan])
    sigma = np.array([0.1, 0.1, 0.1, 0.1, 0.1, 1e-6, np.nan])
    estimates = Estimates({"z_phot": mean}, Mixture.normal(mean, sigma))
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        counts = add_densities(file, None, estimates, np.linspace(1, 2, 101))
        assert counts == {"above": 2, "below": 1, "coarse": 1}
        np.testing.assert_allclose(file["data/yvals"][4], 200 * (np.arange(101) == 100))
        np.testing.assert_allclose(file["data/yvals"][5], 100 * (np.arange(101) == 50))


def test_a_table_without_densities_gets_a_message(table):
    with pytest.raises(annzplus.UserError, match="compact: true"):
        annzplus.densities(table)
