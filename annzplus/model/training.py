"""The stages from labelled rows to a committee. The workflow runs each as a job of its own.

`settings` and `sample` are the model's and the sample's config, as plain dictionaries.
"""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from annzplus.catalogue.measurements import Measurements
from annzplus.model.estimates import Arrays
from annzplus.model.labelled import Labelled
from annzplus.model.recipes import recipe

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

Settings = Mapping[str, Any]


def describe_sample(labelled: Labelled) -> dict[str, Arrays]:
    """What every committee of a sample remembers of its training set."""
    from annzplus.model.shift.coverage import fit_coverage
    from annzplus.model.typical import describe

    # Simulated rows help where spectroscopy is missing, but they do not vouch for the result.
    observed = labelled.measurements.take(~labelled.simulated)
    return {"coverage": fit_coverage(observed).to_arrays(), "typical": describe(observed)}


def plan(labelled: Labelled, settings: Settings, target: Measurements | None) -> Arrays:
    if target is not None:
        from annzplus.model.shift.target import subsample

        target = subsample([target], "the target")
    return recipe(settings["recipe"]).plan(labelled, SimpleNamespace(**settings), target)


def train(
    labelled: Labelled, plan: Arrays, settings: Settings, seed: int, position: int, size: int
) -> Arrays:
    options = SimpleNamespace(**settings)
    return recipe(settings["recipe"]).train(labelled, plan, options, seed, position, size)


def combine(
    labelled: Labelled,
    plan: Arrays,
    members: list[Arrays],
    described: dict[str, Arrays],
    *,
    sample: Settings,
    settings: Settings,
    checksums: Mapping[str, str],
) -> "Committee":
    """The committee of `members`, which are in the order of the seeds."""
    from annzplus.catalogue.photometry import Photometry
    from annzplus.model.committee import Committee
    from annzplus.model.provenance import provenance
    from annzplus.model.shift.adaptation import Adaptation
    from annzplus.model.shift.spectra import keep_spectra

    seeds = settings["seeds"]
    diverged = [seed for seed, member in zip(seeds, members, strict=True) if member["diverged"]]
    state = {}
    if diverged != seeds:
        options = SimpleNamespace(**settings)
        state = recipe(settings["recipe"]).combine(labelled, plan, options, members)
    committee = Committee(
        recipe=settings["recipe"],
        photometry=Photometry.from_dict(sample),
        id=sample["id"],
        redshift=sample["redshift"],
        outputs=sample["outputs"],
        seeds=seeds,
        diverged=diverged,
        notes=[str(note) for note in state.pop("notes", [])],
        provenance=provenance(sample, settings, checksums),
        arrays={"state": state, **described},
    )
    if adaptation := Adaptation.from_plan(plan):
        labelled = adaptation.renoise(labelled)
    rows, estimates = committee.held_out(labelled)
    spectra = keep_spectra(committee.coverage.space, labelled.take(rows), estimates)
    return replace(committee, arrays=committee.arrays | {"spectra": spectra})
