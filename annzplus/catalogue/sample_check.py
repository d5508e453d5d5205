"""Stop a training sample whose columns plainly hold something other than what the config says."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array, Arrays
from annzplus.catalogue import placeholders, units
from annzplus.catalogue.description import (
    FEWEST_ROWS,
    HIGH,
    LOW,
    LOWEST,
    MEDIAN,
    describe,
    median,
    some_rows,
)
from annzplus.catalogue.fluxes import POGSON, magnitudes
from annzplus.catalogue.measurements import Kind, Measurements
from annzplus.catalogue.photometry import Photometry
from annzplus.errors import UserError
from annzplus.io.fields import unit_of
from annzplus.io.tables import numbers, select

IF_FLUXES = "if the bands hold fluxes, set `photometry: flux`"
IF_MAGNITUDES = "if the bands hold magnitudes, set `photometry: magnitude`"
# No sample's median redshift is this high, and hardly any galaxy's magnitude this low.
HIGHEST_MEDIAN_REDSHIFT = 12.0
# An error this far above its magnitude is the magnitude itself.
SWAPPED_ERROR = 5.0
# Signal-to-noise goes as the flux to a power from 0, at an error floor, to 1, against the sky.
POWERS = (-0.25, 1.3)
# Upper limits are fainter than this share of the detections, by more than chance explains.
FAINT_RANK, SIGNIFICANCE = 0.58, 3.5


def check_sample(photometry: Photometry, table: pa.Table, redshift: str | None) -> None:
    """Raise `UserError` on the first plain fault."""
    with np.errstate(all="ignore"):
        if fault := next(_faults(photometry, some_rows(table), redshift), None):
            raise UserError(
                f"{fault}. If the columns are right as they are, set `check: false` on the sample "
                "(`check=False` in Python)."
            )


def _faults(photometry: Photometry, table: pa.Table, redshift: str | None) -> Iterator[str]:
    if redshift and (usual := median(_redshifts(table, redshift))) > HIGHEST_MEDIAN_REDSHIFT:
        yield (
            f"the column {redshift!r} (redshift) is typically {usual:.3g}, which looks like a "
            "magnitude: name the column of redshifts"
        )
    rows = photometry.measure(table)
    yield from _swapped(photometry, rows)
    yield from wrong_columns(photometry, table)
    if clause := other_kind(describe(rows), photometry):
        yield clause
    if _errors_are_no_errors(rows):
        example = next(name for name in photometry.errors if name)
        held = "inverse variances" if photometry.inverse_variance else "errors of one sigma"
        yield (
            f"{example!r} and the other error columns do not vary with brightness as {held} do: "
            "take the root of variances, and set `errors` to sigma or inverse_variance to match"
        )


def _redshifts(table: pa.Table, name: str) -> Array:
    values = numbers(select(table, [name]), name)
    return values[(values > 0) & ~placeholders.is_filler(values)]


def _swapped(photometry: Photometry, rows: Measurements) -> Iterator[str]:
    if rows.kind == "magnitude":
        swapped = (rows.error > np.abs(rows.value) + SWAPPED_ERROR).sum(axis=1) > len(rows) / 2
    else:
        # One band may well be too shallow to detect anything, but not most of them.
        known = (~np.isnan(rows.value + rows.error)).sum(axis=1)
        swapped = (np.abs(rows.value) < rows.error).sum(axis=1) > np.maximum(0.9 * known, 10)
        swapped &= swapped.sum() > len(swapped) / 2
    for band in np.flatnonzero(swapped):
        yield (
            f"the errors in {photometry.errors[band]!r} are far larger than the values in "
            f"{photometry.values[band]!r}. A band is `[value column, error column]`: swap the "
            "two, or take the root of a variance"
        )


def wrong_columns(photometry: Photometry, table: pa.Table) -> Iterator[str]:
    """A clause for each column whose own unit, or whose numbers, belie what it is said to hold."""
    table = select(table, photometry.columns())
    for name in filter(None, photometry.values):
        unit = unit_of(table, name)
        if photometry.given_kind == "flux":
            if units.is_magnitude(unit) and not photometry.unit:
                yield f"{name!r} is in {unit}: {IF_MAGNITUDES}"
        elif units.size(unit):
            yield f"{name!r} is in {unit}: {IF_FLUXES}"
        elif _no_magnitudes(numbers(table, name)):
            yield f"{name!r} has values that no magnitude has: {IF_FLUXES}"
    if not photometry.limits:
        yield from _unread_limits(photometry, table)
    yield from _wrong_dust(photometry, table)


def _unread_limits(photometry: Photometry, table: pa.Table) -> Iterator[str]:
    for value, error in zip(photometry.values, photometry.errors, strict=True):
        errors = numbers(table, error) if error else np.empty(0)
        if (errors < 0).any() and _on_faint_rows(
            photometry.given_kind, numbers(table, value), errors
        ):
            yield (
                f"{error!r} is negative on faint rows, which is how LePHARE marks an upper limit: "
                "set `limits: negative_error`"
            )
            return


def _on_faint_rows(kind: Kind, value: Array, error: Array) -> bool:
    """Whether a band's negative errors mark limits. On any other rows they are merely unusable."""
    real = (value > 0) & ~placeholders.is_filler(value)
    marked, others = real & (error < 0), real & (error > 0)
    if kind == "flux":
        # An error that is a large share of its flux needs no other rows to compare with.
        size = -error[marked]
        large = (size <= value[marked]) & (10 * size >= value[marked])
        if 2 * (large & (size != 1) & ~placeholders.is_filler(size)).sum() > len(size):
            return True
        value = -value
    if not marked.any() or not others.any():
        return False
    # By chance, half of the other rows would be brighter (Mann & Whitney 1947).
    brighter = np.searchsorted(np.sort(value[others]), value[marked]).mean() / others.sum()
    chance = np.sqrt((1 / marked.sum() + 1 / others.sum()) / 12)
    return bool(brighter > max(FAINT_RANK, 0.5 + SIGNIFICANCE * chance))


