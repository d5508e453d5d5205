"""A table's cells as text, as CSV and as LaTeX."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from annzplus.evaluation.bootstrap import UNKNOWN, Interval
from annzplus.io.cells import FORMULA
from annzplus.report.blocks import Cell, Column, Table

NONE = "–"
SUBSCRIPT = re.compile(r"_\{(\w+)\}")
LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        # After a line break, these would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "σ": r"$\sigma$",
        "Δ": r"$\Delta$",
        "−": "$-$",
        "×": r"$\times$",
        "≥": r"$\geq$",
        "∞": r"$\infty$",
        "′": "$'$",
        "″": "$''$",
        "²": "$^2$",
    }
)


def number(value: float, spec: str) -> str:
    """A number for people, with a true minus sign, or a dash where there is none."""
    if math.isnan(value):
        return NONE
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    whole = "," in spec or not spec
    text = format(value, ".1e" if abs(value) >= 1e4 and not whole else spec)
    return (text if text.strip("+-0.") else text.lstrip("+-")).replace("-", "−")


def shown(cell: Cell, column: Column) -> tuple[str, str, str]:
    """A cell's text, and the two ends of its interval if it has one."""
    if isinstance(cell, str):
        return cell, "", ""
    if not isinstance(cell, Interval):
        return NONE if cell is None else number(cell, column.format), "", ""
    value, low, high = (number(one, column.format) for one in cell)
    return (NONE, "", "") if value == NONE else (value, low, high)


def _field(cell: Cell) -> Cell:
    if isinstance(cell, str):
        # A spreadsheet would run this as a formula; the quote makes it text.
        return "'" + cell if re.match(FORMULA, cell) else cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    """Rows as CSV, with numbers in full and an empty field where there is none."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_field(cell) for cell in row] for row in rows)
    return text.getvalue()


def to_csv(table: Table) -> str:
    """The table as CSV. A column of intervals becomes `name`, `name_low` and `name_high`."""
    columns: list[Sequence[Cell]] = []
    for column in table.rows[0]:
        cells = [row[column] for row in table.rows]
        if any(isinstance(cell, Interval) for cell in cells):
            names = column.name, f"{column.name}_low", f"{column.name}_high"
            spread = (
                cell if isinstance(cell, Interval) else (cell, *UNKNOWN[1:]) for cell in cells
            )
            columns.extend(zip(names, *spread, strict=True))
        else:
            columns.append([column.name, *cells])
    return csv_text(zip(*columns, strict=True))


def _latex_label(label: str) -> str:
    parts = [part.translate(LATEX) for part in SUBSCRIPT.split(label)]
    parts[1::2] = [rf"\textsubscript{{{part}}}" for part in parts[1::2]]
    return "".join(parts)


def _latex_cell(column: Column, cell: Cell) -> str:
    value, low, high = (text.translate(LATEX) for text in shown(cell, column))
    return rf"{value} {{\scriptsize({low}, {high})}}" if low else value


def to_latex(table: Table) -> str:
    """The table as a `tabular` that needs no package, with its caption in a comment."""
    text = textual(table)
    aligns = "".join("l" if column in text else "r" for column in table.rows[0])
    heading = " & ".join(_latex_label(column.heading) for column in table.rows[0])
    rows = [
        " & ".join(map(_latex_cell, row, row.values())) + r" \\" for row in table.rows[: table.most]
    ]
    lines = [
        f"% {' '.join(_latex_label(table.caption).split())}",
        rf"\begin{{tabular}}{{{aligns}}}",
    ]
    lines += [r"\hline", heading + r" \\", r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
    return "\n".join(lines)


def without_empty_columns(table: Table) -> Table:
    """The table as the page shows it, without columns such as the gains of a lone model."""
    visible = table.rows[: table.most]
    kept = [key for key in visible[0] if any(shown(row[key], key)[0] != NONE for row in visible)]
    return replace(table, rows=[{column: row[column] for column in kept} for row in table.rows])


def textual(table: Table) -> set[Column]:
    """The columns that hold text, not numbers."""
    return {column for row in table.rows for column, cell in row.items() if isinstance(cell, str)}
