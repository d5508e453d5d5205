from dataclasses import replace

import astropy.units as u
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from annzplus import UserError
from annzplus.arrays import packed, unpacked
from annzplus.catalogue import units
from annzplus.catalogue.fluxes import ab_fluxes
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.photometry import Photometry
from annzplus.config.catalogues import Catalogue
from annzplus.config.photometry import PhotometryConfig

BANDS = {"g": ["f", "e"]}


def fluxes(**keys):
    return Photometry.from_config(PhotometryConfig(photometry="flux", bands=BANDS, **keys))


def table(flux, error, unit="", error_unit=None):
    named = {"f": unit, "e": unit if error_unit is None else error_unit}
    fields = [pa.field(name, pa.float64(), metadata={"unit": unit}) for name, unit in named.items()]
    return pa.table([flux, error], schema=pa.schema(fields))


@pytest.mark.parametrize("unit", ["Jy", "mJy", "MJy", "nJy", "1e-3 Jy", "erg/s/cm2/Hz", "mW/m2/Hz"])
def test_units_agree_with_astropy(unit):
    assert units.factor(unit, "uJy") == pytest.approx(u.Unit(unit).to("uJy"), abs=0)


@given(st.floats(-50, 50))
def test_a_flux_of_one_has_the_magnitude_of_the_zero_point(zero_point):
    scale = units.factor(units.from_zero_point(zero_point), "Jy")
    assert (scale * u.Jy).to_value(u.ABmag) == pytest.approx(zero_point, abs=1e-6)


def test_a_nanomaggy_is_magnitude_22_and_a_half():
    assert units.factor("nanomaggies", units.from_zero_point(22.5)) == pytest.approx(1)


def test_a_survey_is_converted_to_the_units_of_training():
    trained = fluxes().trained_in(fluxes().measure(table([1.0], [1.0], "uJy")).units)
    trained = Photometry.from_dict(trained.to_dict())
    found = trained.measure(table([2000.0, -99.0], [0.5, 0.5], "nJy", "uJy"))
    assert found.value[0] == pytest.approx([2, np.nan], nan_ok=True) and found.error[0, 0] == 0.5
    assert trained.measure(table([2.0], [0.5])).value == 2
    stated = trained.restated(Catalogue(path="a", zero_point=26.4))
    assert stated.measure(table([20.0], [1.0], "Jy")).value == pytest.approx(2)
    assert unpacked(Measurements, packed(found.take(slice(1)))).units == ("uJy",)


def test_a_committee_without_units_converts_nothing_and_refuses_a_stated_unit():
    assert fluxes().measure(table([2000.0], [1.0], "nJy")).value == 2000
    with pytest.raises(UserError, match="`unit` has no effect"):
        Photometry.from_dict(fluxes().to_dict()).restated(Catalogue(path="a", unit="nJy"))


@pytest.mark.parametrize(("errors", "error"), [("sigma", 0.1), ("inverse_variance", 1e8)])
def test_converting_a_table_keeps_its_placeholders(errors, error):
    photometry = fluxes(errors=errors)
    wanted = photometry.units_of(table([1.0], [1.0], "uJy"))
    found = photometry.converted(table([2000.0, -9999.0], [100.0, -99.0], "nJy"), wanted)
    assert found["f"].to_pylist() == pytest.approx([2, -9999])
    assert found["e"].to_pylist() == pytest.approx([error, -99])
    assert photometry.units_of(found) == wanted


def test_ab_fluxes_from_magnitudes_and_from_fluxes_per_wavelength():
    rows = Photometry.from_dict({"bands": BANDS}).measure(table([23.9, 99, -99], [0.1, 0, 0]))
    flux, error = ab_fluxes(rows, np.array([5000.0]), 2.5)
    assert flux[0] == pytest.approx([0.1, 0, np.nan], nan_ok=True, rel=1e-5)
    assert error[0] == pytest.approx([0.00921, 0.00921, np.nan], nan_ok=True, rel=1e-3)
    unit = 1e-17 * u.erg / u.s / u.cm**2 / u.AA
    rows = fluxes(unit=u.Unit(unit)).measure(table([1.0], [0.1]))
    expected = unit.to_value("uJy", u.spectral_density(5000 * u.AA))
    assert ab_fluxes(rows, np.array([5000.0]))[0] == pytest.approx(expected)
    with pytest.raises(UserError, match="Give `unit`"):
        ab_fluxes(replace(rows, units=("",)), np.array([5000.0]))


def test_a_unit_that_is_none_is_refused():
    with pytest.raises(UserError, match=r"no flux density.*'nanomaggy'"):
        fluxes(unit="nanomagy").measure(table([1.0], [0.1]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"unit": "uJy"}, "no effect on magnitudes"),
        ({"photometry": "flux", "unit": "uJy", "zero_point": 25}, "either"),
        ({"filters": {"G": "sdss_g0"}}, "Did you mean 'g'"),
        ({"vega": "g"}, "no curve"),
    ],
)
def test_keys_that_would_have_no_effect(keys, message):
    with pytest.raises(ValidationError, match=message):
        PhotometryConfig(bands=BANDS, **keys)
