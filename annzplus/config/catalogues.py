"""The `catalogues` section: surveys to give redshifts to."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from annzplus.config.base import ConfigSection, Name, require
from annzplus.config.photometry import (
    Band,
    Limits,
    Placeholders,
    ReddeningKey,
    Strings,
    Text,
    ZeroPoint,
    no_reddening,
    one_meaning,
    one_unit,
)
from annzplus.config.samples import Source
from annzplus.errors import UserError

Finite = Annotated[float, Field(allow_inf_nan=False)]
MOST_BINS, MOST_POINTS = 100, 10_001
# The realisations of all the bins are held at once, and this many curves take about 1 GB.
MOST_CURVES = 200_000

# These shape a catalogue's predictions, so one that is only a `target` has no use for them.
_FOR_PREDICTION = (
    "keep",
    "pdf",
    "bins",
    "shard_rows",
    "redshift",
    "parts",
    "position",
    "properties",
)


class Densities(ConfigSection):
    """How densities are stored: on an even grid with both ends included, or as parameters."""

    zmin: Finite = 0
    """The first redshift."""
    zmax: Finite | None = None
    """The last redshift. By default 3, or more if the committee has learnt higher redshifts."""
    points: Annotated[int, Field(ge=2, le=MOST_POINTS)] | None = None
    """How many redshifts. By default 301, or as many as keep the step at 0.01."""
    compact: bool = False
    """Store each density's own parameters, in place of a grid."""

    def grid(self, highest: float) -> tuple[float, float, int]:
        """`zmin`, `zmax` and `points`, for a committee whose redshifts reach up to `highest`."""
        zmax = float(max(3, math.ceil(highest))) if self.zmax is None else self.zmax
        if zmax <= self.zmin:
            raise UserError(f"`zmin` must be below `zmax`, which is {zmax:g} by default.")
        points = min(max(301, round(100 * (zmax - self.zmin)) + 1), MOST_POINTS)
        return self.zmin, zmax, self.points or (points if self.zmax is None else 301)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.zmax is not None and self.zmax <= self.zmin:
            raise ValueError("`zmax` must be above `zmin`")
        if self.compact and (self.zmin or self.zmax or self.points):
            raise ValueError("`zmin`, `zmax` and `points` have no effect beside `compact`")
        return self


class Properties(ConfigSection):
    """Stellar masses, star formation rates, dust, rest-frame colours and χ²."""

    redshift: str | None = None
    """A column of known redshifts, at which the properties are fixed in the rows that have one."""
    rest_frame: Strings = []
    """Filter curves, by name or file, in each of which to give the absolute magnitude."""


def _switched(given: Any) -> Any:
    return ({} if given else None) if isinstance(given, bool) else given


PropertiesKey = Annotated[
    Properties | None, BeforeValidator(_switched, json_schema_input_type=Properties | bool | None)
]


class Bins(ConfigSection):
    """Tomographic bins whose edges are not given."""

    equal: Annotated[int, Field(ge=1, le=MOST_BINS)] | None = None
    """This many bins of `z_phot`, which hold equal weight."""
    column: str | None = None
    """A column that numbers each row's bin from 0. A null or a negative number is no bin."""

    @model_validator(mode="before")
    @classmethod
    def _one_form(cls, given: Any) -> Any:
        if not isinstance(given, dict) or sum(value is not None for value in given.values()) != 1:
            raise ValueError("give edges, as in [0.2, 0.5, 0.9], or {equal: 4}, or {column: NAME}")
        return given


def _form_of_bins(given: Any) -> str:
    return "[edges]" if isinstance(given, list | tuple) else "[keys]"


Edges = Annotated[list[Finite], Field(min_length=2, max_length=MOST_BINS + 1)]
Binning = Annotated[
    Annotated[Edges, Tag("[edges]")] | Annotated[Bins, Tag("[keys]")], Discriminator(_form_of_bins)
]


def too_many_curves(realisations: int, bins: int) -> str | None:
    """Why so many realisations of so many bins are refused, if they are."""
    if realisations * bins <= MOST_CURVES:
        return None
    return (
        f"{realisations:,} `realisations` of {bins} bins would take too much memory. "
        f"Ask for at most {MOST_CURVES // bins:,}, or for fewer bins"
    )


