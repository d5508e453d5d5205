"""How well the classes are told apart, and the redshifts of each."""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.labels import has_class
from annzplus.evaluation.binned import groups_of
from annzplus.evaluation.classes import (
    CLASS_METRICS,
    class_intervals,
    classified,
    confusion,
    reliability,
)
from annzplus.evaluation.metrics import redshift_intervals
from annzplus.evaluation.record import in_blocks, score_rows
from annzplus.report.blocks import Block, Column, Figure, Row, Table, Warn, panel
from annzplus.report.figures import classes as figures
from annzplus.report.results import SampleResults
from annzplus.report.sections.common import MODEL, ROWS, counted, listing, metric_cells
from annzplus.report.sections.groups import score_cells

CLASS = Column("class", "Class")
# Lines are drawn for the commonest classes. The tables hold them all.
MOST_DRAWN = 7
# How far a true share may be from the stated probability, beyond three standard errors.
RELIABILITY_SLACK = 0.03
FEW_IN_CLASS = 20


def blocks(sample: SampleResults) -> Iterator[Block]:
    if not sample.classifiers:
        return
    names, best = [str(name) for name in sample.scored.class_names], sample.classifiers[0]
    yield Table(
        f"{sample.name}-classifiers",
        f"The models, ranked by their log loss on the validation rows and scored on the "
        f"{sample.scored_on}. An object is assigned to its most probable class.",
        [
            {MODEL: one.name, **metric_cells(one.scores, CLASS_METRICS)}
            | {ROWS: one.metrics["class_rows"]}
            for one in sample.classifiers
        ],
    )
    rows, probability = classified(best.columns, sample.scored)
    truth = sample.scored.classes[rows]
    counts = confusion(probability, truth)
    sizes = counts.sum(axis=1)
    shares = [Column(key, f"{key.capitalize()} (%)", ".1f") for key in ("purity", "completeness")]
    yield Table(
        f"{sample.name}-classes",
        f"Each true class under {best.name}, and the classes that its objects are assigned to.",
        [
            {CLASS: name, ROWS: sum(row)}
            | {share: best.scores[f"{share.name}_{name}"] for share in shares}
            | {Column(f"as_{to}", f"As {to}"): count for to, count in zip(names, row, strict=True)}
            for name, row in zip(names, counts.tolist(), strict=True)
        ],
    )
    common = np.sort(np.argsort(-sizes, kind="stable")[:MOST_DRAWN])
    drawn = {names[one]: (probability[one], truth == one) for one in common if sizes[one]}
    yield Figure(
        f"{sample.name}-classes",
        f"{best.name}: the confusion matrix; what each cut on a class's probability keeps; the "
        "true share in each tenth of stated probability, with its sampling error; and the true "
        "counts, as steps, beside the summed probabilities, as dots.",
        [
            panel(figures.confusion_matrix, counts, names),
            panel(figures.purity_against_completeness, drawn),
            panel(figures.reliability_diagram, drawn),
            panel(figures.class_counts, drawn, sample.magnitude[rows], sample.magnitude_name),
        ],
        columns=2,
        size=(4.2, 2.6),
    )
    if off := [name for name, one in drawn.items() if _unreliable(*reliability(*one))]:
        why = " They are corrected to the target's mix of classes." * bool(best.settings.target)
        yield Warn(
            f"The probabilities of {listing(off)} are not the true shares of these rows.{why}"
        )
    if rare := [name for name, size in zip(names, sizes, strict=True) if size < FEW_IN_CLASS]:
        yield Warn(f"These classes have under {FEW_IN_CLASS} scored rows each: {listing(rare)}.")
    known = has_class(sample.table(sample.scored), sample.config.classify)
    if unseen := int((known & (sample.scored.classes < 0)).sum()):
        text = f"{counted(unseen, 'test row')} of classes that training never saw"
        yield Warn(f"The scores of the classes omit {text}.")
    for column, values in sample.scored.by.items():
        table: list[Row] = []
        for name, part in groups_of(values[rows]).items():
            scores = metric_cells(class_intervals(probability[:, part], truth[part]), CLASS_METRICS)
            table.append({Column("group", column): name, ROWS: int(part.sum()), **scores})
        caption = f"{best.name} on the {sample.scored_on}, by {column}."
        yield Table(f"{sample.name}-classes-by-{column}", caption, table)
    yield from _redshifts(sample, names)


def _unreliable(rows: Array, stated: Array, true: Array) -> bool:
    reach = RELIABILITY_SLACK + 3 * np.sqrt(stated * (1 - stated) / rows)
    return bool(((np.abs(true - stated) > reach) & (rows >= FEW_IN_CLASS)).any())


def _redshifts(sample: SampleResults, names: list[str]) -> Iterator[Block]:
    """Only test rows can be estimated again: the committee has learnt from the others."""
    unknown: list[Row] = []
    given: list[Row] = []
    for model in sample.featured:
        for index, name in enumerate(names):
            rows = (sample.scored.classes == index) & np.isfinite(model.z_phot + sample.z_spec)
            if not (count := int(rows.sum())):
                continue
            scores = redshift_intervals(model.columns, sample.z_spec, rows)
            unknown.append({MODEL: model.name, CLASS: name, **score_cells(count, scores)})
            if sample.tested:
                part = sample.scored.take(rows)
                estimates = in_blocks(model.committee, part.measurements, name)
                found, _ = score_rows(estimates, part.redshift)
                scores = redshift_intervals(found.columns, part.redshift)
                given.append({MODEL: model.name, CLASS: name, **score_cells(count, scores)})
    caption = "The redshifts of each true class, from the density given that class."
    yield Table(f"{sample.name}-class-redshifts", caption, given)
    caption = "The redshifts of each true class where the class is not known, as in a survey."
    yield Table(f"{sample.name}-class-redshifts-unknown", caption, unknown)
