"""The report's metrics for any table of objects whose redshifts or classes are known."""

from pathlib import Path
from typing import Any

import numpy as np

from annzplus.errors import UserError
from annzplus.evaluation.metrics import Metrics, metrics
from annzplus.evaluation.record import in_blocks, score_rows
from annzplus.io.tables import names_of
from annzplus.model.committee import Committee, opened
from annzplus.model.dataset import Dataset
from annzplus.model.splits import known_labels
from annzplus.model.tables import checked, label_columns


def score(
    committee: Committee | str | Path,
    table: Any,
    *,
    redshift: str | None = None,
    check: bool = True,
) -> Metrics:
    """Score a committee against known redshifts and classes, as the report does.

    Give it rows that the committee was not trained on. Those that it has learnt from score better
    than a survey would.

    Parameters
    ----------
    committee : Committee, str or Path
        A committee, or its file.
    table : pandas.DataFrame, astropy.table.Table or pyarrow.Table
        The photometry and what is known, under the training sample's column names. Further
        outputs and classes are scored if their columns are there. A row with no known redshift
        counts only towards those, and a class that the committee never saw is not scored.
    redshift : str, optional
        The column of known redshifts. By default, the training sample's.
    check : bool, default True
        Whether to refuse photometry that plainly differs from the training sample's.

    Returns
    -------
    dict
        The metrics under the keys of ``metrics.json``, such as ``sigma_68``, ``outliers``,
        ``coverage_68`` and ``log_loss``. Each has the ends of its 95% interval beside it, as
        ``sigma_68_low`` and ``sigma_68_high``, and is None if no row gives it. ``rows`` counts the
        redshifts that were scored, ``flagged`` those with a flag, and ``unestimated`` those that
        were left out for having no estimate.

    Raises
    ------
    UserError
        If a column is missing, the check fails, or no row has anything to score against.

    Examples
    --------
    >>> scores = annzplus.score(committee, galaxies)
    >>> scores["rows"]
    600
    >>> scores["sigma_68_low"] < scores["sigma_68"] < scores["sigma_68_high"]
    True
    """
    committee = opened(committee)
    known = _known(committee, table, redshift, check)
    if not (np.isfinite(known.redshift).any() or (known.classes >= 0).any()):
        wanted = [redshift or committee.redshift, committee.classify]
        named = " or ".join(repr(name) for name in wanted if name)
        raise UserError(
            f"the table has nothing to score against{f' in a column {named}' if named else ''}. "
            "Name its column of known redshifts with `redshift=`."
        )
    blocks = in_blocks(committee, known.measurements)
    found, _ = score_rows(blocks, known.redshift)
    return metrics(found.columns, known, committee.outputs)


def _known(committee: Committee, table: Any, redshift: str | None, check: bool) -> Dataset:
    """The table's photometry, and whatever it knows of what the committee estimates."""
    names = names_of(table)
    if redshift is None:
        _, redshift = label_columns(names, committee.photometry, None, committee.redshift)
    classify = committee.classify if committee.classify in names else None
    present = [name for name in committee.outputs if name in names]
    arrow = checked(committee, table, filter(None, [*present, classify, redshift]), check)
    known = known_labels(arrow, committee.roles, redshift, classify, committee.outputs)
    return Dataset.of(committee.photometry.measure(arrow), **known)
