"""What the report sets beside the models: other people's redshifts, older fits, and experiments."""

from annzplus.config.base import Section


class StudySettings(Section):
    """The top-level keys that only the report needs."""
