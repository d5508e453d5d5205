"""What `annzplus run` prints when it has finished: the main metrics, and where the results are."""

import csv
from pathlib import Path

MOST_ROWS = 24
FORMATS = {"sigma_rms": ".4f", "sigma_68": ".4f", "outliers": ".2f", "bias": ".4f", "crps": ".4f"}


def closing_lines(output: Path, catalogues: list[str]) -> list[str]:
    lines = []
    if (metrics := output / "metrics.csv").is_file():
        with metrics.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        lines += _table(rows[:MOST_ROWS]) if rows else []
        if rows[MOST_ROWS:]:
            lines.append(f"... and {len(rows) - MOST_ROWS} more in {metrics}")
    lines += [f"Redshifts: {output / 'catalogues' / name}" for name in catalogues]
    if (report := output / "report.html").is_file():
        lines.append(f"Report: {report}")
    return lines


def _table(rows: list[dict[str, str]]) -> list[str]:
    cells = [["sample", "model", *(n.replace("outliers", "outliers %") for n in FORMATS)]]
    for row in rows:
        numbers = [format(float(row[name] or "nan"), spec) for name, spec in FORMATS.items()]
        cells.append([row["sample"], row["model"], *numbers])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    specs = [f"{'<' if index < 2 else '>'}{width}" for index, width in enumerate(widths)]
    return ["  ".join(map(format, row, specs)) for row in cells] + [""]
