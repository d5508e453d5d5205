"""A `mixture` committee as the arrays of its file."""

from dataclasses import astuple

import numpy as np

from annzplus.arrays import Arrays, packed, unpacked
from annzplus.model.classes import ClassCalibration
from annzplus.model.mixture.calibration import Calibration
from annzplus.model.mixture.distillation import Distilled
from annzplus.model.mixture.estimator import MixtureEstimator
from annzplus.model.mixture.features import Features
from annzplus.nn.heads import Heads
from annzplus.nn.network import Network


def to_arrays(committee: MixtureEstimator) -> Arrays:
    return {
        **packed(committee.features),
        **packed(committee.class_calibration),
        "sizes": np.array(committee.network.sizes),
        "activation": np.array(committee.network.activation),
        "components": np.array(committee.heads.components),
        "owners": np.array(committee.heads.owners, int),
        "weights": committee.weights,
        "holds": committee.holds,
        "target_centre": committee.centre,
        "target_spread": committee.spread,
        "highest": np.array(committee.highest),
        "calibration": np.array([astuple(one) for one in committee.calibrations]),
        "narrowing": np.array(committee.narrowing),
        "error_factor": committee.error_factor,
    }


def estimator(state: Arrays) -> MixtureEstimator | Distilled:
    further, classes = len(state["error_factor"]), len(state["class_offset"])
    committee = MixtureEstimator(
        features=unpacked(Features, state),
        network=Network(tuple(state["sizes"].tolist()), str(state["activation"])),
        heads=Heads(int(state["components"]), further, classes, tuple(state["owners"].tolist())),
        weights=state["weights"],
        holds=state["holds"],
        centre=state["target_centre"],
        spread=state["target_spread"],
        highest=float(state["highest"]),
        calibrations=tuple(Calibration(*rows) for rows in state["calibration"]),
        narrowing=float(state["narrowing"]),
        error_factor=state["error_factor"],
        class_calibration=unpacked(ClassCalibration, state),
    )
    return Distilled.of(committee, state["student"]) if len(state["student"]) else committee
