import numpy as np
import pytest

from annzplus.templates.selection import fit_selection
from annzplus.templates.settings import TemplateSettings

ROWS = 3000


def selection_of(has_label, misplaced=0.0):
    """From simulated posteriors. `has_label` is the chance, given ln(1 + z) and magnitude."""
    rng = np.random.default_rng(0)
    true, magnitude = rng.uniform(0, 1, ROWS), rng.uniform(20, 25, ROWS)
    log1p_z = (true + rng.normal(0, 0.03, ROWS))[:, None] + rng.normal(0, 0.03, (ROWS, 8))
    log1p_z[rng.random(ROWS) < misplaced] += 1.5
    known = np.where(rng.random(ROWS) < has_label(true, magnitude), true, np.nan)
    return fit_selection(log1p_z, known, magnitude[:, None], np.ones(2), TemplateSettings(), rng)


def test_a_fair_sample_has_no_structure():
    assert selection_of(lambda z, m: 0.3).share == pytest.approx([0.3], abs=0.02)


def test_edges_in_redshift_and_magnitude_are_found():
    selection = selection_of(lambda z, m: 0.6 * (z < 0.5) * (m < 23))
    chance = selection(np.array([[0.45, 0.55]] * 2), np.array([[22.8], [23.2]]))
    assert chance == pytest.approx(np.array([[0.6, 0], [0, 0]]), abs=0.05)


def test_the_templates_own_outliers_are_not_taken_for_selection():
    assert len(selection_of(lambda z, m: 0.6, misplaced=0.1).share) == 1


def test_no_labels():
    assert selection_of(lambda z, m: 0).share.tolist() == [0]
