"""The stages from labelled rows to a committee. The workflow runs each as a job of its own.

`member.train` is the stage between `prepare` and `combine`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annzplus.arrays import (
    Array,
    Arrays,
    packed,
    unpacked,
)
from annzplus.catalogue.description import describe
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.subsample import joined
from annzplus.config.recipes import Recipe
from annzplus.config.samples import Sample
from annzplus.errors import UserError
from annzplus.model.absent_bands import held_out_without
from annzplus.model.class_shares import ClassShares, change_of_odds
from annzplus.model.classes import ClassCalibration
from annzplus.model.committee import Committee
from annzplus.model.coverage.novelty import Coverage, fit_coverage
from annzplus.model.coverage.selection import cannot_vouch
from annzplus.model.dataset import Dataset
from annzplus.model.estimates import Estimates
from annzplus.model.flagging import FEWEST_LABELS
from annzplus.model.held_out import keep_spectra
from annzplus.model.provenance import provenance
from annzplus.model.recipes import stages
from annzplus.model.teaching.taught import Taught
from annzplus.model.training_set import TrainingSet
from annzplus.templates.reddening import ready_for_reddening
from annzplus.templates.systems import with_systems


class HeldOut(NamedTuple):
    """The labelled rows that some member was not fitted to, as indices, and its estimates."""

    rows: Array
    estimates: Estimates


class SampleDescription(NamedTuple):
    """What every committee of a sample remembers of its photometry."""

    coverage: Coverage
    typical: Arrays


def describe_sample(labelled: Dataset, unlabelled: Measurements | None = None) -> SampleDescription:
    """That of the labelled rows or, where those are very few, of the unlabelled ones too."""
    observed, vouching = labelled.measurements.take(~labelled.simulated), _vouching(labelled)
    if len(observed) < FEWEST_LABELS and unlabelled is not None and len(unlabelled):
        observed = joined([observed, unlabelled]) if len(observed) else unlabelled
    covered = vouching if len(vouching) >= FEWEST_LABELS else observed
    return SampleDescription(fit_coverage(covered), describe(observed))


def _vouching(labelled: Dataset) -> Measurements:
    """Simulated rows vouch for no result, and a galaxy's class does not vouch for its redshift."""
    lacking = np.isin(labelled.classes, labelled.roles.with_redshifts) & np.isnan(labelled.redshift)
    return labelled.measurements.take(~labelled.simulated & ~lacking)


def prepare(
    labelled: Dataset, settings: Recipe, target: Measurements | None, taught: Taught | None = None
) -> TrainingSet:
    """What all the members learn from."""
    if not len(labelled) and not taught:
        raise UserError(
            f"the recipe {settings.recipe!r} needs known redshifts, and the sample has none. "
            "`mixture` can learn from the sample's `filters` alone."
        )
    training = stages(settings.recipe).prepare(labelled, target, taught)
    return replace(training, target=target, templates=taught.record if taught else None)


