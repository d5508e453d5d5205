"""Every key with every other. Each run also gives n(z), and is judged against the sky's truths."""

from functools import cache

import numpy as np
import pytest

import annzplus
from annzplus.model.flags import TEMPLATES
from tests.combinations.sky import BANDS, FILTERS, KEYS, run, sky

EVERY = frozenset(KEYS)
QUICK = EVERY - {"filters"}
# Pairs of runs: with some keys, and without them. The run with every key holds all their pairs.
COMPARED = [
    pytest.param(QUICK, frozenset(), id="all but filters"),
    *(pytest.param(EVERY, EVERY - {key}, id=key, marks=pytest.mark.slow) for key in KEYS),
]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return cache(lambda keys: run(keys, tmp_path_factory.mktemp("sky")))


def check_redshifts(found):
    galaxies = found.galaxies[found.galaxies["reliable"]]
    assert len(galaxies) > 0.9 * len(found.galaxies)
    assert galaxies["dz"].quantile(0.68) < 0.05
    assert 0.6 < galaxies["z"].between(galaxies["z_low68"], galaxies["z_high68"]).mean() < 0.8
    assert galaxies["z"].between(galaxies["z_low95"], galaxies["z_high95"]).mean() > 0.91
    # Single members are a little worse than their committee, and must never look far better.
    assert found.held_out["sigma_68"] > 0.75 * galaxies["dz"].quantile(0.68)


def check_bins(found):
    for number, bin in enumerate(found.bins.itertuples()):
        rows = found.rows[(found.rows["bin"] == number) & (found.rows["kind"] != "STAR")]
        assert abs(bin.mean - np.average(rows["z"], weights=rows["w"])) < 3 * bin.mean_err < 0.15


def check_classes(found):
    rows = found.rows
    assert (rows["class_phot"] == rows["kind"]).mean() > 0.96
    assert (rows["bin"][rows["kind"] == "STAR"] >= 0).mean() < 0.03
    assert rows["dz"][rows["kind"] == "QSO"].median() < 0.05


def check_outputs(found):
    miss = (found.galaxies["mass_phot"] - found.galaxies["mass"]).abs()
    assert miss.quantile(0.68) < 0.13
    assert 0.58 < (miss < found.galaxies["mass_err"]).mean() < 0.78


@pytest.mark.parametrize(("keys", "fewer"), COMPARED)
def test_keys_are_right_together_and_spoil_nothing(result, keys, fewer):
    for own in (keys, fewer):
        check_redshifts(result(own))
        check_bins(result(own))
        if "classify" in own:
            check_classes(result(own))
        if "outputs" in own:
            check_outputs(result(own))
    # Small committees differ by a tenth from seed to seed.
    with_keys, without = (result(own).galaxies["dz"] for own in (keys, fewer))
    assert with_keys.quantile(0.68) < 1.2 * without.quantile(0.68)
    assert (with_keys > 0.15).mean() < (without > 0.15).mean() + 0.015


@pytest.mark.slow
def test_several_numbered_classes_of_galaxies_in_two_fields_with_near_redshifts_only():
    table = sky().assign(field=lambda rows: rows["field"] % 2)
    number = table["kind"].map({"GALAXY": 0, "QSO": 2, "STAR": 3})
    table["number"] = number.mask((number == 0) & (table["f_k"] > 3 * table["f_r"]), 1)
    known, survey = table[table["labelled"]].copy(), table[~table["labelled"]]
    known.loc[(known["kind"] == "GALAXY") & (known["z"] > 0.9), "z"] = np.nan
    keys = {"bands": BANDS, "photometry": "flux", "unit": "uJy", "filters": FILTERS}
    keys |= {"classify": "number", "galaxy_classes": [0, 1], "seeds": [1, 2], "epochs": 25}
    split = {"groups": "field", "ratio": [1, 1, 0]}
    found = annzplus.fit(known, redshift="z", split=split, target=survey, **keys).predict(survey)
    far = (survey["kind"] == "GALAXY") & (survey["z"] > 1.2)
    assert ((found["z_phot"] - survey["z"]).abs() > 0.15 * (1 + survey["z"]))[far].mean() < 0.05
    assert (found["flags"][far] == TEMPLATES).mean() > 0.9 and found["reliable"][far].mean() > 0.9
    assert (found["flags"][survey["kind"] == "QSO"] == 0).mean() > 0.9
    assert (found["class_phot"] == survey["number"]).mean() > 0.95
