"""Whether a committee can give properties, and why not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from annzplus.errors import UserError, about
from annzplus.model.property_columns import absolute_columns
from annzplus.templates.curve import Curve
from annzplus.templates.filters import load_curve
from annzplus.templates.models import can_model
from annzplus.templates.state import TemplateState

if TYPE_CHECKING:
    from annzplus.model.committee import Committee

NO_FILTERS = (
    "properties need a `mixture` committee that was trained with `filters`. Give the sample's "
    "bands their curves, and train again."
)


def template_state(committee: Committee) -> TemplateState:
    record = committee.template_record
    if record is None or not committee.has_redshifts:
        raise UserError(NO_FILTERS)
    if record.state is None:
        raise UserError(
            "this committee's file is of an earlier format, which does not hold its fitted "
            "templates. It must be trained again to give properties. It still predicts redshifts."
        )
    return record.state


def rest_curves(rest_frame: Sequence[str]) -> list[Curve]:
    absolute_columns(rest_frame)
    with about("rest_frame"):
        curves = [load_curve(source) for source in rest_frame]
        for curve in curves:
            if not can_model(curve):
                raise UserError(
                    f"the filter {curve.name!r} reaches beyond 6 µm, where the model galaxies end. "
                    "Choose a bluer one."
                )
    return curves
