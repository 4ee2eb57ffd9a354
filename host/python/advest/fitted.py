"""What a fit keeps so that it can simulate again: its model, and the rows that it used."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from advest import _core
from advest.black_boxes import Server
from advest.call import Call
from advest.columns import BY_ROW, DataColumns, as_names
from advest.fit_data import FitData
from advest.route import Route
from advest.simulator import Array

# From the parameters, rows of covariates, a count and a seed to that many rows of outcomes.
Sampler = Callable[[Array, Array, int, int], Array]


class Fitted:
    """`y`, `x` and any `weights` have a row for each that was used, in the data's order.

    `variables` are the columns that `x` is made from. The weights include the frequencies.
    """

    def __init__(self, call: Call, data: FitData, model: Route | Any) -> None:
        fit, options = call.core.fitted(), data.options
        self.name, self.bounds = fit.model.name, np.array(fit.model.bounds)
        self._fit = fit
        self.is_series = fit.model.is_series
        self.black_box = model if isinstance(model, Route) and model.obstacle else None
        self._model = None if self.black_box else fit.model
        self._graph = model.text if isinstance(model, Route) else ""
        self._path = self.name
        if not isinstance(model, Route) and os.path.splitext(model)[1]:
            self._path = os.path.abspath(model)
        self.is_slow = self.black_box is not None and any(
            options.get(key) not in (None, "auto") for key in ("lambda", "lambda_")
        )
        count = len(fit.headings) - len(fit.model.covariates)
        self.may_be_unobserved = np.zeros(count, bool)
        if unobserved := as_names(options.get("unobserved")):
            columns = DataColumns(call, data.source, unobserved)
            self.may_be_unobserved = np.isin(
                columns.find(fit.headings[:count]), columns.find(unobserved)
            )
        self.frame, self.formula = data.frame, None
        self.weights: Array | None = None
        headings = fit.headings
        if isinstance(data.source, str):
            values = fit.sample.values()
            self.rows = np.arange(len(values))
            self.weights = weights if len(weights := fit.sample.weights()) else None
        else:
            values, is_array = self._read_rows(call, data.source, options)
            headings = fit.model.headings if is_array else headings
        self.y, self.x = values[:, :count], values[:, count:]
        self.outcomes, self.covariates = headings[:count], headings[count:]
        index = None if self.frame is None else self.frame.index[self.rows]
        self.variables = pd.DataFrame(self.x, index, self.covariates, copy=False)
        if data.formula is not None and self.frame is not None and options["covariates"]:
            self.formula = data.formula
            self.variables = self.formula.inputs(self.frame.take(self.rows))

    def _read_rows(
        self, call: Call, table: _core.Table, options: dict[str, Any]
    ) -> tuple[Array, bool]:
        """The library's own sample may be sorted by cluster, and has lost its rows' numbers."""
        data = DataColumns(call, table, [])
        if all(options.get(key) is None for key in BY_ROW) and not options.get("drop_missing"):
            values = self._fit.sample.values()
            self.rows = np.arange(len(values))
            return values, data.is_array

        def named(*keys: str) -> list[int]:
            return [c for key in keys for c in data.find(as_names(options.get(key)))]

        used, counts = data.find(self._fit.headings), named("weights", "frequencies")
        numbers = np.arange(0 if self.frame is None else len(self.frame), dtype=float)
        table.add_column("", numbers, [])
        columns = [*used, *counts, len(data.headings)]
        cluster = next(iter(named("cluster")), None)
        reader = call.core.open(table, [])
        optional = named("unobserved") if options.get("drop_missing") else used
        values = call.core.read(reader, columns, optional, cluster).values()
        if counts:
            weights = values[:, len(used) : -1].prod(axis=1)
            values, self.weights = values[weights > 0], weights[weights > 0]
        self.rows = values[:, -1].astype(int)
        return values[:, : len(used)], data.is_array

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None}

    def covariates_from(self, variables: pd.DataFrame) -> Array:
        made = variables if self.formula is None else self.formula.covariates(variables)
        return made[self.covariates].to_numpy(float)

    def _engine(self) -> tuple[_core.Model, Callable[[Callable[[], Any]], Any]]:
        """The library's model, and a way to call the library that also serves a black box."""
        call = Call("simulate")
        server = Server(call.queue, None)
        if self.black_box is not None:
            model = server.engine_model(self.black_box)
        elif self._model is not None:
            model = self._model
        elif self._graph:
            model = self._model = _core.load_graph(self._graph, self.name)
        else:
            model = self._model = _core.load_model(self._path)

        def run(work: Callable[[], Any]) -> Any:
            if self.black_box is None:
                return work()
            try:
                return call.run(lambda _: work(), server)
            except (RuntimeError, ValueError) as error:
                if server.last_failure:
                    raise server.last_failure.exception() from error
                raise

        return model, run

    def sampler(self) -> Sampler:
        """It takes the rows of covariates in order, and again if the count is larger."""
        model, run = self._engine()

        def draw(theta: Array, x: Array, n: int, seed: int) -> Array:
            theta = np.array(theta[: len(self.bounds)], float)
            x = np.asfortranarray(x if len(x) == n else x[np.arange(n) % len(x)], float)
            outcomes: Array = run(lambda: model.draw(theta, x, seed))
            return outcomes

        return draw

    def compare(self, *, figures: bool) -> list[dict[str, Any]]:
        """The data beside the model: what `--moments` adds to the JSON, or `--figures`."""
        model, run = self._engine()
        return list(json.loads(run(lambda: self._fit.compare(model, figures))))
