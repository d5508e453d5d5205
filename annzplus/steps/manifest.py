"""Write a survey's manifest, once every row is accounted for."""

import json
import sys
from pathlib import Path
from typing import Any

from annzplus.files import write_text
from annzplus.survey.manifest import close
from annzplus.survey.shard import survey_of


def run(job: dict[str, Any], path: Path) -> None:
    with survey_of(job) as survey:
        manifest = close(survey)
    write_text(path, json.dumps(manifest, indent=1) + "\n")
    for note in manifest["notes"]:
        print(f"annzplus: catalogue {job['name']!r}: {note}", file=sys.__stderr__, flush=True)
