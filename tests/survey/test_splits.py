import numpy as np
import pyarrow as pa
import pytest

from annzplus.catalogue.photometry import Photometry
from annzplus.survey.splits import SampleRows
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
