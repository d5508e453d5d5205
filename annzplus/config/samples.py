"""Samples: catalogues to learn from, and how to read, match, cut and split them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from annzplus.config.base import ConfigSection, Name
from annzplus.config.photometry import PhotometryConfig, Strings
from annzplus.config.recipes import Recipe

Share = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Format = Literal[
    "fits", "parquet", "feather", "hdf5", "votable", "ecsv", "ipac", "cds",
    "csv", "tsv", "whitespace", "sextractor",
]  # fmt: skip

# The columns that `spectroscopy` gives a sample.
Z_SPEC, Z_SOURCE, Z_WEIGHT, CLASS_SPEC = "z_spec", "z_source", "z_weight", "class_spec"


class Files(ConfigSection):
    """Where a catalogue is, and what its files cannot say themselves."""

    path: Annotated[Strings, Field(min_length=1)]
    """A file, a folder of Parquet files, a glob, or a list of these."""
    format: Format | None = None
    """The files' format. By default each file's content tells."""
    hdu: Annotated[int, Field(ge=0)] | str | None = None
    """Which table of a FITS, VOTable or HDF5 file, by number or name. Needed if it has several."""
    columns: list[str] | None = None
    """The names of a text file's columns, in order, where it has none or they are unusable."""
    types: dict[str, Literal["text", "integer", "unsigned", "float"]] = {}
    """The types of a text file's columns, where its values could mislead."""

    def read_options(self) -> dict[str, Any]:
        """The keywords that the functions of `annzplus.io.reading` take."""
        return {"format": self.format, "hdu": self.hdu, "names": self.columns, "types": self.types}


class Source(Files):
    """A catalogue whose rows may have IDs."""

    id: str | None = None
    """The column of IDs, which come back exactly as they are. By default, the row number."""


class Join(Source):
    """A second catalogue, matched to the sample by `id`, or by `position` within `radius`."""

    position: tuple[str, str] | None = None
    """Its columns of right ascension and declination, in degrees or sexagesimal."""
    radius: Annotated[float, Field(gt=0, le=3600)] | None = None
    """The largest separation of a match by position, in arcseconds."""
    ambiguous: Literal["drop", "nearest"] = "drop"
    """What becomes of a row with several candidates within the radius. Both ways count it."""
    tolerance: Share = 0.005
    """Two redshifts agree if they differ by at most this times 1 + z."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.id is None) == (self.radius is None):
            raise ValueError("give either `id`, to match by ID, or `radius`, to match by position")
        if self.id is not None and (self.position or self.ambiguous != "drop"):
            raise ValueError("`position` and `ambiguous` have no effect on a match by `id`")
        return self


class RedshiftSurvey(Join):
    """An entry of `spectroscopy`, matched to the sample by `id`, or else by position."""

    redshift: str | None = None
    """Its column of redshifts. An entry with `classify` may do without."""
    classify: str | None = None
    """Its column of classes."""
    cuts: Strings = []
    """Cuts on its own columns, such as a quality flag. They apply before the match."""
    weight: Positive | str = 1.0
    """The weight of its galaxies in training: a number, or one of its columns."""
    radius: Annotated[float, Field(gt=0, le=3600)] | None = None
    """The largest separation of a match by position, in arcseconds. By default 1."""
    ambiguous: Literal["drop", "nearest"] = "drop"
    """What becomes of a spectrum with several galaxies within the radius. Both ways count it."""

    @model_validator(mode="before")
    @classmethod
    def _default_radius(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("id") is None and given.get("radius") is None:
            return given | {"radius": 1.0}
        return given

    @model_validator(mode="after")
    def _gives_something(self) -> Self:
        if self.redshift is None and self.classify is None:
            raise ValueError("`redshift` is missing: name its column of redshifts")
        return self


class Simulated(Files):
    """Simulated galaxies with the sample's bands and redshift. They join the train split only."""

    weight: Annotated[float, Field(gt=0, le=1)] = 0.3
    """A simulated row's weight, where a real row's is 1."""
    cuts: Strings = []
    """Cuts on the simulated rows. The sample's own cuts do not apply to them."""


