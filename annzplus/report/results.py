"""A run's results, read from its output folder as the sections ask for them."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array, Arrays, load_arrays, load_record
from annzplus.catalogue.measurements import MEASURED, Measurements
from annzplus.catalogue.subsample import Unlabelled
from annzplus.config.root import Config
from annzplus.config.samples import Sample
from annzplus.evaluation import bootstrap
from annzplus.evaluation.binned import BinMetrics, point_bins
from annzplus.evaluation.bootstrap import UNKNOWN, Interval
from annzplus.evaluation.point import POINT_METRICS, point_metrics
from annzplus.evaluation.record import Evaluation, read_scored
from annzplus.io.reading import read
from annzplus.model.committee import Committee, load
from annzplus.model.dataset import TEST, Dataset
from annzplus.report.magnitudes import magnitude_name, magnitudes
from annzplus.report.tables import csv_text

MOST_FEATURED = 6
# Enough rows of a catalogue for a share that is good to one per cent.
MOST_ESTIMATED = 5000
Z_PHOT, Z_SPEC = "z_{phot}", "z_{spec}"


def reference_band(bands: list[str], measurements: Measurements) -> int:
    """The i or r band, if nearly as complete as any, or else such a band near the middle."""
    counts = (measurements.state == MEASURED).sum(axis=1)
    names = [band.lower().removeprefix("mag_").rpartition("_")[2] for band in bands]
    return min(
        np.flatnonzero(counts >= 0.95 * counts.max()).tolist(),
        key=lambda band: (names[band] != "i", names[band] != "r", abs(band - len(bands) / 2)),
    )


class ModelResults:
    """One model on one sample. What a large sweep needs is read at once, and the rest on demand."""

    def __init__(self, name: str, folder: Path, config: Config, valid: Array) -> None:
        self.name, self.folder = name, folder
        self.settings, self.sweep = config.trained[name], config.sweep_of.get(name)
        self.activation, self.hidden = self.settings.activation, tuple(self.settings.hidden or ())
        self.metrics: dict[str, Any] = json.loads((folder / "metrics.json").read_bytes())
        numbers = {key: math.nan if one is None else one for key, one in self.metrics.items()}
        self.scores = {
            key: Interval(numbers[key], numbers[f"{key}_low"], numbers[f"{key}_high"])
            for key in numbers
            if f"{key}_low" in numbers
        }
        record = Evaluation.load(folder / "evaluation.npz")
        self.z_phot = record.columns["z_phot"]
        self.validation = {name: record.held_out[name][valid] for name in ("z_phot", "log_loss")}
        widths = record.training["member_widths"]
        self.member_widths = widths[widths >= 0]
        # Members that did not diverge, but scatter twice as much as the best of their committee.
        self.stalled = int((self.member_widths > 2 * min(self.member_widths, default=0)).sum())
        self.diverged: list[int] = record.training["diverged"].tolist()
        self.notes: list[str] = record.training["notes"].tolist()

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation.load(self.folder / "evaluation.npz")

    @cached_property
    def committee(self) -> Committee:
        return load(self.folder / "committee.npz")

    def estimate_some(self, rows: Measurements) -> Arrays:
        """The prediction columns of an even stride of one or more rows."""
        some = rows.take(slice(None, None, math.ceil(len(rows) / MOST_ESTIMATED)))
        return self.committee.estimate(some).columns

    @property
    def columns(self) -> Arrays:
        """Each scored row's estimates and scores."""
        return self.evaluation.columns

    @cached_property
    def timing(self) -> dict[str, float]:
        """The members' `cpu_seconds` and `iterations`, summed; NaN if a record has been deleted."""
        paths = (self.folder / "timing" / f"{seed}.json" for seed in self.settings.seeds)
        records: list[dict[str, float]]
        records = [json.loads(path.read_bytes()) if path.exists() else {} for path in paths]
        return {
            name: sum(record.get(key, math.nan) for record in records)
            for name, key in (("cpu_seconds", "cpu"), ("iterations", "iterations"))
        }

    def curves(self) -> dict[int, Array]:
        """Each member's training curve, by seed."""
        paths = {seed: self.folder / "members" / f"{seed}.npz" for seed in self.settings.seeds}
        return {seed: load_arrays(path)["curve"] for seed, path in paths.items() if path.exists()}


