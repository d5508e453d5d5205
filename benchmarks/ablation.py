"""What each piece of `mixture` is worth: it is removed, and the scores are compared.

python -m benchmarks.ablation                              every piece, on every catalogue
python -m benchmarks.ablation --pieces blends --repeats 4  one of them, more precisely
python -m benchmarks.ablation --adaptation                 the pieces of adapting to a target

No test row is read. A third of the train and valid rows is scored, and some of the rest train.
"""

import argparse
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pyarrow as pa

from annzplus.catalogue.fluxes import fluxes, magnitudes, with_fluxes
from annzplus.catalogue.measurements import UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.config.recipes import MixtureRecipe
from annzplus.model import member
from annzplus.model.adaptation import adaptation
from annzplus.model.coverage.novelty import fit_coverage, widening
from annzplus.model.dataset import Dataset
from annzplus.model.mixture import (
    augment,
    calibration,
    descent,
    out_of_fold,
    recipe,
    scaling,
    sources,
)
from annzplus.model.mixture.schedule import choose
from annzplus.model.recipes import Member
from annzplus.nn import soap
from benchmarks import accuracy
from benchmarks.measure import table

CATALOGUES = ("sdss", "stripe82", "lrg", "deep2", "dc2", "buzzard", "jades", "pau46")
SIZES, SCORED, MEMBERS = (300, 3000), 3000, 2


def scheduled(**changes):
    return [(recipe, "choose", lambda *given: replace(choose(*given), **changes))]


# What to replace in order to remove each piece.
PIECES = {
    "degraded rows": [(augment, "DEGRADED", 0), (out_of_fold, "DEGRADED_WEIGHT", 0)],
    "damaged rows": [(augment, "DAMAGED", 0)],
    "blends": scheduled(blend=0),
    "jitter": scheduled(jitter=0),
    "smoothing by rows": scheduled(jitter=0.06),
    "error inputs": [(scaling, "ERROR_GAIN", 0)],
    "averaged weights": [(descent, "MEMORY", 1e-9)],
    "early stopping": [(descent, "CHECKS", 1)],
    "gradient clipping": [(soap, "CLIP", np.inf)],
    "shift and widening": [(calibration, "PRIOR_ROWS", 1e12)],
    "broad component": [
        (calibration, "BROAD_SHARE", 1e-9),
        (calibration, "BROAD_PRIOR_ROWS", 1e12),
    ],
    "narrowing": [(out_of_fold, "PRIOR_ROWS", 1e12)],
}
ADAPTATION = {
    "all of it": [(sources, "fit_adaptation", lambda *_: None)],
    "dimming": [(adaptation, "DIMMING_GAIN", 0)],
    "the target's noise": [(adaptation, "NOISIER", 1e9)],
    "weights": [(adaptation, "tempered", np.ones_like)],
    "widening by novelty": [],
}