class Catalogue(Source):
    """A catalogue to give redshifts to. Its columns are the sample's, unless restated here."""

    id: str | None = None
    """The column of IDs. By default the sample's, or else `id`, or else the row number."""
    sample: Name | None = None
    """The sample that the model was trained on. Needed if there are several."""
    model: Name | None = None
    """The model that gives the redshifts. Needed if there are several, unless only a `target`."""
    committee: str | None = None
    """A committee file, in place of `sample` and `model`."""
    photometry: Literal["magnitude", "flux"] | None = None
    """What the bands hold, if not what the sample's hold. They are converted."""
    unit: Text | None = None
    """The fluxes' unit, such as `uJy` or `nanomaggy`. By default the files', or the sample's.
    Beside magnitudes, it is that of a committee whose fluxes had no recorded unit."""
    zero_point: ZeroPoint | None = None
    """The AB magnitude of a flux of 1, in place of `unit`."""
    bands: dict[str, Band | None] = {}
    """`[value column, error column]` for each band whose columns differ from the sample's, or
    `null` for a band that the catalogue lacks."""
    vega: Strings | None = None
    """The bands on the Vega system. By default the sample's, but none among fluxes if the sample
    has magnitudes."""
    errors: Literal["sigma", "inverse_variance"] | None = None
    """What the error columns hold."""
    extinction: dict[str, str | None] | None = None
    """The column of extinction for each band where it differs from the sample's. `null` says that
    a band is corrected already, and `{}` that all are."""
    reddening: ReddeningKey = None
    """A column of E(B-V), in place of the sample's `extinction` or `reddening`."""
    limits: Limits | None = None
    """How upper limits are marked."""
    undetected: Placeholders = None
    """Values that mean looked for, but too faint."""
    unobserved: Placeholders = None
    """Values that mean never measured."""
    inputs: Strings = []
    """The columns of the sample's further inputs, in the same order."""
    redshift: str | None = None
    """A column of known redshifts, copied to `z_spec`. By default the sample's, if it is there."""
    position: tuple[str, str] | None = None
    """The columns of right ascension and declination, for the report's maps. By default the
    sample's, if they are there."""
    keep: Strings = []
    """Further columns to carry into the parts."""
    parts: Literal["parquet", "fits"] = "parquet"
    """The format of the parts."""
    pdf: Densities | None = None
    """Write the densities too."""
    properties: PropertiesKey = None
    """`true` adds masses, colours and χ². The committee must be trained with `filters`."""
    bins: Binning | None = None
    """Tomographic bins, each of which gets its n(z): edges of `z_phot`, or another form."""
    cuts: Strings = []
    """What a row must meet to enter a bin, in its own and the predicted columns. All rows stay."""
    weight: str | None = None
    """A column of each row's weight in n(z), such as a shear weight."""
    realisations: Annotated[int, Field(ge=1, le=10_000)] = 100
    """How many draws of n(z) give its uncertainty. Times the bins, at most 200,000."""
    zero_point_error: Annotated[float, Field(ge=0, le=0.5)] = 0
    """By how many magnitudes each band's zero point may differ from the sample's, as one standard
    deviation. It widens the realisations of n(z)."""
    shard_rows: Annotated[int, Field(ge=1)] | None = None
    """The most rows for one job. By default a few seconds' worth, or more in a large survey."""
    check: bool = True
    """Stop if the photometry's units or zero point plainly differ from the sample's."""

    @property
    def predicted(self) -> bool:
        """Whether it gets redshifts, and is not only some model's `target`."""
        return bool(self.model or self.committee)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.committee and (self.sample or self.model):
            raise ValueError("give either `committee`, or `sample` and `model`")
        if isinstance(self.bins, list) and any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("`bins` must rise from each edge to the next")
        bins = self.bins.equal if isinstance(self.bins, Bins) else len(self.bins or [0]) - 1
        if refusal := too_many_curves(self.realisations, bins or 1):
            raise ValueError(refusal)
        for key in ("cuts", "weight", "realisations", "zero_point_error"):
            if not self.bins and key in _given(self):
                raise ValueError(f"`{key}` has no effect without `bins`, such as `{{equal: 1}}`")
        one_unit(None, self.unit, self.zero_point)
        one_meaning(self.undetected, self.unobserved)
        no_reddening(self.extinction or {})
        return self


def link(
    catalogues: dict[str, Catalogue],
    pairs: Sequence[tuple[str, str]],
    targets: Collection[str | None],
) -> None:
    """Check each catalogue's `sample` and `model` against the trained `pairs`, and fill them in."""
    for name, catalogue in catalogues.items():
        if catalogue.committee:
            continue
        where = f"catalogues.{name}"
        if not pairs:
            raise ValueError(f"{where} needs a `committee` file, as there is no sample to train on")
        wanted = (catalogue.sample, catalogue.model)
        for index, kind in enumerate(("sample", "model")):
            require(f"{where}.{kind}", kind, [wanted[index]], [pair[index] for pair in pairs])
        fitting = [p for p in pairs if wanted[0] in (None, p[0]) and wanted[1] in (None, p[1])]
        if len(fitting) == 1:
            sample, model = fitting[0]
            catalogues[name] = catalogue.model_copy(update={"sample": sample, "model": model})
        elif not fitting:
            raise ValueError(f"{where}: the model {wanted[1]!r} is not trained on {wanted[0]!r}")
        elif name not in targets or catalogue.model:
            raise ValueError(f"{where} must say {_choices(fitting)}")
        elif idle := [key for key in ("sample", *_FOR_PREDICTION) if key in _given(catalogue)]:
            raise ValueError(
                f"{where}: `{idle[0]}` has no effect unless it says {_choices(fitting)}"
            )


def _given(catalogue: Catalogue) -> Mapping[str, object]:
    return catalogue.model_dump(exclude_defaults=True)


def _choices(pairs: Sequence[tuple[str, str]]) -> str:
    options = (list(dict.fromkeys(names)) for names in zip(*pairs, strict=True))
    return " and ".join(
        f"which `{kind}` ({', '.join(names[:6])}{', ...' * (len(names) > 6)})"
        for kind, names in zip(("sample", "model"), options, strict=True)
        if len(names) > 1
    )
