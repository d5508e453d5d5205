"""A catalogue's cuts, weights and bins."""

import numpy as np
import pyarrow as pa
import pytest

from annzplus import UserError
from annzplus.evaluation.nz import bins
from benchmarks import mock


@pytest.fixture
def galaxies():
    frame, random = mock.galaxies(1200, seed=1).to_pandas(), np.random.default_rng(0)
    frame = frame.assign(size=random.random(1200), w=random.exponential(1, 1200))
    frame = frame.assign(tomo=random.integers(-1, 3, 1200), flags=random.integers(0, 2, 1200))
    frame.loc[:9, "w"] = np.nan
    # Rows that the cuts leave out may hold any weight.
    frame.loc[frame["size"] < 0.1, "w"] = -2
    return frame


def predicted(project, galaxies, name="a.parquet", **keys):
    project.add(name, table=pa.Table.from_pandas(galaxies))
    project.run(**{"weight": "w", "cuts": ["size > 0.3", "flags == 0"]} | keys)
    return project.table().to_pandas()


def test_cuts_and_weights_choose_the_rows_of_a_bin_and_drop_none(project, galaxies):
    found = predicted(project, galaxies, bins=[0.2, 0.5, 0.9])
    chosen = (galaxies["size"] > 0.3) & (found["flags"] == 0) & galaxies.w.notna()
    by_edges = np.select([found.z_phot < edge for edge in (0.2, 0.5, 0.9)], [-1, 0, 1], -1)
    assert found["bin"].tolist() == np.where(chosen, by_edges, -1).tolist()
    assert {*found["bin"]} == {-1, 0, 1} and "size" not in found
    assert "flags is the predicted column" in project.manifest()["notes"][-1]


def test_a_column_gives_the_bins_and_the_inputs_own_flags_can_be_cut_on(project, galaxies):
    keys = {"bins": {"column": "tomo"}, "cuts": ["flags_input == 0"], "weight": None}
    found = predicted(project, galaxies, **keys)
    assert found["bin"].tolist() == galaxies.tomo.where(galaxies["flags"] == 0, -1).tolist()


@pytest.mark.parametrize("step", [1, 3])
def test_equal_bins_hold_equal_weight_for_any_shards(project, galaxies, monkeypatch, step):
    monkeypatch.setattr(bins, "ROWS_FOR_EDGES", 1200 // step)
    whole = predicted(project, galaxies, bins={"equal": 3}, path="in/a.parquet")
    sums = project.jobs().survey.sums()
    # To within one row, or the noise of a few hundred that set the edges.
    weights = galaxies.w.groupby(whole["bin"]).sum()[[0, 1, 2]]
    spare = galaxies.w.max() if step == 1 else 0.15 * weights.mean()
    np.testing.assert_allclose(weights, weights.mean(), atol=spare)
    for name in ("a.parquet", "b.csv"):
        cut = predicted(project, galaxies, name, path=f"in/{name}", shard_rows=250)
        assert len(project.parts()) > 4 and cut["bin"].equals(whole["bin"])
        np.testing.assert_equal(project.jobs().survey.sums(), sums)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cuts": ["siez > 0"]}, r"no column 'siez' \(cuts\). Did you mean 'size'"),
        ({"cuts": ["odds > 0.5"]}, "neither in the files nor among the predicted"),
        ({"weight": "ww"}, r"no column 'ww' \(weight\)"),
        ({"cuts": []}, "holds -2"),
        ({"bins": {"column": "size"}}, "must number the bins"),
    ],
)
def test_mistakes_are_named(project, galaxies, keys, message):
    with pytest.raises(UserError, match=message):
        predicted(project, galaxies, **{"bins": [0, 2]} | keys)
