"""A committee as users meet it: tables in, tables out, and its file."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.measurements import MEASURED, Measurements
from annzplus.catalogue.photometry import Photometry
from annzplus.config.base import explained
from annzplus.config.catalogues import Catalogue
from annzplus.errors import UserError, about
from annzplus.files import user_path
from annzplus.io.tables import names_of
from annzplus.model import committee_file, tables
from annzplus.model.absent_bands import with_nearest_held_out
from annzplus.model.class_shares import ClassShares
from annzplus.model.coverage.novelty import Coverage, widening
from annzplus.model.dataset import Dataset
from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates, Estimator
from annzplus.model.flagging import finished, novelty_of
from annzplus.model.held_out_redshifts import HeldOutRedshifts
from annzplus.model.recipes import stages
from annzplus.model.roles import ClassRoles
from annzplus.model.teaching.record import TemplateRecord
from annzplus.nn.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Committee:
    """Trained networks, with the names of the columns that they read and write.

    `annzplus.fit` makes one, and `annzplus.load` opens one.

    Attributes
    ----------
    recipe : str
        How it was trained.
    seeds, diverged : list of int
        The seeds of its members, and of those that diverged and were left out.
    classes, classes_with_redshifts : list
        The classes that it tells apart, if any, and those among them that have a density.
    redshift_range : (float, float)
        From zero to a redshift that its densities hardly pass: the ends of a grid for `pdf`.
    notes : list of str
        What training found that the user should know.
    provenance : dict
        The version and the settings that made it.

    Examples
    --------
    >>> committee
    <Committee of 4 annz+ members on the bands u, g, r, i, z>
    """

    recipe: str
    photometry: Photometry
    id: str | None
    redshift: str | None
    outputs: list[str]
    seeds: list[int]
    diverged: list[int]
    notes: list[str]
    provenance: dict[str, Any]
    # The recipe's weights and calibration. It is empty if every member diverged.
    state: Arrays
    coverage: Coverage
    # Quantiles of the training sample's photometry, which a catalogue is checked against.
    typical: Arrays = field(default_factory=dict)
    output_units: tuple[str, ...] = ()
    classify: str | None = None
    roles: ClassRoles = field(default_factory=ClassRoles)
    class_shares: ClassShares | None = None
    held_out_redshifts: HeldOutRedshifts | None = None
    # The same galaxies as they are predicted from other sets of bands.
    other_held_out: tuple[HeldOutRedshifts, ...] = ()
    template_record: TemplateRecord | None = None
    # The share of the held-out rows that were given their own class.
    held_out_accuracy: float | None = None

    def __repr__(self) -> str:
        bands, inputs = self.photometry.bands, self.photometry.inputs
        read = f"the bands {', '.join(bands)}" if bands else ", ".join(inputs)
        return f"<Committee of {len(self.seeds)} {self.recipe} members on {read}>"

    def predict(
        self, table: Any, *, keep: str | Iterable[str] | None = None, check: bool = True
    ) -> "pd.DataFrame":
        """Estimate each row's redshift, and its class if the committee has classes.

        Parameters
        ----------
        table : DataFrame, astropy Table, Arrow table or dict of arrays
            It has the columns that the committee was trained on. Fluxes that carry a unit are
            converted to the committee's.
        keep : list of str, optional
            Columns to copy into the result. One whose name is taken becomes `<name>_input`.
        check : bool
            Raise `UserError` if the photometry plainly differs from the training sample's.

        Returns
        -------
        DataFrame
            A row per row, with a DataFrame's own index: `id`, `z_phot`, `z_err`, `flags`,
            `reliable` and the other prediction columns. A row with no estimate holds NaN and the
            flag 2. Its `attrs` hold the columns' descriptions and units, which `annzplus.save`
            writes.

        Examples
        --------
        >>> estimates = committee.predict(galaxies, keep=["mag_r"])
        >>> trusted = estimates[estimates["reliable"]]
        """
        from annzplus.model import frames  # with pandas, which a shard must not wait for

        keep = [] if keep is None else [keep] if isinstance(keep, str) else list(keep)
        id, redshift = tables.label_columns(
            names_of(table), self.photometry, self.id, self.redshift
        )
        id = id or frames.index_name(table)
        arrow = tables.checked(self, table, filter(None, [id, redshift, *keep]), check)
        return frames.to_frame(tables.predict_table(self, arrow, id, redshift, keep), table)

    def pdf(
        self, table: Any, grid: Any, *, given: str | int | None = None, check: bool = True
    ) -> Array:
        """Evaluate each row's probability density in redshift.

        Parameters
        ----------
        table : DataFrame, astropy Table, Arrow table or dict of arrays
            As for `predict`.
        grid : array
            The redshifts to evaluate at.
        given : str or int, optional
            A class that the objects are taken to be of. By default they are of any class that has
            redshifts.
        check : bool
            As for `predict`.

        Returns
        -------
        array
            The (rows, len(grid)) densities. A row with no estimate holds NaN.

        Examples
        --------
        >>> committee.pdf(galaxies, np.linspace(0, 0.5, 251)).shape
        (600, 251)
        """
        grid = tables.as_grid(grid)
        return tables.density_matrix(self, tables.checked(self, table, check=check), grid, given)

    def properties(
        self,
        table: Any,
        redshift: str | None = None,
        rest_frame: str | Path | Iterable[str | Path] = (),
        *,
        check: bool = True,
    ) -> "pd.DataFrame":
        """Estimate stellar masses, star formation rates, dust and rest-frame colours.

        The committee must have been trained with `filters`. See docs/guides/properties.md.

        Parameters
        ----------
        table : DataFrame, astropy Table, Arrow table or dict of arrays
            As for `predict`.
        redshift : str, optional
            A column of known redshifts. The rows that have none, and by default all rows, are
            averaged over their redshift density.
        rest_frame : list of str, optional
            Filter curves, by name or file, in each of which to give the absolute magnitude.
        check : bool
            As for `predict`.

        Returns
        -------
        DataFrame
            The columns of `predict`, and then `log_mass`, `log_sfr` and `av` with their `_low68`
            and `_high68`, `rest_u_v`, `rest_v_j`, `abs_mag_<curve>`, `chi2` and `bands_fitted`.
            `flags` includes 16 where no model galaxy fits. A likely star has NaN for properties.

        Examples
        --------
        >>> committee.properties(galaxies, redshift="z_spec")["log_mass"]  # doctest: +SKIP
        """
        from annzplus.model import frames
        from annzplus.model.properties.tables import property_table

        curves = [rest_frame] if isinstance(rest_frame, str | os.PathLike) else rest_frame
        arrow, id = self._with_ids(table, redshift, check)
        found = property_table(self, arrow, id, redshift, list(map(str, curves)))
        return frames.to_frame(found, table)

    def draw(
        self,
        table: Any,
        draws: int = 100,
        seed: int = 0,
        *,
        redshift: str | None = None,
        check: bool = True,
    ) -> "pd.DataFrame":
        """Draw redshifts from each row's density, and properties given each redshift.

        The committee must have been trained with `filters`. See docs/guides/properties.md.

        Parameters
        ----------
        table : DataFrame, astropy Table, Arrow table or dict of arrays
            As for `predict`.
        draws : int
            How many for each row.
        seed : int
            A row's draws depend only on this, on their number and on its own photometry.
        redshift, check
            As for `properties`.

        Returns
        -------
        DataFrame
            `draws` consecutive rows for each row, with `id`, `redshift`, `log_mass`, `log_sfr`
            and `av`. The k-th draws of all the rows are one realisation of the catalogue.

        Examples
        --------
        >>> committee.draw(galaxies, draws=20).groupby("id")["log_mass"].std()  # doctest: +SKIP
        """
        from annzplus.model import frames
        from annzplus.model.properties.tables import draw_table

        arrow, id = self._with_ids(table, redshift, check)
        return frames.to_frame(draw_table(self, arrow, id, redshift, draws, seed), None)

    def show(
        self, table: Any, redshifts: float | Iterable[float] = (), *, check: bool = True
    ) -> "Figure":
        """Draw one object's photometry and p(z), and with `filters` its best model galaxies.

        Parameters
        ----------
        table : DataFrame, astropy Table, Arrow table or dict of arrays
            One row, as for `predict`. Its ID and known redshift are shown if it has them.
        redshifts : list of float, optional
            Further redshifts to show a solution at, beside `z_phot` and any second peak.
        check : bool
            As for `predict`.

        Returns
        -------
        matplotlib.figure.Figure
            As wide as a journal's page. pyplot does not know of it, so there is nothing to close.

        Examples
        --------
        >>> committee.show(galaxies[galaxies["id"] == 7]).savefig("galaxy.pdf")
        """
        from annzplus.model.show import figure, one_row  # with Matplotlib

        return figure.figure_of(one_row.galaxy_in(self, table, redshifts, check))

    def _with_ids(self, table: Any, redshift: str | None, check: bool) -> tuple[Any, str | None]:
        """The checked Arrow table, and its column of IDs."""
        from annzplus.model import frames

        if not isinstance(redshift, str | None):
            raise UserError("`redshift` must be the name of a column of the table.")
        id = tables.label_columns(names_of(table), self.photometry, self.id, None)[0]
        id = id or frames.index_name(table)
        return tables.checked(self, table, filter(None, [id, redshift]), check), id

    def with_photometry(
        self,
        *,
        bands: Mapping[str, str | Sequence[str] | None] | None = None,
        photometry: str | None = None,
        unit: Any = None,
        zero_point: float | None = None,
        errors: str | None = None,
        reddening: str | Mapping[str, Any] | None = None,
        extinction: Mapping[str, str | None] | None = None,
        limits: str | None = None,
        vega: str | Sequence[str] | None = None,
        undetected: float | Sequence[float] | None = None,
        unobserved: float | Sequence[float] | None = None,
        inputs: str | Sequence[str] | None = None,
    ) -> "Committee":
        """The same committee for a catalogue whose photometry is given in another way.

        The arguments are the keys of a catalogue in the config. What is not given stays.

        Parameters
        ----------
        bands : dict, optional
            `[value column, error column]` for each band whose columns differ, or None for a band
            that the catalogue lacks.
        photometry : {"magnitude", "flux"}, optional
            What the bands hold, whatever the committee was trained on.
        unit, zero_point : optional
            The fluxes' unit, or the AB magnitude of a flux of 1. By default the columns' own.
        errors : {"sigma", "inverse_variance"}, optional
            What the error columns hold.
        reddening, extinction : optional
            A column of E(B-V), or each band's column of extinction. `extinction={}` says that the
            bands are corrected already.
        limits : {"negative_error"}, optional
            How upper limits are marked.
        vega : list of str, optional
            The bands that are on the Vega system.
        undetected, unobserved : list of float, optional
            The values that mean too faint, and never measured.
        inputs : list of str, optional
            The columns of the further inputs, in their order.

        Returns
        -------
        Committee
            It reads such catalogues, and can be saved. This one is not changed.

        Examples
        --------
        >>> without_u = committee.with_photometry(bands={"u": None})
        >>> len(without_u.predict(galaxies.drop(columns=["mag_u", "err_u"])))
        600
        """
        keys: dict[str, Any] = {"bands": bands or {}, "inputs": inputs, "vega": vega}
        keys |= {"photometry": photometry, "unit": unit, "zero_point": zero_point, "errors": errors}
        keys |= {"reddening": reddening, "extinction": extinction, "limits": limits}
        keys |= {"undetected": undetected, "unobserved": unobserved}
        with explained("with_photometry"):
            catalogue = Catalogue.model_validate({"path": "table", **keys})
        with about("with_photometry"):
            return self.restated(catalogue)

    def restated(self, catalogue: Catalogue) -> "Committee":
        """`with_photometry`, for keys that are validated already."""
        photometry = self.photometry.restated(catalogue)
        if {*photometry.vega} ^ {*photometry.given_vega} and not photometry.pivots:
            # Files before format 3 hold only the curves' names.
            from annzplus.templates.systems import with_systems

            photometry = with_systems(photometry)
        return with_nearest_held_out(replace(self, photometry=photometry))

    def save(self, path: str | Path) -> None:
        """Write the committee file, which `annzplus.load` and the commands open.

        Parameters
        ----------
        path : str or Path
            The file, by custom ending in `.npz`. It replaces only another committee's file.

        Examples
        --------
        >>> committee.save("mine.npz")
        """
        committee_file.write(user_path(path).resolve(), self)

    @cached_property
    def estimator(self) -> Estimator | None:
        return stages(self.recipe).estimator(self.state) if self.state else None

    @property
    def templates(self) -> dict[str, Any] | None:
        """What the template fit found, with `filters`. See docs/guides/templates.md."""
        return dict(json.loads(self.template_record.summary)) if self.template_record else None

    @property
    def classes(self) -> list[Any]:
        """The names of the classes that it tells apart, if any."""
        return list(self.roles.names)

    @property
    def classes_with_redshifts(self) -> list[str | int]:
        """The classes that have a density. Stars have none."""
        return [name for at, name in enumerate(self.classes) if at in self.roles.with_redshifts]

    @property
    def has_redshifts(self) -> bool:
        """Whether it gives redshifts, and is not a plain classifier."""
        return bool(self.roles.with_redshifts)

    @property
    def redshift_range(self) -> tuple[float, float]:
        """From zero to a redshift that the densities hardly pass."""
        state = self.state
        top = float(state["highest"]) if "highest" in state else np.inf
        top = (
            state["bounds"][: len(state["owners"]), 1].max(initial=0) if "bounds" in state else top
        )
        return 0.0, round(1.15 * float(top) + 0.05, 1) if 0 < top < np.inf else 3.0

    def try_out(self) -> None:
        """Estimate a table of no rows, which raises if the arrays do not fit each other."""
        value = np.ones((len(self.photometry.bands), 0))
        inputs = np.ones((len(self.photometry.inputs), 0))
        state = np.full(value.shape, MEASURED, np.uint8)
        row = Measurements(self.photometry.kind, value, value, state, inputs)
        _ = self.densities(row) if self.has_redshifts else self.estimate(row)

    def estimate(self, measurements: Measurements, given: str | int | None = None) -> Estimates:
        """The prediction columns, with NaN and a flag where a row cannot be estimated.

        `class_phot` is an index into `classes`, or -1. With `given`, the redshifts are those of
        objects of that class.
        """
        index = self._index_of(given)
        with one_thread(), np.errstate(all="ignore"):
            novelty, unlabelled = novelty_of(self, measurements)
            if self.estimator is None:
                estimates = self._nothing(len(measurements))
            else:
                estimates = self.estimator.estimate(measurements, widening(novelty), index)
            return finished(self, measurements.usable, estimates, novelty, unlabelled)

    def densities(self, measurements: Measurements, given: str | int | None = None) -> Mixture:
        """The densities of `estimate`, without the cost of its columns."""
        if not self.has_redshifts:
            raise UserError("this committee only classifies, and has no densities of redshift.")
        index = self._index_of(given)
        if self.estimator is None:
            return Mixture.unknown(len(measurements))
        with one_thread(), np.errstate(all="ignore"):
            factor = widening(novelty_of(self, measurements)[0])
            return self.estimator.densities(measurements, factor, index).only(measurements.usable)

    def held_out(self, labelled: Dataset) -> tuple[Array, Estimates]:
        """The labelled rows that were not fitted, as indices, and their estimates."""
        with one_thread(), np.errstate(all="ignore"):
            if self.estimator is None:
                rows = np.flatnonzero(labelled.valid)
                estimates = self._nothing(len(rows))
            else:
                rows, estimates = self.estimator.held_out(labelled)
            held = labelled.measurements.take(rows)
            return rows, finished(self, held.usable, estimates, *novelty_of(self, held))

    def members(self, measurements: Measurements) -> Array:
        """Each seed's own (seeds, rows) redshifts, with NaN for a member that diverged."""
        redshifts = np.full((len(self.seeds), len(measurements)), np.nan)
        if self.estimator is not None and self.has_redshifts:
            converged = [seed not in self.diverged for seed in self.seeds]
            with one_thread(), np.errstate(all="ignore"):
                redshifts[converged] = self.estimator.members(measurements)
        redshifts[:, ~measurements.usable] = np.nan
        return redshifts

    def _index_of(self, given: str | int | None) -> int | None:
        if given is None:
            return None
        names = [str(name) for name in self.classes_with_redshifts]
        if str(given) not in names:
            listed = f"Those with redshifts are: {', '.join(names)}." if names else "It has none."
            raise UserError(f"the committee has no density for a class {given!r}. {listed}")
        return [str(name) for name in self.classes].index(str(given))

    def _nothing(self, rows: int) -> Estimates:
        names = ["z_phot", "z_err"] * self.has_redshifts
        names += [f"class_{index}" for index in range(len(self.classes))]
        return Estimates(dict.fromkeys(names, np.full(rows, np.nan)), Mixture.unknown(rows))


def load(path: str | Path) -> Committee:
    """Open a committee file of this or any earlier release. No code in the file is run.

    Parameters
    ----------
    path : str or Path
        A file that `annzplus.save` or the workflow wrote.

    Returns
    -------
    Committee
        It gives the same predictions as the one that was saved.

    Examples
    --------
    >>> committee.save("mine.npz")
    >>> annzplus.load("mine.npz").recipe
    'annz+'
    """
    return committee_file.read(user_path(path), Committee)


def opened(committee: Committee | str | Path) -> Committee:
    """The first argument of the functions that take a committee or its file."""
    if isinstance(committee, str | os.PathLike):
        return load(committee)
    if not isinstance(committee, Committee):
        raise UserError(f"give a committee or its file first, not a {type(committee).__name__}.")
    return committee
