"""From ANNz's weight files to a committee, and back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annzplus.catalogue import placeholders
from annzplus.catalogue.measurements import UNDETECTED
from annzplus.catalogue.photometry import Photometry
from annzplus.errors import UserError
from annzplus.files import checksum, write_new
from annzplus.interop.annz import catalogue, members, network_files
from annzplus.interop.annz.network_files import Weights
from annzplus.io.tables import to_arrow
from annzplus.model import training
from annzplus.model.annz import recipe
from annzplus.model.annz.estimator import AnnzEstimator
from annzplus.model.committee import Committee
from annzplus.model.coverage.novelty import coverage_from_scaling
from annzplus.model.dataset import Dataset
from annzplus.model.magnitudes import fit_scaling
from annzplus.model.provenance import provenance


class Input(NamedTuple):
    """The columns of one input. One that is no `band` is a further input, such as a size."""

    value: str
    error: str | None = None
    band: bool = True


def import_weights(
    paths: Sequence[Path],
    activation: str | None,
    inputs: Sequence[Input] = (),
    *,
    id: str | None = None,
    redshift: str | None = None,
    outputs: Sequence[str] = (),
    train: Path | None = None,
) -> Committee:
    """A committee of weight files. `inputs` are in the networks' order.

    By default the columns are those of an ANNz catalogue, which the reader calls col1, col2, ...
    """
    found = members.read_members(paths, activation)
    sizes = found[0].network.sizes
    if not inputs:
        inputs = [Input(f"col{n + 1}", f"col{n + 1 + sizes[0]}") for n in range(sizes[0])]
        redshift = redshift or f"col{2 * sizes[0] + 1}"
    outputs = outputs or [f"output{n + 2}" for n in range(sizes[-1] - 1)]
    _check_columns(found[0], inputs, outputs)
    bands = {i.value: [i.value, i.error] if i.error else [i.value] for i in inputs if i.band}
    further = [i.value for i in inputs if not i.band]
    photometry = Photometry.from_dict({"bands": bands, "inputs": further})
    order = sorted(range(len(inputs)), key=lambda index: not inputs[index].band)
    found = [members.reordered(member, order) for member in found]
    if train is None:
        estimator = members.assemble(found)
        unknown = estimator.features.limit[: len(bands)]
        features = replace(estimator.features, limit=unknown, softening=unknown)
        # The coverage puts a gap at its mean, and so scores even a row that has no estimate.
        mean, independent = features.centre[: len(bands)], np.eye(len(inputs))
        coverage = coverage_from_scaling(replace(features, limit=mean, precision=independent))
        described = training.SampleDescription(coverage, {})
    else:
        labelled = _training_set(train, sizes, inputs, photometry)
        features = fit_scaling(labelled.measurements)
        # ANNz takes 99 as it stands, so a network that has met it knows it by that value.
        features.limit[(labelled.measurements.state == UNDETECTED).any(axis=1)] = 99
        estimator = members.assemble(found, features)
        described = training.describe_sample(labelled)
    state = recipe.pack(features, estimator.centre, estimator.spread, estimator.committee)
    state["bounds"] = estimator.bounds
    sources = [*paths, train] if train else paths
    return Committee(
        recipe="annz" if set(state["activations"]) == {"sigmoid"} else "annz+",
        photometry=photometry,
        id=id,
        redshift=redshift,
        outputs=list(outputs),
        seeds=list(range(len(found))),
        diverged=[],
        notes=["The members were imported from ANNz weight files, and are numbered from 0."],
        provenance=provenance(photometry.to_dict(), None, {str(p): checksum(p) for p in sources}),
        state=state,
        **described._asdict(),
    )


def _check_columns(member: Weights, inputs: Sequence[Input], outputs: Sequence[str]) -> None:
    sizes = member.network.sizes
    for option, given, needed in (
        ("--bands and --inputs name", len(inputs), sizes[0]),
        ("--outputs names", len(outputs), sizes[-1] - 1),
    ):
        if given != needed:
            raise UserError(f"{option} {given} columns, and these networks need {needed}.")
    names = [*(name for i in inputs for name in (i.value, i.error) if name), *outputs]
    for name in (i.value for i in inputs if names.count(i.value) > 1):
        raise UserError(f"the column {name!r} is named twice.")
    if len({"z", *outputs}) <= len(outputs):
        raise UserError("--outputs needs names that differ from each other and from 'z'.")
    if not any(i.band for i in inputs):
        raise UserError("a committee needs at least one magnitude or colour under --bands.")
    low, high = placeholders.MAGNITUDES
    for i, mean in zip(inputs, member.inputs[0], strict=True):
        if i.band and not low < mean < high:
            raise UserError(
                f"the input {i.value!r} has a mean of {mean:g}, so it is no magnitude or colour. "
                "Name the columns with --bands, and this one with --inputs."
            )


def _training_set(
    path: Path, sizes: Sequence[int], inputs: Sequence[Input], photometry: Photometry
) -> Dataset:
    """An ANNz catalogue, with its placeholders understood as the committee will understand them."""
    rows = catalogue.read(path, sizes)
    table = {i.value: value for i, value in zip(inputs, rows.measurements.value, strict=True)}
    table |= {i.error: e for i, e in zip(inputs, rows.measurements.error, strict=True) if i.error}
    measurements = photometry.measure(to_arrow(table))
    return catalogue.unweighted(measurements, rows.truth, len(measurements))


def export_weights(committee: Committee, folder: Path) -> list[Path]:
    """Write <activation>.<seed>.wts for each member that converged, over no other file."""
    estimator = committee.estimator
    if estimator is None:
        raise UserError("every member of this committee diverged, so it holds no weights.")
    if not isinstance(estimator, AnnzEstimator):
        raise UserError(
            f"ANNz's files cannot hold the recipe {committee.recipe!r}, only annz and annz+."
        )
    if committee.photometry.absent or committee.photometry.given_kind != committee.photometry.kind:
        raise UserError(
            "ANNz's files cannot leave out a band or convert fluxes. Export the committee as it "
            "was before `with_photometry`."
        )
    if committee.photometry.kind == "flux":
        raise UserError(
            "this committee turns fluxes into asinh magnitudes, which ANNz's files cannot "
            "express. Train it on magnitudes."
        )
    seeds = [seed for seed in committee.seeds if seed not in committee.diverged]
    texts = {}
    for seed, member in zip(seeds, members.separate(estimator), strict=True):
        path = folder / f"{member.network.activation}.{seed}.wts"
        texts[path] = network_files.weights_text(member, layout(committee)).encode()
    write_new(texts)
    return list(texts)


def layout(committee: Committee) -> list[str]:
    """What the columns of an ANNz catalogue for this committee hold."""
    photometry = committee.photometry
    corrections = {
        "magnitudes": " - {0!r}",
        "transmission": " + 2.5 log10({0!r})",
        "reddening": " - {1} * {0!r}",
    }
    inputs = [
        repr(value) + (corrections[dust.holds].format(column, dust.coefficient) if column else "")
        for value, column, dust in zip(
            photometry.values, photometry.extinctions, photometry.dust, strict=True
        )
    ]
    sigma = "1/sqrt({!r})" if photometry.inverse_variance else "{!r}"
    errors = [sigma.format(name) if name else "0" for name in photometry.errors]
    return [
        "Inputs: " + ", ".join([*inputs, *map(repr, photometry.inputs)]),
        "Errors: " + ", ".join(errors + ["0"] * len(photometry.inputs)),
        "Outputs: " + ", ".join(map(repr, [committee.redshift or "z", *committee.outputs])),
    ]
