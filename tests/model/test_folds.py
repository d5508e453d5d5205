from dataclasses import replace

import numpy as np
import pytest

from annzplus.model import folds
from annzplus.model.dataset import Dataset


def labelled(rows=1000):
    rng = np.random.default_rng(0)
    group, simulated = rng.integers(-200, 200, rows), rng.random(rows) < 0.1
    return Dataset.of(range(rows), redshift=rng.random(rows), group=group, simulated=simulated)


@pytest.mark.parametrize("size", [1, 2, 3, 6, 25])
def test_groups_stay_whole_and_simulated_rows_are_never_held_out(size):
    rows = labelled()
    for position in range(size):
        holds = folds.held_by(position, size)
        held = holds[folds.among(folds.dealt(rows).fold, len(holds))]
        assert 0.05 < held.mean() < 0.3
        assert not held[rows.simulated].any()
        assert not set(rows.group[held]) & set(rows.group[~held & ~rows.simulated])


def test_by_default_every_real_row_is_held_out_by_some_member_and_trains_others():
    rows = labelled()
    holds = np.array([folds.held_by(position, 6) for position in range(6)])
    times_held = holds[:, folds.among(folds.dealt(rows).fold, holds.shape[1])].sum(axis=0)
    assert set(times_held[~rows.simulated]) == {1, 3}


@pytest.mark.parametrize("fields", [2, 3, 9, 40])
def test_whole_fields_are_held_out_and_every_member_has_some(fields):
    rows = folds.dealt(replace(labelled(), field=np.arange(1000) % fields))
    for place in range(6):
        holds = folds.held_by(place, 6, folds.most_own(rows))
        held = holds[folds.among(rows.fold, len(holds))]
        learnt = set(rows.field[~held & ~rows.simulated])
        assert held.any() and learnt and not set(rows.field[held]) & learnt
