"""A sweep's models as a grid: a line per activation or other variant, across architectures."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annzplus.evaluation.bootstrap import UNKNOWN, Interval, interval
from annzplus.report.results import ModelResults, SampleResults

Hidden = tuple[int, ...]
PUBLISHED: Hidden = (10, 10)


def describe(hidden: Hidden) -> str:
    """`10×3` for three layers of ten nodes, and `20:10` for unequal ones."""
    if len(set(hidden)) == 1:
        return f"{hidden[0]}×{len(hidden)}"
    return ":".join(map(str, hidden)) or "default"


@dataclass(frozen=True)
class Grid:
    """`lines` holds each variant's models by architecture. `reference` names one of the lines."""

    name: str
    sample: SampleResults
    lines: dict[str, dict[Hidden, ModelResults]]
    reference: str

    @property
    def architectures(self) -> list[Hidden]:
        return list(dict.fromkeys(hidden for line in self.lines.values() for hidden in line))

    @property
    def default(self) -> Hidden:
        """The architecture of the baseline, or else of the papers, or else the first."""
        wanted = [self.sample.baseline.hidden] if self.sample.baseline else []
        return next(h for h in (*wanted, PUBLISHED, *self.architectures) if h in self.architectures)

    @property
    def families(self) -> dict[str, dict[int, Hidden]]:
        """The longest run of depths at one width, and of widths at one depth, by axis label."""
        deep: dict[str, dict[int, Hidden]] = defaultdict(dict)
        wide: dict[str, dict[int, Hidden]] = defaultdict(dict)
        for hidden in sorted(h for h in self.architectures if len(set(h)) == 1):
            deep[f"Depth (layers of {hidden[0]} nodes)"][len(hidden)] = hidden
            wide[f"Width (nodes per layer, depth {len(hidden)})"][hidden[0]] = hidden
        longest = (max(runs.items(), key=lambda run: len(run[1])) for runs in (deep, wide) if runs)
        return {along: run for along, run in longest if len(run) > 1}

    @property
    def corners(self) -> list[Hidden]:
        """The default architecture, and the deepest and the widest."""
        ends = (run[max(run)] for run in self.families.values())
        return list(dict.fromkeys([self.default, *ends]))

    def best(self, line: str) -> ModelResults | None:
        """The line's highest model in the ranking."""
        return next((one for one in self.sample.ranked if one in self.lines[line].values()), None)

    def pairs(self, line: str, other: str) -> list[tuple[ModelResults, ModelResults]]:
        """The two lines' models at each architecture where both gave redshifts."""
        both = ((model, self.lines[other].get(h)) for h, model in self.lines[line].items())
        return [(a, b) for a, b in both if b and a.metrics["rows"] and b.metrics["rows"]]

    def median_gain(self, line: str, other: str, metric: str) -> Interval:
        """The median over architectures of one line's gain on another, with its paired interval."""
        replicates = self.sample.replicates
        pairs = [(replicates(a)[metric], replicates(b)[metric]) for a, b in self.pairs(line, other)]
        ratios = [ours / theirs for ours, theirs in pairs if theirs.all()]
        return interval(100 * (1 - np.median(ratios, axis=0))) if ratios else UNKNOWN


def grids(sample: SampleResults) -> Iterator[Grid]:
    """A grid for each sweep with several models on this sample."""
    sweeps = defaultdict(list)
    for model in sample.models.values():
        if model.sweep:
            sweeps[model.sweep].append(model)
    for name, models in sweeps.items():
        settings = [vars(model.settings) | {"hidden": None} for model in models]
        keys = dict.fromkeys(key for one in settings for key in one)
        varied = [k for k in keys if len({str(one[k]) for one in settings if k in one}) > 1]
        lines: dict[str, dict[Hidden, ModelResults]] = defaultdict(dict)
        for model, one in zip(models, settings, strict=True):
            parts = (
                str(one[key]) if key in ("recipe", "activation") else f"{key} {one[key]}"
                for key in varied or ["activation"]
                if one.get(key) is not None
            )
            lines[", ".join(parts) or name][model.hidden] = model
        wanted = sample.baseline.activation if sample.baseline else None
        reference = wanted if wanted in lines else next(iter(lines))
        if len(models) > 1:
            yield Grid(name, sample, dict(lines), str(reference))
