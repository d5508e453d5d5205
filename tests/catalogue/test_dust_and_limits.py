"""Galactic dust, upper limits, enormous errors and placeholder weights, worked by hand."""

import json

import numpy as np
import pyarrow as pa
import pytest

import annzplus
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.sample import from_table
from annzplus.catalogue.sample_check import wrong_columns
from annzplus.config.catalogues import Catalogue
from annzplus.errors import UserError
from annzplus.fitting import configure
from annzplus.io.fields import field
from benchmarks import mock

BANDS = {band: [band] for band in "gri"}
ROW = {"g": 22.0, "r": 21.0, "i": 20.0, "EBV": 0.1, "A_g": 0.3, "A_r": 0.2, "A_i": 0.1, "x": 0.5}
ROW |= {f"MW_TRANSMISSION_{band}": 0.1 for band in "gri"}
EXTINCTION = {band: f"A_{band}" for band in "gri"}
TRANSMISSION = {band: f"MW_TRANSMISSION_{band}" for band in "gri"}
REDDENING = {"column": "EBV", "coefficients": {"g": 4, "r": 3, "i": 2}}


def stored(**keys):
    """A sample's photometry, as it comes back from a committee's file."""
    sample, _ = configure(**{"bands": BANDS, "redshift": "z"} | keys)
    return Photometry.from_dict(json.loads(json.dumps(Photometry.from_config(sample).to_dict())))


def corrected(photometry, **changed):
    return photometry.measure(pa.Table.from_pylist([ROW | changed])).value[:, 0]


@pytest.mark.parametrize(
    ("sample", "catalogue", "expected"),
    [
        ({"reddening": REDDENING}, {}, [21.6, 20.7, 19.8]),
        ({"reddening": REDDENING}, {"reddening": "x"}, [20, 19.5, 19]),
        ({"reddening": REDDENING}, {"extinction": {}}, [22, 21, 20]),
        ({"reddening": REDDENING}, {"extinction": {"g": "x"}}, [21.5, 20.7, 19.8]),
        ({"extinction": EXTINCTION}, {"extinction": {"g": "x"}}, [21.5, 20.8, 19.9]),
        ({"extinction": EXTINCTION}, {"extinction": {"g": None}}, [22, 20.8, 19.9]),
        ({"extinction": EXTINCTION}, {"extinction": TRANSMISSION}, [19.5, 18.5, 17.5]),
        ({"extinction": EXTINCTION}, {"reddening": REDDENING}, [21.6, 20.7, 19.8]),
        ({"extinction": TRANSMISSION}, {"extinction": {"g": "x"}}, [21.24743, 18.5, 17.5]),
        ({"extinction": TRANSMISSION}, {"extinction": EXTINCTION}, [21.7, 20.8, 19.9]),
    ],
)
def test_a_catalogue_restates_only_what_it_names(sample, catalogue, expected):
    photometry = stored(**sample).restated(Catalogue(path="survey", **catalogue))
    assert corrected(photometry) == pytest.approx(expected)


def test_a_new_name_does_not_change_what_a_column_holds():
    plain = stored(extinction=TRANSMISSION).renamed({"MW_TRANSMISSION_g": "A_g"})
    assert corrected(plain, A_g=0.1)[0] == pytest.approx(19.5)
    misleading = stored(extinction=EXTINCTION).renamed({"A_g": "MW_TRANSMISSION_g"})
    assert corrected(misleading)[0] == pytest.approx(21.9)


def test_reddening_scales_fluxes_and_a_placeholder_is_a_gap():
    photometry = stored(photometry="flux", reddening=REDDENING)
    assert corrected(photometry, EBV=0.625)[0] == pytest.approx(220)
    assert np.isnan(corrected(photometry, EBV=-99.0)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stored(extinction=dict.fromkeys("gri", "x")), "`reddening: x`"),
        (lambda: stored(extinction={"g": "EBV"}), "`reddening: EBV`"),
        (lambda: Catalogue(path="a", extinction=dict.fromkeys("gri", "x")), "`reddening: x`"),
        (
            lambda: stored(extinction=EXTINCTION).renamed({f"A_{b}": "x" for b in "gri"}),
            "`reddening`",
        ),
        (lambda: stored(reddening="EBV"), "curve in `filters` for the band 'g'"),
        (lambda: stored().restated(Catalogue(path="a", reddening="EBV")), "coefficient for"),
        (lambda: stored(reddening=REDDENING, extinction=EXTINCTION), "has both"),
        (lambda: stored(limits="negative_error"), "no effect"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("told", "truth"), [(EXTINCTION, "light"), (TRANSMISSION, "magnitudes")])
