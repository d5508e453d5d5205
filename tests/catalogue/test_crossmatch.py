import astropy.units as u
import numpy as np
import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from annzplus.catalogue import sky
from annzplus.catalogue.crossmatch import resolve
from annzplus.catalogue.indexes import IdIndex, SkyIndex
from annzplus.config.samples import Join
from annzplus.errors import UserError

ARCSEC = 1 / 3600


def match(ours, theirs, radius=1.0, nearest=False):
    ours, theirs = (degrees(*np.array(rows, float).reshape(-1, 2).T) for rows in (ours, theirs))
    join = Join(path="b", radius=radius, ambiguous="nearest" if nearest else "drop")
    other = pa.table({"n": np.arange(theirs.shape[1])})
    return resolve(SkyIndex(theirs, radius).pairs(ours), np.arange(ours.shape[1]), other, join)


def by_id(ours, theirs):
    other, join = pa.table({"n": np.arange(len(theirs))}), Join(path="b", id="id")
    return resolve(IdIndex(theirs).pairs(ours), np.arange(len(ours)), other, join)


def degrees(ra, dec):
    return sky.degrees(pa.table({"ra": ra, "dec": dec}), ["ra", "dec"])


def test_across_ra_zero():
    ours = [(360 - 0.4 * ARCSEC, 0), (360 - 0.7 * ARCSEC, 10), (-10, 5)]
    found = match(ours, [(350, 5), (0.7 * ARCSEC, 10), (0.4 * ARCSEC, 0)])
    assert found.rows.tolist() == [2, -1, 0]
    assert found.counts() == {"matched": 2, "unmatched": 1, "ambiguous": 0}


def test_at_the_poles():
    ours = [(0, 90 - 0.4 * ARCSEC), (0, -90 + 0.6 * ARCSEC)]
    theirs = [(180, 90 - 0.4 * ARCSEC), (180, -90 + 0.6 * ARCSEC)]
    assert match(ours, theirs).rows.tolist() == [0, -1]
    assert match([(12, 90)], [(250, 90)], radius=0.001).rows.tolist() == [0]


def test_two_candidates():
    ours, theirs = [(10, 0), (20, 0)], [(10, 0.8 * ARCSEC), (10, -0.3 * ARCSEC), (20, 0)]
    assert match(ours, theirs).rows.tolist() == [-1, 2]
    assert match(ours, theirs).counts() == {"matched": 1, "unmatched": 0, "ambiguous": 1}
    assert match(ours, theirs, nearest=True).rows.tolist() == [1, 2]


def test_two_rows_for_one_candidate():
    ours, theirs = [(10, 0.8 * ARCSEC), (10, -0.3 * ARCSEC)], [(10, 0)]
    assert match(ours, theirs).counts() == {"matched": 0, "unmatched": 0, "ambiguous": 2}
    assert match(ours, theirs, nearest=True).rows.tolist() == [-1, 0]


def test_rows_without_a_position():
    nowhere = [(np.nan, 0), (-9999, -9999)]
    assert match([*nowhere, (1, 1)], [*nowhere, (1, 1)]).rows.tolist() == [-1, -1, 2]
    assert match([(1, 1)], []).rows.tolist() == [-1]


def test_against_every_separation_from_astropy():
    ours, theirs = np.random.default_rng(0).uniform([0, 60], [0.1, 60.05], (2, 300, 2))
    apart = SkyCoord(ours * u.deg)[:, None].separation(SkyCoord(theirs * u.deg)).arcsec
    found, near = match(ours, theirs, radius=5), apart < 5
    sure = found.rows >= 0
    assert sure.sum() > 50
    assert (found.rows[sure] == apart.argmin(axis=1)[sure]).all()
    assert (near.sum(axis=1)[sure] == 1).all()
    assert ((sure | found.ambiguous) == near.any(axis=1)).all()


@given(
    st.sampled_from([0, 359.9999, 180, 37.3]),
    st.sampled_from([0, 45, -70, 89.9, 89.99, -89.999, 89.9999, 90]),
    st.sampled_from([0.1, 1, 7, 3600]),
    st.integers(0, 99),
)
def test_the_index_finds_every_pair_anywhere(ra, dec, radius, seed):
    turn, far = np.random.default_rng(seed).random((2, 120))
    centre = SkyCoord(ra * u.deg, dec * u.deg)
    points = centre.directional_offset_by(360 * turn * u.deg, 12 * radius * far * u.arcsec)
    ours, theirs = points[:60], points[60:]
    apart = ours[:, None].separation(theirs).arcsec
    index = SkyIndex(degrees(theirs.ra.deg, theirs.dec.deg), radius)
    pairs = index.pairs(degrees(ours.ra.wrap_at("180d").deg, ours.dec.deg))
    assert set(zip(pairs.ours, pairs.theirs, strict=True)) == set(
        map(tuple, np.argwhere(apart < radius))
    )
    np.testing.assert_allclose(pairs.separation, apart[pairs.ours, pairs.theirs], 1e-4, 1e-5)


def test_positions_in_radians():
    schema = pa.schema([pa.field(name, "f8", metadata={"unit": "rad"}) for name in "ab"])
    table = pa.table({"a": [np.pi], "b": [-np.pi / 6]}, schema)
    np.testing.assert_allclose(sky.degrees(table, "ab"), [[180], [-30]])


@pytest.mark.parametrize(
    ("ours", "theirs", "rows"),
    [
        ([2**62 + 1, 2**62, None], [2**62, None], [-1, 0, -1]),
        ([1, 2, 2], ["2 ", "1"], [1, 0, 0]),
        ([1.0, 2.0, np.nan], [2, 0], [-1, 0, -1]),
        (["12.0", "1.3e+01", "7.10"], ["13", "12", "7.1"], [1, 0, -1]),
        (["007", "7"], [7], [-1, 0]),
        ([-1, 5], pa.array([2**64 - 1, 5], pa.uint64()), [-1, 1]),
    ],
)
def test_by_id(ours, theirs, rows):
    assert by_id(pa.array(ours), pa.array(theirs)).rows.tolist() == rows


def test_an_id_that_the_other_has_twice():
    found = by_id(pa.array([1, 2, 3]), pa.array([2, 1, 2]))
    assert found.counts() == {"matched": 1, "unmatched": 1, "ambiguous": 1}
    assert found.aligned(pa.table({"z": [5, 6, 7]}))["z"].to_pylist() == [6, None, None]


def test_sexagesimal_positions():
    ra, dec = ["00:12:06.09", "12 30 00", "1h2m3s"], ["-00:24:54.8", "+27 43", "-5d06m07s"]
    expected = SkyCoord(ra, dec, unit=(u.hourangle, u.deg))
    found = degrees(ra, dec)
    np.testing.assert_allclose(found, [expected.ra.deg, expected.dec.deg])
    with pytest.raises(UserError, match="'north', which is not a sexagesimal"):
        degrees(ra, [*dec[:2], "north"])
