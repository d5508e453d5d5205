"""The constants of the properties. `python -m benchmarks.properties --ablation` varies them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PropertySettings:
    # p(z) is sampled at this many evenly spaced quantiles, and so many models are drawn at each.
    quantiles: int = 8
    draws: int = 8
    # A row is compared with this many models in each of six steps of redshift, a multiple of 32.
    candidates: int = 128
    # A further fractional error of the models. Without it a bright galaxy rests on one or two.
    floor: float = 0.03
    # The library lacks some histories and dust laws, which adds this scatter to log mass, log SFR
    # and A_V.
    scatter: tuple[float, float, float] = (0.06, 0.1, 0.05)
    # A rest-frame flux follows the residuals of the bands within this of it in ln(wavelength),
    reach: float = 0.15
    # as far as they are measured better than this fraction.
    misfit: float = 0.2
    # No model fits where χ² is less likely than this.
    unlikely: float = 0.002


PROPERTIES = PropertySettings()
