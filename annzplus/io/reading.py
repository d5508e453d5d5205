"""Reading any catalogue into Arrow tables: whole, or block by block in flat memory.

The `options` of every function here are `format`, `hdu`, `names` and `types`, as in `read`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from annzplus.errors import UserError
from annzplus.io.cells import check_ids
from annzplus.io.fields import KINDS, Widened, locate, notes_of, wider
from annzplus.io.formats import naming_file, open_file
from annzplus.io.paths import Paths, expand
from annzplus.io.stored import Request
from annzplus.io.tables import as_numbers, replaced

__all__ = ["blocks", "column_names", "expand", "gather", "open_file", "read"]

T = TypeVar("T")


def column_names(path: str | Path, **options: Any) -> list[str]:
    """One file's columns."""
    return open_file(path, **options).names


def blocks(
    path: str | Path,
    columns: Iterable[str] | None,
    start: int = 0,
    stop: int | None = None,
    *,
    numeric: Iterable[str] = (),
    ids: Iterable[str] = (),
    span: tuple[int, int] | None = None,
    widened: Mapping[str, str] | None = None,
    **options: Any,
) -> Iterator[pa.Table]:
    """Rows `start` to `stop` of one file, in at least one block, with columns named as given.

    `numeric` columns must hold numbers, and `ids` must not have been rounded. A text file's other
    columns take the types of its first rows, and `Widened` is raised if a later row does not
    fit: pass its `types` as `widened`.
    """
    stored = open_file(path, **options)
    if columns is None:
        positions = [at for at, name in enumerate(stored.names) if name not in stored.strays]
        names = [stored.names[at] for at in positions]
    else:
        positions = locate(names := list(dict.fromkeys(columns)), stored.names, str(path))
    numeric, id_positions = set(numeric) & set(names), locate(ids, stored.names, str(path))
    declared = dict(options.get("types") or {})
    for kind in set(declared.values()) - set(KINDS):
        raise UserError(f"unknown type {kind!r} in `types`. The types are {', '.join(KINDS)}.")
    known = {name: kind for name, kind in (widened or {}).items() if name in stored.names}
    declared = known | declared | dict.fromkeys(numeric, "float")
    types = dict(zip(locate(declared, stored.names, str(path)), declared.values(), strict=True))
    types = {at: types[at] for at in positions if at in types}
    request = Request(positions, start, stop, types, span, id_positions)
    with naming_file(Path(path)):
        for table in stored.tables(request, names):
            for index, (name, at) in enumerate(zip(names, positions, strict=True)):
                if at in id_positions:
                    check_ids(table[index], name)
                if name in numeric and not pa.types.is_floating(table.field(index).type):
                    table = replaced(table, index, as_numbers(table, name))
            yield table


def gather(
    paths: Paths,
    columns: Iterable[str] | None,
    consume: Callable[[Iterator[pa.Table]], T],
    *,
    same_units: bool = False,
    **options: Any,
) -> T:
    """Hand `consume` the blocks of all the files, in one schema.

    If a column turns out to need a wider type, `consume` is called again from the beginning.
    Each block has the units of its own file, and with `same_units` a difference is refused.
    """
    files = expand(paths)
    names = None if columns is None else list(columns)
    in_text: dict[str, str] = {}
    across: dict[int, pa.DataType] = {}

    def stream() -> Iterator[pa.Table]:
        schema = None
        units: dict[str, tuple[str, Path]] = {}
        for file in files:
            wanted = schema.names if names is None and schema is not None else names
            for block in blocks(file, wanted, widened=in_text, **options):
                for at, column in enumerate(block.columns):
                    # An empty column says nothing about the type.
                    if column.null_count < len(column):
                        across[at] = wider(across.get(at, column.type), column.type)
                own = block.schema if schema is None else schema
                fields = [f.with_type(across.get(at, f.type)) for at, f in enumerate(own)]
                common = pa.schema(fields)
                if schema is not None and common != schema:
                    raise _Again
                schema = common
                if same_units:
                    _check_units(block.schema, file, units)
                yield block if block.schema == schema else _cast(block, schema.types, file)

    while True:
        try:
            return consume(stream())
        except Widened as error:
            if error.types.items() <= in_text.items():
                raise
            in_text |= error.types
        except _Again:
            continue


