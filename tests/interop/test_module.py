"""The whole workflow inside another Snakefile. docs/guides/python.md has the quick case."""

import subprocess
import sys

import pytest

import annzplus
from benchmarks import mock

SNAKEFILE = """
from annzplus.pipeline.bundle import SNAKEFILE

# The host's names and config are its own.
STEP = OUT = CONFIG = "mine"
config["samples"] = ["not", "ours"]

module photoz:
    snakefile: str(SNAKEFILE)
    config: {config!r}

use rule * from photoz as photoz_*

rule mine:
    input: rules.photoz_all.input
    output: "done"
    shell: "echo {{STEP}} > {{output}}"
"""


@pytest.mark.slow
def test_every_rule_runs_in_a_module(tmp_path):
    table = mock.galaxies(600)
    annzplus.save(table, tmp_path / "in.parquet")
    model = {"recipe": "annz+", "seeds": [1], "max_iterations": 10, "target": "survey"}
    survey = {"path": "in.parquet", "pdf": {"zmax": 2, "points": 51}, "bins": [0, 0.5, 2]}
    config = {"output": "photoz", "samples": {"a": mock.sample() | {"path": "in.parquet"}}}
    config |= {"models": {"m": model}, "catalogues": {"survey": survey}}
    (tmp_path / "Snakefile").write_text(SNAKEFILE.format(config=config))
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "mine"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "done").read_text() == "mine\n"
    assert (tmp_path / "photoz/report.html").is_file()
    found = annzplus.read(tmp_path / "photoz/catalogues/survey/part-*.parquet")
    expected = annzplus.predict(tmp_path / "photoz/models/a/m/committee.npz", table)
    assert found["z_phot"].to_pylist() == expected["z_phot"].tolist()
