"""What the report sets beside the models: other people's redshifts, older fits, and experiments."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from annzplus.config.base import ConfigSection, Name, require
from annzplus.config.photometry import Strings, listed
from annzplus.config.samples import Join, Sample


class External(ConfigSection):
    """Photometric redshifts from elsewhere, to compare with on the rows that have both."""

    column: str
    """Their column: in the sample itself, or in the catalogue under `join`."""
    samples: Strings = Field(default=[])
    """The samples to compare them on. By default, every sample."""
    join: Join | None = None
    """Their catalogue, matched by `id`, or to the sample's `position` within `radius`."""
    missing: list[float] = Field(default=[])
    """Values that mean no redshift, besides nulls and all that lies outside -0.9 to 30."""


class Experiment(ConfigSection):
    """Experiments on one sample, after Collister & Lahav (2004). Each trains on a changed copy."""

    models: Annotated[Strings, Field(min_length=1)]
    """The models to train again."""
    inputs: Strings = Field(default=[])
    """Further inputs to try. The copy is named `<sample>+inputs`."""
    outputs: Strings = Field(default=[])
    """Further outputs to learn. The copy is named `<sample>+outputs`."""
    rows: list[Annotated[int, Field(ge=20)]] = Field(default=[])
    """Smaller numbers of train and valid rows to try. A copy is named `<sample>+rows-200`."""
    bright: str | None = None
    """A cut, such as `r < 18.5`, that only the train and valid rows meet, in `<sample>+bright`."""
    without: Annotated[list[Annotated[Strings, Field(min_length=1)]], BeforeValidator(listed)] = []
    """Bands, or lists of bands, to leave out in turn. A copy is named `<sample>+without-j-k`."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not (self.inputs or self.outputs or self.rows or self.bright or self.without):
            raise ValueError(
                "give at least one of `inputs`, `outputs`, `rows`, `bright` and `without`"
            )
        return self


class Variant(NamedTuple):
    """A changed copy of the sample `base`: which experiment's key made it, and with what value."""

    base: str
    models: list[str]
    key: str
    value: Any


