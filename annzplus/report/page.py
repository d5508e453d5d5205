"""The report: one page that needs no other file, and its figures and tables for a paper."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import annzplus
from annzplus.evaluation.bootstrap import Interval
from annzplus.files import atomic_write, write_text
from annzplus.report import tables
from annzplus.report.blocks import METRICS, Block, Cell, Figure, Section, Table, Warn
from annzplus.report.drawing import render
from annzplus.report.results import Run
from annzplus.report.sections import comparisons, definitions, sample, shift, summary, tomography

# What follows the summary, in order.
PARTS = (sample, shift, tomography, comparisons, definitions)
# Lists what the last report wrote, so that the next removes those files and none of the user's.
LEDGER = ".report-files"


@dataclass
class Exports:
    """Writes figures and tables beside the page, each under a name that is safe and its own."""

    folder: Path
    written: list[str] = field(default_factory=list)

    def _claim(self, kind: str, block: Figure | Table, *suffixes: str) -> list[str]:
        wanted = re.sub(r"[^\w+-]+", "_", block.name).encode()[:200].decode(errors="ignore")
        stem, copy = f"{kind}/{wanted}", 1
        while (stem + suffixes[0]).casefold() in map(str.casefold, self.written):
            stem = f"{kind}/{wanted}-{(copy := copy + 1)}"
        names = [stem + suffix for suffix in suffixes]
        self.written += names
        with open(self.folder / LEDGER, "a", encoding="utf-8") as ledger:
            ledger.writelines(f"{name}\n" for name in names)
        return names

    def figure(self, figure: Figure) -> tuple[str, str]:
        """Write the PDF. Gives its path, and the image for the page."""
        (name,) = self._claim("figures", figure, ".pdf")
        svg, pdf = render(figure)
        with atomic_write(self.folder / name) as temporary:
            temporary.write_bytes(pdf)
        return name, "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    def table(self, table: Table) -> list[str]:
        """Write the CSV and the LaTeX, and give their paths."""
        names = self._claim("tables", table, ".csv", ".tex")
        for name, text in zip(names, (tables.to_csv, tables.to_latex), strict=True):
            write_text(self.folder / name, text(table))
        return names

    def finish(self) -> None:
        """Remove what an earlier report left."""
        ledger = self.folder / LEDGER
        earlier = set(ledger.read_text(encoding="utf-8").splitlines() if ledger.exists() else ())
        for path in [*self.folder.glob("figures/*"), *self.folder.glob("tables/*")]:
            if (name := f"{path.parent.name}/{path.name}") in earlier and name not in self.written:
                # Where case is ignored, an old name can be a new file's.
                twins = (self.folder / new for new in self.written if new.lower() == name.lower())
                if not any(map(path.samefile, twins)):
                    path.unlink()
        write_text(ledger, "".join(f"{name}\n" for name in self.written))


def _gathered(
    blocks: Iterable[Block], warnings: dict[str | None, list[str]], sample: str | None = None
) -> list[Block]:
    """The blocks that have something to show in place. The warnings go to their sample's list."""
    kept: list[Block] = []
    for block in blocks:
        match block:
            case Section(title, inner, own):
                if shown := _gathered(inner, warnings, own or sample):
                    kept.append(Section(title, shown))
            case Warn(text):
                warnings.setdefault(sample, []).append(text)
            case Table(rows=[]) | Figure(panels=[]):
                pass
            case _:
                kept.append(block)
    return kept


def _typeset(text: str) -> Markup:
    text = re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup(tables.SUBSCRIPT.sub(r"<sub>\1</sub>", text))


def _verdict(cell: Cell) -> str:
    if not isinstance(cell, Interval):
        return ""
    return "better" if cell.low > 0 else "worse" if cell.high < 0 else ""


def write_report(run: Run, page: Path) -> None:
    """Write the page, and `figures/` and `tables/` beside it."""
    warnings: dict[str | None, list[str]] = {}
    sections = _gathered((one for part in PARTS for one in part.sections(run)), warnings)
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
    page.parent.mkdir(parents=True, exist_ok=True)
    exports = Exports(page.parent)
    summaries = summary.summaries(run, warnings)
    html = environment.get_template("page.html").render(
        summaries=summaries,
        warnings=[text for texts in warnings.values() for text in texts],
        sections=sections,
        exports=exports,
        metrics=METRICS,
        version=annzplus.__version__,
    )
    exports.finish()
    write_text(page, html)
