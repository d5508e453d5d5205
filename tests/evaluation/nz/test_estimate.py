from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import annzplus
from annzplus.errors import UserError
from annzplus.evaluation.nz.blend import Matched, SurveyBin
from annzplus.evaluation.nz.draws import patch_amplitudes
from annzplus.evaluation.nz.table import nz
from annzplus.model.sky_patches import sky_patches

EDGES = [0.2, 0.4, 0.6, 0.9]
STORED = Path(__file__).parents[2] / "model/stored/format-1"


def truth(found, survey):
    """The (2, bins) weighted means and widths of the true redshifts."""
    parts = [survey[found.bin == index] for index in range(len(found.nz))]
    means = [np.average(part.redshift, weights=part.w) for part in parts]
    return means, [np.sqrt(np.cov(part.redshift, aweights=part.w, ddof=0)) for part in parts]


def moments(z, curves):
    mean = np.trapezoid(curves * z, z)
    return mean, np.sqrt(np.trapezoid(curves * z**2, z) - mean**2)


@pytest.mark.parametrize("recipe", ["mixture", "annz+"])
def test_it_finds_the_weighted_means_and_widths(committees, survey, recipe):
    found = nz(committees[recipe], survey, bins=EDGES, weight="w")
    means, widths = truth(found, survey)
    table = found.means
    assert (abs(table["mean"] - means) < 3 * table.mean_err).all() and table.mean_err.max() < 0.02
    assert (abs(table.width - widths) < 3 * table.width_err).all() and table.width_err.max() < 0.04
    assert table.weight.tolist() == pytest.approx(survey.w.groupby(found.bin).sum()[1:], rel=1e-4)


def test_every_figure_comes_from_the_curves(committee, survey):
    found = nz(committee, survey, bins={"equal": 3}, weight="w", realisations=130)
    table, draws = found.means, found.realisations
    for curves in (found.nz, found.stacked, found.spectroscopic, draws):
        assert np.trapezoid(curves, found.z) == pytest.approx(1) and curves.min() >= 0
    assert table.weight.tolist() == pytest.approx([survey.w.sum() / 3] * 3, abs=1)
    stated = np.append(table["mean"], table.width)
    assert np.hstack(moments(found.z, found.nz)) == pytest.approx(stated)
    drawn = np.hstack(moments(found.z, draws))
    assert len(drawn) == 130 and drawn.mean(axis=0) == pytest.approx(stated, abs=1e-4)
    assert found.covariance == pytest.approx(np.cov(drawn.T), abs=1e-12)
    assert np.append(table.mean_err, table.width_err) == pytest.approx(drawn.std(axis=0, ddof=1))
    assert found.nz_err == pytest.approx(draws.std(axis=0, ddof=1))
    assert "cosmic variance" in found.notes[0] and not table.patches.any()


def test_the_stack_is_the_weighted_sum_of_the_densities(committee, survey):
    found = nz(committee, survey, bins=EDGES, weight="w")
    plain = (survey.w * (found.bin == 1)).to_numpy() @ committee.pdf(survey, found.z)
    plain /= np.trapezoid(plain, found.z)
    assert np.abs(np.cumsum(found.stacked[1] - plain)).max() * found.z[1] < 0.005


def test_the_same_rows_give_the_same_nz_however_they_are_chosen(committee, survey):
    rows = survey.assign(flags=survey.id % 3, w=survey.w.where(survey.id % 7 > 0))
    cut = nz(committee, rows, bins=EDGES, weight="w", cuts=["flags == 0", "flags_input > 0"])
    kept = (committee.predict(rows)["flags"] == 0) & (rows["flags"] > 0) & rows.w.notna()
    assert (cut.bin[~kept] == -1).all()
    filtered = nz(committee, rows[kept][::-1], bins=np.array(EDGES), weight=rows.w[kept][::-1])
    numbered = nz(committee, rows.assign(b=cut.bin), bins={"column": "b"}, weight="w")
    for other in (filtered, numbered):
        assert np.array_equal(other.realisations, cut.realisations)
    scaled = nz(committee, rows[kept], bins=EDGES, weight=rows.w[kept].to_numpy(float) * 3e-30)
    assert scaled.nz == pytest.approx(cut.nz, abs=1e-3)


def test_zero_points_move_the_bins_together_by_what_a_shift_would(committee, survey):
    plain, loose = (nz(committee, survey, bins=EDGES, zero_point_error=e) for e in (0, 0.05))
    before, changes = committee.predict(survey).z_mean, []
    for band in range(5):
        shifted = survey.assign(**{f"mag_{band}": survey[f"mag_{band}"] - 0.02})
        change = committee.predict(shifted, check=False).z_mean - before
        changes.append(change.groupby(plain.bin).mean()[1:] * 0.05 / 0.02)
    expected = np.transpose(changes) @ np.array(changes)
    added = (loose.covariance - plain.covariance)[:3, :3]
    assert added == pytest.approx(expected, abs=0.35 * expected.max())


