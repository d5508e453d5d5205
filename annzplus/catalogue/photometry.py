"""Which columns hold the photometry, and how their numbers become measurements."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array
from annzplus.catalogue import placeholders, units
from annzplus.catalogue.extinction import Dust, Holds, deredden, dust_of, holds_by_name
from annzplus.catalogue.fluxes import converted
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED, Kind, Measurements
from annzplus.errors import UserError, suggest
from annzplus.io.fields import field, unit_of
from annzplus.io.tables import measured, numbers, select

if TYPE_CHECKING:
    from annzplus.config.catalogues import Catalogue
    from annzplus.config.photometry import PhotometryConfig

DEFAULT_UNDETECTED = {"magnitude": (99.0,), "flux": ()}
DEFAULT_UNOBSERVED = (-99.0, -9999.0, float("nan"))
LISTED_PLACEHOLDERS = 8
# An upper limit that does not give its error counts as this many sigma.
LIMIT_SIGMAS = 3
_RESTATED = ("errors", "limits", "undetected", "unobserved", "unit", "zero_point")


@dataclass(frozen=True)
class Photometry:
    """How to read a table's photometry.

    kind, vega:    of the training sample, to which the `given_kind` and `given_vega` of a table's
                   columns are converted.
    values:        a column's name for each band, or "" for one that the table lacks.
    errors, extinctions: a column's name for each band, or None.
    dust:          what each band's column in `extinctions` holds. A new name does not change it.
    limits:        whether a negative error marks its value as an upper limit.
    filters:       each band's curve as the config gives it, or None.
    unit:          of the flux columns, if the config states it. Otherwise a table's own count.
    trained_units: each band's unit in training, to which fluxes are converted; "" if unknown.
                   None before training, as a sample's files may yet give them.
    pivots, ab_offsets: for each band with a curve, its pivot wavelength in Å and what turns a Vega
                   magnitude into AB.
    """

    kind: Kind
    bands: tuple[str, ...]
    values: tuple[str, ...]
    errors: tuple[str | None, ...]
    extinctions: tuple[str | None, ...]
    dust: tuple[Dust, ...]
    inverse_variance: bool
    undetected: tuple[float, ...]
    unobserved: tuple[float, ...]
    inputs: tuple[str, ...]
    filters: tuple[str | dict[str, Any] | None, ...] = ()
    vega: tuple[str, ...] = ()
    unit: str | None = None
    trained_units: tuple[str, ...] | None = ()
    limits: bool = False
    converted_from: Kind | None = None
    given_vega: tuple[str, ...] = ()
    pivots: Mapping[str, float] = dataclasses.field(default_factory=dict)
    ab_offsets: Mapping[str, float] = dataclasses.field(default_factory=dict)

    @classmethod
    def from_config(cls, config: "PhotometryConfig") -> "Photometry":
        """A sample's photometry."""
        return replace(cls.from_dict(config.model_dump(exclude_none=True)), trained_units=None)

    @classmethod
    def from_dict(cls, config: Mapping[str, Any]) -> "Photometry":
        """From `to_dict`, or from a sample's keys, of which only `bands` is needed."""
        kind: Kind = config.get("photometry") or "magnitude"
        given_kind: Kind = config.get("given_kind") or kind
        pairs = [[c] if isinstance(c, str) else list(c or [""]) for c in config["bands"].values()]
        undetected, unobserved = config.get("undetected"), config.get("unobserved")
        # A value that the user gave one meaning does not keep the other by default.
        if undetected is None:
            undetected = _without(DEFAULT_UNDETECTED[given_kind], unobserved or ())
        if unobserved is None:
            unobserved = _without(DEFAULT_UNOBSERVED, undetected)
        zero_point = config.get("zero_point")
        dust = [dust_of(config, band) for band in config["bands"]]
        return cls(
            kind=kind,
            bands=tuple(config["bands"]),
            values=tuple(pair[0] for pair in pairs),
            errors=tuple(pair[1] if len(pair) > 1 else None for pair in pairs),
            extinctions=tuple(column for column, _ in dust),
            dust=tuple(meaning for _, meaning in dust),
            inverse_variance=config.get("errors") == "inverse_variance",
            undetected=tuple(map(float, undetected)),
            unobserved=tuple(map(float, unobserved)),
            inputs=tuple(config.get("inputs") or ()),
            filters=tuple((config.get("filters") or {}).get(b) for b in config["bands"]),
            vega=tuple(config.get("vega") or ()),
            unit=config.get("unit") if zero_point is None else units.from_zero_point(zero_point),
            trained_units=tuple(config.get("trained_units") or ()),
            limits=config.get("limits") == "negative_error",
            converted_from=None if given_kind == kind else given_kind,
            given_vega=tuple(config.get("given_vega", config.get("vega")) or ()),
            pivots=config.get("pivots", {}),
            ab_offsets=config.get("ab_offsets", {}),
        )

    def to_dict(self) -> dict[str, Any]:
        """As a committee's file holds it."""
        pairs = zip(self.bands, self.values, self.errors, strict=True)
        return {
            "photometry": self.kind,
            "bands": {band: [value, error] if error else [value] for band, value, error in pairs},
            "errors": "inverse_variance" if self.inverse_variance else "sigma",
            "extinction": {b: c for b, c in zip(self.bands, self.extinctions, strict=True) if c},
            "undetected": list(self.undetected),
            "unobserved": list(self.unobserved),
            "inputs": list(self.inputs),
            "filters": {b: f for b, f in zip(self.bands, self.filters, strict=False) if f},
            "vega": list(self.vega),
            "unit": self.unit,
            "trained_units": list(self.trained_units or ()),
            "dust": dict(zip(self.bands, map(asdict, self.dust), strict=True)),
            "limits": "negative_error" if self.limits else None,
            "given_kind": self.given_kind,
            "given_vega": list(self.given_vega),
            "pivots": dict(self.pivots),
            "ab_offsets": dict(self.ab_offsets),
        }

    @property
    def given_kind(self) -> Kind:
        """What a table's columns hold."""
        return self.converted_from or self.kind

    @property
    def absent(self) -> tuple[int, ...]:
        """The indices of the bands that the table lacks altogether."""
        return tuple(at for at, name in enumerate(self.values) if not name)

    def trained_in(self, trained_units: Sequence[str]) -> "Photometry":
        """What a committee keeps: it converts every table to the training rows' units."""
        return replace(self, unit=None, trained_units=tuple(trained_units))

    def with_coefficients(self, coefficients: Mapping[str, float]) -> "Photometry":
        """With these extinctions over E(B-V) for the bands that they name."""
        dust = (
            replace(dust, coefficient=coefficients.get(band, dust.coefficient))
            for band, dust in zip(self.bands, self.dust, strict=True)
        )
        return replace(self, dust=tuple(dust))

    def restated(self, catalogue: "Catalogue") -> "Photometry":
        """A committee's photometry, with the keys that a catalogue's config restates."""
        coefficients = catalogue.reddening.coefficients if catalogue.reddening else {}
        named: dict[str, Iterable[str]] = {"bands": catalogue.bands}
        named["extinction"] = catalogue.extinction or {}
        named |= {"reddening": coefficients, "vega": catalogue.vega or ()}
        for key, bands in named.items():
            for band in sorted({*bands} - {*self.bands}):
                advice = suggest(band, self.bands) or f" They are {', '.join(self.bands)}."
                raise UserError(f"`{key}` names {band!r}, which is none of the bands.{advice}")
        if len(inputs := catalogue.inputs or self.inputs) != len(self.inputs):
            raise UserError(
                f"`inputs` lists {len(inputs)} columns, but the committee has {len(self.inputs)} "
                f"further inputs: {', '.join(self.inputs) or 'remove it'}."
            )
        keys = self.with_coefficients(coefficients).to_dict()
        keys |= {"bands": keys["bands"] | catalogue.bands, "inputs": inputs}
        if catalogue.photometry not in (None, self.given_kind):
            # What the sample's columns held says nothing of these. Fluxes are seldom in Vega's.
            keys |= dict.fromkeys(("errors", "unit", "undetected", "unobserved"))
            keys["given_vega"] = [] if self.kind != catalogue.photometry == "flux" else self.vega
        else:
            # A value that has a new meaning here loses the one that it had in the sample.
            keys["undetected"] = _without(self.undetected, catalogue.unobserved or ())
            keys["unobserved"] = _without(self.unobserved, catalogue.undetected or ())
        given = {key: getattr(catalogue, key) for key in _RESTATED}
        given |= {"given_kind": catalogue.photometry, "given_vega": catalogue.vega}
        found = self.from_dict(keys | {key: one for key, one in given.items() if one is not None})
        if self.bands and len(found.absent) == len(self.bands):
            raise UserError("every band is absent, which leaves nothing to estimate from.")
        replace(found, trained_units=self.trained_units)._check_units(catalogue)
        return found._with_dust_of(catalogue)

    def _check_units(self, catalogue: "Catalogue") -> None:
        """Refuse a unit that would have no effect, and a conversion that cannot be made."""
        for band, curve in zip(self.bands, self.filters, strict=False):
            if band in self.given_vega and not (band in self.ab_offsets if self.pivots else curve):
                raise UserError(
                    f"`vega` needs the curve of the band {band!r}, and the committee has none. "
                    "Convert the band to AB, or train with its curve in `filters`."
                )
        undecided = self.kind == "flux" and self.trained_units is None
        unitless = self.kind == "flux" and not undecided and not any(self.trained_units or ())
        key = "unit" if catalogue.unit else "zero_point" * (catalogue.zero_point is not None)
        if self.unit:
            units.require(self.unit)
        if unitless and self.given_kind == "magnitude":
            if not self.unit:
                raise UserError(
                    "the committee learnt from fluxes of no recorded unit, so magnitudes cannot "
                    "be converted. Give the `unit` or the `zero_point` of those fluxes."
                )
        elif key and unitless:
            raise UserError(
                f"`{key}` has no effect, as the committee learnt from fluxes of no recorded unit. "
                "Remove it, or train with a unit for the sample."
            )
        elif key and self.given_kind == "magnitude" and not undecided:
            raise UserError(
                f"`{key}` has no effect on magnitudes. "
                "If the bands hold fluxes, set `photometry: flux`."
            )

    def _with_dust_of(self, catalogue: "Catalogue") -> "Photometry":
        """A band keeps the sample's correction unless the catalogue gives it another, or none."""
        columns, dust = list(self.extinctions), list(self.dust)
        given, reddening = catalogue.extinction or {}, catalogue.reddening
        for at, band in enumerate(self.bands):
            if band in given:
                columns[at] = given[band]
                same: Holds = "magnitudes" if dust[at].holds == "reddening" else dust[at].holds
                dust[at] = replace(dust[at], holds=holds_by_name(given[band] or "", same))
            elif reddening and self.values[at]:
                if dust[at].coefficient is None:
                    raise UserError(
                        f"`reddening` needs a coefficient for the band {band!r}, and the committee "
                        f"has none. Give {{column: {reddening.column}, coefficients: "
                        f"{{{band}: ...}}}}, or train with the band's curve in `filters`."
                    )
                columns[at], dust[at] = reddening.column, replace(dust[at], holds="reddening")
            elif catalogue.extinction == {}:
                columns[at] = None
        return replace(self, extinctions=tuple(columns), dust=tuple(dust))

    def columns(self) -> list[str]:
        """The columns that `measure` reads, each once."""
        dust = (name for name, value in zip(self.extinctions, self.values, strict=True) if value)
        names = (*self.values, *self.errors, *dust, *self.inputs)
        return list(dict.fromkeys(name for name in names if name))

    def renamed(self, mapping: Mapping[str, str]) -> "Photometry":
        """The same photometry in a catalogue that calls each key's column by its value.

        A band, an error or an extinction that maps to no name is left out.
        """
        changed: dict[str, Any] = {
            key: tuple(mapping.get(name, name) or None for name in getattr(self, key))
            for key in ("values", "errors", "extinctions", "inputs")
        }
        changed["values"] = tuple(name or "" for name in changed["values"])
        pairs = zip(changed["errors"], changed["values"], strict=True)
        changed["errors"] = tuple(error if value else None for error, value in pairs)
        own = [at for at, dust in enumerate(self.dust) if dust.holds != "reddening"]
        before, after = (
            {c[at] for at in own} - {None} for c in (self.extinctions, changed["extinctions"])
        )
        if len(after) == 1 < len(before):
            raise UserError(
                f"{after.pop()!r} cannot be the extinction of every band. If it holds E(B-V), "
                "give it as `reddening`."
            )
        return replace(self, **changed)

    def units_of(self, table: pa.Table) -> dict[str, str]:
        """The unit of each column of fluxes, and of their errors, or "" where it is unknown."""
        if self.given_kind != "flux":
            return {}
        if self.unit:
            units.require(self.unit)
        found = {name: self.unit or _flux_unit(table, name) for name in self.values if name}
        for value, error in zip(self.values, self.errors, strict=True):
            if error:
                own = not self.unit and not self.inverse_variance and _flux_unit(table, error)
                found[error] = own or found[value]
        return found

    def converted(self, table: pa.Table, wanted: Mapping[str, str]) -> pa.Table:
        """A table with its fluxes and errors in the `units_of` another. Placeholders stay."""
        found = self.units_of(table)
        factors = {name: units.factor(unit, wanted[name]) for name, unit in found.items()}
        if all(factor == 1 for factor in factors.values()):
            return table
        rows = replace(self, extinctions=(None,) * len(self.bands), limits=False).measure(table)
        for band, name in enumerate(self.errors):
            if name and self.limits:
                # A limit's error has a unit, unless it is the bare mark -1.
                given = numbers(table, name)
                rows.error[band, (given < 0) & (given != -1) & (rows.state[band] == MEASURED)] = 0
        for names, read, power in (
            (self.values, rows.value, 1),
            (self.errors, rows.error, -2 if self.inverse_variance else 1),
        ):
            for name, real in zip(names, ~np.isnan(read), strict=True):
                if name:
                    column = numbers(table, name) * np.where(real, factors[name] ** power, 1)
                    header = field(name, pa.float64(), wanted[name] if power == 1 else None)
                    table = table.set_column(table.column_names.index(name), header, [column])
        return table

    def measure(
        self, table: pa.Table, undeclared: Counter[tuple[str, str]] | None = None
    ) -> Measurements:
        """Read an Arrow table. A row's reading never depends on the other rows.

        `undeclared` counts, by column and value, the placeholders that the config did not list.
        """
        table = select(table, self.columns())
        shape = (len(self.bands), table.num_rows)
        value, error = np.empty(shape), np.full(shape, np.nan)
        state = np.full(shape, MEASURED, np.uint8)
        inputs = np.empty((len(self.inputs), table.num_rows))
        with np.errstate(all="ignore"):
            for band, name in enumerate(self.values):
                if not name:
                    value[band], state[band] = np.nan, UNOBSERVED
                    continue
                measured(table, name, out=value[band])
                if error_name := self.errors[band]:
                    measured(table, error_name, out=error[band])
                found = self._clean(value[band], error[band], state[band])
                _count(undeclared, name, found)
                if dust_name := self.extinctions[band]:
                    dust = measured(table, dust_name)
                    extinction = self.dust[band].magnitudes(dust)
                    unknown = deredden(
                        self.given_kind, value[band], error[band], state[band], extinction
                    )
                    if dust_name not in self.extinctions[:band]:
                        _count(undeclared, dust_name, dust[unknown])
            for row, name in zip(inputs, self.inputs, strict=True):
                measured(table, name, out=row)
                declared = placeholders.among(row, self.undetected + self.unobserved)
                filler = placeholders.is_filler(row)
                _count(undeclared, name, row[filler & ~declared])
                row[filler | declared] = np.nan
            return self._convert(table, Measurements(self.given_kind, value, error, state, inputs))

    def _convert(self, table: pa.Table, rows: Measurements) -> Measurements:
        """Bring the rows to the kind and the units of training."""
        found = self.units_of(table)
        for error, name, value in zip(rows.error, self.errors, self.values, strict=True):
            if name in found and (factor := units.factor(found[name], found[value])) != 1:
                error *= factor
        rows = converted(rows, self.kind, self.gains(table))
        return replace(rows, units=self._wanted(found))

    def _wanted(self, found: Mapping[str, str]) -> tuple[str, ...]:
        """Each band's unit of flux in training or, where that is unknown, in the table."""
        if self.kind != "flux":
            return ()
        trained = self.trained_units or ("",) * len(self.bands)
        pairs = zip(trained, self.values, strict=True)
        return tuple(unit or found.get(name, self.unit or "") for unit, name in pairs)

    def gains(self, table: pa.Table) -> Array:
        """For each band, what turns a table's `fluxes` into those of training."""
        found, gains = self.units_of(table), np.ones(len(self.bands))
        wanted = self._wanted(found) or (units.AB,) * len(self.bands)
        for at, (band, name) in enumerate(zip(self.bands, self.values, strict=True)):
            if not name:
                continue
            unit = found.get(name, units.AB)
            if self.given_kind != self.kind and not (unit and wanted[at]):
                raise UserError(
                    f"the unit of the band {band!r} is unknown, and is needed between magnitudes "
                    "and fluxes. Give the fluxes' `unit`, such as uJy, or their `zero_point`."
                )
            gains[at] = units.factor(unit, wanted[at], self.pivots.get(band))
            if to_ab := (band in self.given_vega) - (band in self.vega):
                gains[at] *= 10 ** (-0.4 * to_ab * self.ab_offsets[band])
        return gains

    def as_given(self, table: pa.Table) -> "Photometry":
        """The photometry that leaves a table's rows in their own kind and units."""
        found, trained = self.units_of(table), self.trained_units or ("",) * len(self.bands)
        own = tuple(
            found.get(name) or unit for name, unit in zip(self.values, trained, strict=True)
        )
        return replace(
            self, kind=self.given_kind, converted_from=None, vega=self.given_vega, trained_units=own
        )

    def _clean(self, value: Array, error: Array, state: Array) -> Array:
        """Sort one band into its states, in place, and give its undeclared placeholders."""
        limits = np.flatnonzero(error < 0) if self.limits else np.empty(0, int)
        depth = -error[limits]
        if self.inverse_variance:
            depth **= -0.5
            np.divide(1, np.sqrt(error), out=error)
        # An enormous error, or an inverse variance of 0, is how surveys say that there are no data.
        weightless = placeholders.in_errors(value, error, self.given_kind == "magnitude")
        if self.given_kind == "flux":
            error[~(error > 0) | weightless] = np.nan
            missing = placeholders.in_fluxes(value, error)
        else:
            error[~((error > 0) & (error < placeholders.LARGEST_MAGNITUDE_ERROR))] = np.nan
            missing = placeholders.in_magnitudes(value)
        undetected = placeholders.among(value, self.undetected)
        declared = undetected | weightless | placeholders.among(value, self.unobserved)
        real = ~(missing[limits] | declared[limits]) & (value[limits] > 0)
        limits, depth = limits[real], depth[real]
        if self.given_kind == "flux":
            undetected &= ~weightless | (value != 0)
            # Many codes write -1, which is only a mark.
            stated = (depth != 1) & (depth <= value[limits]) & (10 * depth >= value[limits])
            error[limits] = np.where(stated, depth, value[limits] / LIMIT_SIGMAS)
        undetected[limits] = declared[limits] = True
        rows = np.flatnonzero(missing | declared)
        found = value[rows[~declared[rows]]]
        value[rows] = np.nan
        state[rows] = np.where(undetected[rows], UNDETECTED, UNOBSERVED)
        if self.given_kind == "flux":
            rows = rows[~undetected[rows] | placeholders.is_filler(error[rows])]
        error[rows] = np.nan
        return np.asarray(found)


def _flux_unit(table: pa.Table, column: str) -> str:
    return unit if units.size(unit := unit_of(table, column)) else ""


def _without(defaults: tuple[float, ...], taken: Any) -> list[float]:
    return [n for n in defaults if not placeholders.among(np.array([n]), map(float, taken))[0]]


def _count(counts: Counter[tuple[str, str]] | None, column: str, values: Array) -> None:
    if counts is None or not len(values):
        return
    distinct, times = np.unique(values, return_counts=True)
    commonest = np.argsort(-times, kind="stable")[:LISTED_PLACEHOLDERS]
    for at in commonest:
        counts[column, f"{distinct[at]:.6g}"] += int(times[at])
    if rest := len(values) - int(times[commonest].sum()):
        counts[column, "other"] += rest
