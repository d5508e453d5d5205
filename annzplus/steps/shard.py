"""Predict one shard of a survey."""

import json
from pathlib import Path
from typing import Any

from annzplus.files import write_text
from annzplus.survey.shard import run_shard, survey_of


def run(job: dict[str, Any], receipt: Path) -> None:
    with survey_of(job) as survey:
        write_text(receipt, json.dumps(run_shard(survey, job["shard"])))
