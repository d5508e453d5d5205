import doctest
import inspect
import pkgutil
import re
import runpy
import warnings
from dataclasses import fields
from functools import partial

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.table import QTable, Table
from scipy.stats import norm

import annzplus
from annzplus.config.recipes import RECIPES
from annzplus.config.samples import Sample
from annzplus.fitting import WORKFLOW_ONLY
from benchmarks import mock

QUICK = mock.sample() | {"recipe": "annz+", "max_iterations": 20}
MIXTURE = mock.sample() | {"seeds": [1, 2], "epochs": 2, "hidden": [8]}


@pytest.fixture(scope="module")
def table():
    return mock.galaxies(600).to_pandas().assign(part=["train", "valid", "test"] * 200)


@pytest.mark.parametrize("keys", [QUICK, MIXTURE])
def test_the_test_split_decides_nothing(table, keys):
    changed = table.copy()
    changed.loc[changed.part == "test", ["redshift", "mag_0", "err_3"]] *= 1.1
    first, second = (annzplus.fit(t, **keys, split="part").predict(table) for t in (table, changed))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_the_density_of_an_annz_recipe_is_a_gaussian_of_width_z_err(table, tmp_path):
    annzplus.save(annzplus.fit(table, **QUICK), tmp_path / "c.npz")
    found, grid = annzplus.predict(tmp_path / "c.npz", table), np.linspace(0, 2, 11)
    mean, sigma = found[["z_phot"]].to_numpy(), found[["z_err"]].to_numpy()
    expected = norm.pdf(grid, mean, sigma) / norm.cdf(mean / sigma)
    np.testing.assert_allclose(annzplus.pdf(tmp_path / "c.npz", table, grid), expected, atol=1e-30)


@pytest.mark.parametrize("keys", [QUICK, MIXTURE])
def test_a_table_of_no_rows(table, keys):
    committee = annzplus.fit(table, **keys)
    assert list(committee.predict(table[:0])) == list(committee.predict(table[:1]))
    assert committee.pdf(table[:0], [0.1, 0.2]).shape == (0, 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seed": 1}, "no setting 'seed'. Did you mean 'seeds'"),
        ({"epochs": 1}, "no effect on the recipe"),
        ({"redshift": "redshfit"}, "Did you mean 'redshift'"),
        ({"bands": {"a": ["err_0", "mag_0"], "b": "mag_1"}}, "swap the two"),
        ({"cuts": ["part == train"]}, "put it in quotes"),
    ],
)
def test_a_mistake_gets_a_message(table, keys, message):
    with pytest.raises(annzplus.UserError, match=message):
        annzplus.fit(table, **QUICK | keys)


def test_a_further_output_called_z_leaves_the_redshift_its_columns(table):
    table = table.assign(z=table.mag_0 - table.mag_3, colour=table.mag_0 - table.mag_3)
    z, colour = (annzplus.fit(table, **QUICK, outputs=n).predict(table) for n in ("z", "colour"))
    names = {"colour_phot": "z_output_phot", "colour_err": "z_output_err"}
    pd.testing.assert_frame_equal(z, colour.rename(columns=names), check_exact=True)


def test_a_named_index_gives_the_ids(table, tmp_path):
    named = table.drop(columns="id").set_index(pd.Index(2**62 + table.index, name="objid"))
    annzplus.save(annzplus.fit(named, **QUICK | {"id": None}).predict(named), tmp_path / "z.fits")
    assert annzplus.read(tmp_path / "z.fits")["id"].to_pylist() == named.index.tolist()


def test_fluxes_given_to_a_committee_of_magnitudes_are_refused(table):
    committee, fluxes = annzplus.fit(table, **QUICK), table.copy()
    for value, _ in QUICK["bands"].values():
        fluxes[value] = 10 ** (-0.4 * (table[value] - 31.4))
    for call in (
        partial(committee.predict, fluxes),
        partial(annzplus.predict, committee, fluxes),
        partial(annzplus.pdf, committee, fluxes, [0.1]),
    ):
        with pytest.raises(annzplus.UserError, match=r'with_photometry\(photometry="flux"\)'):
            call()
    with pytest.raises(annzplus.UserError, match="a target with the sample's `photometry`"):
        annzplus.fit(table, **QUICK, target=fluxes)
    assert len(committee.predict(fluxes, check=False)) == len(table)
    assert len(annzplus.pdf(committee, fluxes, [0.1], check=False)) == len(table)


@pytest.fixture(scope="module")
def committee(table):
    return annzplus.fit(table, **QUICK)


def test_known_redshifts_may_be_text_or_in_upper_case(table, committee):
    typed = table[:4].assign(redshift=["0.25", "unknown", "0,5", "-99"]).rename(columns=str.upper)
    np.testing.assert_array_equal(committee.predict(typed)["z_spec"], [0.25, np.nan, 0.5, np.nan])


