"""Members that train in other processes are those that would have trained here."""

import subprocess
import sys
import time

import joblib
import numpy as np
import pytest

import annzplus
from annzplus import fitting
from annzplus.model import parallel
from benchmarks import mock

RECIPES = {"annz+": {"max_iterations": 15}, "mixture": {"epochs": 2, "hidden": [8]}}


def fit(recipe="annz+", **keys):
    keys |= mock.sample() | RECIPES[recipe]
    return annzplus.fit(mock.galaxies(300), recipe=recipe, seeds=[1, 2, 3], **keys)


def assert_same(one, other):
    for name, array in one.state.items():
        np.testing.assert_array_equal(array, other.state[name])


@pytest.fixture
def started(monkeypatch):
    """The processes that training starts."""
    processes, popen = [], subprocess.Popen

    def start(*words, **keys):
        processes.append(popen(*words, **keys))
        return processes[-1]

    monkeypatch.setattr(parallel, "Popen", start)
    return processes


def slow_down(monkeypatch, until, then=None):
    """Hold up this process's members, so that quick ones count as long work."""
    train = parallel.train

    def slow(*given):
        deadline = time.monotonic() + 30
        while not until() and time.monotonic() < deadline:
            time.sleep(0.01)
        return (then or train)(*given)

    monkeypatch.setattr(parallel, "train", slow)
    monkeypatch.setattr(parallel, "START_UP", 0)


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_result_is_the_same_on_any_number_of_cores(recipe, monkeypatch, started):
    alone = fit(recipe, cores=1)
    assert not started
    loaded, load = [], parallel.load_arrays
    monkeypatch.setattr(parallel, "load_arrays", lambda path: loaded.append(path) or load(path))
    slow_down(monkeypatch, lambda: len(loaded) == 2)
    assert_same(fit(recipe, cores=2), alone)
    assert (len(loaded), [process.returncode for process in started]) == (2, [0])


def test_quick_members_start_no_process(monkeypatch, started):
    monkeypatch.setattr(parallel, "START_UP", 60)
    fit(cores=3)
    assert not started


def test_a_process_that_fails_leaves_its_member_to_the_caller(monkeypatch, started):
    alone = fit(cores=1)
    monkeypatch.setattr(sys, "executable", "false")
    slow_down(monkeypatch, lambda: started)
    assert_same(fit(cores=2), alone)
    assert started[0].returncode == 1


def test_an_interrupt_leaves_no_process_and_no_file(monkeypatch, started, tmp_path):
    def interrupt(*given):
        raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    slow_down(monkeypatch, lambda: started, interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit(cores=2)
    assert started[0].returncode == -9
    assert not list(tmp_path.iterdir())


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    mock.galaxies(300).to_pandas().to_csv(tmp_path / "g.csv")
    (tmp_path / "script.py").write_text(
        "import annzplus, annzplus.model.parallel\n"
        "annzplus.model.parallel.START_UP = 0\n"
        "open('ran', 'a').write('once')\n"
        f"print(annzplus.fit(annzplus.read('g.csv'), **{mock.sample()}, epochs=5, cores=2))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert b"6 mixture members" in done.stdout, done.stderr
    assert (tmp_path / "ran").read_text() == "once"


def test_a_worker_of_joblib_takes_one_core():
    jobs = [joblib.delayed(parallel.available_cores)()]
    assert joblib.Parallel(2)(jobs) == [1]


def test_only_long_work_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(fitting, "QUIET_SECONDS", 600)
    fit()
    assert not capsys.readouterr().err
    monkeypatch.setattr(fitting, "QUIET_SECONDS", 0)
    fit()
    assert "Training" in capsys.readouterr().err
