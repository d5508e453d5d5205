"""The report: one page that needs no other file, and its figures and tables for a paper."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from annzplus.files import atomic_write, write_text
from annzplus.report import tables
from annzplus.report.blocks import METRICS, Figure, Table
from annzplus.report.drawing import render
from annzplus.report.markup import embedded, gathered, html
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
        return name, embedded(svg)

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


def write_report(run: Run, page: Path) -> None:
    """Write the page, and `figures/` and `tables/` beside it."""
    warnings: dict[str | None, list[str]] = {}
    sections = gathered((one for part in PARTS for one in part.sections(run)), warnings)
    page.parent.mkdir(parents=True, exist_ok=True)
    exports = Exports(page.parent)
    summaries = summary.summaries(run, warnings)
    text = html(
        "page.html",
        summaries=summaries,
        warnings=[text for texts in warnings.values() for text in texts],
        sections=sections,
        exports=exports,
        metrics=METRICS,
        catalogues=[name for name, one in run.config.catalogues.items() if one.predicted],
    )
    exports.finish()
    write_text(page, text)
