import shutil
import subprocess
import sys

import pytest

from annzplus.config.recipes import RECIPES
from annzplus.pipeline import jobs


def hashes():
    return [jobs.code_hash.__wrapped__(with_report) for with_report in (False, True)]


@pytest.mark.parametrize(
    ("edited", "added", "changed"),
    [
        ("model/density.py", b"x = 1\n", [True, True]),
        ("model/density.py", b"\n    # a comment\n", [False, False]),
        ("report/page.py", b"x = 1\n", [False, True]),
        ("report/templates/*", b"x", [False, True]),
        ("cli/run.py", b"x = 1\n", [False, False]),
    ],
)
def test_an_edit_changes_the_hash_of_the_jobs_that_run_it(
    tmp_path, monkeypatch, edited, added, changed
):
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(jobs.PACKAGE, tmp_path / "annzplus", ignore=ignored)
    monkeypatch.setattr(jobs, "PACKAGE", copy)
    before, path = hashes(), next(copy.glob(edited))
    path.write_bytes(path.read_bytes() + added)
    assert [old != new for old, new in zip(before, hashes(), strict=True)] == changed


def test_a_new_version_changes_the_hash(monkeypatch):
    before = hashes()
    monkeypatch.setattr(jobs, "__version__", "99")
    assert not set(hashes()) & set(before)


def loaded_by(*modules):
    script = f"import sys, annzplus.steps.__main__, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_members_and_shards_import_no_heavy_library():
    recipes = {recipe.module for recipe in RECIPES.values()}
    heavy = {"astropy", "matplotlib", "pandas", "scipy"}
    member = loaded_by("annzplus.steps.train", *recipes)
    assert "numpy" in member and not member & {*heavy, "pyarrow", "pydantic"}
    assert not loaded_by("annzplus.steps.shard", *recipes) & heavy
