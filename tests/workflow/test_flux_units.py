import subprocess
import sys

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
import yaml
from astropy.table import QTable, Table

import annzplus
from annzplus.arrays import load_arrays
from benchmarks import mock

KEYS = mock.sample() | {"photometry": "flux"}
QUICK = {"recipe": "annz+", "seeds": [1], "max_iterations": 20}


def galaxies(seed, unit, stated=True):
    table = Table.from_pandas(mock.galaxies(300, seed=seed).to_pandas())
    for value, error in KEYS["bands"].values():
        flux = (table[value].data.astype(float) * u.ABmag).to_value(unit)
        table[value], table[error] = flux, flux * table[error] / 1.0857
        table[value].unit = table[error].unit = unit if stated else None
    return table


def test_python_converts_tables_and_targets():
    committee = annzplus.fit(galaxies(0, "uJy"), **KEYS, **QUICK)
    expected = committee.predict(galaxies(1, "uJy", stated=False)).z_phot
    for table in (galaxies(1, "nJy"), QTable(galaxies(1, "erg/(s cm2 Hz)"))):
        assert committee.predict(table).z_phot.to_numpy() == pytest.approx(expected, abs=1e-4)
    with pytest.raises(annzplus.UserError, match="another unit"):
        committee.predict(galaxies(1, "nJy", stated=False))


def test_the_workflow_converts_each_file(tmp_path):
    for name, seed, unit in [("s0", 0, "uJy"), ("s1", 1, "mJy"), ("v0", 2, "Jy"), ("v1", 2, "nJy")]:
        galaxies(seed, unit).write(tmp_path / f"{name}.fits")
    galaxies(2, "nJy", stated=False).write(tmp_path / "counts.csv")
    config = {
        "samples": {"s": {"path": "s?.fits", **KEYS}},
        "models": {"m": QUICK | {"target": "v"}},
        "catalogues": {"v": {"path": "v?.fits"}, "c": {"path": "counts.csv", "zero_point": 31.4}},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    wanted = [f"results/catalogues/{name}/manifest.json" for name in "vc"]
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "1", *wanted]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = tmp_path / "results"
    committee = annzplus.load(results / "models/s/m/committee.npz")
    assert committee.photometry.trained_units == ("uJy",) * 5
    survey = galaxies(2, "uJy")
    expected = committee.predict(survey).z_phot.to_numpy()
    parts = sorted(results.glob("catalogues/*/part-*.parquet"))
    assert len(parts) == 3
    for part in parts:
        assert pd.read_parquet(part).z_phot.to_numpy() == pytest.approx(expected, abs=1e-4)
    target = load_arrays(results / "targets/v/s.npz")["rows/value"][0]
    assert target == pytest.approx(np.tile(survey["mag_0"], 2), rel=1e-5)
    train = pd.read_parquet(results / "samples/s/train.parquet")
    first, second = (train.mag_3[(train.id < 10**10) == side].median() for side in (True, False))
    assert first == pytest.approx(second, rel=0.5)
