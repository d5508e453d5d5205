"""Simulated galaxies under the column names of each big survey, with those that could mislead."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from annzplus.catalogue import sample as samples
from annzplus.config.root import validate
from annzplus.inspect.surveys import SURVEYS
from annzplus.io.reading import read
from annzplus.templates.filters import known_name
from annzplus.templates.reddening import with_coefficients
from benchmarks import mock

ROWS = 120
ROW, RANDOM = np.arange(ROWS), np.random.default_rng(0).uniform(size=(4, ROWS))
IDS, RA, DEC, EBV = 10**17 + ROW, 150 + RANDOM[0], 2 + RANDOM[1], 0.01 + 0.05 * RANDOM[2]
REDSHIFT = mock.galaxies(ROWS)["redshift"].to_numpy()
galaxies = cache(lambda bands: mock.galaxies(ROWS, bands).to_pandas())


def photometry(bands, zero_point=22.5, **kinds):
    """For each kind of number, its columns' names. `{}` is the band, and `{at}` its place."""
    bands, columns = bands.split(), {}
    for at, band in enumerate(bands):
        mag, err = (galaxies(len(bands))[f"{k}_{at}"].to_numpy(float) for k in ("mag", "err"))
        flux, dust = 10 ** (0.4 * (zero_point - mag)), EBV * 4 / (1 + at)
        numbers = {"mag": mag, "err": err, "flux": flux, "sigma": flux * err / 1.0857}
        numbers |= {"ivar": numbers["sigma"] ** -2, "dust": dust, "passed": 10 ** (-0.4 * dust)}
        numbers |= {"flag": ROW % 2, "other": RANDOM[3], "empty": np.full(ROWS, np.nan)}
        for kind, names in kinds.items():
            for count, name in enumerate(names.split()):
                columns[name.format(band, at=at)] = numbers[kind] * (1 + count / 1000)
    return columns


def each(pattern, words):
    return " ".join(pattern.replace("*", word) for word in words.split())


