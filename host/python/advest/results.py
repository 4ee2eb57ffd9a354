"""A fit's results, under the names that statsmodels uses."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from advest import _core

if TYPE_CHECKING:
    import pandas as pd


class ConvergenceWarning(UserWarning):
    """A fit did not converge, or a parameter is on its bound, not identified or separated."""


class Summary(str):
    """Text that a prompt or a notebook shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


class FitResults:
    """A value that does not exist is NaN. `details` is all that `advest fit --json` prints."""

    def __init__(self, details: dict[str, Any]) -> None:
        import pandas as pd

        self.details = details
        self.status: str = details["status"]
        self.converged = self.status == "converged"
        self.notes: list[str] = details["notes"]
        self.nobs: int = details["n"]
        names = pd.Index([each["name"] for each in details["parameters"]])
        self.params, self.bse, self.pvalues = (
            pd.Series([each[key] for each in details["parameters"]], names, dtype=float)
            for key in ("estimate", "se", "p_value")
        )

    def cov_params(self) -> pd.DataFrame:
        import pandas as pd

        names = self.params.index
        return pd.DataFrame(self.details["covariance"], index=names, columns=names, dtype=float)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Intervals at level 1 - alpha: the lower ends in column 0, and the upper in column 1."""
        import pandas as pd

        if not 0 < alpha < 1:
            raise ValueError(f"alpha must lie strictly between 0 and 1, not {alpha}")
        if bootstrap := self.details["bootstrap"]:
            ends = [_core.percentile_interval(values, alpha) for values in bootstrap["estimates"]]
        else:
            ends = [self._interval(each, alpha) for each in self.details["parameters"]]
        return pd.DataFrame(ends, index=self.params.index)

    def _interval(self, parameter: dict[str, Any], alpha: float) -> tuple[float, float]:
        ends = [parameter["lower"], parameter["upper"]]
        if None in ends:
            return math.nan, math.nan
        low, high = parameter["interval_bounds"]
        bounds = [-math.inf if low is None else low, math.inf if high is None else high]
        degrees = self.details["degrees_of_freedom"]
        return _core.interval_at_level(parameter["estimate"], ends, bounds, degrees, alpha)

    def summary(self) -> Summary:
        return Summary(self.details["table"])

    def __repr__(self) -> str:
        return self.summary()
