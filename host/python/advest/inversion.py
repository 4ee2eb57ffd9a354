"""Stands in for a NumPy generator, and makes each draw from a latent, so that it can be traced."""

from __future__ import annotations

import importlib
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from advest.tracing.graph import Untraceable

LATENT_COUNT_MAX = 128


@dataclass
class Plan:
    """What a function draws: each latent's family, and for each call the axis that has the rows."""

    families: list[str] = field(default_factory=list)
    axes: list[int] = field(default_factory=list)


class Inverter:
    """Its methods take the arguments of NumPy's. Without `z`, it fills in the plan as it goes."""

    def __init__(self, plan: Plan, rows: int, z: Any = None) -> None:
        self._plan, self._rows, self._z = plan, rows, z
        self._calls = self._columns = 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Untraceable(f"draws from rng.{name}")

    def _draw(self, family: str, size: Any, *parameters: Any) -> Any:
        if size is None:
            size = np.broadcast_shapes(*map(np.shape, parameters))
        shape = list(np.atleast_1d(size))
        plan, first = self._plan, self._columns
        if self._z is None and shape.count(self._rows) == 1:
            plan.axes.append(shape.index(self._rows))
        axis = plan.axes[self._calls] if self._calls < len(plan.axes) else len(shape)
        if axis >= len(shape) or shape.pop(axis) != self._rows:
            raise Untraceable("does not draw the same numbers for each row")
        count = math.prod(shape)
        self._calls, self._columns = self._calls + 1, first + count
        if self._columns > LATENT_COUNT_MAX:
            raise Untraceable(f"draws more than {LATENT_COUNT_MAX} numbers for a row")
        if self._z is None:
            plan.families += [family] * count
            columns = getattr(np.random.default_rng(first), family)(size=(self._rows, count))
        elif plan.families[first : first + count] == [family] * count:
            columns = self._z[:, first : first + count].copy()
        else:
            raise Untraceable("does not draw the same numbers on each call")
        return np.moveaxis(columns.reshape(self._rows, *shape), 0, axis)

    def _scaled(self, family: str, loc: Any, scale: Any, size: Any) -> Any:
        return loc + checked_scale(scale) * self._draw(family, size, loc, scale)

    def random(self, size: Any = None) -> Any:
        return self._draw("uniform", size)

    def standard_normal(self, size: Any = None) -> Any:
        return self._draw("normal", size)

    def standard_exponential(self, size: Any = None) -> Any:
        return self._draw("exponential", size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return self._scaled("uniform", low, high - low, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._scaled("normal", loc, scale, size)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._scaled("logistic", loc, scale, size)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._scaled("laplace", loc, scale, size)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._scaled("gumbel", loc, scale, size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return self._scaled("exponential", 0.0, scale, size)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return np.exp(self.normal(mean, sigma, size))

    def weibull(self, a: Any, size: Any = None) -> Any:
        return self._draw("exponential", size, a) ** (1 / checked_scale(a))

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        u = self._draw("uniform", size, shape, scale)
        return checked_scale(scale) * special().gammaincinv(shape, u)

    def standard_gamma(self, shape: Any, size: Any = None) -> Any:
        return self.gamma(shape, size=size)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        return self.gamma(np.divide(df, 2), 2.0, size)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        return special().stdtrit(df, self._draw("uniform", size, df))


def checked_scale(scale: Any) -> Any:
    """NumPy raises for a negative one, and NaN fails the simulation just as that does."""
    return np.where(np.less(scale, 0), np.nan, scale)


def special() -> Any:
    try:
        return importlib.import_module("scipy.special")
    except ImportError:
        raise Untraceable("needs SciPy to check its gamma or t draws") from None