class _Again(Exception):
    """A later file has a wider type than the blocks already given."""


def _check_units(schema: pa.Schema, file: Path, first: dict[str, tuple[str, Path]]) -> None:
    """Refuse a column whose unit is not the one that it had in the `first` file to give one."""
    for column in schema:
        if unit := notes_of(column).get("unit"):
            earlier, other = first.setdefault(column.name, (unit, file))
            if unit != earlier and not _same_unit(unit, earlier):
                raise UserError(
                    f"column {column.name!r} is in {earlier} in {other}, but in {unit} in {file}. "
                    "Save the files with one unit."
                )


def _same_unit(one: str, other: str) -> bool:
    from astropy.units import Unit  # slow to load, and seldom needed

    # What follows in brackets, as in mag(AB), only says more about the same unit.
    if one.partition("(")[0] == other or other.partition("(")[0] == one:
        return True
    return bool(Unit(one, parse_strict="silent") == Unit(other, parse_strict="silent"))


def _cast(block: pa.Table, kinds: list[pa.DataType], file: Path) -> pa.Table:
    for at, (column, kind) in enumerate(zip(block.columns, kinds, strict=True)):
        try:
            empty = column.null_count == len(column)
            block = replaced(block, at, pa.nulls(len(column), kind) if empty else column.cast(kind))
        except pa.ArrowException as error:
            raise UserError(
                f"{file}: the type of column {block.column_names[at]!r} differs from the other "
                f"files': {error}."
            ) from None
    return block


def read(
    path: Paths,
    columns: Iterable[str] | None = None,
    *,
    format: str | None = None,
    hdu: int | str | None = None,
    names: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
    ids: Iterable[str] = (),
    numeric: Iterable[str] = (),
) -> pa.Table:
    """Read a catalogue in any format as an Arrow table.

    Parameters
    ----------
    path : path, or list of paths
        A file, a folder of Parquet files, a HATS catalogue, a glob, or a list of these. The files
        may differ in format and in the order of their columns.
    columns : list of str, optional
        The columns to read, by default all. A vector column X gives "X[0]", "X[1]", ... and a
        struct "X.a", "X.b", ... A name may differ in letter case if only one column fits it.
    format : str, optional
        One of "fits", "parquet", "feather", "hdf5", "votable", "ecsv", "ipac", "cds", "csv",
        "tsv", "whitespace" and "sextractor". By default each file's content tells.
    hdu : int or str, optional
        Which table of a FITS, VOTable or HDF5 file that holds several, by number or name.
    names : list of str, optional
        The names of all a text file's columns, in order, where it has none or they are unusable.
    types : dict, optional
        "text", "integer", "unsigned" or "float" for columns of a text file, by name.
    ids : list of str, optional
        Columns of IDs. In a text file they stay text unless every one is a plain integer, as does
        any column called "id". IDs that a spreadsheet or a float has rounded are refused.
    numeric : list of str, optional
        Columns that must hold numbers. Other text in one is refused, and its line named.

    Returns
    -------
    pyarrow.Table
        Every row, in order, with nulls for masked and missing values. A column's unit and
        description are in its field's metadata, under b"unit" and b"description".

    Raises
    ------
    annzplus.UserError
        If a file or a column is missing, or a file cannot be read without a guess.

    Examples
    --------
    >>> import annzplus
    >>> table = annzplus.read("resources/sdss.fits", ["id", "mag_r"])
    >>> table.column_names
    ['id', 'mag_r']
    >>> frame = table.to_pandas()
    """
    columns = None if columns is None else _listed(columns)
    options: dict[str, Any] = {"format": format, "hdu": hdu, "names": names, "types": types}
    options |= {"ids": _listed(ids), "numeric": _listed(numeric)}
    return gather(path, columns, pa.concat_tables, same_units=True, **options)


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
