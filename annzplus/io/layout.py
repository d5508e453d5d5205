"""How a text table is laid out: its lines and cells, its names, and where its rows begin.

Lines are split here for a file's head, and for what Arrow's parser cannot read. Arrow knows no
comments, empty rows or padded quotes, and cannot tell the number of a line.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import dropwhile, takewhile
from statistics import mode
from typing import NamedTuple

import pyarrow as pa

from annzplus.errors import UserError
from annzplus.io.cells import NULLS, restored
from annzplus.io.fields import check_count, elements, field

# Spreadsheets write their errors, such as #N/A and #DIV/0!, with the same sign as a comment.
COMMENT = r"#(?!N/A|[A-Z/0]+[!?])"

SAMPLE_ROWS = 60
_SEPARATORS = {"tsv": "\t", "whitespace": " ", "sextractor": " "}

_NUMBER = re.compile(r"(?i)[-+\u2212]?((\d+([.,]\d+|\.)?|[.,]\d+)([ed][-+]?\d+)?|nan|inf(inity)?)")
# An empty row, a line ruled under the names, RDB's line of types, or Excel's `sep=;`.
_NO_VALUES = re.compile(r'#?[-=+|,;:"\s\x1a]*|(\d*[NS]\t)+\d*[NS]|"?sep=."?[,;]*')
# A list, because astropy would take `nd` and `UL` in a first row for units too.
_UNIT = re.compile(
    r"(?i)[\[(]?((ab|vega)? ?mag(nitudes?|\(\w+\))?|ab|[muµμn]?jy|(nano)?magg(y|ies)|nmgy"
    r"|deg(rees?)?|arc(sec|min)|km/s|pix(els?)?|counts?|erg\b.*|float\d*|double)[\])]?$"
)
_SEXTRACTOR = re.compile(r"#\s*(\d+)\s+([^\W\d]\S*)\s*(.*?)(?:\[([^\[]*)\])?$")


def lines_of(text: str, separators: str) -> list[str]:
    """The lines with their ends. Those that a quoted cell runs over are one."""
    marks = re.escape(separators)
    cell = rf'(?: *"(?:[^"]++|"")*+")?[^\r\n{marks}]*+[{marks}]?'
    line = rf'[^"\r\n]*+(?!")|[ \t]*{COMMENT}[^\r\n]*|(?:{cell})*+'
    return re.findall(rf"(?!\Z)(?:{line})(?:\r?\r?\n|\r|\Z)", text)


def is_comment(line: str) -> bool:
    """A spreadsheet puts quotes around a comment that holds its separator."""
    return bool(re.match(rf'\s*{COMMENT}|"# [^"]*"[,;\s]*$', line))


def split(line: str, separator: str) -> list[str]:
    """A line's cells without their padding. The separator " " stands for any run of blanks."""
    if separator == " ":
        line = re.sub(rf'("[^"]*")|\s{COMMENT}.*', r"\1", line) if "#" in line else line
        line = line.replace("\t", " ").strip()
    if '"' in line:
        found = _cell(separator).findall(separator + line)
        cells = [quoted.replace('""', '"') + rest for quoted, rest in found]
    else:
        cells = line.split(None if separator == " " else separator)
    check_count(len(cells) - 1)
    return [cell.strip() for cell in cells]


@cache
def _cell(separator: str) -> re.Pattern[str]:
    """As the csv module splits, whose limit on a cell's length is the whole process's."""
    return re.compile(rf'[{separator}] *+(?:"([^"]*+(?:""[^"]*+)*+)"?)?([^{separator}]*+)')


class Layout(NamedTuple):
    separator: str  # " " for any run of blanks
    fields: list[pa.Field]
    first: int  # the count of lines before the rows
    numeric: list[int]  # the columns in which the first rows have numbers
    decimal_comma: bool

    def could_be_row(self, line: str) -> bool:
        """Whether a line has the cells of a row, if a lone quote in it is taken for text."""
        cells = split(re.sub(r'"[^"]+"|"', "_", line), self.separator)
        numbers = not self.numeric or _tally(cells, self.numeric)[0] > 0
        return numbers and len(cells) == len(self.fields)

    def hides_row(self, comment: str) -> bool:
        """Whether a comment could be a row whose first cell is text that begins with #."""
        text_first = 0 not in self.numeric and re.match(r"\s*#[^\s#]", comment)
        return bool(text_first) and self.could_be_row(comment.replace("#", "_", 1))


