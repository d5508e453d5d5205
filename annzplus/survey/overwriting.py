"""What a file holds that would be lost if a table replaced it."""

from collections.abc import Sequence
from pathlib import Path

from annzplus.errors import UserError
from annzplus.io.reading import column_names, read
from annzplus.model.descriptions import foreign_columns, is_prediction


def lost_to_table(file: Path, names: Sequence[str], rows: int = 0) -> str | None:
    """For a table with these columns. Predictions replace predictions of any number of `rows`."""
    try:
        old = column_names(file)
        if is_prediction(old):
            old = foreign_columns(old)
        elif is_prediction(names) or (old == names and read(file, old[:1]).num_rows > rows):
            return "holds a catalogue"
    except UserError:
        return "holds something other than one table"
    return next((f"has the column {name!r}" for name in old if name not in names), None)
