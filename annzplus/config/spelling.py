"""Messages name a catalogue's keys. The command and Python have their own spellings of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from annzplus.errors import UserError

Spelling = Callable[[str, str | None], str]

KEYS = ("photometry", "unit", "zero_point", "errors", "reddening", "limits", "vega")
# A key alone, or with a value that would mend the mistake.
_KEY = re.compile(rf"(\b(?:set|write) )?`(bands|{'|'.join(KEYS)})(?:: ([^`]+))?`")


def names_a_fix(message: str) -> bool:
    """Whether a message gives some key its value."""
    return any(found[3] for found in _KEY.finditer(message))


def if_absent(band: str) -> str:
    """Advice on a band that a catalogue may lack altogether."""
    return f" If the catalogue lacks the band, set `bands: {{{band}: null}}`."


def as_option(key: str, value: str | None) -> str:
    if key == "bands":
        return "--map TRAINED= on its column" if value else "--map"
    return f"--{key.replace('_', '-')} {value or ''}".strip()


def as_argument(key: str, value: str | None) -> str:
    if not value:
        return f"`{key}`"
    written = re.sub(r"\{(.*): null\}", r'{"\1": None}', value) if key == "bands" else f'"{value}"'
    return f"`committee.with_photometry({key}={written})`"


def respelt(message: str, spelling: Spelling) -> str:
    """The message with its keys in the `spelling` of the interface at hand."""
    return _KEY.sub(lambda found: "use " * bool(found[1]) + spelling(found[2], found[3]), message)


@contextmanager
def spelt(spelling: Spelling) -> Iterator[None]:
    """Respell the message of a mistake inside the block."""
    try:
        yield
    except UserError as error:
        raise UserError(respelt(str(error), spelling)) from None
