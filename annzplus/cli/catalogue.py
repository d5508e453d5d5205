"""A committee and one catalogue, as the options of `predict` and `show` describe them."""

import argparse
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from annzplus.catalogue.photometry_check import check_files
from annzplus.cli.options import add_file_options
from annzplus.config.base import explained
from annzplus.config.catalogues import Catalogue
from annzplus.config.spelling import KEYS
from annzplus.errors import UserError, suggest
from annzplus.io.reading import expand, open_file
from annzplus.model.committee import Committee, load
from annzplus.survey.columns import Columns, find_columns


class Opened(NamedTuple):
    """The committee reads the catalogue's own columns. `options` are the reader's."""

    committee: Committee
    catalogue: Catalogue
    columns: Columns
    options: dict[str, Any]
    rows: int | None


def add_catalogue_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--map",
        metavar="TRAINED=YOURS",
        nargs="+",
        action="extend",
        default=[],
        help="what the file calls a column of the training sample, such as mag_u=MAG_U_AUTO; "
        "mag_u= says that the file lacks the band, and err_u= only its error",
    )
    add("--photometry", choices=("magnitude", "flux"), help="what the file's bands hold")
    add("--unit", help="the fluxes' unit, such as uJy or nanomaggy (default: the file's own)")
    add("--zero-point", type=float, metavar="MAG", help="the AB magnitude of a flux of 1")
    add(
        "--errors", choices=("sigma", "inverse_variance"), help="what the file's error columns hold"
    )
    add("--reddening", metavar="COLUMN", help="a column of E(B-V), to correct for Galactic dust")
    add("--limits", choices=("negative_error",), help="how the file marks upper limits")
    add("--vega", metavar="BAND", nargs="*", help="the bands that the file has on the Vega system")
    add("--id", metavar="COLUMN", help="the IDs (default: as in the sample, or row numbers)")
    add_file_options(parser)
    add(
        "--no-check",
        action="store_true",
        help="go on though the file plainly differs from the sample",
    )


def one_file(path: Path, remedy: str) -> Path:
    source, *others = expand(path)
    if others:
        raise UserError(f"{path} is {len(others) + 1:,} files. {remedy}")
    return source


def opened(arguments: argparse.Namespace, source: Path, **keys: Any) -> Opened:
    """Past the photometry check. `keys` are further ones of a catalogue's config."""
    committee = load(arguments.committee)
    inherited = (committee.id, committee.redshift)
    known = [*committee.photometry.columns(), *filter(None, inherited)]
    mapping = _mapping(arguments.map, known, {*known} - {*committee.photometry.inputs, *inherited})
    id, redshift = (mapping.get(name or "") for name in inherited)
    options: dict[str, Any] = {"format": arguments.format, "hdu": arguments.hdu}
    keys |= {"id": arguments.id or id, "redshift": redshift}
    keys |= {key: getattr(arguments, key) for key in KEYS}
    with explained("the options"):
        catalogue = Catalogue(path=[str(source)], **keys)
    stored = open_file(source, **options)
    committee = replace(committee, photometry=committee.photometry.renamed(mapping))
    committee = committee.restated(catalogue)
    photometry = committee.photometry
    try:
        columns = find_columns(stored.names, photometry, catalogue, inherited, str(source))
    except UserError as error:
        raise UserError(
            f"{error} Give other names with --map TRAINED=YOURS, or do "
            "without an error or an extinction with --map TRAINED=."
        ) from None
    if not arguments.no_check:
        sample = committee.typical
        check_files(sample, photometry, [(source, options)], "add --no-check")
    return Opened(committee, catalogue, columns, options, stored.rows)


def _mapping(
    pairs: list[str], known: list[str], optional: Collection[str | None]
) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        trained, equals, yours = pair.partition("=")
        if not (yours or (equals and trained in optional)):
            raise UserError(f"--map {pair}: expected TRAINED=YOURS, such as {known[0]}=MY_COLUMN.")
        if trained not in known:
            advice = suggest(trained, known) or f" It has {', '.join(known)}."
            raise UserError(f"--map {pair}: the committee has no column {trained!r}.{advice}")
        if mapping.setdefault(trained, yours) != yours:
            raise UserError(f"--map gives {trained!r} two names.")
    return mapping
