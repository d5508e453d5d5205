"""Using annzplus leaves the user's process as it was."""

import csv
import json
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from annzplus.io.layout import split
from annzplus.nn.threads import one_thread
from annzplus.process import no_warnings
from benchmarks import mock

SCRIPT = """
import csv, gc, json, logging, multiprocessing, os, signal, sys, threading, warnings
# What these do on import is their own.
import astropy.io.fits, numpy, pandas, pyarrow, scipy.special, threadpoolctl

def state():
    return {
        "environment": dict(os.environ),
        "warnings": list(warnings.filters),
        "csv": csv.field_size_limit(),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "threads": threading.enumerate(),
        "children": multiprocessing.active_children(),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "numpy": numpy.geterr(),
        "arrow": (pyarrow.cpu_count(), pyarrow.io_thread_count()),
        "imports": (list(sys.meta_path), list(sys.path)),
    }

before = state()
import annzplus
table = annzplus.read("galaxies.csv")
keys = json.loads(sys.argv[1]) | {"recipe": "annz+", "seeds": [1, 2], "max_iterations": 5}
annzplus.save(annzplus.fit(table, cores=1, **keys).predict(table), "found.fits")
annzplus.read("found.fits")
print([key for key, value in state().items() if value != before[key]])
"""


def test_reading_fitting_and_saving_change_no_setting(tmp_path):
    mock.galaxies(200).to_pandas().to_csv(tmp_path / "galaxies.csv", index=False)
    words = [sys.executable, "-c", SCRIPT, json.dumps(mock.sample())]
    assert subprocess.check_output(words, cwd=tmp_path, text=True).strip() == "[]"


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def overlapping(context, state):
    """What a thread sees in a context that an earlier thread has left."""
    entered, left = threading.Event(), threading.Event()

    def later():
        with context():
            entered.set()
            assert left.wait(30)
            return state()

    with ThreadPoolExecutor(1) as pool:
        with context():
            seen = pool.submit(later)
            assert entered.wait(30)
        left.set()
        return seen.result()


@pytest.mark.parametrize("in_main_thread", [True, False])
def test_blas_has_one_thread_until_the_last_call_ends(in_main_thread):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        if in_main_thread:
            assert overlapping(one_thread, blas_threads) == {1}
        else:
            assert pool.submit(overlapping, one_thread, blas_threads).result() == {1}
        assert blas_threads() == {2}


def test_warnings_are_ignored_until_the_last_call_ends():
    before = list(warnings.filters)
    first = overlapping(lambda: no_warnings, lambda: warnings.filters[0])
    assert first == ("ignore", None, Warning, None, 0)
    assert warnings.filters == before


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('a ,;"', max_size=12), st.sampled_from(",; "))
def test_cells_are_split_as_by_the_csv_module(text, separator):
    line = f'{text}"a'.strip()
    expected = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    assert split(line, separator) == [cell.strip() for cell in expected]


def test_a_cell_may_be_longer_than_the_csv_modules_limit():
    long = "a" * (csv.field_size_limit() + 1)
    assert split(f'"{long}",1', ",") == [long, "1"]
