import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import annzplus
from annzplus.arrays import packed, unpacked
from annzplus.catalogue.measurements import UNDETECTED, UNOBSERVED
from annzplus.config.recipes import AnnzRecipe
from annzplus.config.samples import Sample
from annzplus.fitting import train_committee
from annzplus.model.adaptation.adaptation import Adaptation, fit_adaptation
from annzplus.model.adaptation.dimming import Conditions
from annzplus.model.dataset import Dataset
from annzplus.model.splits import dataset_of
from benchmarks import mock

QUICK = {
    "annz+": {"seeds": [1, 2, 3], "max_iterations": 30},
    "mixture": {"seeds": [1, 2], "epochs": 10, "hidden": [16]},
}


def label(measurements):
    rows = len(measurements)
    redshift = np.random.default_rng(0).uniform(0, 1, rows)
    return Dataset.of(measurements, redshift=redshift, outputs=np.ones((1, rows)))


def bright(rows):
    """Simulated galaxies, of which few are fainter than the survey's median."""
    table = mock.galaxies(rows)
    limit = np.random.default_rng(0).logistic(20, 0.25, rows)
    return table.filter(table["mag_3"].to_numpy() < limit)


def test_a_dimmed_row_scatters_by_the_targets_error(measured):
    rng = np.random.default_rng(0)
    depth = Conditions.fit(measured(rng.uniform(10, 100, (3, 2000)), 4.0, "flux"))
    source = measured(rng.normal(100, 2, (3, 20_000)), 2.0, "flux")
    seen = depth.observe(source, np.full(20_000, np.log(2)), np.ones(20_000, bool), rng)
    assert seen.error == pytest.approx(4)
    assert seen.value.mean(axis=1) == pytest.approx(50, abs=0.1)
    assert seen.value.std(axis=1) == pytest.approx(4, rel=0.02)


def test_a_magnitude_that_noise_takes_below_zero_flux_is_undetected(measured):
    rng = np.random.default_rng(0)
    value = rng.uniform(22, 25, (3, 2000))
    # The flux of magnitude 25 is one standard deviation.
    depth = Conditions.fit(measured(value, 1.0857 * 10 ** (0.4 * (value - 25))))
    source = measured(np.full((3, 10_000), 23.0), 0.001)
    seen = depth.observe(source, np.full(10_000, 2 / 1.0857), np.ones(10_000, bool), rng)
    assert np.mean(seen.state == UNDETECTED) == pytest.approx(0.1587, abs=0.01)
    assert np.array_equal(np.isnan(seen.value), seen.state == UNDETECTED)


def test_a_target_like_the_training_set_needs_nothing(simulated):
    assert fit_adaptation(label(simulated(3000)), simulated(3000, seed=1)) is None


@pytest.mark.parametrize("errors", [True, False])
def test_drawn_rows_move_towards_a_fainter_target(simulated, errors):
    rows, target = simulated(6000), simulated(4000, seed=1)
    if not errors:
        rows.error[:], target.error[:] = np.nan, np.nan
    rng = np.random.default_rng(0)
    labelled = label(rows.take(rows.value[3] < rng.logistic(20, 0.4, 6000)))
    adaptation = unpacked(Adaptation, packed(fit_adaptation(labelled, target)))
    drawn, fading = adaptation.draw(replace(labelled, weight=adaptation.weight), rng)

    def gap(rows):
        return target.value[3].mean() - np.average(rows.measurements.value[3], weights=rows.weight)

    assert abs(gap(drawn)) < gap(labelled) / 2
    assert np.array_equal(drawn.redshift, labelled.redshift)
    assert (fading > 0).any() and np.isnan(drawn.outputs[0, fading > 0]).all()


def test_a_shallower_target_lends_its_noise_and_a_patchy_one_its_gaps(simulated):
    labelled, target = label(simulated(3000)), simulated(3000, seed=1)
    noisy = fit_adaptation(labelled, replace(target, error=3 * target.error)).renoise(labelled)
    growth = noisy.measurements.error / labelled.measurements.error
    assert np.nanmedian(growth) == pytest.approx(3, rel=0.1)
    target.value[0, :1200], target.error[0, :1200], target.state[0, :1200] = (
        np.nan,
        np.nan,
        UNOBSERVED,
    )
    patchy = fit_adaptation(labelled, target).renoise(labelled).measurements
    assert (patchy.state == UNOBSERVED).mean(axis=1) == pytest.approx([0.4, 0, 0, 0, 0], abs=0.04)
    assert patchy.value[1:] == pytest.approx(labelled.measurements.value[1:])


