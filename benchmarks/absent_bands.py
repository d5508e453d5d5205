"""A committee on a catalogue that lacks a band, beside one that was trained without that band.

Committees learn from a catalogue's train rows, and are scored on its valid rows. Each catalogue
loses its bluest band, and then its reddest.
"""

import argparse
from pathlib import Path

import numpy as np

import annzplus
from benchmarks.accuracy import catalogue, photometry_of
from benchmarks.measure import table

CATALOGUES = ("deep2", "jades", "sdss")
BINS = 4
HEADER = ["catalogue", "without", "σ_68", "over one trained without", "% in the 68% interval"]
HEADER += ["% reliable", "worst bin's width over the truth", "rms miss of bins' means, in σ"]


def trained(name, rows, absent, options):
    """A committee that never saw the `absent` bands."""
    file = options.cache and options.cache / f"{'-'.join([name, *absent])}.npz"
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
    return float(np.diff(np.nanquantile(dz, [0.159, 0.841]))[0]) / 2


def scores(committee, reference, rows):
    found, z = committee.predict(rows), rows["redshift"].to_numpy()
    nz = annzplus.nz(committee, rows, bins={"equal": BINS})
    true = [z[nz.bin == index] for index in range(BINS)]
    widths = nz.means["width"].to_numpy() / [own.std() for own in true]
    pulls = (nz.means["mean"].to_numpy() - [own.mean() for own in true]) / nz.means["mean_err"]
    return [
        sigma_68(found, rows),
        sigma_68(found, rows) / sigma_68(reference.predict(rows), rows),
        100 * float(np.mean((found["z_low68"] < z) & (z < found["z_high68"]))),
        100 * float(found["reliable"].mean()),
        float(widths[np.abs(widths - 1).argmax()]),
        float(np.sqrt(np.mean(pulls**2))),
    ]


def cases(options):
    for name in options.catalogues:
        rows = catalogue(name)
        train, valid = rows[rows["split"] == "train"], rows[rows["split"] == "valid"]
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
    parser.add_argument("--members", type=int, default=6)
    parser.add_argument("--rows", type=int, help="train on so many rows at most")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the committees")
    table("Without a band", HEADER, cases(parser.parse_args()))


if __name__ == "__main__":
    main()