class StudySettings(ConfigSection):
    """The top-level keys that say what the report compares."""

    rank_by: Literal["sigma_68", "sigma_rms", "nmad", "rms", "outliers"] = "sigma_68"
    """The metric that ranks the models, on the validation rows."""
    classical: list[Literal["polynomial", "kd_tree"]] = Field(default=[])
    """The older fits to compare with: one quadratic in the magnitudes, or one per colour cell."""
    external: dict[Name, External] = Field(default={})
    """Other people's photometric redshifts to compare with."""
    experiments: dict[Name, Experiment] = Field(default={})
    """For a sample, the changes to its inputs, outputs and training rows to try."""

    def variants(self) -> dict[str, Variant]:
        """The samples that the experiments derive, by name."""
        found = {}
        for base, experiment in self.experiments.items():
            changes = {
                key: (key, getattr(experiment, key)) for key in ("inputs", "outputs", "bright")
            }
            changes |= {f"rows-{rows}": ("rows", rows) for rows in sorted(experiment.rows)}
            for bands in {frozenset(bands): bands for bands in experiment.without}.values():
                # A band's name may be anything, and the copy's becomes a folder.
                suffix = "without-" + re.sub(r"[^\w-]", "_", "-".join(bands), flags=re.ASCII)[:60]
                while suffix.casefold() in map(str.casefold, changes):
                    suffix += "_"
                changes[suffix] = ("without", bands)
            for suffix, (key, value) in changes.items():
                if value:
                    models = list(dict.fromkeys(experiment.models))
                    found[f"{base}+{suffix}"] = Variant(base, models, key, value)
        return found

    def comparisons(self, sample: str) -> list[str]:
        """The older fits and external redshifts that a sample's models are compared with."""
        if sample in self.variants():
            return []
        named = [name for name, one in self.external.items() if sample in (one.samples or [sample])]
        return [*dict.fromkeys(self.classical), *named]

    def extend(self, samples: dict[str, Sample], models: Collection[str]) -> None:
        """Check these keys, and add to `samples` the columns and the copies that they need."""
        self._check(samples, models)
        copies = {name: _copy(samples[one.base], one) for name, one in self.variants().items()}
        for name, sample in samples.items():
            keep = list(sample.keep)
            for other in self.comparisons(name):
                if (external := self.external.get(other)) and not external.join:
                    keep.append(external.column)
            samples[name] = sample.model_copy(update={"keep": list(dict.fromkeys(keep))})
        samples.update(copies)

    def _check(self, samples: Mapping[str, Sample], models: Collection[str]) -> None:
        for key in {"rank_by", "classical", "external"} & self.model_fields_set:
            if getattr(self, key) and not samples:
                raise ValueError(f"`{key}` has no effect, because there are no samples")
        for name in (*self.classical, *self.external):
            if name in models or (name in self.classical and name in self.external):
                raise ValueError(f"{name!r} names two things that the report compares: rename one")
        for name, external in self.external.items():
            require(f"external.{name}.samples", "sample", external.samples, samples)
            for named in (external.samples or samples) if external.join else ():
                key = "id" if external.join and external.join.id else "position"
                if not getattr(samples[named], key):
                    raise ValueError(
                        f"external.{name}: its `join` needs sample {named!r} to have `{key}`"
                    )
        require("experiments", "sample", self.experiments, samples)
        for base, experiment in self.experiments.items():
            require(f"experiments.{base}.models", "model", experiment.models, models)
            sample = samples[base]
            if not sample.split.ratio[2]:
                raise ValueError(
                    f"experiments.{base}: they are compared on test rows, and `ratio` leaves none"
                )
            used = {sample.redshift, *sample.outputs, *sample.input_columns}
            for column in used.intersection(experiment.inputs + experiment.outputs):
                raise ValueError(
                    f"experiments.{base}: the sample already uses the column {column!r}"
                )
            for bands in experiment.without:
                require(f"experiments.{base}.without", "band", bands, sample.bands)
                if sample.bands.keys() <= set(bands):
                    dropped = ", ".join(bands)
                    raise ValueError(
                        f"experiments.{base}.without: dropping {dropped} leaves no band"
                    )
        for name in self.variants().keys() & samples.keys():
            raise ValueError(
                f"an experiment needs the name {name!r} for its copy: rename that sample"
            )


def _copy(sample: Sample, variant: Variant) -> Sample:
    """The sample with one change. None of them touches its test rows, so scores can be paired."""
    if variant.key in ("inputs", "outputs"):
        columns = getattr(sample, variant.key) + variant.value
        return sample.model_copy(update={variant.key: columns})
    if variant.key == "without":
        # Twins are told by all the bands still, so that the split stays the same.
        split = sample.split.model_copy(update={"twins": sample.twin_columns})
        return sample.model_copy(update=_without(sample, variant.value) | {"split": split})
    change = {variant.key: variant.value}
    if variant.key == "bright":
        change = {"train_cuts": [*sample.split.train_cuts, variant.value]}
    return sample.model_copy(update={"split": sample.split.model_copy(update=change)})


def _without(sample: Sample, bands: Collection[str]) -> dict[str, Any]:
    """The keys that name bands, with these left out."""

    def kept(named: dict[str, Any]) -> dict[str, Any]:
        return {band: value for band, value in named.items() if band not in bands}

    keys: dict[str, Any] = {k: kept(getattr(sample, k)) for k in ("bands", "extinction", "filters")}
    keys["vega"] = [band for band in sample.vega if band not in bands]
    if dust := sample.reddening:
        dust = dust.model_copy(update={"coefficients": kept(dust.coefficients)})
        keys["reddening"] = dust if keys["bands"].keys() - keys["extinction"].keys() else None
    if all(len(pair) == 1 for pair in keys["bands"].values()):
        keys["limits"] = None
    return keys
