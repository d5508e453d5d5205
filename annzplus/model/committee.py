"""A committee as users meet it: tables in, tables out, and its file."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.files import user_path
from annzplus.io.tables import names_of
from annzplus.model import committee_file, tables
from annzplus.model.trained import Trained

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Committee(Trained):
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
            A row per row, with a DataFrame's own index: `id`, `z_phot`, `z_err`, `flags` and the
            other prediction columns. A row with no estimate holds NaN and the flag 2. Its `attrs`
            hold the columns' descriptions and units, which `annzplus.save` writes.

        Examples
        --------
        >>> estimates = committee.predict(galaxies, keep=["mag_r"])
        >>> trusted = estimates[estimates["flags"] == 0]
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
