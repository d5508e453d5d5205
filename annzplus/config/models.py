"""The `models` and `sweeps` sections."""

from dataclasses import fields
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import BeforeValidator, TypeAdapter, WithJsonSchema

from annzplus.config.base import refuse_unknown
from annzplus.config.recipes import DEFAULT_RECIPE, RECIPES, Recipe
from annzplus.errors import suggest

MAX_SWEEP = 10_000
MODEL_KEYS = sorted({key.name for recipe in RECIPES.values() for key in fields(recipe)})
_VALIDATORS = {recipe: TypeAdapter(recipe) for recipe in set(RECIPES.values())}


def _choose_recipe(given: Any) -> Any:
    """Validate against the one recipe that is named, so that an error speaks of that one alone."""
    if isinstance(given, Recipe):
        return given
    if not isinstance(given, dict | None):
        raise ValueError("a model is a set of keys, such as {recipe: mixture}")
    given = {"recipe": DEFAULT_RECIPE, **(given or {})}
    name = str(given["recipe"])
    if name not in RECIPES:
        advice = suggest(name, RECIPES) or f" The recipes are: {', '.join(RECIPES)}."
        raise ValueError(f"unknown recipe {name!r}.{advice}")
    own = [key.name for key in fields(RECIPES[name])]
    for key in given:
        if key in MODEL_KEYS and key not in own:
            advice = suggest(key, own) or " Remove it."
            raise ValueError(f"the key {key!r} has no effect on the recipe {name!r}.{advice}")
    refuse_unknown(given, own)
    return _VALIDATORS[RECIPES[name]].validate_python(given)


if TYPE_CHECKING:
    Model = Recipe
else:
    Model = Annotated[Union[*RECIPES.values()], BeforeValidator(_choose_recipe)]
Sweep = Annotated[
    dict[str, Any],
    WithJsonSchema(
        {
            "type": "object",
            "properties": {key: {} for key in MODEL_KEYS},
            "additionalProperties": False,
        }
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
    size = prod(len(sweep[key]) for key in axes)
    if not 0 < size <= MAX_SWEEP:
        raise ValueError(f"sweeps.{name} makes {size:,} models; it may make 1 to {MAX_SWEEP:,}")
    models = {}
    for values in product(*(sweep[key] for key in axes)):
        labels = map(_label, axes, values)
        models["-".join([name, *labels])] = {**sweep, **dict(zip(axes, values, strict=True))}
    return models
