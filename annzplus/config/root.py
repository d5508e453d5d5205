"""The whole config, and the checks that span its sections."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from annzplus.config.base import Name, explained, require
from annzplus.config.catalogues import Catalogue, link
from annzplus.config.models import MODEL, Model, Sweep, expand
from annzplus.config.samples import Sample
from annzplus.config.study import StudySettings


class Config(StudySettings):
    """An annzplus config. Paths are relative to the working directory."""

    output: str = Field(default="results", min_length=1)
    """The folder for all results."""
    samples: dict[Name, Sample] = Field(default={})
    """Catalogues with known redshifts, by name."""
    models: dict[Name, Model] = Field(default={})
    """Committees to train, by name. With no models and no sweeps, one called `mixture`."""
    sweeps: dict[Name, Sweep] = Field(default={})
    """Models whose keys hold lists of values. Each combination becomes a model."""
    baseline: Name | None = None
    """The model that the report's improvements are relative to."""
    catalogues: dict[Name, Catalogue] = Field(default={})
    """Catalogues to give redshifts to, by name."""

    @cached_property
    def trained(self) -> dict[str, Model]:
        """Every model, those of the sweeps included."""
        found, names = dict(self.models), TypeAdapter(Name)
        for sweep, keys in self.sweeps.items():
            for name, given in expand(sweep, keys).items():
                if name in found:
                    raise ValueError(f"sweeps.{sweep} makes a second model named {name!r}")
                with explained(f"sweeps.{sweep}"):
                    found[names.validate_python(name)] = MODEL.validate_python(given)
        return found if found or not self.samples else {"mixture": MODEL.validate_python({})}

    @cached_property
    def sweep_of(self) -> dict[str, str]:
        """The sweep that a model comes from."""
        return {name: sweep for sweep, keys in self.sweeps.items() for name in expand(sweep, keys)}

    def pairs(self) -> list[tuple[str, str]]:
        """The sample and model of every committee."""
        return [(sample, model) for sample in self.samples for model in self.models_of(sample)]

    def models_of(self, sample: str) -> list[str]:
        """The models that are trained on a sample."""
        if variant := self.variants().get(sample):
            return list(variant.models)
        return [name for name, m in self.trained.items() if sample in (m.samples or [sample])]

    def template_model(self, sample: str) -> str | None:
        """The first model that learns from templates, on a sample that the user named."""
        if not self.samples[sample].filters or sample in self.variants():
            return None
        return next((name for name in self.models_of(sample) if self.trained[name].templates), None)

    @field_validator("output")
    @classmethod
    def _plain_folder(cls, output: str) -> str:
        if set(output) & set("{}\n\0"):
            raise ValueError("Snakemake cannot work in a folder with braces or line breaks")
        return os.path.expanduser(output)

    @model_validator(mode="after")
    def _link_sections(self) -> Self:
        if not self.samples and not self.catalogues:
            raise ValueError("there is nothing to do. Add `samples`, or `catalogues`")
        if not self.samples and (self.models or self.sweeps):
            raise ValueError("the models have nothing to train on. Add `samples`")
        for name, model in self.trained.items():
            where = f"sweeps.{self.sweep_of[name]}" if name in self.sweep_of else f"models.{name}"
            require(f"{where}.samples", "sample", model.samples or [], self.samples)
            require(f"{where}.target", "catalogue", [model.target or None], self.catalogues)
        require("baseline", "model", [self.baseline], self.trained)
        reddened = any(one.reddening and not one.committee for one in self.catalogues.values())
        for sample in self.samples:
            if not self.models_of(sample):
                raise ValueError(f"samples.{sample} has no effect: no model lists it in `samples`")
            with_models = [self.trained[name] for name in self.models_of(sample)]
            if unused := self.samples[sample].unused_by(with_models, reddened):
                raise ValueError(f"samples.{sample}: {unused}")
        link(self.catalogues, self.pairs(), {m.target for m in self.trained.values()})
        self.extend(self.samples, list(self.trained))
        return self


def validate(given: Mapping[str, Any], source: str = "config") -> Config:
    """The config as a typed model, or one message that names `source` and the first mistake."""
    with explained(source):
        return Config.model_validate(given)
