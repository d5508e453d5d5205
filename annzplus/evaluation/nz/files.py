"""n(z) in the layouts that cosmology codes open. A bin that holds no weight has no n(z) to give."""

import csv
from collections.abc import Mapping
from pathlib import Path

import h5py
import numpy as np
from astropy.io import fits

from annzplus import __version__
from annzplus.arrays import Array, Arrays
from annzplus.files import atomic_write


def write_csv(path: Path, columns: Arrays) -> None:
    cells = (
        ["" if value != value else f"{value:.9g}" for value in values.tolist()]
        if values.dtype.kind == "f"
        else values.tolist()
        for values in columns.values()
    )
    with atomic_write(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*cells, strict=True)])


def write_sacc(path: Path, z: Array, nz: Array, notes: list[str]) -> None:
    """An NZ tracer `source_<bin>` for each bin that holds weight, as TXPipe names them."""
    tables = []
    for index in np.flatnonzero(nz.any(axis=1)):
        name = f"source_{index}"
        cards = {"SACCTYPE": "tracer", "SACCCLSS": "NZ", "SACCNAME": name}
        cards |= {"SACCQTTY": "galaxy_shear", "EXTNAME": f"tracer:NZ:{name}"}
        tables.append(_table({"z": z, "nz": nz[index]}, cards))
    _write_fits(path, tables, notes)


def write_cosmosis(path: Path, z: Array, nz: Array, notes: list[str]) -> None:
    """The extension NZ_SOURCE of a two-point file. Its BIN1 is the first bin that holds weight."""
    filled = nz[nz.any(axis=1)]
    # Its rows are the intervals between the grid's points, so that none reaches below zero.
    columns = {"Z_LOW": z[:-1], "Z_MID": (z[:-1] + z[1:]) / 2, "Z_HIGH": z[1:]}
    columns |= {f"BIN{n}": (curve[:-1] + curve[1:]) / 2 for n, curve in enumerate(filled, 1)}
    cards = {"EXTNAME": "NZ_SOURCE", "NZDATA": True, "NBIN": len(filled), "NZ": len(z) - 1}
    _write_fits(path, [_table(columns, cards)], notes)


def write_qp(path: Path, z: Array, realisations: Array, notes: list[str]) -> None:
    """An `interp` ensemble, in order of bin and then realisation, labelled as RAIL labels them."""
    filled, count = np.flatnonzero(realisations.any(axis=(0, 2))), len(realisations)
    with atomic_write(path) as temporary, h5py.File(temporary, "w", locking=False) as file:
        file.attrs.update(annzplus=__version__, notes=" ".join(notes))
        file["meta/pdf_name"] = np.array([b"interp"])
        file["meta/pdf_version"] = np.array([0])
        file["meta/xvals"] = z[None]
        curves = file.create_dataset("data/yvals", (len(filled) * count, len(z)), float)
        for place, index in enumerate(filled):
            curves[place * count : (place + 1) * count] = realisations[:, index]
        file["ancil/bin_idx"] = np.repeat(filled, count)
        file["ancil/i_realization"] = np.tile(np.arange(count), len(filled))


def _table(columns: Arrays, cards: Mapping[str, object]) -> fits.BinTableHDU:
    # Data given to the constructor would import astropy.table, which takes longer than n(z).
    table = fits.BinTableHDU()
    table.data = np.rec.fromarrays(list(columns.values()), [(name, float) for name in columns])
    table.header.update(cards)
    return table


def _write_fits(path: Path, tables: list[fits.BinTableHDU], notes: list[str]) -> None:
    header = fits.Header([("CREATOR", f"annzplus {__version__}"), *(("COMMENT", n) for n in notes)])
    with atomic_write(path) as temporary:
        fits.HDUList([fits.PrimaryHDU(header=header), *tables]).writeto(temporary)
