import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import annzplus
from annzplus.catalogue import sample as samples
from annzplus.catalogue.photometry import Photometry
from annzplus.cli import main
from annzplus.config.root import validate
from annzplus.config.samples import Sample
from annzplus.io.reading import read
from benchmarks import mock


def only_sample(config):
    return next(iter(config["samples"].values()))


@pytest.mark.parametrize(
    ("name", "redshift", "kind", "count", "last"),
    [
        ("sdss_skyserver_table1.csv", "redshift", "magnitude", 5, ["z"]),
        ("annz2_typed_header.csv", "Z", "magnitude", 5, ["MAG_Z", "MAGERR_Z"]),
        ("kcorrect_vector_columns.fits", "Z", "flux", 5, ["MODELFLUX[4]", "MODELFLUX_IVAR[4]"]),
        ("rail_dc2_100gal.hdf5", "redshift", "magnitude", 6, ["mag_y_lsst", "mag_err_y_lsst"]),
        ("eazy_hdfn.cat", "z_spec", "flux", 7, ["f_irimk", "e_irimk"]),
    ],
)
def test_the_config_runs_as_it_stands(shared, inspect, name, redshift, kind, count, last):
    _, config = inspect(shared / "catalogues" / name)
    (sample,) = validate(config, "config.yaml").samples.values()
    assert (sample.redshift, sample.photometry, len(sample.bands)) == (redshift, kind, count)
    assert list(sample.bands.values())[-1] == last
    samples.check(name, sample)
    splits, _ = samples.from_table(read(sample.path, **sample.read_options()), sample)
    assert len(splits["train"]) >= 10


@pytest.mark.parametrize(
    ("name", "undecided"), [("vizier_evcc_tnull.fit", 1), ("sextractor_ldac.cat", 2)]
)
def test_it_names_what_it_cannot_decide(shared, inspect, name, undecided):
    text, config = inspect(shared / "catalogues" / name)
    assert text.count("UNDECIDED") == undecided
    with pytest.raises(annzplus.UserError, match=r"redshift|bands"):
        validate(config, "config.yaml")


@pytest.mark.parametrize(
    ("value", "error"),
    [
        ("dered_{}", "modelMagErr_{}"),
        ("{}", "err_{}"),
        ("{}mag", "e_{}mag"),
        ("MAG_AUTO_{}", "MAGERR_AUTO_{}"),
        ("{}_cModelFlux", "{}_cModelFluxErr"),
        ("FLUX_{}", "FLUX_IVAR_{}"),
        ("mag_{}", "mag_{}_err"),
    ],
)
def test_surveys_names(tmp_path, inspect, value, error):
    values = np.linspace(18, 22, 20)
    columns = {f.format(b): values / n for b in "rzg" for f, n in ((value, 1), (error, 100))}
    pq.write_table(pa.table({**columns, "X_IMAGE": values, "Y_IMAGE": values}), tmp_path / "a.pq")
    bands = only_sample(inspect(tmp_path / "a.pq")[1])["bands"]
    assert list(bands.items()) == [(b, [value.format(b), error.format(b)]) for b in "grz"]


def test_ranges_and_placeholders(tmp_path, inspect):
    frame = mock.galaxies(200).to_pandas()
    frame.loc[:9, "mag_0"], frame.loc[:2, "mag_1"], frame.loc[0, "ra"] = 37.5, -999, np.nan
    frame.to_csv(tmp_path / "a.csv", index=False)
    text, config = inspect(tmp_path / "a.csv")
    lines = {
        words[1]: " ".join(words[2:])
        for words in map(str.split, text.split("\n"))
        if words[:1] == ["#"] and words[1:]
    }
    assert "200 rows, 14 columns" in text
    assert lines["id"] == "int64 0 0 to 199"
    assert lines["ra"].startswith("float64 1 ")
    assert float(lines["mag_0"].split()[4]) == pytest.approx(frame.mag_0[10:].max())
    assert lines["mag_0"].endswith(" 37.5 (10 rows)")
    assert lines["mag_1"].endswith(" -999 (3 rows)")
    assert only_sample(config)["undetected"] == [99, 37.5]


