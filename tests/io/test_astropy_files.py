"""Every table among astropy's own test files reads as in astropy, or is refused with cause."""

import warnings
from pathlib import Path

import astropy
import h5py
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits, votable
from astropy.table import Table
from astropy.time import Time

from annzplus.errors import UserError
from annzplus.io.reading import read

ROOT = Path(astropy.__file__).parent
FILES = sorted(
    path
    for path in ROOT.rglob("data/**/*")
    if {".fits", ".xml", ".vot", ".ecsv"} & set(path.suffixes) and path.suffix != ".parquet"
)
REFUSED = {
    "vizier_b2_votable.xml": "OVERFLOW",
    "parquet_binary.xml": "rows lie in another file",
}
UNDEFINED = ("logical_null.fits", "vla_logical_null.fits", "vla_logical_all_zero.fits")


def tables_in(path):
    """What astropy reads, by our `hdu`."""
    if ".ecsv" in path.suffixes:
        return {None: Table.read(path)}
    if ".fits" not in path.suffixes:
        found = votable.parse(path, verify="ignore").iter_tables()
        return dict(enumerate(table.to_table(use_names_over_ids=True) for table in found))
    with fits.open(path, memmap=False) as hdus:
        if path.name == "ascii.fits":  # Table.read fails on its nulls, which are 0 and NaN here
            data = hdus[1].data
            return {1: Table({name: np.ma.masked_equal(data[name], 0) for name in data.names})}
        kinds = (fits.BinTableHDU, fits.TableHDU)
        numbers = [n for n, hdu in enumerate(hdus) if type(hdu) in kinds]
        return {n: Table.read(hdus[n], mask_invalid=False) for n in numbers}


def scalars(cell):
    """A cell's values in order, without the missing ones."""
    if cell is None or cell is np.ma.masked:
        return []
    if isinstance(cell, Time):
        return [str(cell)]
    if isinstance(cell, np.ndarray):
        return scalars(cell.tolist())
    if isinstance(cell, list | tuple):
        return [value for part in cell for value in scalars(part)]
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, complex):
        return scalars([cell.real, cell.imag])
    cell = cell.decode() if isinstance(cell, bytes) else cell
    cell = cell.rstrip() if isinstance(cell, str) else cell
    return [] if cell == "" or cell != cell else [cell]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_as_astropy_reads_it(path):
    if path.name in REFUSED:
        with pytest.raises(UserError, match=REFUSED[path.name]):
            read(path)
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = tables_in(path)
    except Exception:
        tables = {}
    if not any(table.colnames for table in tables.values()):
        with pytest.raises(UserError):
            read(path)
    for hdu, table in tables.items():
        if not table.colnames:
            continue
        found = read(path, hdu=hdu).to_pydict()
        for name in table.colnames:
            if isinstance(table[name], SkyCoord):
                assert found[f"{name}.ra"] == table[name].icrs.ra.deg.tolist()
                continue
            parts = [c for key, c in found.items() if key == name or key.startswith(f"{name}[")]
            ours = [scalars(row) for row in zip(*parts, strict=True)] or [[]] * len(table)
            theirs = [scalars(cell) for cell in table[name]]
            # astropy gives False for a logical value that FITS calls undefined.
            if path.name in UNDEFINED:
                parts = [[value or None for value in part] for part in parts]
                ours = [scalars(row) for row in zip(*parts, strict=True)]
                theirs = [[value for value in row if value] for row in theirs]
            # astropy gives a string of varying length letter by letter.
            if any(isinstance(value, str) for row in theirs for value in row):
                ours, theirs = (["".join(map(str, r)) for r in rows] for rows in (ours, theirs))
            assert ours == theirs, (hdu, name)


def test_an_hdf5_column_of_another_length(tmp_path):
    with h5py.File(path := tmp_path / "t.hdf5", "w") as file:
        for name, rows in {"g": 5, "g_1p": 4, "r": 5, "r_1p": 4, "z": 5}.items():
            file[f"shear/{name}"] = np.arange(rows)
    assert read(path).column_names == ["g", "r", "z"]
    with pytest.raises(UserError, match=r"'r_1p' has 4 rows, and the table has 5.*shear/r_1p"):
        read(path, ["g", "r_1p"])
    assert read(path, hdu="shear/r_1p").to_pydict() == {"g_1p": [0, 1, 2, 3], "r_1p": [0, 1, 2, 3]}