@pytest.mark.parametrize("recipe", QUICK)
def test_the_targets_photometry_counts_and_its_redshifts_do_not(recipe):
    spectra, target = bright(3000), mock.galaxies(1500, seed=1)

    def predictions(table):
        keys = mock.sample() | QUICK[recipe]
        return annzplus.fit(spectra, recipe=recipe, target=table, **keys).predict(target)

    column = target.column_names.index("redshift")
    scrambled = target.set_column(column, "redshift", pa.array(np.linspace(5, 0, 1500)))
    adapted = predictions(target)
    assert adapted.equals(predictions(scrambled))
    assert np.array_equal(adapted["flags"] == 1, adapted["novelty"] > 2)
    faint = target["mag_3"].to_numpy() > 22
    assert adapted["flags"][faint].mean() > 0.8 > 0.2 > adapted["flags"][~faint].median()


def unleaked(table):
    """The simulated errors follow the true magnitudes, and these follow the measured ones."""
    table = table.to_pandas()
    return table.assign(**{f"err_{b}": mock.error_at(table[f"mag_{b}"]) for b in range(5)})


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("annz+", {"hidden": [2], "max_iterations": 150}),
        ("mixture", {"seeds": [1, 2], "epochs": 60}),
    ],
)
def test_adapting_improves_the_redshifts_of_a_fainter_target(recipe, settings):
    spectra, target = unleaked(bright(4000)), unleaked(mock.galaxies(3000, seed=1))

    def error(**keys):
        found = annzplus.fit(spectra, recipe=recipe, **mock.sample(), **settings, **keys)
        found = found.predict(target[target["mag_3"] > 21], check=False)
        return ((found["z_phot"] - found["z_spec"]) / (1 + found["z_spec"])).abs().mean()

    assert error(target=target) < 0.97 * error()


def test_adapting_improves_the_redshifts_of_a_target_that_lacks_two_bands():
    spectra, target = (unleaked(mock.galaxies(2000, seed=seed)) for seed in (0, 1))
    target.loc[target.index % 5 > 0, ["mag_1", "mag_2"]] = -99

    def error(**keys):
        found = annzplus.fit(spectra, **mock.sample(), seeds=[1, 2], epochs=40, **keys)
        return (found.predict(target)["z_phot"] - target["redshift"]).abs().mean()

    assert error(target=target) < 0.95 * error()


def test_densities_widen_outside_the_training_set():
    committee = annzplus.fit(bright(3000), **mock.sample(), **QUICK["mixture"])
    rows = committee.photometry.measure(mock.galaxies(1000, seed=1))
    estimates, unwidened = committee.estimate(rows), committee.estimator.estimate(rows)
    growth = unwidened.densities.rate[0] / estimates.densities.rate[0]
    novelty, grid = estimates.columns["novelty"], np.linspace(0, 2, 20)
    assert (growth[novelty < 1.5] == 1).all() and growth[novelty > 2.5].min() > 1.5
    assert np.mean((estimates.columns["z_err"] > unwidened.columns["z_err"])[novelty > 2]) > 0.9
    assert np.array_equal(committee.densities(rows).pdf(grid), estimates.densities.pdf(grid))


def test_simulated_rows_fill_a_gap_but_do_not_vouch_for_it():
    real, sample = bright(3000), Sample.model_validate(mock.sample() | {"path": "-"})
    both = dataset_of(pa.concat_tables([real, mock.galaxies(2000, seed=2)]), sample)
    simulated = both.row >= len(real)
    both = replace(both, simulated=simulated, split=both.row < 500, weight=1 - 0.7 * simulated)
    survey = mock.galaxies(1500, seed=1)
    survey = survey.filter(survey["mag_3"].to_numpy() > 21.5)
    settings = AnnzRecipe(recipe="annz+", seeds=[1], max_iterations=150)

    def predictions(rows):
        return train_committee(rows, sample, settings).predict(survey)

    filled, plain = predictions(both), predictions(both.take(~both.simulated))
    misses = [(found["z_phot"] - found["z_spec"]).abs().mean() for found in (filled, plain)]
    assert misses[0] < 0.8 * misses[1]
    assert filled["novelty"].equals(plain["novelty"])


@pytest.mark.parametrize("recipe", QUICK)
@pytest.mark.parametrize(
    ("rows", "bands", "blank"),
    [(24, 3, ()), (400, 60, ()), (400, 5, ("mag_0", "err_0")), (400, 5, ("err_1", "dec"))],
)
def test_awkward_catalogues_adapt_without_a_warning(recipe, rows, bands, blank):
    spectra = mock.galaxies(2 * rows, bands).to_pandas().nsmallest(rows, "mag_2")
    target = mock.galaxies(rows, bands, seed=1).to_pandas().assign(**dict.fromkeys(blank, np.nan))
    keys = (
        mock.sample(bands) | QUICK[recipe] | {"inputs": ["dec"], "outputs": ["ra"], "check": False}
    )
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        committee = annzplus.fit(spectra, recipe=recipe, target=target, weight="mag_1", **keys)
    assert np.isfinite(committee.predict(target, check=False)[["z_phot", "ra_phot"]]).all(axis=None)
