"""Turns a formula and a frame into columns of numbers, through formulaic."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError

from advest.frames import as_floats

# More than any model has coefficients for. An id's dummies could exhaust the memory.
LEVEL_COUNT_MAX = 128
# A name in backticks or in Q(), other text in quotes, or a name that is no function or keyword.
WORD = re.compile(
    r"""`([^`]+)`|\bQ\((['"])(.+?)\2\)|'[^']*'|"[^"]*"|(?<![\w.])([^\W\d]\w*)\b(?!\(|=[^=])"""
)


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Gives formulaic's complaints as bad input. The library judges any NaN or infinity."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("error", DataMismatchWarning)
        try:
            yield
        except DataMismatchWarning as error:
            levels = re.search(r"\{(.*)\}", str(error))
            found = levels[1] if levels else error
            raise ValueError(f"the data that were fitted have no category {found}") from None
        except FormulaicError as error:
            text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
            raise ValueError(f"formula: {text}") from None


def names_in(terms: Any) -> list[str]:
    names = []
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.value == "lookup":
            names.append(factor.expr)
        else:
            names += [m[1] or m[3] or m[4] for m in WORD.finditer(factor.expr) if m.lastindex]
    return list(dict.fromkeys(names))


def plain_name(heading: str) -> str:
    """Such as region[west]:exper**2 for C(region)[T.west]:I(exper ** 2)."""
    arguments = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*"
    heading = re.sub(rf"\bC\((\w+|`[^`]+`),{arguments}\)", r"\1", heading)
    heading = re.sub(rf"\b[CI]\(({arguments})\)", r"\1", heading)
    heading = re.sub(r"""\bQ\((['"])(.+?)\1\)""", r"\2", heading)
    heading = re.sub(r"\b(np|numpy)\.|`|(?<=\[)T\.|(?<=\d)\.0(?=\])", "", heading)
    return heading.replace(" ** ", "**")


def prepared(frame: pd.DataFrame) -> pd.DataFrame:
    """Numbers become floats, since the square of a small type of integer would wrap round."""
    frame = frame.copy()
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = column.cat.remove_unused_categories().array
        elif column.dtype != bool and (values := as_floats(column)) is not None:
            frame[name] = values
    return frame


class Formula:
    """`variables` are the frame's columns on the right, and `responses` those on the left."""

    def __init__(
        self, text: str, frame: pd.DataFrame, namespace: Mapping[str, Any], taken: list[Any]
    ) -> None:
        """A dot in the text stands for every other column, except those that are `taken`."""
        headings = [name for name in frame if isinstance(name, str)]
        spare = [name for name in headings if name not in taken]
        with explained():
            # The terms keep their order, since a model may take its covariates by position.
            parsed: Any = formulaic.Formula(
                str(text),
                _ordering="none",
                _context={"__formulaic_variables_available__": spare},
            )
        sides = [getattr(parsed, side, None) for side in ("lhs", "rhs")]
        if not all(isinstance(side, formulaic.SimpleFormula) for side in sides):
            raise ValueError(f'formula: write it as "outcomes ~ covariates", not as {text!r}')
        self._left, self._right = parsed.lhs, parsed.rhs
        self.responses, self.variables = (
            [name for name in names_in(side) if name in headings] for side in sides
        )
        words = set(re.findall(r"\w+", str(text))) & namespace.keys()
        self._context = {name: namespace[name] for name in words if namespace[name] is not np}
        for name in names_in(self._left) + names_in(self._right):
            if headings.count(name) > 1:
                raise ValueError(f"formula: two columns are called {name}; rename one")
        if shared := [str(term) for term in self._left if str(term) in self.variables]:
            raise ValueError(f"formula: {shared[0]} is an outcome, so it cannot be a covariate")
        self.categories = [name for name in self.variables if self._is_category(frame, name)]
        for name in self.categories:
            if (count := frame[name].nunique()) > LEVEL_COUNT_MAX:
                raise ValueError(
                    f"formula: {name} is taken as a category, but it has {count:,} values; if it "
                    "holds numbers, convert it with pd.to_numeric"
                )
        self._specification: Any = None

    def _is_category(self, frame: pd.DataFrame, name: str) -> bool:
        wrapped = re.compile(rf"C\(`?{re.escape(name)}`?[,)]")
        factors = [factor.expr for term in self._right for factor in term.factors]
        return any(map(wrapped.match, factors)) or (
            name in factors and as_floats(frame[name]) is None
        )

    def inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        return prepared(frame[self.variables])

    def _matrix(self, terms: Any, frame: pd.DataFrame, names: list[str]) -> Any:
        rows = prepared(frame[names]).reset_index(drop=True)
        with explained():
            return terms.get_model_matrix(rows, context=self._context, na_action="ignore")

    def outcome_names(self, given: str) -> list[str]:
        """The outcomes that are written so, or else are made from the column of that name."""
        terms = [term for term in self._left if given in (str(term), plain_name(str(term)))]
        terms = terms or [term for term in self._left if given in names_in([term])]
        return [plain_name(str(term)) for term in terms] or [given]

    def outcomes(self, frame: pd.DataFrame) -> pd.DataFrame:
        matrix = self._matrix(self._left, frame, self.responses)
        for factor, (kind, _) in matrix.model_spec.encoder_state.items():
            if kind.value == "categorical":
                raise ValueError(
                    f"formula: the outcome {factor} is a category, so code it as the numbers that "
                    "the model gives, as in I(answer == 'yes')"
                )
        values = np.array(matrix, float)
        # A comparison would turn a missing value into False.
        for term, places in matrix.model_spec.term_indices.items():
            sources = [name for name in names_in([term]) if name in self.responses]
            values[np.ix_(frame[sources].isna().any(axis=1).to_numpy(bool), places)] = np.nan
        return pd.DataFrame(values, columns=list(map(plain_name, matrix)))

    def covariates(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The first call settles the categories, and such things as a spline's knots."""
        matrix = self._matrix(self._specification or self._right, frame, self.variables)
        self._specification = matrix.model_spec
        places = [j for j, name in enumerate(matrix) if name != "Intercept"]
        headings = [str(matrix.columns[j]) for j in places]
        names = [plain_name(heading) for heading in headings]
        names = [n if names.count(n) == 1 else h for n, h in zip(names, headings, strict=True)]
        return pd.DataFrame(matrix.to_numpy(float)[:, places], columns=names)