def find(lines: list[str], kind: str | None, names: Sequence[str] | None) -> Layout:
    """The layout of a file that begins with these lines. `names` replace those that it has.

    Every line below the names and their units is a row.
    """
    filled = {number: line for number, line in enumerate(lines) if not _NO_VALUES.fullmatch(line)}
    comments = {number: line.strip() for number, line in filled.items() if is_comment(line)}
    sample = [number for number in filled if number not in comments][:SAMPLE_ROWS]
    # With no rows to go by, the last comment is all that there is.
    model = [lines[n] for n in sample] or [line.lstrip("# ") for line in comments.values()][-1:]
    if not model:
        raise UserError("it is empty.")
    separator = _SEPARATORS.get(kind or "") or _separator(model)
    width = _width([split(line, separator) for line in model])
    rows = {number: split(lines[number], separator) for number in sample}
    later = [cells for cells in list(rows.values())[len(rows) // 2 :] if len(cells) == width]
    whole = [cells for cells in rows.values() if len(cells) == width]
    # The later lines are surely rows. A column that is empty there is judged on all the lines.
    judged = [whole if all(c[at] in NULLS for c in later) else later for at in range(width)]
    numeric = [at for at in range(width) if any(_NUMBER.fullmatch(c[at]) for c in judged[at])]
    top = next((n for n, cells in rows.items() if _is_row(cells, numeric, width)), len(lines))
    comments = {number: line for number, line in comments.items() if number < top}

    fields = _sextractor(comments, width if rows else 0)
    commented = _commented(comments, separator, width)
    headers = {n: c for n, c in rows.items() if n < top and _is_header(c, numeric, width)}
    if names or fields or commented:  # then a line that resembles the rows in any cell is one
        shapes = set().union(*map(_shapes, later if numeric else ()))
        headers = {n: cells for n, cells in headers.items() if not shapes & _shapes(cells)}
    if headers and not numeric:  # where all is text, nothing tells a title from the names
        headers = dict([min(headers.items())])
    # The first line with the most names: units, codes or rows of words may follow.
    candidates = (headers or commented or {-1: []}).items()
    above, found = max(candidates, key=lambda line: (sum(map(bool, line[1][1:])), -line[0]))
    body = [number for number in rows if number > above]
    # With no line of names, a title is what has neither the width nor a number of a row.
    while above < 0 and body and len(cells := rows[body[0]]) != width:
        if _tally(cells, numeric)[0]:
            break
        found, body = cells if 2 * len(cells) > width else [], body[1:]  # too few names are refused
    units = [""] * width
    while body and _is_units(cells := rows[body[0]], numeric):
        units = [re.sub(r"^[\[(](.*).$", r"\1", c) * (c not in NULLS) for c in cells] + units
        above = body.pop(0)
    if names or headers or not fields:
        found = _fitted(list(names or found), [rows[n] for n in body], width, names is not None)
        fields = [field(name, None, unit) for name, unit in zip(found, units, strict=False)]

    numbers = "".join(cell for n in body for cell in rows[n] if _NUMBER.fullmatch(cell))
    layout = Layout(separator, fields, len(lines), numeric, "," in numbers and "." not in numbers)
    # A comment that could be a row is left for the reader of the rows to refuse.
    doubtful = [n for n, line in comments.items() if n > above and layout.hides_row(line)]
    return layout._replace(first=min([len(lines), *body, *doubtful]))


def _width(rows: list[list[str]]) -> int:
    """The commonest count of cells. In a tie, that of the later lines, which are the rows."""
    return mode(map(len, reversed(rows)))


def _separator(lines: list[str]) -> str:
    """The one that cuts the lines most evenly into the most numbers."""
    scores = {}
    for separator in "\t;|, ":
        width = _width(rows := [split(line, separator) for line in lines])
        even = [cells for cells in rows if len(cells) == width > 1]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cells in even for cell in cells)
        scores[separator] = (numbers, len(even), width if separator != " " else 0)
    blank = scores.pop(" ")
    score = scores[best := max(scores, key=scores.__getitem__)]
    # Blanks also occur inside cells, so they must win by far, or lose on neither count.
    if blank[0] > 2 * score[0] or (blank > score and blank[1] >= score[1]):
        return " "
    return best if score[1] else ","


def _tally(cells: list[str], numeric: list[int]) -> tuple[int, int]:
    """How many numbers, and how many words, a line has in the columns of numbers."""
    filled = [cells[at] for at in numeric if at < len(cells) and cells[at] not in NULLS]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in filled)
    return numbers, len(filled) - numbers


