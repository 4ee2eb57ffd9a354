"""Fits, simulates and saves a model that is written in Python."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any, TypeVar

import numpy as np

from advest import _core
from advest.black_boxes import Server
from advest.call import Call, as_plain
from advest.columns import (
    Covariates,
    as_names,
    covariates_to_simulate,
    in_models_order,
    match_columns,
    try_model,
)
from advest.frames import as_source
from advest.models import Model
from advest.route import Route
from advest.simulator import add_note

Result = TypeVar("Result")

BY_PARAMETER = ("start", "fix", "pilot", "parameters")
# The engine's threads then mostly wait, and each keeps one fit's calls on the executor.
THREADS_FOR_AN_EXECUTOR = 32


def values_in(option: object) -> dict[str, Any]:
    values = as_plain(option)
    return values if isinstance(values, dict) else {}


def server_for(call: Call, executor: Any) -> Server:
    if isinstance(executor, type):
        raise ValueError(f"executor must be a pool that is running: write {executor.__name__}()")
    if hasattr(executor, "get_executor"):  # It is a client of Dask.
        executor = executor.get_executor()
    if executor is not None and not hasattr(executor, "submit"):
        raise ValueError(f"executor must be a concurrent.futures.Executor, not {executor!r}")
    return Server(call.queue, executor)


def set_others(call: Call, options: Mapping[str, object]) -> None:
    """Those by parameter must wait until the parameters' names are known."""
    call.set({key: None if key in BY_PARAMETER else value for key, value in options.items()})


def use_route(call: Call, server: Server, route: Route, options: Mapping[str, object]) -> None:
    call.core.use_model(server.engine_model(route))
    spread = route.simulator.theta.spread
    given = {key: value for key, value in options.items() if key in BY_PARAMETER}
    call.set({key: spread(values_in(value)) or value for key, value in given.items()})


def run_serving(call: Call, server: Server, work: Callable[[_core.Call], Result]) -> Result:
    """If the library gives up after a black box has raised, the user gets that exception too."""
    try:
        return call.run(work, server)
    except (ValueError, RuntimeError) as error:
        if server.last_failure and server.failure_count == server.call_count:
            raise server.last_failure.exception() from error
        raise


def notes_on(route: Route) -> list[str]:
    if route.obstacle is None:
        return []
    return [f"{route.simulator.model.name} is called as a black box, {route.obstacle}."]


def failure_counts(server: Server) -> str:
    return f"The simulator raised in {server.failure_count:,} of {server.call_count:,} calls"


def notes_on_failures(server: Server) -> list[str]:
    if (failure := server.last_failure) is None:
        return []
    simulator = failure.route.simulator
    return [
        f"{failure_counts(server)}, and the solver stepped back from those. The last was at "
        f"{simulator.describe(failure.theta)}: {failure}"
    ]


def fit_model(
    call: Call,
    source: str | _core.Table,
    model: Model,
    executor: Executor | None,
    options: Mapping[str, object],
) -> tuple[dict[str, Any], Route]:
    set_others(call, options)
    server = server_for(call, executor)
    start = values_in(options.get("start")) | values_in(options.get("fix"))
    match = match_columns(call, source, model, options, start)
    call.set({"outcome": match.outcome or None, "covariates": match.covariates or None})
    route = Route(match.trial)

    def fit_once() -> dict[str, Any]:
        use_route(call, server, route, options)
        if executor and route.obstacle and options.get("bootstrap") and not options.get("threads"):
            call.set({"threads": THREADS_FOR_AN_EXECUTOR})
        return dict(json.loads(run_serving(call, server, lambda core: core.fit(source))))

    details = fit_once()
    estimate = np.array([each["estimate"] for each in details["parameters"]], dtype=float)
    estimate = estimate[: len(route.trial.start)]
    if np.isfinite(estimate).all() and not route.holds_at(estimate, details["n"]):
        details = fit_once()
    if server.last_failure and details["status"] in ("not-finite", "no-root"):
        error = server.last_failure.exception()
        add_note(error, f"{failure_counts(server)}. {' '.join(details['notes'])}")
        raise error
    if details["status"] == "not-finite":
        match.trial.enlarged().check_observed(match.always_observed)
    notes = notes_on(route) + notes_on_failures(server)
    details = dict(json.loads(call.run(lambda core: core.conclude(notes), server)))
    return details | {"trace_stopped": route.obstacle and route.obstacle.details()}, route


def simulate_model(call: Call, model: Model, options: Mapping[str, object]) -> _core.Table:
    source = None if options["covariates"] is None else as_source(options["covariates"])
    set_others(call, {**options, "covariates": source})
    covariates, headings = covariates_to_simulate(call, source, as_names(options.get("columns")))
    call.set({"columns": headings or None})
    server = server_for(call, None)
    route = Route(try_model(model, covariates, values_in(options["parameters"])))
    use_route(call, server, route, options)
    return run_serving(call, server, _core.Call.simulate)


def graph_to_save(model: Model, covariates: Any, outcome: object, start: object) -> str:
    if hasattr(covariates, "keys"):
        columns, _ = covariates_to_simulate(Call("simulate"), as_source(covariates), [])
    else:
        columns = Covariates.made_up(as_names(covariates))
    names = as_names(outcome)
    trial = try_model(model, columns, values_in(start), names)
    own = trial.simulator.outcomes
    if names and len(names) != own.count:
        raise ValueError(f"outcome: {model.name} returns {own.count}, but {len(names)} are named")
    route = Route(trial, in_models_order(names, own.names))
    if route.obstacle is None:
        return route.text
    server_for(Call("simulate"), None).engine_model(route)  # This refuses a bad name or size.
    raise ValueError(f"{model.name} is a black box and cannot be saved, {route.obstacle}")