def combine(
    labelled: Dataset,
    training: TrainingSet,
    members: list[Arrays],
    described: SampleDescription,
    *,
    sample: Sample,
    settings: Recipe,
    checksums: Mapping[str, str],
) -> tuple[Committee, HeldOut]:
    """The committee of `members`, which are in the order of the seeds."""
    seeds, roles, templates = settings.seeds, labelled.roles, training.templates
    diverged = [seed for seed, member in zip(seeds, members, strict=True) if member["diverged"]]
    state = (
        {} if diverged == seeds else stages(settings.recipe).combine(training, settings, members)
    )
    notes = [roles.note()] if roles.names and roles.with_redshifts else []
    notes += [*map(str, state.pop("notes", [])), *(templates.notes() if templates else [])]
    photometry = with_systems(ready_for_reddening(sample))
    sound = templates.sound(labelled) if templates else np.ones(len(labelled), bool)
    if not sound.all() and len(vouching := _vouching(labelled.take(sound))) >= FEWEST_LABELS:
        described = described._replace(coverage=fit_coverage(vouching))
    committee = Committee(
        recipe=settings.recipe,
        photometry=photometry.trained_in(described.typical["units"].tolist()),
        id=sample.id,
        redshift=sample.redshift,
        outputs=sample.outputs,
        seeds=seeds,
        diverged=diverged,
        notes=notes,
        provenance=provenance(sample.model_dump(), settings, checksums),
        state=state,
        coverage=described.coverage,
        typical=described.typical,
        output_units=labelled.output_units,
        classify=sample.classify,
        roles=roles,
        template_record=templates,
    )
    held = seen = HeldOut(*committee.held_out(labelled))
    surveyed = labelled
    if (adaptation := training.adaptation) and adaptation.renoised + adaptation.gapped:
        # What is compared with the target needs the held-out rows as it would measure them.
        surveyed = adaptation.renoise(labelled)
        seen = HeldOut(*committee.held_out(surveyed))
    if committee.has_redshifts:
        kept = np.flatnonzero(sound[seen.rows])
        rows, estimates = surveyed.take(seen.rows[kept]), seen.estimates.take(kept)
        spectra = keep_spectra(committee.coverage, rows, estimates)
        committee = replace(committee, held_out_redshifts=spectra)
        committee = replace(committee, other_held_out=held_out_without(committee, surveyed))
    if state and (target := training.target) is not None:
        if committee.classes:
            committee = _with_shares_of(target, committee, surveyed.take(seen.rows), seen.estimates)
        if committee.has_redshifts and not templates:
            committee = _with_doubt_of(target, committee, labelled)
    if state and committee.classes:
        accuracy = _accuracy(labelled.take(held.rows), held.estimates)
        committee = replace(committee, held_out_accuracy=accuracy)
    return committee, held


def _accuracy(held: Dataset, estimates: Estimates) -> float | None:
    """The weighted share of the real rows of known class that are given it."""
    weight = held.weight * ((held.classes >= 0) & ~held.simulated)
    right = estimates.columns["class_phot"] == held.classes
    return float(np.average(right, weights=weight)) if weight.any() else None


def _with_shares_of(
    target: Measurements, committee: Committee, held: Dataset, estimates: Estimates
) -> Committee:
    """The committee, with its class probabilities corrected to the target's mix of classes."""
    ours, theirs = (
        np.nan_to_num([found.columns[f"p_{name}"] for name in committee.classes], nan=1e-9)
        for found in (estimates, committee.estimate(target))
    )
    change = change_of_odds(committee.coverage.space, held, ours, target, theirs)
    if change is None:
        note = (
            "The class probabilities are left as the labels gave them, because the target differs "
            "from the labels by more than its mix of classes."
        )
        return replace(committee, notes=[*committee.notes, note])
    calibration = unpacked(ClassCalibration, committee.state).shifted(change)
    shares = ClassShares(
        trained=np.average(ours, axis=1, weights=held.weight),
        target=(change[:, None] * theirs / (change @ theirs)).mean(axis=1),
    )
    listed = ", ".join(
        f"{n} {s:.1%}" for n, s in zip(committee.classes, shares.target, strict=True)
    )
    note = f"The class probabilities are corrected to the target's estimated shares: {listed}."
    state, notes = committee.state | packed(calibration), [*committee.notes, note]
    return replace(committee, state=state, class_shares=shares, notes=notes)


def _with_doubt_of(target: Measurements, committee: Committee, labelled: Dataset) -> Committee:
    """The committee, with a note if its labels cannot vouch for the target."""
    if shares := committee.class_shares:
        # Another mix of classes is no cause for doubt, so the labels are thinned to the target's.
        change = shares.target / shares.trained
        chance = np.append(change / change.max(), 1)[labelled.classes]
        labelled = labelled.take(np.random.default_rng(0).random(len(labelled)) < chance)
    doubt = cannot_vouch(_vouching(labelled), target)
    return replace(committee, notes=[*committee.notes, doubt]) if doubt else committee
