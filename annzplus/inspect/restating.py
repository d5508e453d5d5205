"""The keys that tell a committee where a catalogue has its bands, and what they hold."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import yaml

from annzplus.catalogue import units
from annzplus.catalogue.photometry import Photometry
from annzplus.inspect import photometry_keys
from annzplus.inspect.bands import Band, Family
from annzplus.inspect.catalogues import Inspected
from annzplus.inspect.names import reading
from annzplus.inspect.pairs import like_magnitudes
from annzplus.inspect.yaml_text import listed, quoted
from annzplus.templates.filters import known_name, load_curves
from annzplus.templates.reddening import coefficient


def restated(found: Inspected, trained: Photometry) -> Iterator[str]:
    """Only what differs from the training sample."""
    same, matched = _same_columns(found, trained), _matched(found.family, trained)
    columns = {column.name for column in found.columns}
    if found.family and len(matched) > len(same):
        family = replace(found.family, bands=[b._replace(name=n) for n, b in matched.items()])
        yield from _meaning(family, trained)
        yield from _bands(family, found, trained)
        yield from _dust(family, trained)
    elif trained.bands:
        # The columns are the training sample's, and so is what they mean.
        family = Family(trained.kind, "", list(same.values()))
        yield from _bands(family, found, trained)
        needed = {c for b, c in zip(trained.bands, trained.extinctions, strict=True) if b in same}
        if needed - {None} - columns:
            dusty = [b._replace(name=n) for n, b in matched.items() if n in same]
            yield from _dust(replace(found.family or family, bands=dusty), trained)
    if {*trained.inputs} - columns:
        named = [name if name in columns else "UNDECIDED" for name in trained.inputs]
        yield f"inputs: {listed(named)}    # its columns of {listed(trained.inputs)}"


def _same_columns(found: Inspected, trained: Photometry) -> dict[str, Band]:
    columns = {column.name: column for column in found.columns}
    family = found.family
    # An error that has another name will do, if it is of the same kind.
    alike = family.bands if family and family.inverse_variance == trained.inverse_variance else []
    paired = {band.value: band.error for band in alike}
    curves = {band.value: band.curve for band in family.bands} if family else {}
    same = {}
    for band, value, error in zip(trained.bands, trained.values, trained.errors, strict=True):
        column = columns.get(value)
        # The sample's band z may be this catalogue's redshift.
        if column and (column not in found.redshifts or like_magnitudes(column)):
            sigma = columns.get(error) or paired.get(column) if error else None
            same[band] = Band(band, column, sigma, None, curves.get(column, ""))
    return same


def _matched(family: Family | None, trained: Photometry) -> dict[str, Band]:
    """The catalogue's band for each of the committee's: by curve, by name, or by filter."""
    matched: dict[str, Band] = {}
    curves = _curves(trained)
    for clue in range(3):
        for name, value in zip(trained.bands, trained.values, strict=True):
            filters = reading(name).filters or reading(value).filters or [name]
            wanted = (curves.get(name), name.lower(), filters[0])[clue]
            free = [
                band for band in (family.bands if family else ()) if band not in matched.values()
            ]
            alike = [b for b in free if (b.curve, b.name.lower(), b.filter)[clue] == wanted]
            if name not in matched and len(alike) == 1:
                matched[name] = alike[0]
    return {name: matched[name] for name in trained.bands if name in matched}


def _curves(trained: Photometry) -> Mapping[str, str]:
    """The committee's curves that have a name. Its files are not at hand."""
    given = zip(trained.bands, trained.filters, strict=False)
    return {band: name for band, c in given if isinstance(c, str) and (name := known_name(c))}


def _meaning(family: Family, trained: Photometry) -> Iterator[str]:
    yield f"photometry: {family.kind}"
    calibrated = trained.kind == "magnitude" or any(trained.trained_units or ())
    if not calibrated and family.kind == "magnitude":
        yield "unit: UNDECIDED    # that of the training sample's fluxes, which was not stated"
    elif not calibrated:
        yield "# The training sample's fluxes had no stated unit. These must be in the same one."
    elif family.kind == "flux":
        known, line = photometry_keys.unit(family)
        yield line if known else "unit: UNDECIDED    # such as uJy or nanomaggy, or `zero_point`"
    if (family.inverse_variance or trained.inverse_variance) and any(b.error for b in family.bands):
        yield f"errors: {'inverse_variance' if family.inverse_variance else 'sigma'}"
    if family.kind == "magnitude":
        unnamed = [b.name for b in family.bands if not b.curve and b.name in trained.vega]
        if {*(vega := photometry_keys.vega(family) + unnamed)} != {*trained.vega}:
            yield f"vega: {listed(vega)}    # the other bands are AB"
    yield from photometry_keys.gaps(family)


def _bands(family: Family, found: Inspected, trained: Photometry) -> Iterator[str]:
    present, curves = {band.name: band for band in family.bands}, _curves(trained)
    used = {band.value for band in family.bands}
    spare = [b for b in (found.family.bands if found.family else ()) if b.value not in used]
    lines = []
    for name, *before in zip(trained.bands, trained.values, trained.errors, strict=True):
        if band := present.get(name):
            columns = [column.name for column in (band.value, band.error) if column]
            line = f"  {quoted(name)}: {listed(columns)}"
            if differs := band.curve and curves.get(name, band.curve) != band.curve:
                line += f"    # {quoted(band.curve)}, where the committee learnt {curves[name]}"
            if differs or columns != [column for column in before if column]:
                lines.append(line)
        elif present and not any(_may_be(band, name) for band in spare):
            lines.append(f"  {quoted(name)}: null    # no column was found for this band")
        else:
            lines.append(f"  {quoted(name)}: [UNDECIDED]    # its value and error, or null")
    yield from ["bands:", *lines] if lines else ()


def _may_be(band: Band, name: str) -> bool:
    """Whether a catalogue's band could be the committee's: unless they name different filters."""
    ours, theirs = (
        reading(name).filters,
        reading(band.value.name).filters or reading(band.name).filters,
    )
    return not ours or not theirs or ours[0] == theirs[0]


def _dust(family: Family, trained: Photometry) -> Iterator[str]:
    if not family.reddening or not family.bands:
        bare = not any(band.extinction for band in family.bands)
        if bare and any(trained.extinctions):
            yield "extinction: {}    # it has no such columns: check that its bands are corrected"
        elif not bare:
            yield from photometry_keys.dust(family)
            before = dict(zip(trained.bands, trained.extinctions, strict=True))
            lost = [b.name for b in family.bands if before[b.name] and not b.extinction]
            yield from (f"  {quoted(name)}: null" for name in lost)
        return
    stored = {b for b, d in zip(trained.bands, trained.dust, strict=True) if d.coefficient}
    curves = load_curves(
        {band.name: band.curve for band in family.bands if band.name not in stored}
    )
    given = ", ".join(f"{quoted(band)}: {coefficient(curve):.3f}" for band, curve in curves.items())
    column = quoted(family.reddening.name)
    column = f"{{column: {column}, coefficients: {{{given}}}}}" if given else column
    yield f"reddening: {column}{photometry_keys.UNLESS_CORRECTED}"


def as_trained(family: Family) -> Photometry:
    """What a committee will keep of the photometry that `inspect` gives its sample."""
    keys = yaml.safe_load("\n".join(photometry_keys.photometry(family)))
    keys["reddening"] = family.reddening and {"column": family.reddening.name}
    photometry = Photometry.from_dict(keys)
    stated = [photometry.unit or band.value.unit for band in family.bands]
    return photometry.trained_in([unit if units.size(unit) else "" for unit in stated])
