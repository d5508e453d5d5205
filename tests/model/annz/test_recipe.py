import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import annzplus
from benchmarks import mock

SAMPLE = mock.sample()


@pytest.fixture(scope="module")
def galaxies():
    return mock.galaxies(3000).to_pandas()


@pytest.fixture(scope="module")
def committee(galaxies):
    return annzplus.fit(galaxies, **SAMPLE, recipe="annz+", max_iterations=150)


def members(committee, table):
    return committee.members(committee.photometry.measure(pa.Table.from_pandas(table)))


def test_it_learns_the_redshifts(committee):
    fresh = mock.galaxies(1000, seed=1).to_pandas()
    found = committee.predict(fresh)
    assert (found.z_phot - fresh.redshift).std() < 0.4 * fresh.redshift.std()
    assert found.z_spec.equals(fresh.redshift.astype("f4").astype(float))


def test_the_estimate_is_the_members_mean_and_the_errors_add_in_quadrature(committee, galaxies):
    found, each = committee.predict(galaxies), members(committee, galaxies)
    np.testing.assert_allclose(found.z_phot, each.mean(axis=0))
    np.testing.assert_allclose(found.z_err_network, each.std(axis=0, ddof=1))
    np.testing.assert_allclose(found.z_err, np.hypot(found.z_err_noise, found.z_err_network))


def test_the_noise_error_agrees_with_a_monte_carlo_redraw(committee, galaxies):
    # The chain rule holds where the errors are small.
    precise = galaxies[galaxies.err_0 < 0.03].head(20).reset_index(drop=True)
    redrawn, rng = precise.loc[precise.index.repeat(2000)].copy(), np.random.default_rng(0)
    for value, error in SAMPLE["bands"].values():
        redrawn[value] = rng.normal(redrawn[value], redrawn[error])
    scatter = committee.predict(redrawn).z_phot.groupby(level=0).std()
    np.testing.assert_allclose(committee.predict(precise).z_err_noise, scatter, rtol=0.1)


@pytest.mark.parametrize("hidden", [[], [10, 10], [70, 33]])
def test_a_row_is_the_same_whatever_rows_come_with_it(galaxies, hidden):
    table = galaxies.copy()
    table.loc[::7, "mag_1"], table.loc[::11, "mag_3"] = -99, 99
    committee = annzplus.fit(table, **SAMPLE, recipe="annz+", hidden=hidden, max_iterations=5)
    whole = committee.predict(table)
    for rows in (slice(0, 1), slice(77, 78), slice(5, 1234), slice(None, None, -1)):
        pd.testing.assert_frame_equal(committee.predict(table[rows]), whole[rows], check_exact=True)


def test_two_members_give_no_network_error(galaxies):
    pair = annzplus.fit(galaxies, **SAMPLE, recipe="annz", seeds=[1, 2], max_iterations=5)
    assert pair.estimator.committee[0].network.activation == "sigmoid"
    assert (pair.predict(galaxies).z_err_network == 0).all()


def test_further_inputs_and_outputs(galaxies):
    table = galaxies.assign(
        size=1 / (1 + galaxies.redshift), colour=galaxies.mag_1 - galaxies.mag_3
    )
    keys = {"inputs": ["size"], "outputs": ["colour"], "seeds": [1], "max_iterations": 150}
    found = annzplus.fit(table, **SAMPLE, recipe="annz+", **keys).predict(table)
    assert np.median(abs(found.z_phot - table.redshift)) < 0.005
    assert np.median(abs(found.colour_phot - table.colour)) < 0.01
    np.testing.assert_allclose(
        found.colour_err.median(), np.hypot(table.err_1, table.err_3).median(), rtol=0.15
    )


def test_fluxes_give_the_same_redshifts_in_any_unit(galaxies):
    def redshifts(unit):
        table = galaxies.astype(float)
        for value, error in SAMPLE["bands"].values():
            table[value] = unit * 10 ** (-0.4 * (table[value] - 25))
            table[error] *= table[value] / 1.0857
        keys = {"photometry": "flux", "seeds": [1], "max_iterations": 80}
        committee = annzplus.fit(table, **SAMPLE, recipe="annz+", **keys)
        assert "asinh" in committee.notes[0]
        return committee.predict(table).z_phot

    assert (redshifts(1.0) - galaxies.redshift).std() < 0.4 * galaxies.redshift.std()
    np.testing.assert_allclose(redshifts(2.0**-100), redshifts(1.0))


def test_a_gap_widens_the_error_and_an_empty_row_is_flagged(committee, galaxies):
    table = galaxies.head(200).copy()
    table["mag_2"] = -99
    table.loc[0, [value for value, _ in SAMPLE["bands"].values()]] = np.nan
    found, before = committee.predict(table), committee.predict(galaxies.head(200))
    assert found["flags"][0] & 2 and found.z_phot.isna().tolist() == [True] + [False] * 199
    assert np.isnan(committee.pdf(table, [0.1, 0.2])).any(axis=1).sum() == 1
    assert found.z_err.median() > before.z_err.median()
    # The wider error is an honest measure of what the missing band changes.
    assert 0.6 < (abs(found.z_phot - before.z_phot) < found.z_err).mean() < 0.8


def test_broken_photometry_cannot_give_an_absurd_redshift(galaxies):
    keys = {"activation": "relu", "seeds": [1], "max_iterations": 80}
    committee = annzplus.fit(galaxies, **SAMPLE, recipe="annz+", **keys)
    broken = pd.concat([galaxies.head(9).assign(mag_2=m) for m in (5.0, 45.0)])
    assert committee.predict(broken).z_phot.abs().max() < 1.06 * galaxies.redshift.max()


def test_the_published_accuracy_on_annzs_own_example(shared):
    table = pd.read_parquet(shared / "benchmarks/sdss.parquet")
    test = table[table.split == "test"]
    keys = {"redshift": "redshift", "bands": {b: [f"mag_{b}", f"err_{b}"] for b in "ugriz"}}

    def errors(activation):
        committee = annzplus.fit(
            table, **keys, recipe="annz+", split="split", activation=activation
        )
        return (committee.predict(test).z_phot - test.redshift) / (1 + test.redshift)

    tanh = errors("tanh")
    assert np.sqrt(np.mean((tanh * (1 + test.redshift)) ** 2)) <= 0.0246
    assert np.ptp(np.quantile(tanh, [0.159, 0.841])) / 2 <= 0.0174
    for activation in ("sigmoid", "softplus", "relu", "leaky_relu", "silu", "mish"):
        assert np.sqrt(np.mean(errors(activation) ** 2) / np.mean(tanh**2)) <= 1.1, activation


def test_no_member_of_a_deep_narrow_relu_committee_stays_dead(galaxies):
    keys = {"activation": "relu", "hidden": [3] * 4, "seeds": list(range(8)), "max_iterations": 150}
    committee = annzplus.fit(galaxies.head(600), **SAMPLE, recipe="annz+", **keys)
    assert (members(committee, galaxies).std(axis=1) > 0.3 * galaxies.redshift.std()).all()
