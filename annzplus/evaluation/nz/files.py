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


def write_sacc(path: Path, z: Array, nz: Array, covariance: Array, notes: list[str]) -> None:
    """NZ tracers `source_0`, `source_1`, ... for the bins that hold weight, and their uncertainty.

    `covariance` is that of those bins' shifts and stretches, in pairs, or NaN if it is unknown.
    """
    tables, names = [], []
    for number, index in enumerate(np.flatnonzero(nz.any(axis=1))):
        names.append(f"source_{number}")
        cards = _sacc_cards("tracer", "NZ", names[-1])
        cards |= {"SACCQTTY": "galaxy_shear", "META_BIN": int(index)}
        tables.append(_table({"z": z, "nz": nz[index]}, cards))
    if names and np.isfinite(covariance).all():
        cards = _sacc_cards("traceruncertainty", "nz_shift_stretch_uncertainty", "source")
        cards |= {
            "HIERARCH N_TRACERS": len(names),
            "HIERARCH LINEAR_TRANSFORMATION_TYPE": "cholesky",
        }
        for number, name in enumerate(names):
            key = f"HIERARCH TRACER_NAME_{number}"
            cards |= {key: name, f"{key}_NPARAMS": 2}
        # With more parameters than realisations, the covariance alone has no Cholesky factor.
        factor = np.linalg.cholesky(covariance + np.diag(1e-9 * np.diag(covariance) + 1e-30))
        tables.append(_table({"mean": np.tile([0, 1], len(names)), "cholesky": factor}, cards))
    with atomic_write(path) as temporary:
        fits.HDUList([_primary(notes), *tables]).writeto(temporary)


def _sacc_cards(kind: str, form: str, name: str) -> dict[str, object]:
    return {
        "SACCTYPE": kind,
        "SACCCLSS": form,
        "SACCNAME": name,
        "EXTNAME": f"{kind}:{form}:{name}",
    }


def write_cosmosis(path: Path, z: Array, nz: Array, realisations: Array, notes: list[str]) -> None:
    """The extension NZ_SOURCE of a two-point file, and the realisations that multirank reads.

    BIN1 is the first bin that holds weight. The header's `BIN_1`, `BIN_2`, ... say which each is.
    """
    filled = np.flatnonzero(nz.any(axis=1))
    names = ["Z_LOW", "Z_MID", "Z_HIGH", *(f"BIN{n + 1}" for n in range(len(filled)))]

    def columns(curves: Array) -> Array:
        # Its rows are the intervals between the grid's points, so that none reaches below zero.
        middles = (curves[filled, :-1] + curves[filled, 1:]) / 2
        return np.vstack([z[:-1], (z[:-1] + z[1:]) / 2, z[1:], middles])

    cards = {"EXTNAME": "NZ_SOURCE", "NZDATA": True, "NBIN": len(filled), "NZ": len(z) - 1}
    cards |= {f"BIN_{number}": int(index) for number, index in enumerate(filled, 1)}
    table = _table(dict(zip(names, columns(nz), strict=True)), cards)
    with atomic_write(path) as temporary:
        fits.HDUList([_primary(notes), table]).writeto(temporary)
        # They differ from the first only in name and values, and astropy takes 10 ms for each.
        header = table.header.copy()
        # CosmoSIS would take each for a sample of its own.
        del header["NZDATA"]
        with temporary.open("ab") as file:
            for number, curves in enumerate(realisations):
                header["EXTNAME"] = f"nz_source_realisation_{number}"
                values = columns(curves).T.astype(">f8").tobytes()
                file.write(header.tostring().encode() + values + bytes(-len(values) % 2880))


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
    layout = [(name, float, values.shape[1:]) for name, values in columns.items()]
    table.data = np.rec.fromarrays(list(columns.values()), layout)
    table.header.update(cards)
    return table


def _primary(notes: list[str]) -> fits.PrimaryHDU:
    cards = [("CREATOR", f"annzplus {__version__}"), *(("COMMENT", note) for note in notes)]
    return fits.PrimaryHDU(header=fits.Header(cards))
