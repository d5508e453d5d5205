"""What a committee keeps of the templates that taught it."""

import json
from dataclasses import dataclass

from annzplus.arrays import Array
from annzplus.model.coverage.novelty import Coverage
from annzplus.templates.state import TemplateState


@dataclass(frozen=True)
class TemplateRecord:
    """summary:          what the fit found, as JSON. docs/templates.md lists the keys.
    zero_point_error: (bands,) in magnitudes, between the sample and the templates.
    labels:           the number of real galaxies with a known redshift.
    highest_label:    the redshift up to which those vouch for an estimate.
    coverage:         where the galaxies lie whose redshifts were drawn from the templates.
    state:            the adjusted templates, which files before format 3 lack.
    ab_offset:        (bands,) AB less the band's own magnitudes, which is 0 unless those are Vega.
    """

    summary: str
    zero_point_error: Array
    labels: int
    highest_label: float
    coverage: Coverage
    state: TemplateState | None = None
    ab_offset: Array | None = None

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
        if summary["left_out"]:
            notes.append(f"The templates leave {', '.join(summary['left_out'])} to the networks.")
        return [*notes, *summary["selection"], *summary["warnings"]]
