"""Committee files open in every later version. Never rewrite those under stored/: add new ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

import annzplus
from annzplus.arrays import load_arrays, save_arrays
from annzplus.model.committee_file import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"
CURRENT = max(STORED.glob("format-*"))


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*.npz")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_stored_committee_gives_its_stored_predictions(path):
    folder, recipe = path.parent, path.stem
    committee = annzplus.load(folder / f"{recipe}.npz")
    table = pd.read_parquet(folder / "galaxies.parquet")
    expected = pd.read_parquet(folder / f"{recipe}.parquet")
    pdf = np.stack(expected.pop("pdf"))
    if folder.name == "format-1" and recipe != "mixture":
        # These were stored with their probability below z = 0, which is now shared out above it.
        mean, sigma = expected[["z_phot", "z_err"]].to_numpy().T[:, :, None]
        pdf /= norm.cdf(mean / sigma)
        lowest = norm.pdf(np.linspace(0, 1, 51), -4 * sigma, sigma) / norm.cdf(-4)
        pdf = np.where(mean < -4 * sigma, lowest, pdf)
    found = committee.predict(table)[expected.columns]
    pd.testing.assert_frame_equal(found, expected, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(
        committee.pdf(table, np.linspace(0, 1, 51)), pdf, rtol=1e-2, atol=1e-3
    )


@pytest.mark.parametrize("path", sorted(STORED.glob("*/properties.parquet")), ids=str)
def test_a_stored_committee_gives_its_stored_properties(path):
    galaxies = pd.read_parquet(path.parent / "galaxies.parquet")
    found = annzplus.load(path.parent / "templates.npz").properties(galaxies)
    # Another processor's rounding can change one drawn model, and so a row's medians a little.
    stored = pd.read_parquet(path).filter(regex="^(log_|av|rest_|chi2)")
    change = (found[stored.columns] - stored).abs()
    assert change.median().max() < 0.001


def test_a_newer_format_is_refused(tmp_path):
    newer = load_arrays(CURRENT / "annz.npz") | {"format_version": FORMAT_VERSION + 1}
    save_arrays(tmp_path / "new.npz", newer)
    with pytest.raises(annzplus.UserError, match=r"new.npz has format version \d.*Upgrade"):
        annzplus.load(tmp_path / "new.npz")


def test_other_files_are_refused_by_name(tmp_path):
    arrays = load_arrays(CURRENT / "annz.npz")
    (tmp_path / "cut.npz").write_bytes((CURRENT / "annz.npz").read_bytes()[:3000])
    np.savez(tmp_path / "other.npz", x=[1])
    np.savez(tmp_path / "pickled.npz", **arrays | {"metadata": np.array({}, object)})
    save_arrays(tmp_path / "part.npz", {k: v for k, v in arrays.items() if "weights_1" not in k})
    for name in ("cut", "other", "pickled", "part", "absent"):
        with pytest.raises(annzplus.UserError, match=f"{name}.npz"):
            annzplus.load(tmp_path / f"{name}.npz")


@given(st.data())
def test_no_damage_gives_a_traceback(tmp_path_factory, data):
    content = bytearray((CURRENT / "mixture.npz").read_bytes())
    for place in data.draw(st.lists(st.integers(0, len(content) - 1), min_size=1, max_size=4)):
        content[-place] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.mktemp("damaged") / "c.npz"
    path.write_bytes(content)
    rows = pd.read_parquet(CURRENT / "galaxies.parquet")
    try:
        found = annzplus.load(path).predict(rows)
    except annzplus.UserError as error:
        assert "c.npz" in str(error)
    else:
        assert found.equals(annzplus.load(CURRENT / "mixture.npz").predict(rows))


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_an_earlier_committee_gives_a_second_peak_too(folder):
    table = pd.read_parquet(STORED / folder / "galaxies.parquet")
    found = annzplus.load(STORED / folder / "mixture.npz").predict(table)
    assert found["z_second"].isna().equals(~(found["p_second"] >= 0.05))
