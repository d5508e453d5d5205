from types import SimpleNamespace

import numpy as np
import pytest

from annzplus.templates.misfit import chance_of, least_chance
from annzplus.templates.photometry import Fluxes
from annzplus.templates.settings import TemplateSettings


def test_the_chance_of_chi2_is_uniform_for_students_residuals():
    rng = np.random.default_rng(0)
    residuals = rng.standard_normal((400_000, 6)) * np.sqrt(8 / rng.chisquare(8, (400_000, 1)))
    chance = chance_of(6 * residuals.var(axis=1), np.array(6), 8)
    assert np.quantile(chance, [0.01, 0.5]) == pytest.approx([0.01, 0.5], rel=0.06)


@pytest.mark.parametrize(("rows", "spoilt", "lowered"), [(1000, 0, 0), (1000, 100, 1), (50, 20, 0)])
def test_long_tails_in_the_labelled_galaxies_lower_the_limit(rows, spoilt, lowered):
    rng, settings = np.random.default_rng(0), TemplateSettings(property_floor=0)
    flux, error = rng.normal(1, 0.01, (rows, 5)), np.full((rows, 5), 0.01)
    flux[:spoilt, 0] += np.linspace(0.1, 1, spoilt)
    flat = SimpleNamespace(
        settings=settings,
        variances=lambda flux, error: error[None] ** 2,
        flux=lambda model: np.ones((*model.shape, 5)),
    )
    limit = least_chance(flat, Fluxes(flux, error, error > 0, flux, flux), np.zeros((rows, 2), int))
    assert (limit < settings.unlikely) == lowered
    if lowered:
        assert (chance_of(5e4 * flux.var(axis=1), np.array(5), 8) < limit).sum() == 15
