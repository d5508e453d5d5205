"""A member's size and training schedule, from the shape of the data and the user's settings."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annzplus.config.mixture import MixtureRecipe


@dataclass(frozen=True)
class Schedule:
    """`noise`, `jitter` and `blend` are the strengths of the augmentations."""

    hidden: tuple[int, ...]
    batch: int
    epochs: int
    learning_rate: float
    weight_decay: float
    noise: float
    jitter: float
    blend: float


def choose(rows: int, bands: int, settings: "MixtureRecipe") -> Schedule:
    batch = 64 if rows < 1500 else 256 if rows < 20_000 else 512 if rows < 200_000 else 1024
    epochs = min(100, math.ceil(15e6 / rows))
    return Schedule(
        hidden=(48,) * 5 if settings.hidden is None else tuple(settings.hidden),
        batch=batch,
        epochs=settings.epochs or epochs,
        learning_rate=settings.learning_rate,
        weight_decay=0.01 if settings.weight_decay is None else settings.weight_decay,
        noise=0.5 if settings.noise is None else settings.noise,
        jitter=0.05,
        blend=0.5,
    )
