"""What each piece of the template fit and of teaching is worth: it is removed, and scored again.

python -m benchmarks.template_ablation                     both tables
python -m benchmarks.template_ablation fit                 the fit, by the templates' posteriors
python -m benchmarks.template_ablation teaching            the rest, by committees of two members
python -m benchmarks.template_ablation fit --cases sdss:few --pieces "prior tilt"

The cases are those of `benchmarks.scarce`. No test row is read. The piece "another seed" removes
nothing, and so shows the noise.
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from scipy.ndimage import gaussian_filter1d

from annzplus.catalogue.fluxes import ab_fluxes
from annzplus.catalogue.photometry import Photometry
from annzplus.model.mixture import recipe, sources
from annzplus.model.teaching import teacher, weights
from annzplus.model.teaching.settings import TeachingSettings
from annzplus.templates import fit, templates
from annzplus.templates.filters import load_curve
from annzplus.templates.observations import observations
from annzplus.templates.settings import TemplateSettings
from benchmarks import accuracy, scarce
from benchmarks.ablation import ratio, removing
from benchmarks.measure import table

# A prior this narrow holds its parameters at zero.
FIXED = 1e-6
DEFAULT = TemplateSettings()
# A smaller fit, which takes a third of the time.
SMALL = TemplateSettings(round_rows=(1000, 600), candidates=24_000, final_candidates=64_000)
SMALL_ROWS = 3000

FIT_CASES = ("deep2:near", "jades:none", "dc2:few")
FIT_PIECES = {
    "another seed": {},
    "zero points": {"zero_point_prior": FIXED},
    "their own rounds": {"zero_point_steps": ()},
    "spectral corrections": {"spectrum_prior": (FIXED,) * 4},
    "their trends": {"spectrum_prior": (DEFAULT.spectrum_prior[0], FIXED, FIXED, FIXED)},
    "fitted errors": {"variance_prior": (FIXED,) * 2},
    "prior tilt": {"tilt_prior": (FIXED,) * 4},
    "its square and trends": {"tilt_prior": (DEFAULT.tilt_prior[0], FIXED, FIXED, FIXED)},
    "fitted n(z)": {"prior_galaxies": 1e12},
    "less weight for unlabelled rows": {"most_counted": (4000, 2500)},
    "heavy tails": {"freedom": 200},
    "more candidates": {"final_candidates": SMALL.candidates},
}
TEACHING_CASES = ("deep2:near", "jades:bright")
# Under half of the usual training, for the sake of time.
EPOCHS = 60
# The changes to the fit's settings, and to those of teaching.
TEACHING_PIECES = {
    "another seed": ({}, {}),
    "blur": ({"blur": 0}, {}),
    "outliers": ({"outliers": 0, "miss": np.inf}, {}),
    "simulated galaxies": ({"simulated": 0}, {}),
    "selection function": ({"tree_depth": 0}, {}),
    "less weight in calibration": ({}, {"calibration_labels": 600}),
    "the draws' scatter": ({}, {"scatter": 1}),
    "less weight for simulated galaxies": ({}, {"simulated_worth": np.inf}),
    "weight by range": ({}, {"spread_factors": (1, 1)}),
    "less weight with many labels": ({}, {"many_labels": np.inf}),
    "marked rows": ({}, {"marked_share": 0}),
}


def once(function):
    """The function, which gives its first result whatever it is asked afterwards."""
    found = []

    def first(*given):
        if not found:
            found.append(function(*given))
        return found[0]

    return first


def posterior_scores(log1p_z, truth, grid):
    """Of (rows, draws), smoothed by 0.01 in ln(1 + z) so that the CDE loss is not mere noise."""
    edges = np.linspace(0, np.log1p(grid[-1]), 1001)
    counts = np.array([np.histogram(row.clip(0, edges[-1]), edges)[0] for row in log1p_z], float)
    smooth = gaussian_filter1d(counts, 0.01 / edges[1], axis=1)
    pdf = np.array([np.interp(np.log1p(grid), edges[1:] - edges[1] / 2, row) for row in smooth])
    points = np.expm1([log1p_z.mean(axis=1), np.median(log1p_z, axis=1)])
    pit = (log1p_z < np.log1p(truth)[:, None]).mean(axis=1)
    inside = {"inside": 100 * np.mean(np.abs(pit - 0.5) < 0.34)}
    return accuracy.scores(points, pdf / (1 + grid), grid, truth) | inside


def fit_scores(name, case, pieces):
    """Each piece's scores, from the posteriors of the rows whose labels the fit was not given."""
    rows, grid = scarce.load(name, valid=True)
    rows = rows.sample(min(len(rows), SMALL_ROWS), random_state=0)
    labelled, truth = scarce.cut(rows, case)[0], rows["redshift"].to_numpy()
    keys = accuracy.photometry_of(rows)
    keys |= {"unit": "uJy"} if keys["photometry"] == "flux" else {}
    curves = {
        band: load_curve(str(accuracy.FOLDER / "filters" / name / f"{band}.txt"))
        for band in keys["bands"]
    }
    measured = Photometry.from_dict(keys).measure(pa.Table.from_pandas(rows))
    pivot = np.array([curve.pivot for curve in curves.values()])
    flux, error = ab_fluxes(measured, pivot, 0 * pivot)
    observed = observations(flux, error, np.where(labelled, truth, np.nan), curves, 1)
    # Screening finds nothing in these catalogues, and takes a third of the time.
    passed = 0 * observed.weight, observed.weight >= 0, []
    same = [
        (templates, "make_models", once(templates.make_models)),
        (fit, "screen", lambda *_: passed),
    ]
    with removing(same):
        for piece in pieces:
            settings = replace(SMALL, **FIT_PIECES.get(piece, {}))
            rng = np.random.default_rng(int(piece == "another seed"))
            found = fit.fit_posteriors(observed, False, settings, rng)
            unlabelled = np.isnan(found.known)
            true = truth[observed.rows][found.rows][unlabelled]
            yield posterior_scores(found.log1p_z[unlabelled], true, grid[::2])


