import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import annzplus
from annzplus.cli import main
from annzplus.interop.annz.commands import annz_test
from annzplus.model.flags import NO_ESTIMATE, OUTSIDE
from benchmarks import mock

BANDS = ["--bands", *(f"mag_{band},err_{band}" for band in range(4))]
TANH = ["--activation", "tanh"]
SMALL = {"recipe": "annz+", "hidden": [5], "seeds": [1, 2, 3], "max_iterations": 60}


@pytest.fixture
def committee(galaxies, folder):
    """A trained committee, saved as trained.npz and exported to wts/."""
    trained = annzplus.fit(galaxies, **mock.sample(4), **SMALL, split="split")
    trained.save("trained.npz")
    assert main(["export", "trained.npz", "wts"]) == 0
    return trained


def imported(*options):
    weights = [f"wts/tanh.{seed}.wts" for seed in SMALL["seeds"]]
    assert main(["import", "new.npz", *weights, *BANDS, *options]) == 0
    return annzplus.load("new.npz")


def test_the_authors_networks_run_on_their_catalogue(shared):
    legacy = shared / "legacy"
    weights = map(str, legacy.glob("sigmoid.*.wts"))
    assert main(["import", "old.npz", *weights, "--activation", "sigmoid"]) == 0
    assert main(["predict", "old.npz", str(legacy / "sdss.ugriz.test"), "out.parquet"]) == 0
    found, expected = annzplus.read("out.parquet").to_pandas(), np.loadtxt(legacy / "sigmoid.out")
    np.testing.assert_allclose(found[["z_spec", "z_phot"]], expected[:, :2], rtol=0, atol=1e-5)
    np.testing.assert_allclose(found["z_err"], expected[:, 2], rtol=1e-4)
    assert np.mean(found["flags"] != 0) < 0.05


def test_exported_weights_give_the_committee_s_numbers(committee, galaxies, folder):
    expected = committee.predict(galaxies[galaxies["split"] == "test"])
    assert annz_test(["test", "out", *map(str, folder.glob("wts/*"))]) == 0
    np.testing.assert_allclose(np.loadtxt("out")[:, 1:], expected[["z_phot", "z_err"]], rtol=1e-5)
    again = imported("--id", "id", "--redshift", "redshift").predict(galaxies.loc[expected.index])
    columns = ["id", "z_phot", "z_err", "z_spec"]
    assert again[columns].equals(expected[columns])


def test_the_bounds_survive_an_export(committee, galaxies):
    committee.state["bounds"][0] = 0.4, 0.5
    committee.save("bounded.npz")
    assert main(["export", "bounded.npz", "bounded"]) == 0
    assert annz_test(["test", "out", "bounded/tanh.1.wts"]) == 0
    assert main(["import", "new.npz", "bounded/tanh.1.wts", *BANDS]) == 0
    for redshifts in (np.loadtxt("out")[:, 1], annzplus.predict("new.npz", galaxies)["z_phot"]):
        assert (redshifts.min(), redshifts.max()) == (0.4, 0.5)


def test_flags_and_gaps_from_the_weights_alone(committee, galaxies):
    rows = galaxies.iloc[[0] * 4].reset_index(drop=True)
    rows.loc[1, rows.columns.str.startswith("mag")] += 9
    rows.loc[2:, "mag_1"] = [99, -99]
    found = imported().predict(rows)
    assert found["flags"][:2].tolist() == [0, OUTSIDE]
    assert (found["flags"][2:] & NO_ESTIMATE).all()
    assert found["z_phot"].isna().tolist() == [False, False, True, True]
    assert found["novelty"].notna().all()


def test_the_training_catalogue_fills_gaps_and_sees_odd_colours(committee, galaxies):
    rows = galaxies.iloc[[0] * 3].reset_index(drop=True)
    rows.loc[1, "mag_1"] = -99
    rows.loc[2, "mag_2"] += 1.5
    found = imported("--train", "train").predict(rows)
    np.testing.assert_allclose(found["z_phot"], committee.predict(rows)["z_phot"], atol=1e-5)
    assert found["flags"][[0, 2]].tolist() == [0, OUTSIDE]
    assert imported().predict(rows)["flags"][2] == 0


