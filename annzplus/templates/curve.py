"""A filter curve. Committees store these, so this module imports only NumPy."""

from dataclasses import dataclass

import numpy as np

from annzplus.arrays import Array


@dataclass(frozen=True)
class Curve:
    """A band's response to a photon, at rising wavelengths in ångströms.

    `unit_assumed` says that neither its file nor the config stated the wavelengths' unit.
    """

    name: str
    wavelength: Array
    response: Array
    unit_assumed: bool = False

    def shares(self, edges: Array) -> Array:
        """The weight of f_nu between each two of the rising `edges` in the band's mean f_nu.

        For a detector that counts photons, that is the response's integral over ln(wavelength).
        """
        inside = edges[(edges > self.wavelength[0]) & (edges < self.wavelength[-1])]
        nodes = np.union1d(self.wavelength, inside)
        height = np.interp(nodes, self.wavelength, self.response) / nodes
        area = np.append(0, np.cumsum(np.diff(nodes) * (height[1:] + height[:-1])))
        return np.asarray(np.diff(np.interp(edges, nodes, area / area[-1])))

    @property
    def centre(self) -> float:
        """The mean wavelength, on a logarithmic scale (Schneider et al. 1983)."""
        log = np.log(self.wavelength)
        return float(np.exp(self.shares(self.wavelength) @ (log[1:] + log[:-1]) / 2))

    @property
    def pivot(self) -> float:
        """The wavelength that converts the band's mean f_lambda to its mean f_nu."""
        squares = self.wavelength[1:] * self.wavelength[:-1]
        return float(np.sqrt(self.shares(self.wavelength) @ squares))

    @property
    def width(self) -> float:
        """The width in ångströms of a box with the curve's height and area."""
        return float(np.trapezoid(self.response, self.wavelength) / self.response.max())
