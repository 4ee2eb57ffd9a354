"""Calls a model's function, on numbers or on traced values."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advest.inversion import Inverter, Plan
from advest.models import Function, Model
from advest.outcomes import ModelError, Outcomes, as_floats
from advest.parameters import Layout
from advest.tracing.graph import Untraceable

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Inputs:
    """Latents and covariates. In a series, row t * len(paths) + i is period t of path i."""

    z: Array
    x: Array
    seed: int
    paths: range

    def copy(self) -> Inputs:
        return Inputs(self.z.copy("F"), self.x.copy("F"), self.seed, self.paths)

    def of_paths(self, first: int, count: int) -> Inputs:
        def part(values: Array) -> Array:
            by_period = values.reshape(periods, len(self.paths), values.shape[1])
            chosen = by_period[:, first : first + count]
            return np.asfortranarray(chosen.reshape(periods * chosen.shape[1], values.shape[1]))

        periods = len(self.z) // len(self.paths)
        return Inputs(part(self.z), part(self.x), self.seed, self.paths[first : first + count])


def interleaved(parts: Sequence[Array], periods: int) -> Array:
    """The outcomes of several groups of paths as those of one."""
    count = parts[0].shape[1]
    return np.hstack([part.reshape(periods, -1, count) for part in parts]).reshape(-1, count)


def add_note(error: BaseException, text: str) -> None:
    with contextlib.suppress(AttributeError):  # Python 3.10 has no notes.
        error.add_note(text)


class Simulator:
    """A model whose covariates are known. It pickles, so that an executor can run it."""

    def __init__(self, model: Model, covariates: Sequence[str], wanted: Sequence[str] = ()) -> None:
        self.model, self.covariates, self._wanted = model, list(covariates), wanted
        sizes = {name: each.size for name, each in model.parameters.items()}
        self.theta = Layout("Theta", sizes, covariates)
        self.parameters = [model.parameters[owner] for owner in self.theta.owners]
        state = model.state or {}
        self.state = Layout(
            "State", {name: len(v) if isinstance(v, list) else None for name, v in state.items()}
        )
        first_values = self.state.spread(state)
        self.first_state = np.array([first_values[name] for name in self.state.names], float)
        self.outcomes = Outcomes(model.name)  # The first call completes it.
        self._plan: Plan | None = None

    def inverted(self, theta: Array, x: Array, state: Array) -> Simulator:
        """For a function that takes a generator: the same model, with a latent for each draw."""
        plan = Plan()
        self.rows(theta.copy(), Inverter(plan, len(x)), x.copy("F"), state.copy("F"))
        if not plan.families:
            raise Untraceable("draws nothing")
        inverted = copy.copy(self)
        inverted.model, inverted._plan = copy.copy(self.model), plan
        inverted.model.latents = plan.families
        return inverted

    def describe(self, theta: Array) -> str:
        return ", ".join(f"{n} = {v:.6g}" for n, v in zip(self.theta.names, theta, strict=True))

    def rows(
        self,
        theta: Any,
        draws: Any,
        x: Any,
        state: Any,
        function: Function | None = None,
        convert: Callable[[Any], Any] = as_floats,
    ) -> Any:
        """One call, which may change its arguments. Any next state follows the outcomes."""
        model, count = self.model, len(x)
        if self._plan:
            draws = Inverter(self._plan, count, draws)
        arguments = [self.theta.record(theta), draws]
        if model.state is not None:
            arguments.insert(1, self.state.record(state))
        if model.last_argument == "size":
            arguments.append(count)
        elif model.last_argument == "x" or self.covariates:
            arguments.append(x)
        result = (function or model.function)(*arguments)
        next_state: list[Any] = []
        if model.state is not None:
            result, next_state = self._split_step(result, count, convert)
        if self.outcomes.count is None:
            self.outcomes = Outcomes.of(model.name, result, count, self._wanted)
        outcomes = self.outcomes.read(result, count, convert)
        return np.concatenate([outcomes, *next_state], axis=1) if next_state else outcomes

    def _split_step(
        self, result: Any, count: int, convert: Callable[[Any], Any]
    ) -> tuple[Any, list[Any]]:
        fields = self.state.places
        state = result[1] if isinstance(result, tuple | list) and len(result) == 2 else None
        if hasattr(state, "_asdict"):
            state = state._asdict()  # type: ignore[union-attr]
        if not (isinstance(state, Mapping) and state.keys() == fields.keys()):
            found = f", not with {list(state)}" if isinstance(state, Mapping) else ""
            raise ModelError(
                f"{self.model.name} must return a pair: the period's outcomes, and a dict of the "
                f"next state with the keys {list(fields)}{found}"
            )
        blocks = []
        for name, place in fields.items():
            value = convert(state[name])
            shape = (count,) if isinstance(place, int) else (count, place.stop - place.start)
            if value.shape != shape:
                if value.ndim >= len(shape) and value.shape != (*shape, 1):
                    advice = ", as np.column_stack gives" if value.shape == shape[::-1] else ""
                    raise ModelError(
                        f"{self.model.name} returned the shape {value.shape} for the state's "
                        f"{name} when it was given {count} rows, but it must be {shape}{advice}"
                    )
                value = value if value.ndim > len(shape) else np.broadcast_to(value, shape)
            blocks.append(value.reshape(count, -1))
        return result[0], blocks

    def draws(self, z: Array, seed: int, path: int = 0) -> Any:
        return z if self.model.latents else np.random.default_rng([seed, path])

    def sample(self, theta: Array, inputs: Inputs) -> Array:
        """The outcomes of a whole sample. The function may change `inputs`."""
        # A solver's probes often overflow, and it steps back by itself.
        with np.errstate(all="ignore"):
            if self.model.state is not None:
                return self._take_steps(theta, inputs)
            if not self.model.makes_paths:
                outcomes: Array = self.rows(
                    theta, self.draws(inputs.z, inputs.seed), inputs.x, None
                )
                return outcomes
            paths = []
            for i, path in enumerate(inputs.paths):
                own = inputs.of_paths(i, 1)
                draws = self.draws(own.z, inputs.seed, path)
                # The function may fill the same array each time.
                paths.append(self.rows(theta.copy(), draws, own.x, None).copy())
            return interleaved(paths, len(paths[0]))

    def _take_steps(self, theta: Array, inputs: Inputs) -> Array:
        width, count = len(inputs.paths), self.outcomes.count or 0
        outcomes = np.empty((len(inputs.z), count))
        state = np.tile(self.first_state, (width, 1))
        generator = None if self.model.latents else self.draws(inputs.z, inputs.seed)
        for first in range(0, len(outcomes), width):
            period = slice(first, first + width)
            # Compiled code may rely on the layout that its first calls had.
            z, x, state = map(np.asfortranarray, (inputs.z[period], inputs.x[period], state))
            step = self.rows(theta.copy(), generator or z, x, state)
            outcomes[period], state = step[:, :count], step[:, count:]
        return outcomes
