"""n(z) for a table in memory, by the same steps as a catalogue's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from annzplus.arrays import Array, Arrays
from annzplus.catalogue.measurements import Measurements
from annzplus.config.base import explained
from annzplus.config.catalogues import Bins, Catalogue
from annzplus.errors import UserError
from annzplus.evaluation.nz.binning import BinningRules
from annzplus.evaluation.nz.bins import Picker, sampled_edges
from annzplus.evaluation.nz.estimate import distributions
from annzplus.evaluation.nz.result import RedshiftDistributions
from annzplus.evaluation.nz.sums import block_sums, merge
from annzplus.io.tables import to_arrow
from annzplus.model.committee import Committee, opened
from annzplus.model.estimates import Estimates
from annzplus.model.tables import blocks, checked

# The name that weights go by when they are given as an array.
_GIVEN = "(the array given)"


def nz(
    committee: Committee | str | Path,
    table: Any,
    *,
    bins: Sequence[float] | Array | Mapping[str, Any],
    weight: str | Array | None = None,
    cuts: str | Sequence[str] = (),
    realisations: int = 100,
    zero_point_error: float = 0.0,
    check: bool = True,
) -> RedshiftDistributions:
    """The redshift distributions of a table's tomographic bins, with realisations.

    It gives the numbers that the workflow gives a catalogue with the same keys.

    Parameters
    ----------
    committee : Committee or path
        A committee, or its file.
    table : pandas, astropy or Arrow table
        The survey, with the committee's columns of photometry.
    bins : list of float, or dict
        The edges of bins in `z_phot`; or `{"equal": N}` for N bins of equal weight; or
        `{"column": NAME}` for a column that numbers each row's bin from 0.
    weight : str or array, optional
        A column of weights, such as shear weights, or the weights themselves. A row whose weight
        is missing is in no bin.
    cuts : str or list of str, optional
        What a row must meet to enter a bin, in the table's columns and the predicted ones.
    realisations : int
        How many realisations to give. The errors rest on at least 100.
    zero_point_error : float
        By how many magnitudes each band's zero point may differ from the training sample's, as
        one standard deviation.
    check : bool
        Refuse photometry whose units or zero points plainly differ from the training sample's.

    Returns
    -------
    RedshiftDistributions
        With `z`, `nz`, `nz_err`, `realisations`, `covariance`, the table `means`, and each row's
        `bin`. Its `save(folder)` writes the CSV, sacc, CosmoSIS and qp files.

    Examples
    --------
    >>> found = annzplus.nz(committee, galaxies, bins={"equal": 3}, cuts="z_err < 1")
    >>> found.means["rows"].tolist()
    [200, 200, 200]
    >>> found.realisations.shape == (100, 3, len(found.z))
    True
    """
    committee = opened(committee)
    keys = {"cuts": cuts, "realisations": realisations, "zero_point_error": zero_point_error}
    named = weight if weight is None or isinstance(weight, str) else _GIVEN
    with explained("nz"):
        form = dict(bins) if isinstance(bins, Mapping) else np.asarray(bins).tolist()
        given = Catalogue.model_validate({"path": "table", "bins": form, "weight": named, **keys})
    if given.bins is None:
        raise UserError('nz: `bins` must be a list of edges, {"equal": N} or {"column": NAME}.')
    keyed = given.bins if isinstance(given.bins, Bins) else None
    rules = BinningRules(committee, given.cuts, named, keyed.column if keyed else None)
    arrow = checked(committee, table, [n for n in rules.columns() if n != _GIVEN], check)
    if named == _GIVEN:
        if np.asarray(weight).shape != (len(arrow),):
            raise UserError(f"nz: `weight` must name a column, or hold {len(arrow):,} numbers.")
        arrow = arrow.append_column(_GIVEN, to_arrow({_GIVEN: weight})[0])

    edges = None if isinstance(given.bins, Bins) else given.bins
    if keyed and keyed.equal:
        edges = sampled_edges(len(arrow), keyed.equal, partial(_passing, rules, arrow))
    sums: Arrays = {}
    numbers = []
    for measurements, estimates, bin, weights in _binned(rules, arrow, edges):
        merge(sums, block_sums(committee, measurements, estimates, bin, weights))
        numbers.append(bin)
    found = distributions(
        committee,
        sums,
        edges,
        realisations=given.realisations,
        zero_point_error=given.zero_point_error,
    )
    return replace(found, bin=np.concatenate(numbers))


def _passing(rules: BinningRules, table: pa.Table, pick: Picker) -> Iterator[Array]:
    some = table.take(pick(0, len(table)))
    for _, estimates, bin, weights in _binned(rules, some, [-np.inf, np.inf]):
        yield np.array([estimates.columns["z_phot"], weights])[:, bin == 0]


def _binned(
    rules: BinningRules, table: pa.Table, edges: Sequence[float] | None
) -> Iterator[tuple[Measurements, Estimates, Array, Array]]:
    """Each block's measurements, estimates, bins and weights."""
    committee = rules.committee
    for _, block in blocks(committee, table):
        measurements = committee.photometry.measure(block)
        estimates = committee.estimate(measurements)
        yield measurements, estimates, *rules.apply(block, estimates, edges)
