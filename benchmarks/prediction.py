"""The default recipe's speed in Python on deep catalogues, beside GPz's bare model."""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import accuracy, peers
from benchmarks.measure import cpu_seconds, table

REPEATS, CHUNK = 3, 10_000


def fastest(call):
    return min(cpu_seconds(call)[0] for _ in range(REPEATS))


def without_gaps(rows):
    """GPz's inputs, prepared outside its time: gaps take their band's median."""
    return accuracy.arrays(
        rows.replace(-99, np.nan).fillna(rows.replace(-99, np.nan).median(numeric_only=True))
    )


def in_chunks(predict, magnitudes, errors):
    """GPz is about twice as fast on rows that fit the cache."""
    for start in range(0, len(errors), CHUNK):
        predict(magnitudes[start : start + CHUNK], errors[start : start + CHUNK])


def in_python(names, count):
    def rows():
        for name in names:
            labelled, test, grid = accuracy.load(name)
            committee, survey = accuracy.fit(labelled), accuracy.repeated(test, count)
            state = committee.state | {"student": np.empty(0)}
            members = replace(committee, state=state)
            gpz = peers.gpz(*without_gaps(labelled), labelled["redshift"].to_numpy())
            calls = [partial(one.predict, survey) for one in (committee, members)]
            seconds = list(map(fastest, [*calls, partial(in_chunks, gpz, *without_gaps(survey))]))
            scores = [accuracy.our_scores(one, test, grid) for one in (committee, members)]
            cost = accuracy.geometric_mean(list(accuracy.yardstick().ratios(*scores).values()))
            yield name, *(count / one for one in seconds), seconds[2] / seconds[0], f"{cost:.3f}"

    header = [
        "catalogue",
        "annzplus",
        "with all members",
        "GPz",
        "over GPz",
        "scores over members'",
    ]
    table(f"Rows a CPU second, for {count:,} rows in memory", header, rows())


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", nargs="*", default=["dc2", "deep2"])
    parser.add_argument("--rows", type=int, default=500_000)
    given = parser.parse_args(argv)
    in_python(given.catalogues, given.rows)


if __name__ == "__main__":
    main()
