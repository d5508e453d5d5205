"""One committee with templates, on simulated galaxies whose masses are known."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table
from scipy import stats
from scipy.integrate import cumulative_trapezoid

import annzplus
from annzplus import UserError
from annzplus.cli import main
from annzplus.model import tables
from annzplus.model.flags import NO_ESTIMATE, NO_MODEL, NO_REDSHIFT
from annzplus.model.properties.fitter import Fitter
from annzplus.templates.filters import load_curve
from tests.templates.conftest import FILTERS, simulate_with_masses

BANDS = {band: [f"f_{band}", f"e_{band}"] for band in FILTERS}
FLUXES, ERRORS = map(list, zip(*BANDS.values(), strict=True))
CURVES = {band: load_curve(name) for band, name in FILTERS.items()}
KEYS = {"bands": BANDS, "photometry": "flux", "unit": "uJy", "id": "id", "redshift": "z"}
KEYS |= {"seeds": [1], "epochs": 25}


@pytest.fixture(scope="module")
def sky():
    flux, error, z, log_mass = simulate_with_masses(CURVES, 5000)
    table = pd.DataFrame(np.vstack([flux, error]).T, columns=FLUXES + ERRORS)
    table = table.assign(z=z, true_mass=log_mass, id=10**12 + np.arange(len(z)))
    return table.sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(scope="module")
def survey(sky):
    return sky[1500:].reset_index(drop=True)


@pytest.fixture(scope="module")
def file(sky, tmp_path_factory):
    path = tmp_path_factory.mktemp("properties") / "committee.npz"
    annzplus.fit(sky[:1500], filters=FILTERS, **KEYS).save(path)
    return path


@pytest.fixture(scope="module")
def committee(file):
    return annzplus.load(file)


@pytest.fixture(scope="module")
def awkward(survey):
    """With gaps, missing errors, non-detections, an empty row and redshifts that are not known."""
    rows = survey[:300].copy()
    rows.loc[::7, "f_g"], rows.loc[::5, "e_r"], rows.loc[::3, "z"] = np.nan, np.nan, -99
    rows.loc[::11, ["f_u", "e_u"]] = 0, np.nan
    rows.loc[4, FLUXES] = np.nan
    return rows


@pytest.mark.parametrize("redshift", ["z", None])
def test_masses_come_back_and_their_intervals_hold(committee, survey, redshift):
    found, truth = committee.properties(survey, redshift), survey["true_mass"]
    miss = found["log_mass"] - truth
    assert abs(miss.median()) < 0.06
    assert stats.median_abs_deviation(miss, scale="normal") < 0.13
    assert 0.55 < truth.between(found["log_mass_low68"], found["log_mass_high68"]).mean() < 0.8
    assert (found["flags"] & NO_MODEL > 0).mean() < 0.03


def test_the_draws_redshifts_follow_the_density(committee, survey):
    rows, grid = survey[:10], np.linspace(0, 12, 24_001)
    drawn = committee.draw(rows, 2000)
    assert list(drawn) == ["id", "redshift", "log_mass", "log_sfr", "av"]
    below = cumulative_trapezoid(committee.pdf(rows, grid), grid, initial=0)
    for id, cdf in zip(rows["id"], below, strict=True):
        levels = np.interp(drawn["redshift"][drawn["id"] == id], grid, cdf)
        assert stats.kstest(levels, "uniform").pvalue > 0.001


def test_the_draws_are_joint_and_agree_with_the_intervals(committee, survey):
    rows = survey[:300]
    drawn, found = committee.draw(rows, 200), committee.properties(rows)
    for name in ("log_mass", "log_sfr", "av"):
        values = drawn[name].to_numpy().reshape(len(rows), -1).T
        below = [
            (values < found[name + end].to_numpy()).mean() for end in ("_low68", "", "_high68")
        ]
        assert below == pytest.approx([0.16, 0.5, 0.84], abs=0.04)
    # The same light from further away takes more stars.
    offsets = drawn - drawn.groupby("id").transform("median")
    assert offsets["log_mass"][offsets["redshift"] < -0.2].median() < -0.1
    assert not drawn.equals(committee.draw(rows, 200, seed=1))


def test_a_mass_function_comes_back_within_its_errors(committee, survey):
    edges = [[0.3, 0.8, 1.5], np.arange(9.6, 11.7, 0.4)]
    truth = np.histogram2d(survey["z"], survey["true_mass"], edges)[0]
    drawn = committee.draw(survey, 20)[["redshift", "log_mass"]].to_numpy().reshape(-1, 20, 2)

    def chi2(offset):
        counts = np.array(
            [np.histogram2d(z, m + offset, edges)[0] for z, m in drawn.transpose(1, 2, 0)]
        )
        return (
            (counts.mean(axis=0) - truth) ** 2 / (counts.mean(axis=0) + counts.var(axis=0))
        ).sum()

    assert chi2(0) < stats.chi2.isf(0.01, truth.size) < min(chi2(-0.2), chi2(0.2))


def test_a_band_moved_to_the_rest_frame_needs_no_model(committee, survey, tmp_path):
    z = survey["z"][survey["z"].between(0.5, 1)].mode()[0]
    rows, curve = survey[survey["z"] == z], CURVES["i"]
    np.savetxt(tmp_path / "moved.txt", np.c_[curve.wavelength / (1 + z), curve.response])
    found = committee.properties(rows, "z", [tmp_path / "moved.txt", "bessell_U", "bessell_V"])
    modulus = FlatLambdaCDM(H0=70, Om0=0.3).distmod(z).value
    expected = 23.9 - 2.5 * np.log10(rows["f_i"]) - modulus + 2.5 * np.log10(1 + z)
    assert (found["abs_mag_moved"] - expected).abs().median() < 0.03
    colour = found["abs_mag_bessell_U"] - found["abs_mag_bessell_V"]
    assert (found["rest_u_v"] - colour).abs().median() < 0.01


def test_no_row_depends_on_another(committee, awkward):
    for call in (
        lambda rows: committee.properties(rows, "z", "sdss_r0", check=False),
        lambda rows: committee.draw(rows, 3, redshift="z", check=False),
    ):
        shuffled = awkward.sample(frac=1, random_state=1)
        parts = [call(shuffled[a:b]) for a, b in ((0, 0), (0, 1), (1, 38), (38, 300))]
        joined = pd.concat(parts).sort_values("id", kind="stable", ignore_index=True)
        whole = call(awkward).sort_values("id", kind="stable", ignore_index=True)
        pd.testing.assert_frame_equal(joined, whole, check_exact=True)


def test_rows_without_a_redshift_or_a_band_keep_their_places(committee, awkward):
    fixed, free = committee.properties(awkward, "z"), committee.properties(awkward)
    assert fixed[::3].equals(free[::3])
    assert (fixed["log_mass"][1::3] != free["log_mass"][1::3]).all()
    assert fixed["log_mass"].isna().tolist() == [row == 4 for row in range(300)]
    assert fixed["flags"][4] & NO_ESTIMATE
    assert fixed["bands_fitted"][[1, 4, 7]].tolist() == [7, 0, 6]


def test_a_band_that_the_catalogue_lacks(committee, survey):
    rows = survey[:500].drop(columns=BANDS["g"])
    found = committee.with_photometry(bands={"g": None}).properties(rows, "z")
    assert (found["bands_fitted"] == 6).all()
    assert (found["log_mass"] - rows["true_mass"]).abs().median() < 0.1


def test_a_bad_band_is_flagged_and_not_reliable(committee, survey):
    rows = survey[survey["f_r"] > 1][:200]
    spoilt = rows.assign(f_r=rows["f_r"] * 3, e_r=rows["e_r"] * 3)
    found = committee.properties(spoilt, check=False)
    flagged = found["flags"] & NO_MODEL > 0
    assert flagged.mean() > 0.95
    assert not found["reliable"][flagged].any()
    assert (found["flags"] & ~NO_MODEL).equals(committee.predict(spoilt, check=False)["flags"])


def test_likely_stars_get_a_chi2_and_no_properties(committee, survey):
    rows = committee.photometry.measure(tables.checked(committee, survey[:50]))
    estimates, fitter = committee.estimate(rows), Fitter(committee)
    estimates.columns["flags"][0] |= NO_REDSHIFT
    found = pd.DataFrame(fitter.added_to(estimates, rows).columns)
    assert (
        found[["log_mass", "av_high68", "rest_u_v"]].isna().sum(axis=1).tolist() == [3] + [0] * 49
    )
    assert found["chi2"].notna().all()
    assert np.isnan(fitter.draw(estimates, rows, None, 2, 0)["log_mass"][:2]).sum(
        axis=1
    ).tolist() == [2, 0]


def test_the_best_model_is_the_one_behind_chi2(committee, survey):
    row, fitter = survey[:1].assign(z=0.75), Fitter(committee)
    measured = committee.photometry.measure(tables.checked(committee, row, check=False))
    best, seen = fitter.best_model(measured, row["z"][0]), fitter.photometry(measured)
    found = committee.properties(row, "z", check=False)
    assert (best.chi2, best.log_mass) == pytest.approx((found["chi2"][0], found["log_mass"][0]))
    edges = np.append(best.wavelength, best.wavelength[-1] * 1.002) / 1.001
    through = [curve.shares(edges) @ best.spectrum for curve in fitter.state.curves]
    assert through * np.exp(fitter.state.parameters["zero_point"]) == pytest.approx(
        best.flux, rel=0.01
    )
    assert seen.flux[0] == pytest.approx(row[FLUXES].to_numpy()[0])


def test_the_command_writes_the_same_numbers_and_the_definitions(
    committee, file, awkward, tmp_path
):
    awkward.to_parquet(source := tmp_path / "in.parquet")
    words = ["predict", file, source, tmp_path / "out.fits", "--properties", "--at-redshift", "z"]
    for _ in range(2):
        assert not main([*map(str, words), "--rest-frame", "sdss_r0", "-q"])
    written, expected = (
        Table.read(tmp_path / "out.fits"),
        committee.properties(awkward, "z", "sdss_r0"),
    )
    for name in ("flags", "log_mass", "av_low68", "abs_mag_sdss_r0", "chi2"):
        np.testing.assert_array_equal(np.asarray(written[name]), expected[name])
    assert "Kroupa" in written.meta["imf"] and "H0 = 70" in written.meta["cosmology"]
    assert "fixed at z" in written.meta["properties_redshift"]


@pytest.mark.slow
def test_shards_write_the_same_numbers_and_bin_by_mass(committee, file, awkward, tmp_path):
    awkward.to_parquet(tmp_path / "in.parquet", row_group_size=150)
    catalogue = {"path": "in.parquet", "committee": str(file), "shard_rows": 150, "bins": [0, 9]}
    catalogue |= {"properties": {"redshift": "z_spec"}, "cuts": "log_mass > 10"}
    (tmp_path / "config.yaml").write_text(json.dumps({"catalogues": {"field": catalogue}}))
    command = [sys.executable, "-m", "annzplus", "run", "config.yaml", "--cores", "1"]
    subprocess.run(command, cwd=tmp_path, check=True)
    parts = sorted(tmp_path.glob("results/catalogues/field/part-*"))
    written = pd.concat(map(pd.read_parquet, parts), ignore_index=True)
    expected = committee.properties(awkward, "z")
    assert len(parts) == 2
    pd.testing.assert_frame_equal(written[list(expected)], expected, check_exact=True)
    assert (written["bin"] == 0).equals(expected["log_mass"] > 10)


def test_a_committee_that_cannot_give_them_says_why(committee, survey, root):
    stored = root / "tests/model/stored/format-2"
    galaxies = pd.read_parquet(stored / "galaxies.parquet")
    with pytest.raises(UserError, match=r"earlier format.*trained again"):
        annzplus.load(stored / "templates.npz").properties(galaxies)
    with pytest.raises(UserError, match="trained with `filters`"):
        annzplus.load(stored / "mixture.npz").draw(galaxies)


@pytest.mark.slow
def test_other_model_galaxies_than_were_fitted_are_refused(committee, survey):
    record = committee.template_record
    other = replace(record, state=replace(record.state, check=1.01 * record.state.check))
    with pytest.raises(UserError, match="does not make the model galaxies"):
        replace(committee, template_record=other).properties(survey)


@pytest.mark.parametrize(
    ("call", "keys", "message"),
    [
        ("properties", {"redshift": "zz"}, "no column 'zz'"),
        ("properties", {"redshift": [1.0]}, "name of a column"),
        ("properties", {"rest_frame": "sdss_rr"}, "rest_frame.*sdss_rr"),
        ("properties", {"rest_frame": "wise_w4"}, "beyond 6 µm"),
        ("properties", {"rest_frame": ["sdss_r0"] * 2}, "both make the column"),
        ("draw", {"draws": 0}, "`draws` must be"),
        ("draw", {"seed": 0.5}, "`seed` must be"),
    ],
)
def test_mistakes(committee, survey, call, keys, message):
    with pytest.raises(UserError, match=message):
        getattr(committee, call)(survey, **keys)