def rubin():
    ways = "ap03 ap06 ap09 ap12 calib free_cModel cModel gaap0p7 gaap1p0 gaap3p0 gaapOptimal "
    ways += "gaapPsf kron psf sersic"
    columns = photometry(
        "u g r i z y",
        31.4,
        flux=each("{}_*Flux", ways) + " {}_bdFluxB {}_cModelFlux_inner",
        sigma=each("{}_*FluxErr", ways),
        mag="{}_cModelMag {}_psfMag",
        err="{}_cModelMagErr {}_psfMagErr",
        flag="{}_psfFlux_flag {}_extendedness {}_inputCount",
        other="{}_ra {}_dec {}_ixx {}_kronRad {}_blendedness",
    )
    place = {"coord_ra": RA, "coord_dec": DEC, "x": 9e3 * RANDOM[0], "y": 9e3 * RANDOM[1]}
    return {"parentObjectId": ROW // 9, "objectId": IDS, "ebv": EBV} | place | columns


def euclid():
    ways = "1FWHM_APER 2FWHM_APER 3FWHM_APER 4FWHM_APER TEMPLFIT SERSIC DISK_SERSIC"
    names = {"flux": each("FLUX_{}_*", ways), "sigma": each("FLUXERR_{}_*", ways)}
    north = "U_EXT_MEGACAM G_EXT_HSC G_EXT_JPCAM I_EXT_PANSTARRS U_EXT_DECAM R_EXT_LSST"
    columns = photometry(north, empty=" ".join(names.values()))
    names["flux"] += " FLUX_VIS_TO_{}_TEMPLFIT"
    names["sigma"] += " FLUXERR_VIS_TO_{}_TEMPLFIT"
    south = each("*_EXT_DECAM", "G R I Z") + " VIS NIR_STACK Y J H"
    columns |= photometry(south, 23.9, **names, flag="FLAG_{}")
    place = {"RIGHT_ASCENSION": RA, "DECLINATION": DEC}
    return {"GAIA_ID": ROW, "OBJECT_ID": IDS, "GAL_EBV": EBV} | place | columns


def tractor(release=9010):
    columns = photometry(
        "G R Z W1 W2 W3 W4",
        flux="FLUX_{} FIBERFLUX_{} FIBERTOTFLUX_{}",
        ivar="FLUX_IVAR_{} PSFDEPTH_{} GALDEPTH_{}",
        passed="MW_TRANSMISSION_{}",
        other="FRACFLUX_{} RCHISQ_{} PSFSIZE_{}",
    )
    columns |= photometry("G BP RP", mag="GAIA_PHOT_{}_MEAN_MAG")
    brick = {"RELEASE": release, "BRICKID": 7, "OBJID": ROW, "RA": RA, "DEC": DEC, "EBV": EBV}
    return brick | columns


def desi():
    spectrum = {"TARGETID": IDS, "Z": REDSHIFT, "ZERR": 1e-4 * RANDOM[3], "ZWARN": 4 * (ROW < 9)}
    place = {"TARGET_RA": RA, "TARGET_DEC": DEC, "MEAN_FIBER_RA": RA, "EBV": EBV}
    kinds = {"PHOTSYS": np.resize(["N", "S"], ROWS), "SPECTYPE": "GALAXY"}
    return spectrum | place | kinds | photometry("G R Z W1 W2", flux="FLUX_{}", ivar="FLUX_IVAR_{}")


def sdss():
    ways = "psf fiber petro deV exp model cModel"
    mags, errors = each("*Mag_{}", ways) + " {} dered_{}", each("*MagErr_{}", ways) + " err_{}"
    columns = photometry("u g r i z", mag=mags, err=errors, dust="extinction_{}", other="q_{}")
    return {"objID": IDS, "camcol": 1 + ROW % 6, "ra": RA, "dec": DEC} | columns


def des(gold):
    columns = photometry(
        "G R I Z Y",
        30,
        mag="MAG_AUTO_{} MAG_AUTO_{}_DERED WAVG_MAG_PSF_{} MAG_APER_4_{}",
        err="MAGERR_AUTO_{} WAVG_MAGERR_PSF_{} MAGERR_APER_4_{}",
        flux="FLUX_AUTO_{}",
        sigma="FLUXERR_AUTO_{}",
        dust="A_SED_SFD98_{}",
    )
    columns |= photometry("G R I Z", **gold)
    return {"COADD_OBJECT_ID": IDS, "RA": RA, "DEC": DEC, "EBV_SFD98": EBV, "DNF_Z": RA} | columns


def hsc():
    ways = "psfflux kronflux cmodel cmodel_exp cmodel_dev convolvedflux_2_15 apertureflux_10"
    names = {kind: each(f"{{}}_*_{end}", ways) for kind, end in HSC_ENDINGS.items()}
    columns = photometry("g r i z y", 31.4, **names, dust="a_{}", flag="{}_cmodel_flux_isnull")
    return {"object_id": IDS, "parent_id": ROW // 9, "ra": RA, "dec": DEC} | columns


def kids():
    columns = photometry(
        "u g r i Z Y J H Ks",
        mag="MAG_GAAP_0p7_{} MAG_GAAP_1p0_{} MAG_GAAP_{} MAG_LIM_{}",
        err="MAGERR_GAAP_0p7_{} MAGERR_GAAP_1p0_{} MAGERR_GAAP_{}",
        flux="FLUX_GAAP_{}",
        sigma="FLUXERR_GAAP_{}",
        dust="EXTINCTION_{}",
    )
    names = [f"KiDSDR4 J{row}" for row in ROW]
    return {"SeqNr": ROW, "ID": names, "RAJ2000": RA, "DECJ2000": DEC, "Z_B": RANDOM[3]} | columns


def cosmos(*ways):
    def named(ways):
        kinds = {"flux": "FLUX", "sigma": "FLUXERR", "mag": "MAG", "err": "MAGERR"}
        return {k: " ".join(f"{{}}_{end}{way}" for way in ways) for k, end in kinds.items()}

    bands = "CFHT_u HSC_g SC_IA484 HSC_r SC_NB711 HSC_i UVISTA_Y UVISTA_Ks"
    columns = photometry(bands, 23.9, **named(ways))
    columns |= photometry("IRAC_CH1 SPLASH_CH1", 23.9, **named([""]))
    place = {"ALPHA_J2000": RA, "DELTA_J2000": DEC}
    return {"ID": ROW + 1, "EBV_MW": EBV, "lp_zBEST": RANDOM[3]} | place | columns


HSC_ENDINGS = {"flux": "flux", "sigma": "fluxerr", "mag": "mag", "err": "magerr"}
Y3 = {"mag": "SOF_CM_MAG_{} SOF_CM_MAG_CORRECTED_{}", "err": "SOF_CM_MAG_ERR_{}"}
Y6 = {"flux": "BDF_FLUX_{}", "sigma": "BDF_FLUX_ERR_{}"}
FILES = {"flux": "MODELFLUX[{at}] PSFFLUX[{at}]", "ivar": "MODELFLUX_IVAR[{at}]"}
SIX = "cfht_u hsc_g hsc_r hsc_i sc_ia484 uvista_y uvista_ks"
# The columns; the bands; one band's value, error, curve and extinction; and further keys.
CASES = {
    "rubin": (
        rubin,
        "u g r i z y",
        ("g", "g_gaap1p0Flux", "g_gaap1p0FluxErr", "lsst2023-g", None),
        {
            "id": "objectId",
            "unit": "nJy",
            "reddening": "ebv",
            "position": ["coord_ra", "coord_dec"],
        },
    ),
    "euclid": (
        euclid,
        "g_decam r_decam i_decam z_decam vis y j h",
        (
            "g_decam",
            "FLUX_G_EXT_DECAM_2FWHM_APER",
            "FLUXERR_G_EXT_DECAM_2FWHM_APER",
            "decam_g",
            None,
        ),
        {"id": "OBJECT_ID", "unit": "uJy", "reddening": "GAL_EBV"}
        | {"position": ["RIGHT_ASCENSION", "DECLINATION"]},
    ),
    "legacy": (
        tractor,
        "g r z w1 w2",
        ("z", "FLUX_Z", "FLUX_IVAR_Z", "decam_z", "MW_TRANSMISSION_Z"),
        {"id": None, "unit": "nanomaggy", "errors": "inverse_variance", "vega": None},
    ),
    "legacy_north": (
        lambda: tractor(9011),
        "g r z w1 w2",
        ("z", "FLUX_Z", "FLUX_IVAR_Z", "MzLS-z", "MW_TRANSMISSION_Z"),
        {"id": None, "position": ["RA", "DEC"]},
    ),
    "desi": (
        desi,
        "g r z w1 w2",
        ("z", "FLUX_Z", "FLUX_IVAR_Z", "decam_z", None),
        {"id": "TARGETID", "redshift": "Z", "reddening": "EBV", "cuts": ["ZWARN == 0"]},
    ),
    "sdss": (
        sdss,
        "u g r i z",
        ("z", "dered_z", "modelMagErr_z", "sdss_z0", None),
        {"id": "objID", "photometry": "magnitude"},
    ),
    "sdss_files": (
        lambda: {"ID": ROW} | photometry("u g r i z", **FILES, dust="EXTINCTION[{at}]"),
        "u g r i z",
        ("r", "MODELFLUX[2]", "MODELFLUX_IVAR[2]", "sdss_r0", "EXTINCTION[2]"),
        {"id": None, "unit": "nanomaggy"},
    ),
    "des_dr2": (
        lambda: des({}),
        "g r i z y",
        ("y", "MAG_AUTO_Y_DERED", "MAGERR_AUTO_Y", "decam_Y", None),
        {"id": "COADD_OBJECT_ID"},
    ),
    "des_y3": (
        lambda: des(Y3),
        "g r i z",
        ("g", "SOF_CM_MAG_CORRECTED_G", "SOF_CM_MAG_ERR_G", "decam_g", None),
        {},
    ),
    "des_y6": (
        lambda: des(Y6 | {"zero_point": 30}),
        "g r i z",
        ("g", "BDF_FLUX_G", "BDF_FLUX_ERR_G", "decam_g", None),
        {"zero_point": 30, "reddening": "EBV_SFD98"},
    ),
    "hsc": (
        hsc,
        "g r i z y",
        ("y", "y_cmodel_flux", "y_cmodel_fluxerr", "hsc2017-y", "a_y"),
        {"id": "object_id", "unit": "nJy"},
    ),
    "kids": (
        kids,
        "u g r i z y j h ks",
        ("z", "MAG_GAAP_Z", "MAGERR_GAAP_Z", None, None),
        {"id": "ID", "position": ["RAJ2000", "DECJ2000"]},
    ),
    "classic": (
        lambda: cosmos("_APER2", "_APER3", "_AUTO"),
        SIX,
        ("hsc_g", "HSC_g_FLUX_APER2", "HSC_g_FLUXERR_APER2", "hsc2017-g", None),
        {"id": "ID", "unit": "uJy", "reddening": "EBV_MW"},
    ),
    "farmer": (
        lambda: cosmos(""),
        SIX + " irac_ch1",
        ("irac_ch1", "IRAC_CH1_FLUX", "IRAC_CH1_FLUXERR", "spitzer_irac_ch1", None),
        {"reddening": "EBV_MW"},
    ),
}


@pytest.fixture
def sample_of(tmp_path, inspect):
    def sample_of(columns, *more):
        pd.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
        return inspect(tmp_path / "a.parquet", *more)[1]["samples"]["a"]

    return sample_of


@pytest.mark.parametrize("name", CASES)
def test_each_survey_gets_its_own_config(sample_of, name):
    columns, bands, (band, *expected), keys = CASES[name]
    keys = {"reddening": None, "redshift": "z_spec"} | keys
    given = sample_of(columns() | ({} if name == "desi" else {"z_spec": REDSHIFT}))
    assert list(given["bands"]) == bands.split()
    further = [given.get(key, {}).get(band) for key in ("filters", "extinction")]
    assert [*given["bands"][band], *further] == expected
    assert {key: given.get(key) for key in keys} == keys
    sample = with_coefficients(validate({"samples": {"a": given}}).samples["a"])
    samples.check("a", sample)
    assert len(samples.from_table(read(sample.path), sample)[0]["train"]) > 30


def test_every_curve_in_the_table_exists():
    curves = {curve for survey in SURVEYS for curve in survey.curves.values()} - {""}
    assert {known_name(curve) for curve in curves} == curves


def test_an_archives_case_and_prefix_do_not_matter(sample_of):
    sample = sample_of({f"mer_{name.lower()}": column for name, column in euclid().items()})
    assert sample["bands"]["vis"] == ["mer_flux_vis_2fwhm_aper", "mer_fluxerr_vis_2fwhm_aper"]
    assert (sample["reddening"], sample["id"]) == ("mer_gal_ebv", "mer_object_id")


def test_an_extract_of_rubins_magnitudes_has_rubins_curves(sample_of):
    sample = sample_of(photometry("u g r i z y", mag="{}_cModelMag", err="{}_cModelMagErr"))
    assert list(sample["filters"].values()) == [f"lsst2023-{band}" for band in "ugrizy"]


def test_a_survey_keeps_the_bands_that_were_matched_to_it(sample_of):
    sample = sample_of(sdss() | photometry("1 2", mag="w{}mpro", err="w{}sigmpro"))
    assert list(sample["bands"]) == [*"ugriz", "w1", "w2"] and sample["vega"] == ["w1", "w2"]


EAZY = {"id": ROW, "y": 4e3 * RANDOM[0], "x": 4e3 * RANDOM[1], "zs_best": REDSHIFT}
EAZY |= photometry("U V Y Ks", 25, flux="f_{} faper_{}", sigma="e_{} eaper_{}")


@pytest.mark.parametrize("named", [False, True])
def test_eazys_files_give_the_bands_curves_and_zero_point(sample_of, tmp_path, named):
    folder = tmp_path / "inputs" if named else tmp_path
    folder.mkdir(exist_ok=True)
    lines = [f"{k}_{b} {k.upper()}{n}" for b, n in (("U", 3), ("V", 1), ("Ks", 2)) for k in "fe"]
    (folder / "zphot.translate").write_text("\n".join([*lines, "#f_Y F4", "zs_best z_spec"]))
    (folder / "zphot.param").write_text("PRIOR_ABZP  25.0  # of the fluxes\n")
    for name in ("FILTER.RES.latest", "FILTER.RES.latest.info"):
        (folder / name).touch()
    sample = sample_of(EAZY, *[folder / "zphot.translate"] * named)
    assert sample["bands"] == {b.lower(): [f"f_{b}", f"e_{b}"] for b in ("U", "V", "Ks")}
    assert sample["filters"]["u"] == {"path": str(folder / "FILTER.RES.latest"), "number": 3}
    assert (sample["zero_point"], sample["redshift"]) == (25, "zs_best")


def test_pixels_and_redshifts_are_no_bands(sample_of):
    fluxes = photometry("g r i", flux="{}", sigma="{}_err")
    spectrum = {"Z": REDSHIFT, "ZERR": 1e-4 * RANDOM[3]}
    pixels = {"x": 4e3 * RANDOM[1], "y": 4e3 * RANDOM[0], "y_err": RANDOM[2]}
    sample = sample_of(fluxes | spectrum | pixels)
    assert (list(sample["bands"]), sample["redshift"]) == ([*"gri"], "Z")
    assert [pair[0] for pair in sample_of(EAZY)["bands"].values()] == ["f_U", "f_V", "f_Y", "f_Ks"]


def test_an_unknown_survey_gets_one_aperture_and_no_curves(sample_of):
    ways, bands = "CIRC1 CIRC2 CIRC3", "F090W F606W F444W"
    sample = sample_of(photometry(bands, flux=each("{}_*", ways), sigma=each("{}_*_e", ways)))
    assert [pair[0] for pair in sample["bands"].values()] == each("*_CIRC1", bands).split()
    assert "filters" not in sample


def test_two_instruments_keep_a_filter_each(sample_of):
    names = {"mag": "sdss_{}_mag ps1_{}_mag", "err": "sdss_{}_magerr ps1_{}_magerr"}
    curves = sample_of(photometry("g r", **names))["filters"].values()
    assert set(curves) == {"sdss_g0", "sdss_r0", "panstarrs_g", "panstarrs_r"}


def test_unknown_instruments_are_no_apertures(sample_of):
    bands = "ctio_u vimos_u f435w f606w isaac_ks hawki_ks"
    assert len(sample_of(photometry(bands, mag="mag_{}", err="err_{}"))["bands"]) == 6


def test_an_id_that_repeats_is_passed_over(sample_of):
    columns = {"objid": ROW % 40, "name": [f"J{row}" for row in ROW]}
    assert sample_of(columns | photometry("g r", mag="mag_{}"))["id"] == "name"


def test_negative_errors_are_taken_for_limits(sample_of):
    columns = photometry("g r i", flux="flux_{}", sigma="err_{}")
    assert "limits" not in sample_of(columns)
    columns["err_g"][:20] *= -1
    assert sample_of(columns)["limits"] == "negative_error"