def test_a_network_that_was_trained_on_99_is_given_99(random_member, galaxies):
    network, rows = random_member("a.wts", (4, 3, 1), 0), np.loadtxt("train")
    rows[:20, 0] = 99
    np.savetxt("train", rows)
    assert main(["import", "new.npz", "a.wts", *TANH, "--train", "train"]) == 0
    found = annzplus.load("new.npz").predict(annzplus.read("train"))
    np.testing.assert_allclose(found["z_phot"], network(rows[:, :4])[:, 0], atol=1e-5)


def test_further_inputs_and_outputs_may_stand_anywhere(random_member, galaxies):
    networks = [random_member(f"{n}.wts", (3, 2 + n, 2), n) for n in range(2)]
    options = ["--bands", "mag_2", "--inputs", "size", "--bands", "mag_0,err_0"]
    assert main(["import", "new.npz", "0.wts", "1.wts", *TANH, *options, "--outputs", "type"]) == 0
    galaxies["size"] = np.linspace(0, 80, len(galaxies))
    found = annzplus.load("new.npz").predict(galaxies)
    expected = sum(network(galaxies[["mag_2", "size", "mag_0"]].to_numpy()) for network in networks)
    np.testing.assert_allclose(found[["z_phot", "type_phot"]], expected / 2, atol=1e-5)


@pytest.mark.slow
def test_imported_networks_run_a_sharded_survey(committee, galaxies, folder):
    expected = imported("--id", "id").predict(galaxies)
    for part in (0, 1):
        annzplus.save(galaxies[450 * part :][:450], f"survey/{part}.fits")
    survey = {"path": "survey/*.fits", "committee": "new.npz", "bins": [0, 0.5, 2]}
    survey["pdf"] = {"zmax": 2, "points": 101}
    (folder / "config.yaml").write_text(json.dumps({"catalogues": {"old": survey}}))
    subprocess.run([sys.executable, "-m", "annzplus", "run", "config.yaml"], check=True)
    found = annzplus.read("results/catalogues/old/part-*.parquet").to_pandas()
    np.testing.assert_array_equal(found[["id", "z_phot"]], expected[["id", "z_phot"]])
    assert (folder / "results/catalogues/old/nz.csv").is_file()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["new.npz", "hand.wts"], "does not record an activation"),
        (["hand.wts", "hand.wts", *TANH], "must end in .npz"),
        (["new.npz", "hand.wts", "three.wts", *TANH], "three.wts has 3 inputs"),
        (["new.npz", "hand.wts", *TANH, "--bands", "g"], "name 1 columns"),
        (["new.npz", "hand.wts", *TANH, "--bands", "g", "g"], "named twice"),
        (["new.npz", "hand.wts", *TANH, "--inputs", "g", "r"], "at least one magnitude"),
        (["new.npz", "flux.wts", *TANH], "mean of 2000"),
    ],
)
def test_import_refuses(random_member, folder, capsys, words, message):
    random_member("three.wts", (3, 1), 0)
    (folder / "flux.wts").write_text((folder / "hand.wts").read_text().replace("0 20 ", "0 2e3 "))
    assert main(["import", *words]) == 1
    assert message in capsys.readouterr().err
    assert not (folder / "new.npz").exists()


def test_export_writes_over_no_other_network(committee, folder, capsys):
    assert main(["export", "trained.npz", "wts"]) == 0
    (folder / "wts/tanh.3.wts").write_text("another")
    for spelling in ("wts", "new/../wts"):
        assert main(["export", "trained.npz", spelling]) == 1
        assert "would be lost" in capsys.readouterr().err
    assert (folder / "wts/tanh.3.wts").read_text() == "another"


def test_export_refuses_what_the_format_cannot_hold(committee, galaxies, folder, capsys):
    replace(committee, photometry=replace(committee.photometry, kind="flux")).save("flux.npz")
    annzplus.fit(galaxies[:200], **mock.sample(4), seeds=[1], epochs=2).save("mixture.npz")
    for name in ("flux", "mixture"):
        assert main(["export", f"{name}.npz", name]) == 1
        assert "cannot" in capsys.readouterr().err
        assert not (folder / name).exists()


def test_a_column_s_name_stays_inside_its_comment(committee, folder):
    photometry = committee.photometry.renamed({"mag_0": "u\nN_INPUTS 9"})
    replace(committee, photometry=photometry).save("odd.npz")
    assert main(["export", "odd.npz", "odd"]) == 0
    assert annz_test(["test", "out", "odd/tanh.1.wts"]) == 0
