"""The decorators that make a model of a Python function."""

from __future__ import annotations

import functools
import inspect
import keyword
import math
import numbers
import os
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from advest.call import as_plain
from advest.parameters import Parameter

if TYPE_CHECKING:
    import pandas as pd

Function = Callable[..., Any]
Latents = int | Sequence[str] | Literal["rng"]
FAMILIES = ("normal", "uniform", "logistic", "laplace", "exponential", "gumbel")


def check_names(what: str, names: Mapping[str, Any]) -> None:
    for name in names:
        if not (str(name).isidentifier() and name[0] != "_" and not keyword.iskeyword(name)):
            raise ValueError(
                f"{what}: {name!r} must be a name in Python that does not begin with _"
            )


def checked_parameters(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    if not isinstance(parameters, Mapping) or not all(
        isinstance(each, Parameter) for each in parameters.values()
    ):
        raise ValueError(
            'parameters must be a dict such as {"mean": advest.real(), "sd": advest.positive()}'
        )
    check_names("parameters", parameters)
    return dict(parameters)


def checked_latents(latents: Latents) -> list[str]:
    """Empty for a function that draws its own numbers."""
    given = as_plain(latents)
    families = ["normal"] * given if isinstance(given, int) else given
    if isinstance(families, list) and families and all(each in FAMILIES for each in families):
        return families
    if given == "rng":
        return []
    raise ValueError(
        f'latents must be a count of normals from 1, a list of {", ".join(FAMILIES)}, or "rng", '
        f"not {latents!r}"
    )


def checked_state(state: Mapping[str, Any]) -> dict[str, Any]:
    given = as_plain(state)
    if not isinstance(given, dict):
        raise ValueError('state must be a dict of first values, such as {"h": 1.0}')
    check_names("state", given)
    for name, value in given.items():
        elements = value if isinstance(value, list) and value else [value]
        if not all(isinstance(each, numbers.Real) and math.isfinite(each) for each in elements):
            raise ValueError(f"state: {name} must begin at a finite number, or at a list of them")
    return given


class Model:
    """A function with its parameters and latents. Calling it calls the function."""

    def __init__(
        self,
        function: Function,
        parameters: Mapping[str, Parameter],
        latents: Latents,
        *,
        state: Mapping[str, Any] | None = None,
        burn: int | None = None,
        trace: bool = True,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        name = str(getattr(function, "__name__", type(function).__name__))
        self.name = name if name.isidentifier() else "model"
        self.parameters = checked_parameters(parameters)
        self.latents = checked_latents(latents)
        self.state = None if state is None else checked_state(state)  # Only steps have one.
        if burn is not None and not (isinstance(burn, numbers.Integral) and burn >= 0):
            raise ValueError(f"burn must be a whole number of periods from 0, not {burn!r}")
        self.burn = None if burn is None else int(burn)  # Only a series has one.
        self.trace = trace
        self.last_argument = self._find_last_argument()

    @property
    def makes_paths(self) -> bool:
        return self.burn is not None and self.state is None

    @property
    def needs_covariates(self) -> bool:
        return any(each.size == "covariates" for each in self.parameters.values())

    def _find_last_argument(self) -> Literal["x", "optional x", "size"] | None:
        """What the function takes after its latents."""
        first = ["theta", *["state"] * (self.state is not None), "z" if self.latents else "rng"]
        arguments = [
            each
            for each in inspect.signature(self.function).parameters.values()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ]
        required = [each for each in arguments if each.default is each.empty]
        needs_size = not self.latents and self.state is None
        if len(first) + needs_size <= len(arguments) and len(required) <= len(first) + 1:
            if len(arguments) == len(first):
                return None
            last = arguments[len(first)]
            if not self.latents and last.name.lower() in ("size", "n"):
                return "size"
            if last in required or needs_size:
                return "x"
            return "optional x" if last.name.lower() == "x" else None
        listed = ", ".join(first)
        raise ValueError(
            f"{self.name} must take ({listed}{', size' if needs_size else ''}) or ({listed}, x), "
            f"not ({', '.join(each.name for each in arguments)})"
        )

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)

    def __repr__(self) -> str:
        return f"<advest model {self.name}, with the parameters {', '.join(self.parameters)}>"

    def __getstate__(self) -> dict[str, Any]:
        # A function is pickled by its name, which a decorator has given to this model instead.
        if isinstance(function := self.function, types.FunctionType):
            module: Any = sys.modules.get(function.__module__)
            path = function.__qualname__.split(".")
            if functools.reduce(lambda at, name: getattr(at, name, None), path, module) is self:
                function.__qualname__ += ".function"
        return vars(self)

    def save(
        self,
        path: str | os.PathLike[str],
        covariates: Sequence[str] | pd.DataFrame = (),
        *,
        outcome: str | Sequence[str] = (),
        start: Mapping[str, Any] | None = None,
    ) -> None:
        """Writes the model's graph as JSON, for `--model`, a study's file, MPI and the GPU.

        `covariates` are the names of their columns, or a frame of them to check the graph on.
        `outcome` names the outcomes' columns. A black box raises ValueError.
        """
        from advest.own_models import graph_to_save

        if Path(path).suffix != ".json":
            raise ValueError(f"path: a saved model is known by the ending .json, unlike {path}")
        Path(path).write_text(graph_to_save(self, covariates, outcome, start) + "\n")


def named(model: object) -> object:
    """A model's name or path, as it was given."""
    if callable(model):
        raise ValueError(
            "model: put @advest.model(parameters={...}, latents=...) above the function, to "
            "declare its parameters and latents"
        )
    return model


def model(
    parameters: Mapping[str, Parameter],
    latents: Latents,
    *,
    series: bool = False,
    burn: int | None = None,
    trace: bool = True,
) -> Callable[[Function], Model]:
    """Makes a model of a function of (theta, z) or (theta, z, x), which returns the outcomes.

    parameters: Each one's name and range. `theta` has an attribute for each.
    latents: A count of standard normals, or a list such as ["normal", "uniform"]. `z` has a column
        for each, and a row for each point to simulate, as do the covariates `x`. With "rng" the
        function takes (theta, rng, size) or (theta, rng, x), and draws from that NumPy generator.
    series: Whether the rows are the periods of one path. The first `burn` of them are dropped.
    trace: With False, the function is called as a black box even if it could be traced.
    """
    if burn is not None and not series:
        raise ValueError("burn needs series=True")
    burn = (burn or 0) if series else None
    return lambda function: Model(function, parameters, latents, burn=burn, trace=trace)


def series(
    parameters: Mapping[str, Parameter],
    latents: Latents,
    state: Mapping[str, float | Sequence[float]],
    *,
    burn: int = 0,
    trace: bool = True,
) -> Callable[[Function], Model]:
    """Makes a time series of a function of (theta, state, z) or (theta, state, z, x).

    The function takes one step of many paths, with a row for each. It returns the period's outcomes
    and a dict of the next state. `state` gives each variable's first value, and the first `burn`
    periods are dropped. The other arguments are those of `advest.model`.
    """
    return lambda function: Model(
        function, parameters, latents, state=state, burn=burn, trace=trace
    )
