"""The bits of the `flags` column. A row with none but TEMPLATES is `reliable`."""

OUTSIDE = 1
NO_ESTIMATE = 2
NO_REDSHIFT = 4
TEMPLATES = 8
NO_MODEL = 16

MEANINGS = {
    OUTSIDE: "no labelled galaxies are near enough to vouch for it",
    NO_ESTIMATE: "no estimate",
    NO_REDSHIFT: "more likely than not of a class that has no redshift, such as a star",
    TEMPLATES: "the estimate rests on galaxy templates, not on labelled galaxies",
    NO_MODEL: "no model galaxy fits the photometry, which is judged only with properties",
}
