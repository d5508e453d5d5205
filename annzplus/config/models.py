"""The `models` and `sweeps` sections."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, TypeAdapter, WithJsonSchema, model_validator

from annzplus.config.mixture import MixtureRecipe
from annzplus.config.recipe import Activation, Hidden, Recipe
from annzplus.errors import suggest

MAX_SWEEP = 10_000
PUBLISHED_ACTIVATIONS = {"annz": "sigmoid", "annz+": "tanh"}


class AnnzRecipe(Recipe):
    """The published recipes: squared error, weight decay and a quasi-Newton method."""

    recipe: Literal["annz", "annz+"]
    """`annz` is Collister & Lahav (2004), and `annz+` is Mahmud Pathi et al. (2025)."""
    activation: Activation | None = None
    """The hidden layers' activation. By default `sigmoid` for `annz` and `tanh` for `annz+`."""
    hidden: Hidden = Field(default=[10, 10])
    """The width of each hidden layer."""
    weight_decay: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """A fixed factor on the summed squared weights. By default it is re-estimated in training."""
    max_iterations: int = Field(default=9999, ge=1)
    """The most quasi-Newton iterations for a member."""
    patience: int = Field(default=200, ge=1)
    """Stop after this many iterations without a 0.1% fall in the validation error."""

    @model_validator(mode="after")
    def _publish_activation(self) -> Self:
        if self.activation is None:
            return self.model_copy(update={"activation": PUBLISHED_ACTIVATIONS[self.recipe]})
        return self


RECIPES: dict[str, type[Recipe]] = {
    "mixture": MixtureRecipe,
    "annz": AnnzRecipe,
    "annz+": AnnzRecipe,
}
_KEYS = sorted({key for recipe in RECIPES.values() for key in recipe.model_fields})


def _choose_recipe(given: Any) -> Any:
    """Validate against the one recipe that is named, so that an error speaks of that one alone."""
    if isinstance(given, Recipe):
        return given
    if not isinstance(given, dict | None):
        raise ValueError("a model is a set of keys, such as {recipe: mixture}")
    given = {"recipe": "mixture", **(given or {})}
    name = str(given["recipe"])
    if name not in RECIPES:
        mend = suggest(name, RECIPES) or f" The recipes are: {', '.join(RECIPES)}."
        raise ValueError(f"unknown recipe {name!r}.{mend}")
    own = RECIPES[name].model_fields
    for key in given:
        if key in _KEYS and key not in own:
            mend = suggest(key, own) or " Remove it."
            raise ValueError(f"the key {key!r} has no effect on the recipe {name!r}.{mend}")
    return RECIPES[name].model_validate(given)


Model = Annotated[MixtureRecipe | AnnzRecipe, BeforeValidator(_choose_recipe)]
Sweep = Annotated[
    dict[str, Any],
    WithJsonSchema(
        {"type": "object", "properties": {key: {} for key in _KEYS}, "additionalProperties": False}
    ),
]
MODEL: TypeAdapter[Model] = TypeAdapter(Model)


def _is_axis(key: str, value: Any) -> bool:
    if not isinstance(value, list):
        return False
    takes_list = key in ("hidden", "seeds", "samples")
    return not takes_list or any(isinstance(item, list) for item in value)


def _label(key: str, value: Any) -> str:
    text = "x".join(map(str, value)) or "linear" if isinstance(value, list) else str(value)
    return text if key in ("recipe", "activation", "hidden") else f"{key}_{text}"


def expand(name: str, sweep: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A model's keys for each combination of a sweep's lists, named like `study-tanh-10x10`."""
    order = {"recipe": 0, "activation": 1, "hidden": 2}
    axes = sorted((k for k in sweep if _is_axis(k, sweep[k])), key=lambda k: (order.get(k, 3), k))
    size = 1
    for key in axes:
        size *= len(sweep[key])
    if not 0 < size <= MAX_SWEEP:
        raise ValueError(f"sweeps.{name} makes {size:,} models; it may make 1 to {MAX_SWEEP:,}")
    models = {}
    for values in product(*(sweep[key] for key in axes)):
        labels = map(_label, axes, values)
        models["-".join([name, *labels])] = {**sweep, **dict(zip(axes, values, strict=True))}
    return models
