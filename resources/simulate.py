"""Make the simulated files of the study and the tutorial: `python resources/simulate.py`.

The real example has no positions, sizes, spectral types, outside photometric redshifts or second
redshift survey, and no deep field. These stand in for them. They say nothing about real galaxies.
"""

from pathlib import Path

import astropy.units as u
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.io import fits
from astropy.table import Table

from annzplus.templates.filters import load_curve
from annzplus.templates.library import library
from annzplus.templates.models import REDSHIFTS, band_weights, to_microjanskys
from annzplus.templates.population import draw_galaxies, log_mass_function

FOLDER = Path(__file__).parent
DEEP_FILTERS = ["acs_wfc_f435w", "acs_wfc_f606w"]
DEEP_FILTERS += [f"jwst_f{band}w" for band in ("090", "115", "150", "200", "277", "356", "444")]


def simulate() -> dict[str, pa.Table]:
    real = fits.getdata(FOLDER / "sdss.fits")
    z, rows, random = real["z_spec"].astype(float), len(real), np.random.default_rng(2004)

    def photoz(scatter: float) -> np.ndarray:
        return (z + scatter * (1 + z) * random.standard_t(5, rows)).clip(0).round(3)

    # A stripe across right ascension 0, like Stripe 82.
    ra, dec = random.uniform(-20, 20, rows), random.uniform(-1.25, 1.25, rows)
    blueness = 2.2 + 3 * z - (real["mag_u"] - real["mag_r"]).clip(0, 5)
    columns = {
        "id": real["id"].astype(np.int32),
        "sim_ra": (ra % 360).round(5),
        "sim_dec": dec.round(5),
        "sim_radius": (random.lognormal(0, 0.4, rows) * 0.3 / (np.abs(z) + 0.02)).round(2),
        "sim_type": (0.3 * blueness + random.normal(0, 0.05, rows)).round(2),
        "sim_photoz": photoz(0.025),
    }
    # Another survey saw four in five of them, in its own order, and 0.2 arcseconds off.
    seen = random.permutation(rows)[: rows * 4 // 5]
    ra, dec = (one[seen] + random.normal(0, 0.2 / 3600, len(seen)) for one in (ra, dec))
    other = {"ra": (ra % 360).round(5), "dec": dec.round(5), "sim_z": photoz(0.035)[seen]}
    return {"simulated_columns": pa.table(columns), "simulated_survey": pa.table(other)}


def simulate_field(rows: int = 4000) -> dict[str, Table]:
    """Real photometry at simulated positions, and two simulated surveys of its real redshifts."""
    real, random = Table.read(FOLDER / "sdss.fits"), np.random.default_rng(2025)
    photometry = real[np.sort(random.permutation(len(real))[:rows])]
    photometry.meta.clear()
    z = np.array(photometry["z_spec"], float)
    del photometry["z_spec"]
    photometry["ra"] = (random.uniform(-3, 3, rows) % 360).round(6)
    photometry["dec"] = random.uniform(-3, 3, rows).round(6)

    def observe(chosen: np.ndarray, doubtful: float) -> tuple[np.ndarray, np.ndarray]:
        """Redshifts, and which are flagged. Half of those are wrong, and 1% of the others."""
        flagged = random.random(len(chosen)) < doubtful
        wrong = random.random(len(chosen)) < np.where(flagged, 0.5, 0.01)
        right = z[chosen] + random.normal(0, 1e-4, len(chosen))
        return np.where(wrong, random.uniform(0.02, 0.3, len(chosen)), right).round(5), flagged

    # Drawn with replacement, so that many galaxies are observed twice.
    chosen = random.integers(0, rows, 2000)
    found, flagged = observe(chosen, 0.15)
    ra, dec = (photometry[n][chosen] + random.normal(0, 0.2 / 3600, 2000) for n in ("ra", "dec"))
    quality = np.where(flagged, 2, 4).astype(np.int16)
    deep = Table({"RA": ra % 360, "DEC": dec, "ZBEST": found, "ZQUALITY": quality})
    chosen = np.flatnonzero(photometry["mag_r"] < 17)
    found, flagged = observe(chosen, 0.05)
    bright = Table({"objid": photometry["id"][chosen], "z": found, "zwarning": 4 * flagged})
    return {"field.fits": photometry, "deep.fits": deep, "bright.csv": bright}


def simulate_deep_field(rows: int = 2000, stars: int = 20) -> Table:
    """Galaxies of annzplus's own kind but none of its models, and blackbodies for stars."""
    curves = {name.rpartition("_")[2]: load_curve(name) for name in DEEP_FILTERS}
    random, parts, count = np.random.default_rng(8), [], 400
    for shift in np.arange(60, 1260, 4)[:, None]:
        z = REDSHIFTS[shift[0]]
        galaxies = draw_galaxies(z, count, random)
        weights = band_weights(list(curves.values()), shift)[0] * to_microjanskys(shift)
        log_mass = galaxies.log_mass + random.normal(0, 0.1, count)
        flux = weights @ galaxies.spectra(slice(None)).T * 10 ** (log_mass - 9)
        number = np.exp(log_mass_function(log_mass, z)) * library().volume[shift]
        parts.append([number * (flux[-4:].mean(axis=0) > 0.02), np.full(count, z), log_mass, *flux])
    number, *known = np.hstack(parts)
    # Rare kinds are favoured, so that a small file holds quiescent and distant galaxies.
    chance = number**0.7
    z, log_mass, *flux = np.array(known)[
        :, random.choice(len(chance), rows, False, chance / chance.sum())
    ]

    micron = np.array([curve.pivot for curve in curves.values()])[:, None] / 1e4
    star = micron**-3 / np.expm1(14_388 / (micron * random.uniform(2500, 6000, stars)))
    flux = np.hstack([flux, star / star.max(axis=0) * 10 ** random.uniform(-0.5, 1, stars)])
    z, log_mass = (np.append(one, np.full(stars, np.nan)) for one in (z, log_mass))
    error = np.hypot(0.004, 0.02 * flux)
    flux = flux + error * random.standard_normal(flux.shape)
    spectrum = (flux[-1] > 0.15) & (z < 6) & (random.random(len(z)) < 0.15)
    columns = {"z_spec": np.where(spectrum, z, np.nan), "true_z": z, "true_log_mass": log_mass}
    for band, values, errors in zip(curves, flux, error, strict=True):
        columns |= {f"flux_{band}": values * u.uJy, f"err_{band}": errors * u.uJy}
    table = Table({name: column.astype(np.float32) for name, column in columns.items()})
    table.add_column(np.arange(1, len(z) + 1, dtype=np.int32), 0, "id")
    return table


if __name__ == "__main__":
    for name, table in simulate().items():
        pq.write_table(table, FOLDER / f"{name}.parquet", compression="zstd", use_dictionary=False)
    for name, catalogue in simulate_field().items():
        catalogue.write(FOLDER / f"simulated_{name}", overwrite=True)
    simulate_deep_field().write(FOLDER / "simulated_jwst.fits", overwrite=True)
