import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest
from astropy.table import Table

import annzplus
from annzplus.cli import main
from benchmarks import mock


def predict(project, *words):
    return main(["predict", project.catalogue["committee"], *words])


@pytest.mark.parametrize("rows", [0, 1, 300])
@pytest.mark.parametrize("suffix", ["parquet", "fits", "csv"])
def test_each_format_holds_the_numbers_of_predict(project, capsys, rows, suffix):
    table = project.add("a.fits", rows)
    assert predict(project, "in/a.fits", f"z.{suffix}") == 0
    assert f"Wrote {rows} rows to z.{suffix}" in capsys.readouterr().out
    found, expected = annzplus.read(f"z.{suffix}").to_pandas(), project.committee.predict(table)
    found = found.astype(expected.dtypes)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_mapped_names_kept_columns_and_densities(project, capsys):
    table = mock.galaxies(80, seed=1)
    project.add("a.csv", table=table.rename_columns({"mag_0": "U", "id": "key", "redshift": "zs"}))
    words = "--map mag_0=U redshift=zs --id key --keep ra --pdf p.hdf5 --zmax 0.5 --points 51"
    assert predict(project, "in/a.csv", "z.parquet", *words.split()) == 0
    assert "cut off above zmax = 0.5" in capsys.readouterr().err
    expected = project.committee.predict(table).assign(ra=table["ra"].to_numpy())
    pd.testing.assert_frame_equal(pd.read_parquet("z.parquet"), expected, check_exact=True)
    with h5py.File("p.hdf5") as file:
        assert file["data/yvals"].shape == (80, 51)
        np.testing.assert_array_equal(file["ancil/id"], table["id"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in/a.csv in/a.csv", "would be replaced"),
        ("in/a.csv link.csv", "would be replaced"),
        ("in/a.csv new/../in/a.csv --overwrite", "would be replaced"),
        ("in/a.csv in", "is a folder"),
        ("in/a.csv z.txt", "must end in"),
        ("in/b.csv z.csv", "does not exist"),
        ("in/a.csv z.csv --map mag0=U", "Did you mean 'mag_0'"),
        ("in/a.csv z.csv --map mag_0", "expected TRAINED=YOURS"),
        ("in/a.csv z.csv --map mag_0=U", "has no column 'U' (bands.b0)"),
        ("in/a.csv z.csv --zmax 2", "no effect without --pdf"),
        ("in/a.csv z.csv --pdf p.hdf5 --zmax 0", "`zmax` must be above `zmin`"),
        ("in/a.csv z.csv --pdf p.h5", "end in .hdf5"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(project, capsys, words, message):
    project.add("a.csv")
    os.link("in/a.csv", "link.csv")
    before = Path("in/a.csv").read_bytes()
    assert predict(project, *words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert Path("in/a.csv").read_bytes() == before
    assert sorted(os.listdir()) == ["in", "link.csv"]


def test_a_failure_midway_leaves_no_file(project, capsys):
    project.add("a.csv", 40_000)
    with open("in/a.csv", "a") as file:
        file.write("1,2,3\n")
    assert predict(project, "in/a.csv", "z.parquet", "--pdf", "p.hdf5", "--points", "5") == 1
    assert "in/a.csv: line 40,002" in capsys.readouterr().err
    assert os.listdir() == ["in"]


def test_the_check_can_be_overruled(project, capsys):
    table = mock.galaxies(200)
    project.add("a.parquet", table=table.append_column("vega", pc.add(table["mag_3"], 2)))
    words = ["in/a.parquet", "z.parquet", "--map", "mag_3=vega"]
    assert predict(project, *words) == 1
    assert "add --no-check" in capsys.readouterr().err
    assert predict(project, *words, "--no-check") == 0


def test_a_tilde_means_the_home_folder_in_outputs_too(project, monkeypatch):
    table = project.add("a.fits")
    monkeypatch.setenv("HOME", os.path.abspath("in"))
    assert predict(project, "~/a.fits", "~/a.fits") == 1
    assert predict(project, "~/a.fits", "~/z.csv", "--pdf=~/z.hdf5") == 0
    annzplus.save(project.committee, "~/c.npz")
    annzplus.save(annzplus.predict("~/c.npz", table), "~/z.fits")
    assert sorted(os.listdir("in")) == ["a.fits", "c.npz", "z.csv", "z.fits", "z.hdf5"]
    assert os.listdir() == ["in"]


def test_only_an_earlier_prediction_is_replaced_unasked(project, capsys):
    project.add("a.csv"), project.add("spectra.csv", seed=2)
    spectra = Path("in/spectra.csv").read_bytes()
    for spelling in ("in/spectra.csv", "new/../in/spectra.csv"):
        assert predict(project, "in/a.csv", spelling) == 1
        assert "--overwrite" in capsys.readouterr().err
    assert Path("in/spectra.csv").read_bytes() == spectra
    for suffix in ("fits", "csv", "parquet") * 2:
        assert predict(project, "in/a.csv", f"z.{suffix}", "--pdf", "z.hdf5") == 0
    assert predict(project, "in/a.csv", "in/spectra.csv", "--overwrite") == 0
    assert "z_phot" in pd.read_csv("in/spectra.csv")


def test_a_missing_error_column_is_not_mistaken_for_another_bands(project, capsys):
    table = project.add("a.csv", table=mock.galaxies(40, seed=1).drop_columns("err_0"))
    assert predict(project, "in/a.csv", "z.csv") == 1
    assert "Did you mean 'err_" not in capsys.readouterr().err
    assert predict(project, "in/a.csv", "z.parquet", "--map", "err_0=") == 0
    expected = project.committee.predict(table.to_pandas().assign(err_0=np.nan), check=False)
    np.testing.assert_array_equal(pd.read_parquet("z.parquet").z_err, expected.z_err)


def test_a_band_that_is_never_observed_is_named(project, capsys):
    project.add(
        "a.parquet",
        table=mock.galaxies(40).drop(["mag_0"]).append_column("mag_0", [[-9999.0] * 40]),
    )
    assert predict(project, "in/a.parquet", "z.csv") == 0
    assert "40 of 40 rows have no measurement in the band 'b0'" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_prediction_with_added_columns_is_the_users_file(project, capsys, suffix):
    project.add("a.csv")
    words = ["in/a.csv", f"z.{suffix}", "--keep", "ra", "--pdf", "z.hdf5", "--compact"]
    assert predict(project, *words) == predict(project, *words) == 0
    annzplus.save(annzplus.read(f"z.{suffix}").to_pandas().assign(mine=1), f"y.{suffix}")
    os.replace(f"y.{suffix}", f"z.{suffix}")
    assert predict(project, *words) == 1
    assert "has the column 'mine'" in capsys.readouterr().err
    assert "mine" in annzplus.read(f"z.{suffix}").column_names


def test_ids_and_known_redshifts_come_through_in_any_letter_case(project):
    ids = ["7.1", "7.10", "10E1", "007"]
    frame = mock.galaxies(4).to_pandas().assign(id=ids, redshift=["0.5", "unknown", "1", ""])
    frame.rename(columns=str.upper).to_csv("a.csv", index=False)
    assert predict(project, "a.csv", "z.parquet") == 0
    found = annzplus.read("z.parquet")
    assert (found["id"].to_pylist(), found["z_spec"].to_pylist()) == (ids, [0.5, None, 1, None])


def test_the_command_itself_reads_what_astropy_must_and_spares_pandas(project):
    Table.from_pandas(mock.galaxies(30).to_pandas()).write("a.xml", format="votable")
    script = "import sys, annzplus.cli; sys.exit(annzplus.cli.main() or 'pandas' in sys.modules)"
    words = ["predict", project.catalogue["committee"], "a.xml", "z.csv"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)
    assert len(pd.read_csv("z.csv")) == 30
