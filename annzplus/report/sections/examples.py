"""A few galaxies, as `annzplus show` draws them."""

from collections.abc import Iterator

import numpy as np

from annzplus.arrays import Array
from annzplus.io.reading import read
from annzplus.model.committee import Committee
from annzplus.model.dataset import TRAIN
from annzplus.model.show import figure
from annzplus.model.show.galaxy import Galaxy, galaxy_of, written_ids
from annzplus.report.blocks import Block, Figure, panel
from annzplus.report.results import MOST_ESTIMATED, SampleResults

EXAMPLES = 3


def blocks(sample: SampleResults) -> Iterator[Block]:
    """By the model that has templates, or else by the best."""
    taught = sample.run.config.template_model(sample.name)
    if not taught and not sample.ranked:
        return
    model = sample.models[taught] if taught else sample.ranked[0]
    galaxies, which = _known(sample, model.committee), "test" if sample.tested else "valid"
    if not galaxies:
        galaxies, which = _unlabelled(sample, model.committee), "unlabelled"
    yield Figure(
        f"{sample.name}-galaxies",
        f"A few {which} rows at even steps of rank in redshift, by {model.name}. `annzplus show` "
        "draws any others.",
        [panel(figure.draw, galaxy) for galaxy in galaxies],
        columns=1,
        size=(8.2, 2.1),
    )


def _evenly(z: Array) -> Array:
    rows = np.flatnonzero(np.isfinite(z))
    count = min(EXAMPLES, len(rows))
    ranks = ((np.arange(count) + 0.5) * len(rows) / max(count, 1)).astype(int)
    return np.asarray(rows[np.argsort(z[rows], kind="stable")[ranks]])


def _known(sample: SampleResults, committee: Committee) -> list[Galaxy]:
    scored = sample.scored
    rows = scored.take(_evenly(np.where(scored.split == TRAIN, np.nan, scored.redshift)))
    ids = written_ids(sample.table(rows, ["id"])["id"]).to_pylist() if len(rows) else []
    return [
        galaxy_of(committee, rows.measurements.take(slice(at, at + 1)), id, rows.redshift[at])
        for at, id in enumerate(ids)
    ]


def _unlabelled(sample: SampleResults, committee: Committee) -> list[Galaxy]:
    table = read(sample.folder / "unlabelled.parquet").slice(0, MOST_ESTIMATED)
    rows, ids = committee.photometry.measure(table), written_ids(table["id"]).to_pylist()
    found = committee.estimate(rows).columns
    chosen = _evenly(np.where(found["reliable"], found["z_phot"], np.nan))
    return [galaxy_of(committee, rows.take(slice(at, at + 1)), ids[at]) for at in chosen]
