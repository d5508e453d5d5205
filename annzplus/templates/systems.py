"""What a band's curve says of its units: its pivot wavelength, and Vega's magnitude in it."""

from contextlib import suppress
from dataclasses import replace

from annzplus.catalogue.photometry import Photometry
from annzplus.errors import UserError
from annzplus.templates.filters import ab_minus_vega, load_curves


def with_systems(photometry: Photometry) -> Photometry:
    """With those of each band that has a curve, so that a catalogue needs no curve's file."""
    named = zip(photometry.bands, photometry.filters, strict=False)
    curves, offsets = load_curves({band: entry for band, entry in named if entry}), {}
    for band, curve in curves.items():
        # The spectrum of Vega ends in the far infrared.
        with suppress(UserError):
            offsets[band] = ab_minus_vega(curve)
    pivots = {band: curve.pivot for band, curve in curves.items()}
    return replace(photometry, pivots=pivots, ab_offsets=offsets)
