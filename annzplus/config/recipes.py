"""The recipes, their settings, and what each declares of itself.

These are plain dataclasses, so that a member's job need not import pydantic, which validates them
in `config.models`. The docstring under a field is its entry in the reference.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import Ge, Le, Lt

Activation = Literal["sigmoid", "tanh", "softplus", "relu", "leaky_relu", "silu", "mish"]
Seed = Annotated[int, Ge(0), Lt(2**63)]
Width = Annotated[int, Ge(1), Le(4096)]
WIDEST = 512


def _key(default: Any, **limits: Any) -> Any:
    """A field with limits, under pydantic's names for them."""
    if isinstance(default, list):
        shown = {"json_schema_extra": {"default": default}}
        return field(default_factory=default.copy, metadata=limits | shown)
    return field(default=default, metadata=limits)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train a committee.

    A recipe declares:
    module:          where its stages are. See `model.recipes.Stages`.
    folds:           whether a member holds out a fold, and so depends on its place among the seeds.
    prepares:        whether the members always share work, and not only when there is a `target`.
    calibrated:      whether its errors are calibrated.
    templates:       whether it learns from galaxy templates where a sample has `filters`.
    rows_per_second: its speed of prediction on one slow core, which sizes shards.
    """

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "use_attribute_docstrings": True,
        "coerce_numbers_to_str": True,
        # Older versions of pydantic leave out the docstring of a plain dataclass.
        "json_schema_extra": lambda schema, cls: schema.update(description=cls.__doc__),
    }
    module: ClassVar[str]
    folds: ClassVar[bool] = False
    prepares: ClassVar[bool] = False
    calibrated: ClassVar[bool] = False
    templates: ClassVar[bool] = False
    rows_per_second: ClassVar[int] = 800_000

    recipe: str
    seeds: list[Seed] = _key([5, 50, 500, 5000], min_length=1, max_length=1000)
    """One member is trained per seed."""
    hidden: list[Width] | None = None
    """The width of each hidden layer."""
    activation: Activation | None = None
    """The hidden layers' activation."""
    samples: list[str] | None = _key(
        None, min_length=1, description="The samples to train on. By default, all of them."
    )
    target: str | None = _key(
        None,
        description="A catalogue whose photometry the model adapts to. No redshift is read.",
    )

    def __post_init__(self) -> None:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is listed twice in `seeds`, and would train one member twice")


@dataclass(frozen=True, kw_only=True)
class MixtureRecipe(Recipe):
    """A calibrated redshift density per galaxy, from a committee of mixture density networks."""

    module = "annzplus.model.mixture.recipe"
    folds = prepares = calibrated = templates = True
    rows_per_second = 300_000

    recipe: Literal["mixture"] = "mixture"
    """The default recipe."""
    seeds: list[Seed] = _key([1, 2, 3, 4, 5, 6], min_length=1, max_length=1000)
    """One member is trained per seed."""
    hidden: list[Width] | None = _key(None, max_length=100)
    """The width of each hidden layer. By default it follows the numbers of rows and bands."""
    activation: Activation = "silu"
    """The hidden layers' activation."""
    components: int = _key(8, ge=1, le=64)
    """The number of components in each member's density."""
    epochs: int | None = _key(None, ge=1)
    """The passes over the labelled rows. By default it follows their number."""
    learning_rate: float = _key(0.012, gt=0, le=1)
    """The optimiser's first step size, which falls linearly to zero."""
    weight_decay: float | None = _key(0.0, ge=0, le=1)
    """The weights' decay per unit of step size."""
    noise: float | None = _key(0.0, ge=0, le=10)
    """Further noise for the training fluxes in each epoch, in units of their errors."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.hidden or [0]) > WIDEST:
            raise ValueError(
                f"a mixture's `hidden` layers can be at most {WIDEST} wide, because each step of "
                "its optimiser costs the cube of the width"
            )


@dataclass(frozen=True, kw_only=True)
class AnnzRecipe(Recipe):
    """The published recipes: squared error, weight decay and a quasi-Newton method."""

    module = "annzplus.model.annz.recipe"

    recipe: Literal["annz", "annz+"]
    """`annz` is Collister & Lahav (2004), and `annz+` is Mahmud Pathi et al. (2025)."""
    activation: Activation | None = None
    """The hidden layers' activation. By default `sigmoid` for `annz` and `tanh` for `annz+`."""
    hidden: list[Width] = _key([10, 10], max_length=100)
    """The width of each hidden layer."""
    weight_decay: float | None = _key(None, ge=0, allow_inf_nan=False)
    """A fixed factor on the summed squared weights. By default it is re-estimated in training."""
    max_iterations: int = _key(9999, ge=1)
    """The most quasi-Newton iterations for a member."""
    patience: int = _key(200, ge=1)
    """Stop after this many iterations without a 0.1% fall in the validation error."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.activation is None:
            published = {"annz": "sigmoid", "annz+": "tanh"}[self.recipe]
            object.__setattr__(self, "activation", published)


DEFAULT_RECIPE = "mixture"
RECIPES: dict[str, type[Recipe]] = {
    "mixture": MixtureRecipe,
    "annz": AnnzRecipe,
    "annz+": AnnzRecipe,
}


def revive(keys: Mapping[str, Any]) -> Recipe:
    """Settings that were validated before, from their keys."""
    return RECIPES[keys["recipe"]](**keys)
