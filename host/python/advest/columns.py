"""Matches a model written in Python with the columns of the data, and tries it on them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from advest import _core
from advest.call import Call, as_argument
from advest.models import Model
from advest.outcomes import ModelError
from advest.simulator import Array, Simulator, add_note
from advest.trial import Trial

# Each of these options names a column that is neither an outcome nor a covariate.
BY_ROW = ("cluster", "weights", "frequencies")


def as_names(value: object) -> list[str]:
    """An option's list of columns. As in the library, text is split at its commas."""
    given = [] if value is None else as_argument(value)
    return given if isinstance(given, list) else [name for name in str(given).split(",") if name]


@dataclass(frozen=True)
class Covariates:
    names: Sequence[str]
    values: Array

    @classmethod
    def none(cls) -> Covariates:
        return cls((), np.empty((0, 0)))

    @classmethod
    def made_up(cls, names: Sequence[str]) -> Covariates:
        """These are positive and below 1, where most functions are defined."""
        return cls(names, np.random.default_rng(0).uniform(0.05, 0.95, (200, len(names))))


class DataColumns:
    """It finds columns by the library's own rules."""

    def __init__(self, call: Call, source: str | _core.Table, wanted: Sequence[str]) -> None:
        self._call, self._source, self._wanted = call, source, list(wanted)
        self._reader = call.core.open(source, self._wanted)
        self.headings, self.is_array = self._reader.headings, self._reader.is_array
        self.numeric = self._reader.numeric_columns

    def find(self, names: Sequence[str]) -> list[int]:
        return self._reader.find(list(names))

    def covariates(self, columns: Sequence[int]) -> Covariates:
        if not columns:
            return Covariates.none()
        reader = self._call.core.open(self._source, self._wanted)  # Each reads only once.
        values = self._call.run(lambda core: core.read(reader, list(columns), [], None)).values()
        names = [f"x{j}" if self.is_array else self.headings[c] for j, c in enumerate(columns)]
        return Covariates(names, values)


def try_model(
    model: Model,
    covariates: Covariates,
    start: Mapping[str, Any],
    outcomes: Sequence[str] = (),
    option: str = "covariates",
) -> Trial:
    """`option` is the one that names the covariates."""
    takes_x = model.last_argument in ("x", "optional x")
    if not takes_x and (covariates.names or model.needs_covariates):
        raise ModelError(f"{model.name} has covariates, so its function must take them last, as x")
    lacks_x = model.last_argument == "x" and not covariates.names
    advice = f"{model.name} takes covariates, but {option} names none."
    if lacks_x and not model.latents:
        raise ModelError(f"{advice} If its last argument is the number of rows, call that size.")
    if model.needs_covariates and not covariates.names:
        raise ModelError(advice)
    try:
        return Trial(Simulator(model, covariates.names, outcomes), covariates.values, start)
    except Exception as error:
        if lacks_x:
            add_note(error, advice)
        raise


def in_models_order(given: list[str], own: list[str]) -> list[str]:
    """A column that has an outcome's name is that outcome. The others fill the gaps in order."""
    return [given[i] for i in _core.match_by_name(given, own)] if len(given) == len(own) else given


@dataclass(frozen=True)
class Match:
    """The headings to fit. `outcome` is empty if the library is to choose."""

    trial: Trial
    outcome: list[str]
    covariates: list[str]
    always_observed: dict[int, str]  # The outcomes that must not be NaN, as far as is known.


def match_array(
    model: Model, data: DataColumns, spare: list[int], start: Mapping[str, Any]
) -> tuple[Trial, list[int]]:
    """The outcomes come first. Only a call can tell how many there are."""
    first_error: Exception | None = None
    for count in range(1, len(spare) + 1):
        try:
            trial = try_model(model, data.covariates(spare[count:]), start)
        except Exception as error:
            first_error = first_error or error
            continue
        if trial.simulator.outcomes.count == count:
            return trial, spare[count:]
    raise first_error or ValueError(
        f"the array's {len(spare)} columns are not the outcomes of {model.name} and then its "
        "covariates, so pick them by number with outcome and covariates"
    )


def match_columns(
    call: Call,
    source: str | _core.Table,
    model: Model,
    options: Mapping[str, object],
    start: Mapping[str, Any],
) -> Match:
    outcome, named = as_names(options.get("outcome")), as_names(options.get("covariates"))
    data = DataColumns(call, source, outcome + named)
    outcome = [data.headings[c] for c in data.find(outcome)]
    covariates = data.find(named)
    by_row = [data.find([str(options[key])])[0] for key in BY_ROW if options.get(key) is not None]
    taken = data.find(outcome) + covariates + by_row
    spare = [c for c in range(len(data.headings)) if c not in taken]
    takes_rest = data.is_array and model.last_argument == "x" and not covariates
    if takes_rest and not outcome:
        trial, covariates = match_array(model, data, spare, start)
    else:
        covariates = spare if takes_rest else covariates
        trial = try_model(model, data.covariates(covariates), start, outcome)
    own = trial.simulator.outcomes
    spare = [c for c in spare if c not in covariates]
    if data.is_array and not outcome and len(spare) == own.count:
        outcome = [data.headings[c] for c in spare]
    outcome = in_models_order(outcome, own.names)

    unobserved = data.find(as_names(options.get("unobserved")))
    columns, observed = outcome or own.names, {}
    if len(columns) == own.count:
        places = enumerate(data.find(columns))
        observed = {
            j: f"column {c}" if data.is_array else data.headings[c]
            for j, c in places
            if c not in unobserved
        }
    elif not columns and not unobserved:
        observed = {j: f"outcome {j + 1}" for j in range(own.count or 0)}
    trial.check_observed(observed)
    return Match(trial, outcome, [data.headings[c] for c in covariates], observed)


def covariates_to_simulate(
    call: Call, source: str | _core.Table | None, named: Sequence[str]
) -> tuple[Covariates, list[str]]:
    """Those that are named, or else every column of numbers, and their headings."""
    if source is None:
        return Covariates.none(), []
    data = DataColumns(call, source, named)
    columns = data.find(named) or data.numeric
    return data.covariates(columns), [data.headings[c] for c in columns]
