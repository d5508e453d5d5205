"""The constants of n(z). docs/accuracy.md shows what they are worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NzSettings:
    # The densities count as this many spectra in a bin, so they replace any that weigh heavily.
    densities_worth: float = 150
    # From this many standard deviations on, the spectra's correction counts in full.
    certain: float = 3
    # The kernel's width, in half-widths of the bin's central 68%, times spectra ** (-1 / 5).
    smoothing: float = 1.5
    # Galaxies that no spectra match share one offset, with the error of the mean of this many.
    # With 10, labels that stopped at a magnitude left bins over five errors off.
    unmatched_worth: float = 4
    # This share of them may lie at any of the sample's redshifts, whatever their densities say.
    outliers: float = 0.1
    # The labels count as lacking part of the survey if its photometry shows at least this share.
    least: float = 0.025
    # That is a lower limit. Labels that lacked 15% showed 3 to 8%, and 40% showed 11 to 29%.
    unseen: float = 0.1
    per_seen: float = 2
    # What they lack lies about this many standard deviations from their mean redshift.
    reach: float = 4


SETTINGS = NzSettings()
