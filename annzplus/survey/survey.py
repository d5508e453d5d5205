"""A catalogue as its jobs see it."""

import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from annzplus.arrays import Arrays, grouped, load_arrays, unpacked
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.required_columns import has
from annzplus.config.catalogues import Bins, Catalogue
from annzplus.errors import UserError
from annzplus.evaluation.nz.sums import merge
from annzplus.files import checksum
from annzplus.io.reading import column_names, read
from annzplus.model.committee import Committee, load
from annzplus.survey.columns import Columns, find_columns
from annzplus.survey.folders import Folders
from annzplus.survey.overview import Overview
from annzplus.survey.parts import Part, Sharding
from annzplus.survey.splits import SampleRows
from annzplus.survey.stream import Predictor


@dataclass(frozen=True)
class Survey:
    """The settings of a survey's jobs.

    checksum: that of `committee_file`, if it is the user's and not one that this run trains.
    splits:   otherwise the sample's split files, by name.
    curves:   the checksums of the files in `rest_frame`, so that an edit to one predicts again.
    """

    folders: Folders
    catalogue: Catalogue
    committee_file: Path
    checksum: str | None
    splits: dict[str, Path]
    curves: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"catalogue {self.folders.name!r}"

    @cached_property
    def trained(self) -> Committee:
        if self.checksum and checksum(self.committee_file) != self.checksum:
            raise UserError(f"{self.committee_file} has changed since the run began. Run again.")
        return load(self.committee_file)

    @cached_property
    def committee(self) -> Committee:
        """The committee as it reads this catalogue."""
        return self.trained.restated(self.catalogue)

    @property
    def photometry(self) -> Photometry:
        return self.committee.photometry

    @cached_property
    def sharding(self) -> Sharding:
        return Sharding.load(self.folders.sharding)

    @cached_property
    def sample(self) -> SampleRows | None:
        if not self.splits:
            return None
        photometry, id = self.trained.photometry, "id" if self.committee.id else None
        photometry = photometry.renamed({photometry.values[b]: "" for b in self.photometry.absent})
        columns = ["id", *photometry.columns()]
        splits = {name: read(path, columns) for name, path in self.splits.items()}
        return SampleRows(splits, photometry, id)

    @property
    def equal_bins(self) -> int | None:
        return self.catalogue.bins.equal if isinstance(self.catalogue.bins, Bins) else None

    @property
    def edges(self) -> list[float] | None:
        """The edges of its bins of `z_phot`, or None if a column gives the bins."""
        if self.equal_bins:
            return [-math.inf, *json.loads(self.folders.edges.read_bytes()), math.inf]
        return self.catalogue.bins if isinstance(self.catalogue.bins, list) else None

    def predictor(self, edges: list[float] | None) -> Predictor:
        return Predictor(self.committee, self.catalogue, edges, self.sample)

    def options(self, part: Part) -> dict[str, Any]:
        """The reader's options for a part's rows."""
        return self.catalogue.read_options() | part.selection()

    def columns(self, part: Part) -> Columns:
        if part.header is None:
            names = column_names(part.path, **self.catalogue.read_options())
        else:
            names = self.sharding.headers[part.header]
        inherited = (self.committee.id, self.committee.redshift)
        columns = find_columns(names, self.photometry, self.catalogue, inherited, part.path)
        position = self.committee.provenance.get("config", {}).get("sample", {}).get("position")
        if position and not columns.position and all(has(names, name) for name in position):
            return replace(columns, position=tuple(position))
        return columns

    def files(self, part: Part) -> dict[str, Path]:
        return self.folders.files(part.name, self.catalogue)

    def sums(self) -> Arrays:
        """The sums for n(z), over all the parts."""
        total: Arrays = {}
        for part in self.sharding.parts:
            merge(total, self._stored(part).get("nz", {}))
        return total

    def overview(self) -> Overview:
        """The sums for the report, over all the parts."""
        total = Overview()
        for part in self.sharding.parts:
            total.add(unpacked(Overview, self._stored(part)["overview"]))
        return total

    def _stored(self, part: Part) -> dict[str, Arrays]:
        return grouped(load_arrays(self.files(part)["sums"]))
