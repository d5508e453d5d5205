"""`annzplus show`: a figure of each named object of a catalogue."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import matplotlib
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.backends.backend_pdf import PdfPages

from annzplus.cli.catalogue import Opened, add_catalogue_options, one_file, opened
from annzplus.config.spelling import as_option, spelt
from annzplus.errors import UserError
from annzplus.files import atomic_write, protect_contents, protect_inputs, user_path
from annzplus.io.reading import gather
from annzplus.model.show.figure import figure_of
from annzplus.model.show.galaxy import (
    TRAIN_AGAIN,
    Galaxy,
    as_redshifts,
    galaxy_of,
    lacks_models,
    written_ids,
)
from annzplus.model.tables import known_redshifts

# Each file names its creator, which tells an earlier figure from a file of the user's.
CREATOR = "annzplus show"
FORMATS = ("pdf", "png", "svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("committee", metavar="COMMITTEE.npz", type=user_path, help="a committee file")
    add("source", metavar="FILE", type=user_path, help="a catalogue in any format")
    add("ids", metavar="ID", nargs="+", help="the objects, or row numbers from 0 if it has no IDs")
    add(
        "-o",
        "--output",
        type=user_path,
        default="galaxies.pdf",
        help="a .pdf with a page for each, or a .png or .svg of one (default: galaxies.pdf)",
    )
    add(
        "--redshift",
        metavar="Z",
        dest="redshifts",
        type=float,
        nargs="+",
        action="extend",
        default=[],
        help="draw the solution at this redshift too",
    )
    add_catalogue_options(parser)
    add("--overwrite", action="store_true", help="replace a file that is no earlier figure")


@spelt(as_option)
def run(arguments: argparse.Namespace) -> None:
    source, output = one_file(arguments.source, "Name the one that holds them."), arguments.output
    if output.suffix.lower()[1:] not in FORMATS or output.is_dir():
        raise UserError(f"--output {output}: give a file whose name ends in .pdf, .png or .svg.")
    protect_inputs([source, arguments.committee], [output])
    if not arguments.overwrite:
        protect_contents(output, _foreign, "Choose another name, or add --overwrite.")
    redshifts = as_redshifts(arguments.redshifts)
    file = opened(arguments, source)
    found = _rows(file, source, list(dict.fromkeys(arguments.ids)))
    if len(found) > 1 and output.suffix.lower() != ".pdf":
        raise UserError(f"--output {output} cannot hold {len(found)} figures. Name a .pdf file.")
    committee, known = file.committee, file.columns.redshift
    if lacks_models(committee):
        print(f"annzplus: {TRAIN_AGAIN}", file=sys.stderr)
    galaxies = (
        galaxy_of(
            committee,
            committee.photometry.measure(row),
            id,
            known_redshifts(row[known])[0] if known else np.nan,
            redshifts,
        )
        for id, row in found
    )
    _write(galaxies, output)
    print(f"Wrote {len(found):,} figure{'s' * (len(found) > 1)} to {output}.")


def _foreign(path: Path) -> str | None:
    return None if CREATOR.encode() in path.read_bytes() else "holds something else"


def _rows(file: Opened, source: Path, wanted: list[str]) -> list[tuple[str, pa.Table]]:
    """Every row that has a wanted ID, in the order of those. The file is read in blocks."""
    column = file.columns.id

    def search(blocks: Iterator[pa.Table]) -> dict[str, list[pa.Table]]:
        found: dict[str, list[pa.Table]] = {id: [] for id in wanted}
        first = 0
        for block in blocks:
            numbers = np.arange(first, first := first + len(block))
            ids = written_ids(block[column] if column else pa.array(numbers))
            for at in np.flatnonzero(pc.is_in(ids, pa.array(wanted))):
                found[ids[at].as_py()].append(block.take([at]))
        return found

    found = gather([source], file.columns.names(), search, **file.options, **file.columns.kinds())
    if absent := [id for id in wanted if not found[id]]:
        where = f"in its column {column!r}" if column else "among its row numbers, from 0"
        raise UserError(
            f"{source} has no {', '.join(map(repr, absent))} {where}. If the IDs are in another "
            "column, name it with --id."
        )
    return [(id, row) for id in wanted for row in found[id]]


def _write(galaxies: Iterator[Galaxy], output: Path) -> None:
    kind = output.suffix.lower()[1:]
    # Journals refuse Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}), atomic_write(output) as temporary:
        if kind != "pdf":
            figure = figure_of(next(galaxies))
            figure.savefig(temporary, format=kind, dpi=200, metadata={"Creator": CREATOR})
            return
        with PdfPages(temporary, metadata={"Creator": CREATOR, "CreationDate": None}) as pages:
            for galaxy in galaxies:
                pages.savefig(figure_of(galaxy))
