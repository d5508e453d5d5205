"""A committee as a scikit-learn estimator. It needs the extra `sklearn`."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from annzplus import fitting
from annzplus.arrays import Array
from annzplus.catalogue import placeholders
from annzplus.catalogue.description import median
from annzplus.catalogue.measurements import MEASURED, UNDETECTED, UNOBSERVED, Measurements
from annzplus.catalogue.photometry import DEFAULT_UNDETECTED
from annzplus.config.recipes import DEFAULT_RECIPE
from annzplus.errors import UserError
from annzplus.io.tables import names_of, to_arrow
from annzplus.model import tables
from annzplus.model.dataset import TRAIN, VALID, Dataset
from annzplus.model.estimates import Estimates
from annzplus.model.roles import ClassRoles

FEWEST_ROWS = 4
# Columns whose medians all lie here are apparent magnitudes, and not a scaler's output.
APPARENT = (10, 35)
_REDSHIFT, _CLASS = "z_spec", "class_spec"


class _Photoz(BaseEstimator):  # type: ignore[misc]
    """What the regressor and the classifier share."""

    def __init__(
        self,
        recipe: str = DEFAULT_RECIPE,
        *,
        bands: dict[str, Any] | None = None,
        hidden: Any = None,
        activation: str | None = None,
        seeds: Any = None,
        check: bool = True,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.recipe = recipe
        self.bands = bands
        self.hidden = hidden
        self.activation = activation
        self.seeds = seeds
        self.check = check
        self.settings = settings

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _table(self, X: Any, fitted: bool) -> Any:
        """X with names for its columns. A table with `bands` is left whole, with its units."""
        named = hasattr(X, "columns") and not any(isinstance(c, Integral) for c in X.columns)
        if self.bands is not None and named:
            if not fitted:
                self.feature_names_in_ = np.array(names_of(X), object)
                self.n_features_in_ = len(self.feature_names_in_)
            return X
        keys = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "reset": not fitted}
        X = validate_data(self, X, ensure_min_samples=1 if fitted else FEWEST_ROWS, **keys)
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(X.shape[1])])
        return dict(zip(names, X.T, strict=True))

    def _train(
        self, table: Any, labels: dict[str, Array], known: dict[str, Any], **keys: Any
    ) -> None:
        """`labels` is the column to learn, and `known` the same as fields of a `Dataset`."""
        own = {"hidden": self.hidden, "activation": self.activation, "seeds": self.seeds}
        keys |= {key: value for key, value in own.items() if value is not None}
        for key in fitting.SAMPLE_KEYS & {*(self.settings or ())} if self.bands is None else ():
            raise UserError(f"the setting {key!r} has no effect without `bands`.")
        keys |= {"recipe": self.recipe, "check": self.check} | (self.settings or {})
        keys["bands"] = self.bands or {name: name for name in table}
        arrow = to_arrow(table, [name for name in names_of(table) if name not in labels])
        check_consistent_length(range(arrow.num_rows), *labels.values())
        self.scaled_ = self.bands is None and not _apparent(rows := _any_scale(table))
        if self.scaled_:
            cores = keys.pop("cores", None)
            sample, model = fitting.configure(**keys)
            order = np.random.default_rng(0).permutation(len(rows))
            labelled = Dataset.of(rows, split=np.where(order % 3 == 2, VALID, TRAIN), **known)
            self.committee_ = fitting.train_committee(labelled, sample, model, cores=cores)
            return
        for name, values in labels.items():
            arrow = arrow.append_column(name, pa.array(values))
        self.committee_ = fitting.fit(arrow, **keys)

    def _estimates(self, X: Any) -> Estimates:
        check_is_fitted(self, "committee_")
        table, committee = self._table(X, fitted=True), self.committee_
        if self.scaled_:
            return committee.estimate(_any_scale(table))
        arrow = tables.checked(committee, table, check=self.check)
        return committee.estimate(committee.photometry.measure(arrow))


class PhotozRegressor(RegressorMixin, _Photoz):  # type: ignore[misc]
    """Redshifts from `annzplus.fit`, for scikit-learn's pipelines, searches and cross-validation.

    It is in `annzplus.interop.sklearn`.

    Parameters
    ----------
    recipe, hidden, activation, seeds
        As in `annzplus.fit`. None is the recipe's default.
    bands : dict, optional
        As in `annzplus.fit`, naming a table's columns, or x0, x1, ... of an array. Other columns
        are ignored. Without it every column is a magnitude with no error, on any scale, and NaN,
        99 and -99 are gaps.
    check : bool
        Raise `UserError` if the photometry is plainly wrong. Rescaled columns are not checked.
    settings : dict, optional
        Any other arguments of `annzplus.fit`.

    Attributes
    ----------
    committee_ : Committee
        The trained networks.

    Examples
    --------
    >>> from annzplus.interop.sklearn import PhotozRegressor
    >>> regressor = PhotozRegressor("annz+", bands=bands).fit(galaxies, galaxies["z_spec"])
    >>> z_phot, z_err = regressor.predict(galaxies, return_std=True)
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the (rows, columns) photometry `X` and the known redshifts `y`."""
        table = self._table(X, fitted=False)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
        for bad in y[(y < 0) | placeholders.is_filler(y)]:
            raise UserError(f"y holds {bad:g}, which is no redshift. Remove such rows first.")
        self._train(table, {_REDSHIFT: y}, {"redshift": _rounded(y)}, redshift=_REDSHIFT)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """`z_phot`, or with `return_std` the pair of it and `z_err`. No estimate is NaN."""
        columns = self._estimates(X).columns
        return (columns["z_phot"], columns["z_err"]) if return_std else columns["z_phot"]

    def pdf(self, X: Any, grid: Any) -> Array:
        """The (rows, len(grid)) redshift densities."""
        return self._estimates(X).densities.pdf(tables.as_grid(grid))


class PhotozClassifier(ClassifierMixin, _Photoz):  # type: ignore[misc]
    """Calibrated classes from `annzplus.fit`, such as star, galaxy and quasar, for scikit-learn.

    It is in `annzplus.interop.sklearn`.

    Parameters
    ----------
    recipe, bands, hidden, activation, seeds, check, settings
        As for `PhotozRegressor`.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of `predict_proba`'s columns.
    committee_ : Committee
        The trained networks.

    Examples
    --------
    >>> from annzplus.interop.sklearn import PhotozClassifier
    >>> side = np.where(galaxies["z_spec"] < 0.1, "near", "far")
    >>> PhotozClassifier("annz+", bands=bands).fit(galaxies, side).predict_proba(galaxies).shape
    (600, 2)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the (rows, columns) photometry `X` and the known classes `y`."""
        table = self._table(X, fitted=False)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            raise UserError("y holds only one class, and a classifier needs two.")
        self.shares_ = counts / len(y)
        known = {"classes": codes, "roles": ClassRoles(tuple(range(len(counts))), (), ())}
        self._train(table, {_CLASS: codes}, known, classify=_CLASS)
        names = self.classes_ if self.classes_.dtype.kind in "iu" else self.classes_.astype(str)
        roles = ClassRoles(tuple(names[self.committee_.classes].tolist()), (), ())
        self.committee_ = replace(self.committee_, roles=roles)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The (rows, classes) probabilities. A row with no measured band gets the shares in `y`."""
        columns = self._estimates(X).columns
        # A class is unknown to the committee if none of its rows had a measured band.
        never = np.zeros(len(columns["flags"]))
        stated = np.column_stack([columns.get(f"p_{name}", never) for name in self.classes_])
        stated = np.where(columns["class_phot"][:, None] < 0, self.shares_, stated)
        return np.asarray(stated / stated.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Each row's most probable class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def _rounded(values: Array) -> Array:
    """To single precision, as the readers round."""
    return np.array(values.astype(np.float32), np.float64, order="C")


def _any_scale(columns: dict[str, Array]) -> Measurements:
    """Columns as magnitudes of any range, since a pipeline may have rescaled them."""
    value = _rounded(np.array(list(columns.values())))
    state = np.full(value.shape, MEASURED, np.uint8)
    state[placeholders.is_filler(value.ravel()).reshape(value.shape)] = UNOBSERVED
    state[placeholders.among(value, DEFAULT_UNDETECTED["magnitude"])] = UNDETECTED
    value[state != MEASURED] = np.nan
    return Measurements("magnitude", value, np.full_like(value, np.nan), state, value[:0])


def _apparent(rows: Measurements) -> bool:
    return all(APPARENT[0] < median(column) < APPARENT[1] for column in rows.value)
