"""Masses, star formation rates, colours and flag 16 against the catalogues' reference values.

python -m benchmarks.properties                   the four catalogues with references, and the speed
python -m benchmarks.properties --flags           flag 16 on every catalogue with curves, and stars
python -m benchmarks.properties --valid ...       score the valid rows, and leave the test rows out
python -m benchmarks.properties --ablation        what each constant is worth, on the valid rows
python -m benchmarks.properties --cache DIR ...   keep the committees there, and use those found
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import annzplus
from annzplus.model import tables
from annzplus.model.flags import NO_MODEL
from annzplus.model.properties.fitter import Fitter
from annzplus.model.properties.settings import PROPERTIES
from benchmarks.accuracy import FOLDER
from benchmarks.measure import cpu_seconds, table

WITH_REFERENCES = ("mock_jwst", "candels", "zfourge", "bgs")
WITH_SPECTRA = ("jades", "hdfn", "deep2", "sdss", "dc2", "sdss_classes")
CURVES = {"mock_jwst": "jades", "sdss_classes": "sdss"}
# Each column's reference, and for a colour the rest-frame ångströms that the bands must span.
REFERENCES = {
    "log_mass": ("ref_log_mass", None),
    "log_sfr": ("ref_log_sfr", None),
    "rest_u_v": ("ref_u_v", (3600, 5500)),
    "rest_v_j": ("ref_v_j", (5500, 12_400)),
}
PIECES = {
    "as it is": {},
    "the library's own ages": {"ageing": (0, 0, 0)},
    "colours of the models alone": {"misfit": 1e-6},
    "zero points corrected in full": {"own_zero_points": 0},
    "no added scatter": {"scatter": (0, 0, 0)},
    "three times the candidates": {"candidates": 384},
}
MOST_ROWS, TIMED_ROWS = 5000, 100_000


def trained(name, cache):
    """A quick committee of the train and valid galaxies, and the whole catalogue."""
    rows = pd.read_parquet(FOLDER / f"{name}.parquet")
    file = cache and cache / f"{name}.npz"
    if file and file.exists():
        return annzplus.load(file), rows
    prefix = "mag_" if rows.filter(regex="^mag_").size else "flux_"
    bands = [column.removeprefix(prefix) for column in rows if column.startswith(prefix)]
    keys = {"photometry": "flux", "unit": "uJy"} if prefix == "flux_" else {}
    keys["bands"] = {b: [c for c in (prefix + b, f"err_{b}") if c in rows] for b in bands}
    curves = FOLDER / "filters" / CURVES.get(name, name)
    keys["filters"] = {band: str(curves / f"{band}.txt") for band in bands}
    known = rows[rows["split"] != "test"]
    known = known[known["class"] == "GALAXY"] if "class" in rows else known
    if known["redshift"].notna().any():
        keys["redshift"] = "redshift"
    known = known.sample(min(len(known), MOST_ROWS), random_state=0)
    committee = annzplus.fit(known, seeds=[1, 2], epochs=25, cores=1, **keys)
    if file:
        committee.save(file)
    return committee, rows


def scores(committee, rows, found):
    """For each property, the median offset and the NMAD, and the share inside its interval."""
    centres = [band["wavelength"] for band in committee.templates["bands"]]
    stretch = 1 + rows["redshift"].to_numpy()
    for name, (reference, span) in REFERENCES.items():
        if reference not in rows:
            yield ""
            continue
        truth = rows[reference].to_numpy()
        miss = np.asarray(found[name]) - truth
        scored = np.isfinite(miss)
        if span:
            scored &= (span[0] * stretch > min(centres)) & (span[1] * stretch < max(centres))
        offset = np.median(miss[scored])
        cell = f"{offset:+.3f}, {1.4826 * np.median(np.abs(miss[scored] - offset)):.3f}"
        if not span:
            inside = (found[f"{name}_low68"] < truth) & (truth < found[f"{name}_high68"])
            cell += f" ({np.mean(inside[scored]):.0%})"
        yield cell


def flagged(found):
    return f"{np.mean(found['flags'] & NO_MODEL > 0):.1%}"


def against_references(fits, split):
    for name, (committee, rows) in fits:
        rows = rows[rows["split"] == split]
        for redshift, said in (("redshift", "known"), (None, "p(z)")):
            found = committee.properties(rows, redshift)
            yield name, said, *scores(committee, rows, found), flagged(found)


def ablation(fits):
    for name, (committee, rows) in fits:
        rows = rows[rows["split"] == "valid"].iloc[:MOST_ROWS]
        measured = committee.photometry.measure(tables.checked(committee, rows))
        estimates, known = committee.estimate(measured), rows["redshift"].to_numpy()
        for piece, changes in PIECES.items():
            fitter = Fitter(committee, settings=replace(PROPERTIES, **changes))
            found = fitter.added_to(estimates, measured, known).columns
            yield name, piece, *scores(committee, rows, found), flagged(found)


def flags(fits, split):
    for name, (committee, rows) in fits:
        rows = rows[rows["split"] == split]
        for kind, some in rows.groupby("class") if "class" in rows else [("GALAXY", rows)]:
            if len(some):
                both = (committee.properties(some, z, check=False) for z in (None, "redshift"))
                yield name, kind.lower(), len(some), *map(flagged, both)


def speed(cache):
    """It must come first, so that the models are not yet made."""
    committee, rows = trained("mock_jwst", cache)
    rows = rows.drop(columns="id")
    predict = partial(committee.predict, rows)
    predict()
    yield "first call, s", f"{cpu_seconds(partial(committee.properties, rows))[0]:.1f}"
    many = rows.sample(TIMED_ROWS, replace=True, random_state=0)
    calls = {
        "redshifts alone": partial(committee.predict, many),
        "properties over p(z)": partial(committee.properties, many),
        "properties at known redshifts": partial(committee.properties, many, "redshift"),
    }
    for name, call in calls.items():
        yield f"{name}, galaxies/s", f"{len(many) / cpu_seconds(call)[0]:,.0f}"
    seconds, drawn = cpu_seconds(partial(committee.draw, rows))
    yield "joint draws/s", f"{len(drawn) / seconds:,.0f}"


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("catalogues", nargs="*")
    parser.add_argument("--cache", type=Path)
    for option in ("--flags", "--valid", "--ablation"):
        parser.add_argument(option, action="store_true")
    given = parser.parse_args(argv)
    names = given.catalogues or (WITH_SPECTRA if given.flags else WITH_REFERENCES)
    fits = ((name, trained(name, given.cache)) for name in names)
    split, header = "valid" if given.valid else "test", [*REFERENCES, "flag 16"]
    title = "Offset, NMAD (and the share in the 68% interval)"
    if given.flags:
        header = ["catalogue", "class", "rows", "over p(z)", "at the known redshift"]
        table("Flag 16", header, flags(fits, split))
    elif given.ablation:
        table(title, ["catalogue", "change", *header], ablation(fits))
    else:
        if not given.catalogues:
            table("One core, 11 bands", ["", "CPU time"], speed(given.cache))
        table(title, ["catalogue", "redshift", *header], against_references(fits, split))


if __name__ == "__main__":
    main()