def test_arguments_in_the_wrong_place_get_a_message(table, committee):
    for call, message in (
        (partial(annzplus.predict, table, committee), "not a DataFrame"),
        (partial(annzplus.score, table, committee), "not a DataFrame"),
        (partial(annzplus.nz, table, committee, bins=[0, 1]), "not a DataFrame"),
        (partial(annzplus.save, "z.fits", table), "then the path"),
        (partial(committee.pdf, table, "fine"), "flat list"),
        (partial(annzplus.fit, table, **QUICK, cores=-1), "None for all"),
    ):
        with pytest.raises(annzplus.UserError, match=message):
            call()


def test_filters_that_the_recipe_cannot_use_are_refused(table):
    with pytest.raises(annzplus.UserError, match=r"`filters` has no effect on 'annz\+'"):
        annzplus.fit(table, **QUICK, filters={"b0": "sdss_u0", "b1": "sdss_g0", "b2": "sdss_r0"})


def test_a_band_called_z_is_no_known_redshift(table):
    committee = annzplus.fit(table.rename(columns={"redshift": "Z"}), **QUICK | {"redshift": "Z"})
    assert "z_spec" not in committee.predict(table.assign(z=table["mag_4"]))


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "7.0"],
        pd.array([2**62 + 1, None, 2**62 + 3], "Int64"),
        np.array([2**64 - 1, 2**63 + 1, 0], np.uint64),
        pd.Categorical(["-01A", "b", "-01A"]),
    ],
)
def test_ids_come_back_exactly(table, committee, ids, tmp_path):
    found = committee.predict(table[:3].assign(id=ids))
    annzplus.save(found, tmp_path / "z.parquet")
    expected = (
        [None if pd.isna(id) else id for id in ids.tolist()] if hasattr(ids, "shape") else ids
    )
    assert annzplus.read(tmp_path / "z.parquet")["id"].to_pylist() == expected


def test_ids_that_a_float_has_rounded_are_refused(table, committee):
    with pytest.raises(annzplus.UserError, match="'id'"):
        committee.predict(table.assign(id=(2**62 + table["id"]).astype(float)))


def test_kept_columns_follow_and_never_take_a_predicted_name(table, committee):
    given = table.assign(flags=7, flags_input=8, note=[1, "a", None] * 200)
    found = committee.predict(given, keep=pd.Index(["part", "flags", "flags_input", "id"]))
    assert list(found) == [*committee.predict(given), "part", "flags_input_input", "flags_input"]
    assert found.iloc[0, -3:].tolist() == ["train", 7, 8]


@pytest.mark.parametrize("suffix", ["fits", "parquet"])
def test_saved_predictions_say_what_they_hold(table, suffix, tmp_path):
    given = Table.from_pandas(table.assign(colour=table.mag_0 - table.mag_3))
    given["ra"].unit, given["ra"].description = "deg", "Right ascension"
    given["colour"].unit = "mag"
    found = annzplus.fit(given, **MIXTURE, outputs="colour").predict(given, keep="ra")
    annzplus.save(found[found["flags"] == 0], tmp_path / f"z.{suffix}")
    saved = annzplus.read(tmp_path / f"z.{suffix}")
    assert all(field.metadata[b"description"] for field in saved.schema)
    assert saved.field("ra").metadata == {b"unit": b"deg", b"description": b"Right ascension"}
    shown = Table.read(tmp_path / f"z.{suffix}")
    assert shown["z_phot"].description == "Photometric redshift"
    assert shown["colour_phot"].unit == shown["colour_err"].unit == u.mag
    # Before version 8, astropy shows a FITS header as its lines of comment.
    header = " ".join([str(shown.meta), *map(str.strip, shown.meta.get("comments", []))])
    assert all(text in header for text in (annzplus.__version__, "2 mixture", "2: no estimate"))


def test_fluxes_are_converted_from_the_unit_that_they_carry(table):
    def fluxes(zero_point, unit):
        given = QTable.from_pandas(table)
        for value, error in QUICK["bands"].values():
            flux = 10 ** (-0.4 * (table[value].to_numpy(float) - zero_point))
            given[value], given[error] = flux * unit, flux * table[error].to_numpy() / 1.086 * unit
        return given

    micro, nano = fluxes(23.9, u.uJy), fluxes(31.4, u.nJy)
    committee = annzplus.fit(micro, **QUICK, photometry="flux", target=nano)
    expected = committee.predict(micro)["z_phot"]
    np.testing.assert_allclose(committee.predict(nano)["z_phot"], expected, atol=1e-4)
    with pytest.raises(annzplus.UserError, match="plainly differs"):
        committee.predict(Table(nano).to_pandas())


