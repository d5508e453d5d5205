"""`annzplus inspect`: what catalogues hold, and a config to edit."""

import argparse
import io
import sys

from annzplus.cli.options import add_file_options
from annzplus.config.base import explained
from annzplus.config.samples import Files
from annzplus.inspect import advice, catalogues


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE",
        help="files, Parquet folders or globs: photometry, lists of spectra and surveys",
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
    found = catalogues.inspect(arguments.paths, **files.read_options())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # In a locale that lacks a name's letters, these escapes are also YAML's.
        sys.stdout.reconfigure(errors="backslashreplace")
    for one in found:
        print(*advice.describe(one), "", sep="\n")
    print(*advice.config(found, keys), sep="\n")
