"""The library's four functions. Their keywords come from its table of options.

NumPy and pandas are imported only when needed, so that the `advest` command starts quickly.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from advest import _core
from advest.call import Call, refuse_executor, with_options
from advest.frames import as_frame
from advest.models import Model, named
from advest.results import ConvergenceWarning, FitResults
from advest.tables import Text

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class StudyResults:
    """The tables that a run writes as summary.csv and replications.csv, and what it prints.

    With `dry_run` or `only` there is only the text, and the tables are empty.
    """

    summary: pd.DataFrame
    replications: pd.DataFrame
    text: Text


@with_options
def fit(
    data: FilePath | pd.DataFrame | ArrayLike,
    model: Model | FilePath,
    *,
    formula: str | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **options: object,
) -> FitResults:
    """Fits a model to a frame, an array or a CSV file.

    The model is a function under `advest.model` or `advest.series`, a built-in model's name, or the
    path of a header or of a saved graph. A black box is called on `executor`, if there is one.

    A `formula` such as "hours ~ educ + I(exper**2) + C(region)" takes the place of `outcome` and
    `covariates`. Its intercept is not a covariate. `cluster`, `weights` and `frequencies` are each
    a column's name, or a series or an array with a value for each row.

    An array's columns are the outcomes and then the covariates, unless `outcome` or `covariates`
    picks them by number. Write `lambda_` for lambda. A fit that does not converge gives a
    ConvergenceWarning.
    """
    from advest.fit_data import FitData
    from advest.fitted import Fitted
    from advest.own_models import fit_model

    caller, call = sys._getframe(1), Call("fit", progress)
    namespace = {} if formula is None else {**caller.f_globals, **caller.f_locals}
    given = FitData(data, formula, options, namespace)
    if isinstance(model, Model):
        details, route = fit_model(call, given.source, model, executor, given.options)
        results = FitResults(details, Fitted(call, given, route), route.simulator.theta)
    else:
        refuse_executor(executor)
        call.set(given.options | {"model": named(model)})
        call.run(lambda core: core.fit(given.source))
        details = json.loads(call.run(lambda core: core.conclude([])))
        results = FitResults(details, Fitted(call, given, model))
    if not results.converged:
        warnings.warn(" ".join(results.notes), ConvergenceWarning, stacklevel=2)
    return results


@with_options
def simulate(
    model: Model | FilePath,
    parameters: Mapping[str, Any] | pd.Series[float],
    n: int | None = None,
    *,
    covariates: FilePath | pd.DataFrame | ArrayLike | None = None,
    **options: object,
) -> pd.DataFrame:
    """One sample from a model: its outcomes, and then any covariates."""
    options |= {"parameters": parameters, "n": n, "covariates": covariates}
    call = Call("simulate")
    if isinstance(model, Model):
        from advest.own_models import simulate_model

        return as_frame(simulate_model(call, model, options))
    call.set(options | {"model": named(model)})
    return as_frame(call.run(_core.Call.simulate))


@with_options
def run(
    study: FilePath | Mapping[str, Any],
    out: FilePath | None = None,
    *,
    executor: Executor | None = None,
    progress: bool | None = None,
    **options: object,
) -> StudyResults:
    """Runs a study, given as a file or as a dict with the same keys.

    With `out`, the results stay in that folder, and the same call goes on from an interrupted one.
    A dict may hold models written in Python. A black box is called on `executor`, if there is one.
    """
    from advest.studies import run_study

    with tempfile.TemporaryDirectory(prefix="advest-") as spare:
        options["out"] = spare if out is None else out
        summary, replications, text = run_study(Call("run", progress), study, executor, options)
    return StudyResults(as_frame(summary), as_frame(replications), Text(text))


@with_options
def theory(study: FilePath | Mapping[str, Any], **options: object) -> pd.DataFrame:
    """Each cell's target, and the limit of n times its variance."""
    from advest.studies import study_theory

    return as_frame(study_theory(Call("theory"), study, options))
