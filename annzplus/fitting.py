"""`annzplus.fit`: the workflow's stages, from a table in memory to a committee."""

import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from pydantic import TypeAdapter
from tqdm import tqdm

from annzplus.arrays import Arrays
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.photometry_check import check_table
from annzplus.catalogue.sample import from_table, left_out
from annzplus.catalogue.subsample import Unlabelled, subsample
from annzplus.config.base import explained
from annzplus.config.models import MODEL, MODEL_KEYS
from annzplus.config.recipes import DEFAULT_RECIPE, RECIPES, Recipe
from annzplus.config.samples import Files, Sample
from annzplus.config.spelling import spelt
from annzplus.errors import UserError, about, suggest
from annzplus.io.tables import to_arrow
from annzplus.model import parallel, training
from annzplus.model.committee import Committee
from annzplus.model.coverage.selection import doubts
from annzplus.model.dataset import Dataset
from annzplus.model.splits import labelled_of, unlabelled_of
from annzplus.nn.threads import one_thread
from annzplus.templates.reddening import with_coefficients

# Keys that speak of files or of the report have no meaning for a table in memory.
WORKFLOW_ONLY = {*Files.model_fields, "join", "spectroscopy", "simulated", "keep", "by", "samples"}
SAMPLE_KEYS = Sample.model_fields.keys() - WORKFLOW_ONLY
SETTINGS = SAMPLE_KEYS | {*MODEL_KEYS} - WORKFLOW_ONLY
# Work that ends sooner shows no progress bar.
QUIET_SECONDS = 5


def fit(
    table: Any,
    *,
    bands: dict[str, Any] | None = None,
    redshift: str | None = None,
    recipe: str = DEFAULT_RECIPE,
    split: str | dict[str, Any] | None = None,
    target: Any = None,
    cores: int | None = None,
    **settings: Any,
) -> Committee:
    """Train a committee on a table in memory. It gives the same numbers as the workflow.

    It warns if it leaves out rows that no cut of yours removed, and says why.

    Parameters
    ----------
    table : DataFrame, astropy Table, Arrow table or dict of arrays
        The objects to learn from. It is not changed.
    bands : dict
        For each band, `[value column, error column]`. The error is optional. Only a model on
        further `inputs` alone needs none.
    redshift : str, optional
        The column of known redshifts. With `filters` or `classify` there need be none.
    recipe : str
        `mixture` gives calibrated densities. `annz` and `annz+` are the published networks.
    split : str or dict, optional
        By default two thirds of the rows train and the rest validate. A column's name takes train,
        valid and test from that column, and leaves out the test rows. A dict is as in the config.
    target : table, optional
        The photometry of the survey to adapt to. No redshift is read from it.
    cores : int, optional
        How many members train at once. The result is the same. By default all cores are used,
        or one in a worker of joblib or multiprocessing.
    **settings
        The config's keys for a sample and a model, as listed below.

    Returns
    -------
    Committee
        The trained networks.

    Other Parameters
    ----------------
    {settings}

    Examples
    --------
    >>> bands = {band: [f"mag_{band}", f"err_{band}"] for band in "ugriz"}
    >>> annzplus.fit(galaxies, redshift="z_spec", bands=bands, seeds=[1, 2], epochs=5)
    <Committee of 2 mixture members on the bands u, g, r, i, z>
    """
    sample, model = configure(
        bands=bands or {}, redshift=redshift, recipe=recipe, split=split, **settings
    )
    splits, summary = from_table(table, sample)
    if sentence := left_out(summary):
        warnings.warn(sentence, stacklevel=2)
    labelled = labelled_of(splits, sample)
    unlabelled = unlabelled_of(splits, summary, sample)
    return train_committee(labelled, sample, model, target, cores, unlabelled)


