"""The keys that say where a catalogue's photometry is, and what it means."""

import math
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from annzplus.config.base import ConfigSection
from annzplus.errors import suggest


def listed(given: Any) -> Any:
    """One item stands for a list of one, and a key with nothing after it for an empty list."""
    if given is None:
        return []
    return [given] if isinstance(given, str | int | float) else given


def _placeholders(given: Any) -> Any:
    """JSON has no NaN, and writes null for it."""
    given = listed(given) if given is not None else None
    if isinstance(given, list | tuple):
        return [math.nan if item is None else item for item in given]
    return given


def one_meaning(undetected: list[float] | None, unobserved: list[float] | None) -> None:
    """Refuse a placeholder that is in both lists. They are compared as text, for NaN's sake."""
    for value in {*map(str, undetected or ())} & {*map(str, unobserved or ())}:
        raise ValueError(f"{value} is listed as both `undetected` and `unobserved`")


def one_unit(kind: str | None, unit: str | None, zero_point: float | None) -> None:
    """Refuse a unit that is stated twice, or for magnitudes."""
    if unit is not None and zero_point is not None:
        raise ValueError("give either `unit` or `zero_point`")
    if kind == "magnitude" and (unit is not None or zero_point is not None):
        raise ValueError(
            f"`{'zero_point' if unit is None else 'unit'}` has no effect on magnitudes. "
            "If the bands hold fluxes, set `photometry: flux`"
        )


def no_reddening(extinction: Mapping[str, str | None], bands: int = 3) -> None:
    """Refuse E(B-V) as an extinction. Two of the `bands` may be one filter in two apertures."""
    columns = [column for column in extinction.values() if column]
    shared = len({*columns}) == 1 and len(columns) >= min(max(bands, 2), 3)
    for column in columns:
        if shared or re.fullmatch(r"(?i)((gal|mw|sfd)_?)?e_?\(?b[-_m]?v\)?(_?(mw|sfd))?", column):
            raise ValueError(
                f"`extinction` takes each band's own extinction, and {column!r} cannot be that. "
                f"If it holds E(B-V), write `reddening: {column}` instead"
            )


def _band(given: Any) -> Any:
    given = listed(given)
    return given[:1] if isinstance(given, list | tuple) and list(given[1:]) == [None] else given


def _text(given: Any) -> Any:
    return str(given) if isinstance(given, PurePath) or hasattr(given, "physical_type") else given


Strings = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])]
Band = Annotated[
    list[str],
    Field(min_length=1, max_length=2),
    BeforeValidator(_band, json_schema_input_type=str | list[str]),
]
Placeholders = Annotated[list[float] | None, BeforeValidator(_placeholders)]
# In Python a unit may be astropy's own object, and a filter's file a `Path`.
Text = Annotated[str, Field(min_length=1), BeforeValidator(_text)]
ZeroPoint = Annotated[float, Field(gt=-100, lt=100)]
Limits = Literal["negative_error"]


class FilterFile(ConfigSection):
    """A filter curve's file, with what the file does not say itself."""

    path: Text
    """A table in any format that annzplus reads, or a list of curves such as `FILTER.RES`."""
    column: str | None = None
    """The column of responses. By default the only one, or the one of the band's name."""
    unit: Text | None = None
    """The wavelengths' unit, such as `nm` or `um`. By default the file's, or else ångströms."""
    response: Literal["photon", "energy"] | None = None
    """What the curve is the response to. By default what the file says, or else a photon."""
    number: Annotated[int, Field(ge=1)] | None = None
    """Which curve of EAZY's `FILTER.RES`, counted from 1."""

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if self.column is not None and self.number is not None:
            raise ValueError("give either `column` or `number`")
        return self


def _form_of_filter(given: Any) -> str:
    return "[keys]" if isinstance(given, dict | FilterFile) else "[name]"


Filter = Annotated[
    Annotated[Text, Tag("[name]")] | Annotated[FilterFile, Tag("[keys]")],
    Discriminator(_form_of_filter),
]


class Reddening(ConfigSection):
    """Galactic dust, from a column of E(B-V). The column's name alone will do."""

    column: Text
    """The column of E(B-V), on the scale of Schlegel, Finkbeiner & Davis's map."""
    coefficients: dict[str, Annotated[float, Field(ge=0, lt=30)]] = {}
    """Each band's extinction over E(B-V). By default, from its curve in `filters`."""


