"""`annzplus predict`: redshifts for one catalogue, by the code that runs a survey's shards."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

from annzplus.cli.catalogue import add_catalogue_options, one_file, opened
from annzplus.cli.terminal import progress_bar
from annzplus.config.base import explained
from annzplus.config.catalogues import Densities, Properties
from annzplus.config.spelling import as_option, respelt, spelt
from annzplus.errors import UserError
from annzplus.files import protect_contents, protect_inputs, user_path
from annzplus.io.writing import writer_for
from annzplus.survey.overwriting import lost_to_table
from annzplus.survey.qp import lost_to_densities
from annzplus.survey.stream import Predictor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("committee", metavar="COMMITTEE.npz", type=user_path, help="a committee file")
    add(
        "source", metavar="IN", type=user_path, help="a catalogue in any format that annzplus reads"
    )
    add(
        "predictions", metavar="OUT", type=user_path, help="a .parquet, .fits or .csv file to write"
    )
    add_catalogue_options(parser)
    add("--keep", metavar="COLUMN", nargs="+", action="extend", help="columns to copy to OUT")
    add(
        "--pdf", metavar="FILE.hdf5", type=user_path, help="write the densities too, in qp's format"
    )
    add("--zmin", type=float, help="the first redshift of the densities' grid (default: 0)")
    add("--zmax", type=float, help="the last (default: 3, or more for a committee of higher ones)")
    add("--points", type=int, help="how many (default: 301, or as many as keep the step at 0.01)")
    add("--compact", action="store_true", help="write the densities' parameters, and no grid")
    add("--properties", action="store_true", help="add stellar masses, rest-frame colours and chi2")
    add("--at-redshift", metavar="COLUMN", help="known redshifts, at which to fix the properties")
    add(
        "--rest-frame",
        metavar="CURVE",
        nargs="+",
        action="extend",
        help="filters, by name or file, in which to give absolute magnitudes with the properties",
    )
    add("--overwrite", action="store_true", help="replace a file that is no earlier prediction")
    add("-q", "--quiet", action="store_true", help="show no progress bar and no closing line")


@spelt(as_option)
def run(arguments: argparse.Namespace) -> None:
    source = one_file(
        arguments.source,
        "For several, list them under `catalogues` in a config, and use `annzplus run`.",
    )
    files = {"table": arguments.predictions} | ({"pdf": arguments.pdf} if arguments.pdf else {})
    for output in files.values():
        if output.resolve().is_dir():
            raise UserError(f"{output} is a folder. Give the name of a file to write.")
    protect_inputs([source, arguments.committee], files.values())
    if not arguments.overwrite:
        _protect_users_files(files, arguments.keep or [])
    writer_for(arguments.predictions)
    with explained("the options"):
        keys = {"pdf": _densities(arguments), "properties": _properties(arguments)}
    committee, catalogue, columns, options, rows = opened(
        arguments, source, keep=arguments.keep, **keys
    )
    predictor = Predictor(committee, catalogue)
    with progress_bar(total=rows, disable=arguments.quiet, unit=" rows", unit_scale=True) as bar:
        outcome = predictor.write(
            source, options, columns, files, 0, lambda n: bar.update(n - bar.n)
        )
    if columns.id is None and committee.id:
        print(f"annzplus: no column {committee.id!r}, so the IDs are row numbers.", file=sys.stderr)
    for note in predictor.notes(outcome.counts):
        print(f"annzplus: {respelt(note, as_option)}", file=sys.stderr)
    if not arguments.quiet:
        print(
            f"Wrote {outcome.counts['rows']:,} rows to {' and '.join(map(str, files.values()))}. "
            f"{outcome.counts['outside']:,} lie outside what the training set covers."
        )


def _protect_users_files(files: dict[str, Path], keep: list[str]) -> None:
    """Only an earlier prediction is replaced unasked, and only if no column would be lost."""
    names = ["z_phot", "z_err", "flags", *keep, *(f"{name}_input" for name in keep)]
    lost: dict[str, Any] = {"table": partial(lost_to_table, names=names), "pdf": lost_to_densities}
    for kind, path in files.items():
        protect_contents(path, lost[kind], "Choose another name, or add --overwrite.")


def _properties(arguments: argparse.Namespace) -> Properties | None:
    if arguments.properties:
        return Properties(redshift=arguments.at_redshift, rest_frame=arguments.rest_frame or [])
    if arguments.at_redshift or arguments.rest_frame:
        raise UserError("--at-redshift and --rest-frame have no effect without --properties.")
    return None


def _densities(arguments: argparse.Namespace) -> Densities | None:
    given = {key: getattr(arguments, key) for key in Densities.model_fields}
    given = {key: value for key, value in given.items() if value is not None and value is not False}
    if arguments.pdf is None:
        if given:
            raise UserError(f"--{next(iter(given))} has no effect without --pdf FILE.hdf5.")
        return None
    if arguments.pdf.suffix != ".hdf5":
        raise UserError(f"{arguments.pdf}: qp needs the name to end in .hdf5.")
    return Densities(**given)
