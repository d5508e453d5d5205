"""Whether the errors of n(z) hold when the spectra come from a few fields.

Each draw takes labels from three of `bgs`' ten fields, which `split.groups` names, and gives n(z)
for the other seven. No test row is read.
"""

import argparse

import numpy as np
import pandas as pd

import annzplus
from benchmarks.accuracy import FOLDER
from benchmarks.measure import table

LABELS, SURVEY, BINS = 3000, 12_000, 4


def errors(rows, seed):
    """Each bin's true error of the mean, and its stated one."""
    fields = np.random.default_rng(seed).choice(rows["field"].unique(), 3, replace=False)
    known, survey = (
        rows[rows["field"].isin(fields) == side].sample(frac=1, random_state=seed)[:count]
        for side, count in ((True, LABELS), (False, SURVEY))
    )
    bands = {name[5:]: name for name in rows if name.startswith("flux_")}
    keys = {"bands": bands, "photometry": "flux", "unit": "uJy", "seeds": [1, 2, 3], "epochs": 30}
    split = {"groups": "field", "ratio": [2, 1, 0]}
    committee = annzplus.fit(known, redshift="redshift", split=split, cores=1, **keys)
    found = annzplus.nz(committee, survey, bins={"equal": BINS})
    true = survey["redshift"].groupby(found.bin).mean()[list(range(BINS))].to_numpy()
    miss = found.columns["mean"] - true
    return miss, found.columns["mean_err"]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=30)
    rows = pd.read_parquet(FOLDER / "bgs.parquet").query("split != 'test'")
    draws = [errors(rows, seed) for seed in range(parser.parse_args(argv).draws)]
    miss, error = np.abs(draws).swapaxes(0, 1)
    found = [np.sqrt(np.mean(one**2)) for one in (miss, error)]
    found += [100 * np.mean(miss < sigmas * error) for sigmas in (1, 2)]
    header = ["rms error of the means", "rms stated", "% within 1σ", "% within 2σ"]
    table("Labels from three fields", header, [found])


if __name__ == "__main__":
    main()
