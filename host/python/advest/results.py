"""A fit's results, under the names that statsmodels uses."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from advest import _core
from advest.parameters import Layout
from advest.tables import Summary, estimates_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from advest.derived import WaldTest
    from advest.estimates import Estimate
    from advest.fitted import Fitted


class ConvergenceWarning(UserWarning):
    """A fit did not converge, or a parameter is on its bound, not identified or separated."""


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie strictly between 0 and 1, not {alpha}")


class FitResults:
    """A value that does not exist is NaN. `details` is all that `advest fit --json` prints."""

    def __init__(
        self, details: dict[str, Any], fitted: Fitted | None = None, layout: Layout | None = None
    ) -> None:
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
        self.tvalues = self.params / self.bse
        self.layout = layout or Layout("Theta", dict.fromkeys(names))
        self._fitted = fitted

    @property
    def fitted(self) -> Fitted:
        """The model, and the rows that it was fitted to."""
        if self._fitted is None:
            raise ValueError(
                "these results cannot simulate, since their model could not be pickled with them; "
                "define its function, and any in its formula, at the top level of a module"
            )
        return self._fitted

    def __getstate__(self) -> dict[str, Any]:
        try:
            pickle.dumps(self._fitted)
        except (pickle.PicklingError, AttributeError, TypeError):
            return vars(self) | {"_fitted": None}
        return vars(self)

    def cov_params(self) -> pd.DataFrame:
        import pandas as pd

        names = self.params.index
        return pd.DataFrame(self.details["covariance"], index=names, columns=names, dtype=float)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Intervals at level 1 - alpha: the lower ends in column 0, and the upper in column 1."""
        import pandas as pd

        check_alpha(alpha)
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

    def table_rows(self) -> dict[str, list[float]]:
        keys = ("estimate", "se", "p_value", "lower", "upper")
        return {
            each["name"]: [math.nan if each[key] is None else each[key] for key in keys]
            for each in self.details["parameters"]
        }

    def table_facts(self) -> dict[str, str]:
        details = self.details
        facts = {"Rows": str(self.nobs)}
        if details["degrees_of_freedom"] is not None:
            facts["Clusters"] = f"{details['degrees_of_freedom'] + 1:.0f}"
        if details["test"]:
            facts["Test of fit, p"] = _core.estimate_texts(0, 0, details["test"]["p_value"], 0, 0)[
                3
            ]
        return (
            facts
            | {"Method": details["method"]}
            | ({} if self.converged else {"Status": self.status})
        )

    def summary(self) -> Summary:
        """The command's table, which also has `as_html()` and `as_latex()`."""
        text, blocks = self.details["table"], estimates_table("parameter", self.table_rows())
        remarks = [each["standing"] for each in self.details["parameters"]]
        if set(remarks) != {"estimated"}:
            remarks = ["" if each == "estimated" else each for each in remarks]
            body = [[*row, remark] for row, remark in zip(blocks[1], remarks, strict=True)]
            blocks = [[[*blocks[0][0], ""]], body]
        return Summary.of(blocks, text.partition("\n\nparameter ")[0], self.notes, text)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def wald_test(self, hypothesis: str | Sequence[str]) -> WaldTest:
        """Tests equations together, such as "b_educ = b_age" or "a = 0, b_educ + 2 * b_age = 1"."""
        from advest.derived import wald_test

        return wald_test(self, hypothesis)

    def derived(self, function: Callable[[Any], Any] | str) -> Estimate:
        """A function of the parameters, such as `lambda theta: theta.b[0] / theta.s`, or text.

        It may return several numbers. Errors are by the delta method, or from any bootstrap.
        """
        from advest.derived import derive

        return derive(self, function)

    def simulate(
        self,
        n: int | None = None,
        *,
        set: Mapping[str, Any] | None = None,
        keep: Sequence[str] = (),
        seed: int | None = None,
    ) -> pd.DataFrame:
        """One sample from the fitted model: its outcomes, and then the data's covariates.

        n: Its rows, by default as many as were fitted. The data's rows share them by weight.
        set: New values by the name of a parameter or a covariate. Each may be a function of the
            present value, or of the whole frame or all of theta.
        keep: Further columns of the data to put in the sample.
        """
        from advest.counterfactuals import simulate
        from advest.scenarios import Scenario

        return simulate(self, Scenario(self, set, keep), n, seed)

    def counterfactual(
        self,
        statistic: Callable[[pd.DataFrame], Any],
        *,
        set: Mapping[str, Any] | None = None,
        keep: Sequence[str] = (),
        n: int | None = None,
        samples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """A statistic of the fitted model, such as `lambda sample: sample.hours.mean()`.

        It may return several numbers. It is averaged over that many `samples` of `n` rows, each
        as from `simulate`. Its error carries that of the estimates, at the data's covariates.
        Subtract two of these for the effect of a change.
        """
        from advest.counterfactuals import Simulations, counterfactual
        from advest.scenarios import Scenario

        simulations = Simulations.of(self, n, samples, seed)
        return counterfactual(simulations, Scenario(self, set, keep), statistic)

    def marginal_effects(
        self,
        outcome: Callable[[pd.DataFrame], Any] | str | None = None,
        variables: Sequence[str] | None = None,
        *,
        n: int | None = None,
        samples: int | None = None,
        seed: int | None = None,
    ) -> Estimate:
        """The average marginal effect of each covariate, or of a formula's variables.

        `outcome` is a name, or gives a value for each row, as `lambda sample: sample.hours > 0`
        does. A category, or a variable with two values, is compared with its first value.
        """
        from advest.counterfactuals import Simulations, marginal_effects

        return marginal_effects(Simulations.of(self, n, samples, seed), outcome, variables)

    def moments(self) -> pd.DataFrame:
        """Means, spreads, shares and correlations of the `data` beside those of the `model`.

        `se` is the standard error of their difference, and `z` is the difference over that.
        """
        import pandas as pd

        return pd.DataFrame(self.fitted.compare(figures=False)).set_index("moment").astype(float)

    def plot(self, kind: str | None = None) -> Figure:
        """Draws the data beside the model, in a new figure of matplotlib's.

        kind: Only the plots of "distribution", "residuals", "pairs" or "autocorrelation".
        """
        from advest.plots import draw

        return draw(self.fitted.compare(figures=True), kind)
