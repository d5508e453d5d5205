from importlib.resources import files

import numpy as np
import pytest
import speclite.filters
from astropy import units
from astropy.io import fits
from sedpy import observate

from annzplus.cli import main
from annzplus.errors import UserError
from annzplus.inspect.instruments import suggest_filter
from annzplus.templates.filters import (
    ab_minus_vega,
    curve_file,
    known_filters,
    load_curve,
    search_filters,
)

CURVE = [(4000.0, 0.0), (4500.5, 0.8), (5200.0, 0.6), (5600.0, 0.0)]


def lines(pattern, rows=CURVE):
    return "".join(pattern.format(*row) for row in rows)


def written(tmp_path, text):
    path = tmp_path / "curve.txt"
    path.write_bytes(text.encode())
    return path


def test_every_known_curve_loads():
    assert len(known_filters()) > 300
    assert all(load_curve(name).centre > 1400 for name in known_filters())


@pytest.mark.parametrize("name", ["sdss_u0", "sdss_i0", "twomass_Ks", "wise_w1", "jwst_f444w"])
def test_vega_offsets_and_pivots_agree_with_sedpy(name):
    theirs = observate.Filter(name)
    # sedpy's own offsets are for an older spectrum of Vega.
    vega = fits.getdata(str(files("sedpy") / "data" / "alpha_lyr_stis_011.fits"))
    magnitude = theirs.ab_mag(vega["WAVELENGTH"].astype(float), vega["FLUX"].astype(float))
    assert ab_minus_vega(load_curve(name)) == pytest.approx(magnitude, abs=0.005)
    assert load_curve(name).pivot == pytest.approx(theirs.wave_pivot, rel=1e-3)


def test_speclites_curves_are_in_angstroms():
    theirs = speclite.filters.load_filter("Euclid-H").effective_wavelength.to_value(units.AA)
    assert load_curve("euclid-h").centre == pytest.approx(theirs, rel=0.03)


@pytest.mark.parametrize(
    "text",
    [
        lines("{} {}\n"),
        lines("{}\t{}\r\n"),
        lines("{} {}\r"),
        lines("{},{}\n,\n"),
        "\ufeff" + lines("{},{}\n"),
        "wavelength,response\n" + lines('"{}","{}"\n'),
        "# Å\n\n" + lines("  {:e}, {}, 7  # a comment\n"),
        lines("{};{}\n", CURVE[::-1]),
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    curve = load_curve(written(tmp_path, text))
    assert np.column_stack([curve.wavelength, curve.response]).tolist() == [*map(list, CURVE)]


def test_a_top_hat_with_vertical_edges(tmp_path):
    curve = load_curve(written(tmp_path, "4000 0\n4000 1\n5000 1\n5000 0\n"))
    assert curve.width == pytest.approx(1000)
    assert curve.shares(np.array([1, 4472.136, 1e5])) == pytest.approx([0.5, 0.5], abs=2e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("{} {}\n", [(w / 10, r) for w, r in CURVE]), "nanometres"),
        (lines("{} {}\n", [(w / 1e4, r) for w, r in CURVE]), "microns"),
        (lines("{} {}\n").replace(".", ","), "decimal points"),
        ("1 4000 0\n2 4500 1\n3 5000 0\n", "counts the lines"),
        ("4000 0\n4500 one\n", "line 2"),
        ("w,r\nn/a,0\n4500,1\n5000,0\n", "line 2"),
        ("4000 0\n4500 nan\n5000 0\n", "finite"),
        ("4000 0\n4500 0\n", "no response"),
        ("", "two columns"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load_curve(written(tmp_path, text))


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'sdss_r0'"):
        load_curve("sdss_r")
    assert curve_file("SDSS_r0") is None
    assert curve_file("curves/r.txt").name == "r.txt"


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ("sdss_mag_r", "sdss_r0"),
        ("r_cModelMag", None),
        ("mag_g_lsst", "lsst2023-g"),
        ("w1mpro", "wise_w1"),
        ("k_m_2mass", "twomass_Ks"),
        ("IRAC2_flux", "spitzer_irac_ch2"),
        ("flux_nircam_f444w", "jwst_f444w"),
        ("ACS_F606W", "acs_wfc_f606w"),
        ("F606W", None),
        ("FLUX_VIS_TO_G_EXT_DECAM_TEMPLFIT", None),
        ("UVISTA_Ks_mag", "vista_vircam_Ks"),
        ("mag_r", None),
    ],
)
def test_a_column_suggests_its_filter(column, name):
    assert suggest_filter(column) == name


def test_an_instrument_is_found_by_its_usual_name():
    assert {"jwst_f444w", "jwst_f770w"} & {*search_filters("NIRCam")} == {"jwst_f444w"}
    assert "lsst2023-u" in search_filters("rubin")


def test_the_command_searches_the_names(capsys):
    main(["filters", "WISE_"])
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]]
    assert listed == ["wise_w1", "wise_w2", "wise_w3", "wise_w4"]
