"""Train and predict beside every peer, on simulated galaxies in 3 to 200 bands."""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from annzplus import fit
from annzplus.evaluation.point import point_metrics
from benchmarks import mock
from benchmarks.measure import cpu_seconds, table

# GPz's fit grows with the square of the bands, and takes many minutes past this.
GPZ_BANDS = 46


def observed(rows, bands, seed=0):
    """Errors follow from the noisy magnitudes. Otherwise they would give the true ones away."""
    galaxies = mock.galaxies(rows, bands, seed).to_pandas()
    return galaxies.assign(
        **{f"err_{n}": mock.error_at(galaxies[f"mag_{n}"]) for n in range(bands)}
    )


def arrays(galaxies, bands):
    return [
        np.column_stack([galaxies[f"{kind}_{band}"] for band in range(bands)]).astype(float)
        for kind in ("mag", "err")
    ]


def systems(train, fresh, bands, grid):
    """For each system a function that trains it, giving a function of whether to add densities."""
    from benchmarks.peers import PEERS

    def ours(recipe):
        committee = fit(train, **mock.sample(bands), recipe=recipe)
        return lambda pdf: committee.pdf(fresh, grid) if pdf else committee.predict(fresh).z_phot

    def peer(name):
        predict = PEERS[name](*arrays(train, bands), np.array(train["redshift"]))
        rows = arrays(fresh, bands)
        return lambda pdf: predict(*rows, grid)[1] if pdf else predict(*rows)[0]

    peers = [name for name in PEERS if name != "gpz" or bands <= GPZ_BANDS]
    return {r: partial(ours, r) for r in ("mixture", "annz+")} | {
        p: partial(peer, p) for p in peers
    }


def compare(rows, bands, predicted):
    train, fresh = observed(rows, bands), observed(predicted, bands, seed=1)
    truth, grid = np.array(fresh["redshift"]), np.linspace(0, 1.05 * np.max(train["redshift"]), 301)
    for name, system in systems(train, fresh, bands, grid).items():
        training, predict = cpu_seconds(system)
        points, z_phot = cpu_seconds(partial(predict, False))
        densities, pdf = cpu_seconds(partial(predict, True))
        scatter = point_metrics(np.asarray(z_phot), truth)["sigma_68"]
        each = [1e6 * points / predicted, "" if pdf is None else 1e6 * densities / predicted]
        yield [bands, rows, name, scatter, training, *each]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bands", type=int, nargs="+", default=[3, 5, 46, 200])
    parser.add_argument("--rows", type=int, default=2000, help="labelled rows")
    parser.add_argument("--predicted", type=int, default=10_000, help="rows to predict")
    given = parser.parse_args(argv)
    fit(mock.galaxies(100), **mock.sample(), epochs=1).predict(mock.galaxies(1))  # the imports
    header = ["bands", "rows", "system", "σ_68", "training, s", "µs a redshift", "µs a density"]
    with threadpool_limits(1):
        rows = (row for n in given.bands for row in compare(given.rows, n, given.predicted))
        table("CPU time in Python, with densities on 301 points", header, rows)


if __name__ == "__main__":
    main()
