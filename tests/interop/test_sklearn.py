import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import annzplus
from annzplus.interop.sklearn import PhotozRegressor
from benchmarks import mock

MAGNITUDES = [f"mag_{band}" for band in range(5)]
QUICK = {"mixture": {"epochs": 60}, "annz+": {"max_iterations": 40}}


def quick(recipe, **keys):
    return PhotozRegressor(recipe, hidden=[8], seeds=[1], settings=QUICK[recipe], **keys)


@pytest.fixture(scope="module")
def galaxies():
    table = mock.galaxies(600).to_pandas()
    table.loc[:8, "mag_0"] = [99, -99, np.nan] * 3
    return table


@pytest.mark.parametrize("recipe", QUICK)
def test_scikit_learn_s_own_checks(recipe):
    results = check_estimator(quick(recipe), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.slow
def test_scikit_learn_s_own_checks_with_every_default():
    results = check_estimator(PhotozRegressor(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("recipe", QUICK)
@pytest.mark.parametrize("bands", [None, mock.sample()["bands"]], ids=["plain", "errors"])
def test_the_numbers_are_those_of_fit(galaxies, recipe, bands):
    X, grid = galaxies.filter(regex="mag|err" if bands else "mag"), np.linspace(0, 2, 21)
    regressor = quick(recipe, bands=bands).fit(X, galaxies["redshift"])
    keys = {"recipe": recipe, "hidden": [8], "seeds": [1], **QUICK[recipe]}
    bands = bands or {name: name for name in MAGNITUDES}
    committee = annzplus.fit(galaxies, redshift="redshift", bands=bands, **keys)
    expected = committee.predict(galaxies)[["z_phot", "z_err"]].T
    np.testing.assert_array_equal(regressor.predict(X, return_std=True), expected)
    np.testing.assert_array_equal(regressor.pdf(X, grid), committee.pdf(galaxies, grid))


def test_a_search_over_a_pipeline_of_arrays(galaxies):
    pipeline = make_pipeline(StandardScaler(), quick("annz+"))
    search = GridSearchCV(pipeline, {"photozregressor__hidden": [(1,), (8,)]}, cv=2)
    search.fit(galaxies[MAGNITUDES][9:].to_numpy(), galaxies["redshift"][9:])
    assert search.best_params_ == {"photozregressor__hidden": (8,)}
    assert search.best_score_ > 0.7


def test_mistakes_are_named(galaxies):
    X, y = galaxies[MAGNITUDES], galaxies["redshift"]
    with pytest.raises(annzplus.UserError, match="holds -99"):
        quick("annz+").fit(X, y.mask(y.index == 3, -99))
    with pytest.raises(annzplus.UserError, match="'photometry' has no effect"):
        PhotozRegressor(settings={"photometry": "flux"}).fit(X, y)
