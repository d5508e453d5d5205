from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from annzplus.templates.settings import TEMPLATE_FIT, TemplateSettings
from annzplus.templates.widening import missed_share, widened


def test_only_labelled_galaxies_can_be_missed():
    known = np.repeat([0.5, 0.8, np.nan], [60, 30, 500])
    draws = np.tile([0.45, 1.2], (len(known), 1))
    assert missed_share(draws, known, TEMPLATE_FIT) == pytest.approx((30 + 0.25) / (90 + 10))


@pytest.mark.parametrize(("width", "scale"), [(0.25, 0.004), (0.01, 0.0016)])
def test_the_blur_follows_the_bands_width(width, scale):
    curves, rng = [SimpleNamespace(width=width, centre=1)], np.random.default_rng(0)
    found = widened(np.ones((200, 50)), curves, 0, TemplateSettings(outliers=0), rng)
    assert stats.kstest(found.ravel(), stats.t(3, 1, scale).cdf).pvalue > 0.01


@pytest.mark.parametrize(("missed", "share"), [(0, 0.025), (0.2, 0.2)])
def test_outliers_are_as_common_as_missed_labels(missed, share):
    draws = np.linspace(0, 2, 400)[:, None].repeat(100, axis=1)
    curves, rng = [SimpleNamespace(width=1, centre=1)], np.random.default_rng(0)
    found = widened(draws, curves, missed, TemplateSettings(blur=0), rng)
    assert np.mean(found != draws) == pytest.approx(share, rel=0.1)
    assert found.min() >= 0
