"""Predicting the rows of one file, block by block in flat memory."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.arrays import Array, Arrays
from annzplus.catalogue import sky
from annzplus.catalogue.measurements import UNOBSERVED, Measurements
from annzplus.config.catalogues import Bins, Catalogue
from annzplus.config.spelling import if_absent
from annzplus.errors import UserError
from annzplus.evaluation.nz.binning import BinningRules
from annzplus.evaluation.nz.sums import block_sums, merge
from annzplus.files import atomic_write
from annzplus.io.reading import gather
from annzplus.io.writing import write
from annzplus.model import descriptions, tables
from annzplus.model.committee import Committee
from annzplus.model.estimates import Estimates
from annzplus.model.flags import NO_ESTIMATE, NO_MODEL, OUTSIDE
from annzplus.model.property_columns import with_header
from annzplus.survey import qp
from annzplus.survey.columns import Columns
from annzplus.survey.overview import Overview
from annzplus.survey.splits import SampleRows

if TYPE_CHECKING:
    from annzplus.model.properties.fitter import Fitter

_UNOBSERVED = "unobserved "
NO_REDSHIFTS = "the committee gives classes and no redshifts, so `pdf` and `bins` cannot be had."


class Predicted(NamedTuple):
    """Some rows' predictions. `bin` and `weight` are empty unless the catalogue has `bins`."""

    table: pa.Table
    measurements: Measurements
    estimates: Estimates
    bin: Array
    weight: Array


