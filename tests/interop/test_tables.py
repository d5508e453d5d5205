"""The Python interface gives one answer for every kind of table, and leaves the table as it was."""

import copy
import subprocess
import sys

import astropy.units as u
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import QTable, Table

import annzplus
from benchmarks import mock

GRID = np.linspace(0, 2, 41)
RECIPES = {"annz+": {"max_iterations": 15}, "mixture": {"epochs": 2, "hidden": [8]}}
GAPS = [3, 40, 41]


def arrow(frame):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    return pa.concat_tables([table[:100], table[100:]])


def astropy(frame, kind=Table, unit=u.mag):
    table = Table.from_pandas(frame)
    # What lies under a mask must not be read.
    table["mag_1"].data.data[GAPS] = 20
    for name in frame.filter(regex="mag|err"):
        # astropy has no masked form of a logarithmic quantity.
        table[name].unit = unit if name.startswith("mag") and name != "mag_1" else u.mag
    return kind(table)


def big_endian(frame):
    records = frame.to_records(index=False)
    return records.astype(records.dtype.newbyteorder(">"))


KINDS = {
    "pandas": lambda frame: frame.set_axis([f"g{n // 2}" for n in range(len(frame))][::-1]),
    "pandas, two levels": lambda frame: frame.set_index(["ra", "id"]),
    "pandas, nullable": lambda frame: frame.convert_dtypes(),
    "pandas, on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "astropy": astropy,
    "astropy, quantities": lambda frame: astropy(frame, QTable),
    "astropy, AB magnitudes": lambda frame: astropy(frame, QTable, u.ABmag),
    "Arrow": arrow,
    "records": big_endian,
}


def assert_same(table, other):
    if isinstance(table, Table):
        for name in table.colnames:
            one, two = table[name], other[name]
            assert one.unit == two.unit
            assert np.asarray(one).tobytes() == np.asarray(two).tobytes()
            np.testing.assert_array_equal(getattr(one, "mask", None), getattr(two, "mask", None))
    elif isinstance(table, np.ndarray):
        assert (table.dtype, table.tobytes()) == (other.dtype, other.tobytes())
    else:
        assert table.equals(other)


def fit(table, recipe):
    return annzplus.fit(table, **mock.sample(), recipe=recipe, seeds=[1, 2], **RECIPES[recipe])


@pytest.fixture(scope="module")
def frame():
    table = mock.galaxies(300).to_pandas()
    table["id"] += 2**62 + 1
    table.loc[GAPS, "mag_1"] = np.nan
    table.loc[[5, 6], "mag_0"] = 99
    return table


@pytest.fixture(scope="module", params=RECIPES)
def committee(request, frame):
    return fit(frame, request.param)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_same_numbers(frame, committee, kind, tmp_path):
    table = KINDS[kind](frame)
    before, expected = copy.deepcopy(table), committee.predict(frame)
    annzplus.save(fit(table, committee.recipe), tmp_path / "committee.npz")
    found = annzplus.predict(tmp_path / "committee.npz", table)
    index = table.index if isinstance(table, pd.DataFrame) else frame.index
    pd.testing.assert_frame_equal(found, expected.set_axis(index), check_exact=True)
    assert found["id"].tolist() == frame["id"].tolist()
    np.testing.assert_array_equal(annzplus.pdf(committee, table, GRID), committee.pdf(frame, GRID))
    assert_same(table, before)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("suffix", ["parquet", "fits", "csv"])
def test_a_saved_table_reads_back(frame, kind, suffix, tmp_path):
    table = KINDS[kind](frame)
    before = copy.deepcopy(table)
    annzplus.save(table, tmp_path / f"table.{suffix}")
    found = annzplus.read(tmp_path / f"table.{suffix}").to_pandas()[frame.columns]
    pd.testing.assert_frame_equal(found.astype(frame.dtypes), frame, check_exact=True)
    assert_same(table, before)


def test_importing_the_package_imports_no_library():
    code = "import sys, annzplus; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow", "pydantic"} & set(loaded)
