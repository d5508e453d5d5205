"""One small study that has every kind of section, with names that would be markup if let loose."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks import mock

MARKUP = "<img src=x onerror=alert(1)>$^"
FORMULA = "=1+1"


def words(results):
    """The page's text."""
    source = (results / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub("<[^>]+>", "", source[source.index("<main>") :])).split())


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the path")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    off = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", f"--user-data-dir={tmp_path}"]
    flags += [f"--disable-{feature}" for feature in off] + ["--no-sandbox"] * (os.geteuid() == 0)
    for flag in flags:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    table, random = mock.galaxies(900, bands=4), np.random.default_rng(0)
    z = table["redshift"].to_numpy()
    gappy = table["mag_0"].to_numpy().copy()
    gappy[:30] = -999
    columns = {
        "size": 1 / (0.1 + z) + random.normal(0, 0.05, 900),
        FORMULA: np.where(np.arange(900) < 60, np.nan, table["mag_1"].to_numpy() - 20),
        "oracle": np.where(np.arange(900) % 3, z + 1e-4 * random.normal(size=900), -99),
        "kind": np.array(["<script>"] * 20 + ["galaxy"] * 880),
    }
    table = pa.table(
        {name: table[name] for name in table.column_names} | columns | {"mag_0": gappy}
    )
    pq.write_table(table, folder / "galaxies.parquet")
    other = {"ra": table["ra"], "dec": table["dec"], "z": z + 0.3 * (1 + z)}
    pq.write_table(pa.table(other).take(np.arange(899, 299, -1)), folder / "other.parquet")
    sample = mock.sample(4) | {"path": "galaxies.parquet", "position": ["ra", "dec"]}
    sample["bands"][MARKUP] = sample["bands"].pop("b2")
    sample["cuts"] = ["kind != '<script>'", "-1 < redshift < 1.2"]
    quick = {"max_iterations": 40, "seeds": [1]}
    join = {"path": "other.parquet", "radius": 1}
    config = {
        "samples": {
            "main": sample,
            "fewer bands": sample | {"bands": {MARKUP: ["mag_2"], "b3": ["mag_3"]}},
            "untested": sample | {"split": {"ratio": [1, 1, 0]}},
        },
        "models": {
            "plain": {"recipe": "annz+", **quick},
            "mix": {"seeds": [1, 2], "epochs": 5, "hidden": [16], "samples": ["untested"]},
        },
        "sweeps": {
            "s": quick
            | {"recipe": "annz+", "seeds": [1, 2], "samples": ["main"]}
            | {"activation": ["sigmoid", "tanh"], "hidden": [[4], [4, 4], [8]]}
        },
        "baseline": "plain",
        "classical": ["polynomial"],
        "external": {
            "oracle": {"column": "oracle", "samples": ["main", "untested"]},
            "biased": {"column": "z", "samples": ["main"], "join": join},
        },
        "experiments": {
            "main": {"models": "plain", "inputs": "size", "outputs": FORMULA, "rows": [40]}
            | {"bright": "mag_3 < 20.5"}
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "2"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(
        config=config, results=folder / "results", markup=MARKUP, formula=FORMULA
    )
