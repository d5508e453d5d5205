"""The constants of the properties. `python -m benchmarks.properties --ablation` varies them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PropertySettings:
    # p(z) is sampled at this many evenly spaced quantiles, and so many models are drawn at each.
    quantiles: int = 8
    draws: int = 8
    # A row is compared with this many models in each of six steps of redshift, a multiple of 32.
    candidates: int = 128
    # Young stars outshine old ones, so the fit cannot learn how old star-forming galaxies are, and
    # the library's are too old at z = 1 and too young at z = 3. The log prior gains this much for
    # each standard deviation of mean age, at these redshifts and linearly between them.
    ageing: tuple[float, ...] = (0.0, -1.2, 1.2)
    ageing_redshifts: tuple[float, ...] = (0.4, 1.0, 3.0)
    # The library lacks some histories and dust laws, which adds this scatter to log mass, log SFR
    # and A_V.
    scatter: tuple[float, float, float] = (0.03, 0.08, 0.05)
    # A rest-frame flux follows the residuals of the bands within this of it in ln(wavelength),
    reach: float = 0.08
    # as far as they are measured better than this fraction.
    misfit: float = 0.1
    # The fitted zero points also absorb the models' own errors, so rest-frame fluxes are corrected
    # for only a part of them. They keep this share.
    own_zero_points: float = 0.5


PROPERTIES = PropertySettings()
