"""Predictions as a DataFrame, whose `attrs` carry what Arrow keeps beside the columns."""

from typing import Any

import pandas as pd
import pyarrow as pa

from annzplus.io.fields import header_of, notes_of
from annzplus.io.tables import to_arrow


def index_name(table: Any) -> str | None:
    """The name of a DataFrame's index, which can serve as its IDs."""
    named = isinstance(table, pd.DataFrame) and isinstance(table.index.name, str)
    return table.index.name if named else None


def to_frame(predictions: pa.Table, source: Any) -> pd.DataFrame:
    """The predictions for the table `source`, with its index if it has one."""
    frame = predictions.to_pandas()
    for name, column in zip(predictions.column_names, predictions.columns, strict=True):
        if column.null_count and pa.types.is_integer(column.type):
            # pandas would round integers with gaps through floats.
            frame[name] = pd.arrays.ArrowExtensionArray(column)
    if isinstance(source, pd.DataFrame):
        frame.index = source.index.copy()
    columns = {field.name: notes_of(field) for field in predictions.schema}
    frame.attrs["annzplus"] = {"header": header_of(predictions.schema), "columns": columns}
    return frame


def from_frame(table: Any) -> pa.Table:
    """Any table as an Arrow table, with what `to_frame` put in a DataFrame's `attrs`."""
    arrow = to_arrow(table)
    if not isinstance(table, pd.DataFrame) or not (kept := table.attrs.get("annzplus")):
        return arrow
    fields = [field.with_metadata(kept["columns"].get(field.name, {})) for field in arrow.schema]
    return pa.Table.from_arrays(arrow.columns, schema=pa.schema(fields, kept["header"]))
