"""Adversarial estimation: fit a simulator to data, or study how well that works."""

from advest._core import version as __version__
from advest.commands import StudyResults, fit, run, simulate, theory
from advest.models import Model, model, series
from advest.parameters import Parameter, above, between, positive, real
from advest.results import ConvergenceWarning, FitResults
from advest.roots import solve
from advest.tables import summary_col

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
