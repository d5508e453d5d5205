"""A colleague's committee: its description, and the config that applies it to other files."""

import re

import numpy as np
import pandas as pd
import pytest

import annzplus
from annzplus.cli import main
from annzplus.config.root import validate
from annzplus.io.reading import read
from benchmarks import mock

COEFFICIENTS = {"u": 4.2, "g": 3.2, "r": 2.2, "i": 1.6, "z": 1.2}
GALAXIES = mock.galaxies(400).to_pandas().assign(EBV=np.linspace(0, 0.1, 400))
GALAXIES["kind"] = np.where(GALAXIES.mag_1 - GALAXIES.mag_3 > 1.2, "red", "blue")
BANDS = {band: [f"mag_{at}", f"err_{at}"] for at, band in enumerate("ugriz")}


@pytest.fixture(scope="module")
def committee(tmp_path_factory):
    path = tmp_path_factory.mktemp("colleague") / "committee.npz"
    dust = {"column": "EBV", "coefficients": COEFFICIENTS}
    keys = {"bands": BANDS, "reddening": dust, "classify": "kind", "id": "id"}
    annzplus.fit(GALAXIES, redshift="redshift", seeds=[1, 2], epochs=20, cores=1, **keys).save(path)
    return path


def as_tractor(bands="UGRIZ"):
    """The same galaxies in nanomaggies, with inverse variances and transmissions."""
    frame = pd.DataFrame({"TARGETID": GALAXIES.id})
    for band in bands:
        mag, err = (GALAXIES[name].astype(float) for name in BANDS[band.lower()])
        frame[f"FLUX_{band}"] = flux = 10 ** (0.4 * (22.5 - mag))
        frame[f"FLUX_IVAR_{band}"] = (flux * err / 1.0857) ** -2
        frame[f"MW_TRANSMISSION_{band}"] = 10 ** (-0.4 * COEFFICIENTS[band.lower()] * GALAXIES.EBV)
    return frame


@pytest.fixture
def entry(tmp_path, inspect, committee):
    def entry(frame):
        frame.to_parquet(tmp_path / "field.parquet")
        return inspect(committee, tmp_path / "field.parquet")[1]["catalogues"]["field"]

    return entry


def test_it_describes_a_committee(inspect, committee):
    text, config = inspect(committee)
    assert config is None and "Classes: [blue, red]" in text
    assert re.search(r"# g +mag_1 +err_1 +mag +- +3.200 x EBV", text)
    z_phot, _, z_spec = annzplus.load(committee).held_out_redshifts.redshifts
    low, high = np.quantile((z_phot - z_spec) / (1 + z_spec), [0.159, 0.841])
    stated = float(re.search(r"sigma_68 ([\d.]+)", text)[1])
    assert stated == pytest.approx((high - low) / 2, abs=0.002)
    found = annzplus.load(committee).predict(GALAXIES)
    stated = float(re.search(r"right class to ([\d.]+)%", text)[1])
    assert stated == pytest.approx(100 * np.mean(found.class_phot == GALAXIES.kind), abs=6)


@pytest.mark.parametrize("name", ["1/mixture", "1/annz", "2/classes", "2/templates"])
def test_older_formats_are_described_and_applied(root, inspect, name):
    path = root / f"tests/model/stored/format-{name}.npz"
    text, config = inspect(path, path.with_name("galaxies.parquet"))
    assert re.search(r"# u +mag_u +err_u", text) and re.search(r"sigma_68 0.0[12]", text)
    assert ("sdss_u0" in text) == name.endswith("templates")
    assert config["catalogues"]["galaxies"].keys() == {"path", "committee"}


def test_a_damaged_committee_is_called_so(tmp_path, committee, capsys):
    (tmp_path / "a.npz").write_bytes(committee.read_bytes()[:1000])
    assert main(["inspect", str(tmp_path / "a.npz")]) == 1
    assert "is not a committee file, or is damaged" in capsys.readouterr().err


def test_the_same_columns_need_no_keys(entry):
    assert entry(GALAXIES).keys() == {"path", "committee", "keep"}
    assert entry(GALAXIES.drop(columns=BANDS["u"]))["bands"] == {"u": None}
    assert entry(GALAXIES.drop(columns="EBV"))["extinction"] == {}


def test_what_cannot_be_told_is_undecided(entry):
    renamed = GALAXIES.rename(columns=lambda name: re.sub(r"_(\d)", r"_b\1", name))
    assert entry(renamed)["bands"]["g"] == ["UNDECIDED"]
    assert entry(as_tractor().filter(regex="^FLUX"))["unit"] == "UNDECIDED"


def test_fluxes_get_the_redshifts_of_the_magnitudes(entry, committee):
    keys = entry(as_tractor())
    validate({"catalogues": {"field": keys}})
    assert (keys["id"], keys["unit"]) == ("TARGETID", "nanomaggy")
    trained, table = annzplus.load(committee), read(keys["path"])
    keys = {key: keys[key] for key in keys.keys() - {"path", "committee", "id"}}
    found = trained.with_photometry(**keys).predict(table).z_phot
    assert np.median(np.abs(found - trained.predict(GALAXIES).z_phot)) < 1e-3


def test_a_survey_is_restated_for_a_sample_of_another_kind(tmp_path, inspect):
    as_tractor().assign(z_spec=GALAXIES.redshift).to_parquet(tmp_path / "known.parquet")
    named = {f"{k}_{at}": f"{k}_{b}" for at, b in enumerate("ugriz") for k in ("mag", "err")}
    field = GALAXIES.drop(columns=["redshift", *BANDS["u"]]).rename(columns=named)
    field.to_parquet(tmp_path / "field.parquet")
    _, config = inspect(tmp_path / "known.parquet", tmp_path / "field.parquet")
    found = validate(config).catalogues["field"]
    assert (found.photometry, found.errors, found.extinction) == ("magnitude", "sigma", {})
    assert config["catalogues"]["field"]["bands"]["u"] is None


@pytest.mark.slow
def test_the_printed_config_runs(entry, committee, tmp_path, monkeypatch):
    assert entry(as_tractor("GRIZ"))["bands"]["u"] is None
    monkeypatch.chdir(tmp_path)
    assert main(["run", "config.yaml", "--cores", "1"]) == 0
    (part,) = tmp_path.glob("results/catalogues/field/part-*")
    found = pd.read_parquet(part)
    expected = annzplus.load(committee).with_photometry(bands={"u": None}).predict(GALAXIES)
    assert list(found.id) == list(GALAXIES.id)
    assert np.median(np.abs(found.z_phot - expected.z_phot)) < 1e-3
