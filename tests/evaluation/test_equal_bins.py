import numpy as np
import pytest

from annzplus.evaluation.nz.bins import ROWS_FOR_EDGES, checked_weights, sampled_edges

ROWS = 1_000_000


@pytest.mark.parametrize("order", ["shuffled", "sorted", "interleaved"])
@pytest.mark.parametrize("every", [1, 5, 1000])
def test_equal_bins_of_the_rows_that_pass_in_any_order(order, every):
    row = np.arange(ROWS)
    z = np.random.default_rng(0).random(ROWS)
    z = {"shuffled": z, "sorted": row / ROWS, "interleaved": z + row % 5}[order]
    passes, predicted = row % every == every - 1, []

    def predict(pick):
        predicted.append(len(taken := pick(0, ROWS)))
        taken = taken[passes[taken]]
        yield np.array([z[taken], np.ones(len(taken))])

    counts, _ = np.histogram(z[passes], sampled_edges(ROWS, 4, predict))
    np.testing.assert_allclose(counts, passes.sum() / 4, rtol=0.015)
    assert sum(predicted) == pytest.approx(min(every * ROWS_FOR_EDGES, ROWS), rel=0.01)


def test_a_placeholder_is_no_weight():
    found = checked_weights(np.array([0, 250, 9999, -99, 1e30, np.inf]), "w")
    np.testing.assert_array_equal(found, [0, 250, *[np.nan] * 4])
