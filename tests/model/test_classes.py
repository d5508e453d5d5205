from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

import annzplus
from annzplus.model.class_shares import most_likely_change
from annzplus.model.classes import calibrate_classes
from annzplus.model.dataset import Dataset
from annzplus.model.roles import ClassRoles

BANDS = {band: [band] for band in "gri"}
NAMES = ["galaxy", "quasar", "star"]
CENTRES = np.array([[1.0, 0.5], [0.2, 0.1], [0.6, -0.1]])
SCATTER = 0.25
QUICK = {
    "mixture": {"seeds": [1, 2], "epochs": 30, "hidden": [24, 24]},
    "annz+": {"seeds": [1, 2, 3], "max_iterations": 80},
}


def objects(rows, shares=(0.6, 0.3, 0.1), seed=0):
    """Three normal clouds of colours, with the true class probabilities and mean redshifts."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=shares)
    colours, r = rng.normal(CENTRES[kind], SCATTER), rng.uniform(18, 21, rows)
    logs = stats.norm.logpdf(colours[:, None], CENTRES, SCATTER).sum(axis=2) + np.log(shares)
    means = np.array([0.3 + 0.1 * colours[:, 0], 2 + 0.5 * colours[:, 1], 0 * r])
    z = rng.normal(means[kind, np.arange(rows)], np.array([0.02, 0.1, 2e-4])[kind])
    table = pd.DataFrame({"g": r + colours[:, 0], "r": r, "i": r - colours[:, 1], "z": z})
    return table.assign(kind=np.array(NAMES)[kind]), softmax(logs, axis=1), means


def fit(table, recipe="mixture", **keys):
    keys = {"redshift": "z", "classify": "kind", "recipe": recipe} | QUICK[recipe] | keys
    return annzplus.fit(table, bands=BANDS, **keys)


def stated(predicted):
    return predicted[[f"p_{name}" for name in NAMES]].to_numpy()


@pytest.fixture(scope="module", params=QUICK)
def committee(request):
    return fit(objects(4000)[0], request.param)


def test_probabilities_are_the_true_ones_and_stars_are_flagged(committee):
    table, truth, _ = objects(2000, seed=1)
    predicted = committee.predict(table)
    np.testing.assert_allclose(stated(predicted).sum(axis=1), 1, atol=1e-5)
    assert np.abs(stated(predicted) - truth).mean() < 0.025
    assert predicted["class_phot"].tolist() == [NAMES[i] for i in stated(predicted).argmax(axis=1)]
    assert np.array_equal(predicted["flags"] & 4 > 0, predicted["p_star"] > 0.5)


def test_each_class_has_its_density_and_the_default_is_their_sum(committee):
    (table, truth, means), grid = objects(300, seed=1), np.linspace(0, 4, 4001)
    given = [committee.pdf(table, grid, given=name) for name in NAMES[:2]]
    for index, pdf in enumerate(given):
        likely = truth[:, index] > 0.3
        assert np.median(np.abs(grid[pdf.argmax(axis=1)] - means[index])[likely]) < 0.03
    shares = stated(committee.predict(table))[:, :2].T[:, :, None]
    summed = (shares * given).sum(axis=0) / shares.sum(axis=0)
    assert np.abs((committee.pdf(table, grid) - summed).cumsum(axis=1)).max() * grid[1] < 0.01
    with pytest.raises(annzplus.UserError, match=r"no density for a class 'star'.*galaxy, quasar"):
        committee.pdf(table, grid, given="star")


def test_the_file_keeps_the_classes(committee, tmp_path):
    committee.save(tmp_path / "c.npz")
    table = objects(50, seed=1)[0]
    assert annzplus.load(tmp_path / "c.npz").predict(table).equals(committee.predict(table))


@pytest.mark.parametrize("recipe", QUICK)
def test_without_redshifts_it_is_a_plain_classifier_of_integers_too(recipe):
    table, truth, _ = objects(3000)
    table = table.drop(columns="z").assign(kind=table["kind"].map(NAMES.index) * 10)
    committee = fit(table, recipe, redshift=None)
    predicted = committee.predict(table)
    assert "z_phot" not in predicted and not (predicted["flags"] & 4).any()
    assert set(predicted["class_phot"]) == {0, 10, 20}
    assert np.abs(predicted[["p_0", "p_10", "p_20"]].to_numpy() - truth).mean() < 0.025


def test_rows_may_lack_their_class_or_their_redshift_and_classes_may_be_many_and_rare():
    table, truth, _ = objects(4000)
    table.loc[table.index % 3 == 0, "z"] = np.nan
    table.loc[(table.index % 3 == 1) & (table["kind"] != "star"), "kind"] = None
    table.loc[2:53:3, "kind"] = [f"rare {n}" for n in range(18)]
    committee = fit(table)
    assert committee.classes_with_redshifts == NAMES[:2]
    assert np.abs(stated(committee.predict(table)) - truth).mean() < 0.04


@pytest.mark.parametrize("recipe", QUICK)
def test_probabilities_are_corrected_to_a_target_with_five_times_the_stars(recipe):
    target, truth, _ = objects(6000, shares=(0.35, 0.15, 0.5), seed=1)
    committee = fit(objects(6000)[0], recipe, target=target[list(BANDS)])
    assert not any("cannot vouch" in note for note in committee.notes)
    assert committee.class_shares.target[2] == pytest.approx(0.5, abs=0.05)
    assert np.abs(stated(committee.predict(target)) - truth).mean() < 0.035


def test_a_known_miscalibration_and_known_shares_are_recovered():
    table, truth, _ = objects(20_000)
    held = Dataset.of(
        table, classes=table["kind"].map(NAMES.index).to_numpy(), roles=ClassRoles(tuple(NAMES))
    )
    logits = (1.5 * np.log(truth) + [0.4, 0, -0.4]).T[None]
    assert np.abs(calibrate_classes(logits, held)(logits).T - truth).mean() < 0.005
    even = objects(20_000, shares=np.full(3, 1 / 3))[1].T * np.array([[0.6], [0.3], [0.1]])
    trained = np.array([0.6, 0.3, 0.1])
    found = trained * most_likely_change(even / even.sum(axis=0), trained[:, None], [20_000])
    assert found / found.sum() == pytest.approx(1 / 3, abs=0.015)


def test_labels_that_are_only_brighter_are_no_other_mix_of_classes():
    def sky(rows, seed):
        """Stars are bright, so they are far commoner among the labels."""
        table = objects(rows, shares=(0.4, 0.2, 0.4), seed=seed)[0]
        table[list(BANDS)] -= 1.5 * (table[["kind"]] == "star").to_numpy()
        return table

    labels, target = sky(12_000, 0).query("r < 19"), sky(6000, 1)
    committee = fit(labels, "annz+", target=target[list(BANDS)], check=False)
    found = committee.predict(held := target.query("r < 19"), check=False)
    assert found["p_star"].mean() == pytest.approx(np.mean(held["kind"] == "star"), abs=0.02)


@pytest.mark.parametrize("recipe", QUICK)
def test_redshifts_with_no_class_reach_beyond_the_classed_ones(recipe):
    table = objects(4000, shares=(0.7, 1e-9, 0.3))[0]
    table["z"] *= table["r"] - 17
    far = table["z"] > 0.9
    table.loc[far, "kind"] = None
    found = fit(table, recipe).predict(table[far & (table["r"] > 20.5)])
    assert np.median(found["z_phot"] / found["z_spec"]) == pytest.approx(1, abs=0.03)


def test_a_class_called_second_keeps_its_column(committee):
    table = objects(50, seed=1)[0]
    roles = replace(committee.roles, names=("first", "second", "third"))
    before, after = committee.predict(table), replace(committee, roles=roles).predict(table)
    np.testing.assert_array_equal(after["p_second"], before["p_quasar"])
    assert "class second" in str(after.attrs["annzplus"]["columns"]["p_second"])
    if committee.recipe == "mixture":
        np.testing.assert_array_equal(after["p_second_peak"], before["p_second"])


def test_a_bin_states_its_share_of_stars(committee):
    table = objects(6000, seed=1)[0]
    found = annzplus.nz(committee, table, bins=[0, 1, 4])
    true = [np.mean(table["kind"][found.bin == number] == "star") for number in range(2)]
    # Three standard deviations of the true share.
    assert min(true) > 0.02 and found.columns["stars"] == pytest.approx(true, abs=0.023)
    stated = committee.predict(table)["p_star"].groupby(found.bin).mean()[[0, 1]]
    assert found.columns["stars"] == pytest.approx(stated, abs=1e-4)
