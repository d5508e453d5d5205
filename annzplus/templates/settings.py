"""The constants of the template fit. `python -m benchmarks.template_ablation` varies them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TemplateSettings:
    """A pair of counts is of galaxies without a label, and then with one."""

    # The likelihood.
    # Residuals follow Student's t with these degrees of freedom, so one bad band does not decide.
    freedom: int = 8
    # The models' fractional error before the fit.
    floor: float = 0.03
    # A model matches a label to this in ln(1 + z), which is two steps of the models' grid.
    label_error: float = 0.004
    # The share of labels that no model matches. Without it one wrong label would steer the fit.
    wrong_labels: float = 0.01

    # The prior.
    # Galaxies share a prior in bins of this many magnitudes. Each bin costs a set of candidates.
    bin_width: float = 0.55
    most_bins: int = 16
    # A model stands for galaxies within about this many dex of its own mass.
    mass_spread: float = 0.5
    # The models that each galaxy is compared with while they are adjusted, and in the end. The
    # time is in proportion, and with too few a well measured galaxy finds no model that fits.
    candidates: int = 48_000
    final_candidates: int = 160_000
    # The counts by redshift and brightness are smoothed over so many slices and magnitudes,
    smoothing_slices: float = 3.0
    smoothing_mag: float = 0.6
    # and the mass function counts as this many galaxies in each smoothed cell.
    prior_galaxies: float = 2.0

    # Adjusting the templates to the catalogue.
    # Each round takes a share of its full step. The last ones average out the draws' noise.
    steps: tuple[float, ...] = (1, 1, 1, 1, 1, 1, 0.7, 0.5, 0.35, 0.25)
    round_draws: int = 12
    round_rows: tuple[int, int] = (2000, 1200)
    # The zero points first get rounds of their own, before other parameters stand in for them.
    zero_point_steps: tuple[float, ...] = (0.7, 0.8, 0.8, 0.5)
    zero_point_draws: int = 48
    # The most galaxies that the rows count as. No model is exact, so more would only pull harder
    # on what it cannot describe.
    most_counted: tuple[int, int] = (400, 2500)
    # The widths of the Gaussian priors on the rows of `Parameters`, which says what each is.
    zero_point_prior: float = 0.1
    spectrum_prior: tuple[float, float, float, float] = (0.04, 0.025, 0.025, 0.025)
    variance_prior: tuple[float, float] = (0.4, 0.8)
    tilt_prior: tuple[float, float, float, float] = (0.4, 0.2, 0.2, 0.2)

    # The selection function.
    # A split of its tree must raise the log likelihood by this much, which chance does not.
    split_gain: float = 10.0
    # The templates' own errors move galaxies in redshift, so a split in redshift must also change
    # the odds of a label by this factor.
    split_contrast: float = 3.0
    # These bound its time: its depth, the cuts tried on each axis and the draws of each galaxy.
    tree_depth: int = 6
    tree_cuts: int = 64
    tree_draws: int = 4

    # Wrong labels.
    # The templates exclude a label that has less than this probability within `miss` of it,
    impossible: float = 0.003
    # unless no model fits: the best has a χ² above this for each band,
    unusual_chi2: float = 6.0
    # or a quasar at that redshift comes within this of its χ². Quasars vary, by about this share.
    quasar_chi2: float = 8.0
    quasar_floor: float = 0.1
    # So many labelled galaxies vote on it: the nearest in colour and, by this factor, magnitude.
    neighbours: int = 11
    colour_per_magnitude: float = 0.1

    # The redshifts that teach.
    # These bound the time and the memory: the galaxies that are fitted, and the draws of each.
    fitted_rows: tuple[int, int] = (16_000, 2500)
    draws: int = 48
    # The models' own error in ln(1 + z) follows Student's t. Its scale is this share of the
    # bands' fractional width, down to the width at which it reaches the models' grid.
    blur: float = 0.016
    narrowest_band: float = 0.1
    # This share of the draws, or as many as miss the labels, go to another galaxy's redshift. It
    # stands for blends, active nuclei and whatever else the library lacks.
    outliers: float = 0.025
    # They scatter about it by this share of the spread of all redshifts, to reach beyond them.
    outlier_spread: float = 0.4
    # A label is missed if no draw lies within this of it in ln(1 + z).
    miss: float = 0.1
    # The usual share of outliers counts as this many labels in the share that is missed.
    prior_labels: int = 10
    # With no unlabelled galaxies so many are simulated, and with `enough_unlabelled` none.
    simulated: int = 30_000
    enough_unlabelled: int = 12_000
    # With only labels to go by, the survey may be deeper: two fifths of the simulated galaxies
    # are up to this many magnitudes fainter.
    fainter: float = 1.5

    # χ² and the properties.
    # A further fractional error of the models. Without it a bright galaxy rests on one or two.
    property_floor: float = 0.05
    # No model fits where χ² is less likely than this,
    unlikely: float = 0.01
    # and than it is in all but this share of the labelled galaxies, if there are so many.
    misfits: float = 0.015
    fewest_judged: int = 100


@dataclass(frozen=True, kw_only=True)
class ScreeningSettings:
    """When a band or a row is taken to be a mistake. Gains are in a galaxy's log likelihood."""

    # The best measured rows are judged. Too few of them cannot tell a mistake from chance.
    rows: int = 60
    fewest_rows: int = 15
    # One wrong band spoils what its neighbours are compared with, so several are suspected.
    suspects: int = 3
    # The templates are not yet adjusted, so they are allowed this fractional error.
    floor: float = 0.07
    # A band is suspect at this offset or scatter from what the others predict, in sigmas.
    offset: float = 2.0
    scatter: float = 3.0
    # Another reading of the data must gain this much.
    gain: float = 1.0
    # An error needs more, because a sample that was selected by colour is not typical either.
    error_gain: float = 2.5
    # A curve of no stated unit that is centred below this many ångströms may be in nanometres.
    ultraviolet: float = 3000.0
    # Leaving out even a good band gains up to this much.
    band_gain: float = 2.5
    # The chance that a row's non-detections are failed measurements.
    failed: float = 0.01
    # After the fit, a warning is due beyond this zero point in magnitudes, this fractional error
    # of the models, or this share of missed labels.
    large_offset: float = 0.25
    large_floor: float = 0.2
    many_missed: float = 0.15


TEMPLATE_FIT, SCREENING = TemplateSettings(), ScreeningSettings()
