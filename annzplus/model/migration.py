"""Bring the contents of an older committee file up to the current format."""

from collections.abc import Callable
from typing import Any

import numpy as np

from annzplus.arrays import Arrays, flatten
from annzplus.nn.network import Network

Metadata = dict[str, Any]


def _from_format_1(metadata: Metadata, groups: dict[str, Arrays]) -> None:
    """Format 2 has classes, a calibration for each density, and calibrated further outputs."""
    metadata |= {"classify": None, "classes": []}
    metadata["photometry"]["transmissions"] = False
    if not (state := groups.get("state")):
        return
    state |= {"owners": np.array([0]), "class_sharpening": np.array(1.0)}
    state["class_offset"] = np.zeros(0)
    if "calibration" in state:
        further = len(state["target_centre"]) - 1
        state["components"] = (state["sizes"][-1] - 2 * further) // 3
        state["error_factor"], state["student"] = np.ones(further), np.empty(0)
        widen, widen_slope, shift, shift_slope, sharpen, odds = state["calibration"]
        broad = [1 / (1 + np.exp(-odds)), *state.pop("floor")]
        state["calibration"] = np.array([[[widen, widen_slope, 0], [shift, shift_slope, 0], broad]])
        # The sharpening of the components' shares goes into the last layer.
        network = Network(tuple(state["sizes"].tolist()), str(state["activation"]))
        for weights in state["weights"]:
            network.layers(weights)[-1][: int(state["components"])] *= np.exp(sharpen)


def _from_format_2(metadata: Metadata, groups: dict[str, Arrays]) -> None:
    """Format 3 names each array by its field, and stores the classes' roles."""
    names = np.array(metadata["classes"])
    owners = groups.get("state", {}).get("owners", np.arange(0 if len(names) else 1))
    # Every class with a density counted as galaxies for flag 8.
    groups["roles"] = {"names": names, "with_redshifts": owners, "galaxies": owners}
    if (units := groups.get("typical", {}).pop("output_units", None)) is not None:
        groups["output_units"] = {"": units}
    groups["coverage"] = _nested(groups["coverage"])
    if templates := groups.pop("templates", None):
        taught = _nested(groups.pop("taught_coverage"))
        groups["template_record"] = templates | flatten({"coverage": taught})
    if shares := groups.pop("shares", None):
        groups["class_shares"] = shares
    if spectra := groups.pop("spectra", None):
        rows = len(spectra["weight"])
        unknown = {"spread": np.full(rows, np.nan), "patch": np.full(rows, -1)}
        groups["held_out_redshifts"] = unknown | {"cells": spectra.pop("classes")} | spectra


def _nested(coverage: Arrays) -> Arrays:
    parts = {
        "space/features": ("limit", "softening", "centre", "scale", "precision"),
        "space": ("axes", "spread"),
        "edge": ("edge_bands", "edge"),
        "depth": ("largest_error", "error_range", "allowance"),
    }
    paths = {name: f"{part}/{name}" for part, names in parts.items() for name in names}
    paths["rest"] = "space/usual_rest"
    return {paths.get(name, name): array for name, array in coverage.items()}


# From each format version to the next, in place.
MIGRATIONS: dict[int, Callable[[Metadata, dict[str, Arrays]], None]] = {
    1: _from_format_1,
    2: _from_format_2,
}
