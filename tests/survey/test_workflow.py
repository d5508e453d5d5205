"""Surveys through Snakemake itself: reruns, the lock, kills and a full disk."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import h5py
import pyarrow.parquet as pq
import pytest

from annzplus.files import checksum
from annzplus.pipeline.output_folder import lock


def succeed(project, *words):
    done = project.snakemake(*words)
    assert done.returncode == 0, done.stderr
    return done


def jobs(done):
    return sorted(re.findall(r"^(?:local)?rule (\w+):", done.stderr, re.MULTILINE))


def checksums(project):
    return {path.name: checksum(path) for path in project.results.iterdir()}


def assert_whole(project):
    """Whatever a reader can see opens, and a manifest is there only with all its parts."""
    for path in project.results.glob("[!.]*"):
        if path.suffix == ".parquet":
            assert pq.read_table(path).num_rows == 5000
        elif path.suffix == ".hdf5":
            with h5py.File(path) as file:
                assert len(file["data/yvals"][:]) == len(file["ancil/id"][:]) == 5000
        elif path.name == "manifest.json":
            for part in project.manifest()["parts"]:
                assert checksum(project.results / part["file"]) == part["sha256"]


def test_a_survey_grows_shrinks_and_leaves_the_config(project):
    project.add("b.parquet", 100)
    project.add("d.fits", 100, seed=2)
    other = project.catalogue | {"path": "in/b.parquet"}
    project.catalogue["pdf"] = {"zmax": 0.5}
    project.configure(dr1=project.catalogue, other=other)
    assert "cut off above zmax = 0.5" in succeed(project).stdout
    kept = {"part-000001.parquet": project.times()["part-000001.parquet"]}

    project.add("a.csv", 50, seed=3)
    os.remove("in/d.fits")
    project.configure()
    expected = ["all", "catalogue_report", "check", "manifest", "prune", "shard", "tidy"]
    assert jobs(succeed(project, "--verbose")) == expected
    assert [part["input"] for part in project.manifest()["parts"]] == ["in/a.csv", "in/b.parquet"]
    assert len(project.parts()) == 2 and kept.items() < project.times().items()
    assert os.listdir("results/catalogues") == ["dr1"]

    project.configure(dr1=project.catalogue, other=other)
    assert jobs(succeed(project, "--verbose")) == ["all", "tidy"]
    assert pq.read_table("results/catalogues/other/part-000001.parquet").num_rows == 100
    assert "Nothing to be done" in succeed(project).stdout


def test_a_dry_run_and_a_refused_run_change_nothing(project):
    project.add("a.parquet")
    project.configure()
    succeed(project, "--dry-run")
    assert not Path("results").exists()
    held = lock("results")
    refused = project.snakemake()
    os.close(held)
    assert refused.returncode == 1 and "another run is writing to results" in refused.stderr
    assert os.listdir("results") == [".lock"]


def test_a_corrupt_file_fails_alone(project):
    project.add("b.parquet")
    Path("in/a.fits").write_bytes(b"SIMPLE  =")
    project.configure()
    done = project.snakemake()
    assert done.returncode == 1
    assert re.fullmatch(r"annzplus: error: catalogue 'dr1': in/a\.fits: .*\n", done.stderr)
    assert os.listdir(project.results) == ["part-000002.parquet"]


@pytest.fixture
def finished(project):
    """A survey of four shards with densities, its checksums and its time, with the results gone."""
    project.add("a.parquet", 15_000)
    project.add("b.fits", 5000, seed=2)
    project.catalogue |= {"shard_rows": 5000, "pdf": {"points": 101}}
    project.configure()
    started = time.perf_counter()
    succeed(project)
    seconds, expected = time.perf_counter() - started, checksums(project)
    shutil.rmtree("results")
    shutil.rmtree(".snakemake")
    return expected, seconds


@pytest.mark.slow
def test_a_run_that_is_killed_at_any_moment_finishes_the_same(project, finished):
    expected, seconds = finished
    moments, kills = random.Random(0), 0
    while kills < 10:
        run = subprocess.Popen([*project.command, "-c", "2"], start_new_session=True)
        # Start-up changes nothing, so the clock starts when the run takes its lock.
        while run.poll() is None and not Path("results/.lock").exists():
            time.sleep(0.01)
        with suppress(subprocess.TimeoutExpired):
            run.wait(moments.uniform(0, 0.6 * seconds))
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
            kills += 1
        run.wait()
        assert_whole(project)
        succeed(project)
        assert checksums(project) == expected
        shutil.rmtree("results")


@pytest.mark.slow
def test_a_second_run_beside_a_live_one_is_refused(project, finished):
    first = subprocess.Popen([*project.command, "-c", "1"], start_new_session=True)
    while not Path("results/shards/dr1/sharding.json").exists():
        assert first.poll() is None
        time.sleep(0.01)
    os.killpg(first.pid, signal.SIGSTOP)
    second = project.snakemake()
    os.killpg(first.pid, signal.SIGCONT)
    assert second.returncode == 1 and "another run is writing" in second.stderr
    assert first.wait() == 0
    assert checksums(project) == finished[0]


@pytest.mark.slow
@pytest.mark.parametrize("room", ["40k", "1m", "6m"])
def test_a_run_that_fills_the_disk_finishes_the_same(project, finished, tmp_path, room):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={room}", "tmpfs", disk]).returncode:
        pytest.skip("only root can mount a small disk")
    try:
        os.chdir(disk)
        os.symlink(tmp_path / "in", "in")
        project.configure()
        full = project.snakemake()
        assert full.returncode == 1 and "No space left" in full.stderr
        assert "Traceback" not in full.stderr
        assert_whole(project)
        subprocess.run(["mount", "-o", "remount,size=100m", disk], check=True)
        succeed(project)
        assert checksums(project) == finished[0]
    finally:
        os.chdir(tmp_path)
        subprocess.run(["umount", disk], check=True)


@pytest.mark.slow
def test_a_survey_runs_as_a_module_of_another_workflow(project, root):
    project.add("a.parquet")
    project.configure()
    Path("Snakefile").write_text(
        'configfile: "config.yaml"\n'
        f'module photoz:\n    snakefile: "{root}/Snakefile"\n    config: config\n'
        "use rule * from photoz as photoz_*\n"
        f'rule mine:\n    input: "{project.results}/part-000001.parquet"\n'
        '    output: "mine.parquet"\n    shell: "cp {input} {output}"\n'
    )
    subprocess.run([sys.executable, "-m", "snakemake", "-c", "1", "mine"], check=True)
    assert pq.read_table("mine.parquet").num_rows == project.manifest()["rows"] == 40


def test_results_that_an_earlier_config_left_never_pass_for_current(project):
    project.add("a.parquet")
    project.configure()
    Path("results").mkdir()
    for name in ("metrics.csv", "report.html"):
        Path("results", name).write_text("sample,model\nold,old\n")
    flagged, *rest = succeed(project).stdout.splitlines()
    assert flagged.startswith("catalogue 'dr1'") and rest == [
        "Redshifts: results/catalogues/dr1",
        "Report on dr1: results/catalogues/dr1/report.html",
    ]

    shutil.rmtree(".snakemake")
    project.catalogue["keep"] = ["ra"]
    project.configure()
    assert "Redshifts" not in succeed(project, "--until", "check").stdout
    succeed(project)
    assert "ra" in project.table().column_names


def test_a_broken_link_among_the_inputs_gets_one_message(project):
    project.add("a.parquet")
    os.symlink("moved.parquet", "in/b.parquet")
    project.configure()
    done = project.snakemake()
    assert done.returncode == 1
    assert re.fullmatch(r"annzplus: error: .*in/b\.parquet.*\n", done.stderr)


def test_a_failed_run_leaves_no_manifest_even_without_hooks(project):
    table = project.add("a{b}.parquet", 200)
    project.configure()
    succeed(project, "--no-hooks")
    assert project.manifest()["rows"] == 200
    project.add("c.parquet", table=table.rename_columns({"mag_0": "mag_4", "mag_4": "mag_0"}))
    done = project.snakemake("--no-hooks")
    assert done.returncode == 1 and re.fullmatch(r"annzplus: .*in/c\.parquet.*\n", done.stderr)
    assert os.listdir(project.results) == ["part-000001.parquet"]
