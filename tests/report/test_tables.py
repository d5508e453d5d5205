import csv
import io
import math

import pytest

from annzplus.evaluation.bootstrap import UNKNOWN, Interval
from annzplus.report.blocks import METRICS, Column, Table
from annzplus.report.page import Exports
from annzplus.report.sections.common import difference, listing
from annzplus.report.tables import csv_text, number, shown, to_csv, to_latex, without_empty_columns

COLUMNS = [Column("name", "Name"), METRICS["sigma_68"], Column("rows", "Rows")]
CELLS = [["[a_b] & \\input{x}", Interval(0.01234567, -0.001, 0.02), 1200], ["c", UNKNOWN, None]]
TABLE = Table("t", "Two\nlines", [dict(zip(COLUMNS, row, strict=True)) for row in CELLS])


def test_csv_has_full_numbers_and_a_column_for_each_end_of_an_interval():
    assert to_csv(TABLE).splitlines() == [
        "name,sigma_68,sigma_68_low,sigma_68_high,rows",
        "[a_b] & \\input{x},0.01234567,-0.001,0.02,1200",
        "c,,,,",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1+cmd|x", "-1 < z", "@SUM(A1)", "\t=1", " =1"])
def test_text_is_no_formula_to_a_spreadsheet(text):
    assert next(csv.reader(io.StringIO(csv_text([[text, -1.5]])))) == ["'" + text, "-1.5"]


def test_latex_escapes_names_and_sets_subscripts():
    assert to_latex(TABLE).splitlines()[:6] == [
        "% Two lines",
        r"\begin{tabular}{lrr}",
        r"\hline",
        r"Name & $\sigma$\textsubscript{68} & Rows \\",
        r"\hline",
        r"{[}a\_b{]} \& \textbackslash{}input\{x\} & 0.0123 {\scriptsize($-$0.00100, 0.0200)} "
        r"& 1,200 \\",
    ]


def test_numbers_and_phrases():
    values = (-0.04, -1.26, math.nan, -math.inf)
    assert [number(value, "+.1f") for value in values] == ["0.0", "−1.3", "–", "−∞"]
    assert difference(Interval(2, -1, 5)) == "2.0% lower (−1.0 to 5.0%)"
    assert difference(Interval(-2, -5, -1)) == "2.0% higher (1.0 to 5.0%)"
    assert [listing("abcd"[:n], 3) for n in (1, 3, 4)] == ["a", "a, b and c", "a, b and 2 more"]


def test_an_id_keeps_every_digit():
    assert shown(1237660961327743243, Column("id", "ID", ""))[0] == "1237660961327743243"


def test_the_page_drops_only_columns_with_nothing_in_them():
    assert without_empty_columns(TABLE) == TABLE
    lone = without_empty_columns(Table("t", "", TABLE.rows[1:]))
    assert lone.rows == [{COLUMNS[0]: "c"}]


def test_exports_with_like_or_unsafe_names_get_files_of_their_own(tmp_path):
    exports = Exports(tmp_path)
    for name in ("a b", "A_b", "../a", "é" * 300):
        exports.table(Table(name, "", TABLE.rows))
    stems = sorted(path.stem for path in tmp_path.glob("tables/*.csv"))
    assert stems == ["A_b-2", "_a", "a_b", "é" * 100]