def test_galaxies_that_no_spectra_reach_widen_the_errors(committee, survey):
    faint = survey.assign(**{f"mag_{band}": survey[f"mag_{band}"] + 3 for band in range(5)})
    near, far = (nz(committee, rows, bins=[0, 3], check=False).means for rows in (survey, faint))
    assert far.outside[0] > 0.5 and far.mean_err[0] > 5 * near.mean_err[0]


def test_empty_bins_lone_rows_and_no_rows(committee, survey):
    found = nz(committee, survey[:1], bins=[0, 6, 7], realisations=1)
    assert found.means.rows.tolist() == [1, 0] and found.realisations.shape[:2] == (1, 2)
    assert found.means.mean_err[0] > 0.005 and np.isnan(found.means["mean"][1])
    assert not found.nz[1].any() and not found.realisations[:, 1].any()
    assert not nz(committee, survey[:0], bins=EDGES).nz.any()
    weightless = nz(committee, survey[:50], bins=[0, 6], weight=np.zeros(50))
    assert weightless.means.rows[0] == 50 and not weightless.nz.any()


def test_a_committee_without_held_out_redshifts_states_no_errors(committee, survey):
    found = nz(replace(committee, held_out_redshifts=None), survey, bins=EDGES)
    assert found.nz == pytest.approx(found.stacked) and not found.spectroscopic.any()
    assert found.means.mean_err.isna().all() and "no errors" in found.notes[0]


@pytest.mark.parametrize("recipe", ["mixture", "annz"])
def test_a_committee_of_format_1_gives_an_nz(recipe):
    galaxies = pd.read_parquet(STORED / "galaxies.parquet")
    found = nz(STORED / f"{recipe}.npz", galaxies, bins={"equal": 2}, check=False)
    z_phot = annzplus.predict(STORED / f"{recipe}.npz", galaxies, check=False).z_phot
    expected = z_phot[found.bin >= 0].groupby(found.bin[found.bin >= 0]).mean()
    assert (abs(found.means["mean"] - expected) < found.means.width).all()
    assert (found.means.mean_err > 0).all() and found.spectroscopic.any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"bins": [0.4, 0.2]}, "must rise"),
        ({"bins": 5}, "bins"),
        ({"bins": None}, "bins"),
        ({"bins": {"equl": 5}}, "equal"),
        ({"bins": {"column": "ra"}}, "'ra' holds"),
        ({"weight": "dec"}, "'dec' holds -"),
        ({"weight": "ww"}, "'ww'"),
        ({"weight": [1, 2]}, "hold 40 numbers"),
        ({"cuts": "z_fot > 0"}, "z_fot"),
        ({"realisations": 0}, "realisations"),
        ({"realisations": 10_000, "bins": {"equal": 100}}, "at most 2,000"),
    ],
)
def test_a_mistake_is_named(committee, survey, keys, message):
    with pytest.raises(UserError, match=message):
        nz(committee, survey[:40], **{"bins": EDGES} | keys)


def test_too_many_realisations_of_a_columns_bins_are_refused(committee, survey):
    with pytest.raises(UserError, match="of 40 bins would take too much memory"):
        nz(committee, survey[:40].assign(b=range(40)), bins={"column": "b"}, realisations=10_000)


def test_fields_stay_whole_unless_they_are_too_few():
    rng = np.random.default_rng(0)
    field = np.arange(4000) % 4
    position = np.array([[0, 90, 93, 200], [0, 40, 40, -89]])[:, field] + rng.uniform(
        -0.5, 0.5, (2, 4000)
    )
    position[0] %= 360
    position[:, 0] = np.nan
    patch = sky_patches(position)
    assert patch[0] == -1 and len(set(zip(patch[1:], field[1:], strict=True))) == 4 == len(
        set(patch[1:])
    )
    assert np.bincount(sky_patches(position[:, field == 1])).min() > 50
    assert len(set(sky_patches(position[:, field == 1]))) == 12


@pytest.mark.parametrize("clustering", [0, 0.02])
def test_the_draws_have_the_variance_of_a_mean_over_fields(clustering):
    """2,000 spectra in 20 fields, with a scatter of 0.05 and an offset for each field."""
    rng, z, patch = np.random.default_rng(0), np.arange(200) / 200, np.arange(2000) % 20
    stack, weight, variances = np.exp(-0.5 * ((z - 0.5) / 0.05) ** 2), np.full(2000, 1 / 2000), []
    for _ in range(12):
        true = rng.normal(0.5 + clustering * rng.normal(size=20)[patch], 0.05)
        matched = Matched(np.arange(2000), weight, true, np.full(2000, 0.5), np.full(2000, 0.05))
        bin = SurveyBin(z, stack / stack.sum(), 0 * z, 0, 0, matched, 0 * z)
        by_patch = patch_amplitudes(patch, weight, [bin]) * rng.normal(size=(100, 20))
        resampled = rng.exponential(size=(100, 2000)) - 1
        variances.append(
            np.var(bin.realisations(resampled, by_patch[:, patch], np.zeros(100), rng) @ z)
        )
    assert np.mean(variances) == pytest.approx(0.05**2 / 2000 + clustering**2 / 20, rel=0.25)