def rows_of(name, repeat):
    """The rows that may train, and those to score."""
    frame = accuracy.load(name)[0].sample(frac=1, random_state=repeat)
    photometry = Photometry.from_dict(accuracy.photometry_of(frame))
    measurements = photometry.measure(pa.Table.from_pandas(frame))
    rows = Dataset.of(measurements, redshift=frame["redshift"].to_numpy(float))
    rows = rows.take(measurements.usable)
    scored = min(len(rows) // 3, SCORED)
    return rows.take(slice(scored, None)), rows.take(slice(scored))


def trained(labelled, repeat, target=None):
    settings = MixtureRecipe()
    training = recipe.prepare(labelled, target, None)
    places = [Member(10 * repeat + place, place, 6) for place in range(MEMBERS)]
    members = [member.train(training, settings, one) for one in places]
    with patch.object(recipe, "distil", lambda *_: (np.empty(0), [])):
        return recipe.estimator(recipe.combine(training, settings, members))


def scores(estimator, rows, factor=None):
    found, truth = estimator.estimate(rows.measurements, factor), rows.redshift
    grid = np.linspace(0, 1.05 * truth.max(), 1001)
    points = [found.columns[name] for name in accuracy.POINTS]
    off_centre = np.abs(found.densities.cdf(truth) - 0.5)
    own = {
        "miss": abs(100 * np.mean(off_centre < 0.34) - 68),
        "tails": 100 * np.mean(off_centre > 0.499),
    }
    return accuracy.scores(points, found.densities.pdf(grid), grid, truth) | own


def worse(rows):
    """The same galaxies with errors twice as large, and a tenth of them lacking a band."""
    rng, (flux, error) = np.random.default_rng(0), fluxes(rows.measurements)
    flux = flux + np.sqrt(3) * np.nan_to_num(error) * rng.standard_normal(flux.shape)
    lost = rng.integers(10 * len(flux), size=len(rows)) == np.arange(len(flux))[:, None]
    flux[lost], error = np.nan, np.where(lost, np.nan, 2 * error)
    gapped = replace(rows.measurements, state=np.where(lost, UNOBSERVED, rows.measurements.state))
    return replace(rows, measurements=with_fluxes(gapped, flux, error))


def thinned(rows, by):
    """About a third of the rows: mostly the bright ones, or the red ones."""
    magnitude = np.nan_to_num(magnitudes(rows.measurements)[0], nan=99)
    rank = magnitude.argsort(axis=1).argsort(axis=1) / len(rows)
    value = rank.mean(axis=0) if by == "bright" else rank[-len(rank) // 3] - rank[len(rank) // 5]
    kept = 1 / (1 + np.exp((value.argsort().argsort() / len(rows) - 0.33) / 0.08))
    return rows.take(np.random.default_rng(0).random(len(rows)) < kept)


def ratio(one, base):
    return accuracy.geometric_mean(list(accuracy.yardstick().ratios(one, base).values()))


def removing(changes):
    stack = ExitStack()
    for change in changes:
        stack.enter_context(patch.object(*change))
    return stack


def recipe_pieces(pieces, catalogues, repeats):
    found = defaultdict(lambda: defaultdict(list))
    for name, repeat, size in (
        (n, r, s) for r in range(repeats) for n in catalogues for s in SIZES
    ):
        pool, rows = rows_of(name, repeat)
        for piece in ("nothing", *pieces):
            with removing(PIECES.get(piece, [])):
                estimator = trained(pool.take(slice(size)), repeat)
            own = scores(estimator, rows), scores(estimator, worse(rows))
            base = own if piece == "nothing" else base  # noqa: F821
            found[piece][size].append(ratio(own[0], base[0]))
            found[piece]["worse"].append(ratio(own[1], base[1]))
            found[piece]["calibration"].append([own[0]["miss"], own[1]["miss"], own[0]["tails"]])
            print(f"{name} {size} {piece}: {found[piece][size][-1]:.3f}", flush=True)
    header = [
        *(f"{size} rows" for size in SIZES),
        "worse survey",
        "68% missed by",
        "worse survey",
        "% in the outer 0.2%",
    ]
    rows = (
        [
            piece,
            *(f"{accuracy.geometric_mean(own[key]):.3f}" for key in (*SIZES, "worse")),
            *np.mean(own["calibration"], axis=0).round(2).tolist(),
        ]
        for piece, own in found.items()
    )
    table("Scores without each piece, over those with it", ["without", *header], rows)


def adaptation_pieces(pieces, catalogues, repeats):
    found = defaultdict(lambda: defaultdict(list))
    shifts = ("bright", "red", "shallow")
    for name, repeat, shift in (
        (n, r, s) for r in range(repeats) for n in catalogues for s in shifts
    ):
        pool, rows = rows_of(name, repeat)
        labelled = (
            pool.take(slice(3000)) if shift == "shallow" else thinned(pool.take(slice(9000)), shift)
        )
        rows = worse(rows) if shift == "shallow" else rows
        factor = widening(fit_coverage(labelled.measurements).novelty(rows.measurements))
        for piece in ("nothing", *pieces):
            with removing(ADAPTATION.get(piece, [])):
                estimator = trained(labelled, repeat, rows.measurements)
            own = scores(estimator, rows, None if piece == "widening by novelty" else factor)
            base = own if piece == "nothing" else base  # noqa: F821
            found[piece][shift].append(ratio(own, base))
            found[piece]["calibration"].append([own["miss"], own["tails"]])
            print(f"{name} {shift} {piece}: {found[piece][shift][-1]:.3f}", flush=True)
    rows = (
        [
            piece,
            *(f"{accuracy.geometric_mean(own[key]):.3f}" for key in shifts),
            *np.mean(own["calibration"], axis=0).round(2).tolist(),
        ]
        for piece, own in found.items()
    )
    header = ["without", *shifts, "68% missed by", "% in the outer 0.2%"]
    table("Scores on a target without each piece, over those with it", header, rows)


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pieces", nargs="+", choices=[*PIECES, *ADAPTATION])
    parser.add_argument("--catalogues", nargs="+")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--adaptation", action="store_true")
    given = parser.parse_args(argv)
    if given.adaptation:
        catalogues = given.catalogues or ("sdss", "stripe82", "deep2", "dc2")
        adaptation_pieces(given.pieces or ADAPTATION, catalogues, given.repeats)
    else:
        recipe_pieces(given.pieces or PIECES, given.catalogues or CATALOGUES, given.repeats)


if __name__ == "__main__":
    main()