def _wrong_dust(photometry: Photometry, table: pa.Table) -> Iterator[str]:
    """Transmissions are just below 1 in all bands. Extinctions are small, or differ by factors."""
    named = zip(photometry.extinctions, photometry.dust, photometry.values, strict=True)
    holds = {name: dust.holds for name, dust, value in named if name and value}
    columns = [numbers(table, name) for name in holds]
    usual = np.array([median(column[column > 0]) for column in columns])
    if len(usual) < 2 or table.num_rows < FEWEST_ROWS or np.isnan(usual).any():
        return
    kinds, first = {*holds.values()}, next(iter(holds))
    if kinds == {"transmission"} and not 0.5 < usual.max() <= 1:
        yield (
            f"{first!r} is read as a transmission, but looks like an extinction in magnitudes: "
            "give `extinction` columns with names like A_g"
        )
    elif kinds == {"magnitudes"} and usual.min() > 0.6 and 0.9 < usual.max() <= 1:
        yield (
            f"{first!r} is read as an extinction in magnitudes, but looks like a transmission: "
            "give `extinction` columns with names like MW_TRANSMISSION_G"
        )


def _no_magnitudes(values: Array) -> bool:
    # A placeholder is one value many times over. Many such values are another quantity.
    odd = placeholders.in_magnitudes(values)
    assorted = len(np.unique(values[odd])) > 8 + 0.1 * len(values)
    return assorted or (not odd.all() and np.abs(values[~odd]).max() < 1e-3)


def other_kind(described: Arrays, photometry: Photometry) -> str | None:
    """A clause if the described magnitudes are distributed as fluxes are, or the reverse."""
    quantiles = described["magnitude"][~np.isnan(described["magnitude"][:, LOWEST])]
    low, middle, high = quantiles[:, [LOW, MEDIAN, HIGH]].T
    name = next(filter(None, photometry.values), "")
    if not len(quantiles):
        return None
    if photometry.kind == "flux":
        # Fluxes differ by factors, from galaxy to galaxy and from band to band.
        low, high = np.exp(high / -POGSON), np.exp(low / -POGSON)
        if ((low > 7) & (high < 35) & (high < 1.6 * low)).all():
            return f"{name!r} and the other bands look like magnitudes: {IF_MAGNITUDES}"
        return None
    # Most galaxies are faint, so fluxes have a long tail of large numbers, and magnitudes none.
    tailed = (high - middle > 2.5 * (middle - low)) & (high > 3 * np.abs(low))
    colours = described["colour"]
    if tailed.mean() > 0.5 or median(colours[:, HIGH] - colours[:, LOW]) > 5:
        return f"{name!r} and the other bands look like fluxes: {IF_FLUXES}"
    return None


def _errors_are_no_errors(rows: Measurements) -> bool:
    """Whether many bands' errors grow with faintness as no noise does, or deny their own noise."""
    verdicts = []
    for band, (magnitude, error) in enumerate(zip(*magnitudes(rows), strict=True)):
        known = ~np.isnan(magnitude + error)
        if known.sum() < 2 * FEWEST_ROWS:
            continue
        x, y = magnitude[known] / POGSON, np.log(error[known])
        bright, faint = x <= np.quantile(x, 1 / 3), x >= np.quantile(x, 2 / 3)
        lever = np.median(x[faint]) - np.median(x[bright])
        power = (np.median(y[faint]) - np.median(y[bright])) / lever
        doubt = 3 * 1.25 * np.hypot(y[faint].std(), y[bright].std()) / np.sqrt(faint.sum()) / lever
        odd = power + doubt < POWERS[0] or power - doubt > POWERS[1]
        if rows.kind == "flux":
            negative = (rows.value[band] / rows.error[band])[rows.value[band] < 0]
            odd |= len(np.unique(negative)) >= 10 and median(negative) < -10
        verdicts.append(odd)
    return sum(verdicts) > len(verdicts) / 3
