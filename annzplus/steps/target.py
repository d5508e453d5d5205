"""Take a seeded subsample of a catalogue's photometry. No other column is read."""

from pathlib import Path

import pyarrow as pa

from annzplus.arrays import load_record, save_record
from annzplus.catalogue.measurements import Measurements
from annzplus.catalogue.photometry_check import check_files
from annzplus.catalogue.required_columns import of_photometry, require_in_files
from annzplus.catalogue.subsample import Unlabelled, subsample
from annzplus.config.catalogues import Catalogue
from annzplus.config.photometry import PhotometryConfig
from annzplus.errors import about
from annzplus.io.reading import blocks, expand
from annzplus.model.training import SampleDescription
from annzplus.templates.reddening import ready_for_reddening
from annzplus.templates.systems import with_systems


def run(
    described: Path, output: Path, *, name: str, catalogue: Catalogue, sample: PhotometryConfig
) -> None:
    typical = load_record(described, SampleDescription).typical
    trained = with_systems(ready_for_reddening(sample))
    with about(f"catalogue {name!r}"):
        photometry = trained.trained_in(typical["units"].tolist()).restated(catalogue)
        paths, options = expand(catalogue.path), catalogue.read_options()
        require_in_files(of_photometry(photometry), catalogue)
        if catalogue.check:
            # A model that adapted to a wrong unit would be spoilt for every catalogue.
            places = [(path, options) for path in paths]
            check_files(typical, photometry, places, "set `check: false` on the catalogue")
        names = photometry.columns()
        tables = (block for p in paths for block in blocks(p, names, numeric=names, **options))
        usable: list[int] = []

        def measured(table: pa.Table) -> Measurements:
            rows = photometry.measure(table)
            usable.append(int(rows.usable.sum()))
            return rows

        rows = subsample(map(measured, tables), "it")
    save_record(output, Unlabelled(rows, sum(usable)))
    print(f"kept the photometry of {len(rows):,} of {sum(usable):,} rows")
