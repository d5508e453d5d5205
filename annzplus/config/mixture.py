"""The settings of the `mixture` recipe."""

from typing import Literal

from pydantic import Field, field_validator

from annzplus.config.recipe import Activation, Hidden, Recipe, Seeds

WIDEST = 512


class MixtureRecipe(Recipe):
    """A calibrated redshift density per galaxy, from a committee of mixture density networks."""

    recipe: Literal["mixture"] = "mixture"
    """The default recipe."""
    seeds: Seeds = Field(default=[1, 2, 3, 4, 5, 6])
    """One member is trained per seed."""
    hidden: Hidden | None = None
    """The width of each hidden layer. By default it follows the numbers of rows and bands."""
    activation: Activation = "silu"
    """The hidden layers' activation."""
    components: int = Field(default=8, ge=1, le=64)
    """The number of components in each member's density."""
    epochs: int | None = Field(default=None, ge=1)
    """The passes over the labelled rows. By default it follows their number."""
    learning_rate: float = Field(default=0.008, gt=0, le=1)
    """The optimiser's first step size, which falls linearly to zero."""
    weight_decay: float | None = Field(default=None, ge=0, le=1)
    """The weights' decay per unit of step size. By default it follows the number of rows."""
    noise: float | None = Field(default=None, ge=0, le=10)
    """The mean noise added to the training fluxes in each epoch, in units of their errors. By
    default it follows the numbers of rows and bands."""

    @field_validator("hidden")
    @classmethod
    def _refuse_wide_layers(cls, hidden: list[int] | None) -> list[int] | None:
        if hidden and max(hidden) > WIDEST:
            raise ValueError(
                f"a mixture's layers can be at most {WIDEST} wide, because each step of its "
                "optimiser costs the cube of the width"
            )
        return hidden
