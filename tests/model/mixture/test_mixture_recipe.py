import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.integrate import trapezoid

import annzplus
from annzplus.catalogue.sample import from_table
from annzplus.config.samples import Sample
from annzplus.errors import UserError
from annzplus.io.tables import to_arrow
from annzplus.model import folds
from annzplus.model.mixture import descent, distillation
from annzplus.model.splits import labelled_of
from benchmarks import mock
from benchmarks.intervals import coverage, shallower

QUICK = {"seeds": [1, 2], "epochs": 12, "hidden": [24, 24]}
COLUMNS = [
    "z_phot",
    "z_err",
    "z_mean",
    "z_median",
    "z_mode",
    "z_low68",
    "z_high68",
    "z_low95",
    "z_high95",
    "odds",
]


def galaxies(rows, bands=5, seed=0):
    """The simulated errors give the true magnitudes away, so these follow the measured ones."""
    table = mock.galaxies(rows, bands, seed).to_pandas()
    return table.assign(**{f"err_{b}": mock.error_at(table[f"mag_{b}"]) for b in range(bands)})


def fit(table, bands=5, **settings):
    return annzplus.fit(table, **(mock.sample(bands) | settings))


def measured(committee, table):
    return committee.photometry.measure(to_arrow(table))


def scatter(committee, table):
    dz = (committee.predict(table)["z_phot"] - table["redshift"]) / (1 + table["redshift"])
    return dz.abs().quantile(0.68)


def as_fluxes(table, unit):
    table = table.astype(float)
    for band in range(5):
        table[f"mag_{band}"] = unit * 10 ** (-0.4 * table[f"mag_{band}"])
        table[f"err_{band}"] *= table[f"mag_{band}"] * 0.4 * np.log(10)
    return table


@pytest.fixture(scope="module")
def committee():
    return fit(galaxies(3000), epochs=40)


@pytest.fixture(scope="module")
def fresh():
    return galaxies(6000, seed=1)


def test_fresh_galaxies_get_accurate_and_calibrated_densities():
    def scattered(table):
        """Real errors have tails. With normal ones, a logistic's 95% interval holds up to 97.3%."""
        noise = np.random.default_rng(len(table)).logistic(0, 0.01, len(table))
        return table.assign(redshift=(table["redshift"] + noise).clip(1e-3))

    committee, fresh = fit(scattered(galaxies(3000)), epochs=40), scattered(galaxies(6000, seed=1))
    predicted, truth = committee.predict(fresh), fresh["redshift"]
    assert scatter(committee, fresh) < 0.035
    for level, within in (("68", 0.03), ("95", 0.02)):
        inside = truth.between(predicted[f"z_low{level}"], predicted[f"z_high{level}"])
        assert inside.mean() == pytest.approx(int(level) / 100, abs=within)


@pytest.mark.parametrize("factor", [1.6, 2.5])
@pytest.mark.parametrize("bands", [range(5), [2]])
def test_intervals_hold_where_the_errors_are_larger(committee, fresh, factor, bands):
    columns = [(f"mag_{band}", f"err_{band}") for band in bands]
    inside_68, inside_95, flagged = coverage(committee, shallower(fresh, factor, columns))
    assert 64 < inside_68 < 72 and inside_95 > 93 and flagged < 25


def test_a_few_wrong_labels_cost_little(committee, fresh):
    table = galaxies(3000)
    table.loc[::20, "redshift"] = np.random.default_rng(0).uniform(0.01, 2, 150)
    assert scatter(fit(table, epochs=40), fresh) < 1.1 * scatter(committee, fresh)


def test_the_distilled_network_stands_for_the_members_even_outside_the_training_set(
    committee, fresh
):
    rows = measured(committee, fresh.assign(mag_0=fresh["mag_0"] + 0.5 * (fresh.index % 2)))
    estimator = committee.estimator
    ours, theirs = (one.estimate(rows).columns for one in (estimator, estimator.committee))
    miss = np.abs(ours["z_phot"] - theirs["z_phot"]) / theirs["z_err"]
    assert np.median(miss[::2]) < 0.1 and np.median(miss[1::2]) < 0.3
    assert np.median(ours["z_err"] / theirs["z_err"]) == pytest.approx(1, abs=0.05)


def test_a_student_that_disagrees_is_not_used(monkeypatch):
    monkeypatch.setattr(distillation, "RATE", 1e-9)
    committee = fit(galaxies(1500), **QUICK)
    assert "All members predict" in committee.notes[-1]
    assert len(committee.densities(measured(committee, galaxies(5))).share) == 2 * 8 + 1


