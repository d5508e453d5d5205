"""What every section of the config shares: no unknown keys, safe names and plain messages."""

import re
import reprlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from annzplus.errors import UserError, suggest


class ConfigSection(BaseModel):
    """A part of the config. The docstring under a field is its entry in the reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        ser_json_inf_nan="constants",
        defer_build=True,
    )

    def reset(self, *keys: str) -> Self:
        """A copy with these keys at their defaults, for a job that does not depend on them."""
        fields = type(self).model_fields
        defaults = {key: fields[key].get_default(call_default_factory=True) for key in keys}
        return self.model_copy(update=defaults)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            refuse_unknown(given, cls.model_fields)
        return given


def refuse_unknown(keys: Iterable[object], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            advice = suggest(str(key), known) or f" The keys are: {', '.join(known)}."
            raise ValueError(f"unknown key {key!r}.{advice}")


def require(where: str, kind: str, names: Iterable[str | None], known: Collection[str]) -> None:
    """Refuse a reference to a sample, model, catalogue or band that the config does not have."""
    for name in names:
        if name is not None and name not in known:
            raise ValueError(f"{where}: there is no {kind} {name!r}.{suggest(name, known)}")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"\w(?:[\w.+ -]{0,118}[\w+-])?", name):
        raise ValueError(
            f"the name {name!r} becomes a folder, so it must start with a letter or digit and "
            "hold at most 120 letters, digits, spaces and the signs _ . + -"
        )
    return name


Name = Annotated[str, AfterValidator(_check_name)]


@contextmanager
def explained(source: str) -> Iterator[None]:
    """Turn a failed validation into a `UserError` about its first mistake."""
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{source}: {_sentence(error.errors()[0])}") from None


def _sentence(error: ErrorDetails) -> str:
    # Pydantic puts the branches of a union, such as `list[str]`, among the keys.
    keys = [str(key) for key in error["loc"] if "[" not in str(key) and key != "str"]
    given, context = error["input"], error.get("ctx", {})
    if error["type"] == "missing":
        text = f"the key {keys.pop()!r} is missing."
    elif error["type"] == "value_error":
        text = str(context["error"])
    elif error["type"] in ("model_type", "dict_type"):
        text = f"expected `key: value` pairs, but found {reprlib.repr(given)}."
    else:
        text = f"{error['msg'].removeprefix('Input ')}, but is {reprlib.repr(given)}."
        if error["type"] == "literal_error":
            text += suggest(str(given), context["expected"].split("'")[1::2])
    return f"{'.'.join(keys)}: {text}" if keys else text
