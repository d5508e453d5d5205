"""Names and numbers as YAML reads them back."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np


def quoted(text: str) -> str:
    """Text as YAML reads it back, and on one line with no control codes."""
    plain = re.fullmatch(r"[A-Za-z_/][\w./+-]*", text, re.ASCII)
    if plain and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def number(value: float) -> str:
    special = {"nan": ".nan", "inf": ".inf", "-inf": "-.inf"}
    return str(value) if isinstance(value, int) else special.get(str(value), f"{value:.7g}")


def _exact(value: float) -> str:
    """A placeholder with as many digits as it takes to match."""
    short = number(value)
    return repr(value) if np.isfinite(value) and float(short) != value else short


def listed(items: Sequence[Any]) -> str:
    return f"[{', '.join(quoted(i) if isinstance(i, str) else _exact(i) for i in items)}]"


def commented_table(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(max(map(len, cells)), 44) for cells in zip(*table, strict=True)]
    return [("# " + "  ".join(map(str.ljust, cells, widths))).rstrip() for cells in table]
