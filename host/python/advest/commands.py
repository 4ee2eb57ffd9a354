"""The library's four functions. Their keywords come from its table of options.

NumPy and pandas are imported only when needed, so that the `advest` command starts quickly.
"""

from __future__ import annotations

import json
import os
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import tomli_w

from advest import _core
from advest.call import as_plain, call, with_options
from advest.frames import as_frame, as_source
from advest.results import ConvergenceWarning, FitResults, Summary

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
    text: Summary


def study_source(study: FilePath | Mapping[str, Any]) -> _core.Study:
    # A dict becomes TOML, since a run's folder keeps its study in that form.
    if isinstance(study, Mapping):
        return _core.Study("study", tomli_w.dumps(as_plain(study)))
    return _core.Study(os.fspath(study))


@with_options
def fit(
    data: FilePath | pd.DataFrame | ArrayLike,
    model: FilePath,
    *,
    progress: bool | None = None,
    **options: object,
) -> FitResults:
    """Fits a built-in model, or a header of your own, to a frame, an array or a CSV file.

    An array's columns are the outcomes and then the covariates, unless `outcome` or `covariates`
    picks them by number. Write `lambda_` for lambda. A fit that does not converge gives a
    ConvergenceWarning.
    """
    source = as_source(data)
    details = call("fit", {**options, "model": model}, progress, lambda core: core.fit(source))
    results = FitResults(json.loads(details))
    if not results.converged:
        warnings.warn(" ".join(results.notes), ConvergenceWarning, stacklevel=2)
    return results


@with_options
def simulate(
    model: FilePath,
    parameters: Mapping[str, float] | pd.Series[float],
    n: int | None = None,
    *,
    covariates: FilePath | pd.DataFrame | ArrayLike | None = None,
    **options: object,
) -> pd.DataFrame:
    """One sample from a model: its outcomes, and then any covariates."""
    options |= {"model": model, "parameters": parameters, "n": n, "covariates": covariates}
    return as_frame(call("simulate", options, False, _core.Call.simulate))


@with_options
def run(
    study: FilePath | Mapping[str, Any],
    out: FilePath | None = None,
    *,
    progress: bool | None = None,
    **options: object,
) -> StudyResults:
    """Runs a study, given as a file or as a dict with the same keys.

    With `out`, the results stay in that folder, and the same call goes on from an interrupted one.
    """
    with tempfile.TemporaryDirectory(prefix="advest-") as spare:
        options["out"] = spare if out is None else out
        summary, replications, text = call(
            "run", options, progress, lambda core: core.run(study_source(study))
        )
    return StudyResults(as_frame(summary), as_frame(replications), Summary(text))


@with_options
def theory(study: FilePath | Mapping[str, Any], **options: object) -> pd.DataFrame:
    """Each cell's target, and the limit of n times its variance."""
    return as_frame(call("theory", options, False, lambda core: core.theory(study_source(study))))
