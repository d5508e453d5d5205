"""What every section of the config shares: no unknown keys, and names that are safe as folders."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from annzplus.errors import suggest


class Section(BaseModel):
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
