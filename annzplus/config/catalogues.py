"""The `catalogues` section: surveys to give redshifts to."""

from annzplus.config.base import Name
from annzplus.config.samples import Source


class Catalogue(Source):
    """A catalogue to give redshifts to."""

    sample: Name | None = None
    """The sample that the model was trained on."""
    model: Name | None = None
    """The model that gives the redshifts."""
