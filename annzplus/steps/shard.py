"""Predict the parts of one shard, and record what was written."""

import json
from pathlib import Path
from typing import Any

from annzplus.arrays import flatten, packed, save_arrays
from annzplus.errors import UserError, about
from annzplus.files import write_text
from annzplus.survey.manifest import record_of
from annzplus.survey.parts import FileState, Part
from annzplus.survey.stream import Predictor
from annzplus.survey.survey import Survey


def run(output: Path, *, survey: Survey, shard: int) -> None:
    """A damaged file does not keep the others of its shard from being predicted."""
    parts, firsts = survey.sharding.shards[shard], survey.sharding.first_rows()
    survey.folders.remove_summaries()
    for part in parts:
        _remove(survey, part)
    records, mistakes = {}, []
    with about(str(survey)):
        predictor = survey.predictor(survey.edges)
        for part in parts:
            try:
                records[part.name] = _predict(survey, predictor, part, firsts[part.name])
            except UserError as error:
                mistakes.append(str(error))
                _remove(survey, part)
        if mistakes:
            more = f" So it is with {len(mistakes) - 5} more files." * (len(mistakes) > 5)
            raise UserError(" ".join(dict.fromkeys(mistakes[:5])) + more)
    write_text(output, json.dumps(records))


def _remove(survey: Survey, part: Part) -> None:
    for path in survey.files(part).values():
        path.unlink(missing_ok=True)


def _predict(
    survey: Survey, predictor: Predictor, part: Part, first_row: int | None
) -> dict[str, Any]:
    columns, files = survey.columns(part), survey.files(part)
    outcome = predictor.write(Path(part.path), survey.options(part), columns, files, first_row)
    if part.rows not in (None, rows := outcome.counts["rows"]):
        raise UserError(
            f"{part.path} gave {rows:,} rows where its metadata promised {part.rows:,}, "
            "so it is damaged. Copy or download it again."
        )
    save_arrays(files["sums"], flatten({"nz": outcome.sums, "overview": packed(outcome.overview)}))
    record = record_of(part, outcome, files, columns.id, first_row)
    if FileState.of(part.path) != part.state:
        raise UserError(f"{part.path} has changed since the run began. Run again.")
    return record
