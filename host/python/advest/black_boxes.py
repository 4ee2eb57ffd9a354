"""Answers the engine's requests for simulations, on this thread or on an executor."""

from __future__ import annotations

import collections
import functools
import hashlib
import traceback
import types
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from advest import _core
from advest.outcomes import FATAL
from advest.route import Route
from advest.simulator import Array, Inputs, Simulator, add_note, interleaved

Result = TypeVar("Result")

# The paths of a request are split into about this many tasks at most.
TASK_COUNT_MAX = 128


def code_text(code: types.CodeType) -> str:
    constants = [
        code_text(each) if isinstance(each, types.CodeType) else repr(each)
        for each in code.co_consts
        if not isinstance(each, frozenset)  # Its order changes from one process to the next.
    ]
    return repr((code.co_code, code.co_names, constants))


def digest_of(route: Route) -> str:
    """Changes with the function's code, and with its results, which show its helpers and data."""
    simulator, model = route.simulator, route.simulator.model
    code = getattr(model.function, "__code__", None)
    declared = simulator.theta.names, simulator.parameters, model.latents, model.state, model.burn
    digest = hashlib.sha256(repr((declared, code and code_text(code))).encode())
    for case in route.trial.cases[:2]:  # Machines may differ in the last digits.
        digest.update(" ".join(f"{value:.5e}" for value in case.results.ravel().tolist()).encode())
    return digest.hexdigest()[:32]


def headline(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0][:200]


def run_task(simulator: Simulator, theta: Array, inputs: Inputs) -> Array | str:
    """The outcomes, or an exception and its traceback as text, since not all can be pickled."""
    try:
        return simulator.sample(theta.copy(), inputs.copy()).copy()
    except FATAL:
        raise
    except Exception as error:
        return f"{headline(error)}\n{traceback.format_exc()}"


@dataclass
class Failure:
    """A call that raised. From an executor come only a traceback's text and the inputs."""

    route: Route
    theta: Array
    error: Exception | str
    inputs: Inputs | None = None

    def __str__(self) -> str:
        return (
            self.error.partition("\n")[0] if isinstance(self.error, str) else headline(self.error)
        )

    def exception(self) -> Exception:
        error = self.error
        if self.inputs is not None:
            try:
                self.route.simulator.sample(self.theta.copy(), self.inputs.copy())
            except Exception as again:
                error = again
        if isinstance(error, str):
            name = self.route.simulator.model.name
            error = RuntimeError(f"{name} failed on the executor, though not here. {error}")
        self.route.trial.explain(error, self.theta)
        return error


@dataclass
class Batch:
    """A request that an executor is working on. Each of its calls has a task for each part."""

    request: _core.Request
    parts: list[Inputs]
    tasks: list[list[Future[Array | str]]] = field(default_factory=list)
    unfinished: int = 0


class Server:
    def __init__(self, queue: _core.BlackBoxes, executor: Executor | None) -> None:
        self._queue, self._executor = queue, executor
        self._routes: dict[_core.Model, Route] = {}
        self._batches: dict[_core.Request, Batch] = {}
        self._finished: collections.deque[Batch] = collections.deque()  # Once for each task.
        self.call_count = 0
        self.failure_count = 0
        self.last_failure: Failure | None = None

    def engine_model(self, route: Route) -> _core.Model:
        if route.graph is not None:
            return route.graph
        if (executor := self._executor) is not None:
            route.trial.check_elsewhere(lambda work: result_of(executor.submit(work)))
        simulator, model = route.simulator, route.simulator.model
        parameters = zip(simulator.theta.names, simulator.parameters, strict=True)
        declared = self._queue.declare(
            model.name,
            [(name, each.lower, each.upper) for name, each in parameters],
            model.latents,
            simulator.outcomes.count or 0,
            route.outcome_names,
            simulator.covariates,
            model.burn,
            digest_of(route),
        )
        self._routes[declared] = route
        return declared

    def serve(self, request: _core.Request | None, after_call: Callable[[], None]) -> None:
        """Takes up any new request, and hands over what the executor has finished."""
        if request is not None and self._executor is not None:
            self._submit(request, self._executor)
        elif request is not None:
            self._answer(request, after_call)
        while self._finished:
            batch = self._finished.popleft()
            batch.unfinished -= 1
            self.call_count += batch.unfinished % len(batch.parts) == 0
            if batch.unfinished == 0:
                self._collect(batch)

    def cancel(self) -> None:
        while self._batches:
            for tasks in self._batches.popitem()[1].tasks:
                for task in tasks:
                    task.cancel()

    def _answer(self, request: _core.Request, after_call: Callable[[], None]) -> None:
        route = self._routes[request.model]
        for call in range(len(request)):
            failure = None
            try:
                request.answer(
                    call, route.simulator.sample(request.theta(call), inputs_of(request))
                )
            except FATAL:
                raise
            except Exception as error:
                failure = Failure(route, request.theta(call), error)
            # Outside the handler, so that the exception does not seem to have caused itself.
            if failure:
                self._note(failure)
            self.call_count += 1
            after_call()
        self._queue.close(request)

    def _note(self, failure: Failure) -> None:
        if np.allclose(failure.theta, failure.route.trial.start, rtol=1e-12, atol=0):
            raise failure.exception()
        self.failure_count += 1
        self.last_failure = failure

    def _submit(self, request: _core.Request, executor: Executor) -> None:
        simulator, inputs = self._routes[request.model].simulator, inputs_of(request)
        parts = [inputs]
        if simulator.model.makes_paths:
            width = -(-len(inputs.paths) * len(request) // TASK_COUNT_MAX)
            parts = [inputs.of_paths(first, width) for first in range(0, len(inputs.paths), width)]
        batch = self._batches[request] = Batch(request, parts, [], len(request) * len(parts))

        def finish(_: object) -> None:
            self._finished.append(batch)
            self._queue.wake()

        for call in range(len(request)):
            batch.tasks.append([])
            for part in parts:
                work = functools.partial(run_task, simulator, request.theta(call), part)
                batch.tasks[-1].append(executor.submit(work))
                batch.tasks[-1][-1].add_done_callback(finish)

    def _collect(self, batch: Batch) -> None:
        request, route = batch.request, self._routes[batch.request.model]
        for call, tasks in enumerate(batch.tasks):
            outcomes = []
            for task, part in zip(tasks, batch.parts, strict=True):
                if isinstance(result := result_of(task), str):
                    self._note(Failure(route, request.theta(call), result, part))
                    break
                outcomes.append(result)
            else:
                periods = len(outcomes[0]) // max(len(batch.parts[0].paths), 1)
                request.answer(call, interleaved(outcomes, periods))
        del self._batches[request]
        self._queue.close(request)


def inputs_of(request: _core.Request) -> Inputs:
    z, x, seed, paths = request.inputs()
    return Inputs(z, x, seed, range(paths))


def result_of(task: Future[Result]) -> Result:
    try:
        return task.result()
    except FATAL:
        raise
    except BrokenExecutor as error:
        add_note(
            error,
            "A worker died. The model may have crashed or run out of memory, or the worker could "
            "not import it from the top level of a module.",
        )
        raise
    except Exception as error:
        add_note(
            error,
            "The executor could not run the model. A pool of processes needs its function to be "
            "defined at the top level of a module.",
        )
        raise
