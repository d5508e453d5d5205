import csv
import json
import re
import shutil
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from annzplus.arrays import load_record, save_record
from annzplus.config.root import validate
from annzplus.model.committee import load
from annzplus.model.dataset import Dataset
from annzplus.model.training import HeldOut
from annzplus.report import drawing, page
from annzplus.report.results import Run
from annzplus.steps import evaluate, report
from tests.report.conftest import words


def table(results, name):
    with open(results / f"{name}.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scaled_errors(results, sample, model):
    found = pq.read_table(results / "models" / sample / model / "predictions.parquet").to_pandas()
    return ((found.z_phot - found.z_spec) / (1 + found.z_spec)).to_numpy()


@pytest.fixture
def copy(study, tmp_path, monkeypatch):
    """Results to spoil, and a config of one sample. Figures are drawn, but not rendered."""
    monkeypatch.setattr(page, "render", lambda figure: (drawing.draw(figure), (b"", b""))[1])
    results = shutil.copytree(study.results, tmp_path / "results")
    config = {key: deepcopy(study.config[key]) for key in ("sweeps", "baseline")}
    config["samples"] = {"main": study.config["samples"]["main"]}
    config["models"] = {"plain": study.config["models"]["plain"]}
    return results, config


def rebuild(results, config):
    report.run(results / "report.html", results / "metrics.csv", given=config)


def test_metrics_are_those_of_the_predictions(study):
    rows = table(study.results, "metrics")
    assert [(row["sample"], row["model"]) for row in rows] == validate(study.config).pairs()
    for row in rows:
        path = study.results / "models" / row["sample"] / row["model"] / "metrics.json"
        found = json.loads(path.read_text())
        assert {name: str(value) for name, value in found.items()}.items() <= row.items()
        assert found["sigma_rms_low"] < found["sigma_rms"] < found["sigma_rms_high"]
        if row["sample"] != "untested":
            dz = scaled_errors(study.results, row["sample"], row["model"])
            assert found["sigma_rms"] == pytest.approx(np.sqrt(np.mean(dz**2)), rel=1e-6)
            assert found["outliers"] == pytest.approx(100 * np.mean(np.abs(dz) >= 0.15))


def test_the_summary_names_the_best_on_the_validation_rows_with_its_test_gain(study):
    valid = pq.read_table(study.results / "samples/main/valid.parquet")
    z_spec, widths = valid["redshift"].to_numpy(), {}
    for folder in (study.results / "models/main").iterdir():
        dz = (load(folder / "committee.npz").predict(valid).z_phot - z_spec) / (1 + z_spec)
        widths[folder.name] = np.ptp(np.quantile(dz, [0.159, 0.841]))
    rows = table(study.results, "tables/main-models")
    assert [row["model"] for row in rows] == sorted(widths, key=widths.get)
    assert f"main: {rows[0]['model']} " in words(study.results)[:300]
    row = next(row for row in rows if row["model"] != "plain")
    ours, plain = (scaled_errors(study.results, "main", name) for name in (row["model"], "plain"))
    gain = 100 - 100 * np.linalg.norm(ours) / np.linalg.norm(plain)
    assert float(row["sigma_rms_gain"]) == pytest.approx(gain, abs=1e-3)
    assert float(row["sigma_rms_gain_low"]) < gain < float(row["sigma_rms_gain_high"])


def test_without_test_rows_the_scores_are_out_of_fold(study):
    rows = {r["model"]: r for r in table(study.results, "metrics") if r["sample"] == "untested"}
    split = json.loads((study.results / "samples/untested/summary.json").read_text())["rows"]
    assert {row["scored_on"] for row in rows.values()} == {"out_of_fold"}
    assert int(rows["plain"]["rows"]) == split["valid"]
    # Two members hold out two fifths of all the labelled rows, and a little more.
    assert 0.4 < int(rows["mix"]["rows"]) / (split["train"] + split["valid"]) < 0.5
    assert "There are no test rows, so these scores are out-of-fold" in words(study.results)


@pytest.mark.parametrize("sample", ["main", "untested"])
def test_external_redshifts_line_up_with_their_rows(study, sample):
    rows = {row["estimator"]: row for row in table(study.results, f"tables/{sample}-rivals")}
    assert float(rows["oracle"]["rms"]) == pytest.approx(1e-4, rel=0.3)
    if sample == "main":
        assert float(rows["biased"]["sigma_rms"]) == pytest.approx(0.3)
        assert re.search(r"oracle beats \S+: its σ68 is 9", words(study.results))


def test_experiments_are_paired_with_the_unchanged_sample(study):
    rows = {
        (r["change"], r["scored_on"]): r for r in table(study.results, "tables/main-experiments")
    }
    assert float(rows["further inputs: size", "all"]["rms_gain_low"]) > 30
    assert float(rows["fewer labelled rows", "all"]["rms_gain_high"]) < 0
    # Rows without the further output are gone, so this one is paired by ID.
    assert abs(float(rows[f"further outputs: {study.formula}", "all"]["rms_gain"])) < 40
    faint = pq.read_table(study.results / "samples/main/test.parquet")["mag_3"].to_numpy() >= 20.5
    assert int(rows["trained on mag_3 < 20.5 only", "faint"]["rows"]) == faint.sum()


def test_a_further_output_is_scored_on_its_stated_error(study):
    folder = study.results / "models/main+outputs/plain"
    found = pq.read_table(folder / "predictions.parquet").to_pandas()
    truth = pq.read_table(study.results / "samples/main+outputs/test.parquet")[study.formula]
    inside = abs(found[f"{study.formula}_phot"] - truth.to_numpy()) <= found[f"{study.formula}_err"]
    (row,) = table(study.results, "tables/main+outputs-outputs")
    known = np.isfinite(truth.to_numpy())
    assert not known.all()
    assert float(row["coverage_68"]) == pytest.approx(100 * inside[known].mean())


def test_samples_of_the_same_galaxies_are_compared(study):
    (row,) = table(study.results, "tables/fewer_bands-against-main-by-model")
    assert float(row["sigma_68_gain_high"]) < 0


def test_cuts_placeholders_and_notes_are_shown(study):
    cuts = [(row["cut"], row["removed"]) for row in table(study.results, "tables/main-cuts")]
    assert cuts[1] == ("kind != '<script>'", "20")
    assert cuts[2][0] == "'-1 < redshift < 1.2"
    (placeholder,) = table(study.results, "tables/main-placeholders")
    assert (placeholder["column"], placeholder["value"]) == ("mag_0", "-999")
    assert "unobserved values were filled in" in words(study.results)


def test_names_stay_text(study):
    source = (study.results / "report.html").read_text(encoding="utf-8")
    assert study.markup in words(study.results)
    assert "<img src=x" not in source
    assert source.count("<script>") == 1
    assert table(study.results, "tables/main+outputs-outputs")[0]["output"] == "'" + study.formula


def test_every_figure_and_table_is_exported(study):
    source = (study.results / "report.html").read_text(encoding="utf-8")
    figures = list(study.results.glob("figures/*.pdf"))
    assert len(figures) == source.count("<img ") > 30
    assert all(figure.read_bytes().startswith(b"%PDF") for figure in figures)
    for suffix in ("csv", "tex"):
        assert len(list(study.results.glob(f"tables/*.{suffix}"))) == source.count("<table>")
    assert "Warning" not in (study.results / "logs/report.log").read_text()


def test_stale_exports_go_and_the_users_own_files_stay(copy):
    results, config = copy
    (results / "figures/mine.pdf").write_text("mine")
    rebuild(results, config)
    left = {path.name for path in [*results.glob("figures/*"), *results.glob("tables/*")]}
    assert {"mine.pdf", "main-photoz-specz.pdf", "main-best.tex"} <= left
    assert not [name for name in left if name.startswith(("untested", "main-rivals"))]


def diverge(results, config, model):
    folder, sample = results / "models/main" / model, results / "samples/main"
    committee = load(folder / "committee.npz")
    dead = replace(committee, diverged=committee.seeds, state={})
    dead.save(folder / "committee.npz")
    held = HeldOut(*dead.held_out(load_record(sample / "labelled.npz", Dataset)))
    save_record(folder / "held_out.npz", held)
    inputs = [folder / "committee.npz", folder / "held_out.npz"]
    inputs += [sample / "labelled.npz", sample / "test.parquet"]
    outputs = (folder / name for name in ("predictions.parquet", "metrics.json", "evaluation.npz"))
    evaluate.run(*inputs, *outputs, sample=validate(config).samples["main"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_models_that_diverged_are_reported_and_stop_nothing(copy):
    results, config = copy
    for model in ("plain", "s-sigmoid-4", "s-sigmoid-4x4", "s-sigmoid-8", "s-tanh-4x4"):
        diverge(results, config, model)
    found = json.loads((results / "models/main/plain/metrics.json").read_text())
    assert (found["sigma_68"], found["rows"], found["diverged"]) == (None, 0, 1)
    rebuild(results, config)
    assert "Every member of plain, s-sigmoid-4, " in words(results)
    assert [row["rank"] for row in table(results, "tables/main-models")] == ["1", "2", *[""] * 5]
    for model in ("s-tanh-4", "s-tanh-8"):
        diverge(results, config, model)
    rebuild(results, config)
    assert "main: no model gave redshifts" in words(results)


def test_a_config_without_samples_has_a_page(tmp_path, monkeypatch):
    config = validate({"catalogues": {"c": {"path": "c.fits", "committee": "c.npz"}}})
    run = Run(config.model_copy(update={"catalogues": {}}), tmp_path)
    page.write_report(run, tmp_path / "report.html")
    assert "no sample with known redshifts" in words(tmp_path)
    assert run.metrics_csv().startswith("sample,model,sigma_rms")


def test_the_page_links_to_the_report_of_each_catalogue(tmp_path):
    config = validate({"catalogues": {"dr 1": {"path": "c.fits", "committee": "c.npz"}}})
    page.write_report(Run(config, tmp_path), tmp_path / "report.html")
    assert '<a href="catalogues/dr%201/report.html">' in (tmp_path / "report.html").read_text()


def test_the_page_works_offline_in_a_browser(study, browser):
    address = (study.results / "report.html").as_uri()
    browser.get(address)
    models = browser.find_element("tag name", "table")

    def sort_by(heading):
        headings = models.find_elements("tag name", "th")
        index = [one.text for one in headings].index(heading)
        headings[index].click()
        cells = models.find_elements("css selector", f"td:nth-child({index + 1})")
        return [cell.text.split()[0] for cell in cells]

    rising = [float(text) for text in sort_by("σRMS")]
    assert rising == sorted(rising) and len(set(rising)) > 3
    assert [float(text) for text in sort_by("σRMS")] == rising[::-1]
    assert sort_by("Model")[:4] == ["plain", "s-sigmoid-4", "s-sigmoid-4x4", "s-sigmoid-8"]
    assert sort_by("Gain (%)")[-1] == sort_by("Gain (%)")[-1] == "–"

    widths = browser.execute_script("return [...document.images].map(one => one.naturalWidth)")
    assert len(widths) > 30 and min(widths) > 0
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    asked = {one["request"]["url"] for one in sent if one["documentURL"] == address}
    assert {url for url in asked if not url.startswith("data:")} == {address}


def test_rows_with_no_measured_band_are_reported(copy):
    results, config = copy
    path = results / "samples/main/summary.json"
    blank = {"no_measured_band": {"train": 30, "valid": 0, "test": 1}}
    path.write_text(json.dumps(json.loads(path.read_text()) | blank))
    rebuild(results, config)
    assert "No band is measured in 30 train rows and 1 test row. Such rows" in words(results)
