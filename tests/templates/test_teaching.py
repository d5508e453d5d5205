import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import annzplus
from annzplus.model.flags import TEMPLATES
from annzplus.model.teaching.weights import fair_weights
from annzplus.templates.fit import TemplateFit


@pytest.fixture(scope="module")
def table(survey, filters):
    flux, error, z = survey
    columns = {f"f_{band}": values for band, values in zip(filters, flux, strict=True)}
    columns |= {f"e_{band}": values for band, values in zip(filters, error, strict=True)}
    return pd.DataFrame(columns | {"z": z})


@pytest.fixture(scope="module")
def keys(filters):
    bands = {band: [f"f_{band}", f"e_{band}"] for band in filters}
    return {"bands": bands, "filters": filters, "photometry": "flux", "unit": "uJy"}


def fit(rows, keys, **more):
    return annzplus.fit(rows, **keys | {"seeds": [1], "epochs": 25} | more)


def close(predicted, table):
    return np.mean(np.abs(predicted["z_phot"] - table["z"]) / (1 + table["z"]) < 0.1)


def test_labels_and_draws_add_up_to_a_fair_sample():
    # Of 1,000 near galaxies 600 have labels, and of 1,000 far ones none.
    share = np.repeat([0.6, 0], [400, 1000])[:, None]
    blank = np.empty(0)
    found = TemplateFit(
        rows=np.arange(1400),
        flux=blank,
        error=blank,
        redshifts=blank,
        chance=np.ones((1400, 1)),
        share=share,
        labelled_share=np.full(600, 0.6),
        instead=blank,
        density=np.array([1, 0]),
        summary={},
        templates=None,
        state=None,
    )
    drawn, labels = fair_weights(found, labels=100)
    assert drawn[:400].sum() + labels.sum() == pytest.approx(drawn[400:].sum())
    assert labels.sum() > 10 * drawn[:400].sum()


def test_simulated_galaxies_can_count_for_less_than_real_ones():
    found = TemplateFit(
        **dict.fromkeys(["error", "redshifts", "instead", "summary", "templates", "state"]),
        rows=np.arange(1100),
        flux=np.empty((3, 1000)),
        chance=np.ones((1100, 1)),
        share=np.zeros((1100, 1)),
        labelled_share=np.empty(0),
        density=np.array([1, 10]),
    )
    drawn, _ = fair_weights(found, labels=100, of_simulated=0.1)
    assert [drawn[:100].sum(), drawn[100:].sum()] == pytest.approx([50, 50])


def test_no_labels_at_all(table, keys, tmp_path):
    fit(table.drop(columns="z"), keys).save(tmp_path / "committee.npz")
    committee = annzplus.load(tmp_path / "committee.npz")
    predicted = committee.predict(table)
    assert close(predicted, table) > 0.9
    assert (predicted["flags"] == TEMPLATES).mean() > 0.95
    assert (predicted["flags"] > 0).all()
    assert committee.templates["template_share"] == 1


def test_near_labels_and_a_target(table, keys):
    near, far = table[table["z"] < 0.8][::2], table[table["z"] > 1]
    committee = fit(near, keys, redshift="z", target=table.drop(columns="z"))
    assert committee.templates["unlabelled"] == len(table) - len(near)
    predicted = committee.predict(far)
    assert close(predicted, far) > 0.85
    assert (predicted["flags"] == TEMPLATES).mean() > 0.9
    assert (committee.predict(near)["flags"] == 0).mean() > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(("labels", "target"), [(1, True), (5, True), (40, False)])
def test_a_handful_of_labels(table, keys, labels, target):
    more = {"target": table[labels:].drop(columns="z")} if target else {}
    assert close(fit(table[:labels], keys, redshift="z", **more).predict(table), table) > 0.85


@pytest.mark.slow
def test_magnitudes_without_errors_and_a_vega_band(table, filters):
    rows = pd.DataFrame({b: 23.9 - 2.5 * np.log10(table[f"f_{b}"].clip(0.02)) for b in filters})
    rows = rows.assign(k=rows["k"] - 1.83, other=rows["r"] + 0.3, size=rows["i"] ** 2)
    keys = {"bands": {band: band for band in [*filters, "other"]}, "filters": filters}
    committee = fit(rows, keys, vega=["k"], inputs=["size"])
    assert close(committee.predict(rows), table) > 0.85


@pytest.mark.slow
def test_with_classes_only_the_galaxies_density_is_taught(table, keys):
    stars = table[:300].assign(z=0.0, kind="star")
    for index, band in enumerate(keys["bands"]):
        stars[f"f_{band}"] = stars["f_i"] * 10 * 0.6**index
    near, far = table[table["z"] < 0.8].assign(kind="galaxy"), table[table["z"] > 1]
    rows = pd.concat([near, stars], ignore_index=True)
    target = pd.concat([far, stars.assign(f_u=stars["f_u"] * 1.01)]).drop(columns=["z", "kind"])
    committee = fit(rows, keys, redshift="z", classify="kind", target=target)
    assert close(committee.predict(far), far) > 0.85
    assert (committee.predict(stars)["p_star"] > 0.9).mean() > 0.95


@pytest.mark.slow
def test_the_workflow_gives_the_same_numbers(table, keys, tmp_path):
    rows = table.assign(z=table["z"].where(table.index < 100))
    rows.to_parquet(tmp_path / "rows.parquet")
    sample = keys | {"path": "rows.parquet", "redshift": "z", "split": {"ratio": [2, 1, 0]}}
    config = {"samples": {"s": sample}, "models": {"m": {"seeds": [1], "epochs": 25}}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    subprocess.run(
        [sys.executable, "-m", "annzplus", "run", "config.yaml"], cwd=tmp_path, check=True
    )
    theirs = annzplus.predict(tmp_path / "results/models/s/m/committee.npz", table)
    assert theirs["z_phot"].equals(fit(rows, keys, redshift="z").predict(table)["z_phot"])
