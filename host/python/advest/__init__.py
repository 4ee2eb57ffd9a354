"""Fit a simulator to data without a likelihood, or study how well that works."""

from typing import TYPE_CHECKING, Any

from advest._core import version as __version__
from advest.commands import StudyResults, fit, run, simulate, theory
from advest.models import Model, model, series
from advest.parameters import Parameter, above, between, positive, real
from advest.results import ConvergenceWarning, FitResults
from advest.tables import summary_col

if TYPE_CHECKING:
    from advest.roots import solve

__all__ = [
    "ConvergenceWarning",
    "FitResults",
    "Model",
    "Parameter",
    "StudyResults",
    "__version__",
    "above",
    "between",
    "fit",
    "model",
    "positive",
    "real",
    "run",
    "series",
    "simulate",
    "solve",
    "summary_col",
    "theory",
]


def __getattr__(name: str) -> Any:
    """`solve` needs NumPy, which would slow the start of the `advest` command."""
    if name != "solve":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from advest.roots import solve

    return solve
