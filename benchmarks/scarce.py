"""Few, biased or no known redshifts: `filters` against the best peer.

python -m benchmarks.scarce                    four cases on deep2 and jades
python -m benchmarks.scarce dc2 sdss           the same on catalogues that have no peers' scores
python -m benchmarks.scarce --all              every label, with filters and without
python -m benchmarks.scarce --hdfn             the Hubble Deep Field
python -m benchmarks.scarce --wrong            a tenth of jades' labels moved to false redshifts
python -m benchmarks.scarce --valid ...        score the valid rows, and leave the test rows out

`--scores FILE` saves the four cases' scores and `--figure FILE` draws them beside the peers'. With
`--redraw`, the figure is drawn from the saved scores and nothing is trained.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import annzplus
from benchmarks import scarce_figure
from benchmarks.accuracy import FOLDER, HEADER, METRICS, geometric_mean, our_scores, yardstick
from benchmarks.measure import cpu_seconds, table

CASES = ("few", "near", "bright", "none")
FEW, TEST_ROWS = 100, 4000
# The share of labels that are moved, and the range of their false redshifts.
MOVED, FALSE_REDSHIFTS = 0.1, (4, 8)


def load(name, valid):
    """A catalogue, and the grid that densities are scored on."""
    rows = pd.read_parquet(FOLDER / f"{name}.parquet")
    grid = yardstick().score_grid(rows["redshift"].dropna().to_numpy())
    if valid:
        rows = rows[rows["split"] != "test"].reset_index(drop=True)
        rows["split"] = rows["split"].replace("valid", "test")
    return rows, grid


def cut(rows, case):
    """Which rows keep their labels, and which are scored. The peers were given the same."""
    pool = rows["split"].isin(["train", "valid"]).to_numpy()
    labelled = np.full(len(rows), case == "all")
    if case == "few":
        labelled[np.random.default_rng(0).permutation(np.flatnonzero(pool))[:FEW]] = True
    elif case == "near":
        labelled = (rows["redshift"] < rows["redshift"].quantile(0.6)).to_numpy()
    elif case == "bright":
        magnitudes = rows.filter(regex="^mag_")
        values = (
            magnitudes[magnitudes.abs() < 99] if magnitudes.size else -rows.filter(like="flux_")
        )
        rank = values.rank(pct=True).mean(axis=1)
        labelled = (rank < rank.quantile(0.25)).to_numpy()
    test = np.random.default_rng(0).permutation(np.flatnonzero(rows["split"] == "test"))
    return labelled & pool, np.sort(test[:TEST_ROWS])


def fit(name, rows, labelled, filters=True, **settings):
    """A committee of the `labelled` rows, whose target is the photometry of all the others."""
    bands = [column.removeprefix("err_") for column in rows if column.startswith("err_")]
    prefix = "mag" if f"mag_{bands[0]}" in rows else "flux"
    settings["bands"] = {band: [f"{prefix}_{band}", f"err_{band}"] for band in bands}
    if prefix == "flux":
        settings |= {"photometry": "flux", "unit": "uJy"}
    if filters:
        settings["filters"] = {b: str(FOLDER / "filters" / name / f"{b}.txt") for b in bands}
    others = rows[~labelled].drop(columns="redshift")
    if not labelled.any():
        return annzplus.fit(others, **settings)
    return annzplus.fit(rows[labelled], redshift="redshift", target=others, **settings)


def scored(name, case, valid, **settings):
    rows, grid = load(name, valid)
    labelled, test = cut(rows, case)
    seconds, committee = cpu_seconds(partial(fit, name, rows, labelled, cores=1, **settings))
    return our_scores(committee, rows.iloc[test], grid) | {"seconds": seconds}


def best_peer(name, case):
    """Where the peers have no scores for a case, those with every label stand in."""
    peers = pd.read_csv(FOLDER / "peers.csv").groupby("catalogue")[list(METRICS)].min()
    return peers.loc[f"{name}:{case}" if f"{name}:{case}" in peers.index else name]


def against_peers(names, valid):
    """Print the ratios, and give the scores."""
    found = []

    def rows():
        for case in CASES:
            means = []
            for name in names:
                ours = scored(name, case, valid)
                found.append({"catalogue": name, "case": case} | ours)
                ratios = list(yardstick().ratios(ours, best_peer(name, case)).values())
                means.append(geometric_mean(ratios))
                calibration = ours["inside"], ours["pit_tails"], ours["seconds"]
                yield case, name, *(f"{r:.3f}" for r in (*ratios, means[-1])), *calibration
            yield case, "together", *[""] * len(METRICS), f"{geometric_mean(means):.3f}", "", "", ""

    header = ["case", "catalogue", *HEADER, "% in the 68% interval", "% in the outer 0.2%", "CPU s"]
    table("Ratios to the best peer (below 1 is better)", header, rows())
    return pd.DataFrame(found)


def with_every_label(names, valid):
    def rows():
        for name in names:
            both = [scored(name, "all", valid, filters=given) for given in (True, False)]
            ratios = list(yardstick().ratios(*both).values())
            times = [one["seconds"] for one in both]
            yield name, *(f"{r:.3f}" for r in (*ratios, geometric_mean(ratios))), *times

    header = ["catalogue", *HEADER, "CPU s with", "CPU s without"]
    table("Every label: with filters over without", header, rows())


def with_wrong_labels(name, valid, **settings):
    """A false redshift may fall close to the true one, and then counts as moved all the same."""
    rows, grid = load(name, valid)
    pool, test = cut(rows, "all")
    rng = np.random.default_rng(0)
    order = rng.permutation(np.flatnonzero(pool))
    false = rng.uniform(*FALSE_REDSHIFTS, len(rows))

    def measured(count):
        labelled, moved = (rows.index.isin(order[:n]) for n in (count, round(MOVED * count)))
        clean, spoilt = (
            fit(name, rows.assign(redshift=z), labelled, id="id", cores=1, **settings)
            for z in (rows["redshift"], np.where(moved, false, rows["redshift"]))
        )
        both = [our_scores(committee, rows.iloc[test], grid) for committee in (spoilt, clean)]
        ratios = list(yardstick().ratios(*both).values())
        listed = rows["id"].isin([label["id"] for label in spoilt.templates["wrong_labels"]])
        shares = (100 * listed[some].mean() for some in (moved, labelled & ~moved))
        return count, *(f"{r:.3f}" for r in (*ratios, geometric_mean(ratios))), *shares

    header = ["labels", *HEADER, "% of the moved listed", "% of the others listed"]
    table(f"{name}: with wrong labels over without", header, map(measured, (len(order), 200)))


def hubble_deep_field():
    rows, grid = load("hdfn", valid=False)
    known = rows["redshift"].notna().to_numpy()
    ours = our_scores(fit("hdfn", rows, np.zeros(len(rows), bool)), rows[known], grid)
    ratios = list(yardstick().ratios(ours, best_peer("hdfn", "none")).values())
    table("hdfn with no labels: ratios to EAZY", HEADER, [[*ratios, geometric_mean(ratios)]])
    # Beyond z = 3.5 the whole of F300W lies below the Lyman limit.
    far = fit("hdfn", rows, known).predict(rows)["z_phot"].to_numpy() > 3.5
    seen = far & (rows["flux_f300w"] > 3 * rows["err_f300w"])
    counts = [[int(far.sum()), int(seen.sum())]]
    table("hdfn with its labels", ["beyond z = 3.5", "of those, F300W above 3σ"], counts)


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("catalogues", nargs="*")
    for option in ("--all", "--hdfn", "--wrong", "--valid", "--redraw"):
        parser.add_argument(option, action="store_true")
    for option in ("--scores", "--figure"):
        parser.add_argument(option, metavar="FILE")
    given = parser.parse_args(argv)
    if given.redraw and not (given.scores and given.figure):
        parser.error("--redraw needs --scores and --figure")
    if given.all:
        with_every_label(given.catalogues or ["jades", "deep2", "dc2", "sdss"], given.valid)
    if given.hdfn:
        hubble_deep_field()
    if given.wrong:
        for name in given.catalogues or ["jades"]:
            with_wrong_labels(name, given.valid)
    if given.all or given.hdfn or given.wrong:
        return
    if given.redraw:
        scores = pd.read_csv(given.scores)
    else:
        scores = against_peers(given.catalogues or ["deep2", "jades"], given.valid)
        if given.scores:
            scores.to_csv(given.scores, index=False)
    if given.figure:
        scarce_figure.draw(scores, given.figure)


if __name__ == "__main__":
    main()
