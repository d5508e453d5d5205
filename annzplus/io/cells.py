"""From the text in a table's cells to typed columns, and the refusal of IDs that lost digits."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annzplus.errors import UserError
from annzplus.io.fields import is_text

# What databases, astropy, pandas, R and spreadsheets write in place of a number.
NULLS: tuple[str, ...] = ("", "null", "NULL", "Null", "None", "NA", "N/A", "n/a", "#N/A", "<NA>")
NULLS += ("\\N", "INDEF", "-", "--", "---", "...", "\u2013", "\u2014")

# Leading zeros, or more digits than a float holds, mark an ID.
_ID = r"^[-+]?(0[0-9]+|[0-9]{16,})$"
_RESPELLINGS = {"^\u2212": "-", r"^\+": "", r"^([-0-9.]+)[dD]([-+]?[0-9]+)$": r"\1e\2"}
# What a spreadsheet would run. After a sign that takes a name or an operator, which -01A lacks.
FORMULA = r"'*(?s:[\t\r]|\s*[=@]|\s*[-+](.*[^-+\w.: ]|(.*[-+])? *[A-Za-z]))"

# A spreadsheet shows 12 digits or more as 1.23765E+18, and a float holds no more than 16.
_ROUNDED = r"^'?\d(([.,]\d{1,10})?[eE]\+1[1-5]|([.,]\d+)?[eE]\+(1[6-9]|2\d))$|^\d{17,}[.,]0+$"
_FEWEST_ROWS = 5


def defused(text: Any) -> Any:
    """Text that a spreadsheet shows and does not run, behind an apostrophe."""
    return pc.replace_substring_regex(text, f"^({FORMULA})", r"'\1")


def restored(text: Any) -> Any:
    """Text as it was before it was defused."""
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"^'({FORMULA})", r"\1")


def blanked(column: Any, nulls: tuple[str, ...] = NULLS) -> Any:
    """Text without the spaces around it, and null where it stands for no value."""
    column = pc.utf8_trim_whitespace(column)
    absent = pc.is_in(column, pa.array(nulls))
    return pc.if_else(absent, pa.scalar(None, column.type), column)


def _cast(column: Any, kind: pa.DataType) -> Any:
    try:
        # A failing cast is slow, so let the first rows speak first.
        column.slice(0, 64).cast(kind)
        return column.cast(kind)
    except pa.ArrowInvalid:
        return None


def to_numbers(column: Any, kind: pa.DataType, decimal_comma: bool = False) -> Any:
    """Text as numbers, in any usual spelling, or None if a value is no number."""
    if (numbers := _cast(column, kind)) is not None:
        return numbers
    column = pc.replace_substring(column, ",", ".") if decimal_comma else column
    for pattern, replacement in _RESPELLINGS.items():
        column = pc.replace_substring_regex(column, pattern, replacement)
    return _cast(column, kind)


def to_integers(column: Any, kind: pa.DataType, nulls: tuple[str, ...] = NULLS) -> Any:
    """Text as integers, or None unless each would be written back as the same text."""
    if (integers := _cast(column, kind)) is None:
        column = blanked(column, nulls)
        integers = _cast(column, kind)
    if integers is None:
        return None
    # Arrow also accepts 007, -0 and 0x1F.
    padded = pc.and_(pc.starts_with(column, "0"), pc.greater(pc.binary_length(column), 1))
    return None if pc.any(pc.or_(padded, pc.starts_with(column, "-0"))).as_py() else integers


def narrowest(column: Any, decimal_comma: bool = False, is_id: bool = False) -> Any:
    """Text as int64, uint64, float64 or booleans, whichever first loses nothing; else as text.

    IDs become integers or stay text.
    """
    cells = blanked(column, ("",) if is_id else NULLS)
    if cells.null_count == len(cells) and not is_id:
        return pa.nulls(len(cells), pa.float64())
    for kind in (pa.int64(), pa.uint64()):
        if (integers := to_integers(cells, kind, ("",))) is not None:
            return integers
    if not is_id and (floats := to_numbers(cells, pa.float64(), decimal_comma)) is not None:
        whole = pc.match_substring_regex(cells.filter(pc.is_finite(floats)), r"^[-+]?[0-9]+$")
        if not (pc.all(whole).as_py() and pc.any(pc.match_substring_regex(cells, _ID)).as_py()):
            return floats
    if not is_id and pc.all(pc.match_substring_regex(cells, "(?i)^(true|false)$")).as_py():
        return cells.cast(pa.bool_())
    return blanked(column, ("",))


def as_kind(
    column: Any, kind: pa.DataType, decimal_comma: bool = False, is_id: bool = False
) -> Any:
    """Text as one type, or None if a value does not fit it."""
    if kind == pa.string():
        return restored(blanked(column, ("",)))
    if pa.types.is_integer(kind):
        return to_integers(column, kind, ("",) if is_id else NULLS)
    return to_numbers(blanked(column), kind, decimal_comma)


def first_invalid(column: Any, kind: pa.DataType, decimal_comma: bool = False) -> str:
    """The first value that does not fit a type, found by halving."""
    while len(column) > 1:
        half = column.slice(0, len(column) // 2)
        column = half if as_kind(half, kind, decimal_comma) is None else column.slice(len(half))
    return str(column[0].as_py()).strip()


def refusal(name: str, value: str, kind: pa.DataType, line: int | None = None) -> UserError:
    place = f" on line {line:,}" if line else ""
    needed = "a whole number" if pa.types.is_integer(kind) else "a number"
    advice = "Correct it, or leave the cell empty."
    if re.fullmatch(r"[-+\d.]+[,\s][\d.,\s]+", value):
        advice = "Save the file with one decimal mark, and no separator of thousands."
    return UserError(
        f"column {name!r} holds the text {value[:60]!r}{place}, where {needed} is needed. {advice}"
    )


def check_ids(column: Any, name: str) -> None:
    """Refuse IDs that a float or a spreadsheet has rounded."""
    if is_text(column.type):
        rounded = column.filter(pc.match_substring_regex(column, _ROUNDED))
    elif pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False)
        rounded = column.filter(np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1))
    else:
        return
    if len(rounded):
        raise _rounded(name, rounded[0].as_py())


def check_digits(column: Any, name: str) -> None:
    """Refuse a text file's long IDs if all end in zeros after 15 digits, as a spreadsheet's do."""
    first = column.slice(0, 1000).drop_null().cast(pa.string())
    long = first.filter(pc.match_substring_regex(first, r"^\d{17,}$"))
    if len(long) >= _FEWEST_ROWS and pc.all(pc.match_substring_regex(long, r"^\d{15}0+$")).as_py():
        raise _rounded(name, long[0].as_py())


def _rounded(name: str, example: object) -> UserError:
    return UserError(
        f"the IDs in column {name!r}, such as {example}, have lost digits in a spreadsheet or as "
        "floats. Export them again as integers or text."
    )
