"""What a committee keeps of the templates that taught it."""

import json
from dataclasses import dataclass, field

import numpy as np

from annzplus.arrays import Array
from annzplus.model.coverage.novelty import Coverage
from annzplus.model.dataset import Dataset
from annzplus.templates.state import TemplateState

# The most wrong labels that a note names.
NAMED = 5


@dataclass(frozen=True)
class TemplateRecord:
    """summary:          what the fit found, as JSON. docs/guides/templates.md lists the keys.
    zero_point_error: (bands,) in magnitudes, between the sample and the templates.
    labels:           the number of real galaxies with a known redshift.
    highest_label:    the redshift up to which those vouch for an estimate.
    coverage:         where the galaxies lie whose redshifts were drawn from the templates.
    state:            the adjusted templates, which files before format 3 lack.
    ab_offset:        (bands,) AB less the band's own magnitudes, which is 0 unless those are Vega.
    wrong_rows:       the `Dataset.row` of each label that was found wrong, and left out.
    """

    summary: str
    zero_point_error: Array
    labels: int
    highest_label: float
    coverage: Coverage
    state: TemplateState | None = None
    ab_offset: Array | None = None
    wrong_rows: Array = field(default_factory=lambda: np.empty(0, int))

    def sound(self, labelled: Dataset) -> Array:
        """Which of the labelled rows were not found wrong."""
        return ~np.isin(labelled.row, self.wrong_rows)

    def notes(self) -> list[str]:
        """What a committee's user should know of its templates."""
        summary = json.loads(self.summary)
        notes = [
            f"Galaxy templates were fitted to {summary['labelled']:,} labelled and "
            f"{summary['unlabelled']:,} unlabelled galaxies. Redshifts drawn from them have "
            f"{summary['template_share']:.0%} of the weight in training."
        ]
        if summary["simulated"]:
            notes.append("With no unlabelled galaxies, they were drawn for simulated ones.")
        if wrong := summary.get("wrong_labels"):
            named = ", ".join(str(label["id"]) for label in wrong[:NAMED])
            notes.append(
                f"Known redshifts that the templates and the galaxies of like colours both rule "
                f"out were left out of training: {len(wrong):,} in all, with the IDs {named}"
                f"{' and others' * (len(wrong) > NAMED)}."
            )
        if summary["left_out"]:
            notes.append(f"The templates leave {', '.join(summary['left_out'])} to the networks.")
        return [*notes, *summary["selection"], *summary["warnings"]]
