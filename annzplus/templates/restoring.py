"""From adjusted templates to the state that is stored, and back."""

import numpy as np

from annzplus.arrays import Array
from annzplus.errors import UserError
from annzplus.templates import prior
from annzplus.templates.models import Models, make_models
from annzplus.templates.observations import Observations
from annzplus.templates.state import TemplateState
from annzplus.templates.templates import Parameters, Templates, knot_shares

CHECKED = 40


def state_of(
    templates: Templates, observed: Observations, usable: Array, least_chance: float
) -> TemplateState:
    return TemplateState(
        bands=tuple(observed.curves),
        curves=tuple(observed.curves.values()),
        usable=usable,
        depth=observed.depth,
        least_chance=least_chance,
        magnitudes=np.array([each.magnitude for each in templates.bins]),
        check=_sample(templates.models),
        edges=templates.edges,
        parameters=templates.parameters._asdict(),
        middle=templates.middle,
        band_weight=templates.band_weight,
        settings=templates.settings,
    )


def restored(state: TemplateState) -> Templates:
    """The adjusted models, with no candidates to draw redshifts from."""
    models = make_models(state.curves)
    if not np.allclose(_sample(models), state.check, rtol=1e-3, atol=1e-12):
        raise UserError(
            "this installation does not make the model galaxies that the committee was fitted "
            "with. Install the versions that trained it, or train it again. It still predicts."
        )
    none = np.empty(0, np.intp)
    return Templates(
        models=models,
        knots=knot_shares(state.curves),
        bins=[prior.Candidates(magnitude, none, none) for magnitude in state.magnitudes],
        edges=state.edges,
        parameters=Parameters(**state.parameters),
        shares=np.ones((len(state.magnitudes), prior.SLICES)),
        middle=state.middle,
        band_weight=state.band_weight,
        settings=state.settings,
    )


def _sample(models: Models) -> Array:
    return np.asarray(models.flux[np.linspace(0, len(models.flux) - 1, CHECKED).astype(int)])
