"""How each target differs from its training set, and what that does to the scores."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from annzplus.arrays import Array
from annzplus.catalogue.measurements import Measurements
from annzplus.evaluation.metrics import redshift_intervals
from annzplus.evaluation.point import point_metrics
from annzplus.model.adaptation.ratio import effective_rows, fit_ratio, truncated
from annzplus.model.coverage.novelty import LIMIT
from annzplus.model.coverage.selection import doubts
from annzplus.model.flags import OUTSIDE, TEMPLATES
from annzplus.report.blocks import Block, Column, Figure, Row, Section, Table, Text, Warn, panel
from annzplus.report.figures.samples import shares
from annzplus.report.magnitudes import magnitudes
from annzplus.report.results import Run, SampleResults
from annzplus.report.sections.common import HEADLINE, MODEL, heading, listing, metric_cells

MOST_COLOURS, MOST_ADAPTED, FEWEST_REWEIGHTED = 4, 12, 20
WARNING_SHARE, FEW_ROWS, FLATTERING = 0.05, 200, 1.05
SHOWN = (*HEADLINE, "bias", "crps", "coverage_68")
WEIGHTS = Column("weights", "Rows")


def sections(run: Run) -> Iterator[Section]:
    for sample in run.own_samples:
        targets = (model.settings.target for model in sample.models.values())
        for name in dict.fromkeys(filter(None, targets)):
            title = f"The target {name} against the sample {sample.name}"
            yield Section(title, _comparison(sample, name), sample.name)


def _comparison(sample: SampleResults, name: str) -> Iterator[Block]:
    target = sample.unlabelled(name)
    training = sample.labelled.measurements.take(~sample.labelled.simulated)
    adapted = [model for model in sample.models.values() if model.settings.target == name]
    parts = {"training set": training, "target": target}
    found = {key: adapted[0].estimate_some(rows) for key, rows in parts.items() if len(rows)}
    novelty = {key: columns["novelty"] for key, columns in found.items()}
    outside = {key: np.mean(one["flags"] & (OUTSIDE | TEMPLATES) > 0) for key, one in found.items()}
    own = (
        f" Of the training set's own rows, {outside['training set']:.1%} would be."
        if len(training)
        else ""
    )
    yield Text(
        f"Adapted to {name}: {listing(model.name for model in adapted)}. Of its rows, "
        f"{outside['target']:.1%} are not covered by the training set, and are flagged.{own}"
    )
    if outside["target"] > WARNING_SHARE and sample.ranked:
        yield Warn(
            f"{outside['target']:.0%} of the target {name} is not covered by the training set. No "
            "score here speaks for those galaxies, reweighted or not."
        )
    notes = dict.fromkeys(note for model in adapted for note in model.notes)
    for doubt in doubts(notes):
        yield Warn(f"The target {name}: {doubt}")
    ours, theirs = _quantities(sample, training), _quantities(sample, target)
    panels = [panel(shares, {"training set": ours[k], "target": theirs[k]}, k) for k in ours]
    yield Figure(
        f"target-{name}-{sample.name}",
        "The target and the training set in magnitude, colour and novelty. Galaxies to the right "
        "of the dotted line are flagged.",
        [*panels, panel(shares, novelty, "Novelty", LIMIT)],
    )
    yield from _reweighted(sample, name, target)


def _quantities(sample: SampleResults, rows: Measurements) -> dict[str, Array]:
    """A magnitude, and a few colours that between them span the bands."""
    bands = list(sample.config.bands)
    found = {sample.magnitude_name: sample.magnitude_of(rows)}
    picks = np.unique(np.linspace(0, max(len(bands) - 1, 0), MOST_COLOURS + 1).round().astype(int))
    for one, other in pairwise(picks.tolist()):
        found[f"{bands[one]} − {bands[other]}"] = magnitudes(rows, one) - magnitudes(rows, other)
    return found


def _reweighted(sample: SampleResults, name: str, target: Measurements) -> Iterator[Block]:
    if not sample.ranked or sample.common.sum() < FEWEST_REWEIGHTED:
        return
    rows = sample.scored.measurements.take(sample.common)
    weight = truncated(fit_ratio(rows, target)(rows))
    adapted = [model for model in sample.ranked if model.settings.target == name][:MOST_ADAPTED]
    table: list[Row] = []
    for model in dict.fromkeys([*adapted, *sample.featured]):
        for kind, own in (("plain", None), ("reweighted", weight)):
            found = redshift_intervals(model.columns, sample.z_spec, sample.common, own)
            table.append({MODEL: model.name, WEIGHTS: kind, **metric_cells(found, SHOWN)})
    worth = round(effective_rows(weight))
    yield Table(
        f"reweighted-{name}-{sample.name}",
        f"Scores on the {sample.scored_on}, as they are and reweighted to the magnitudes and "
        f"colours of {name}. The {len(weight):,} weighted rows are worth {worth:,} even ones. "
        "Weights make up neither for larger errors nor for galaxies that these rows lack.",
        table,
    )
    if adapted:
        z_phot, z_spec = adapted[0].z_phot[sample.common], sample.z_spec[sample.common]
        plain, shifted = (point_metrics(z_phot, z_spec, own) for own in (None, weight))
        if shifted["sigma_68"] > FLATTERING * plain["sigma_68"]:
            yield Warn(
                f"These scores flatter the target {name}. Reweighted to it, {adapted[0].name} has "
                f"a {heading('sigma_68')} of {shifted['sigma_68']:.4f} and "
                f"{shifted['outliers']:.1f}% outliers, and the truth may be worse still."
            )
    if worth < min(FEW_ROWS, len(weight) / 2):
        yield Warn(
            f"Reweighted to {name}, the {sample.scored_on} are worth only {worth}, so the "
            "reweighted scores are rough."
        )
