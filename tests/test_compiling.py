"""A cache of compiled code is only ever a saving of time."""

import errno
import importlib.util
import os
import sys

import numba
import pytest

from annzplus import compiling

SOURCE = """
from annzplus.compiling import cached

@cached
def scaled(x):
    return x * {}
"""


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Import a module anew and call its function, as another job would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def run(factor=3):
        (path := tmp_path / "kernel.py").write_text(SOURCE.format(factor))
        module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("k", path))
        monkeypatch.setitem(sys.modules, "k", module)
        module.__spec__.loader.exec_module(module)
        return module.scaled(2)

    return run


def stored(folder):
    return {path.name: path.stat().st_ino for path in folder.rglob("*.nb[ic]")}


def test_a_second_job_compiles_nothing(job, tmp_path, monkeypatch):
    assert job() == 6
    before = stored(tmp_path)
    monkeypatch.setattr(compiling, "compiled", None)
    assert job() == 6
    assert stored(tmp_path) == before and len(before) == 2


@pytest.mark.parametrize("ending", ["nbi", "nbc", "sha256"])
@pytest.mark.parametrize("cut", [True, False])
def test_a_damaged_file_is_replaced(job, tmp_path, ending, cut):
    job()
    (file,) = tmp_path.rglob(f"*.{ending}")
    whole = file.read_bytes()
    third = len(whole) // 3
    file.write_bytes(damaged := b"" if cut else whole[:third] + bytes(third) + whole[2 * third :])
    assert job() == 6
    assert file.read_bytes() != damaged


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_full_or_forbidden_folder_stops_nothing(job, monkeypatch, code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    assert job(3) == 6
    monkeypatch.setattr(os, "replace", fail)
    assert job(50) == 100


def test_users_and_processors_share_no_file(job, tmp_path, monkeypatch):
    job()
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    job()
    features = compiling.binding.get_host_cpu_features()
    features["another"] = False
    monkeypatch.setattr(compiling.binding, "get_host_cpu_features", lambda: features)
    assert job() == 6
    assert len(stored(tmp_path)) == 6
