import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import annzplus
from annzplus.catalogue.photometry import Photometry
from annzplus.config.catalogues import Catalogue
from annzplus.survey.columns import find_columns
from annzplus.survey.splits import SampleRows
from annzplus.survey.stream import Predictor
from benchmarks import mock

PHOTOMETRY = Photometry.from_dict(mock.sample())
GALAXIES = mock.galaxies(400)
SPLITS = {"train": GALAXIES[:100], "valid": GALAXIES[100:200], "test": GALAXIES[200:300]}
EXPECTED = ["train"] * 100 + ["valid"] * 100 + ["test"] * 100 + [None] * 100


def splits_of(table, ids):
    return (
        SampleRows(SPLITS, PHOTOMETRY, "id").splits_of(PHOTOMETRY.measure(table), ids).to_pylist()
    )


def test_the_same_photometry_is_the_same_galaxy_under_any_id():
    assert (
        splits_of(GALAXIES, None) == splits_of(GALAXIES, pa.array(np.arange(400)[::-1])) == EXPECTED
    )


@pytest.mark.parametrize("kind", [pa.int64(), pa.string()])
def test_rounded_photometry_is_known_by_its_id(kind):
    rounded = pa.Table.from_pandas(GALAXIES.to_pandas().round(2))
    assert splits_of(rounded, GALAXIES["id"].cast(kind)) == EXPECTED


def test_other_galaxies_with_the_same_ids_are_not_marked():
    assert splits_of(mock.galaxies(400, seed=5), GALAXIES["id"]) == [None] * 400


def known_by(sample_ids, ids):
    """The splits of the first rows, which only their IDs can tell."""
    sample = GALAXIES[:3].drop_columns("id").append_column("id", pa.array(sample_ids))
    splits = {name: sample[at : at + 1] for at, name in enumerate(SPLITS)}
    rounded = pa.Table.from_pandas(GALAXIES[: len(ids)].to_pandas().round(2))
    found = SampleRows(splits, PHOTOMETRY, "id").splits_of(PHOTOMETRY.measure(rounded), ids)
    return found.to_pylist()


def test_an_id_is_known_whatever_the_other_ids_of_its_block():
    names = ["17", "18", "J1234"]
    assert known_by(names, pa.array(names)) == ["train", "valid", "test"]
    assert known_by(names, pa.array(names[:2])) == ["train", "valid"]


def test_a_missing_id_matches_nothing():
    assert known_by([0, None, 2], pa.array([None, None, 2])) == [None, None, "test"]


def coarse(rows, seed, first_id):
    """Simulated galaxies with three magnitudes to two decimals, and no errors."""
    frame = mock.galaxies(rows, seed=seed).to_pandas().round(2)
    return pa.Table.from_pandas(frame.assign(id=first_id + np.arange(rows)))


@pytest.mark.parametrize("first_id", [None, 10**6])
def test_photometry_that_is_equal_by_chance_marks_nothing(first_id):
    bands = {band: columns[:1] for band, columns in list(mock.sample()["bands"].items())[1:4]}
    photometry = Photometry.from_dict(mock.sample() | {"bands": bands})
    sample, others = coarse(6000, 1, 0), coarse(6000, 2, first_id or 0)
    assert len(sample.join(others.select(photometry.values), photometry.values, join_type="inner"))
    splits = {name: sample[2000 * at : 2000 * (at + 1)] for at, name in enumerate(SPLITS)}
    known = SampleRows(splits, photometry, "id")
    found = known.splits_of(photometry.measure(others), others["id"] if first_id else None)
    assert found.null_count == 6000
    own = known.splits_of(photometry.measure(sample), sample["id"])
    assert own.to_pylist() == np.repeat(list(SPLITS), 2000).tolist()


@pytest.mark.parametrize(("first_id", "expected"), [(0, [None] * 400), (10**12, EXPECTED)])
def test_only_an_id_that_is_no_row_number_allows_for_other_photometry(first_id, expected):
    frame = GALAXIES.to_pandas().assign(id=first_id + np.arange(400))
    sample = pa.Table.from_pandas(frame)
    splits = {name: sample[100 * at : 100 * (at + 1)] for at, name in enumerate(SPLITS)}
    for value, error in zip(PHOTOMETRY.values, PHOTOMETRY.errors, strict=True):
        frame[value] += 0.015 + 0.9 * frame[error]
    measured = PHOTOMETRY.measure(pa.Table.from_pandas(frame))
    found = SampleRows(splits, PHOTOMETRY, "id").splits_of(measured, sample["id"])
    assert found.to_pylist() == expected


@pytest.mark.parametrize(
    ("cut", "kept"),
    [("split != 'train'", slice(100, 400)), ("split_input == 'north'", slice(0, 400, 2))],
)
def test_a_cut_on_split_means_the_predicted_column(committees, cut, kept):
    committee = annzplus.load(committees["annz+"])
    catalogue = Catalogue(path=["survey"], bins=[-9, 9], cuts=[cut])
    survey = GALAXIES.append_column("split", pa.array(["north", "south"] * 200))
    columns = find_columns(survey.column_names, PHOTOMETRY, catalogue, (None, None), "survey")
    predictor = Predictor(committee, catalogue, [-9, 9], SampleRows(SPLITS, PHOTOMETRY, None))
    found = predictor.predict(survey.select(columns.names()), columns, 0)
    assert np.flatnonzero(found.bin == 0).tolist() == list(range(400))[kept]


def test_the_report_scores_no_row_that_was_trained_on(committees, tmp_path):
    committee, catalogue = annzplus.load(committees["annz+"]), Catalogue(path=["survey"])
    pq.write_table(GALAXIES, source := tmp_path / "survey.parquet")
    columns = find_columns(GALAXIES.column_names, PHOTOMETRY, catalogue, (None, "redshift"), "")
    predictor = Predictor(committee, catalogue, None, SampleRows(SPLITS, PHOTOMETRY, None))
    files = {"table": tmp_path / "part.parquet", "sums": tmp_path / "sums.npz"}
    _, z_spec = predictor.write(source, {}, columns, files).overview.rows("known")
    assert sorted(z_spec) == pytest.approx(sorted(GALAXIES["redshift"][200:].to_pylist()))
