"""The settings of the `mixture` recipe."""

from typing import Literal

from annzplus.config.recipe import Recipe


class MixtureRecipe(Recipe):
    """A committee whose members each give a Gaussian mixture."""

    recipe: Literal["mixture"]
    """The default recipe."""
