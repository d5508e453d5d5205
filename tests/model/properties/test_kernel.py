import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from annzplus.model.density import Mixture
from annzplus.model.mixture.summaries import quantiles
from annzplus.model.properties.grid import log_dimming
from annzplus.model.properties.kernel import compare


@pytest.mark.parametrize("bands", [2, 3, 4, 8])
def test_models_are_drawn_as_often_as_a_plain_posterior_says(bands):
    rng, draws, freedom = np.random.default_rng(bands), 4000, 8
    models = rng.uniform(0.3, 1, (5 * 32, bands)).astype(np.float32)
    chosen = rng.permutation(len(models)).reshape(5, 32).astype(np.int32)
    prior = rng.uniform(0.1, 1, chosen.shape).astype(np.float32)
    flux = rng.uniform(0.5, 1, (1, bands)).astype(np.float32)
    precision = rng.uniform(50, 200, (1, bands)).astype(np.float32)
    precision[0, 2:3] = 0
    levels = np.tile(np.float32((np.arange(draws) + 0.5) / draws), (2, 1))
    model, amplitude = np.empty((2, draws + 1), np.intp), np.empty((2, draws + 1), np.float32)
    found, cases = (model, amplitude, np.zeros((2, bands), np.float32)), [[0, 0, 0], [1, 0, 2]]
    compare((flux, precision, levels), np.array(cases), models, (chosen, prior), 3, freedom, found)

    scale = models @ (flux * precision)[0] / (models**2 @ precision[0])
    chi2 = (flux - scale[:, None] * models) ** 2 @ precision[0]
    likelihood = (1 + chi2 / freedom) ** (-(freedom + np.count_nonzero(precision) - 1) / 2)
    for case, _, first in cases:
        near = chosen[first : first + 3].ravel()
        chance = likelihood[near] * prior[first : first + 3].ravel()
        counts = np.bincount(model[case, :-1], minlength=len(models))
        assert counts[near] == pytest.approx(draws * chance / chance.sum(), abs=1.5)
        assert chi2[model[case, -1]] == pytest.approx(chi2[near].min(), abs=1e-3)
        assert amplitude[case] == pytest.approx(scale[model[case]], rel=1e-5)


def test_quantiles_invert_the_distribution_across_separate_peaks():
    rng, levels = np.random.default_rng(0), (np.arange(8) + 0.5) / 8
    parts = rng.dirichlet([1, 1, 1], 300).T, rng.uniform(0, 9, (3, 300))
    density = Mixture(*parts, 10 ** rng.uniform(0, 2.3, (3, 300)))
    for level, z in zip(levels, quantiles(density, levels).T, strict=True):
        assert density.cdf(z) == pytest.approx(level, abs=0.005)


def test_distances_are_astropys_down_to_the_nearest_galaxies():
    z = np.array([0.0005, 0.003, 0.1, 2, 14])
    distance = FlatLambdaCDM(H0=70, Om0=0.3).luminosity_distance(z).value
    assert log_dimming(z) == pytest.approx(np.log10(distance**2 / (1 + z)), abs=0.001)
