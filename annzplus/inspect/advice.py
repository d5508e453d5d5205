"""What `annzplus inspect` prints: a config, under comments that describe the catalogues."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.sides import NAMES as SPLITS
from annzplus.inspect import labels, names
from annzplus.inspect.catalogues import Inspected, where
from annzplus.inspect.photometry_keys import photometry
from annzplus.inspect.profile import Profile
from annzplus.inspect.recognition import finder
from annzplus.inspect.restating import as_trained, restated
from annzplus.inspect.yaml_text import commented_table, listed, number, quoted
from annzplus.model.committee import Committee

# With fewer known redshifts, the test split's third is sorely missed.
FEW_REDSHIFTS = 1000
MOST_FLAG_VALUES = 12


def describe(found: Inspected) -> Iterator[str]:
    """The catalogue's columns, as comments."""
    rows, seen, columns = found.rows, found.seen, found.columns
    part = f" The figures are those of the first {seen:,} rows." if seen < rows else ""
    yield f"# {quoted(where(found.paths))}: {rows:,} rows, {len(columns):,} columns.{part}"
    yield "#"
    table = [("column", "type", "unit", "missing", "values", "suspected placeholders")]
    for column in columns:
        values = ", ".join(quoted(word[:20]) for word in list(column.words)[:3])
        if column.low is not None:
            values = f"{number(column.low)} to {number(column.high)}"
        suspects = ", ".join(f"{number(v)} ({n:,} rows)" for v, n in column.suspects.items())
        name, unit = quoted(column.name), column.unit and quoted(column.unit[:24])
        table.append((name, column.type[:24], unit, f"{column.missing:,}", values, suspects))
    yield from commented_table(table)


def config(found: list[Inspected], options: Mapping[str, Any]) -> Iterator[str]:
    """A config with one sample. A key that cannot be decided says so, and stops a run."""
    sample = max(found, key=lambda one: (bool(one.family), bool(one.redshifts)))
    others = [one for one in found if one is not sample]
    spectra = [one for one in others if one.redshifts and not one.family]
    surveys = [sample] * bool(sample.family and (spectra or sample.share_known < 0.5))
    surveys += [one for one in others if one.family]
    entry = partial(_entry, _titles(found), options)
    known = list(_own_redshifts(sample))
    if spectra:
        known = ["spectroscopy:    # where two disagree, the earlier wins"]
        for one in spectra + [sample] * bool(sample.redshifts):
            known += entry(one, _spectra(one, sample))
    yield "samples:"
    yield from entry(sample, _sample(sample, known))
    yield from ("models:", "  best: {recipe: mixture}")
    if surveys:
        yield "catalogues:    # every row of these gets a redshift"
    for one in surveys:
        assert sample.family
        yield from entry(
            one, _survey(one, as_trained(sample.family), sample.id.name if sample.id else None)
        )
    for one in others:
        if one not in spectra and one not in surveys:
            yield f"# Left out (no bands or redshifts were found): {quoted(where(one.paths))}"


def applying(
    path: str, committee: Committee, found: list[Inspected], options: Mapping[str, Any]
) -> Iterator[str]:
    """A config that applies a committee to each catalogue."""
    titles = _titles(found)
    yield "catalogues:"
    for one in found:
        keys = list(_survey(one, committee.photometry, committee.id))
        if one.redshifts and one.redshifts[0].name != committee.redshift:
            keys += [_redshift(one.redshifts)] * committee.has_redshifts
        yield from _entry(titles, options, one, [f"committee: {quoted(path)}", *keys])


def _entry(
    titles: Mapping[Inspected, str],
    options: Mapping[str, Any],
    one: Inspected,
    lines: Iterable[str],
) -> Iterator[str]:
    path = quoted(one.paths[0]) if len(one.paths) == 1 else listed(one.paths)
    keys = [f"{key}: {json.dumps(given)}" for key, given in options.items() if given is not None]
    yield f"  {titles[one]}:"
    yield from (f"    {line}" for line in (f"path: {path}", *keys, *lines))


def _titles(found: list[Inspected]) -> dict[Inspected, str]:
    """A name for each catalogue, from that of its first file."""
    titles: dict[Inspected, str] = {}
    for one in found:
        words = re.findall(r"[A-Za-z0-9]+", Path(one.paths[0]).name.split(".")[0])
        title = "_".join(words)[:60] or "sample"
        while title.lower() in map(str.lower, titles.values()):
            title += f"_{len(titles) + 1}"
        titles[one] = title
    return {one: quoted(title) for one, title in titles.items()}


