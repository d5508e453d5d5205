"""Ingest: the columns that a sample needs, from all its files, with IDs and the matched columns."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.catalogue import required_columns
from annzplus.catalogue.ids import ID
from annzplus.catalogue.matching import Matcher, cuts_on
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_check import check_files
from annzplus.catalogue.required_columns import describe, names_in
from annzplus.config.samples import Sample, Split
from annzplus.errors import UserError
from annzplus.io import feather
from annzplus.io.paths import expand
from annzplus.io.reading import gather


def ingested_part(sample: Sample) -> Sample:
    """The sample without what ingest does not depend on, so that a changed cut reads no file."""
    early = cuts_on(sample.cuts, required_columns.from_join(sample))
    if sample.filters and (sample.join or sample.spectroscopy):
        early = sample.cuts  # they decide which unmatched rows may be drawn
    bare = {"cuts": early, "split": Split(), "keep": [], "by": [], "simulated": None}
    read = names_in(required_columns.of_sample(sample.model_copy(update=bare)))
    others = {*names_in(required_columns.of_sample(sample))} - {*read}
    return sample.model_copy(update=bare | {"keep": sorted(others)})


def with_ids(block: pa.Table, id: str | None, first: int) -> pa.Table:
    """A block that begins at row `first`, with its IDs under their own name."""
    if id:
        return block.append_column(block.field(id).with_name(ID), block[id])
    return block.append_column(ID, pa.array(np.arange(first, first + block.num_rows)))


def ingest(sample: Sample, path: Path) -> tuple[dict[str, Any], pa.Table]:
    """Write a sample's rows to a file. Give their counts, and the conflicts among its spectra."""
    matcher, photometry = Matcher(sample), Photometry.from_config(sample)
    headers = [required_columns.header(catalogue) for catalogue in sample.catalogues]
    elsewhere = {*matcher.joined, *required_columns.from_spectroscopy(sample)}
    if sample.classify and required_columns.has(headers[0], sample.classify):
        elsewhere.discard(sample.classify)
    columns = [c for c in required_columns.of_sample(sample) if c.name not in elsewhere]
    own, files = [*names_in(columns), ID], expand(sample.path)
    several = len(files) > 1 and elsewhere.isdisjoint(photometry.columns())
    if several and sample.check:
        places = [(file, sample.read_options()) for file in files]
        check_files(None, photometry, places, "set `check: false` on the sample")
    counts: dict[str, Any] = {"columns": [name for header in headers for name in header]}

    def numbered(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
        counts["rows_read"] = 0
        for block in _in_first_units(photometry, blocks) if several else blocks:
            yield with_ids(block, sample.id, counts["rows_read"]).select(own)
            counts["rows_read"] += block.num_rows
        if not counts["rows_read"]:
            raise UserError(f"{describe(sample.path)} has a header but no rows.")

    id = [sample.id] if sample.id else []

    def read_into(rows: Callable[[Iterator[pa.Table]], Iterator[pa.Table]], to: Path) -> None:
        gather(
            sample.path,
            names_in(columns) + id,
            lambda blocks: feather.write(rows(blocks), to),
            numeric=names_in(columns, numeric=True),
            ids=id,
            **sample.read_options(),
        )

    if sample.join or sample.spectroscopy:
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            spooled = Path(folder) / "candidates.arrow"
            read_into(lambda blocks: matcher.candidates(numbered(blocks)), spooled)
            feather.write(matcher.matched(partial(feather.read, spooled), own), path)
    else:
        read_into(numbered, path)
    return counts | matcher.counts, matcher.conflicts


def _in_first_units(photometry: Photometry, blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """The blocks of several files, with their fluxes in the units of the first."""
    first = next(blocks)
    units = photometry.units_of(first)
    counted = {name for name in units if pa.types.is_integer(first[name].type)}
    schema = pa.schema(f.with_type(pa.float64()) if f.name in counted else f for f in first.schema)
    for block in chain([first], blocks):
        yield photometry.converted(block, units).cast(schema, safe=False) if units else block
