"""Runs through a real Slurm. They need one, as from: .ci/slurm pytest -m slow THIS_FILE"""

import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from annzplus.cli import main
from annzplus.files import checksum

pytestmark = [
    pytest.mark.slow,
    # Never a cluster that happens to be there: this test cancels a job.
    pytest.mark.skipif("ANNZPLUS_TEST_SLURM" not in os.environ, reason="needs .ci/slurm"),
]
SLURM = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", "2"]
# This Slurm has no accounting database.
SLURM += ["--slurm-status-command", "squeue"]
NUMBERS = ("predictions.parquet", "part-*.parquet", "pdf-*.hdf5", "nz*.csv")


def queue(*options):
    command = ["squeue", "--noheader", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def submitted(folder):
    """The state, rule and minutes of each job that was submitted from a folder."""
    jobs = (line.split("|") for line in queue("--states=all", "--sort=i", "--format=%Z|%T|%k|%l"))
    return [job[1:] for job in jobs if Path(job[0]) == folder]


@pytest.fixture(autouse=True)
def plugin():
    assert find_spec("snakemake_executor_plugin_slurm"), "install annzplus[slurm]"


@pytest.mark.parametrize("config", ["config.yaml", "survey.yaml"])
def test_the_shipped_configs_give_the_numbers_of_a_local_run(tmp_path, config):
    found = {}
    for place, options in {"local": ["--cores", "2"], "cluster": SLURM}.items():
        folder = tmp_path / place
        main(["init", str(folder)])
        command = [sys.executable, "-m", "annzplus", "run", config, *options]
        subprocess.run(command, cwd=folder, check=True, timeout=900)
        files = [path for pattern in NUMBERS for path in folder.rglob(pattern)]
        found[place] = {path.relative_to(folder): checksum(path) for path in files}
    assert len(found["local"]) >= 3 and found["cluster"] == found["local"]
    jobs = submitted(tmp_path / "cluster")
    assert {state for state, _, _ in jobs} == {"COMPLETED"}
    assert 0 < len(jobs) < len(list((tmp_path / "cluster").rglob("members/*.npz")))


def test_a_cancelled_job_is_retried_with_more_time(project, tmp_path):
    table = project.add("a.parquet")
    project.configure()
    run = subprocess.Popen([*project.command, *SLURM])
    while not (running := queue("--states=RUNNING", "--format=%i")):
        assert run.poll() is None
        time.sleep(0.05)
    subprocess.run(["scancel", *running], check=True)
    assert run.wait(300) == 0
    jobs = [(state, minutes) for state, _, minutes in submitted(tmp_path)]
    assert jobs == [("CANCELLED", "6:00"), ("COMPLETED", "12:00")]
    assert project.table().to_pandas().equals(project.committee.predict(table))


def test_a_mistake_in_a_cluster_job_reaches_the_terminal(project):
    Path("in").mkdir()
    Path("in/a.fits").write_bytes(b"SIMPLE  =")
    project.configure()
    done = subprocess.run([*project.command, *SLURM, "--retries", "0"], capture_output=True)
    assert done.returncode == 1
    assert b"annzplus: error: catalogue 'dr1': in/a.fits: it is truncated" in done.stderr
