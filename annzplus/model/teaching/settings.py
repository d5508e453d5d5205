"""The constants of teaching. `python -m benchmarks.template_ablation` varies them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TeachingSettings:
    """How much the redshifts drawn from the templates count beside the labels."""

    # The numbers of drawn rows: to train on, to calibrate on, and to be marked as drawn.
    training_rows: int = 90_000
    calibration_rows: int = 12_000
    marked_rows: int = 40_000
    # The share of each batch that is marked as drawn. Those rows help a network to find its
    # features without moving its answer.
    marked_share: float = 0.2
    # Where the drawn rows matter, they lengthen the training as this many labelled rows would.
    schedule_rows: int = 10_000
    # In training, all the drawn rows together count as this many labels,
    training_labels: float = 600
    # and as half as many once there are this many real ones.
    many_labels: float = 1500
    # That is for this standard deviation of ln(1 + z). A wider range takes more labels to cover, so
    # the number goes as the variance, by a factor within these limits.
    usual_spread: float = 0.25
    spread_factors: tuple[float, float] = (0.5, 5)
    # Simulated galaxies lack the real ones' quirks, so together they count as this many of those.
    simulated_worth: float = 1000
    # Their widths are less certain than their redshifts, so they count less in calibration.
    calibration_labels: float = 200
    # Where a catalogue overstates its errors, the draws scatter about the networks' estimates more
    # widely than true redshifts do. Calibration allows for a factor on the components' scales: the
    # overstatement to this power, up to that limit. Both are empirical, from four catalogues.
    scatter_power: float = 1.5
    scatter: float = 1.6
    # Both counts halve if the templates miss this share of the labels, and then fall steeply.
    tolerated_misses: float = 0.12
    # No label counts for more than this many typical ones.
    heaviest_label: float = 8


TEACHING = TeachingSettings()
