from dataclasses import replace

import numpy as np
import pytest

import annzplus
from annzplus.evaluation.nz.lacking import lacking_share
from annzplus.model.coverage.selection import left_over
from benchmarks import mock


@pytest.fixture(scope="module")
def nearby():
    """A committee whose labels stop at the 60th percentile of redshift."""
    rows = mock.galaxies(2500).to_pandas()
    rows = rows[rows.redshift < rows.redshift.quantile(0.6)]
    return annzplus.fit(rows, **mock.sample(), seeds=[1, 2], epochs=30, hidden=[24], cores=1)


def test_what_is_left_over_is_the_share_beyond_our_rows():
    own, other, even = np.linspace(0, 0.7, 10**5), np.linspace(0, 1, 10**5), np.ones(10**5)
    assert left_over(own, other, 1, even, even) == pytest.approx(0.3, abs=0.02)
    assert left_over(other, other, 1, even, even) == 0
    assert left_over(own, other, 1, even, 1.0 * (other < 0.7)) == 0


@pytest.mark.parametrize(
    ("labelled", "surveyed", "expected"),
    [
        (lambda m, c: 1, lambda m, c: 1, 0),
        (lambda m, c: 1 - m / 10, lambda m, c: 1, 0),
        (lambda m, c: 1, lambda m, c: c > 5, 0),
        (lambda m, c: c < 7, lambda m, c: 1, 0.3),
    ],
    ids=["fair", "brighter labels", "redder survey", "bluer labels"],
)
def test_only_other_colours_at_the_same_magnitudes_are_lacking(labelled, surveyed, expected):
    rng, survey = np.random.default_rng(0), np.arange(20_000) % 2 > 0
    cells = rng.integers(10, size=(2, 20_000))
    kept = rng.random(20_000) < np.where(survey, surveyed(*cells), labelled(*cells))
    share = lacking_share(cells[:1, kept], cells[1:, kept], survey[kept], np.ones(kept.sum()))
    assert share == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("cuts", [[], ["flags == 0"]], ids=["whole", "unflagged"])
def test_the_errors_hold_where_the_labels_stop_at_a_redshift(nearby, survey, cuts):
    found = annzplus.nz(nearby, survey, bins={"equal": 3}, cuts=cuts)
    table, true = found.means, survey.redshift.groupby(found.bin).mean().loc[0:]
    assert (abs(table["mean"] - true) < 3 * table.mean_err).all()
    assert table.lacking[0] > 0.25 and "may lack" in found.notes[-1]
    assert np.trapezoid(found.realisations, found.z) == pytest.approx(1)
    assert found.realisations.min() >= 0


def test_a_cut_on_another_column_says_what_the_survey_is(nearby, survey):
    rows = survey.assign(clean=survey.redshift < survey.redshift.quantile(0.6)).astype(float)
    table = annzplus.nz(nearby, rows, bins={"equal": 3}, cuts="clean == 1").means
    assert not table.lacking.any() and table.mean_err.max() < 0.01


@pytest.mark.parametrize("cuts", [[], ["z_phot > 0.5"], ["mag_1 > 22"]])
def test_labels_that_are_only_brighter_lack_nothing(committee, survey, cuts):
    assert not annzplus.nz(committee, survey, bins={"equal": 3}, cuts=cuts).means.lacking.any()


def test_a_committee_with_no_cells_of_magnitude_looks_too(nearby, survey):
    held = nearby.held_out_redshifts
    held = replace(held, cells=held.cells[:4], edges=held.edges[:4])
    found = annzplus.nz(replace(nearby, held_out_redshifts=held), survey, bins={"equal": 1})
    assert found.means.lacking[0] > 0.25
