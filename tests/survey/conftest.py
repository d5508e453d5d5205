import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import annzplus
from annzplus.config.root import validate
from annzplus.io.writing import write
from annzplus.pipeline import inputs, output_folder
from annzplus.pipeline.surveys import survey_jobs
from annzplus.steps import catalogue_report, check, edges, manifest, nz, shard
from annzplus.survey.stream import Predictor
from benchmarks import mock

QUICK = {
    "annz+": {"seeds": [1, 2, 3], "max_iterations": 40},
    "mixture": {"seeds": [1, 2], "epochs": 3, "hidden": [16]},
}


@pytest.fixture(scope="session")
def committees(tmp_path_factory):
    """A committee file for each kind of recipe, trained on simulated galaxies."""
    folder, table = tmp_path_factory.mktemp("committees"), mock.galaxies(1500)
    table = table.rename_columns({"id": "objid"})
    for recipe, settings in QUICK.items():
        keys = mock.sample() | {"id": "objid"} | settings
        annzplus.fit(table, recipe=recipe, **keys).save(folder / f"{recipe}.npz")
    return {recipe: folder / f"{recipe}.npz" for recipe in QUICK}


@dataclass
class Project:
    """A working directory with one catalogue, `dr1`."""

    catalogue: dict
    predicted: list = field(default_factory=list)
    settings: object = None
    results = Path("results/catalogues/dr1")
    command = (sys.executable, "-m", "annzplus", "run", "config.yaml")

    @property
    def committee(self):
        return annzplus.load(self.catalogue["committee"])

    def add(self, name, rows=40, seed=1, table=None):
        table = mock.galaxies(rows, seed=seed) if table is None else table
        Path("in").mkdir(exist_ok=True)
        if name.endswith(".parquet"):
            pq.write_table(table, f"in/{name}", row_group_size=700)
        else:
            write(table, f"in/{name}")
        return table

    def jobs(self):
        config = validate({"catalogues": {"dr1": self.catalogue}})
        inputs.files_of.cache_clear()
        inputs.protect(config, [])
        return survey_jobs(config, "results", afresh=True)["dr1"]

    def run(self, **keys):
        """The jobs that Snakemake would run, without it. Gives the manifest."""
        self.catalogue |= keys
        self.predicted.clear()
        jobs = self.jobs()
        jobs.save()
        survey, folders = jobs.for_shards(), jobs.survey.folders
        changed, self.settings = self.settings != survey, jobs.for_shards()
        output_folder.prune(survey)
        for path in jobs.checks():
            if changed or not path.exists():
                batch, wanted = int(path.stem.split("-")[1]), self.catalogue.get("check", True)
                check.run(path, survey=survey, batch=batch, check=wanted)
        if survey.equal_bins:
            edges.run(folders.edges, survey=survey)
        mistakes = []
        for number in jobs.sharding.shards:
            if changed or not folders.shard(number).exists():
                try:
                    folders.shard(number).unlink(missing_ok=True)
                    shard.run(folders.shard(number), survey=survey, shard=number)
                except annzplus.UserError as error:
                    mistakes.append(error)
        if mistakes:
            raise mistakes[0]
        manifest.run(self.results / "manifest.json", survey=survey)
        return self.manifest()

    def report(self, **keys):
        """Run, and then write the catalogue's report. Gives its path."""
        self.run(**keys)
        survey = self.jobs().survey
        if survey.catalogue.bins:
            nz.run(survey=survey)
        catalogue_report.run(self.results / "report.html", survey=survey)
        return self.results / "report.html"

    def configure(self, **catalogues):
        config = {"catalogues": catalogues or {"dr1": self.catalogue}}
        Path("config.yaml").write_text(yaml.safe_dump(config))

    def snakemake(self, *words):
        return subprocess.run([*self.command, "-c", "2", *words], capture_output=True, text=True)

    def manifest(self):
        return json.loads((self.results / "manifest.json").read_text())

    def parts(self):
        return sorted(self.results.glob("part-*.parquet"))

    def times(self):
        return {part.name: part.stat().st_mtime_ns for part in self.parts()}

    def table(self):
        """All the parts, which must have one schema."""
        return pa.concat_tables(pq.read_table(part) for part in self.parts())


@pytest.fixture
def project(committees, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project({"path": "in/*", "committee": str(committees["annz+"])})
    write_file = Predictor.write

    def recorded(self, source, *others):
        project.predicted.append(source.name)
        return write_file(self, source, *others)

    monkeypatch.setattr(Predictor, "write", recorded)
    return project
