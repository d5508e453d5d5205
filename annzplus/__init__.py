"""Photometric redshifts from committees of small neural networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annzplus.api import densities, pdf, predict, save
    from annzplus.errors import UserError
    from annzplus.evaluation.nz.table import nz
    from annzplus.evaluation.score import score
    from annzplus.fitting import fit
    from annzplus.io.reading import read
    from annzplus.model.committee import Committee, load

__version__ = "0.3.0"
__all__ = [
    "Committee",
    "UserError",
    "densities",
    "fit",
    "load",
    "nz",
    "pdf",
    "predict",
    "read",
    "save",
    "score",
]

# Loaded on first use, so that a job pays only for what it needs.
_HOMES = {
    "Committee": "model.committee",
    "UserError": "errors",
    "densities": "api",
    "fit": "fitting",
    "load": "model.committee",
    "nz": "evaluation.nz.table",
    "pdf": "api",
    "predict": "api",
    "read": "io.reading",
    "save": "api",
    "score": "evaluation.score",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'annzplus' has no attribute {name!r}")
    return getattr(import_module(f"annzplus.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
