"""The experiments of Collister & Lahav (2004, sections 3.2 and 3.3)."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from annzplus.arrays import Array
from annzplus.catalogue import cuts
from annzplus.evaluation.bootstrap import Interval, improvements, point_intervals
from annzplus.report.blocks import Block, Column, Figure, Row, Table, Warn, panel
from annzplus.report.figures.samples import metric_against_rows
from annzplus.report.results import SampleResults
from annzplus.report.sections.accuracy import further_outputs, scatter_figure
from annzplus.report.sections.common import HEADLINE, MODEL, gain_cells, gain_column, heading, named
from annzplus.report.sections.warnings import failures

METRIC_NAMES = ("rms", "sigma_68", "outliers")
CHANGES = {
    "inputs": "further inputs: {}",
    "outputs": "further outputs: {}",
    "rows": "fewer labelled rows",
    "bright": "trained on {} only",
    "without": "without {}",
}


def blocks(sample: SampleResults) -> Iterator[Block]:
    run = sample.run
    variants = {name: one for name, one in run.config.variants().items() if one.base == sample.name}
    copies = {name: run.samples[name] for name in variants}
    rows: list[Row] = []
    figures: list[Block] = []
    for name, variant in variants.items():
        copy = copies[name]
        yield from map(Warn, failures(copy))
        value = ", ".join(variant.value) if isinstance(variant.value, list) else variant.value
        change = CHANGES[variant.key].format(value)
        subsets = {"all": np.ones(len(copy.z_spec), bool)}
        if variant.key == "bright":
            bright = cuts.passes(cuts.parse(variant.value), copy.table(copy.scored))
            subsets = {"bright": bright, "faint": ~bright}
            figures.append(_faint_figure(sample, copy, variant.value, ~bright))
        if variant.key == "outputs":
            figures += further_outputs(copy)
        for model in copy.models:
            for subset, chosen in subsets.items():
                row: Row = {named("change"): change, MODEL: model}
                row[Column("labelled", "Train and valid rows")] = copy.labels
                row |= {named("scored_on"): subset, Column("rows", "Test rows"): int(chosen.sum())}
                rows.append(row | _cells(sample, copy, model, chosen))
    yield Table(
        f"{sample.name}-experiments",
        "Each change, and its gain on the same model trained on the unchanged sample, over the "
        "same test rows. Faint rows are those that fail the cut.",
        rows,
    )
    if smaller := [copies[name] for name, variant in variants.items() if variant.key == "rows"]:
        yield _sizes_figure(sample, smaller)
    if dropped := [name for name, variant in variants.items() if variant.key == "without"]:
        yield _band_worth(sample, {", ".join(variants[n].value): copies[n] for n in dropped})
    yield from figures


def _band_worth(sample: SampleResults, copies: dict[str, SampleResults]) -> Table:
    """The gain of the model that has every band on the one that lacks some."""
    gains = {
        (model, bands): improvements(_unchanged(sample, copy, model), found.z_phot, copy.z_spec)
        for bands, copy in copies.items()
        for model, found in copy.models.items()
        if model in sample.models
    }
    caption = (
        "What each band is worth: how much lower each metric is with it than without it, on the "
        "same test rows, with the paired interval."
    )
    rows: list[Row] = [
        {MODEL: model, named("bands"): bands}
        | {gain_column(key, f"Gain in {heading(key)}"): found[key] for key in HEADLINE}
        for (model, bands), found in gains.items()
    ]
    return Table(f"{sample.name}-band-worth", caption, rows)


def _unchanged(sample: SampleResults, copy: SampleResults, model: str) -> Array:
    """What a model that learnt from the unchanged sample gives for the copy's test rows."""
    z_phot = sample.models[model].z_phot
    if sample.same_galaxies(copy):
        return z_phot
    # Rows that lack a further output have left the copy.
    ours, theirs = (one.table(one.scored)["id"] for one in (copy, sample))
    rows = pc.index_in(ours, theirs, skip_nulls=True).fill_null(-1).to_numpy()
    return np.where(rows >= 0, z_phot[rows], np.nan)


def _cells(sample: SampleResults, copy: SampleResults, model: str, rows: Array) -> Row:
    z_phot, z_spec, gains = copy.models[model].z_phot[rows], copy.z_spec[rows], {}
    if model in sample.models:
        gains = improvements(z_phot, _unchanged(sample, copy, model)[rows], z_spec)
    return gain_cells(point_intervals(z_phot, z_spec), gains, METRIC_NAMES)


def _sizes_figure(sample: SampleResults, smaller: list[SampleResults]) -> Figure:
    def curves(metric: str) -> dict[str, dict[int, Interval]]:
        return {
            model: {
                one.labels: one.models[model].scores[metric]
                for one in (*smaller, sample)
                if model in one.models
            }
            for model in smaller[0].models
        }

    panels = [panel(metric_against_rows, curves(one), one) for one in METRIC_NAMES]
    caption = "Accuracy against the size of the training set, on the same test rows."
    return Figure(f"{sample.name}-training-size", caption, panels)


def _faint_figure(sample: SampleResults, copy: SampleResults, cut: str, faint: Array) -> Figure:
    estimates = {}
    for name, model in copy.models.items() if faint.any() else ():
        estimates[f"{name}, trained on bright rows"] = model.z_phot[faint]
        if name in sample.models:
            estimates[f"{name}, trained on all"] = _unchanged(sample, copy, name)[faint]
    caption = f"The {faint.sum():,} faint test rows, which fail the cut {cut}."
    return scatter_figure(f"{sample.name}-faint", caption, estimates, copy.z_spec[faint])
