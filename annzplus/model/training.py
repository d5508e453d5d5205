"""The stages from labelled rows to a committee. The workflow runs each as a job of its own.

`member.train` is the stage between `prepare` and `combine`.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annzplus.arrays import Array, Arrays, flatten, grouped, load_arrays, save_arrays
from annzplus.catalogue.description import describe
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.subsample import joined, subsample
from annzplus.config.recipes import Recipe
from annzplus.config.samples import Sample
from annzplus.errors import UserError
from annzplus.model import classes
from annzplus.model.adaptation.adaptation import Adaptation
from annzplus.model.committee import FEWEST_LABELS, Committee
from annzplus.model.coverage.novelty import fit_coverage
from annzplus.model.coverage.selection import cannot_vouch
from annzplus.model.dataset import Dataset
from annzplus.model.estimates import Estimates
from annzplus.model.held_out import keep_spectra
from annzplus.model.provenance import provenance
from annzplus.model.recipes import stages
from annzplus.model.teaching.taught import Taught, template_notes, together


class HeldOut(NamedTuple):
    """The labelled rows that some member was not fitted to, as indices, and its estimates."""

    rows: Array
    estimates: Estimates

    def save(self, path: Path) -> None:
        save_arrays(path, {"rows/index": self.rows} | self.estimates.to_arrays())

    @classmethod
    def load(cls, path: Path) -> "HeldOut":
        arrays = load_arrays(path)
        return cls(arrays["rows/index"], Estimates.from_arrays(arrays))


def describe_sample(labelled: Dataset, unlabelled: Measurements | None = None) -> dict[str, Arrays]:
    """What every committee of a sample remembers of its training set."""
    observed = _observed(labelled)
    if len(observed) < FEWEST_LABELS and unlabelled is not None and len(unlabelled):
        observed = joined([observed, unlabelled]) if len(observed) else unlabelled
    typical = describe(observed) | {"output_units": np.array(labelled.output_units, str)}
    return {"coverage": fit_coverage(observed).to_arrays(), "typical": typical}


def _observed(labelled: Dataset) -> Measurements:
    # Simulated rows help where spectroscopy is missing, but they do not vouch for the result.
    return labelled.measurements.take(~labelled.simulated)


def prepare(
    labelled: Dataset, settings: Recipe, target: Measurements | None, teaching: Arrays | None = None
) -> Arrays:
    """What all the members share. `teaching` is from `teaching.teacher.teach`."""
    if target is not None:
        target = subsample([target], "the target")
    if teaching and (taught := Taught.from_arrays(teaching)):
        # The drawn rows bring the target's own photometry, so nothing is left to adapt.
        rows = together(labelled, taught.rows(taught.checking, labelled))
        shared = stages(settings.recipe).prepare(rows, settings, None) | teaching
    elif not len(labelled):
        raise UserError(
            f"the recipe {settings.recipe!r} needs known redshifts, and the sample has none. "
            "`mixture` can learn from the sample's `filters` alone."
        )
    else:
        shared = stages(settings.recipe).prepare(labelled, settings, target)
    if target is not None:
        shared |= flatten({"target": target.to_arrays()})
    return shared


def combine(
    labelled: Dataset,
    shared: Arrays,
    members: list[Arrays],
    described: dict[str, Arrays],
    *,
    sample: Sample,
    settings: Recipe,
    checksums: Mapping[str, str],
) -> tuple[Committee, HeldOut]:
    """The committee of `members`, which are in the order of the seeds."""
    seeds = settings.seeds
    diverged = [seed for seed, member in zip(seeds, members, strict=True) if member["diverged"]]
    state = {}
    if diverged != seeds:
        state = stages(settings.recipe).combine(labelled, shared, settings, members)
    groups, notes = grouped(shared), [str(note) for note in state.pop("notes", [])]
    templates: dict[str, Arrays] = {
        name: groups[name] for name in ("templates", "taught_coverage") if name in groups
    }
    measured = labelled.measurements
    if taught := Taught.from_arrays(shared):
        notes, measured = notes + template_notes(templates["templates"]), taught.galaxies
    committee = Committee(
        recipe=settings.recipe,
        photometry=Photometry.from_config(sample).trained_in(measured.units),
        id=sample.id,
        redshift=sample.redshift,
        outputs=sample.outputs,
        seeds=seeds,
        diverged=diverged,
        notes=notes,
        provenance=provenance(sample.model_dump(), settings, checksums),
        arrays={"state": state, **described, **templates},
        classify=sample.classify,
        classes=list(labelled.class_names),  # type: ignore[arg-type]
    )
    held = HeldOut(*committee.held_out(labelled))
    if committee.has_redshifts:
        rows, seen = classes.learnable(labelled, classes.with_densities(labelled)), held
        if (
            adaptation := Adaptation.from_arrays(shared)
        ) and adaptation.renoised + adaptation.gapped:
            # n(z) needs the held-out galaxies as the target would measure them.
            rows = adaptation.renoise(rows)
            seen = HeldOut(*committee.held_out(rows))
        spectra = keep_spectra(committee.coverage.space, rows.take(seen.rows), seen.estimates)
        committee = replace(committee, arrays=committee.arrays | {"spectra": spectra})
    if state and "target" in groups:
        target = Measurements.from_arrays(groups["target"])
        if committee.classes:
            committee = _with_shares_of(target, committee, labelled)
        if committee.has_redshifts and not taught:
            committee = _with_doubt_of(target, committee, labelled)
    return committee, held


def _with_shares_of(target: Measurements, committee: Committee, labelled: Dataset) -> Committee:
    """The committee, with its class probabilities corrected to the target's mix of classes."""
    columns, trained = committee.estimate(target).columns, classes.shares_of(labelled)
    stated = np.array([columns[f"p_{name}"] for name in committee.classes])
    shares = classes.target_shares(stated[:, np.isfinite(stated[0])], trained)
    state = committee.arrays["state"]
    state = (
        state | classes.ClassCalibration.from_arrays(state).shifted(shares / trained).to_arrays()
    )
    listed = ", ".join(f"{name} {s:.1%}" for name, s in zip(committee.classes, shares, strict=True))
    note = f"The class probabilities are corrected to the target's estimated shares: {listed}."
    arrays = committee.arrays | {"state": state, "shares": {"trained": trained, "target": shares}}
    return replace(committee, arrays=arrays, notes=[*committee.notes, note])


def _with_doubt_of(target: Measurements, committee: Committee, labelled: Dataset) -> Committee:
    """The committee, with a note if its labels cannot vouch for the target."""
    if shares := committee.arrays.get("shares"):
        # Another mix of classes is no cause for doubt, so the labels are thinned to the target's.
        change = shares["target"] / shares["trained"]
        chance = np.append(change / change.max(), 1)[labelled.classes]
        labelled = labelled.take(np.random.default_rng(0).random(len(labelled)) < chance)
    doubt = cannot_vouch(_observed(labelled), target)
    return replace(committee, notes=[*committee.notes, doubt]) if doubt else committee
