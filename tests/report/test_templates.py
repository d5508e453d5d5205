"""The report on samples that learn from templates, with a hundred labels and with none."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import annzplus
from tests.report.conftest import words


@pytest.mark.slow
def test_templates_are_shown_with_their_gain_or_with_what_cannot_be_checked(root, tmp_path):
    table = annzplus.read(root / "resources/sdss.fits")[:1500].to_pandas()
    table["part"] = np.repeat(["train", "valid", "test", "unlabelled"], [70, 30, 400, 1000])
    table["mag_g"] += 0.2
    table.to_parquet(tmp_path / "sdss.parquet")
    bare = {
        "path": "sdss.parquet",
        "bands": {band: [f"mag_{band}", f"err_{band}"] for band in "ugriz"},
        "filters": {band: f"sdss_{band}0" for band in "ugriz"},
    }
    config = {
        "samples": {
            "few": bare | {"redshift": "z_spec", "split": {"column": "part"}},
            "none": bare,
        },
        "models": {
            "mix": {"seeds": [1, 2], "epochs": 10, "hidden": [32]},
            "aimed": {"seeds": [1], "epochs": 3, "hidden": [8], "target": "survey"},
        },
        "catalogues": {"survey": {"path": "sdss.parquet"}},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "2"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    results = tmp_path / "results"
    bands = pd.read_csv(results / "tables/few-zero-points.csv", index_col="band")
    assert bands.zero_point.idxmax() == "g"
    taught, plain = pd.read_csv(results / "tables/few-templates-gain.csv").itertuples()
    metrics = json.loads((results / "models/few/mix/metrics.json").read_text())
    assert taught.sigma_68 == pytest.approx(metrics["sigma_68"])
    assert taught.sigma_68_gain == pytest.approx(100 - 100 * taught.sigma_68 / plain.sigma_68)
    assert taught.sigma_68 != plain.sigma_68
    page = words(results)
    assert "none: redshifts that could not be checked There are no known redshifts" in page
    assert page.count("have redshifts that rest on the templates") == 4
    assert (results / "figures/none-galaxies.pdf").is_file()


@pytest.mark.slow
def test_labels_that_were_left_out_are_marked_among_the_wrong_ones(root, tmp_path):
    table = annzplus.read(root / "resources/sdss.fits")[:300].to_pandas()
    table["part"] = np.repeat(["train", "valid", "test"], [150, 50, 100])
    table["name"] = [f"galaxy {number}" for number in range(300)]
    table.loc[:5, "z_spec"] = 4
    table.to_parquet(tmp_path / "sdss.parquet")
    sample = {
        "path": "sdss.parquet",
        "id": "name",
        "redshift": "z_spec",
        "split": {"column": "part"},
        "bands": {band: [f"mag_{band}", f"err_{band}"] for band in "ugriz"},
        "filters": {band: f"sdss_{band}0" for band in "ugriz"},
    }
    config = {"samples": {"s": sample}, "models": {"m": {"seeds": [1], "epochs": 5}}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    listed = pd.read_csv(tmp_path / "results/tables/s-wrong-labels.csv")
    assert sorted(listed.id[listed.left_out == "yes"]) == list(table.name[:6])
    assert "The table also marks 6 known redshifts" in words(tmp_path / "results")
