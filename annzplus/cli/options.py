"""The options of the commands that read a catalogue."""

import argparse


def add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", help="the catalogue's format, if its content does not tell")
    parser.add_argument(
        "--hdu",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="which table of a FITS, VOTable or HDF5 file, by number or name",
    )
