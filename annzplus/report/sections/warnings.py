"""What a reader should know before trusting a sample's best model."""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.point import scaled_errors
from annzplus.report.blocks import Warn
from annzplus.report.results import Z_PHOT, Z_SPEC, SampleResults
from annzplus.report.sections.common import HEADLINE, counted, difference, heading, listing
from annzplus.report.tables import number

FEW_ROWS = 500
# How far from ideal a score must be, beyond its own interval, to be worth a reader's time.
COVERAGE_SLACK, TAILS_LIMIT, BIAS_SHARE, SCATTER_FACTOR, FLAGGED_SHARE = 3, 1, 0.2, 1.5, 0.05
UNTESTED = (
    "The held-out rows also stopped the training and ranked the models, which flatters the scores. "
    "A mixture's are those of single members, which are a little worse than their committee."
)
FITTED_TO_ALL = " The templates were fitted to all the labelled rows, which flatters them too."


def warnings(sample: SampleResults) -> list[Warn]:
    found: list[str] = []
    if not sample.tested and (sample.ranked or sample.classifiers):
        twins = sample.summary["twins"]["test_rows"]
        why = "Every test row's galaxy is also trained on." if twins else "There are no test rows."
        found.append(f"{why} {UNTESTED}" + FITTED_TO_ALL * bool(sample.config.filters))
    if sample.ranked:
        for check in (_calibration, _weak_spots, _rows, _other_models):
            found += check(sample)
    return [Warn(text) for text in (*found, *failures(sample))]


def failures(sample: SampleResults) -> Iterator[str]:
    """The models with members that failed."""
    lost = [model for model in sample.models.values() if model.metrics["diverged"]]
    if dead := [one.name for one in lost if one.metrics["diverged"] == one.metrics["members"]]:
        yield f"Every member of {listing(dead)} diverged on {sample.name}: there are no redshifts."
    if hurt := [one for one in lost if one.name not in dead]:
        names = (
            f"{one.metrics['diverged']} of {one.metrics['members']} in {one.name}" for one in hurt
        )
        yield f"Members diverged on {sample.name}, and were left out: {listing(names)}."
    if stalled := [one.name for one in sample.models.values() if one.stalled]:
        yield (
            f"Some members of {listing(stalled, 3)} stalled on {sample.name}: they scatter twice "
            "as much as their committee's best, and still count. Try other seeds."
        )


def _rows(sample: SampleResults) -> Iterator[str]:
    best = sample.ranked[0]
    rows, missed, flagged = (best.metrics[key] for key in ("rows", "unestimated", "flagged"))
    if rows < FEW_ROWS:
        yield f"Only {counted(rows, 'row')} could be scored, so rare outliers may have been missed."
    if missed:
        yield f"{best.name} could not estimate {counted(missed, 'row')}, which the scores omit."
    if flagged > FLAGGED_SHARE * rows:
        yield f"{best.name} flags {flagged / rows:.0%} of the rows that it scores."


def _other_models(sample: SampleResults) -> Iterator[str]:
    best = sample.ranked[0]
    for metric in dict.fromkeys((sample.rank_by, *HEADLINE)):
        leader = min(sample.ranked, key=lambda model: sample.replicates(model)[metric][0])
        if (gain := sample.gains(leader, best)[metric]).low > 0:
            yield f"{leader.name} beats {best.name}: its {heading(metric)} is {difference(gain)}."


def _calibration(sample: SampleResults) -> Iterator[str]:
    best = sample.ranked[0]
    coverage, tails = best.scores["coverage_68"], best.scores["pit_tails"]
    narrow = coverage.high < 68 - COVERAGE_SLACK
    if narrow or coverage.low > 68 + COVERAGE_SLACK:
        why = ""
        if narrow and not best.settings.calibrated:
            why = " This recipe's error leaves out galaxies of one colour at different redshifts."
        yield (
            f"Its errors are too {'small' if narrow else 'large'}: the 68% intervals hold "
            f"{coverage.value:.0f}% of the true redshifts.{why}"
        )
    elif tails.low > TAILS_LIMIT:
        yield f"Its tails are too thin: {tails.value:.1f}% of true redshifts lie in the outer 0.2%."


def _offset(bias: float, dz: Array) -> str:
    """A mean offset in words. One that a few outliers make is nothing to subtract."""
    text = (
        f"redshifts are too {'high' if bias > 0 else 'low'} by {abs(bias):#.2g}(1 + z) on average"
    )
    if (median := float(np.nanmedian(dz))) * np.sign(bias) < abs(bias) / 2:
        text += f", mostly through outliers: the median offset is {number(median, '+.4f')}(1 + z)"
    return text


def _weak_spots(sample: SampleResults) -> Iterator[str]:
    best = sample.ranked[0]
    width, bias = best.scores["sigma_68"].value, best.scores["bias"]
    dz = scaled_errors(best.z_phot, sample.z_spec)
    if max(bias.low, -bias.high) > BIAS_SHARE * width:
        yield f"Its {_offset(bias.value, dz)}."
    for along, by_model in sample.point_bins.items():
        # Any estimator is biased along the true redshift, and no user can cut on that.
        if along == Z_SPEC or len(bins := by_model[best.name]) < 2:
            continue
        worst = max(bins, key=lambda one: one.metrics["sigma_68"].low)
        if worst.metrics["sigma_68"].low > SCATTER_FACTOR * width > 0:
            yield (
                f"Where {along} is {worst.low:.2f} to {worst.high:.2f}, its σ_{{68}} is "
                f"{worst.metrics['sigma_68'].value / width:.1f} times the overall value."
            )
        worst = max(bins, key=lambda one: abs(one.metrics["bias"].value - bias.value))
        own = worst.metrics["bias"]
        if max(own.low - max(bias.value, 0), min(bias.value, 0) - own.high) > width / 2:
            values = best.z_phot if along == Z_PHOT else sample.magnitude
            offset = _offset(own.value, dz[(values >= worst.low) & (values <= worst.high)])
            yield f"Where {along} is {worst.low:.2f} to {worst.high:.2f}, its {offset}."
