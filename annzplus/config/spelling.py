"""Messages name a catalogue's keys. The command and Python have their own spellings of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from annzplus.errors import UserError

KEYS = ("photometry", "unit", "zero_point", "errors", "reddening", "limits", "vega")
# A key alone, or with a value that would mend the mistake.
_KEY = re.compile(rf"(\b(?:set|write) )?`({'|'.join(KEYS)})(?:: ([^`]+))?`")


def names_a_fix(message: str) -> bool:
    """Whether a message gives some key its value."""
    return any(found[3] for found in _KEY.finditer(message))


def as_option(key: str, value: str | None) -> str:
    return f"--{key.replace('_', '-')} {value or ''}".strip()


def as_argument(key: str, value: str | None) -> str:
    return f'`committee.with_photometry({key}="{value}")`' if value else f"`{key}`"


@contextmanager
def spelt(spelling: Callable[[str, str | None], str]) -> Iterator[None]:
    """Give the keys in a mistake's message the `spelling` of the interface at hand."""
    try:
        yield
    except UserError as error:
        message = _KEY.sub(lambda m: "use " * bool(m[1]) + spelling(m[2], m[3]), str(error))
        raise UserError(message) from None
