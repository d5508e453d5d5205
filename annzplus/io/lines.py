"""Text as lines and cells, in Python: for a file's head, and for what Arrow's parser cannot read.

Arrow knows no comments, empty rows or padded quotes, and cannot tell the number of a line.
"""

import csv
import re

from annzplus.io.fields import check_count
from annzplus.io.streams import MAX_LINE

# Spreadsheets write their errors, such as #N/A and #DIV/0!, with the same sign as a comment.
COMMENT = r"#(?!N/A|[A-Z/0]+[!?])"

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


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
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    check_count(len(cells) - 1)
    return [cell.strip() for cell in cells]