def _reddening(given: Any) -> Any:
    return {"column": given} if isinstance(given, str) else given


ReddeningKey = Annotated[
    Reddening | None, BeforeValidator(_reddening, json_schema_input_type=str | Reddening | None)
]


class PhotometryConfig(ConfigSection):
    """Which columns hold the photometry, and what stands for a gap in them."""

    photometry: Literal["magnitude", "flux"] = "magnitude"
    """What the bands hold."""
    unit: Text | None = None
    """The fluxes' unit: any astropy unit of flux density, or nanomaggy. By default the file's."""
    zero_point: ZeroPoint | None = None
    """In place of `unit`: the magnitude of a flux of 1, such as 23.9 for µJy."""
    bands: dict[str, Band] = {}
    """For each band, `[value column, error column]`. The error is optional."""
    filters: dict[str, Filter] = {}
    """For each band, a name from `annzplus filters`, or a file of wavelength and response."""
    vega: Strings = []
    """The bands among `filters` that are on the Vega system. The others are AB."""
    errors: Literal["sigma", "inverse_variance"] = "sigma"
    """What the error columns hold."""
    extinction: dict[str, str] = {}
    """For each band to correct, its column of extinction in magnitudes, or of `MW_TRANSMISSION`."""
    reddening: ReddeningKey = None
    """A column of E(B-V), which corrects the bands that have no `extinction`."""
    limits: Limits | None = None
    """How upper limits are marked. With `negative_error` the value beside one is the limit."""
    undetected: Placeholders = None
    """Values that mean looked for, but too faint. By default 99 for magnitudes, none for fluxes."""
    unobserved: Placeholders = None
    """Values that mean never measured. By default -99, -9999 and NaN."""
    inputs: Strings = []
    """Columns of further inputs, such as a size."""
    check: bool = True
    """Stop if the columns plainly hold something other than what the config says."""

    @property
    def input_columns(self) -> list[str]:
        """The bands' values, and the further inputs."""
        return [pair[0] for pair in self.bands.values()] + self.inputs

    @property
    def reddened_by_curve(self) -> list[str]:
        """The bands whose coefficient for `reddening` has to come from a filter curve."""
        given = {*self.extinction, *self.reddening.coefficients} if self.reddening else self.bands
        return [band for band in self.bands if band not in given]

    def _check_reddening(self, reddening: Reddening) -> None:
        for band in sorted(reddening.coefficients.keys() & self.extinction.keys()):
            raise ValueError(f"{band!r} has both an `extinction` and a coefficient of `reddening`")
        if not self.bands.keys() - self.extinction.keys():
            raise ValueError("`reddening` has no effect, because every band has its `extinction`")
        for band in self.reddened_by_curve:
            if band not in self.filters:
                raise ValueError(
                    f"`reddening` needs a curve in `filters` for the band {band!r}, or its "
                    f"coefficient: {{column: {reddening.column}, coefficients: {{{band}: ...}}}}"
                )

    @model_validator(mode="after")
    def _consistent_photometry(self) -> Self:
        if not self.bands and not self.inputs:
            raise ValueError("give `bands`: for each band, `[value column, error column]`")
        named = {"extinction": [*self.extinction], "filters": [*self.filters], "vega": self.vega}
        named["reddening"] = [*self.reddening.coefficients] if self.reddening else []
        for key, bands in named.items():
            for band in sorted({*bands} - self.bands.keys()):
                nearest = suggest(band, self.bands)
                raise ValueError(f"`{key}` names {band!r}, which is not in `bands`.{nearest}")
        for band in sorted({*self.vega} - self.filters.keys()):
            raise ValueError(f"`vega` has no effect on {band!r}, which has no curve in `filters`")
        one_unit(self.photometry, self.unit, self.zero_point)
        for key, given in (("errors", self.errors != "sigma"), ("limits", self.limits)):
            if given and all(len(pair) == 1 for pair in self.bands.values()):
                raise ValueError(f"`{key}` has no effect, because no band has an error column")
        no_reddening(self.extinction, len(self.bands))
        if self.reddening:
            self._check_reddening(self.reddening)
        one_meaning(self.undetected, self.unobserved)
        for band, pair in self.bands.items():
            if len(pair) > len(set(pair)):
                raise ValueError(f"band {band!r} has the column {pair[0]!r} as value and as error")
        return self
