"""A committee on a catalogue with other bands, or another kind or unit of photometry."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import annzplus
from annzplus import UserError
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.cli import main
from annzplus.config.catalogues import Catalogue
from annzplus.model.absent_bands import likeliest_sets
from annzplus.model.coverage.selection import doubts
from benchmarks import mock

BLUEST = ["mag_0", "err_0"]


@pytest.fixture(scope="module")
def committee(committees):
    return annzplus.load(committees["mixture"])


def galaxies(rows=300):
    return mock.galaxies(rows, seed=1).to_pandas().astype({"mag_0": float})


def as_fluxes(table, zero_point=23.9, power=1):
    """In the same columns. The errors are raised to a `power`."""
    table = table.copy()
    for value, error in mock.sample()["bands"].values():
        table[value] = 10 ** (-0.4 * (table[value].astype(float) - zero_point))
        table[error] = (table[value] * table[error] * np.log(10) / 2.5) ** power
    return table


def read(trained, columns, **keys):
    """The measurements of a band `k`, whose curve is at 20,000 Å and 1.8 from Vega to AB."""
    curve = {"filters": {"k": "k"}, "pivots": {"k": 2e4}, "ab_offsets": {"k": 1.8}}
    photometry = Photometry.from_dict({"bands": {"k": ["v", "e"]}} | curve | trained)
    return photometry.restated(Catalogue(path="table", **keys)).measure(pa.table(columns))


MICROJANSKYS = {"photometry": "flux", "trained_units": ["uJy"]}
FLUX = {"photometry": "flux", "unit": "uJy"}


@pytest.mark.parametrize(
    ("trained", "keys", "given", "expected"),
    [
        ({}, FLUX, (100, 10), (18.9, 0.108574)),
        ({}, FLUX | {"errors": "inverse_variance"}, (100, 0.01), (18.9, 0.108574)),
        ({}, {"photometry": "flux", "zero_point": 30}, (100, 10), (25, 0.108574)),
        ({}, FLUX | {"unit": "erg/s/cm2/AA"}, (7.49481e-18, 7.49481e-19), (18.9, 0.108574)),
        ({"vega": ["k"]}, FLUX, (100, 10), (17.1, 0.108574)),
        ({"vega": ["k"]}, {"vega": []}, (18.9, 0.1), (17.1, 0.1)),
        ({"extinction": {"k": "a"}}, FLUX, (100, 10), (18.4, 0.108574)),
        (MICROJANSKYS, {"photometry": "magnitude"}, (18.9, 0.108574), (100, 10)),
        (MICROJANSKYS, {"photometry": "magnitude", "vega": "k"}, (17.1, 0.108574), (100, 10)),
        (
            MICROJANSKYS | {"errors": "inverse_variance", "extinction": {"k": "a"}},
            {"photometry": "magnitude"},
            (19.4, 0.108574),
            (100, 10),
        ),
        (
            {"photometry": "flux"},
            {"photometry": "magnitude", "zero_point": 25},
            (20, 0.108574),
            (100, 10),
        ),
    ],
)
def test_conversions_worked_by_hand(trained, keys, given, expected):
    rows = read(trained, {"v": [float(given[0])], "e": [float(given[1])], "a": [0.5]}, **keys)
    assert rows.kind == trained.get("photometry", "magnitude")
    assert (rows.value.item(), rows.error.item()) == pytest.approx(expected, rel=1e-5)


def test_each_kind_keeps_its_own_placeholders():
    rows = read({}, {"v": [99.0, -2, -99, np.nan], "e": [3.0, 3, 1, 1]}, **FLUX)
    assert rows.state[0].tolist() == [MEASURED, UNDETECTED, UNOBSERVED, UNOBSERVED]
    # With no detection in any band, a row has nothing to be estimated from.
    rows = read(MICROJANSKYS, {"v": [99.0, -99], "e": [99.0, -99]}, photometry="magnitude")
    assert rows.state[0].tolist() == [UNDETECTED, UNOBSERVED]


@pytest.mark.parametrize(
    ("trained", "keys", "message"),
    [
        ({}, {"photometry": "flux"}, "Give the fluxes' `unit`"),
        ({}, {"unit": "uJy"}, "`unit` has no effect on magnitudes"),
        ({}, FLUX | {"unit": "uJ"}, "Did you mean 'uJy'"),
        (MICROJANSKYS, {"photometry": "magnitude", "zero_point": 25}, "no effect on magnitudes"),
        ({"photometry": "flux"}, {"photometry": "magnitude"}, "`zero_point` of those fluxes"),
        ({"photometry": "flux"}, {"unit": "uJy"}, "no recorded unit"),
        ({"filters": {}, "pivots": {}}, {"vega": "k"}, "needs the curve of the band 'k'"),
        ({}, {"bands": {"K": None}}, "Did you mean 'k'"),
        ({}, {"bands": {"k": None}}, "every band is absent"),
    ],
)
def test_what_cannot_be_converted_is_refused(trained, keys, message):
    with pytest.raises(UserError, match=message):
        read(trained, {"v": [20.0], "e": [0.1]}, **keys)


def test_an_undetected_magnitude_is_a_flux_of_zero():
    trained = Photometry.from_dict({"bands": {"u": "u", "g": "g"}, "photometry": "flux"})
    photometry = trained.restated(Catalogue(path="table", photometry="magnitude", zero_point=25))
    rows = photometry.measure(pa.table({"u": [99.0], "g": [20.0]}))
    assert rows.value.ravel() == pytest.approx([0, 100]) and (rows.state == MEASURED).all()


def test_magnitudes_and_fluxes_get_the_same_redshifts(committee, tmp_path):
    table = galaxies()
    table.loc[:9, "mag_0"] = 99
    fluxes = as_fluxes(table, 31.4, -2)
    fluxes.loc[:9, BLUEST] = -20.0, 1e-3
    keys = {"photometry": "flux", "unit": "nJy", "errors": "inverse_variance"}
    committee.with_photometry(**keys).save(tmp_path / "fluxes.npz")
    saved, expected = annzplus.load(tmp_path / "fluxes.npz"), committee.predict(table)
    pd.testing.assert_frame_equal(saved.predict(fluxes), expected, atol=1e-4)
    again = saved.with_photometry(photometry="magnitude").predict(table)
    pd.testing.assert_frame_equal(again, expected, check_exact=True)


def test_an_absent_band_is_no_novelty(committee):
    table = galaxies()
    padded = committee.predict(table.assign(mag_0=np.nan))
    found = committee.with_photometry(bands={"b0": None}).predict(table.drop(columns=BLUEST))
    assert not padded["reliable"].any() and found["reliable"].mean() > 0.95
    assert (found["z_err"] < padded["z_err"]).mean() > 0.95
    # A row's own gap still is one, and so is the loss of most of the bands.
    gapped = committee.with_photometry(bands={"b0": None}).predict(table.assign(mag_2=np.nan))
    scarce = committee.with_photometry(bands=dict.fromkeys(["b0", "b1", "b2"])).predict(table)
    assert not gapped["reliable"].any() and not scarce["reliable"].any()


def test_the_held_out_redshifts_are_those_without_the_band(committees):
    committee = annzplus.load(committees["annz+"])
    without = committee.with_photometry(bands={"b1": None})
    held = without.held_out_redshifts
    found = without.predict(mock.galaxies(1500))
    # Each held-out galaxy is one of the sample's, as it is predicted without the band.
    pairs = {*zip(*np.floor(1000 * found[["z_phot", "z_spec"]].to_numpy().T), strict=True)}
    assert {*zip(*held.steps[[0, 2]], strict=True)} <= pairs
    assert not {*zip(*committee.held_out_redshifts.steps[[0, 2]], strict=True)} <= pairs
    nearest = without.with_photometry(bands={"b0": None, "b3": None}).held_out_redshifts
    restored = without.with_photometry(bands={"b1": ["mag_1", "err_1"]}).held_out_redshifts
    assert (held.absent, nearest.absent, restored.absent) == ((1,), (0, 1), ())


def test_the_sets_of_bands_that_training_prepares_for():
    assert likeliest_sets(2) == []
    assert likeliest_sets(4) == [(0,), (0, 1), (0, 3), (1,), (2,), (2, 3), (3,)]
    assert sorted(map(len, likeliest_sets(40))) == [1, 1, 2, 2, 2, 4, 4, 8, 8, 16, 16]


def test_every_interface_gives_the_same_numbers(project):
    table = as_fluxes(galaxies(), 22.5, -2).drop(columns=BLUEST)
    project.add("a.parquet", table=pa.Table.from_pandas(table))
    keys = {"bands": {"b0": None}, "photometry": "flux", "unit": "nanomaggy"}
    keys["errors"] = "inverse_variance"
    expected = project.committee.with_photometry(**keys).predict(table)
    options = "--map mag_0= --photometry flux --unit nanomaggy --errors inverse_variance"
    words = ["predict", project.catalogue["committee"], "in/a.parquet", "z.parquet"]
    assert main([*words, *options.split()]) == 0
    project.run(bins={"equal": 2}, **keys)
    for found in (pd.read_parquet("z.parquet"), project.table().to_pandas().drop(columns="bin")):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.mark.parametrize(
    ("power", "keys", "key", "value"),
    [
        (1, {}, "photometry", "flux"),
        (1, FLUX, "unit", "nJy"),
        (-2, FLUX | {"unit": "nJy"}, "errors", "inverse_variance"),
    ],
)
def test_a_refusal_names_the_option_that_mends_it(project, capsys, power, keys, key, value):
    table = as_fluxes(galaxies(), 31.4, power).drop(columns=BLUEST)
    project.add("a.parquet", table=pa.Table.from_pandas(table))
    options = ["--map", "mag_0=", *(f"--{name}={given}" for name, given in keys.items())]
    assert main(["predict", project.catalogue["committee"], "in/a.parquet", "z.csv", *options])
    message = capsys.readouterr().err
    assert f"--{key} {value}" in message and "--no-check" not in message
    keys = keys | {"bands": {"b0": None}}
    with pytest.raises(UserError, match=rf'with_photometry\({key}="{value}"\)'):
        project.committee.with_photometry(**keys).predict(table)
    with pytest.raises(UserError, match=f"`{key}: {value}`"):
        project.run(**keys)


def test_a_missing_band_is_met_with_the_way_to_say_so(project, capsys):
    project.add("a.parquet", table=pa.Table.from_pandas(table := galaxies().drop(columns=BLUEST)))
    assert main(["predict", project.catalogue["committee"], "in/a.parquet", "z.csv"])
    assert "lacks the band, use --map TRAINED= on its column" in capsys.readouterr().err
    with pytest.raises(UserError, match=r'with_photometry\(bands=\{"b0": None\}\)'):
        project.committee.predict(table)
    with pytest.raises(UserError, match=r"set `bands: \{b0: null\}`"):
        project.run()


def test_a_target_without_a_band_raises_no_doubt():
    target = galaxies(600).assign(mag_0=np.nan)
    committee = annzplus.fit(
        mock.galaxies(600), **mock.sample(), target=target, seeds=[1], epochs=3
    )
    assert not doubts(committee.notes)
    assert all(
        0 in held.absent for held in (committee.held_out_redshifts, *committee.other_held_out)
    )


def test_a_committee_with_no_other_held_out_redshifts_still_gives_nz(committee):
    older = replace(committee, other_held_out=()).with_photometry(bands={"b4": None})
    table = galaxies(1000)
    found = annzplus.nz(older, table, bins={"equal": 2})
    assert any("from other bands" in note for note in found.notes)
    assert not found.means["lacking"].any()
    true = table["redshift"].groupby(found.bin).mean()
    assert (abs(found.means["mean"] - true) < 3 * found.means["mean_err"]).all()