def _is_row(cells: list[str], numeric: list[int], width: int) -> bool:
    """Whether a line can be nothing but a row."""
    numbers, words = _tally(cells, numeric)
    return numbers > 0 and not words and 2 * sum(map(bool, cells)) > width <= len(cells)


def _is_units(cells: list[str], numeric: list[int]) -> bool:
    known = any(_UNIT.match(cells[at]) for at in numeric if at < len(cells))
    bracketed = all(cell in NULLS or re.fullmatch(r"[\[(].*[\])]", cell) for cell in cells)
    numbers, words = _tally(cells, numeric)
    return not numbers and (known or (bracketed and words > 0))


def _fits(cells: list[str], width: int) -> bool:
    """A trailing separator may be on the names or the rows. One name too few is refused later."""
    distinct = len(set(cells[1:]) - {""}) + 1  # pandas gives its index no name
    return len(cells) >= width - 1 and not any(cells[width:]) and 2 * distinct > width


def _is_header(cells: list[str], numeric: list[int], width: int) -> bool:
    """Some names may be numbers, such as 3.6."""
    numbers, words = _tally(cells, numeric)
    if numbers and (_NUMBER.fullmatch(cells[0]) or (words < 2 and 0 not in numeric)):
        return False
    return _fits(cells, width) and bool(words or not numeric)


def _shapes(cells: list[str]) -> set[tuple[int, str]]:
    return {(at, re.sub(r"[-+.]*\d[\d.]*", "0", cell)) for at, cell in enumerate(cells) if cell}


def _commented(comments: dict[int, str], separator: str, width: int) -> dict[int, list[str]]:
    """The last run of comments that have a word for each column."""

    def fits(line: tuple[int, list[str]]) -> bool:
        words = [cell for cell in line[1] if not _NUMBER.fullmatch(cell)]
        exact = len(line[1]) >= width or width > 4
        return exact and _fits(line[1], width) and 2 * len(words) >= width

    for way in (separator, ";", ",", " "):
        lines = [(n, split(comments[n].lstrip("# "), way)) for n in list(comments)[-1000:]]
        if run := dict(takewhile(fits, dropwhile(lambda line: not fits(line), reversed(lines)))):
            break
    return run


def _sextractor(comments: dict[int, str], width: int) -> list[pa.Field]:
    """SExtractor's columns, one to a line after its number. A jump in the numbers is a vector."""
    found = [match for line in comments.values() if (match := _SEXTRACTOR.match(line[:1000]))]
    starts = [int(match[1]) for match in found]
    if len(starts) < 2 or starts[0] != 1 or starts != sorted(set(starts)):
        return []
    check_count(starts[-1])
    ends = [*starts[1:], max(width, starts[-1]) + 1]
    return [
        field(name, None, match[4], match[3])
        for match, start, end in zip(found, starts, ends, strict=True)
        for name in ([match[2]] if end - start == 1 else elements(match[2], end - start))
    ]


def _fitted(names: list[str], body: list[list[str]], width: int, given: bool) -> list[str]:
    """A name for each cell of a row: col1, col2, ... where there is none."""
    # ANNz2 writes F:MAG_U;D:Z for the names MAG_U and Z.
    typed = [re.fullmatch(r"(?:U?[BSIL]|[FDC]):(.+)", n) for n in ";".join(names).split(";")]
    names = [found[1] for found in typed if found] if all(typed) else names
    if not names or (len(names) == width - 1 and not any(cells[-1] for cells in body)):
        names = names + [""] * (width - len(names))
    if len(names) < width or any(names[width:]):
        raise UserError(
            f"{'`columns`' if given else 'its header'} names {len(names)} columns, but its rows "
            f"have {width}. List the {width} names in order under `columns`."
        )
    names = restored(pa.array(names[:width])).to_pylist()
    return [name or f"col{at}" for at, name in enumerate(names, 1)]
