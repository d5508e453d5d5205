"""What `annzplus run` prints when it has finished: the main metrics, and where the results are."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from annzplus.config.root import Config
from annzplus.model.committee import load
from annzplus.model.coverage.selection import doubts

MOST_ROWS = 24
FORMATS = {"sigma_rms": ".4f", "sigma_68": ".4f", "outliers": ".2f", "bias": ".4f", "crps": ".4f"}
FORMATS |= {"misclassified": ".2f", "log_loss": ".4f"}
PER_CENT = ("outliers", "misclassified")


def closing_lines(config: Config) -> Iterator[str]:
    """The config says which files to read, because the folder may hold an earlier config's too."""
    output = Path(config.output)
    surveys = [output / "catalogues" / n for n, one in config.catalogues.items() if one.predicted]
    for folder in surveys:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        outside = f"{manifest['counts']['outside']:,} of {manifest['rows']:,} rows"
        for note in (f"{outside} lie outside what the training set covers.", *manifest["notes"]):
            yield f"catalogue {folder.name!r}: {note}"
    for name in sorted(config.samples.keys() - config.variants().keys()):
        summary = json.loads((output / "samples" / name / "summary.json").read_bytes())
        if (kept := sum(summary["rows"].values())) < summary["rows_read"]:
            yield f"sample {name!r}: {kept:,} of {summary['rows_read']:,} rows were kept."
    for sample, model in config.pairs():
        if target := config.trained[model].target:
            notes = load(output / "models" / sample / model / "committee.npz").notes
            for doubt in doubts(notes):
                yield f"model {model!r} of {sample!r}, for catalogue {target!r}: {doubt}"
    if config.samples:
        with open(output / "metrics.csv", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        yield from _table(rows[:MOST_ROWS])
        if rows[MOST_ROWS:]:
            yield f"... and {len(rows) - MOST_ROWS} more in {output / 'metrics.csv'}"
    for folder in surveys:
        yield f"Redshifts: {folder}"
        if config.catalogues[folder.name].bins is not None:
            yield f"n(z): {folder / 'nz.csv'}, and nz.sacc.fits beside it"
        yield f"Report on {folder.name}: {folder / 'report.html'}"
    if config.samples:
        yield f"Report: {output / 'report.html'}"


def _table(rows: list[dict[str, str]]) -> list[str]:
    """The metrics that some model has. A sample may have no redshifts, or no classes."""
    shown = [name for name in FORMATS if any(row.get(name) for row in rows)]
    if not shown:
        return []
    cells = [["sample", "model", *(name + " %" * (name in PER_CENT) for name in shown)]]
    for row in rows:
        numbers = [format(float(row[n]), FORMATS[n]) if row.get(n) else "-" for n in shown]
        cells.append([row["sample"], row["model"], *numbers])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    specs = [f"{'<' if index < 2 else '>'}{width}" for index, width in enumerate(widths)]
    return ["  ".join(map(format, row, specs)) for row in cells] + [""]
