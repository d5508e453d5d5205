"""A sample's section, and the comparison of its models that opens it."""

from collections.abc import Iterator

from annzplus.report.blocks import METRICS, Block, Row, Section, Table, Text
from annzplus.report.results import ModelResults, Run, SampleResults
from annzplus.report.sections import (
    accuracy,
    classes,
    comparisons,
    data,
    densities,
    examples,
    experiments,
    groups,
    spectroscopy,
    sweeps,
    templates,
    training,
)
from annzplus.report.sections.common import (
    MODEL,
    NETWORK,
    ROWS,
    TOP,
    gain_cells,
    heading,
    listing,
    metric_cells,
    named,
)
from annzplus.report.sections.warnings import warnings


def sections(run: Run) -> Iterator[Section]:
    for sample in run.own_samples:
        yield Section(sample.name, _blocks(sample), sample.name)


def _blocks(sample: SampleResults) -> Iterator[Block]:
    yield from warnings(sample)
    yield Section("Classes", classes.blocks(sample))
    if sample.ranked:
        yield Section("Models", _models(sample))
        yield Section("Accuracy", accuracy.blocks(sample))
        yield Section("By flag and by group", groups.blocks(sample))
        yield Section("Densities", densities.blocks(sample))
        yield Section("Stated errors", accuracy.stated_errors(sample))
        yield Section("Other estimators", comparisons.blocks(sample))
        yield from sweeps.sections(sample)
    yield Section("Examples", examples.blocks(sample))
    yield Section("Templates", templates.blocks(sample))
    yield Section("Wrong labels", spectroscopy.wrong_labels(sample))
    yield Section("Experiments", experiments.blocks(sample))
    yield Section("Training", training.blocks(sample))
    yield Section("Spectroscopy", spectroscopy.sources(sample))
    yield Section("Data", data.blocks(sample))


def _models(sample: SampleResults) -> Iterator[Block]:
    """The best few with their gains (table 2 of the ANNz+ paper), then every model and metric."""
    reference, many = sample.reference, len(sample.models) > TOP + 1
    order = sample.ranked + [one for one in sample.models.values() if one not in sample.ranked]
    rank = {model: place for place, model in enumerate(sample.ranked, 1)}
    validation = METRICS[sample.rank_by]._replace(
        name=f"validation_{sample.rank_by}", heading=f"Validation {heading(sample.rank_by)}"
    )
    rows: dict[ModelResults, Row] = {
        model: {
            named("rank"): rank.get(model),
            MODEL: model.name,
            NETWORK: sample.network(model),
            validation: sample.validation.get(model),
            **gain_cells(model.scores, sample.gains(model, reference)),
        }
        for model in order
    }
    gain = ""
    if reference and len(sample.ranked) > 1:
        role = "the baseline" if sample.baseline else "the first"
        gain = (
            f" A gain is how much lower the metric is than that of {role}, {reference.name}, on "
            "the same rows, with its paired interval. ▲ and ▼ mark those clear of zero."
        )
    top = order[:TOP] if many else order
    yield Table(
        f"{sample.name}-best",
        f"{'The six best models' if many else 'The models'}, ranked on the validation rows and "
        f"scored on the {sample.scored_on}.{gain}",
        [rows[model] for model in dict.fromkeys([*top, reference]) if model],
    )
    further = ("bias", "nmad", "rms")
    yield Table(
        f"{sample.name}-models",
        f"Every model and point metric, on the {sample.scored_on}.{gain}",
        [
            rows[one] | metric_cells(one.scores, further) | {ROWS: one.metrics["rows"]}
            for one in order
        ],
        folded=True,
    )
    if len(sample.featured) < len(sample.ranked):
        names = listing((model.name for model in sample.featured), TOP)
        yield Text(f"The figures of accuracy, densities and training show {names}.")
