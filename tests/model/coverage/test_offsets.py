from dataclasses import replace

import numpy as np
import pytest

from annzplus.catalogue.fluxes import fainter, fluxes
from annzplus.catalogue.measurements import UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.model.coverage.depth import degraded
from annzplus.model.coverage.novelty import fit_coverage
from annzplus.model.coverage.offsets import band_offsets
from benchmarks import mock


def galaxies(rows, seed, bands=5):
    return Photometry.from_dict(mock.sample(bands)).measure(mock.galaxies(rows, bands, seed))


def as_fluxes(rows):
    value, error = fluxes(rows)
    return replace(rows, kind="flux", value=1e9 * value, error=1e9 * error)


def with_gaps(rows, share=0.25):
    gaps = np.random.default_rng(len(rows)).random(rows.value.shape) < share
    value, error = (np.where(gaps, np.nan, array) for array in (rows.value, rows.error))
    return replace(rows, value=value, error=error, state=(UNOBSERVED * gaps).astype(np.uint8))


def bright(rows):
    return rows.take(rows.value[3] < 20)


def noisy(rows):
    return degraded(rows, np.full(rows.value.shape, 2.5))


# What is done to the labels, and to the survey.
CASES = {
    "alike": (None, None),
    "fluxes": (as_fluxes, as_fluxes),
    "gaps": (with_gaps, with_gaps),
    "bright labels": (bright, lambda rows: rows.take(rows.value[3] < 20.5)),
    "deeper": (noisy, None),
    "shallower": (None, noisy),
    "no bluest band": (None, lambda rows: with_gaps(rows, np.eye(5)[0, :, None])),
}


@pytest.mark.parametrize("case", CASES)
def test_an_offset_is_found_and_an_honest_survey_has_none(case):
    sides = zip(CASES[case], (galaxies(2500, 0), galaxies(800, 1)), strict=True)
    labels, survey = (change(rows) if change else rows for change, rows in sides)
    coverage = fit_coverage(labels)
    honest = band_offsets(coverage, survey, len(labels))
    assert honest.clear == [] and np.nanmax(np.abs(honest.sizes)) < 0.03
    assert np.isnan(honest.sizes).tolist() == [case == "no bluest band", *[False] * 4]
    offsets = np.array([0, 0, 0, -0.1, 0])
    found = band_offsets(coverage, fainter(survey, offsets), len(labels))
    assert [offset.band for offset, _ in found.clear] == [3]
    assert np.nanmax(np.abs(found.sizes - offsets)) < 0.03


def test_two_offsets_are_found_among_more_bands_than_the_coverage_has_axes():
    offsets = 0.2 * np.eye(12)[3] - 0.1 * np.eye(12)[9]
    survey = fainter(galaxies(800, 1, 12), offsets)
    found = band_offsets(fit_coverage(galaxies(2000, 0, 12)), survey, 2000)
    assert {offset.band for offset, _ in found.clear} == {3, 9}
    np.testing.assert_allclose(found.sizes, offsets, atol=0.025)


def test_chance_raises_no_alarm_with_few_labels_or_few_rows():
    for seed in range(0, 40, 2):
        coverage = fit_coverage(galaxies(25, seed))
        assert band_offsets(coverage, galaxies(60, seed + 1), 25).clear == []
    assert np.isnan(band_offsets(coverage, galaxies(49, 1), 25).sizes).all()
