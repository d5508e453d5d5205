import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from annzplus.catalogue import ids
from annzplus.catalogue.sample import from_table
from annzplus.catalogue.split import by_ratio
from annzplus.errors import UserError
from benchmarks import mock

GALAXIES = mock.galaxies(300)


def replaced(name, values):
    return pa.table(
        {**dict(zip(GALAXIES.column_names, GALAXIES.columns, strict=True)), name: values}
    )


def sides(table=GALAXIES, **split):
    splits, _ = from_table(table, mock.sample() | {"split": split})
    return [set(part["id"].to_pylist()) for part in splits.values()]


@pytest.mark.parametrize(
    ("ratio", "counts"),
    [((1, 1, 1), [100] * 3), ((1, 1, 0), [150, 150, 0]), ((0.7, 0.1, 0.2), [210, 30, 60])],
)
def test_the_ratio_is_exact(ratio, counts):
    assert list(map(len, sides(ratio=ratio))) == counts
    assert set.union(*sides(ratio=ratio)) == set(range(300))


@pytest.mark.parametrize("form", [int, "J{:05d}".format])
def test_the_order_of_rows_plays_no_part(form):
    table = replaced("id", list(map(form, range(300))))
    assert sides(table) == sides(table.take(np.random.default_rng(0).permutation(300)))
    assert sides(table) != sides(table, seed=1)


def test_sides_are_independent_of_the_id_and_between_seeds():
    keys = np.arange(30_000, dtype=np.uint64) << np.uint64(16)
    first, second = (by_ratio(keys, (1, 1, 1), seed) for seed in (0, 1))
    for other in (second, np.roll(first, 1), np.arange(30_000) // 3000):
        assert stats.chi2_contingency(stats.contingency.crosstab(first, other).count).pvalue > 0.001


def test_the_hash_is_splitmix64():
    """The first outputs of the reference generator from the seed 1234567."""
    found = [int(ids.scrambled(np.uint64([1234567]), step)[0]) for step in range(2)]
    assert found == [6457827717110365317, 3203168211198807973]


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1))
def test_an_id_s_key_is_the_same_in_any_type_and_company(numbers):
    expected = ids.keys(pa.array(numbers)).tolist()
    assert ids.keys(pa.array([f"{n} " for n in numbers])).tolist() == expected
    assert ids.keys(pa.array([*map(str, numbers), "x", None]))[:-2].tolist() == expected


def test_different_ids_have_different_keys():
    names = ["7", "07", "ab", "ba", "-", "0", "-0", None, None]
    assert len(set(ids.keys(pa.array(names)).tolist())) == len(names)
    assert ids.keys(pa.array([7.0, 0.5]))[0] == 7


def test_repeats_stay_on_one_side():
    train, valid, test = sides(replaced("id", np.arange(300) % 70))
    assert not (train & valid or train & test or valid & test)
    assert min(map(len, (train, valid, test))) > 15


def test_by_column():
    table = replaced("part", ["Train ", "validation", "test"] * 100)
    assert sides(table, column="part") == [set(range(side, 300, 3)) for side in range(3)]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["train", "valid", "tset"], "holds 'tset'"),
        (["train", "valid", None], "holds an empty cell"),
        (["train", "train", "test"], "must mark rows as both train and valid"),
    ],
)
def test_a_wrong_column(labels, cause):
    with pytest.raises(UserError, match=cause):
        sides(replaced("part", labels * 100), column="part")


def test_a_column_may_not_leak_repeats_into_test():
    table = replaced("id", [*range(299), 42]).append_column(
        "part", [["train", "valid", "test"] * 100]
    )
    with pytest.raises(UserError, match="IDs, such as 42, are also in train or valid"):
        sides(table, column="part")


def test_fewer_rows_nest_and_leave_the_test_rows():
    few, more, whole = sides(rows=20), sides(rows=100), sides()
    assert list(map(len, few)) == [10, 10, 100]
    assert few[0] < more[0] < whole[0]
    assert few[1] < more[1] < whole[1]
    assert few[2] == whole[2]
    assert sides(rows=10_000) == whole


def test_train_on_bright_and_test_on_faint():
    bright = set(np.flatnonzero(GALAXIES["mag_2"].to_numpy() < 20.5).tolist())
    split = {"train_cuts": ["mag_2 < 20.5"], "test_cuts": ["mag_2 >= 20.5"]}
    train, valid, test = sides()
    assert sides(**split) == [train & bright, valid & bright, test - bright]
    _, summary = from_table(GALAXIES, mock.sample() | {"split": split})
    assert [(cut["stage"], cut["removed"]) for cut in summary["cuts"]] == [
        ("train", len((train | valid) - bright)),
        ("test", len(test & bright)),
    ]
