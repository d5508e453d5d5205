"""The redshift distributions of a catalogue's bins, as a user gets them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annzplus.arrays import Array, Arrays
from annzplus.evaluation.nz import files
from annzplus.files import user_path

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class RedshiftDistributions:
    """The n(z) of tomographic bins. Each curve has an area of 1, or is 0 where nothing is known.

    Attributes
    ----------
    z : (points,) array
        Evenly spaced redshifts from 0.
    nz, nz_err : (bins, points) array
        The estimate to use, and the realisations' standard deviation at each redshift.
    realisations : (realisations, bins, points) array
        Equally likely n(z). The bins of one realisation belong together.
    covariance : (2 * bins, 2 * bins) array
        That of the bins' means and then their widths, over the realisations.
    stacked, spectroscopic : (bins, points) array
        The two estimates that `nz` combines: the stacked densities, and the reweighted redshifts
        of the held-out galaxies.
    columns : dict of (bins,) array
        The columns of `nz_means.csv`, such as `mean`, `mean_err`, `width` and `width_err`.
    notes : list of str
        What the uncertainties leave out, and whether the labels lack part of the survey.
    bin : (rows,) array
        From `annzplus.nz`, each row's bin from 0, or -1 for a row in none.
    """

    z: Array
    nz: Array
    nz_err: Array
    realisations: Array
    covariance: Array
    stacked: Array
    spectroscopic: Array
    columns: Arrays
    notes: list[str]
    bin: Array | None = None

    def __repr__(self) -> str:
        means = zip(self.columns["mean"], self.columns["mean_err"], strict=True)
        listed = ", ".join(f"{mean:.3f} ± {error:.3f}" for mean, error in means)
        return (
            " ".join([f"<n(z) of {len(self.nz)} bins, with the means {listed}.", *self.notes]) + ">"
        )

    @property
    def means(self) -> "pd.DataFrame":
        """`nz_means.csv` as a table, with a row per bin."""
        # Imported here, because the workflow's job would spend a fifth of its time on it.
        import pandas as pd

        return pd.DataFrame(self.columns).rename_axis("bin")

    def save(self, folder: str | Path) -> None:
        """Write the files that the workflow gives a catalogue with `bins` into `folder`."""
        folder, z = user_path(folder), self.z
        bins = [f"bin_{index}" for index in range(len(self.nz))]
        for name in ("nz", "nz_err", "stacked", "spectroscopic"):
            curves = dict(zip(bins, getattr(self, name), strict=True))
            file = f"{name}.csv" if name.startswith("nz") else f"nz_{name}.csv"
            files.write_csv(folder / file, {"z": z} | curves)
        files.write_csv(folder / "nz_means.csv", {"bin": np.array(bins)} | self.columns)
        names = [f"{kind}_{index}" for kind in ("mean", "width") for index in range(len(bins))]
        covariance = dict(zip(names, self.covariance, strict=True))
        files.write_csv(folder / "nz_covariance.csv", {"quantity": np.array(names)} | covariance)
        files.write_sacc(
            folder / "nz.sacc.fits", z, self.nz, self._shifts_and_stretches(), self.notes
        )
        files.write_cosmosis(folder / "nz.cosmosis.fits", z, self.nz, self.realisations, self.notes)
        files.write_qp(folder / "nz_realisations.hdf5", z, self.realisations, self.notes)

    def _shifts_and_stretches(self) -> Array:
        """Their covariance, in pairs for the bins that hold weight. A stretch divides a width."""
        filled = np.flatnonzero(self.nz.any(axis=1))
        order = np.column_stack([filled, filled + len(self.nz)]).ravel()
        slope = np.append(np.ones(len(self.nz)), -1 / np.fmax(self.columns["width"], 1e-9))[order]
        return np.asarray(self.covariance[np.ix_(order, order)] * np.outer(slope, slope))
