"""The fit of galaxy templates to a sample with `filters`, and what the networks gained by it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from annzplus.arrays import load_arrays
from annzplus.evaluation.bootstrap import improvements, mean_improvement
from annzplus.evaluation.metrics import redshift_intervals
from annzplus.model.flags import OUTSIDE, TEMPLATES
from annzplus.report.blocks import Block, Column, Figure, Row, Table, Text, Warn, panel
from annzplus.report.figures.templates import band_offsets
from annzplus.report.results import ModelResults, SampleResults
from annzplus.report.sections.common import (
    HEADLINE,
    counted,
    gain_cells,
    listing,
    metric_cells,
    named,
    picked,
)

BAND_COLUMNS = [
    Column("band", "Band"),
    Column("filter", "Filter"),
    Column("wavelength", "Wavelength (Å)"),
    Column("zero_point", "Zero point (mag)", "+.3f"),
    Column("zero_point_error", "±", ".3f"),
    Column("floor", "Model error", ".1%"),
]
RESIDUALS = [Column(f"residual_{at}", f"Residual, {at}%", "+.3f") for at in (16, 50, 84)]


def blocks(sample: SampleResults) -> Iterator[Block]:
    if not (name := sample.run.config.template_model(sample.name)):
        return
    model = sample.models[name]
    if not (fit := model.committee.templates):
        return
    unlabelled = counted(fit["unlabelled"], "simulated row" if fit["simulated"] else "other row")
    yield Text(
        f"{name} learnt from galaxy templates that were fitted to "
        f"{counted(fit['labelled'], 'row')} with a known redshift and {unlabelled}. "
        + " ".join(fit["selection"])
    )
    yield from map(Warn, fit["warnings"])
    taught = (one for one in reversed(sample.models.values()) if one.settings.templates)
    for first in {one.settings.target: one for one in taught}.values():
        yield from _shares(sample, first)
    yield from _gain(sample, model)
    yield from _bands(sample, fit)


def _shares(sample: SampleResults, model: ModelResults) -> Iterator[Block]:
    target = model.settings.target
    if len(rows := sample.unlabelled(target)):
        flags = model.estimate_some(rows)["flags"]
        templates, outside = (np.mean(flags & bit > 0) for bit in (TEMPLATES, OUTSIDE))
        whole = f"the target {target}" if target else "the rows with no known redshift"
        yield Text(
            f"Of {whole}, {templates:.1%} have redshifts that rest on the templates in "
            f"{model.name} (flag {TEMPLATES}), and {outside:.1%} are covered by neither the labels "
            f"nor the templates (flag {OUTSIDE})."
        )


def _gain(sample: SampleResults, model: ModelResults) -> Iterator[Block]:
    """The gain on the same model trained without templates, on the rows that both estimate."""
    if model not in sample.ranked or not sample.tested:
        return
    plain = load_arrays(model.folder / "without_templates.npz")
    if "z_phot" not in plain:
        yield Text(f"The gain from the templates was not measured: {plain['note']}")
        return
    rows = np.isfinite(model.z_phot + plain["z_phot"] + sample.z_spec)
    gains = improvements(model.z_phot, plain["z_phot"], sample.z_spec)
    gains["crps"] = mean_improvement(model.columns["crps"], plain["crps"])
    shown = (*HEADLINE, "crps")
    table: list[Row] = []
    for name, columns, own in (("with", model.columns, gains), ("without", plain, {})):
        scores = redshift_intervals(columns, sample.z_spec, rows)
        cells = gain_cells(scores, own, shown) | metric_cells(scores, ["coverage_68"])
        table.append({named("templates"): name, **cells})
    caption = f"{model.name} with and without the templates, on the same {rows.sum():,} test rows."
    yield Table(f"{sample.name}-templates-gain", caption, table)
    if gains["sigma_68"].high < 0:
        yield Warn(f"Without `filters`, {model.name} has a lower σ_{{68}}. See under Templates.")


def _bands(sample: SampleResults, fit: Mapping[str, Any]) -> Iterator[Block]:
    bands, name = fit["bands"], f"{sample.name}-zero-points"
    residuals = [one["residual"] or [np.nan] * 3 for one in bands]
    if left_out := listing(fit["left_out"]):
        yield Text(f"The templates cannot model {left_out}. Only the networks use those bands.")
    yield Table(
        name,
        "Each band's fitted zero point, and the percentiles of its residuals from the best "
        "spectra. Both are measured less model magnitudes.",
        [
            row | dict(zip(RESIDUALS, residual, strict=True))
            for row, residual in zip(picked(BAND_COLUMNS, bands), residuals, strict=True)
        ],
    )
    wavelength = [one["wavelength"] for one in bands]
    zero_points = [one["zero_point"] + one["zero_point_error"] * np.r_[-1, 0, 1] for one in bands]
    offsets = {"Zero point (mag)": zero_points, "Residual (mag)": residuals}
    yield Figure(
        name,
        "The zero points with their errors, and the median and central 68% of the residuals.",
        [panel(band_offsets, wavelength, values, label) for label, values in offsets.items()],
        size=(4.2, 1.7),
    )
