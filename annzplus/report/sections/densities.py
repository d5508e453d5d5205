"""How sharp and how well calibrated the densities are."""

from collections.abc import Iterator

from annzplus.arrays import Array
from annzplus.evaluation.binned import best_shares, density_bins
from annzplus.evaluation.bootstrap import UNKNOWN, Interval, mean_improvement
from annzplus.evaluation.density import DENSITY_METRICS
from annzplus.evaluation.record import MOST_INTEGRATED
from annzplus.report.blocks import Block, Column, Figure, Row, Table, Text, panel
from annzplus.report.figures import densities, points
from annzplus.report.results import Z_PHOT, ModelResults, SampleResults
from annzplus.report.sections.accuracy import binned
from annzplus.report.sections.common import HEADLINE, MODEL, gain_column, metric_cells, named


def blocks(sample: SampleResults) -> Iterator[Block]:
    if not sample.has_errors:
        yield Text(
            "There are no densities to show. An annz recipe states no error without photometric "
            "errors or three members."
        )
        return
    caption = (
        f"Density metrics on the {sample.scored_on}. Lower is better for the first three. "
        "Calibrated densities leave 0.2% in the PIT tails. The annz recipes' density is a "
        "Gaussian of width z_{err}."
    )
    if len(sample.z_spec) > MOST_INTEGRATED:
        caption += f" The CDE loss and CRPS are from {MOST_INTEGRATED:,} random rows."
    rows: dict[ModelResults, Row] = {
        one: {MODEL: one.name, **metric_cells(one.scores, DENSITY_METRICS)} for one in sample.ranked
    }
    gain = gain_column("crps", "Gain in CRPS")
    featured = [rows[one] | {gain: _crps_gain(one, sample.reference)} for one in sample.featured]
    yield Table(f"{sample.name}-densities", caption, featured)
    if len(rows) > len(sample.featured):
        caption = f"Every model's density metrics, on the {sample.scored_on}."
        yield Table(f"{sample.name}-densities-all", caption, [*rows.values()], folded=True)
    found = {model.name: model.evaluation.densities for model in sample.featured}
    pits = {model.name: model.columns["pit"] for model in sample.featured}
    stacks = {name: (one["grid"], one["stacked"]) for name, one in found.items()}
    yield Figure(
        f"{sample.name}-pit-nz",
        "Left: where the true redshift falls within each density. Calibrated densities keep 95% "
        "of their bars within the grey band, and too narrow ones make a U. Right: "
        "the stacked densities against the true n(z).",
        [
            panel(densities.pit_histogram, pits),
            panel(densities.stacked_densities, stacks, sample.z_spec),
        ],
        size=(4.36, 2.0),
    )
    yield from _by_bin(sample)
    yield from _quality_cut(sample)


def _crps_gain(model: ModelResults, reference: ModelResults | None) -> Interval:
    if not reference or reference is model:
        return UNKNOWN
    return mean_improvement(model.columns["crps"], reference.columns["crps"])


def _by_bin(sample: SampleResults) -> Iterator[Block]:
    # Even exact densities look miscalibrated in bins of the true redshift.
    axes = {Z_PHOT: None, sample.magnitude_name: sample.magnitude}
    scores = {one: [one.columns[k] for k in ("pit", "cde_loss", "crps")] for one in sample.featured}
    yield from binned(
        f"{sample.name}-densities-binned",
        "Density metrics by estimated redshift and by magnitude.",
        {
            along: {
                one.name: density_bins(one.z_phot if values is None else values, *scores[one])
                for one in sample.featured
            }
            for along, values in axes.items()
        },
        ("coverage_68", "pit_ks", "crps"),
        DENSITY_METRICS,
    )


def _quality(model: ModelResults) -> tuple[str, Array]:
    columns = model.columns
    if "odds" in columns:
        return "odds at least", columns["odds"]
    return "z_err / (1 + z_phot) at most", -columns["z_err"] / (1 + model.z_phot.clip(0))


def _quality_cut(sample: SampleResults) -> Iterator[Block]:
    name, cuts = f"{sample.name}-quality-cut", {}
    rows: list[Row] = []
    for model in sample.featured:
        cut, quality = _quality(model)
        cuts[model.name] = quality, model.z_phot
        for share, kept in reversed(best_shares(quality, model.z_phot, sample.z_spec).items()):
            row: Row = {MODEL: model.name, Column("kept", "Kept (%)"): share, named("cut"): cut}
            row[named("limit", ".4f")] = abs(kept["cut"])
            rows.append(row | metric_cells(kept, HEADLINE))
    yield Figure(
        name,
        "What a quality cut buys: the galaxies of highest odds are kept, or, for a model without "
        "odds, those of lowest z_{err} / (1 + z_{phot}).",
        [panel(points.metric_against_share, cuts, sample.z_spec, metric) for metric in HEADLINE],
        size=(2.6, 1.6),
    )
    yield Table(name, "The cut that keeps each share.", rows, folded=True)
