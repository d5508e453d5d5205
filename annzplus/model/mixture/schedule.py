"""A member's size and training schedule, from the shape of the data and the user's settings."""

import math
from dataclasses import dataclass

import numpy as np

from annzplus.config.recipes import MixtureRecipe
from annzplus.model.mixture.scaling import FEW_BANDS

# Few rows get more epochs, up to this many steps.
FEWEST_STEPS = 1000
# Rows times epochs stops here, which bounds the time that a member takes.
MOST_PASSED = 12_000_000


@dataclass(frozen=True)
class Schedule:
    """`noise`, `jitter` and `blend` are the strengths of the augmentations."""

    hidden: tuple[int, ...]
    batch: int
    epochs: int
    noise: float
    jitter: float
    blend: float

    def steps(self, rows: int) -> int:
        return math.ceil(self.epochs * rows / self.batch)


def choose(rows: int, bands: int, settings: MixtureRecipe, dimmed: float = 0) -> Schedule:
    """Few rows need more smoothing, and many rows or bands can feed a larger network."""
    many_bands = bands > FEW_BANDS
    smoothing = min(max(math.sqrt(10_000 / rows), 0.2), 1.5)
    width = 64 if many_bands else 8 * round(np.clip(6 * (rows / 10_000) ** 0.15, 6, 8))
    batch = 32 * round(np.clip(math.sqrt(rows) / 6.3, 2, 16))
    epochs = max(np.clip(rows / 70, 90, 150), min(FEWEST_STEPS * batch / rows, 200))
    epochs = min(epochs * (1 + many_bands), math.ceil(MOST_PASSED / rows))
    # Dimmed rows are new rows, so there is more to learn.
    epochs = round(epochs * (1 + 1.5 * dimmed))
    return Schedule(
        hidden=(width,) * 5 if settings.hidden is None else tuple(settings.hidden),
        batch=batch,
        epochs=settings.epochs or epochs,
        noise=settings.noise or 0,
        jitter=0.06 * smoothing * (1 + many_bands),
        blend=0.6 * min(smoothing, 1),
    )
