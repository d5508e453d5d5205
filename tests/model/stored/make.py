"""Store a committee of each kind with its predictions, once for each new format version."""

from pathlib import Path

import numpy as np

import annzplus
from annzplus.model.committee_file import FORMAT_VERSION

ROOT = Path(__file__).resolve().parents[3]
FILTERS = {band: f"sdss_{band}0" for band in "ugriz"}
MODELS = {
    "annz": {"max_iterations": 100},
    "annz+": {"max_iterations": 100},
    "mixture": {"seeds": [1, 2, 3], "epochs": 40, "hidden": [16, 16]},
    "classes": {"seeds": [1, 2], "epochs": 40, "hidden": [16], "classify": "kind"},
    "templates": {"seeds": [1, 2], "epochs": 3, "hidden": [16], "filters": FILTERS},
}

if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    folder.mkdir()
    rows = annzplus.read(ROOT / "resources/sdss.fits").to_pandas()
    galaxies = rows.tail(40).reset_index(drop=True)
    galaxies.loc[0, "mag_u"], galaxies.loc[1, "mag_g"], galaxies.loc[2, "mag_r"] = 99, -99, 21
    galaxies.to_parquet(folder / "galaxies.parquet")
    bands = {band: [f"mag_{band}", f"err_{band}"] for band in "ugriz"}
    rows["kind"] = np.where(rows["mag_g"] - rows["mag_r"] > 0.85, "red", "blue")
    for name, settings in MODELS.items():
        recipe = name if name.startswith("annz") else "mixture"
        keys = {"id": "id", "redshift": "z_spec", "bands": bands, "recipe": recipe, **settings}
        committee = annzplus.fit(rows.head(900), **keys)
        committee.save(folder / f"{name}.npz")
        predictions = committee.predict(galaxies)
        predictions["pdf"] = list(committee.pdf(galaxies, np.linspace(0, 1, 51)))
        predictions.to_parquet(folder / f"{name}.parquet")
        if "filters" in settings:
            committee.properties(galaxies).to_parquet(folder / "properties.parquet")
