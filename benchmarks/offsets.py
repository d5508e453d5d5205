"""Whether a catalogue's report finds a wrong zero point, and spares honest surveys.

The labels are a catalogue's `train` rows and the survey its `valid` ones, each cut or made noisier.
"""

import argparse
from dataclasses import replace

import numpy as np
import pyarrow as pa

from annzplus.catalogue.description import HIGHEST, describe
from annzplus.catalogue.fluxes import fainter, magnitudes
from annzplus.catalogue.measurements import UNOBSERVED
from annzplus.catalogue.photometry import Photometry
from annzplus.config.photometry import PhotometryConfig
from annzplus.model.coverage.depth import degraded
from annzplus.model.coverage.novelty import fit_coverage
from annzplus.model.coverage.offsets import band_offsets
from annzplus.survey.overview import SUBSAMPLES
from benchmarks import measure
from benchmarks.accuracy import catalogue, photometry_of

NAMES = ("sdss", "stripe82", "lrg", "dc2", "deep2", "buzzard", "jades", "bgs", "quasars")


def cases(name):
    """Pairs of labels and an honest survey, by name."""
    rows = catalogue(name).sample(frac=1, random_state=0)
    photometry = Photometry.from_config(PhotometryConfig(**photometry_of(rows)))
    sides = [rows[rows["split"] == split][:8000] for split in ("train", "valid")]
    labels, survey = (photometry.measure(pa.Table.from_pandas(side)) for side in sides)
    band, z = fit_coverage(labels).edge.edge_bands[0], sides[0]["redshift"].to_numpy()
    ours, theirs = (magnitudes(side)[0][band] for side in (labels, survey))
    value, state = survey.value.copy(), survey.state.copy()
    value[0], state[0] = np.nan, UNOBSERVED
    yield "alike", labels, survey
    yield "bright labels", labels.take(ours < np.nanquantile(ours, 0.4)), survey
    yield "near labels", labels.take(z < np.quantile(z, 0.6)), survey
    yield "200 labels", labels.take(slice(200)), survey
    yield "faint half", labels, survey.take(theirs > np.nanmedian(theirs))
    yield "no bluest band", labels, replace(survey, value=value, state=state)
    if np.isfinite(labels.error).any():
        yield "deeper", degraded(labels, np.full(labels.value.shape, 2.5)), survey
        yield "shallower", labels, degraded(survey, np.full(survey.value.shape, 2.5))


def judge(labels):
    """A function that gives a survey's clear offsets."""
    coverage = fit_coverage(labels)
    band = coverage.edge.edge_bands[0]
    faintest = describe(labels)["magnitude"][band, HIGHEST]

    def clear(survey):
        bright = survey.take(magnitudes(survey)[0][band] < faintest)
        some = bright.take(slice(SUBSAMPLES["bright"]))
        return [offset for offset, _ in band_offsets(coverage, some, len(labels)).clear]

    return clear


def outcomes(name):
    honest, false, found, wrong, missed, errors = 0, [], 0, [], [], [0]
    for case, labels, survey in cases(name):
        clear, honest = judge(labels), honest + 1
        false += [case] * bool(clear(survey))
        for band in range(len(survey.value)) if case in ("alike", "bright labels") else ():
            size = 0.1 * (-1) ** band
            if not (offsets := clear(fainter(survey, size * np.eye(len(survey.value))[band]))):
                missed.append(band)
            elif offsets[0].band != band:
                wrong.append(band)
            else:
                found, errors = found + 1, [*errors, abs(offsets[0].size - size)]
    return [name, honest, ", ".join(false) or 0, found, max(errors), wrong or 0, missed or 0]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    header = ["Catalogue", "Honest surveys", "Warned", "Offsets of 0.1 found", "Largest error"]
    header += ["Bands mistaken", "Bands missed"]
    measure.table("Zero points", header, map(outcomes, parser.parse_args(argv).names))


if __name__ == "__main__":
    main()
