"""What happens before any job: choose the config, and check it against the user's files."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from annzplus.catalogue import sample
from annzplus.config.loading import load_yaml
from annzplus.config.root import Config
from annzplus.errors import ERROR_PREFIX, UserError, about
from annzplus.evaluation import external
from annzplus.pipeline.bundle import QUICK_START, ROOT
from annzplus.templates.filters import curve_file, load_curves
from annzplus.templates.reddening import with_coefficients


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with one line on a user's mistake, where Snakemake would print a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        raise SystemExit(1) from None


def choose(files: Sequence[Path], keys: Mapping[str, Any]) -> dict[str, Any]:
    """The user's config files with `keys` on top or, if they give no catalogue, the quick start.

    The files are read again here, because Snakemake lets a repeated key pass and misreads `1e-3`.
    """
    given: dict[str, Any] = {}
    for file in files:
        given = _merged(given, load_yaml(file))
    if not files and not keys.keys() & {"samples", "catalogues"}:
        given = load_yaml(QUICK_START)
        for example in given["samples"].values():
            if not Path(example["path"]).exists():
                example["path"] = str(ROOT / example["path"])
    return _merged(given, keys)


def _merged(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def with_reddening(config: Config) -> Config:
    """The config with its samples' coefficients of `reddening`, whose change reruns their jobs."""
    samples = {}
    for name, settings in config.samples.items():
        with about(f"sample {name!r}"):
            samples[name] = with_coefficients(settings)
    return config.model_copy(update={"samples": samples})


def check_files(config: Config) -> None:
    """Refuse a missing file or a misspelt column now, and not after hours of training."""
    for name, settings in config.samples.items():
        sample.check(name, settings)
        with about(f"sample {name!r}"):
            load_curves({b: source for b, source in settings.filters.items() if curve_file(source)})
    if config.external:
        external.check(config)


def refuse_storage(provider: str | None) -> None:
    if provider:
        raise UserError(
            f"the storage provider {provider!r} cannot be used: the jobs read and write files that "
            "Snakemake does not move. Remove --default-storage-provider, and choose an `output` on "
            "a file system that all the jobs share."
        )
