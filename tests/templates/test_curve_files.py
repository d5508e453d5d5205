"""One curve, written as each archive and code writes it."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from annzplus.errors import UserError
from annzplus.templates.filters import load_curve
from annzplus.templates.reddening import coefficient

WAVELENGTH, RESPONSE = np.array([11e3, 12e3, 13e3, 14e3]), np.array([0, 0.8, 0.6, 0])


def rows(unit=1.0, pattern="{} {}\n"):
    return "".join(map(pattern.format, WAVELENGTH / unit, RESPONSE))


def loaded(folder, text, band="", **keys):
    (folder / "curve").write_text(text, encoding="utf-8")
    return load_curve({"path": folder / "curve", **keys}, band)


def assert_right(curve):
    assert curve.wavelength == pytest.approx(WAVELENGTH)
    assert curve.response == pytest.approx(RESPONSE)


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("# Wavelength(nm)  Throughput(0-1)", 10),
        ("# wavelength/nm throughput", 10),
        ("lambda_um T", 1e4),
        ("wave [µm] response", 1e4),
        ("# J band\n# The wavelength is in nanometers\n# Measured in 2009\n# by the vendor", 10),
        ("wavelength response\nnm -", 10),
        ("# Units: micron", 1e4),
        ("# wavelength (A), sampled every 100 nm", 1),
        ("# wavelength converted from nm", 1),
        ("# 1-4 I4 nm Wave Wavelength\n# A note on the original table", 1),
        ("A filter, as it was measured\n4", 1),
    ],
)
def test_the_unit_that_a_header_states(tmp_path, header, unit):
    assert_right(loaded(tmp_path, f"{header}\n{rows(unit)}"))


def test_the_key_overrules_the_file(tmp_path):
    assert_right(curve := loaded(tmp_path, "# wavelength (nm)\n" + rows(1e4), unit="um"))
    assert not curve.unit_assumed and loaded(tmp_path, rows()).unit_assumed
    assert_right(loaded(tmp_path, rows(1e10), unit="m"))
    with pytest.raises(UserError, match="no length"):
        loaded(tmp_path, rows(), unit="Jy")


@pytest.mark.parametrize("suffix", ["fits", "ecsv", "parquet", "vot"])
def test_any_table_with_its_unit(tmp_path, suffix):
    table = Table([WAVELENGTH / 10, RESPONSE], names=["WAVELENGTH", "THROUGHPUT"], units=["nm", ""])
    table.write(tmp_path / f"j.{suffix}", format="votable" if suffix == "vot" else None)
    assert_right(load_curve(tmp_path / f"j.{suffix}"))


def test_responses_to_energy(tmp_path):
    def svo(detector):
        return (
            '<?xml version="1.0"?><VOTABLE version="1.1"><RESOURCE><TABLE>'
            f'<PARAM name="DetectorType" value="{detector}" datatype="char" arraysize="*"/>'
            '<FIELD name="Wavelength" unit="Angstrom" datatype="float"/>'
            '<FIELD name="Transmission" unit="" datatype="double"/><DATA><TABLEDATA>'
            f"{rows(1, '<TR><TD>{}</TD><TD>{}</TD></TR>')}"
            "</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>"
        )

    assert_right(loaded(tmp_path, svo(1)))
    assert_right(loaded(tmp_path, svo(0), response="photon"))
    for text, keys in (
        (svo(0), {}),
        ("# J\n# energy\n" + rows(), {}),
        (rows(), {"response": "energy"}),
    ):
        assert loaded(tmp_path, text, **keys).response == pytest.approx([0, 0.8, 0.6 * 12 / 13, 0])


@pytest.mark.parametrize("band", "UBVRI")
def test_bessells_curves_agree_with_sedpys_which_are_per_photon(band):
    ours, theirs = load_curve(f"bessell-{band}"), load_curve(f"bessell_{band}")
    assert ours.centre == pytest.approx(theirs.centre, rel=1e-5)


@pytest.mark.parametrize(("separator", "blank"), [(" ", 0), (",", np.nan), ("\t", np.nan)])
@pytest.mark.parametrize("name", ["j", "J", "VISTA_J", "j_band"])
def test_a_table_of_many_bands(tmp_path, separator, blank, name):
    columns = {"wavelength": [9e3, 1e4, *WAVELENGTH], "y": [0, 0.7, 0, *[blank] * 3]}
    table = pd.DataFrame(columns | {name: [blank, blank, *RESPONSE]})
    text = table.to_csv(sep=separator, index=separator == ",")
    for curve in (loaded(tmp_path, text, "j"), loaded(tmp_path, text, "y", column=name)):
        assert curve.wavelength[-4:] == pytest.approx(WAVELENGTH)
        assert curve.response[-4:] == pytest.approx(RESPONSE)
    with pytest.raises(UserError, match=f"several curves: y, {name}.*column: y"):
        loaded(tmp_path, text, "h")


def test_further_columns_that_are_no_bands(tmp_path):
    assert_right(loaded(tmp_path, "wave T error air\n" + rows(1, "{0} {1} 0.01 0.9\n"), "j"))


def test_eazys_list_by_number(tmp_path):
    second = "".join(f"{at} {line}\n" for at, line in enumerate(rows().splitlines(), 1))
    text = f"  2 box.res lambda_c= 4.5e+03\n1 4000 1\n2 5000 1\n  4 J.res 2MASS J\n{second}"
    assert_right(loaded(tmp_path, text, number=2))
    assert loaded(tmp_path, text, number=1).width == 1000
    with pytest.raises(UserError, match="holds 2 tables"):
        loaded(tmp_path, text, number=3)
    with pytest.raises(UserError, match="`number`"):
        loaded(tmp_path, text)


# Schlafly & Finkbeiner (2011), table 6, and for DECam the Legacy Surveys' values by their method.
PUBLISHED = {
    ("sdss_{}0", "ugriz"): [4.239, 3.303, 2.285, 1.698, 1.263],
    ("decam_{}", "ugrizY"): [3.995, 3.214, 2.165, 1.592, 1.211, 1.064],
    ("lsst2023-{}", "ugrizy"): [4.145, 3.237, 2.273, 1.684, 1.323, 1.088],
}


@pytest.mark.parametrize(("pattern", "bands"), PUBLISHED)
def test_reddening_agrees_with_the_published_coefficients(pattern, bands):
    found = [coefficient(load_curve(pattern.format(band))) for band in bands]
    assert found == pytest.approx(PUBLISHED[pattern, bands], rel=0.015)


def test_the_wavelengths_are_found_by_name(tmp_path):
    assert_right(loaded(tmp_path, "T_lambda,lambda\n" + rows(1, "{1},{0}\n")))
    with pytest.raises(UserError, match="finite numbers"):
        loaded(tmp_path, "lambda,y,j\n" + rows(1, "{0},{1},\n"), "j")