def test_a_student_stops_early_only_if_it_is_close(monkeypatch):
    checks, descend = [], descent.fit

    def counted(*arguments, **keys):
        checks.append(len((trained := descend(*arguments, **keys))["curve"]))
        return trained

    monkeypatch.setattr(descent, "fit", counted)
    for close, stops in ((np.inf, True), (0, False)):
        monkeypatch.setattr(distillation, "CLOSE", close)
        fit(galaxies(1500), seeds=[1, 2], epochs=10)
        assert (checks[-1] == descent.EARLY_CHECK) == stops


def test_columns_agree_with_the_pdf(committee, fresh):
    grid = np.linspace(-0.2, 6, 6201)
    pdf, predicted = committee.pdf(fresh[:300], grid), committee.predict(fresh[:300])
    assert not pdf[:, grid < 0].any()
    np.testing.assert_allclose(trapezoid(pdf, grid), 1, atol=0.01)
    np.testing.assert_allclose(trapezoid(pdf * grid, grid), predicted["z_mean"], atol=2e-3)
    assert np.mean(np.abs(grid[pdf.argmax(axis=1)] - predicted["z_mode"]) < 2e-3) > 0.98


def test_two_peaks_are_recovered_and_z_phot_sits_on_one():
    def peaks(x):
        return 0.3 + 0.2 * x, 1.5 + 0.5 * x, 0.2 + 0.6 * x

    def photometry(x, rng):
        brightness = rng.uniform(20, 23, len(x))
        return pd.DataFrame({"g": brightness + x, "r": brightness, "i": brightness - 0.3 * x})

    rng = np.random.default_rng(0)
    x = rng.random(8000)
    low, high, chance = peaks(x)
    z = np.where(rng.random(len(x)) < chance, rng.normal(high, 0.08), rng.normal(low, 0.03))
    bands = {band: [band] for band in "gri"}
    committee = annzplus.fit(
        photometry(x, rng).assign(z=z), redshift="z", bands=bands, seeds=[1, 2, 3], epochs=40
    )
    x, grid = np.linspace(0.05, 0.95, 50), np.linspace(0, 3, 1501)
    table, (low, high, chance) = photometry(x, rng), peaks(x[:, None])
    truth = (1 - chance) * stats.norm.pdf(grid, low, 0.03) + chance * stats.norm.pdf(
        grid, high, 0.08
    )
    assert (trapezoid(np.abs(committee.pdf(table, grid) - truth), grid) / 2).mean() < 0.07
    z_phot = committee.predict(table)[["z_phot"]].to_numpy()
    assert np.minimum(np.abs(z_phot - low), np.abs(z_phot - high)).max() < 0.03


def test_a_rows_numbers_do_not_depend_on_the_rows_beside_it(committee, fresh):
    rng, table = np.random.default_rng(0), fresh.copy()
    for column, mark in (("mag_0", 99), ("mag_1", -99), ("mag_3", -99), ("err_2", np.nan)):
        table.loc[rng.random(len(table)) < 0.1, column] = mark
    grid = np.linspace(0, 2, 31)
    columns, pdf = committee.predict(table), committee.pdf(table, grid)
    for rows in (*([row] for row in range(20)), [7, 5000], rng.permutation(6000)[:5000], []):
        some = table.iloc[rows]
        pd.testing.assert_frame_equal(committee.predict(some), columns.iloc[rows], check_exact=True)
        np.testing.assert_array_equal(committee.pdf(some, grid), pdf[rows])


@pytest.mark.parametrize("mark", [99, -99])
@pytest.mark.parametrize("band", [0, 2, 4])
def test_a_band_that_training_never_lacked_can_be_lacking(committee, fresh, band, mark):
    table = fresh[:1500].assign(**{f"mag_{band}": mark})
    predicted = committee.predict(table)
    assert scatter(committee, table) < 0.1
    assert table["redshift"].between(predicted["z_low95"], predicted["z_high95"]).mean() > 0.85


@pytest.mark.parametrize("value", [-30, 0, 60, 1e30])
def test_absurd_photometry_still_gives_an_ordered_density(committee, fresh, value):
    for column in ("mag_1", "err_1"):
        predicted = committee.predict(fresh[:200].assign(**{column: value}), check=False)
        edges = predicted[["z_low95", "z_low68", "z_median", "z_high68", "z_high95"]].to_numpy()
        assert np.isfinite(predicted[COLUMNS].to_numpy()).all()
        assert (np.diff(edges, prepend=0) >= 0).all()


