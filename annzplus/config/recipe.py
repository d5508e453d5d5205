"""The settings that every recipe has."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from annzplus.config.base import Name, Section

Activation = Literal["sigmoid", "tanh", "softplus", "relu", "leaky_relu", "silu", "mish"]
Hidden = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(max_length=100)]


def _distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("a seed is listed twice, and would train the same member twice")
    return seeds


Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**63)]],
    Field(min_length=1, max_length=1000),
    AfterValidator(_distinct),
]


class Recipe(Section):
    """How to train a committee."""

    seeds: Seeds = Field(default=[5, 50, 500, 5000])
    """One member is trained per seed."""
    samples: list[Name] | None = Field(default=None, min_length=1)
    """The samples to train on. By default, all of them."""
    target: Name | None = None
    """A catalogue whose photometry the model adapts to. No redshift is read from it."""