def test_fit_says_how_many_rows_it_left_out_but_not_of_the_user_s_own_cuts(table):
    with pytest.warns(UserWarning, match="200 of 600 rows.*redshift") as heard:
        annzplus.fit(table.assign(redshift=table.redshift.mask(table.part == "test", -99)), **QUICK)
    assert heard[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        annzplus.fit(table, **QUICK, cuts=["redshift < 1"])


@pytest.mark.parametrize("names", [("star", "galaxy"), (6, 3)])
def test_classes_come_back_as_they_were_spelt(table, names):
    star = table["mag_0"] - table["mag_1"] < np.median(table["mag_0"] - table["mag_1"])
    given = table.assign(kind=np.where(star, *names), redshift=table["redshift"].mask(star, 0))
    both = annzplus.fit(given, **QUICK, classify="kind")
    plain = annzplus.fit(given, **QUICK | {"redshift": None}, classify="kind")
    given.loc[0, [value for value, _ in QUICK["bands"].values()]] = np.nan
    for committee in (both, plain):
        found = committee.predict(given)
        assert pd.isna(found["class_phot"][0])
        assert (found["class_phot"][1:] == given["kind"][1:]).mean() > 0.9
        np.testing.assert_allclose(found[[f"p_{name}" for name in names]][1:].sum(axis=1), 1, 1e-5)
    assert "z_phot" not in found
    np.testing.assert_allclose(both.pdf(given, [0.5], given=names[1]), both.pdf(given, [0.5]))
    for call in (partial(both.pdf, given=names[0]), plain.pdf):
        with pytest.raises(annzplus.UserError, match="no densit"):
            call(given, [0.5])


@pytest.mark.parametrize("suffix", ["parquet", "fits", "csv"])
@pytest.mark.parametrize("spelling", ["", "new/../"])
def test_save_replaces_only_an_earlier_version(table, committee, suffix, spelling, tmp_path):
    found, path = committee.predict(table), tmp_path / f"t.{suffix}"
    for old, new in (
        (table, found),
        (table, committee),
        (table, table[:10]),
        (table, table[["id"]]),
        (table[["id"]], found),
        (found.assign(mine=1), found),
    ):
        annzplus.save(old, path, overwrite=True)
        before = path.read_bytes()
        with pytest.raises(annzplus.UserError, match="would be lost"):
            annzplus.save(new, f"{tmp_path}/{spelling}t.{suffix}")
        assert path.read_bytes() == before
    for old, new in ((table, table), (found, found[:10].drop(columns="z_err_noise"))):
        annzplus.save(old, path, overwrite=True)
        annzplus.save(new, path)
        assert annzplus.read(path).shape == new.shape


SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S.*)\n?((?: +.*\n?)*)", re.MULTILINE)


@pytest.fixture(scope="module")
def reference(root):
    return (root / "docs/reference/api.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def entry_points(reference):
    """Everything that the reference page shows, by name."""
    found = {}
    for path, members in re.findall(r"::: (\S+)(?:\s+options:\s+members: \[(.*)\])?", reference):
        entry = found[path] = pkgutil.resolve_name(path)
        found |= {f"{path}.{name}": getattr(entry, name) for name in re.findall(r"\w+", members)}
    return found


def sections(entry):
    """A numpydoc docstring's parts by their headings."""
    parts = SECTION.split(inspect.getdoc(entry))
    return dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))


def test_the_reference_page_has_every_public_name(entry_points):
    assert entry_points.keys() >= {f"annzplus.{name}" for name in annzplus.__all__}


def test_help_describes_every_argument_and_every_setting(entry_points):
    for name, entry in entry_points.items():
        if "Photoz" not in name and inspect.isfunction(entry):
            parts = sections(entry)
            text = parts["Parameters"] + "\n" + parts.get("Other Parameters", "")
            entries = [(term.split(" : ")[0], text) for term, text in ENTRY.findall(text)]
            listed = {
                word.strip("* ") for term, text in entries if text for word in term.split(",")
            }
            assert listed >= {*inspect.signature(entry).parameters} - {"self"}, name
            assert "Examples" in parts, name
            if entry is annzplus.fit:
                keys = {*Sample.model_fields} | {
                    f.name for r in RECIPES.values() for f in fields(r)
                }
                assert listed - {"table", "cores", "settings"} == keys - WORKFLOW_ONLY


def test_the_examples_in_the_docstrings(reference, entry_points, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "resources").symlink_to(root / "resources")
    (tmp_path / "preamble.py").write_text(re.search(r"(?s)```python\n(.*?)```", reference)[1])
    names, runner = runpy.run_path("preamble.py"), doctest.DocTestRunner()
    for name, entry in entry_points.items():
        runner.run(doctest.DocTestParser().get_doctest(entry.__doc__, names, name, None, 0))
    assert runner.tries > 10
    assert not runner.failures