def teaching_scores(name, case, pieces):
    """Each piece's scores on the valid rows. All share one adjustment of the templates."""
    rows, grid = scarce.load(name, valid=True)
    labelled, scored = scarce.cut(rows, case)
    posteriors = once(fit.fit_posteriors)
    for piece in pieces:
        of_fit, of_teaching = TEACHING_PIECES.get(piece, ({}, {}))
        seed = int(piece == "another seed")
        fitting = partial(fit.fit_templates, seed=seed, settings=TemplateSettings(**of_fit))
        teaching, seeds = TeachingSettings(**of_teaching), [2 * seed + 1, 2 * seed + 2]
        changes = [
            (fit, "fit_posteriors", posteriors),
            (teacher, "fit_templates", fitting),
            (teacher, "weigh", partial(weights.weigh, settings=teaching)),
            (sources, "TEACHING", teaching),
            (recipe, "distil", lambda *_: (np.empty(0), [])),
        ]
        with removing(changes), warnings.catch_warnings(action="ignore"):
            committee = scarce.fit(name, rows, labelled, cores=1, seeds=seeds, epochs=EPOCHS)
        yield accuracy.our_scores(committee, rows.iloc[scored], grid[::2])


def compare(title, scores, pieces, cases):
    pieces, found = ["nothing", *pieces], {}
    for case in cases:
        for piece, own in zip(pieces, scores(*case.split(":"), pieces), strict=True):
            found[piece, case] = own
            print(f"{case} {piece}: {ratio(own, found['nothing', case]):.3f}", flush=True)

    def row(piece):
        ratios = [ratio(found[piece, case], found["nothing", case]) for case in cases]
        means = (np.mean([found[piece, c][key] for c in cases]) for key in ("inside", "pit_tails"))
        return piece, *(f"{r:.3f}" for r in (*ratios, accuracy.geometric_mean(ratios))), *means

    header = ["without", *cases, "together", "% in the 68% interval", "% in the outer 0.2%"]
    table(f"{title} without each piece, over those with it", header, map(row, pieces))


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=["fit", "teaching"])
    parser.add_argument("--pieces", nargs="+", choices=[*FIT_PIECES | TEACHING_PIECES])
    parser.add_argument("--cases", nargs="+", metavar="CATALOGUE:CASE")
    given = parser.parse_args(argv)
    parts = {
        "fit": ("The posteriors' scores", fit_scores, FIT_PIECES, FIT_CASES),
        "teaching": ("The committees' scores", teaching_scores, TEACHING_PIECES, TEACHING_CASES),
    }
    for part, (title, scores, pieces, cases) in parts.items():
        chosen = [piece for piece in pieces if piece in (given.pieces or pieces)]
        if chosen and given.part in (None, part):
            compare(title, scores, chosen, given.cases or cases)


if __name__ == "__main__":
    main()