def _sample(sample: Inspected, known: list[str]) -> Iterator[str]:
    if survey := sample.survey:
        yield f"# The columns are those of {survey.name}. {survey.note}".rstrip()
    if found := sample.id:
        yield f"id: {quoted(found.name)}"
    elif survey and (local := finder(sample.columns)(survey.local_id)):
        yield f"# {quoted(local.name)} repeats across the survey, so the ID is the row number."
    if position := sample.position:
        yield f"position: {listed(position)}"
    yield from known
    yield from _classes(labels.classes(sample.columns), sample.redshifts[:1])
    if sample.family:
        yield from photometry(sample.family)
        if not sample.survey and not any(band.extinction for band in sample.family.bands):
            named = (c for c in sample.columns if names.REDDENING.fullmatch(names.letters(c.name)))
            for column in list(named)[:1]:
                yield f"# reddening: {quoted(column.name)}    # unless the bands are corrected"
    else:
        yield "bands:       # UNDECIDED: list each band as `name: [value column, error column]`"
        if sample.redshifts:
            yield "# If they are in another file, name both: annzplus inspect PHOTOMETRY SPECTRA"
    for column in sample.columns:
        if set(SPLITS[:2]) <= set(column.words) <= set(SPLITS):
            yield f"split: {{column: {quoted(column.name)}}}"
            break
    else:
        if 0 < sample.share_known * sample.rows < FEW_REDSHIFTS:
            yield "# split: {ratio: [1, 1, 0]}    # to train on all of these few redshifts"
    for reason, unused in sample.left_out.items():
        more = f" and {len(unused) - 8} more" * (len(unused) > 8)
        yield f"# Left out ({reason}): {', '.join(map(quoted, unused[:8]))}{more}"


def _own_redshifts(sample: Inspected) -> Iterator[str]:
    if not sample.redshifts and sample.family and any(as_trained(sample.family).filters):
        yield "# No redshifts were found, so templates alone teach. Name any spectra that you have."
    else:
        yield _redshift(sample.redshifts)
    if sample.redshifts and (flag := labels.quality(sample.columns)):
        if names.WARNING.fullmatch(flag.name.lower()):
            # Rows with no spectrum stay, for the templates' prior.
            unobserved = f"missing({flag.name}) or " * bool(flag.missing)
            yield f"cuts: [{unobserved}{flag.name} == 0]"
        else:
            yield f"# Keep only secure redshifts, with `cuts`. {_values(flag)}"


def _spectra(spectra: Inspected, sample: Inspected) -> Iterator[str]:
    """An entry of `spectroscopy`. Two files' IDs are taken to be alike only if their names are."""
    yield _redshift(spectra.redshifts)
    ours, theirs = spectra.id, sample.id
    if (position := spectra.position) and sample.position:
        yield f"position: {listed(position)}"
    elif ours and theirs and names.letters(ours.name) == names.letters(theirs.name):
        yield f"id: {quoted(ours.name)}"
    else:
        yield "id:    # UNDECIDED: its column of the sample's IDs, or give both a `position`"
    if flag := labels.quality(spectra.columns):
        if names.WARNING.fullmatch(flag.name.lower()):
            yield f"cuts: [{flag.name} == 0]"
        else:
            # Left empty, it would run and learn from every failed redshift.
            cut = listed([f"{flag.name} >= UNDECIDED"])
            yield f"cuts: {cut}    # keep the secure redshifts. {_values(flag)}"
    for column in labels.classes(spectra.columns)[:1]:
        yield f"# classify: {quoted(column.name)}    # to learn these classes too"


def _values(flag: Profile) -> str:
    """A quality flag's values. What they mean differs from survey to survey."""
    values = [number(one) for one in np.unique(flag.values[np.isfinite(flag.values)]).tolist()]
    values = values or [quoted(word[:20]) for word in sorted(flag.words)]
    if len(values) > MOST_FLAG_VALUES:
        return f"{quoted(flag.name)} runs from {values[0]} to {values[-1]}"
    return f"{quoted(flag.name)} has {', '.join(values)}"


def _survey(survey: Inspected, trained: Photometry, id: str | None) -> Iterator[str]:
    """An entry of `catalogues`, which restates what differs from the training sample."""
    if survey.id and survey.id.name != id:
        yield f"id: {quoted(survey.id.name)}"
    yield from restated(survey, trained)
    if position := survey.position:
        yield f"keep: {listed(position)}"
    if re.search(r"\.fits?(\.|$)", survey.paths[0].lower()):
        yield "parts: fits"


def _redshift(found: list[Profile]) -> str:
    if not found:
        return "redshift:    # UNDECIDED: name its column, or give `spectroscopy` or `filters`"
    others = f"    # or {', '.join(quoted(c.name) for c in found[1:])}" if found[1:] else ""
    return f"redshift: {quoted(found[0].name)}{others}"


def _classes(found: list[Profile], redshifts: list[Profile]) -> Iterator[str]:
    share = labels.share_near_zero(redshifts[0]) if redshifts else 0
    if share > 0.01:
        yield f"# {share:.0%} of the redshifts are near 0, as those of stars are."
        if not found:
            yield "# Set `classify` to a column of classes, or cut the stars."
    for column in found[:1]:
        name, galaxy = quoted(column.name), labels.word_for(column, "galaxy")
        if labels.word_for(column, "star") and len(column.words) > 1:
            yield f"classify: {name}    # without it, every object is taken for a galaxy"
        else:
            yield f"# classify: {name}    # to learn these classes too"
        if galaxy and column.name.isidentifier() and galaxy.isalpha():
            yield f"""# cuts: ["{column.name} == '{galaxy}'"]    # or this, for galaxies only"""
