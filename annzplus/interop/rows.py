"""Labelled rows from bare arrays, for the interfaces that have no sample config."""

import numpy as np

from annzplus.catalogue.measurements import Array, Measurements
from annzplus.model.labelled import Labelled


def unweighted(measurements: Measurements, targets: Array, training_rows: int) -> Labelled:
    """`targets` is (outputs, rows), redshift first. The rows after `training_rows` validate."""
    index = np.arange(len(measurements))
    return Labelled(
        measurements,
        redshift=targets[0],
        outputs=targets[1:],
        weight=np.ones(len(index)),
        valid=index >= training_rows,
        group=index,
        simulated=np.zeros(len(index), bool),
    )
