"""Blocks as the HTML of one page that needs no other file."""

import base64
import re
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import annzplus
from annzplus.evaluation.bootstrap import Interval
from annzplus.report import tables
from annzplus.report.blocks import Block, Cell, Figure, Section, Table, Warn


def gathered(
    blocks: Iterable[Block], warnings: dict[str | None, list[str]], sample: str | None = None
) -> list[Block]:
    """The blocks that have something to show in place. The warnings go to their sample's list."""
    kept: list[Block] = []
    for block in blocks:
        match block:
            case Section(title, inner, own):
                if shown := gathered(inner, warnings, own or sample):
                    kept.append(Section(title, shown))
            case Warn(text):
                warnings.setdefault(sample, []).append(text)
            case Table(rows=[]) | Figure(panels=[]):
                pass
            case _:
                kept.append(block)
    return kept


def embedded(svg: bytes) -> str:
    """An image as an address that holds it."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def html(template: str, **contents: Any) -> str:
    """One of the pages in templates/, filled in."""
    environment = Environment(
        loader=PackageLoader("annzplus.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "set": _typeset,
        "kind": lambda block: type(block).__name__,
        "verdict": _verdict,
        "shown": tables.shown,
        "filled": tables.without_empty_columns,
        "textual": tables.textual,
        "number": lambda cell: cell.value if isinstance(cell, Interval) else cell,
    }
    return environment.get_template(template).render(version=annzplus.__version__, **contents)


def _typeset(text: str) -> Markup:
    text = re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup(tables.SUBSCRIPT.sub(r"<sub>\1</sub>", text))


def _verdict(cell: Cell) -> str:
    if not isinstance(cell, Interval):
        return ""
    return "better" if cell.low > 0 else "worse" if cell.high < 0 else ""
