"""A whole recipe: each member fits a straight line in the magnitudes to a resample of the rows."""

from dataclasses import dataclass

import numpy as np

from annzplus.model.density import Mixture
from annzplus.model.estimates import Estimates
from annzplus.model.training_set import TrainingSet


def terms(measurements):
    return np.vstack([np.nan_to_num(measurements.value), np.ones(len(measurements))])


def prepare(labelled, target, taught):
    return TrainingSet.of(labelled)


def train(training, settings, member):
    labelled = training.sources[0].rows
    rows = np.random.default_rng(member.seed).choice(np.flatnonzero(~labelled.valid), settings.rows)
    line = np.linalg.lstsq(terms(labelled.measurements).T[rows], labelled.redshift[rows])[0]
    return {"line": line, "curve": np.empty((0, 3)), "diverged": np.array(False)}


def combine(training, settings, members):
    labelled = training.calibration
    lines = np.array([member["line"] for member in members])
    misses = lines.mean(axis=0) @ terms(labelled.measurements) - labelled.redshift
    return {"lines": lines, "scatter": misses[labelled.valid].std()}


def estimator(state):
    return Lines(state["lines"], state["scatter"])


@dataclass
class Lines:
    lines: np.ndarray
    scatter: float

    def members(self, measurements):
        return self.lines @ terms(measurements)

    def estimate(self, measurements, widening=None, given=None):
        z_phot = self.members(measurements).mean(axis=0)
        z_err = np.full(len(z_phot), self.scatter)
        return Estimates({"z_phot": z_phot, "z_err": z_err}, Mixture.normal(z_phot, z_err))

    def densities(self, measurements, widening=None, given=None):
        return self.estimate(measurements).densities

    def held_out(self, labelled):
        rows = np.flatnonzero(labelled.valid)
        return rows, self.estimate(labelled.measurements.take(rows))
