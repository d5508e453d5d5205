"""Point estimates against the truth, along redshift and magnitude, and their stated errors."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from annzplus.arrays import Array
from annzplus.evaluation.binned import BinMetrics
from annzplus.evaluation.metrics import output_coverage, output_errors
from annzplus.evaluation.point import error_factor
from annzplus.model.estimates import output_columns
from annzplus.report.blocks import Block, Column, Figure, Panel, Row, Table, panel
from annzplus.report.figures import points
from annzplus.report.results import SampleResults
from annzplus.report.sections.common import MODEL, ROWS, metric_cells
from annzplus.report.tables import SUBSCRIPT

SQUARE = (2.6, 2.6)
ERRORS = {"z_err": "total", "z_err_noise": "photometric noise", "z_err_network": "members' spread"}
WITHIN_ERROR = Column("coverage_68", "Within the stated error (%)", ".1f")


def scatter_figure(
    name: str, caption: str, estimates: Mapping[str, Array], z_spec: Array
) -> Figure:
    """A panel of z_phot against z_spec for each named set of estimates."""
    panels = [panel(points.photoz_against_specz, z, z_spec, key) for key, z in estimates.items()]
    caption += " Dashed lines are the outlier limits. Estimates off the scale lie on its edge."
    return Figure(name, caption, panels, 2 if len(panels) == 4 else 3, SQUARE)


def binned(
    name: str,
    caption: str,
    bins: Mapping[str, Mapping[str, Sequence[BinMetrics]]],
    drawn: Sequence[str],
    listed: Sequence[str],
) -> Iterator[Block]:
    """A figure and a table of metrics in bins, by the quantity they lie along and by model."""
    # A lone bin would only repeat the overall scores.
    bins = {along: found for along, found in bins.items() if max(map(len, found.values())) > 1}
    panels = [
        panel(points.metric_in_bins, by_model, metric, along)
        for along, by_model in bins.items()
        for metric in drawn
    ]
    note = " Bins hold equal numbers of rows, and bands are 95% intervals."
    yield Figure(name, caption + note, panels, len(drawn), (2.6, 1.6))
    rows: list[Row] = [
        {
            MODEL: model,
            Column("along", "Along"): SUBSCRIPT.sub(r"_\1", along),
            Column("from", "From", ".3f"): one.low,
            Column("to", "To", ".3f"): one.high,
            ROWS: one.rows,
            **metric_cells(one.metrics, listed),
        }
        for along, by_model in bins.items()
        for model, found in by_model.items()
        for one in found
    ]
    yield Table(name, caption, rows, folded=True)


def blocks(sample: SampleResults) -> Iterator[Block]:
    yield scatter_figure(
        f"{sample.name}-photoz-specz",
        f"Photometric against spectroscopic redshift, on the {sample.scored_on}.",
        {model.name: model.z_phot for model in sample.featured},
        sample.z_spec,
    )
    any_outliers = any(model.scores["outliers"].value for model in sample.featured)
    yield from binned(
        f"{sample.name}-errors",
        "Errors by estimated redshift, which is how surveys state their requirements, by true "
        "redshift and by magnitude. Any estimator pulls towards the commonest redshifts, so its "
        "bias falls with z_{spec}.",
        sample.point_bins,
        ("sigma_68", "bias", "outliers" if any_outliers else "sigma_rms"),
        ("sigma_rms", "sigma_68", "outliers", "bias", "nmad"),
    )
    yield from further_outputs(sample)


def further_outputs(sample: SampleResults) -> Iterator[Block]:
    """Each further output against its true value (Collister & Lahav 2004, fig. 5)."""
    panels: list[Panel] = []
    rows: list[Row] = []
    for output, truth in zip(sample.config.outputs, sample.scored.outputs, strict=True):
        for model in sample.featured:
            residual, _ = output_errors(model.columns, output, truth)
            if not len(residual):
                continue
            estimate = model.columns[output_columns(output)[0]]
            panels.append(panel(points.output_against_truth, estimate, truth, output, model.name))
            row: Row = {MODEL: model.name, Column("output", "Output"): output, ROWS: len(residual)}
            row[Column("rms", "Rms error", ".4g")] = float(np.sqrt(np.mean(residual**2)))
            row[Column("spread", "Spread of the truth", ".4g")] = float(np.nanstd(truth))
            rows.append(row | {WITHIN_ERROR: model.scores[output_coverage(output)]})
    name = f"{sample.name}-outputs"
    yield Figure(name, "Further outputs against their true values.", panels, size=SQUARE)
    caption = "Further outputs. An error as large as the spread means that nothing was learnt."
    caption += " A calibrated error holds 68%."
    yield Table(name, caption, rows)


def stated_errors(sample: SampleResults) -> Iterator[Block]:
    """The noise and network errors of the 2004 paper, against the real errors."""
    if not sample.has_errors:
        return
    panels: list[Panel] = []
    rows: list[Row] = []
    for model in sample.featured:
        columns, residual = model.columns, model.z_phot - sample.z_spec
        stated = {text: columns[name] for name, text in ERRORS.items() if name in columns}
        panels.append(panel(points.stated_against_real, stated, residual, model.name))
        factor = error_factor(residual, columns["z_err"])
        row: Row = {MODEL: model.name, Column("factor", "Real / stated", ".2f"): factor}
        for key, text in ERRORS.items():
            median = float(np.nanmedian(columns[key])) if key in columns else None
            row[Column(key, text.capitalize(), "#.3g")] = median
        rows.append(row)
    best = sample.featured[0]
    bars = panel(points.error_bars, best.z_phot, best.columns["z_err"], sample.z_spec, best.name)
    name = f"{sample.name}-stated-errors"
    yield Figure(
        name,
        "First, up to 200 random galaxies with their z_{err}. Then the real error of galaxies "
        "with the same stated error, as the distance that holds 68% of them: points above the "
        "line are understated.",
        [bars, *panels],
        4 if len(panels) == 3 else 3,
        (1.9, 1.9) if len(panels) == 3 else (2.6, 2.0),
    )
    caption = (
        "The factor on z_{err} at which it would hold 68% of the real errors, ideally 1, and the "
        "medians of z_{err} and of its parts."
    )
    yield Table(name, caption, rows)