def test_names_stay_text(tmp_path, inspect):
    names = ["mag_u: [x", "mag_g\noutput: 1", "mag_é\x1b[2J"]
    pq.write_table(pa.table({name: [20.0, 21.0] for name in names}), tmp_path / "a #1.pq")
    text, config = inspect(tmp_path / "a #1.pq")
    assert [pair[0] for pair in only_sample(config)["bands"].values()] == names
    assert only_sample(config)["path"] == str(tmp_path / "a #1.pq")
    assert "\x1b" not in text


def test_options_go_into_the_config(tmp_path, inspect):
    (tmp_path / "a.dat").write_text("20 21 0.1\n21 22 0.2\n")
    sample = only_sample(inspect(tmp_path / "a.dat", "--columns", "g,r,z")[1])
    assert (sample["columns"], sample["redshift"]) == (["g", "r", "z"], "z")
    assert list(sample["bands"]) == ["g", "r"]


def test_a_header_with_no_rows(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("u,g\n")
    assert main(["inspect", str(tmp_path / "a.csv")]) == 1
    assert "a.csv has a header but no rows" in capsys.readouterr().err


GALAXIES = mock.galaxies(300).to_pandas()


def column(what, band):
    magnitude, error = GALAXIES[f"mag_{band}"], GALAXIES[f"err_{band}"]
    flux = 10 ** (0.4 * (22.5 - magnitude))
    return {
        "mag": magnitude,
        "err": error,
        "flux": flux,
        "sigma": flux * error / 1.0857,
        "ivar": (flux * error / 1.0857) ** -2,
        "colour": magnitude - GALAXIES[f"mag_{(band + 1) % 5}"],
        "dust": 0.02 + GALAXIES.ra / 3600,
        "passed": 10 ** (-0.4 * (0.02 + GALAXIES.ra / 3600)),
    }[what]


@pytest.fixture
def inspected(tmp_path, inspect):
    """The config for mock galaxies whose columns, for each band, have the given names."""

    def inspected(names, bands="ugriz", **more):
        columns = {
            name.format(band, band.upper(), bands[(at + 1) % len(bands)]): column(what, at)
            for at, band in enumerate(bands)
            for name, what in names.items()
        }
        pd.DataFrame(columns).assign(**more).to_parquet(tmp_path / "a.parquet")
        text, config = inspect(tmp_path / "a.parquet")
        return text, only_sample(config)

    return inspected


HUBBLE = ["f435w", "f606w", "f814w", "f125w", "f160w"]
# The first two names are the value and the error that the config must have.
HEADERS = [
    ({"{0}": "mag", "e{0}": "err"}, "ugriz"),
    ({"{1}": "mag", "d{1}": "err"}, "ugriz"),
    ({"{0}_phot": "mag", "e{0}_phot": "err"}, "ugriz"),
    ({"{0}": "flux", "{0}Err": "sigma"}, "ugriz"),
    ({"{0}": "mag", "sig_{0}": "err"}, "ugriz"),
    ({"mag_{0}": "mag", "uncert{0}": "err"}, "ugriz"),
    ({"{0}": "mag", "modelMagErr_{0}": "err", "petroR50_{0}": "flux"}, "ugriz"),
    ({"{0}MeanKronMag": "mag", "{0}MeanKronMagErr": "err"}, "grizy"),
    ({"{0}_cmodel_mag": "mag", "{0}_cmodel_magsigma": "err", "a_{0}": "dust"}, "grizy"),
    ({"MAG_GAAP_{0}": "mag", "MAGERR_GAAP_{0}": "err", "COLOUR_GAAP_{0}_{2}": "colour"}, "ugriz"),
    ({"mag_{0}": "mag", "err_{0}": "err", "mag_{0}-{2}": "colour", "flux_{0}": "flux"}, "ugriz"),
    ({"mag_{0}": "mag", "mag_err_{0}": "err", "mag_true_{0}": "mag"}, "ugriz"),
    ({"FLUX_{1}": "flux", "FLUX_IVAR_{1}": "ivar", "FIBERFLUX_{1}": "flux"}, "grz"),
    ({"{0}": "flux", "{0}_err": "sigma"}, HUBBLE),
    ({"{1}_CIRC1": "flux", "{1}_CIRC1_e": "sigma"}, HUBBLE),
    ({"f_{1}": "flux", "e_{1}": "sigma", "w_{1}": "dust"}, HUBBLE),
    ({"ACS_{1}_FLUX": "flux", "ACS_{1}_FLUXERR": "sigma", "ACS_{1}_WEIGHT": "ivar"}, HUBBLE),
    ({"col{0}1": "mag", "col{0}2": "err"}, "12345"),
]


@pytest.mark.parametrize(("names", "bands"), HEADERS, ids=lambda case: "".join(case)[:30])
def test_values_and_errors_are_paired(inspected, names, bands):
    _, sample = inspected(names, bands, zpec=GALAXIES.redshift)
    expected = [[name.format(band, band.upper()) for name in [*names][:2]] for band in bands]
    assert list(sample["bands"].values()) == expected
    assert sample["photometry"] == ("flux" if next(iter(names.values())) == "flux" else "magnitude")
    assert sample["redshift"] == "zpec"


def test_the_error_of_the_redshift_is_no_bands(inspected):
    error = 1e-4 * (1 + GALAXIES.redshift)
    _, sample = inspected({"modelMag_{0}": "mag"}, zErr=error, z=GALAXIES.redshift)
    assert sample["bands"]["z"] == ["modelMag_z"] and sample["redshift"] == "z"


def test_it_says_what_it_left_out(inspected):
    names = {"mag_{0}": "mag", "err_{0}": "err", "mag_{0}-{2}": "colour", "absmag_{0}": "mag"}
    text, _ = inspected(names | {"psfMag_{0}": "mag"})
    for line in ("(colours): mag_u-g", "redshift): absmag_u", "psf magnitude columns): psfMag_u"):
        assert line in text


def test_transmissions_correct_the_fluxes(inspected, tmp_path):
    _, sample = inspected({"FLUX_{1}": "flux", "MW_TRANSMISSION_{1}": "passed"}, redshift=0.1)
    assert sample["extinction"]["g"] == "MW_TRANSMISSION_G"
    photometry = Photometry.from_config(Sample(**sample | {"redshift": "redshift"}))
    found = photometry.measure(read(tmp_path / "a.parquet")).value[1]
    assert found == pytest.approx(column("flux", 1) / column("passed", 1), rel=1e-5)


def test_limits_are_listed_as_undetected(inspected):
    seen = GALAXIES.index >= 30
    limited = {"u": GALAXIES.mag_0.where(seen, 23.0095), "eu": GALAXIES.err_0.where(seen)}
    assert inspected({"{0}": "mag", "e{0}": "err"}, **limited)[1]["undetected"] == [99, 23.0095]


def test_filters_are_set_where_they_can_be_used(inspected):
    assert inspected({"mag_{0}_lsst": "mag"})[1]["filters"]["g"].startswith("lsst")
    assert "filters" not in inspected({"mag_{0}": "mag"})[1]
    text, sample = inspected({"flux_{0}_lsst": "flux"})
    assert "filters" not in sample and "they need the `unit`" in text
    assert {"filters", "unit"} <= inspected({"flux_{0}_lsst_nJy": "flux"})[1].keys()


def test_stars_are_noticed(inspected):
    star = GALAXIES.index < 60
    redshift = GALAXIES.redshift.where(~star, np.linspace(-3e-4, 3e-4, 300))
    text, _ = inspected({"mag_{0}": "mag"}, redshift=redshift)
    assert "20% of the redshifts are near 0" in text and "Set `classify`" in text
    kinds = np.where(star, "Star", "Galaxy")
    assert inspected({"mag_{0}": "mag"}, redshift=redshift, kind=kinds)[1]["classify"] == "kind"


def test_a_band_without_errors_stays_and_a_total_does_not(tmp_path, inspect):
    frame = GALAXIES.drop(columns="err_2").assign(mag_sum=GALAXIES.mag_1 - 1)
    frame.to_parquet(tmp_path / "a.parquet")
    bands = only_sample(inspect(tmp_path / "a.parquet")[1])["bands"]
    assert [len(pair) for pair in bands.values()] == [2, 2, 1, 2, 2]


PHOTOMETRY = GALAXIES[["id", "ra", "dec"]].assign(
    **{
        f"{kind}_{name}": column(kind, at)
        for at, name in enumerate("gri")
        for kind in ("mag", "err")
    }
)


def saved(tmp_path, **tables):
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    return [tmp_path / f"{name}.csv" for name in tables]


def spectra(ra, dec, flag, values):
    columns = {ra: GALAXIES.ra, dec: GALAXIES.dec, "Z": GALAXIES.redshift}
    return pd.DataFrame(columns | {flag: np.resize(values, 300)})


def test_lists_of_spectra_become_the_photometrys_spectroscopy(tmp_path, inspect):
    desi = spectra("TARGET_RA", "TARGET_DEC", "ZWARN", [0, 0, 4])
    by_id = GALAXIES[["id", "redshift"]]
    _, config = inspect(*saved(tmp_path, desi=desi, field=PHOTOMETRY, mine=by_id))
    sample = validate(config, "config.yaml").samples["field"]
    first, second = sample.spectroscopy.values()
    assert (first.position, first.cuts) == (("TARGET_RA", "TARGET_DEC"), ["ZWARN == 0"])
    assert (second.id, second.redshift) == ("id", "redshift")
    assert list(config["catalogues"]) == ["field"]
    samples.check("field", sample)


def test_a_quality_flag_of_unknown_meaning_stops_the_run(tmp_path, inspect):
    deep = spectra("RA", "DEC", "ZQUALITY", [1, 3, 4])
    text, config = inspect(*saved(tmp_path, field=PHOTOMETRY, deep=deep))
    assert "ZQUALITY has 1, 3, 4" in text
    with pytest.raises(annzplus.UserError, match="UNDECIDED"):
        samples.check("field", validate(config, "config.yaml").samples["field"])


def test_a_survey_becomes_a_catalogue_and_restates_columns_that_differ(tmp_path, inspect):
    other = PHOTOMETRY.rename(columns=lambda name: name.upper())
    known = PHOTOMETRY.assign(z_spec=GALAXIES.redshift)
    _, config = inspect(*saved(tmp_path, a=PHOTOMETRY, b=PHOTOMETRY, known=known, other=other))
    found = validate(config, "config.yaml")
    assert (list(found.samples), list(found.catalogues)) == (["known"], ["a", "other"])
    assert (len(found.catalogues["a"].path), found.catalogues["a"].bands) == (2, {})
    assert list(found.catalogues["other"].bands["g"]) == ["MAG_G", "ERR_G"]
    assert found.catalogues["other"].id == "ID"


@pytest.mark.parametrize(("known", "predicted"), [(30, True), (300, False)])
def test_a_field_with_few_spectra_gets_redshifts_itself(tmp_path, inspect, known, predicted):
    field = PHOTOMETRY.assign(z_spec=GALAXIES.redshift.where(GALAXIES.index < known, -1))
    assert ("catalogues" in inspect(*saved(tmp_path, field=field))[1]) == predicted
