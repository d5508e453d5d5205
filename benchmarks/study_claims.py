"""The measurements behind docs/papers.md, printed from a finished study as Markdown tables."""

import numpy as np

from annzplus.evaluation.bootstrap import improvements, interval
from annzplus.report.grid import PUBLISHED, describe, grids
from annzplus.report.sections.sweeps import seed_scatter
from benchmarks.measure import table

WIDTHS = ("sigma_rms", "sigma_68")


def gain(found):
    if np.isnan(found.value):
        return "–"
    return "{:+.1f} ({:+.1f}, {:+.1f})".format(*found).replace("-", "−")


def print_claims(run):
    """Gains are in per cent, on the test rows, with their paired 95% intervals."""
    study = {sample.name: next(grids(sample)) for sample in run.own_samples}

    def by_sample(title, rows):
        cells = [[name, *(cell(grid) for grid in study.values())] for name, cell in rows.items()]
        table(title, ["", *study], cells)

    def by_activation(title, cell, skip=None):
        names = [name for name in next(iter(study.values())).lines if name != skip]
        by_sample(title, {name: lambda grid, name=name: cell(grid, name) for name in names})

    def against_baseline(model_of, metric):
        return lambda g: gain(g.sample.gains(model_of(g), g.sample.baseline)[metric])

    def score(model, metric="sigma_68"):
        return f"{model.scores[metric].value:.4f}"

    by_sample(
        "The baseline (sigmoid, 10×2), and gains on it",
        {"test rows": lambda g: f"{len(g.sample.z_spec):,}"}
        | {f"baseline {m}": lambda g, m=m: score(g.sample.baseline, m) for m in WIDTHS}
        | {
            f"tanh 10×2, {m}": against_baseline(lambda g: g.lines["tanh"][PUBLISHED], m)
            for m in WIDTHS
        }
        | {"best on validation": lambda g: g.sample.network(g.sample.ranked[0])}
        | {f"best, {m}": against_baseline(lambda g: g.sample.ranked[0], m) for m in WIDTHS}
        | {"best tanh": lambda g: g.sample.network(g.best("tanh"))}
        | {f"best tanh, {m}": against_baseline(lambda g: g.best("tanh"), m) for m in WIDTHS},
    )
    for other in ("sigmoid", "tanh"):
        for metric in WIDTHS:
            by_activation(
                f"Median gain in {metric} on {other}, over the architectures",
                lambda g, name, o=other, m=metric: gain(g.median_gain(name, o, m)),
                skip=other,
            )
    for family in (0, 1):
        along, run_of = list(next(iter(study.values())).families.items())[family]
        rows = [
            [sample, name, *(score(line[hidden]) for hidden in run_of.values())]
            for sample, grid in study.items()
            for name, line in grid.lines.items()
        ]
        table(f"sigma_68 by {along}", ["", "", *map(describe, run_of.values())], rows)
    by_activation(
        "Scatter of sigma_68 between seeds, per cent: median and worst over the architectures",
        lambda g, name: "{:.1f}, {:.1f}".format(*np.quantile(seed_scatter(g, name), [0.5, 1])),
    )
    by_activation(
        "Diverged members",
        lambda g, name: sum(model.metrics["diverged"] for model in g.lines[name].values()),
    )
    by_activation(
        "CPU seconds per committee: 10×2, and the mean over the architectures",
        lambda g, name: "{:.1f}, {:.1f}".format(
            g.lines[name][PUBLISHED].timing["cpu_seconds"],
            np.mean([model.timing["cpu_seconds"] for model in g.lines[name].values()]),
        ),
    )
    if {"pau6_clean", "pau46_clean"} <= study.keys():
        print_bands(study["pau6_clean"].sample, study["pau46_clean"].sample)


def print_bands(few, many):
    pairs = {
        "best on best": (many.ranked[0], few.ranked[0]),
        "best on baseline": (many.ranked[0], few.baseline),
        "baseline on baseline": (many.baseline, few.baseline),
    }
    rows = []
    for name, (ours, theirs) in pairs.items():
        gains = improvements(ours.z_phot, theirs.z_phot, few.z_spec)
        rows.append([name, *(gain(gains[metric]) for metric in WIDTHS)])
    both = [
        (one, few.models[one.name]) for one in many.ranked if few.models[one.name] in few.ranked
    ]
    ratios = [[many.replicates(a)[m] / few.replicates(b)[m] for a, b in both] for m in WIDTHS]
    rows.append(
        ["median, same model", *(gain(interval(100 - 100 * np.median(r, 0))) for r in ratios)]
    )
    rows.append([f"better, of {len(both)}", *(sum(int(one[0] < 1) for one in r) for r in ratios)])
    table(f"46 bands' gain on 6 (same galaxies: {few.same_galaxies(many)})", ["", *WIDTHS], rows)
