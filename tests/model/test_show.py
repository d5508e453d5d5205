"""The figure of one galaxy, from Python and from the command."""

import io
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import annzplus
from annzplus.cli import main
from annzplus.model.show.figure import figure_of
from annzplus.model.show.galaxy import Bands, Galaxy, Solution

STORED = Path(__file__).parent / "stored/format-2"
MIXTURE, FILE = STORED / "mixture.npz", STORED / "galaxies.parquet"


@pytest.fixture(scope="module")
def rows():
    """The first has no detection in u, and the second was not observed in g."""
    return pd.read_parquet(FILE)


@pytest.fixture(scope="module")
def committee():
    return annzplus.load(MIXTURE)


def words(figure):
    return " | ".join(text.get_text() for text in figure.findobj(matplotlib.text.Text))


def points(ax, marker="o"):
    return next(line for line in ax.lines if line.get_marker() == marker).get_xydata().T


def test_it_shows_the_magnitudes_and_the_committee_s_density(committee, rows):
    row = rows[1:2]
    figure = committee.show(row, redshifts=[0.3])
    photometry, density = figure.axes
    band, magnitude = points(photometry)
    assert band.tolist() == [0, 2, 3, 4]
    np.testing.assert_allclose(magnitude, row[[f"mag_{b}" for b in "uriz"]].iloc[0], 1e-6)
    grid, pdf = density.lines[0].get_data()
    np.testing.assert_array_equal(pdf, committee.pdf(row, grid)[0])
    marked = [line.get_xdata()[0] for line in density.lines[1:]]
    z_phot = committee.predict(row)["z_phot"].item()
    np.testing.assert_allclose(marked, [z_phot, 0.3, row["z_spec"].item()])
    assert grid[-1] > 0.3 and "ID 9962" in words(figure)


@pytest.mark.filterwarnings("ignore:this committee's file")
@pytest.mark.parametrize(
    "path", sorted(STORED.parent.glob("format-[12]/*.npz")), ids=lambda p: p.parent.name + p.stem
)
def test_every_earlier_committee_is_drawn(path, rows):
    committee = annzplus.load(path)
    shown, found = words(committee.show(rows[:1])), committee.predict(rows[:1]).iloc[0]
    assert f"= {found.z_phot:.3f}" in shown or f"= {found.z_phot:.2f}" in shown
    assert "grey arrows: not detected" in shown
    assert not committee.classes or f"class {found.class_phot}" in shown


def test_an_earlier_committee_with_filters_asks_to_be_trained_again(rows):
    with pytest.warns(UserWarning, match="must be trained again"):
        annzplus.load(STORED / "templates.npz").show(rows[3:4])


def test_ids_stay_text_and_no_setting_changes(committee, rows):
    before = dict(matplotlib.rcParams)
    figure = committee.show(rows[3:4].assign(id=r"$\nonsense{$_1"))
    figure.savefig(io.BytesIO())
    assert r"ID $\nonsense{$_1" in words(figure)
    assert figure.canvas.manager is None and dict(matplotlib.rcParams) == before


def test_a_row_may_come_by_its_number(committee, rows):
    for row in (rows.iloc[3], Table.from_pandas(rows)[3]):
        assert "ID 9964 |" in words(committee.show(row))


def test_a_row_with_no_photometry_has_no_density(committee, rows):
    figure = committee.show(rows[:1].assign(**{f"mag_{b}": np.nan for b in "ugriz"}), check=False)
    assert len(figure.axes) == 1 and "no estimate" in words(figure)


@pytest.mark.parametrize(
    ("count", "redshifts", "message"),
    [(2, (), "has 2 rows"), (0, (), "has 0 rows"), (1, [-1], "above 0"), (1, "high", "numbers")],
)
def test_mistakes_are_named(committee, rows, count, redshifts, message):
    with pytest.raises(annzplus.UserError, match=message):
        committee.show(rows[3 : 3 + count], redshifts)


