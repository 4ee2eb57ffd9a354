"""Frames and arrays as the library's tables, and back again. No number is rounded on the way."""

from __future__ import annotations

import contextlib
import decimal
import math
import numbers
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from advest import _core

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

# From here on, a float cannot tell neighbouring integers apart.
EXACT_INTEGER_LIMIT = 2**53


def as_floats(column: pd.Series[Any]) -> NDArray[np.float64] | None:
    """None unless it holds only numbers and missing values, and no integer would be rounded."""
    import numpy as np
    import pandas as pd

    if pd.api.types.is_any_real_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
        if pd.api.types.is_float_dtype(column):
            return values
    elif column.dtype == object:
        present = column.notna().to_numpy()
        if not all(
            isinstance(x, numbers.Real | decimal.Decimal | np.bool_) for x in column[present]
        ):
            return None
        values = np.full(len(column), np.nan)
        values[present] = [float(x) for x in column[present]]
    else:
        return None
    return None if (np.abs(values) >= EXACT_INTEGER_LIMIT).any() else values


def as_pandas(data: Any) -> pd.DataFrame:
    """An array's columns are called 0, 1 and so on."""
    import numpy as np
    import pandas as pd

    if not (isinstance(data, pd.DataFrame | pd.Series | Mapping) or np.ma.isMaskedArray(data)):
        # A list is kept as objects, since NumPy would round its integers to match its floats.
        data = np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)
    return pd.DataFrame(data)


def as_source(data: Any) -> str | _core.Table:
    """A file's name, or else a table."""
    import numpy as np

    if isinstance(data, _core.Table):
        return data
    if isinstance(data, str | os.PathLike):
        return str(os.fspath(data))
    table = _core.Table()
    for name, column in as_pandas(data).items():
        values, labels = as_floats(column), []
        if values is None:
            codes, texts = column.astype(object).map(str).factorize()
            values, labels = np.where(column.isna(), np.nan, codes), list(texts) or [""]
        table.add_column(str(name), np.ascontiguousarray(values), labels)
    return table


def label_values(labels: list[str]) -> list[Any]:
    """A study's keys are numbers if all of them read as such. An empty one is missing."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return [kind(label) if label else math.nan for label in labels]
    return [label or math.nan for label in labels]


def as_frame(table: _core.Table) -> pd.DataFrame:
    import pandas as pd

    series = []
    for name, values, labels, is_count in table.columns():
        if labels:
            column = pd.Series(label_values(labels), name=name).take(values.astype(int))
            series.append(column.reset_index(drop=True))
        else:
            series.append(pd.Series(values, name=name).astype(int if is_count else float))
    return pd.concat(series, axis=1) if series else pd.DataFrame()
