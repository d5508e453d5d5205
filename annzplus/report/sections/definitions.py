"""What the metrics mean, and the activations that a sweep compares."""

from collections.abc import Iterator

from annzplus.evaluation.bootstrap import GROUPS, REPLICATES
from annzplus.report.blocks import Block, Column, Figure, Row, Section, Table, Text, panel
from annzplus.report.figures.sweeps import activation_functions, network_diagram
from annzplus.report.results import Run
from annzplus.report.sections.common import named

MEANINGS = (
    "Δz is (z_{phot} − z_{spec}) / (1 + z_{spec}). σ_{RMS} is its root mean square, with outliers "
    "left in, and σ_{68} is half the range between its 15.9% and 84.1% quantiles. Outliers have "
    "|Δz| ≥ 0.15. These three follow Mahmud Pathi et al. (2025). The bias is the mean of Δz, and "
    "NMAD is 1.4826 times its median absolute deviation. The unscaled rms is that of "
    "z_{phot} − z_{spec}, as in Collister & Lahav (2004).",
    "For a density p with distribution function F, the CDE loss is the mean of ∫p² − 2p(z_{spec}), "
    "and the CRPS is the mean of ∫(F − H)², where H steps from 0 to 1 at z_{spec}. The PIT is "
    "F(z_{spec}), which is uniform for calibrated densities. Its KS distance is from the uniform "
    "distribution, and its tails are the share below 0.001 or above 0.999.",
    f"Intervals hold 95% of {REPLICATES:,} bootstrap replicates, which resample the rows in up to "
    f"{GROUPS} random groups. A gain's interval is paired: both estimators get the same resampled "
    "rows. Intervals show the luck of the scored galaxies, not that of the seeds or the training "
    "set. Among many comparisons, one in twenty will be clear of zero by chance.",
)
CLASS_MEANINGS = (
    "The log loss is the mean of −ln p, where p is the probability given to the true class. A "
    "class's purity is the share of the objects assigned to it that belong to it, and its "
    "completeness is the share of its objects that are assigned to it."
)
COLUMNS = named("activation"), Column("g", "g(u)"), Column("derivative", "g′(u)"), named("range")
FORMULAS = {
    "sigmoid": ("s(u) = 1 / (1 + exp(−u))", "g (1 − g)", "0 to 1"),
    "tanh": ("tanh u", "1 − g²", "−1 to 1"),
    "softplus": ("ln(1 + exp u)", "s(u)", "0 to ∞"),
    "relu": ("max(0, u)", "1 for u ≥ 0, else 0", "0 to ∞"),
    "leaky_relu": ("max(0.01 u, u)", "1 for u ≥ 0, else 0.01", "−∞ to ∞"),
    "silu": ("u s(u)", "s(u) + g (1 − s(u))", "−0.28 to ∞"),
    "mish": ("u t, with t = tanh ln(1 + exp u)", "t + u s(u) (1 − t²)", "−0.31 to ∞"),
}


def sections(run: Run) -> Iterator[Section]:
    if run.samples:
        classified = any(sample.config.classify for sample in run.own_samples)
        meanings = [*MEANINGS, *[CLASS_MEANINGS] * classified]
        yield Section("Activations", _activations(run))
        yield Section("Definitions", map(Text, meanings))


def _activations(run: Run) -> Iterator[Block]:
    swept = [
        (sample, model)
        for sample in run.own_samples
        for model in sample.models.values()
        if model.sweep
    ]
    names = list(dict.fromkeys(model.activation for _, model in swept if model.activation))
    if len(names) < 2:
        return
    panels = [panel(activation_functions, names, derivative) for derivative in (False, True)]
    sample, model = swept[0]
    if (shown := sample.baseline or model).hidden:
        panels.append(panel(network_diagram, sample.sizes(shown), shown.name))
    caption = (
        "The activations and their derivatives, and a network. Each hidden node gives g(u), where "
        "u is a weighted sum of the layer before, plus a bias."
    )
    yield Figure("activations", caption, panels)
    rows: list[Row] = [dict(zip(COLUMNS, (name, *FORMULAS[name]), strict=True)) for name in names]
    yield Table("activations", "The activations.", rows)
