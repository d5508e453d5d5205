"""The verdicts, on estimators whose faults are known."""

from types import SimpleNamespace

import numpy as np
import pytest

from annzplus.evaluation.bootstrap import Interval, point_intervals
from annzplus.report.results import SampleResults
from annzplus.report.sections.summary import summaries
from annzplus.report.sections.warnings import warnings

RANDOM = np.random.default_rng(0)
Z = RANDOM.uniform(0, 1, 4000)
NOISE = 0.02 * (1 + Z) * RANDOM.normal(size=4000)
MAGNITUDE = np.linspace(18, 22, 4000)
FAINT = MAGNITUDE > 21.5


class Model:
    def __init__(self, name, error, coverage):
        self.name, self.z_phot, self.sweep, self.stalled = name, Z + error, None, 0
        self.settings = SimpleNamespace(calibrated=True)
        self.metrics = {"rows": len(Z), "unestimated": 0, "flagged": 0, "members": 4, "diverged": 0}
        self.metrics["twins"] = 0
        self.scores = point_intervals(self.z_phot, Z) | {
            "coverage_68": Interval(coverage, coverage - 1, coverage + 1),
            "pit_tails": Interval(0.2, 0.1, 0.3),
        }


class Sample(SampleResults):
    """Models in the order of their validation rank."""

    def __init__(self, coverage=68, **errors):
        self.name, self.rank_by, self.tested, self.baseline = "s", "sigma_68", True, None
        self.z_spec, self._replicates = Z, {}
        self.magnitude, self.magnitude_name = MAGNITUDE, "i magnitude"
        self.models = {name: Model(name, error, coverage) for name, error in errors.items()}
        self.validation = {model: rank for rank, model in enumerate(self.models.values())}
        self.classifiers = []


def summary(sample):
    run = SimpleNamespace(own_samples=[sample])
    return summaries(run, {"s": [one.text for one in warnings(sample)]})[0]


def test_a_sound_model_with_a_clear_lead_has_nothing_against_it():
    found = summary(Sample(a=NOISE, b=1.25 * NOISE))
    assert (found.headline, found.warnings) == ("s: a is best", [])
    assert "runner-up, b, its σ_{68} is 20.0% lower (20.0 to 20.0%)" in found.paragraphs[1]


def test_a_lead_must_hold_against_every_model_and_the_test_rows_never_change_the_rank():
    found = summary(Sample(a=NOISE, b=1.25 * NOISE, c=0.9 * NOISE))
    assert found.headline == "s: a ranks first, but has no clear lead"
    assert found.warnings[0].startswith("c beats a: its σ_{68} is 10.0% lower")


@pytest.mark.parametrize(
    ("error", "coverage", "text"),
    [
        (NOISE, 50, "errors are too small: the 68% intervals hold 50%"),
        (NOISE, 80, "errors are too large"),
        (NOISE - (0.007 + np.mean(NOISE / (1 + Z))) * (1 + Z), 68, "too low by 0.0070(1 + z)"),
        (NOISE * np.where(FAINT, 3, 1), 68, "Where i magnitude is 21.50 to 22.00, its σ_{68} is 2"),
    ],
)
def test_each_fault_gets_its_one_warning(error, coverage, text):
    (found,) = summary(Sample(coverage, a=error)).warnings
    assert text in found


def test_a_bias_that_outliers_make_is_not_passed_off_as_an_offset():
    wild = np.where(np.arange(4000) % 40 == 0, 1 + Z, NOISE)
    assert "mostly through outliers" in summary(Sample(a=wild)).warnings[0]
    assert "outliers" not in summary(Sample(a=NOISE + 0.02 * (1 + Z))).warnings[0]


@pytest.mark.parametrize("filters", [{}, {"g": "sdss_g0"}])
def test_out_of_fold_scores_own_up_to_templates_that_saw_their_rows(filters):
    sample = Sample(a=NOISE)
    sample.tested, sample.summary = False, {"twins": {"test_rows": 0}}
    sample.config = SimpleNamespace(filters=filters)
    assert ("templates were fitted to all" in summary(sample).warnings[0]) == bool(filters)
