"""Numbers and tables as text."""

import math
import numbers
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quakebench.files import replacing

if TYPE_CHECKING:
    import pandas as pd


def cell(value: Any) -> str:
    """A value as people read it."""
    if hasattr(value, "reason"):
        return "undefined"
    if value is None or not isinstance(value, numbers.Real) or isinstance(value, bool):
        return "" if value is None else str(value)
    number = float(value)
    if not math.isfinite(number):
        return "undefined" if math.isnan(number) else f"{'-' if number < 0 else ''}infinity"
    if number.is_integer() or abs(number) >= 1000:
        return f"{number:.0f}"
    return f"{number:.3g}" if abs(number) < 10 else f"{number:.2f}"  # Enough for a longitude.


def columns_of(rows: Any) -> list[str]:
    """Every key of some rows, in order of appearance."""
    return list(dict.fromkeys(key for row in rows for key in row))


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    """Save a table. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    columns = {}
    for name, column in table.items():
        if column.dtype.kind == "M":
            column = np.datetime_as_string(column.to_numpy(), "s", "UTC")
        elif column.dtype.kind not in "biuf":
            column = column.map(_as_text, na_action="ignore")
        columns[_as_text(str(name))] = pa.array(column, from_pandas=True)
    with replacing(path) as partial:
        csv.write_csv(pa.table(columns), partial)


def _as_text(value: Any) -> str | None:
    if hasattr(value, "reason"):
        return None
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else str(value)
