"""Pydantic's errors as one sentence that names the key."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from annzplus.errors import UserError, suggest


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
