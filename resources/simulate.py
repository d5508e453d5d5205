"""Make the two simulated files that config/study.yaml needs: `python resources/simulate.py`.

The real example has no positions, sizes, spectral types or outside photometric redshifts. These
stand in for them, so that every part of the study can run. They say nothing about real galaxies.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.io import fits

FOLDER = Path(__file__).parent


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


if __name__ == "__main__":
    for name, table in simulate().items():
        pq.write_table(table, FOLDER / f"{name}.parquet", compression="zstd", use_dictionary=False)
