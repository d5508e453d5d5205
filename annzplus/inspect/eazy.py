"""EAZY's layout: columns F12 and E12 are a flux and its error in filter 12 of FILTER.RES.

A translate file gives other columns those names.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from annzplus.inspect.bands import Band, Family
from annzplus.inspect.names import reading
from annzplus.inspect.profile import Profile
from annzplus.inspect.surveys import Survey


def is_translation(path: str) -> bool:
    return "translate" in Path(path).name.split(".")[1:]


def translation(catalogue: Path, named: Sequence[Path]) -> tuple[dict[str, str], list[Path]]:
    """Each column's name in EAZY, and the folders in which to look for EAZY's other files."""
    beside = (f"{catalogue.stem}.translate", f"{catalogue.name}.translate", "zphot.translate")
    found = [*named, *filter(Path.is_file, map(catalogue.with_name, beside))][:1]
    names = {line[0]: line[1] for file in found for line in _lines(file)}
    return names, [file.parent for file in (*found, catalogue)]


def family(columns: list[Profile], names: dict[str, str], folders: list[Path]) -> Family | None:
    """The bands, if two or more have a flux and an error under EAZY's names."""
    coded = {names.get(column.name, column.name): column for column in columns}
    numbers = [code[1:] for code in coded if re.fullmatch(r"F\d+", code)]
    numbers = [n for n in numbers if f"E{n}" in coded and coded[f"F{n}"].holds_numbers]
    if len(numbers) < 2:
        return None
    files = [f for folder in folders for f in sorted(folder.glob("FILTER.RES*"))]
    curves = next((str(file) for file in files if file.suffix != ".info"), "")
    titles = [reading(coded[f"F{n}"].name).band for n in numbers]
    bands = []
    for n, title in zip(numbers, titles, strict=True):
        name = title if title[:1].isalpha() and titles.count(title) == 1 else f"f{n}"
        bands.append(Band(name, coded[f"F{n}"], coded[f"E{n}"], None, curves, int(n)))
    files = [folder / "zphot.param" for folder in folders]
    stated = (line for file in files if file.is_file() for line in _lines(file))
    zero_points = (v for k, v, *_ in stated if k == "PRIOR_ABZP" and re.fullmatch(r"\d+\.?\d*", v))
    survey = Survey(
        "EAZY",
        curves={},
        columns=(),
        unit=next(map(float, zero_points), None),
        ids=tuple(name for name, code in names.items() if code == "id"),
        note="" if curves else "For the curves, put EAZY's FILTER.RES beside it and inspect again.",
    )
    return Family("flux", "", bands, survey)


def _lines(file: Path) -> list[list[str]]:
    """The words of each line that has two or more."""
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    words = (line.partition("#")[0].replace(",", " ").split() for line in lines)
    return [line for line in words if len(line) > 1]