def test_the_unit_of_flux_does_not_matter(fresh):
    def redshifts(unit):
        table = as_fluxes(galaxies(1000), unit)
        committee = fit(table, photometry="flux", **QUICK)
        return committee.estimator.estimate(
            measured(committee, as_fluxes(fresh[:500], unit))
        ).columns["z_phot"]

    # Near nanojanskys and cgs. Powers of two leave the rounding the same.
    np.testing.assert_array_equal(redshifts(2.0**42), redshifts(2.0**-65))


def test_undetected_and_unobserved_are_told_apart():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(20, 0.5, (3000, 3)), columns=list("ugr"))
    kind = np.arange(3000) % 3
    table["u"] = np.choose(kind, [table["u"], 99, -99])
    table["z"] = rng.normal(0.5 + kind, 0.05)
    committee = annzplus.fit(table, redshift="z", bands={band: [band] for band in "ugr"}, **QUICK)
    assert (committee.predict(table)["z_phot"] - (0.5 + kind)).abs().quantile(0.95) < 0.1


def test_further_inputs_help_and_further_outputs_are_learnt():
    def extended(table):
        rng = np.random.default_rng(0)
        size = 1e6 * table["redshift"] * rng.normal(1, 0.01, len(table))
        colour = 100 * (table["mag_1"] - table["mag_3"]) + rng.normal(0, 5, len(table))
        return table.assign(size=size.mask(rng.random(len(table)) < 0.2), colour=colour)

    settings = QUICK | {"inputs": ["size"], "outputs": ["colour"], "epochs": 50}
    committee, table = fit(extended(galaxies(3000)), **settings), extended(galaxies(2000, seed=1))
    known = table["size"].notna()
    # The size gives the redshift to 1%, which is 0.0033 in this scatter at the median of z = 0.45.
    assert scatter(committee, table[known]) < 0.005 < scatter(committee, table[~known]) < 0.02
    predicted = committee.predict(table)
    miss = predicted["colour_phot"] - table["colour"]
    assert miss.std() < 7
    assert np.mean(miss.abs() < predicted["colour_err"]) == pytest.approx(0.68, abs=0.04)


def test_weights_decide_between_labels_that_disagree(fresh):
    table = galaxies(4000)
    false = np.arange(4000) % 4 > 0
    table = table.assign(redshift=table["redshift"] + false, w=np.where(false, 1e-3, 1.0))
    assert scatter(fit(table, weight="w", **(QUICK | {"epochs": 30})), fresh) < 0.06


@pytest.mark.parametrize(("rows", "bands", "seeds"), [(10, 3, 1), (12, 1, 6), (300, 200, 1)])
def test_extreme_shapes_train(rows, bands, seeds):
    committee = fit(galaxies(rows, bands), bands, seeds=list(range(seeds)), epochs=80)
    table = galaxies(300, bands, seed=1)
    assert np.isfinite(committee.predict(table)[COLUMNS].to_numpy()).all()
    assert scatter(committee, table) < (0.06 if rows == 300 else 0.5)


def test_out_of_fold_estimates_cover_every_row_and_come_from_the_member_that_held_it_out():
    table = galaxies(400)
    sample = Sample.model_validate(mock.sample() | {"path": "-", "split": {"ratio": [2, 1, 0]}})
    labelled = labelled_of(from_table(table, sample)[0], sample)
    committee = fit(table, epochs=30)
    rows, held = committee.held_out(labelled)
    assert rows.tolist() == list(range(400))
    assert np.mean(held.densities.cdf(labelled.redshift)) == pytest.approx(0.5, abs=0.02)
    fold = folds.among(folds.dealt(labelled).fold, len(folds.held_by(0, 6)))
    members = committee.members(labelled.measurements)
    for position in range(6):
        own = fold == folds.FIRST_OWN + position
        np.testing.assert_allclose(held.columns["z_phot"][own], members[position, own], atol=2e-3)


def test_300_rows_give_honest_intervals(fresh):
    predicted = fit(galaxies(300)).predict(fresh)
    assert (
        0.6 < fresh["redshift"].between(predicted["z_low68"], predicted["z_high68"]).mean() < 0.76
    )


def test_too_wide_a_layer_is_refused():
    with pytest.raises(UserError, match="at most 512 wide"):
        fit(galaxies(10), hidden=[513])


def test_jobs_import_neither_scipy_nor_pandas():
    code = (
        "import sys, annzplus.model.mixture.recipe\n"
        "print(*{'numba', 'scipy', 'pandas', 'pyarrow', 'pydantic'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()
