import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import annzplus
from annzplus.arrays import load_arrays
from annzplus.config.catalogues import Catalogue
from annzplus.config.photometry import PhotometryConfig
from annzplus.errors import UserError
from annzplus.steps import target
from benchmarks import mock

MODEL = {"recipe": "mixture", "seeds": [1, 2], "epochs": 8, "hidden": [16]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A finished run, whose model adapts to the survey that it then predicts."""
    folder = tmp_path_factory.mktemp("shift")
    spectra, survey = mock.galaxies(6000), mock.galaxies(2000, seed=1)
    limit = np.random.default_rng(0).logistic(20, 0.3, 6000)
    pq.write_table(spectra.filter(spectra["mag_3"].to_numpy() < limit), folder / "spectra.parquet")
    survey = survey.rename_columns({"mag_0": "U"})
    pq.write_table(survey[:700], folder / "dr1-a.parquet")
    pq.write_table(survey[700:], folder / "dr1-b.parquet")
    catalogue = {"path": "dr1-*.parquet", "bands": {"b0": ["U", "err_0"]}, "shard_rows": 1300}
    config = {
        "samples": {"bright": {"path": "spectra.parquet", **mock.sample()}},
        "models": {"adapted": MODEL | {"target": "dr1"}},
        "catalogues": {"dr1": catalogue | {"bins": [0.2, 0.4, 0.7, 6, 7]}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


def take_target(folder, path, output, check=True):
    catalogue = Catalogue(path=str(path), check=check)
    sample = PhotometryConfig(bands=mock.sample()["bands"])
    described = folder / "results/samples/bright/described.npz"
    target.run(described, output, name="dr1", catalogue=catalogue, sample=sample)
    return load_arrays(output)


def test_the_targets_redshifts_never_reach_the_workflow(folder, tmp_path):
    survey = mock.galaxies(2000, seed=1).drop_columns("redshift")
    pq.write_table(survey.append_column("redshift", pa.array(["?"] * 2000)), tmp_path / "a.parquet")
    found = take_target(folder, tmp_path / "a.parquet", tmp_path / "a.npz")
    used = load_arrays(folder / "results/targets/dr1/bright.npz")
    assert {key.removeprefix("rows/") for key in used} == {
        "kind",
        "value",
        "error",
        "state",
        "inputs",
        "units",
        "total",
    }
    assert all(np.array_equal(found[key], used[key]) for key in used)


def test_a_target_in_other_units_or_without_a_band_is_refused(folder, tmp_path):
    survey, path = mock.galaxies(500, seed=1).to_pandas(), tmp_path / "a.parquet"
    survey["mag_2"] += 5
    survey.to_parquet(path)
    with pytest.raises(UserError, match=r"'dr1': .*a.parquet plainly differs.*'mag_2'"):
        take_target(folder, path, tmp_path / "a.npz")
    assert take_target(folder, path, tmp_path / "a.npz", check=False)["rows/value"].shape == (
        5,
        500,
    )
    survey.drop(columns="err_1").to_parquet(path)
    with pytest.raises(UserError, match=r"'err_1' \(bands.b1\)"):
        take_target(folder, path, tmp_path / "a.npz")


def test_the_distributions_are_those_of_the_predicted_rows(folder):
    results = folder / "results/catalogues/dr1"
    parts = pd.concat(map(pd.read_parquet, sorted(results.glob("part-*.parquet"))))
    curves, means = pd.read_csv(results / "nz.csv"), pd.read_csv(results / "nz_means.csv")
    assert list(curves) == ["z", "bin_0", "bin_1", "bin_2", "bin_3"]
    assert list(pd.read_csv(results / "nz_spectroscopic.csv")) == list(curves)
    assert (
        means["rows"].tolist() == np.histogram(parts["z_phot"], [0.2, 0.4, 0.7, 6, 7])[0].tolist()
    )
    second = parts[parts["z_phot"].between(0.4, 0.7)]
    assert means["outside"][1] == pytest.approx((second["flags"] & 1).mean())
    assert means["stacked_mean"][1] == pytest.approx(second["z_mean"].mean(), abs=0.002)
    assert means["mean"][1] == pytest.approx(
        np.trapezoid(curves.z * curves.bin_1, curves.z), abs=1e-4
    )


def test_the_report_tells_of_the_shift(folder):
    results = folder / "results"
    committee = annzplus.load(results / "models/bright/adapted/committee.npz")
    outside = (committee.predict(mock.galaxies(2000, seed=1))["flags"] & 1).mean()
    page = (results / "report.html").read_text()
    assert f"{outside:.0%} of the target dr1 is not covered" in page
    assert {"target-dr1-bright.pdf", "nz-dr1.pdf"} <= {p.name for p in results.glob("figures/*")}
    plain, reweighted = pd.read_csv(results / "tables/reweighted-dr1-bright.csv")["sigma_rms"]
    assert plain == pytest.approx(pd.read_csv(results / "metrics.csv")["sigma_rms"][0])
    assert reweighted > plain


def test_the_parts_mark_the_galaxies_of_the_sample_and_their_bins(folder):
    parts = annzplus.read(folder / "results/catalogues/dr1/part-*.parquet")
    # The survey's IDs are the sample's, but its galaxies are others.
    assert parts.column_names[-2:] == ["split", "bin"] and parts["split"].null_count >= 1995