def test_faint_fluxes_are_limits_and_large_residuals_stay_in_view():
    centre = np.array([0.5, 1.0, 2.0, 3.0, 4.0])
    flux, error = np.array([-1.0, 1.0, 10.0, np.nan, 20.0]), np.array([1, 1, 1, np.nan, 1])
    bands = Bands("abcde", flux, error, "µJy", np.outer([0.9, 1, 1.1], centre))
    model = Solution(centre, 0 * centre + 9, 0 * centre + 9, np.r_[0, 1, 2, np.nan, 40], 5.0, 9.25)
    columns = {"flags": 16, "z_phot": 8.0, "z_err": 0.1, "z_spec": None}
    galaxy = Galaxy("7", bands, columns, np.r_[0, 8, 9], np.r_[0, 1, 0], [8.0], [model])
    figure = figure_of(galaxy)
    np.testing.assert_array_equal(points(figure.axes[0]), [[2, 4], [10, 20]])
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_xydata(), [[0.5, 2], [1, 3]])
    (x,), (y,) = points(residuals := figure.axes[-1], "^")
    assert x == 4 and 2 < y < residuals.get_ylim()[1]
    assert re.search(r"5\.0\$ in 4 bands.*9\.25.*", words(figure))
    assert "no model galaxy fits" in words(figure)


def pages(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def test_the_command_writes_a_page_for_each_row_of_an_id(rows, tmp_path):
    names = ["007", "7", "007", *map(str, range(100, 137))]
    rows.assign(name=names).rename(columns={"mag_u": "U"}).to_csv(file := tmp_path / "in.csv")
    output = tmp_path / "out.pdf"
    command = ["show", str(MIXTURE), str(file), "007", "100", "--output", str(output)]
    assert main([*command, "--id", "name", "--map", "mag_u=U"]) == 0
    assert pages(output) == 3 and b"/Type3" not in output.read_bytes()
    assert main(["show", str(MIXTURE), str(FILE), "9970", "-o", str(output)]) == 0
    assert pages(output) == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("9970 5", "has no '5' in its column 'id'"),
        ("9970 9971 -o a.png", "cannot hold 2 figures"),
        ("9970 -o a.txt", "ends in .pdf"),
        ("9970 -o paper.pdf", "add --overwrite"),
        ("9970 --redshift 99", "up to 15"),
    ],
)
def test_the_command_names_mistakes_and_writes_nothing(
    given, message, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("paper.pdf").write_text("mine")
    assert main(["show", str(MIXTURE), str(FILE), *given.split()]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_matplotlib_is_not_imported_before_it_draws():
    code = f"import annzplus, sys; annzplus.load({str(MIXTURE)!r}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "matplotlib" not in done.stdout


@pytest.fixture(scope="module")
def deep(root):
    table = annzplus.read(root / "resources/simulated_jwst.fits").to_pandas()
    names = [column.removeprefix("err_") for column in table if column.startswith("err_")]
    committee = annzplus.fit(
        table[:700],
        id="id",
        redshift="z_spec",
        photometry="flux",
        unit="uJy",
        bands={band: [f"flux_{band}", f"err_{band}"] for band in names},
        filters={b: f"acs_wfc_{b}" if b in names[:2] else f"jwst_{b}" for b in names},
        seeds=[1],
        epochs=20,
    )
    return committee, table


@pytest.mark.slow
def test_with_filters_each_solution_has_its_model(deep):
    committee, table = deep
    found = committee.predict(table)
    row = table.loc[[found["p_second"].idxmax()]].assign(flux_f606w=np.nan)
    own = committee.predict(row).iloc[0]
    figure = committee.show(row, redshifts=[0.3])
    labels = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    redshifts = [z for z in (own.z_phot, own.z_second, 0.3) if z > 0]
    for label, z in zip(labels, redshifts, strict=True):
        at, chi2, bands, mass = map(float, re.findall(r"(?<=[=n] )[\d.]+", label))
        expected = committee.properties(row.assign(z=z), redshift="z").iloc[0]
        np.testing.assert_allclose([at, bands, mass], [z, 8, expected.log_mass], atol=0.006)
        assert chi2 == pytest.approx(expected.chi2, abs=0.06)


@pytest.mark.slow
def test_the_spectrum_runs_through_a_bright_galaxy_s_fluxes(deep):
    committee, table = deep
    row = table.loc[[table.query("0.5 < true_z < 1")["flux_f444w"].idxmax()]]
    ax = committee.show(row).axes[0]
    wavelength, flux = points(ax)
    spectrum = max((line.get_xydata() for line in ax.lines), key=len)
    np.testing.assert_allclose(flux, row.filter(like="flux_").iloc[0], 1e-5)
    np.testing.assert_allclose(np.interp(wavelength, *spectrum.T)[3:], flux[3:], 0.25)
