"""The user's files that a config names, and the places of its results, which must not meet."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from annzplus.config.base import ConfigSection
from annzplus.config.catalogues import Catalogue, Properties
from annzplus.config.photometry import PhotometryConfig
from annzplus.config.root import Config
from annzplus.config.samples import Files
from annzplus.errors import UserError, about
from annzplus.files import protect_inputs, user_path
from annzplus.io.paths import expand
from annzplus.model.descriptions import foreign_columns
from annzplus.survey.sharding import refuse_added_columns
from annzplus.templates.filters import curve_file


def input_files(settings: Any) -> Iterator[Path]:
    """Every file that a part of the config names."""
    if isinstance(settings, Files):
        yield from files_of(*settings.path)
    if isinstance(settings, PhotometryConfig):
        yield from filter(None, map(curve_file, settings.filters.values()))
    if isinstance(settings, Properties):
        yield from filter(None, map(curve_file, settings.rest_frame))
    if isinstance(settings, Catalogue) and settings.committee:
        yield user_path(settings.committee)
    inner = vars(settings) if isinstance(settings, ConfigSection) else settings
    inner = list(inner.values()) if isinstance(inner, dict) else inner
    for part in inner if isinstance(inner, list) else ():
        yield from input_files(part)


@cache
def files_of(*paths: str) -> list[Path]:
    """Looked for once, so that all of a run sees the same files."""
    return expand(paths)


def result_folders(config: Config) -> Iterator[Path]:
    """The folder of each sample, committee and catalogue, within the output folder."""
    yield from (Path("samples", name) for name in config.samples)
    yield from (Path("models", *pair) for pair in config.pairs())
    yield from (Path("catalogues", name) for name, c in config.catalogues.items() if c.predicted)


def retired(folder: Path) -> Path:
    """Where a folder's results wait while the config does not ask for them."""
    return Path("retired", folder.name if folder.parts[0] == "catalogues" else folder)


def protect(config: Config, config_files: Sequence[Path]) -> None:
    """Refuse a run that could replace a file of the user's."""
    output = Path(config.output)
    for name, catalogue in config.catalogues.items():
        with about(f"catalogue {name!r}"):
            files_of(*catalogue.path)
            _refuse_retrained(catalogue, config)
    surveys = (Path("catalogues", work.name) for work in output.glob("shards/*"))
    folders = [*result_folders(config), *surveys]
    written: list[str | Path] = [*folders, *map(retired, folders), "shards", "targets", "logs"]
    written += ["report.html", "metrics.csv"]
    files = [*input_files(config), *config_files]
    protect_inputs(files, [*(output / name for name in written), *output.glob("tables/*.csv")])
    for pair in config.pairs():
        predictions = output.joinpath("models", *pair, "predictions.parquet")
        if predictions.exists():
            refuse_added_columns(predictions, foreign_columns)


def _refuse_retrained(catalogue: Catalogue, config: Config) -> None:
    for sample, model in config.pairs() if catalogue.committee else ():
        trained = Path(config.output, "models", sample, model, "committee.npz")
        if user_path(catalogue.committee or "").resolve() == trained.resolve():
            raise UserError(
                f"this run trains {catalogue.committee}. In place of `committee`, give "
                f"`sample: {sample}` and `model: {model}`."
            )
