"""What a fit learnt, in the few numbers that a committee file keeps of it."""

from dataclasses import dataclass

from annzplus.arrays import Array, Arrays
from annzplus.templates.curve import Curve
from annzplus.templates.settings import TEMPLATE_FIT, TemplateSettings


@dataclass(frozen=True)
class TemplateState:
    """The model galaxies are not stored, because `restoring.restored` makes them again.

    bands, curves: those that were fitted, by name, and the (bands,) arrays are in their order.
    usable:        false where a band did not fit its filter, and was left out.
    depth:         (2, bands) in microjanskys: the error of a flux that has none, and the least
                   error of a non-detection.
    least_chance:  of a χ² that still counts as a fit.
    magnitudes:    the middle of each bin of brightness.
    check:         a few models' fluxes, which tell whether the same models were made again.

    The other fields are those of `Templates`.
    """

    bands: tuple[str, ...]
    curves: tuple[Curve, ...]
    usable: Array
    depth: Array
    magnitudes: Array
    check: Array
    edges: Array
    parameters: Arrays
    middle: tuple[float, float]
    band_weight: Array
    settings: TemplateSettings
    least_chance: float = TEMPLATE_FIT.unlikely