class Split(ConfigSection):
    """How rows are shared between train, valid and test."""

    ratio: tuple[Share, Share, Share] = (1, 1, 1)
    """The shares of train, valid and test. That of test may be 0."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The seed of the split, and of the choice of `rows`."""
    column: str | None = None
    """A column that holds train, valid, test or unlabelled, in place of `ratio`."""
    groups: str | None = None
    """A column, such as the field. All the rows that share a value go to one side."""
    patches: Annotated[int, Field(ge=2, le=1000)] | None = None
    """Cut the sky into this many patches by `position`. Each goes to one side as a whole."""
    twins: Strings | None = None
    """The columns that are all equal in rows of one galaxy. By default, those of the bands."""
    rows: Annotated[int, Field(ge=4)] | None = None
    """Keep at most this many train and valid rows together. The test rows stay the same."""
    train_cuts: Strings = []
    """Cuts on the train and valid rows only."""
    test_cuts: Strings = []
    """Cuts on the test rows only."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(key is not None for key in (self.column, self.groups, self.patches)) > 1:
            raise ValueError("give only one of `column`, `groups` and `patches`")
        if self.column is not None and self.ratio != (1, 1, 1):
            raise ValueError("`ratio` has no effect beside `column`: remove one of them")
        if self.column is not None and self.seed and self.rows is None:
            raise ValueError("`seed` has no effect beside `column`: remove one of them")
        if not all(self.ratio[:2]):
            raise ValueError("`ratio` needs shares above 0 for train and valid")
        if self.test_cuts and not self.ratio[2]:
            raise ValueError("`test_cuts` has no effect when `ratio` leaves no test rows")
        return self


class Sample(PhotometryConfig, Source):
    """A catalogue to learn from."""

    redshift: str | None = None
    """The column of known redshifts. Optional with `spectroscopy`, `filters` or `classify`."""
    spectroscopy: dict[Name, RedshiftSurvey] = {}
    """Redshift surveys that give the column `z_spec`, by name. Earlier entries win."""
    classify: str | None = None
    """A column of classes to learn, as text or integers."""
    galaxy_classes: Strings | None = None
    """The classes that the templates describe. By default, from their names and redshifts."""
    star_classes: Strings | None = None
    """The classes that have no redshift. By default, from their names and redshifts."""
    outputs: Strings = []
    """Columns of further outputs to learn, such as a spectral type. A row may lack any."""
    weight: str | None = None
    """A column of weights for training."""
    keep: Strings = []
    """Further columns to carry into the split files."""
    by: Strings = []
    """Columns, such as a field or a depth, by which the report also scores the test rows."""
    position: tuple[str, str] | None = None
    """The columns of right ascension and declination, for matches, twins and patches."""
    join: Join | None = None
    """A second catalogue with more columns for the same galaxies, such as their redshifts."""
    cuts: Strings = []
    """Conditions that a row must meet, such as `0.1 < z_spec < 1`."""
    split: Split = Field(default_factory=Split)
    """How rows are shared between train, valid and test."""
    simulated: Simulated | None = None
    """Simulated galaxies to train on as well."""

    @property
    def catalogues(self) -> list[Source]:
        """The sample itself, and the catalogues that are matched to it."""
        return [part for part in (self, self.join, *self.spectroscopy.values()) if part]

    @property
    def scored_by(self) -> list[str]:
        """The columns of `by`, and the survey that each redshift came from."""
        return list(dict.fromkeys(self.by + [Z_SOURCE] * bool(self.spectroscopy)))

    @property
    def twin_columns(self) -> list[str]:
        """The columns that are all equal in rows of one galaxy."""
        if self.split.twins is not None:
            return self.split.twins
        columns = [column for pair in self.bands.values() for column in pair] or self.inputs
        # One or two numbers are often equal by chance.
        return [*columns, self.redshift] if self.redshift and len(columns) < 3 else columns

    def unused_by(self, models: Sequence[Recipe], reddened: bool = False) -> str | None:
        """Why some key would have no effect on any of the sample's models, if one would not.

        `reddened` says that a catalogue has `reddening`, for which the sample's curves may serve.
        """
        if not self.filters or any(model.templates for model in models):
            return None
        for_dust = (self.reddened_by_curve or reddened) and (self.redshift or self.classify)
        if for_dust and not self.vega:
            return None
        key = "vega" if for_dust else "filters"
        recipes = " and ".join(dict.fromkeys(repr(model.recipe) for model in models))
        return f"`{key}` has no effect on {recipes}. Train `mixture`, or remove `{key}`"

    @model_validator(mode="before")
    @classmethod
    def _name_matched_columns(cls, given: Any) -> Any:
        """`redshift` and `classify` name columns of the split files, wherever those came from."""
        surveys = given.get("spectroscopy") if isinstance(given, dict) else None
        for survey in surveys.values() if isinstance(surveys, dict) else ():
            keys = survey if isinstance(survey, dict) else getattr(survey, "__dict__", {})
            for key, column in (("redshift", Z_SPEC), ("classify", CLASS_SPEC)):
                if keys.get(key) is not None and given.get(key) is None:
                    given = given | {key: column}
        return given

    @model_validator(mode="after")
    def _consistent_sample(self) -> Self:
        matches = {f"spectroscopy.{name}": survey for name, survey in self.spectroscopy.items()}
        for key, other in ({"join": self.join} | matches).items():
            if other and other.id and not self.id:
                raise ValueError(f"a `{key}` by ID needs the sample's own `id` too")
            if other and other.radius and not self.position:
                raise ValueError(
                    f"a `{key}` by position needs the sample's own `position: [ra, dec]`"
                )
        if self.split.patches and not self.position:
            raise ValueError("`split.patches` needs the sample's `position: [ra, dec]`")
        if self.redshift != Z_SPEC and any(one.redshift for one in self.spectroscopy.values()):
            raise ValueError(
                "`spectroscopy` stands in place of `redshift`. To use that column too, list its "
                "file as one more entry of `spectroscopy`"
            )
        if self.redshift is None and not (self.filters or self.classify):
            raise ValueError(
                "`redshift` is missing. Name the column of known redshifts, or give "
                "`spectroscopy`, `filters` or `classify`"
            )
        for key in ("galaxy_classes", "star_classes"):
            if getattr(self, key) is not None and not self.classify:
                raise ValueError(f"`{key}` has no effect without `classify`")
        for name in sorted({*(self.galaxy_classes or ())} & {*(self.star_classes or ())}):
            raise ValueError(f"{name!r} is in both `galaxy_classes` and `star_classes`")
        if self.redshift is None and self.outputs:
            raise ValueError("`outputs` are learnt beside a redshift, and `redshift` is missing")
        if self.redshift is None and self.classify is None:
            for key in ("weight", "by", "simulated"):
                if getattr(self, key):
                    raise ValueError(
                        f"`{key}` has no effect with neither `redshift` nor `classify`"
                    )
        return self