def train_committee(
    labelled: Dataset,
    sample: Sample,
    model: Recipe,
    target: Any = None,
    cores: int | None = None,
    unlabelled: Unlabelled | None = None,
) -> Committee:
    """The workflow's stages from `label` to `combine`."""
    if cores is None:
        cores = parallel.available_cores()
    elif not isinstance(cores, Integral) or cores < 1:
        raise UserError(f"fit: `cores` is {cores!r}. Give a whole number from 1, or None for all.")
    unlabelled = unlabelled or Unlabelled(labelled.measurements.take(slice(0)), 0)
    with one_thread():
        described = training.describe_sample(labelled, unlabelled.rows)
    if target is not None:
        unlabelled = _measure_target(target, sample, described.typical)
    with one_thread(), _progress(model) as step:
        taught = None
        if sample.filters and model.templates:
            # With numba and SciPy, which take longer to import than a small network to train.
            from annzplus.model.teaching.teacher import teach

            taught = teach(labelled, unlabelled, sample)
        survey = None if target is None else unlabelled.rows
        prepared = training.prepare(labelled, model, survey, taught)
        step()
        members = parallel.train_members(prepared, model, cores, step)
        committee, _ = training.combine(
            labelled, prepared, members, described, sample=sample, settings=model, checksums={}
        )
    for sentence in [*(committee.templates or {}).get("warnings", []), *doubts(committee.notes)]:
        warnings.warn(sentence, stacklevel=3)
    return committee


def configure(split: str | dict[str, Any] | None = None, **keys: Any) -> tuple[Sample, Recipe]:
    """The arguments of `fit` as a sample's and a model's settings, checked and with defaults."""
    for key in sorted(keys.keys() - SETTINGS):
        advice = " It belongs to the workflow." if key in WORKFLOW_ONLY else suggest(key, SETTINGS)
        raise UserError(f"fit has no setting {key!r}.{advice}")
    if not isinstance(split, dict):
        split = {"ratio": [2, 1, 0]} if split is None else {"column": split}
    own = {key: keys.pop(key) for key in SAMPLE_KEYS & keys.keys()}
    with explained("fit"):
        sample = Sample.model_validate({"path": "(a table in memory)", "split": split} | own)
        model = MODEL.validate_python(keys)
    if unused := sample.unused_by([model]):
        raise UserError(f"fit: {unused}.")
    return with_coefficients(sample), model


def _measure_target(target: Any, sample: Sample, typical: Arrays) -> Unlabelled:
    photometry = Photometry.from_config(sample).trained_in(typical["units"].tolist())
    with about("the target"):
        rows = to_arrow(target, photometry.columns())
    if sample.check:
        with spelt(lambda key, _: f"a target with the sample's `{key}`"):
            check_table(typical, photometry, rows, "the target")
    found = photometry.measure(rows)
    return Unlabelled(subsample([found], "the target"), int(found.usable.sum()))


class _Bar(tqdm):  # type: ignore[type-arg]
    """tqdm's own leaves a thread running, and its lock fixes multiprocessing's start method."""

    monitor_interval = 0


_Bar.set_lock(threading.RLock())


@contextmanager
def _progress(model: Recipe) -> Iterator[Callable[[], object]]:
    """Give a function to call after each step: the shared work, then each member."""
    shown: dict[str, Any] = {"delay": QUIET_SECONDS, "leave": False}
    if parallel.is_worker():
        shown["disable"] = True
    with _Bar(None, "Training", len(model.seeds) + 2, unit="step", **shown) as bar:
        # A step may take a minute, and the bar should not wait for its end.
        timer = threading.Timer(QUIET_SECONDS, bar.update, [0])
        timer.start()
        try:
            yield bar.update
        finally:
            timer.cancel()
            timer.join()


def _settings_text() -> Iterator[str]:
    """The entries of `fit`'s docstring for its settings, from the config's own descriptions."""
    owners: dict[type, str] = {Sample: ""}
    for kind in RECIPES.values():
        owners[kind] = " and ".join(name for name in RECIPES if RECIPES[name] is kind)
    meanings: dict[str, str] = {}
    for kind, recipes in owners.items():
        for key, schema in TypeAdapter(kind).json_schema()["properties"].items():
            if key in SETTINGS - {"bands", "redshift", "recipe", "split", "target"}:
                default = schema.get("default")
                shown = "optional" if default in (None, [], {}) else f"default {default!r}"
                yield f"{key} : {recipes and f'for {recipes}, '}{shown}"
                # A recipe that inherits a key does not inherit its description.
                meanings[key] = schema.get("description") or meanings.get(key, "")
                lines = textwrap.wrap(meanings[key], 88)
                yield from (f"    {line}" for line in lines)


fit.__doc__ = (fit.__doc__ or "").replace("{settings}", "\n    ".join(_settings_text()))
