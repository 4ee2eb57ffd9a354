"""Frames and arrays as the library's tables, and back again. Numbers never become text."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from advest import _core

if TYPE_CHECKING:
    import pandas as pd


def as_source(data: Any) -> str | _core.Table:
    """A file's name, or else a table. An array's columns are called 0, 1 and so on."""
    import numpy as np
    import pandas as pd

    if isinstance(data, str | os.PathLike):
        return str(os.fspath(data))
    labelled = isinstance(data, pd.DataFrame | pd.Series | Mapping) or np.ma.isMaskedArray(data)
    table = _core.Table()
    for name, column in pd.DataFrame(data if labelled else np.asarray(data)).items():
        if pd.api.types.is_any_real_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
            values, labels = column.to_numpy(float, na_value=np.nan), []
        else:
            codes, texts = column.astype(str).factorize()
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
    return pd.concat(series, axis=1)
