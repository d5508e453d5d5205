import numpy as np

from annzplus.catalogue.measurements import MEASURED, UNOBSERVED
from annzplus.model.mixture.augment import damage
from annzplus.model.mixture.scaling import fit_features


def test_a_band_that_training_takes_away_reads_as_an_absent_one(simulated):
    rows = simulated(2000)
    features = fit_features(rows)
    readings = features.read(rows)
    damage(readings, features, np.full(2000, 0.4), np.random.default_rng(0))
    for absent in ([0], [4], [0, 1], [0, 4], [2]):
        pattern = np.where(np.isin(range(5), absent), UNOBSERVED, MEASURED)[:, None]
        struck = (readings.state == pattern).all(axis=0)
        assert struck.sum() > (100 if absent in ([0], [4]) else 10)
        expected = features(rows.without(absent))[:, struck]
        np.testing.assert_allclose(features.encode(readings)[:, struck], expected, atol=1e-4)
