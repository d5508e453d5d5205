"""`annzplus inspect`: what catalogues or a committee hold, and a config to edit."""

import argparse
import io
import sys

from annzplus.cli.options import add_file_options
from annzplus.config.base import explained
from annzplus.config.samples import Files
from annzplus.errors import UserError
from annzplus.inspect import advice, catalogues, committees
from annzplus.model.committee import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE",
        help="files, Parquet folders or globs: photometry, lists of spectra and surveys. "
        "With a committee's file among them, the config applies it to the others",
    )
    add_file_options(parser)
    parser.add_argument(
        "--columns", metavar="A,B,...", help="the names of a text file's columns, if it has none"
    )


def run(arguments: argparse.Namespace) -> None:
    names = arguments.columns
    keys = {
        "format": arguments.format,
        "hdu": arguments.hdu,
        "columns": [name.strip() for name in names.split(",")] if names else None,
    }
    with explained("inspect"):
        files = Files.model_validate({"path": arguments.paths, **keys})
    trained = {path: load(path) for path in arguments.paths if committees.is_committee(path)}
    paths = [path for path in arguments.paths if path not in trained]
    if paths and len(trained) > 1:
        raise UserError(f"{' and '.join(trained)} are all committees. With catalogues, name one.")
    found = catalogues.inspect(paths, **files.read_options()) if paths else []
    if isinstance(sys.stdout, io.TextIOWrapper):
        # In a locale that lacks a name's letters, these escapes are also YAML's.
        sys.stdout.reconfigure(errors="backslashreplace")
    for path, committee in trained.items():
        print(*committees.describe(path, committee), "", sep="\n")
    for one in found:
        print(*advice.describe(one), "", sep="\n")
    if not trained:
        print(*advice.config(found, keys), sep="\n")
    elif found:
        print(*advice.applying(*trained.popitem(), found, keys), sep="\n")
