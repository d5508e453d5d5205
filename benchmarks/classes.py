"""Classes and their redshifts, on the test rows of `sdss_classes`, and the speed with classes.

python -m benchmarks.classes
python -m benchmarks.classes --rows 3000    with fewer labelled rows
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from annzplus.io.tables import to_arrow
from benchmarks import accuracy
from benchmarks.measure import cpu_seconds, table

NAME, STAR, MORE_STARS = "sdss_classes", "STAR", 5


def reliability(predicted, truth, names):
    """For each tenth of stated probability, over all classes: rows, stated, true, its error."""
    stated = np.concatenate([predicted[f"p_{name}"] for name in names])
    true = np.concatenate([truth == name for name in names])
    for tenth in range(10):
        rows = np.minimum(10 * stated // 1, 9) == tenth
        mean = stated[rows].mean()
        error = np.sqrt(mean * (1 - mean) / rows.sum())
        yield f"{tenth / 10:g}", int(rows.sum()), mean, true[rows].mean(), error


def given_scores(committee, rows, grid, given=None):
    found = committee.estimate(committee.photometry.measure(to_arrow(rows)), given)
    points = [found.columns[name] for name in accuracy.POINTS]
    return accuracy.scores(points, found.densities.pdf(grid), grid, rows["redshift"].to_numpy())


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int)
    labelled, test, grid = accuracy.load(NAME)
    labelled = labelled[: parser.parse_args(argv).rows]
    committee = accuracy.fit(labelled, classify="class")
    predicted, truth = committee.predict(test), test["class"].to_numpy()
    stated = sum(predicted[f"p_{name}"] * (truth == name) for name in committee.classes)
    loss, wrong = -np.log(stated).mean(), 100 * np.mean(predicted["class_phot"] != truth)
    peers = pd.read_csv(accuracy.FOLDER / "class_peers.csv")
    header = ["log loss", "over the best peer's", "% wrong", "the best peer's"]
    row = [loss, loss / peers["log_loss"].min(), wrong, peers["wrong"].min()]
    table(f"Classes on {NAME}", header, [row])
    header = ["stated from", "rows", "stated", "true", "sampling error"]
    table("Reliability", header, reliability(predicted, truth, committee.classes))

    rows, alone = [], {}
    for name in committee.classes_with_redshifts:
        own = test[(truth == name) & (test["redshift"] > 0)]
        alone[name] = accuracy.fit(labelled[labelled["class"] == name].query("redshift > 0"))
        scores = given_scores(committee, own, grid, name), given_scores(alone[name], own, grid)
        ratios = list(accuracy.yardstick().ratios(*scores).values())
        rows.append([name, *ratios, accuracy.geometric_mean(ratios)])
    table("Redshifts given the class, over a model of it alone", ["class", *accuracy.HEADER], rows)

    # The share of stars is too large to multiply, so the labelled rows lose most of theirs.
    is_star = (labelled["class"] == STAR).to_numpy()
    share = np.mean(truth == STAR) / MORE_STARS
    stars = np.flatnonzero(is_star)[: round(share / (1 - share) * np.sum(~is_star))]
    few = labelled[~is_star | np.isin(np.arange(len(labelled)), stars)]
    shares = accuracy.fit(few, classify="class", target=test).class_shares
    at = committee.classes.index(STAR)
    row = [shares.trained[at], shares.target[at], np.mean(truth == STAR)]
    table("The share of stars", ["in training", "estimated for the target", "true"], [row])

    survey = pd.concat([test] * (400_000 // len(test)))
    seconds = [cpu_seconds(partial(c.predict, survey))[0] for c in (committee, alone["GALAXY"])]
    row = [*(len(survey) / one for one in seconds), seconds[1] / seconds[0]]
    table("Rows a second", ["with classes", "without", "ratio"], [row])


if __name__ == "__main__":
    main()
