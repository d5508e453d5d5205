"""A catalogue's report, and the sums that it is made from."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import annzplus
from annzplus.arrays import packed
from annzplus.report.catalogue import page
from annzplus.report.drawing import draw
from annzplus.report.figures.catalogues import pixels
from annzplus.survey import overview
from benchmarks import mock
from tests.report.conftest import MARKUP, browser, words  # noqa: F401
from tests.templates.conftest import FILTERS, simulate

STORED = Path(__file__).parents[1] / "model" / "stored"


@pytest.fixture
def figures(monkeypatch):
    """The figures by name, as they are drawn but not rendered."""
    drawn = {}

    def render(figure, formats):
        drawn[figure.name] = draw(figure)
        return [b""]

    monkeypatch.setattr(page, "render", render)
    return drawn


def survey(rows=1500, **changes):
    frame = mock.galaxies(rows, seed=1).to_pandas().assign(**changes)
    return pa.Table.from_pandas(frame)


def warnings(report):
    summary = report.read_text(encoding="utf-8").split("<header")[1].split("</header>")[0]
    return [html.unescape(text) for text in re.findall("<li>(.*)</li>", summary)]


def test_the_sums_are_those_of_the_predictions_for_any_shards(project, monkeypatch):
    monkeypatch.setattr(overview, "SUBSAMPLES", dict.fromkeys(overview.SUBSAMPLES, 100))
    monkeypatch.setattr(overview, "MOST_CELLS", 300)
    table = survey(mag_3=lambda rows: rows["mag_3"] + 3 * (rows.index % 5 == 0))
    # Rows with equal magnitudes have equal hashes, and something else must decide between them.
    twins = table.set_column(table.column_names.index("err_0"), "err_0", table["err_1"])
    project.add("a.parquet", table=pa.concat_tables([table, twins, twins]))
    found = []
    for rows in (5000, 650):
        project.run(shard_rows=rows, position=["ra", "dec"], keep=["mag_3", "mag_4", "ra", "dec"])
        found.append(sums := project.jobs().survey.overview())
        sums.subsamples = {name: sums.rows(name) for name in sums.subsamples}
    np.testing.assert_equal(*map(packed, found))

    rows = project.table().to_pandas()
    good = rows[rows["reliable"]]
    assert dict(sums.tallies["flags"].T) == rows["flags"].value_counts().to_dict()
    z_phot, _, reliable, counts = sums.histogram("magnitude")
    edges = np.arange(-1, 30) / 10
    ours = np.histogram(z_phot[reliable], edges, weights=counts[reliable])[0]
    np.testing.assert_equal(ours, np.histogram(good["z_phot"], edges)[0])
    cells, side, (every, count, total) = sums.sky()
    means = good.groupby([(good["dec"] + 90) // side, good["ra"] // side])["z_phot"].mean()
    assert every.sum() == sums.known_rows == 4500 and 75 < len(every) <= 300
    assert list(zip(*cells[::-1, count > 0], strict=True)) == list(means.index)
    np.testing.assert_allclose(total[count > 0] / count[count > 0], means, atol=0.005)


def test_an_honest_survey_has_no_warning(project, figures):
    project.add("a.parquet", table=survey())
    assert warnings(project.report()) == []
    assert "For maps, give the catalogue position" in words(project.results)
    rows = project.table().to_pandas()
    assert f"Rows1,500 Reliable{rows['reliable'].mean():.1%}" in words(project.results)
    drawn = figures["photoz-specz"].axes[0].lines[0].get_xdata()
    np.testing.assert_equal(np.sort(drawn), np.sort(rows["z_spec"]))


def test_a_band_that_the_catalogue_lacks_is_no_warning(project, committees, figures):
    project.add("a.parquet", table=survey().drop_columns(["mag_0", "err_0"]))
    assert warnings(project.report(committee=str(committees["mixture"]), bands={"b0": None})) == []
    # Without the band that is measured best, another says how bright the rows are.
    assert figures["magnitudes"].axes[0].get_xlabel() == "b4 magnitude"
    project.add("a.parquet", table=survey().drop_columns(["mag_4", "err_4"]))
    assert not any("The band" in text for text in warnings(project.report(bands={"b4": None})))
    assert figures["magnitudes"].axes[0].get_xlabel() == "b3 magnitude"


def test_rows_that_are_not_reliable_are_told_apart_and_are_no_offset(project, figures):
    frame = survey(2000).to_pandas()
    magnitudes, errors = ([f"{kind}_{band}" for band in range(5)] for kind in ("mag", "err"))
    frame.loc[:599, magnitudes] += 7
    frame.loc[600:799, errors] *= 40
    frame.loc[800:899, magnitudes] = np.nan
    frame.loc[900:1199, magnitudes[:3]] = np.nan
    project.add("a.parquet", table=pa.Table.from_pandas(frame))
    (warning,) = warnings(project.report(check=False))
    assert re.match(
        r"6[01]% of the rows are not reliable: 30% fainter than the labels, 15% lacking bands .*"
        r", 10% noisier .* 5% without an estimate",
        warning,
    )


def test_a_wrong_zero_point_is_the_first_warning_in_a_browser(project, browser):  # noqa: F811
    project.add("a.parquet", table=survey(3000, mag_1=lambda rows: rows["mag_1"] + 0.1))
    committee = Path(project.catalogue["committee"]).read_bytes()
    Path(name := f"{MARKUP}.npz").write_bytes(committee)
    report = project.report(committee=name, position=["ra", "dec"], bins=[0.1, 0.5, 1])
    browser.get(report.resolve().as_uri())
    first = browser.find_element("css selector", "header li").text
    assert re.match(r"The band b1 is 0\.(09|10|11) mag fainter than in the training sample", first)
    assert name in browser.find_element("class name", "byline").text
    widths = browser.execute_script("return [...document.images].map(one => one.naturalWidth)")
    assert len(widths) == 5 and min(widths) > 0
    offsets = browser.find_element("tag name", "table")
    for _ in range(2):
        offsets.find_elements("tag name", "th")[1].click()
    assert offsets.find_element("tag name", "td").text == "b1"
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("rows", [0, 1])
def test_next_to_no_rows_have_a_page(project, figures, rows):
    project.add("a.parquet", table=survey(rows))
    project.report(position=["ra", "dec"])
    assert f"Rows{rows} " in words(project.results)
    assert "could not be compared" in words(project.results)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda p: str(p)[-24:])
def test_every_stored_committee_gives_a_page(project, figures, path):
    committee, rng = annzplus.load(path), np.random.default_rng(0)
    columns = {name: rng.normal(20, 0.3, 60) for name in committee.photometry.columns()}
    project.add("a.parquet", table=pa.table(columns))
    report = project.report(committee=str(path), check=False)
    assert "Rows60 " in words(project.results)
    for name in committee.classes:
        count = (project.table().to_pandas()["class_phot"] == name).sum()
        assert re.search(f'>{name}</td>\\s*<td data-value="{count}"', report.read_text())


def test_a_map_across_the_first_meridian_is_one_field():
    cells = np.array([[358, 359, 0, 1], [90, 90, 90, 91]])
    extent, (rows,) = pixels(cells, 1.0, np.array([[100, 200, 300, 400]]))
    assert extent == (-2, 2, 0, 2) and rows.tolist() == [[100, 200, 300, 0], [0, 0, 0, 400]]


@pytest.mark.slow
def test_with_filters_it_fits_zero_points_and_draws_masses(project, figures):
    from annzplus.templates.filters import load_curve

    flux, error, z = simulate({band: load_curve(name) for band, name in FILTERS.items()}, 2000)
    frame = pd.DataFrame({"redshift": z})
    for band, value, sigma in zip(FILTERS, flux, error, strict=True):
        frame[band], frame[f"e_{band}"] = value, sigma
    keys = {"photometry": "flux", "unit": "uJy", "filters": FILTERS, "seeds": [1, 2], "epochs": 10}
    bands = {band: [band, f"e_{band}"] for band in FILTERS}
    annzplus.fit(frame[:1000], redshift="redshift", bands=bands, cores=1, **keys).save("c.npz")
    frame[["g", "e_g"]] *= 10**-0.04
    project.add("a.parquet", table=pa.Table.from_pandas(frame[1000:]))
    report = project.report(committee="c.npz", properties=True)
    assert warnings(report)[0].startswith("The band g is 0.")
    numbers = re.findall('data-value="(.*?)"', report.read_text().split("<table>")[2])
    own, trained = np.array(numbers, float).reshape(-1, 2).T
    np.testing.assert_allclose(own - trained, 0.1 * np.eye(7)[1], atol=0.025)
    rows = project.table().to_pandas()
    masses = figures["masses"].axes[0].images[0]
    assert masses.get_array().sum() == pytest.approx(rows["reliable"].sum(), abs=5)
    assert masses.get_extent()[2] < rows["log_mass"].median() < masses.get_extent()[3]
