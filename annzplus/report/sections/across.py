"""Comparisons between samples that hold the same galaxies, such as in 6 and in 46 bands."""

from collections.abc import Iterator

from annzplus.evaluation.bootstrap import improvements
from annzplus.report.blocks import Block, Column, Row, Section, Table
from annzplus.report.model_results import ModelResults
from annzplus.report.results import Run, SampleResults
from annzplus.report.sections.common import MODEL, gain_cells
from annzplus.report.sections.sample import TOP


def sections(run: Run) -> Iterator[Section]:
    scored = [sample for sample in run.own_samples if sample.ranked]
    for index, sample in enumerate(scored):
        if first := next((one for one in scored[:index] if one.same_galaxies(sample)), None):
            yield Section(f"{sample.name} against {first.name}", _blocks(sample, first))


def _blocks(sample: SampleResults, first: SampleResults) -> Iterator[Block]:
    def row(ours: ModelResults, theirs: ModelResults) -> Row:
        gains = improvements(ours.z_phot, theirs.z_phot, sample.z_spec)
        return {MODEL: ours.name, **gain_cells(ours.scores, gains)}

    name = f"{sample.name}-against-{first.name}"
    bands = f"{len(sample.config.bands)} bands"
    yield Table(
        name,
        f"The two samples are scored on the same galaxies. These are the best models on "
        f"{sample.name} ({bands}), with their gains on the best and on any baseline of "
        f"{first.name} ({len(first.config.bands)} bands).",
        [
            {Column("against", f"Gain on, from {first.name}"): against.name, **row(model, against)}
            for against in dict.fromkeys([first.ranked[0], first.baseline])
            if against
            for model in sample.ranked[:TOP]
        ],
    )
    yield Table(
        f"{name}-by-model",
        f"Each model on {sample.name}, with its gain on the same model on {first.name}.",
        [row(one, first.models[one.name]) for one in sample.ranked if one.name in first.models],
        folded=True,
    )
