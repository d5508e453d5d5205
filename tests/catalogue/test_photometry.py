import json
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annzplus.arrays import packed, unpacked
from annzplus.catalogue import placeholders
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED, Measurements
from annzplus.catalogue.photometry import Photometry
from annzplus.errors import UserError

NAN, INF = np.nan, np.inf


def measure(value, error=None, dtype=pa.float64(), counts=None, more=None, **config):  # noqa: B008
    columns = {"v": value, "e": error, **(more or {})}
    table = pa.table({k: pa.array(v, dtype) for k, v in columns.items() if v is not None})
    bands = {"u": ["v", "e"] if error is not None else "v"}
    return Photometry.from_dict({"bands": bands, **config}).measure(table, counts)


@pytest.mark.parametrize("dtype", [pa.float32(), pa.float64()])
def test_magnitudes(dtype):
    states = {
        MEASURED: [20.5, 9.99, -2.5, 36.4],
        UNDETECTED: [99],
        UNOBSERVED: [-99, -9999, NAN, None, 99.999, 98.7, -99.9, -999, 0, -1, -9.999, INF, 1e30],
    }
    for state, values in states.items():
        found = measure(values, [0.5] * len(values), dtype)
        assert (found.state == state).all()
        assert (np.isnan(found.value) == (state != MEASURED)).all()
        assert (np.isnan(found.error) == (state != MEASURED)).all()


def test_only_undeclared_placeholders_are_counted():
    counts = Counter()
    measure([99, -99, NAN, 99.999, 99.999, 0, 20], counts=counts)
    assert counts == {("v", "99.999"): 2, ("v", "0"): 1}


@pytest.mark.parametrize("dtype", [pa.float32(), pa.float64()])
def test_declared_values(dtype):
    found = measure([30.1, NAN, 27.3, -99], dtype=dtype, undetected=[30.1, NAN], unobserved=[27.3])
    assert found.state.tolist() == [[UNDETECTED, UNDETECTED, UNOBSERVED, UNOBSERVED]]
    assert measure([99, NAN], unobserved=[99]).state.tolist() == [[UNOBSERVED, UNOBSERVED]]
    assert measure([-99], undetected=[-99]).state.tolist() == [[UNDETECTED]]


def test_unusable_errors_leave_the_magnitude():
    found = measure([20] * 7, [0, -1, -99, 123.4, NAN, None, 19.5])
    assert (found.value == 20).all()
    np.testing.assert_array_equal(found.error, [[NAN] * 6 + [19.5]])


@pytest.mark.parametrize(
    ("flux", "error", "state"),
    [
        (-3.5, 2, MEASURED),
        (-300.5, 2, MEASURED),
        (0, 2, MEASURED),
        (99, 2, MEASURED),
        (-99.9, 80, MEASURED),
        (5, -1, MEASURED),
        (-2e-30, 1e-30, MEASURED),
        (3.3e40, 1e39, MEASURED),
        (0, 0, UNOBSERVED),
        (-1, -1, UNOBSERVED),
        (-99, 80, UNOBSERVED),
        (-99.9, 0.1, UNOBSERVED),
        (-999, -999, UNOBSERVED),
        (99.999, 99.999, UNOBSERVED),
        (1e30, 1, UNOBSERVED),
        (-INF, 1, UNOBSERVED),
        (5, INF, UNOBSERVED),
    ],
)
def test_a_flux_is_judged_with_its_error(flux, error, state):
    found = measure([flux], [error], photometry="flux")
    assert found.state.item() == state
    np.testing.assert_allclose(found.value.item(), flux if state == MEASURED else NAN, rtol=1e-7)


def test_an_undetected_flux_keeps_its_depth():
    found = measure([-1, -1], [0.5, 99], photometry="flux", undetected=[-1])
    np.testing.assert_array_equal(found.error, [[0.5, NAN]])


def test_inverse_variances():
    found = measure(
        [1, 1, 1, 1e-30], [4, 0, -1, 1e62], photometry="flux", errors="inverse_variance"
    )
    np.testing.assert_allclose(found.error, [[0.5, NAN, NAN, 1e-31]], rtol=1e-7)
    assert found.state.tolist() == [[MEASURED, UNOBSERVED, MEASURED, MEASURED]]


def test_extinction():
    dust = {"more": {"a": [2.5, 2.5, -9999]}, "extinction": {"u": "a"}}
    found = measure([20, 99, 20], [0.25] * 3, **dust)
    np.testing.assert_array_equal(found.value, [[17.5, NAN, NAN]])
    assert found.state.tolist() == [[MEASURED, UNDETECTED, UNOBSERVED]]
    found = measure([3, -1, 3], [0.25] * 3, photometry="flux", **dust)
    np.testing.assert_allclose(found.value, [[30, -10, NAN]])
    np.testing.assert_allclose(found.error, [[2.5, 2.5, NAN]])


def test_further_inputs():
    found = measure([20] * 6, more={"size": [0, -1.5, 250, -9999, -999.9, None]}, inputs=["size"])
    np.testing.assert_array_equal(found.inputs, [[0, -1.5, 250, NAN, NAN, NAN]])


def test_redshifts():
    marked = placeholders.in_redshifts(np.float32([-1, 9.99, 99, -9999, NAN, 0, -0.001, 0.3, 11.1]))
    assert marked.tolist() == [True] * 6 + [False] * 3


@given(
    st.lists(st.tuples(st.floats(), st.floats()), min_size=2),
    st.sampled_from(["flux", "magnitude"]),
)
def test_a_row_reads_the_same_alone(rows, kind):
    values, errors = zip(*rows, strict=True)
    together = measure(values, errors, photometry=kind)
    alone = measure(values[:1], errors[:1], photometry=kind)
    np.testing.assert_equal(packed(together.take(slice(1))), packed(alone))
    assert (np.isfinite(together.value) == (together.state == MEASURED)).all()


def test_text_in_a_band():
    assert measure([" 20.5", "", "null"], dtype=pa.string()).state.tolist() == [[0, 2, 2]]
    with pytest.raises(UserError, match="column 'v' holds the text 'faint'"):
        measure(["20.5", "21", "faint", "22"], dtype=pa.string())


def test_round_trips():
    config = {"bands": {"u": ["a", "b"], "g": "c"}, "extinction": {"g": "d"}, "inputs": ["e"]}
    photometry = Photometry.from_dict(config)
    again = Photometry.from_dict(json.loads(json.dumps(photometry.to_dict())))
    assert repr(again) == repr(photometry)
    assert photometry.renamed({"a": "x", "d": "y"}).columns() == ["x", "c", "b", "y", "e"]
    found = measure([20, 99], photometry="flux")
    assert repr(unpacked(Measurements, packed(found))) == repr(found)
