"""Which of a survey's columns are read, and for what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annzplus.catalogue import cuts
from annzplus.catalogue.photometry import Photometry
from annzplus.catalogue.required_columns import (
    RequiredColumn,
    has,
    named,
    of_photometry,
    require,
    require_bands,
)
from annzplus.config.catalogues import Bins, Catalogue
from annzplus.model.descriptions import DESCRIPTIONS
from annzplus.model.property_columns import described
from annzplus.model.tables import kept_columns, label_columns


@dataclass(frozen=True)
class Columns:
    """What is read from one file. Without an `id`, its rows are numbered.

    binning: those that the `cuts`, the `weight` and the `bins` name.
    position: those of right ascension and declination, for the report's maps.
    fixed:    the known redshifts at which the properties are fixed.
    """

    photometry: Photometry
    id: str | None
    redshift: str | None
    keep: list[str]
    binning: list[str]
    position: tuple[str, ...] = ()
    fixed: str | None = None

    def names(self) -> list[str]:
        others = filter(
            None, (self.id, self.redshift, self.fixed, *self.keep, *self.binning, *self.position)
        )
        return list(dict.fromkeys([*self.photometry.columns(), *others]))

    def kinds(self) -> dict[str, Any]:
        """The reader's options that say which hold numbers, and which IDs."""
        return {"numeric": self.photometry.columns(), "ids": [self.id] if self.id else []}


def find_columns(
    names: Sequence[str],
    photometry: Photometry,
    catalogue: Catalogue,
    inherited: tuple[str | None, str | None],
    where: str,
) -> Columns:
    """The columns to read among a file's `names`. `inherited` is the sample's ID and redshift.

    A column that the catalogue's config names must be there. An inherited one may be absent.
    """
    binning = {}
    for name in (name for cut in catalogue.cuts for name in cuts.parse(cut).columns):
        own = name if name in names else name.removesuffix("_input")
        if own in names or not _may_be_predicted(name, catalogue):
            binning[own] = "cuts"
    if catalogue.weight:
        binning[catalogue.weight] = "weight"
    if isinstance(catalogue.bins, Bins) and catalogue.bins.column:
        binning[catalogue.bins.column] = "bins.column"
    require_bands(photometry, names, where)
    needed = of_photometry(photometry) + named("id", catalogue.id)
    needed += named("redshift", catalogue.redshift) + named("keep", *catalogue.keep)
    needed += named("position", *catalogue.position or ())
    require(needed + [RequiredColumn(key, name) for name, key in binning.items()], names, where)
    id, redshift = label_columns(names, photometry, *inherited)
    id, redshift = catalogue.id or id, catalogue.redshift or redshift
    keep = kept_columns(catalogue.keep, id, redshift)
    fixed = catalogue.properties.redshift if catalogue.properties else None
    if fixed == "z_spec" and redshift and not has(names, fixed):
        fixed = redshift
    require(named("properties.redshift", fixed), names, where)
    return Columns(photometry, id, redshift, keep, list(binning), catalogue.position or (), fixed)


def _may_be_predicted(name: str, catalogue: Catalogue) -> bool:
    """The committee may not be trained yet, so its classes and further outputs are unknown."""
    if catalogue.properties and described(name):
        return True
    return name in DESCRIPTIONS or name.startswith("p_") or name.endswith(("_phot", "_err"))
