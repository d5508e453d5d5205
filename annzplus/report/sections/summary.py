"""The top of the page: for each sample, which model is best and by how much."""

import math
from collections.abc import Iterator, MutableMapping
from typing import NamedTuple

import numpy as np

from annzplus.evaluation.bootstrap import Interval
from annzplus.evaluation.classes import CLASS_METRICS
from annzplus.report.results import ModelResults, Run, SampleResults
from annzplus.report.sections.common import HEADLINE, counted, difference, heading, listing

SHOWN = ("sigma_rms", "sigma_68", "nmad", "outliers", "bias", "coverage_68")
POOLED = (
    " The redshift scores pool the classes that have redshifts. Under Classes each has its own."
)
UNCHECKED = (
    "There are no known redshifts to score on. So the bias, the scatter, the outliers and the "
    "coverage of the intervals are unknown, and so is any offset that a change of redshift would "
    "mimic. Under Templates you can check whether the templates reproduce the photometry: look for "
    "zero points near 0, small residuals, and spectra that follow the fluxes. A few dozen known "
    "redshifts would test the rest."
)


class Summary(NamedTuple):
    sample: str
    headline: str
    scores: dict[str, Interval]
    paragraphs: list[str]
    warnings: list[str]


def summaries(run: Run, warnings: MutableMapping[str | None, list[str]]) -> list[Summary]:
    """A summary per sample, which takes that sample's entry out of `warnings`."""
    return [_summary(sample, warnings.pop(sample.name, [])) for sample in run.own_samples]


def _summary(sample: SampleResults, warnings: list[str]) -> Summary:
    scores, paragraphs = {}, []
    if sample.ranked:
        best, *others = sample.ranked
        headline = best.name
        if others:
            headline += " ranks first, but has no clear lead" if _level(sample) else " is best"
        scores, paragraphs = {key: best.scores[key] for key in SHOWN}, list(_paragraphs(sample))
    elif sample.classifiers:
        headline = sample.classifiers[0].name + " ranks first" * (len(sample.classifiers) > 1)
    elif np.isfinite(sample.z_spec).any() or (sample.scored.classes >= 0).any():
        headline = "no model gave " + ("classes" if sample.config.classify else "redshifts")
    else:
        headline, paragraphs = "redshifts that could not be checked", [UNCHECKED]
    for model in sample.classifiers[:1]:
        scores |= {key: model.scores[key] for key in CLASS_METRICS}
        names = listing(map(str, sample.scored.class_names))
        paragraphs.append(
            f"The classes are {names}. Their scores are those of {model.name}, on "
            f"{model.metrics['class_rows']:,} {sample.scored_on}." + POOLED * bool(sample.ranked)
        )
    return Summary(sample.name, f"{sample.name}: {headline}", scores, paragraphs, warnings)


def _level(sample: SampleResults) -> list[str]:
    """The models that the first does not clearly beat on the scored rows."""
    best, *others = sample.ranked
    return [one.name for one in others if not sample.gains(best, one)[sample.rank_by].low > 0]


def _paragraphs(sample: SampleResults) -> Iterator[str]:
    best, *others = sample.ranked
    tested = counted(best.metrics["rows"], "test row")
    rows = f"The scores here are on {tested}, which played no part in training or ranking."
    if not sample.tested:
        rows = (
            f"There are no test rows, so these scores are out-of-fold: on {best.metrics['rows']:,} "
            "labelled rows, each estimated only by members that were not fitted to it."
        )
    if twins := best.metrics["twins"]:
        rows += f" They omit {counted(twins, 'row')} whose galaxy is also in the training set."
    if not others:
        yield rows
        return
    metric = heading(sample.rank_by)
    lowest = (
        f"It was chosen from {len(sample.ranked)} models by its {metric} on the validation rows."
    )
    if math.isnan(sample.validation[best]):
        lowest = (
            "There are no validation rows to rank the models on, so they are in the config's order."
        )
    yield f"{lowest} {rows}"
    if sample.baseline and sample.baseline is not best:
        role = "the baseline" + (" and runner-up" if sample.baseline is others[0] else "")
        yield _against(sample, role, sample.baseline)
    if sample.baseline is not others[0]:
        yield _against(sample, "the runner-up", others[0])
    if level := _level(sample):
        yield f"In {metric} on those rows it is not clearly ahead of {listing(level, 3)}."


def _against(sample: SampleResults, role: str, other: ModelResults) -> str:
    gains = sample.gains(sample.ranked[0], other)
    metrics = dict.fromkeys((sample.rank_by, *HEADLINE))
    parts = [
        f"its {heading(name)} is {difference(gains[name])}"
        for name in metrics
        if math.isfinite(gains[name].value)
    ]
    return f"Against {role}, {other.name}, {listing(parts) or 'it scores no differently'}."
