"""A simulated sky of galaxies, quasars and stars in ten fields, and a run on it with any keys."""

import json
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd

from annzplus.templates.filters import load_curve
from tests.templates.conftest import FILTERS, simulate

KEYS = ("filters", "classify", "spectroscopy", "target", "groups", "weight", "inputs", "outputs")
BANDS = {band: [f"f_{band}", f"e_{band}"] for band in FILTERS}
GALAXIES, QUASARS, STARS, FIELDS = 3000, 300, 600, 10


@cache
def sky():
    """The objects with their truths. `labelled` marks two fifths of them, leaning to the bright."""
    rng, curves = np.random.default_rng(0), {b: load_curve(name) for b, name in FILTERS.items()}
    wavelength = np.array([[curve.centre] for curve in curves.values()])
    flux, _, z = simulate(curves, GALAXIES)
    far = rng.uniform(0.8, 3, QUASARS)
    bump = np.exp(-0.5 * (np.log(wavelength / (2800 * (1 + far))) / 0.2) ** 2)
    quasars = (wavelength / 7000) ** -0.5 * (1 + bump)
    stars = wavelength**-3 / np.expm1(1.44e8 / wavelength / rng.uniform(3500, 9000, STARS))
    others = np.hstack([quasars, stars])
    others *= 10 ** rng.uniform(0, 1.2, QUASARS + STARS) / others.mean(axis=0)
    others += np.hypot(0.015, 0.02 * others) * rng.standard_normal(others.shape)
    flux, rows = np.hstack([flux, others]), GALAXIES + QUASARS + STARS

    table = pd.DataFrame({"id": 10**10 + np.arange(rows), "z": np.r_[z, far, np.zeros(STARS)]})
    table["kind"] = np.repeat(["GALAXY", "QSO", "STAR"], [GALAXIES, QUASARS, STARS])
    for (value, error), own in zip(BANDS.values(), flux, strict=True):
        table[value], table[error] = own, np.hypot(0.015, 0.02 * own)
    galaxy = table["kind"] == "GALAXY"
    table["field"], table["w"] = rng.integers(FIELDS, size=rows), rng.uniform(0.5, 2, rows)
    table["size"] = galaxy * rng.lognormal(0, 0.4, rows) / (1 + table["z"]) + rng.normal(
        0, 0.1, rows
    )
    table["mass"] = (np.log10(table["f_k"].clip(0.01)) + rng.normal(0, 0.1, rows)).where(galaxy)
    table["labelled"] = rng.random(rows) < 0.25 + 0.3 * table["f_i"].rank(pct=True)
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def run(keys, folder):
    """The survey's truths beside its predictions, its bins and the held-out scores."""
    table = sky() if "classify" in keys else sky().query("kind == 'GALAXY'")
    known, survey = table[table["labelled"]].copy(), table[~table["labelled"]]
    known.loc[known.index[::3], "mass"] = np.nan
    if "classify" in keys:
        # As in real lists: a few stars with false redshifts, and galaxies with no class.
        known.loc[known.query("kind == 'STAR'").index[:5], "z"] = [0.3, 0.45, 0.5, 0.1, 0.6]
        known.loc[known.query("kind == 'GALAXY' and z > 1.3").index, "kind"] = None
    sample = {"path": "known.parquet", "id": "id", "bands": BANDS, "photometry": "flux"}
    sample |= {"unit": "uJy", "split": {"ratio": [2, 1, 0]}}
    labels = {"redshift": "z"} | ({"classify": "kind"} if "classify" in keys else {})
    if "spectroscopy" in keys:
        known[["id", "z", "kind"]].to_parquet(folder / "spectra.parquet")
        known = known.drop(columns=["z", "kind"])
        labels = {"spectroscopy": {"spectra": {"path": "spectra.parquet", "id": "id"} | labels}}
    given = {"filters": FILTERS, "weight": "w", "inputs": ["size"], "outputs": ["mass"]}
    sample |= labels | {key: given[key] for key in given if key in keys}
    if "groups" in keys:
        sample["split"]["groups"] = "field"
    model = {"seeds": [1, 2], "epochs": 25 if "filters" in keys else 100}
    catalogue = {"path": "survey.parquet", "bins": {"equal": 3}, "cuts": "reliable", "weight": "w"}
    config = {
        "samples": {"s": sample},
        "models": {"m": model | ({"target": "v"} if "target" in keys else {})},
        "catalogues": {"v": catalogue},
    }
    known.to_parquet(folder / "known.parquet")
    survey.drop(columns=["z", "kind", "mass"]).to_parquet(folder / "survey.parquet")
    (folder / "config.yaml").write_text(json.dumps(config))
    wanted = ["results/catalogues/v/nz_means.csv", "results/models/s/m/metrics.json"]
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "1", *wanted]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = survey.merge(pd.read_parquet(next(folder.glob("results/catalogues/v/part-*"))), on="id")
    rows["dz"] = (rows["z_phot"] - rows["z"]).abs() / (1 + rows["z"])
    return SimpleNamespace(
        rows=rows,
        galaxies=rows[rows["kind"] == "GALAXY"],
        bins=pd.read_csv(folder / wanted[0]),
        held_out=json.loads((folder / wanted[1]).read_text()),
    )
