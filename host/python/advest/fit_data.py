"""The data of a fit as the library's table, with a formula's columns and any given apart."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from advest.columns import BY_ROW, as_names
from advest.frames import as_pandas, as_source

if TYPE_CHECKING:
    from advest.formulas import Formula

FILE_FORMAT = ("header_line", "separator", "decimal")


def aligned(what: str, values: Any, index: pd.Index[Any]) -> pd.Series[Any]:
    """A value for each row. A series is matched by its index, and anything else by position."""
    if isinstance(values, pd.Series):
        if values.index.equals(index):
            return values
        if not (values.index.is_unique and index.isin(values.index).all()):
            raise ValueError(
                f"{what}: the series does not have the data's index; to match the rows by "
                "position, give its .to_numpy()"
            )
        return values.reindex(index)
    if np.shape(values) != (len(index),):
        raise ValueError(
            f"{what}: needs one value for each of the {len(index):,} rows, not the shape "
            f"{np.shape(values)}"
        )
    return as_pandas(values)[0].set_axis(index)


def masked(column: pd.Series[Any], spellings: list[str]) -> pd.Series[Any]:
    numbers = []
    for text in spellings:
        with contextlib.suppress(ValueError):
            numbers.append(float(text))
    if pd.api.types.is_numeric_dtype(column):
        return column.mask(column.isin(numbers)) if numbers else column
    return column.mask(column.isin(["", *spellings, *numbers]))


class FitData:
    """`source` and `options` are for the library. `frame` has the user's rows, unless in a file."""

    def __init__(
        self,
        data: Any,
        formula: str | None,
        options: Mapping[str, Any],
        namespace: Mapping[str, Any],
    ) -> None:
        self.options = dict(options)
        self.formula: Formula | None = None
        self.frame: pd.DataFrame | None = None
        apart = [key for key in BY_ROW if pd.api.types.is_list_like(options.get(key))]
        if isinstance(data, str | os.PathLike):
            if formula is None and not apart:
                self.source = as_source(data)
                return
            data = self._read_file(data, apart[0] if apart else "formula")
        self.frame = table = as_pandas(data).copy(deep=False)
        if formula is not None:
            from advest.formulas import Formula

            others = [options.get(key) for key in BY_ROW if key not in apart]
            self.formula = Formula(formula, table, namespace, others)
        for key in apart:
            table = self._with_column(table, key, isinstance(data, pd.DataFrame | pd.Series))
        if self.formula is not None:
            table = self._with_terms(table, self.formula)
        self.source = as_source(table)

    def _read_file(self, path: str | os.PathLike[str], reason: str) -> pd.DataFrame:
        for key in FILE_FORMAT:
            if self.options.get(key) not in (None, "auto"):
                raise ValueError(f"{key}: with {reason}, read the file with pandas first")
        try:
            return pd.read_csv(path)
        except OSError as error:
            raise ValueError(f"cannot read {path}: {error.strerror}") from None

    def _with_column(self, table: pd.DataFrame, key: str, has_index: bool) -> pd.DataFrame:
        given = self.options[key]
        if isinstance(given, pd.Series) and not has_index:
            given = given.to_numpy()
        column, headings = aligned(key, given, table.index), [str(name) for name in table]
        name = column.name if isinstance(column.name, str) else key
        if headings == [str(c) for c in range(len(headings))]:
            # An array stays one, and its positions from the end keep their meaning.
            name, places = (
                str(len(headings)),
                {f"-{c + 1}": h for c, h in enumerate(headings[::-1])},
            )
            for option in ("outcome", "covariates", "unobserved", *BY_ROW):
                value = self.options.get(option)
                if option in BY_ROW and isinstance(value, int | str):
                    self.options[option] = places.get(str(value), value)
                elif option not in BY_ROW and value is not None:
                    self.options[option] = [places.get(each, each) for each in as_names(value)]
        elif headings.count(name) == 1 and table.iloc[:, headings.index(name)].equals(column):
            self.options[key] = name
            return table
        while name in headings:
            name += "_"
        self.options[key] = name
        table = table.copy(deep=False)
        table[name] = column.array
        return table

    def _with_terms(self, table: pd.DataFrame, formula: Formula) -> pd.DataFrame:
        """Every row stays, so that the library counts those it drops and knows their numbers."""
        options = self.options
        for key in ("outcome", "covariates"):
            if options.get(key) is not None:
                raise ValueError(f"{key}: the formula names the columns, so give only one of them")
        given = as_names(options.get("unobserved"))
        optional = [each for name in given for each in formula.outcome_names(name)]
        options["unobserved"] = optional or None
        table = table.reset_index(drop=True)
        for name in formula.responses + formula.variables:
            table[name] = masked(table[name], as_names(options.get("missing")))
        by_row = {key: options[key] for key in BY_ROW if options.get(key) in table.columns}
        counts = table[[name for key, name in by_row.items() if key != "cluster"]]
        is_counted = (counts != 0).fillna(True).all(axis=1)
        is_missing = table[formula.variables].isna().mul(is_counted, axis=0).astype(bool)
        if is_missing.any(axis=None) and not options.get("drop_missing"):
            row, column = np.argwhere(is_missing)[0]
            raise ValueError(
                f'the data: row {row} (from 0), column "{formula.variables[column]}" has a missing '
                "value; drop_missing=True leaves out such rows"
            )
        outcomes = formula.outcomes(table)
        needed = [is_missing, outcomes.drop(columns=optional, errors="ignore").isna()]
        needed.append(table[list(by_row.values())].isna())
        # A category that only the rows left out have must not get a coefficient.
        is_whole = ~pd.concat(needed, axis=1).any(axis=1)
        used = is_counted & is_whole if options.get("drop_missing") else is_counted
        if not used.any():
            raise ValueError("the data has no rows without a missing value or a weight of 0")
        covariates = formula.covariates(table[used]).set_axis(table.index[used])
        options["outcome"], options["covariates"] = list(outcomes), list(covariates) or None
        rest = table.drop(columns=[*outcomes, *covariates], errors="ignore")
        return pd.concat([outcomes, covariates.reindex(table.index), rest], axis=1)