def test_a_transmission_mistaken_for_an_extinction_is_refused(told, truth):
    dust = np.outer([3.2, 2.2, 1.6], np.linspace(0.01, 0.05, 50))
    columns = {"magnitudes": dust, "light": 10 ** (-0.4 * dust)}
    for holds, values in columns.items():
        table = dict.fromkeys("gri", np.full(50, 20.0)) | dict(
            zip(told.values(), values, strict=True)
        )
        assert len([*wrong_columns(stored(extinction=told), pa.table(table))]) == (holds == truth)


def one_band(value, error, **keys):
    photometry = Photometry.from_dict({"bands": {"u": ["v", "e"]}, **keys})
    return photometry, pa.table({"v": np.array(value, float), "e": np.array(error, float)})


def test_upper_limits_are_non_detections_at_their_own_depth():
    values, errors = [6, 6, 6, 6, -99, 0], [2, -1.5, -1, -99, -99, -1]
    photometry, table = one_band(values, errors, photometry="flux", limits="negative_error")
    found = photometry.measure(table)
    assert found.state[0].tolist() == [MEASURED, *[UNDETECTED] * 3, UNOBSERVED, UNOBSERVED]
    np.testing.assert_array_equal(found.error[0], [2, 1.5, 2, 2, np.nan, np.nan])
    photometry, table = one_band([25, 25, -99], [0.1, -1, -1], limits="negative_error")
    assert photometry.measure(table).state[0].tolist() == [MEASURED, UNDETECTED, UNOBSERVED]


def test_limits_survive_a_change_of_unit():
    photometry, table = one_band([6, 6], [-1.5, -1], photometry="flux", limits="negative_error")
    table = table.cast(pa.schema(field(name, pa.float64(), "uJy") for name in "ve"))
    converted = photometry.converted(table, dict.fromkeys("ve", "nJy"))
    assert photometry.measure(converted).error[0] == pytest.approx([1500, 2000])


@pytest.mark.parametrize("kind", ["magnitude", "flux"])
def test_negative_errors_are_refused_only_on_faint_rows(kind):
    magnitude = np.random.default_rng(0).uniform(20, 26, 500)
    value = magnitude if kind == "magnitude" else 10 ** (0.4 * (31.4 - magnitude))

    def clauses(marked, **keys):
        return [
            *wrong_columns(*one_band(value, np.where(marked, -1, 0.1), photometry=kind, **keys))
        ]

    assert "`limits: negative_error`" in clauses(magnitude > 25.8)[0]
    assert not clauses(magnitude > 25.8, limits="negative_error")
    assert not clauses(np.arange(500) % 5 == 0)


def test_one_limit_alone_is_refused():
    assert [*wrong_columns(*one_band([6], [-2], photometry="flux"))]


@pytest.mark.parametrize("error", [9.9e99, 1e30, 3.7e12, 1e6, 9999, np.inf])
def test_an_enormous_error_is_a_gap(error):
    for kind, value in (("flux", 0), ("flux", 3.5), ("magnitude", 24)):
        photometry, table = one_band([value], [error], photometry=kind)
        assert photometry.measure(table).state.item() == UNOBSERVED


def test_a_large_error_can_be_real():
    photometry, table = one_band([5000, 12, 0], [99, 2.3e5, 41], photometry="flux")
    assert (photometry.measure(table).state == MEASURED).all()
    photometry, table = one_band([99], [99])
    assert photometry.measure(table).state.item() == UNDETECTED


def test_a_placeholder_is_no_weight():
    galaxies = mock.galaxies(60, seed=0).to_pandas().assign(w=250.0)
    galaxies.loc[:3, "w"] = [9999, 99, 1e30, -99]
    sample, _ = configure(bands=mock.sample()["bands"], redshift="redshift", weight="w")
    splits, _ = from_table(galaxies, sample)
    assert [w for side in splits.values() for w in side["w"].to_pylist()] == [250] * 56


def test_curves_serve_a_published_recipe_for_reddening_alone(tmp_path):
    bands = mock.sample()["bands"]
    filters = dict(zip(bands, (f"sdss_{band}0" for band in "ugriz"), strict=True))
    keys = {"bands": bands, "redshift": "redshift", "filters": filters, "recipe": "annz+"}
    keys |= {"seeds": [1], "max_iterations": 20}
    clear = mock.galaxies(200, seed=0).to_pandas().assign(EBV=0.0)
    annzplus.fit(clear, reddening="EBV", **keys).save(tmp_path / "c.npz")
    committee, dusty = annzplus.load(tmp_path / "c.npz"), clear.assign(EBV=0.1)
    dusty[[pair[0] for pair in bands.values()]] += [0.4239, 0.3303, 0.2285, 0.1698, 0.1263]
    np.testing.assert_allclose(
        committee.predict(dusty).z_phot, committee.predict(clear).z_phot, atol=0.01
    )
    with pytest.raises(UserError, match="`filters` has no effect"):
        annzplus.fit(clear, **keys)
