"""Simulated galaxies of any number, in any number of bands, that nothing has been tuned to."""

from typing import Any

import numpy as np
import pyarrow as pa


def error_at(magnitude: Any) -> Any:
    return np.minimum(0.01 + 0.05 * 10 ** (0.4 * (magnitude - 23)), 1.5)


def galaxies(rows: int, bands: int = 5, seed: int = 0) -> pa.Table:
    """Power laws with a break at 4000 Å, with noise: id, ra, dec, redshift, mag_<n> and err_<n>."""
    rng = np.random.default_rng(seed)
    redshift = rng.gamma(4, 0.12, rows) + 0.01
    age, dust = rng.uniform(size=(2, rows))
    brightness = 21.5 + 2.5 * np.log10(redshift) + rng.normal(0, 0.7, rows)
    columns = {
        "id": np.arange(rows) + seed * 10**10,
        "ra": rng.uniform(0, 360, rows),
        "dec": np.degrees(np.arcsin(rng.uniform(-1, 1, rows))),
        "redshift": redshift,
    }
    for band, wavelength in enumerate(np.geomspace(3600, 9500, bands)):
        rest = np.log(wavelength / 4000 / (1 + redshift))
        colour = -(0.3 + 0.5 * age) * np.tanh(rest / 0.12) - (age + 0.6 * dust) * rest
        magnitude = brightness + colour
        error = error_at(magnitude)
        columns[f"mag_{band}"] = rng.normal(magnitude, error).astype(np.float32)
        columns[f"err_{band}"] = error.astype(np.float32)
    return pa.table(columns)


def sample(bands: int = 5) -> dict[str, Any]:
    """The keys of a sample's config for these galaxies, all but `path`."""
    columns = {f"b{band}": [f"mag_{band}", f"err_{band}"] for band in range(bands)}
    return {"id": "id", "redshift": "redshift", "bands": columns}