@dataclass(eq=False)
class SampleResults:
    """A sample's truth and its models' results. Arrays are over the scored rows."""

    name: str
    run: "Run"
    _replicates: dict[ModelResults, dict[str, Array]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        config = self.run.config
        self.config: Sample = config.samples[self.name]
        self.folder, self.rank_by = self.run.output / "samples" / self.name, config.rank_by
        self.summary: dict[str, Any] = json.loads((self.folder / "summary.json").read_bytes())
        files = self.folder / "labelled.npz", self.folder / "test.parquet"
        self.labelled, self.scored = read_scored(*files, self.config)
        self.valid = self.labelled.valid & ~self.labelled.twin
        folder = self.run.output / "models" / self.name
        self.models = {
            name: ModelResults(name, folder / name, config, self.valid)
            for name in config.models_of(self.name)
        }
        self.z_spec, self.tested = self.scored.redshift, bool((self.scored.split == TEST).any())
        self.scored_on = "test rows" if self.tested else "out-of-fold rows"
        self.labels = int((~self.labelled.simulated).sum())
        self.band, self.magnitude_name = None, next(iter(self.config.inputs), "")
        if bands := list(self.config.bands):
            self.band = reference_band(bands, self.labelled.measurements)
            measured = self.labelled.measurements
            self.magnitude_name = magnitude_name(measured, self.band, bands[self.band])
        self.magnitude = self.magnitude_of(self.scored.measurements)

    def magnitude_of(self, rows: Measurements) -> Array:
        """What figures show rows along: one band or, where there is none, the first input."""
        return np.asarray(rows.inputs[0]) if self.band is None else magnitudes(rows, self.band)

    def table(self, rows: Dataset, columns: list[str] | None = None) -> pa.Table:
        """Some test rows, or some labelled ones, as the split files hold them."""
        sides = ["test"] if (rows.split == TEST).any() else ["train", "valid"]
        tables = [read(self.folder / f"{side}.parquet", columns) for side in sides]
        return pa.concat_tables(tables, promote_options="permissive").take(rows.row)

    def unlabelled(self, target: str | None) -> Measurements:
        """The rows drawn from a target or, with none, the sample's own that have no redshift."""
        path = self.folder / "unlabelled.npz"
        if target:
            path = self.run.output / "targets" / target / f"{self.name}.npz"
        return load_record(path, Unlabelled).rows

    def _validated(self, count: str, column: str) -> dict[ModelResults, Array]:
        """A held-out column of the models that gave results, in the valid rows they all have."""
        found = {
            one: one.validation[column] for one in self.models.values() if one.metrics.get(count)
        }
        shared = np.isfinite(list(found.values())).all(axis=0)
        return {model: np.where(shared, values, np.nan) for model, values in found.items()}

    @cached_property
    def validation(self) -> dict[ModelResults, float]:
        """The metric that ranks the models that gave redshifts; NaN with no valid rows."""
        valid = self.labelled.take(self.valid)
        return {
            model: point_metrics(z_phot, valid.redshift)[self.rank_by]
            for model, z_phot in self._validated("rows", "z_phot").items()
        }

    @cached_property
    def ranked(self) -> list[ModelResults]:
        """The models that gave redshifts, best first. The test rows have no say in this."""
        return sorted(self.validation, key=self.validation.__getitem__)

    @cached_property
    def classifiers(self) -> list[ModelResults]:
        """The models that gave classes, by their log loss on the valid rows."""
        losses = self._validated("class_rows", "log_loss")
        return sorted(losses, key=lambda model: float(np.nansum(losses[model])))

    @cached_property
    def baseline(self) -> ModelResults | None:
        return next((one for one in self.ranked if one.name == self.run.config.baseline), None)

    @property
    def reference(self) -> ModelResults | None:
        """What gains are relative to: the baseline or, without one, the best model."""
        return self.baseline or next(iter(self.ranked), None)

    @cached_property
    def featured(self) -> list[ModelResults]:
        """The models in figures: the best, the baseline, those named, and each sweep's best."""
        leaders = {model.sweep or model: model for model in reversed(self.ranked)}.values()
        wanted = [*self.ranked[:1], self.baseline, *(one for one in self.ranked if one in leaders)]
        chosen = [model for model in dict.fromkeys(wanted) if model][:MOST_FEATURED]
        return [model for model in self.ranked if model in chosen]

    @property
    def has_errors(self) -> bool:
        """Whether any featured model states an error. Two annz members without noise do not."""
        return any((model.columns["z_err"] > 0).any() for model in self.featured)

    @cached_property
    def common(self) -> Array:
        """The rows that every ranked model estimates, so that none gains by refusing hard ones."""
        return np.asarray(
            np.isfinite([self.z_spec, *(one.z_phot for one in self.ranked)]).all(axis=0)
        )

    def replicates(self, model: ModelResults) -> dict[str, Array]:
        """A model's bootstrap replicates on the common rows, paired with every other model's."""
        if model not in self._replicates:
            rows = self.common
            self._replicates[model] = bootstrap.replicates(model.z_phot[rows], self.z_spec[rows])
        return self._replicates[model]

    def gains(self, model: ModelResults, other: ModelResults | None) -> dict[str, Interval]:
        """By how many per cent each of a model's point metrics is lower than another's."""
        if not other or other is model or not (model.metrics["rows"] and other.metrics["rows"]):
            return dict.fromkeys(POINT_METRICS, UNKNOWN)
        ours, theirs = self.replicates(model), self.replicates(other)
        return {name: bootstrap.improvement(ours[name], theirs[name]) for name in ours}

    @cached_property
    def point_bins(self) -> dict[str, dict[str, list[BinMetrics]]]:
        """The featured models' point metrics in bins, by the quantity that they lie along."""
        z_spec = self.z_spec
        quantities = {Z_PHOT: None, Z_SPEC: z_spec, self.magnitude_name: self.magnitude}
        return {
            along: {
                one.name: point_bins(one.z_phot if values is None else values, one.z_phot, z_spec)
                for one in self.featured
            }
            for along, values in quantities.items()
        }

    def sizes(self, model: ModelResults) -> list[int]:
        inputs = len(self.config.bands) + len(self.config.inputs)
        return [inputs, *model.hidden, 1 + len(self.config.outputs)]

    def network(self, model: ModelResults) -> str:
        """A model's layers, and the activation of a published recipe."""
        return self.layers(model) + f" {model.activation}" * (not model.settings.calibrated)

    def layers(self, model: ModelResults) -> str:
        """A model's network in the papers' notation, with `10×8` for a long run of equal layers."""
        first, *hidden, last = map(str, self.sizes(model))
        if len(hidden) > 2 and len(set(hidden)) == 1:
            hidden = [f"{hidden[0]}×{len(hidden)}"]
        if model.settings.calibrated:
            # Its inputs and outputs are not one for each band and one for the redshift.
            return f"{model.settings.recipe} {':'.join(hidden)}".strip()
        return ":".join([first, *hidden, last])

    def same_galaxies(self, other: "SampleResults") -> bool:
        """Whether two samples are scored on the same rows, judged by their true redshifts."""
        return np.array_equal(self.z_spec, other.z_spec, equal_nan=True)


@dataclass(frozen=True)
class Run:
    """The config of a finished run, and the folder that holds its results."""

    config: Config
    output: Path

    @cached_property
    def samples(self) -> dict[str, SampleResults]:
        return {name: SampleResults(name, self) for name in self.config.samples}

    @property
    def own_samples(self) -> list[SampleResults]:
        """The samples that the user named, without the copies that experiments made."""
        return [one for name, one in self.samples.items() if name not in self.config.variants()]

    def metrics_csv(self) -> str:
        """A row per sample and model, with all that its metrics.json holds."""
        rows = [
            {"sample": sample.name, "model": model.name, **model.metrics}
            for sample in self.samples.values()
            for model in sample.models.values()
        ]
        names = list(dict.fromkeys(chain(["sample", "model", *POINT_METRICS], *rows)))
        return csv_text([names, *([row.get(name) for name in names] for row in rows)])
