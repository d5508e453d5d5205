"""`annzplus filters`: the filter curves that a sample's `filters` can name."""

import argparse

from annzplus.errors import UserError, suggest
from annzplus.templates.filters import ab_minus_vega, known_filters, load_curve, search_filters


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("word", metavar="WORD", nargs="?", default="", help="a part of the name")


def run(arguments: argparse.Namespace) -> None:
    names = search_filters(arguments.word)
    if not names:
        instruments = {name.replace("-", "_").partition("_")[0] for name in known_filters()}
        raise UserError(
            f"no filter's name contains {arguments.word!r}."
            f"{suggest(arguments.word, sorted(instruments | set(known_filters())))} "
            "`filters` also takes a file of wavelength and response."
        )
    width = max(map(len, [*names, "name"]))
    print(f"{'name':{width}}  centre/Å  width/Å  AB-Vega")
    for curve in map(load_curve, names):
        offset = f"{ab_minus_vega(curve):7.2f}" if curve.centre < 1e6 else ""
        print(f"{curve.name:{width}}  {curve.centre:8.0f} {curve.width:8.0f}  {offset}".rstrip())
