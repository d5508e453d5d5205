"""A committee on a catalogue that lacks a band, beside one that was trained without that band.

Committees learn from a catalogue's train rows, and are scored on its valid rows, or with `--test`
on its test rows. Each catalogue loses its bluest band, and then its reddest.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.integrate import cumulative_trapezoid

import annzplus
from benchmarks.accuracy import catalogue, photometry_of
from benchmarks.measure import table

CATALOGUES = ("deep2", "jades", "sdss")
BINS, LEVELS = 4, [0.159, 0.841]
HEADER = ["catalogue", "without", "σ_68", "over one trained without", "% in the 68% interval"]
HEADER += ["% reliable", "worst bin: 68% range over the truth", "its standard deviation"]
HEADER += ["that of one trained without"]


def trained(name, rows, absent, options):
    """A committee that never saw the `absent` bands."""
    file = (
        options.cache
        and options.cache / f"{name}-{len(rows)}-{options.members}-{'-'.join(absent)}.npz"
    )
    if file and file.exists():
        return annzplus.load(file)
    keys = photometry_of(rows)
    keys["bands"] = {band: pair for band, pair in keys["bands"].items() if band not in absent}
    seeds = list(range(1, options.members + 1))
    committee = annzplus.fit(rows, redshift="redshift", seeds=seeds, cores=1, **keys)
    if file:
        committee.save(file)
    return committee


def sigma_68(found, rows):
    dz = (found["z_phot"] - rows["redshift"]) / (1 + rows["redshift"])
    return float(np.diff(np.nanquantile(dz, LEVELS))[0]) / 2


def worst_widths(committee, rows):
    """Over the truth, the worst bin's central 68% of redshifts, and its standard deviation."""
    nz, ratios = annzplus.nz(committee, rows, bins={"equal": BINS}), []
    for index, curve in enumerate(nz.nz):
        true = rows["redshift"].to_numpy()[nz.bin == index]
        ends = np.interp(LEVELS, cumulative_trapezoid(curve, nz.z, initial=0), nz.z)
        central = np.ptp(ends) / np.ptp(np.quantile(true, LEVELS))
        ratios.append([central, nz.means["width"][index] / true.std()])
    return [float(max(own, key=lambda ratio: abs(ratio - 1))) for own in np.transpose(ratios)]


def scores(committee, reference, rows):
    found, z = committee.predict(rows), rows["redshift"]
    return [
        sigma_68(found, rows),
        sigma_68(found, rows) / sigma_68(reference.predict(rows), rows),
        100 * float(np.mean((found["z_low68"] < z) & (z < found["z_high68"]))),
        100 * float(found["reliable"].mean()),
        *worst_widths(committee, rows),
        worst_widths(reference, rows)[1],
    ]


def cases(options):
    for name in options.catalogues:
        rows = catalogue(name)
        learnt, scored = (["train", "valid"], "test") if options.test else (["train"], "valid")
        train, valid = rows[rows["split"].isin(learnt)], rows[rows["split"] == scored]
        train = train.sample(min(options.rows or len(train), len(train)), random_state=0)
        committee = trained(name, train, [], options)
        bands = list(committee.photometry.bands)
        yield [name, "", *scores(committee, committee, valid)]
        for absent in (bands[: options.bands], bands[-options.bands :]):
            applied = committee.with_photometry(bands=dict.fromkeys(absent))
            reference = trained(name, train, absent, options)
            yield [name, " ".join(absent), *scores(applied, reference, valid)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", nargs="*", default=CATALOGUES)
    parser.add_argument("--bands", type=int, default=1, help="how many are absent at each end")
    parser.add_argument("--test", action="store_true", help="learn from all but the test rows")
    parser.add_argument("--members", type=int, default=6)
    parser.add_argument("--rows", type=int, help="train on so many rows at most")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the committees")
    table("Without a band", HEADER, cases(parser.parse_args()))


if __name__ == "__main__":
    main()