@dataclass
class Outcome:
    """What a file's rows add up to. `filled` names the columns that hold more than nulls."""

    counts: Counter[str] = field(default_factory=Counter)
    sums: Arrays = field(default_factory=dict)
    overview: Overview = field(default_factory=Overview)
    schema: pa.Schema = None
    filled: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Predictor:
    """A committee, and what a catalogue asks of it. `edges` are those of its bins of `z_phot`."""

    committee: Committee
    catalogue: Catalogue
    edges: list[float] | None = None
    sample: SampleRows | None = None

    def __post_init__(self) -> None:
        if not self.committee.has_redshifts and (self.catalogue.pdf or self.catalogue.bins):
            raise UserError(NO_REDSHIFTS)

    @cached_property
    def grid(self) -> Array | None:
        pdf = self.catalogue.pdf
        if pdf is None or pdf.compact:
            return None
        return np.linspace(*pdf.grid(self.committee.redshift_range[1]))

    @cached_property
    def fitter(self) -> "Fitter | None":
        if self.catalogue.properties is None:
            return None
        # Imported here, because a shard without properties need not wait for SciPy.
        from annzplus.model.properties.fitter import Fitter

        return Fitter(self.committee, self.catalogue.properties.rest_frame)

    @cached_property
    def selection(self) -> BinningRules | None:
        catalogue, bins = self.catalogue, self.catalogue.bins
        column = bins.column if isinstance(bins, Bins) else None
        return (
            BinningRules(self.committee, catalogue.cuts, catalogue.weight, column) if bins else None
        )

    @cached_property
    def _selecting(self) -> set[str]:
        further = self.fitter.names if self.fitter else []
        return {*self.selection.columns(further)} if self.selection else set()

    def write(
        self,
        source: Path,
        options: Mapping[str, Any],
        columns: Columns,
        files: Mapping[str, Path],
        first_row: int | None = 0,
        progress: Callable[[int], object] = int,
    ) -> Outcome:
        """Write the `table` and any `pdf` of `files`, each whole or not at all.

        `options` are the reader's. If `first_row` is None, numbered rows get null IDs for now.
        `progress` hears how many rows are done.
        """

        def predictions(
            blocks: Iterator[pa.Table], pdf: Path | None, outcome: Outcome
        ) -> Generator[pa.Table, None, None]:
            with ExitStack() as stack:
                file = stack.enter_context(qp.opened(pdf, "w")) if pdf else None
                for block in blocks:
                    predicted = []
                    for _, rows in tables.blocks(self.committee, block):
                        first = None if first_row is None else first_row + outcome.counts["rows"]
                        found = self.predict(rows, columns, first)
                        predicted.append(self._add(found, outcome, file))
                        if "sums" in files:
                            self._review(found, rows, columns, outcome.overview)
                    table = pa.concat_tables(predicted)
                    outcome.schema = table.schema
                    for name, column in zip(table.column_names, table.columns, strict=True):
                        if column.null_count < len(column):
                            outcome.filled.add(name)
                    if file is not None:
                        qp.add_ancillary(file, table)
                    progress(outcome.counts["rows"])
                    yield table

        # A late row of a text file can widen a column's type, and then this is called afresh.
        def consume(blocks: Iterator[pa.Table]) -> Outcome:
            outcome = Outcome()
            with ExitStack() as stack:
                pdf = stack.enter_context(atomic_write(files["pdf"])) if "pdf" in files else None
                stream = stack.enter_context(closing(predictions(blocks, pdf, outcome)))
                write(stream, files["table"], descriptions.header(self.committee))
            return outcome

        return gather(source, columns.names(), consume, **columns.kinds(), **options)

    def predict(self, rows: pa.Table, columns: Columns, first_row: int | None) -> Predicted:
        """The predicted columns, then those to keep."""
        measurements = columns.photometry.measure(rows)
        estimates = self.committee.estimate(measurements)
        if self.fitter:
            fixed = tables.known_redshifts(rows[columns.fixed]) if columns.fixed else None
            estimates = self.fitter.added_to(estimates, measurements, fixed)
        if columns.id:
            ids = rows[columns.id]
        elif first_row is None:
            ids = pa.nulls(len(rows), pa.int64())
        else:
            ids = pa.array(np.arange(first_row, first_row + len(rows)))
        known = rows[columns.redshift] if columns.redshift else None
        kept = rows.select(columns.keep)
        table = tables.prediction_table(self.committee, estimates.columns, ids, known, kept)
        if self.fitter:
            table = with_header(table, columns.fixed)
        own = table.num_columns - kept.num_columns
        bin = weight = np.empty(0)
        if self.sample:
            split = self.sample.splits_of(measurements, ids if columns.id else None)
            table, own = _inserted(table, own, "split", split), own + 1
        if self.catalogue.bins:
            bin, weight = self._bins(rows, table, estimates)
            table = _inserted(table, own, "bin", pa.array(bin))
        return Predicted(table, measurements, estimates, bin, weight)

    def _bins(self, rows: pa.Table, table: pa.Table, estimates: Estimates) -> tuple[Array, Array]:
        assert self.selection
        labels = {
            name: table[name] for name in ("id", "z_spec", "split") if name in table.schema.names
        }
        hidden = [f"{name}_input" for name in labels if name in rows.column_names]
        for name in sorted(self._selecting - {*rows.column_names, *labels, *hidden}):
            raise UserError(
                f"`cuts` names {name!r}, which is neither in the files nor among the predicted "
                f"columns, which are {', '.join(estimates.columns)}."
            )
        return self.selection.apply(rows, estimates, self.edges, **labels)

    def _add(self, predicted: Predicted, outcome: Outcome, pdf: Any | None) -> pa.Table:
        table, measurements, estimates, bin, weight = predicted
        flags, counts = estimates.columns["flags"], outcome.counts
        counts["rows"] += len(flags)
        counts["outside"] += int(np.count_nonzero(flags & OUTSIDE))
        counts["no_estimate"] += int(np.count_nonzero(flags & NO_ESTIMATE))
        if self.fitter:
            counts["no_model"] += int(np.count_nonzero(flags & NO_MODEL))
        unobserved = np.count_nonzero(measurements.state == UNOBSERVED, axis=1).tolist()
        for at, band in enumerate(self.committee.photometry.bands):
            if at not in self.committee.photometry.absent:
                counts[_UNOBSERVED + band] += unobserved[at]
        if pdf is not None:
            counts.update(qp.add_densities(pdf, self.committee, estimates, self.grid))
        if self.catalogue.bins:
            counts["no_bin"] += int(np.count_nonzero(bin < 0))
            merge(outcome.sums, block_sums(self.committee, measurements, estimates, bin, weight))
        return table

    def _review(
        self, predicted: Predicted, rows: pa.Table, columns: Columns, overview: Overview
    ) -> None:
        table, found = predicted.table, dict(predicted.estimates.columns)
        if columns.redshift:
            found["z_spec"] = table["z_spec"].to_numpy()
        if columns.redshift and self.sample:
            # The galaxies that were trained on would flatter the scores.
            trained = pc.not_equal(table["split"], "test").fill_null(False).to_numpy()
            found["z_spec"] = np.where(trained, np.nan, found["z_spec"])
        position = sky.degrees(rows, columns.position) if columns.position else None
        overview.add_rows(self.committee, predicted.measurements, found, position)

    def notes(self, counts: Mapping[str, int]) -> list[str]:
        """What the user should know of the predictions, from their counts of rows."""
        sentences = {
            "no_estimate": "have no estimate, and hold nulls with the flag 2.",
            "no_model": "fit no model galaxy, and have the flag 16.",
            "no_bin": "are in no bin, and so not in n(z).",
        }
        for key, count in counts.items():
            if key.startswith(_UNOBSERVED) and count > 0.9 * counts["rows"]:
                band = key.removeprefix(_UNOBSERVED)
                sentences[key] = f"have no measurement in the band {band!r}.{if_absent(band)}"
        if (grid := self.grid) is not None:
            sentences |= {
                "above": f"have over 1% of their probability cut off above zmax = {grid[-1]:g}.",
                "below": f"have over 1% of their probability cut off below zmin = {grid[0]:g}.",
                "coarse": f"have densities too narrow for a grid of {len(grid):,} points.",
            }
        return [
            f"{counts[key]:,} of {counts['rows']:,} rows {sentence}"
            for key, sentence in sentences.items()
            if counts.get(key)
        ]


def _inserted(table: pa.Table, at: int, name: str, column: pa.Array) -> pa.Table:
    """A kept column of the same name becomes `<name>_input`."""
    if (taken := table.schema.get_field_index(name)) >= 0:
        table = table.set_column(taken, table.field(taken).with_name(f"{name}_input"), table[name])
    return table.add_column(at, descriptions.field(name, column.type), column)
