"""Runs a model's function on three symbolic rows, and writes what it did as a model's file."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence

import numpy as np

from advest.simulator import Simulator
from advest.tracing.array import Traced, traced
from advest.tracing.graph import Graph, current
from advest.tracing.stand_ins import StandIns


def bound(value: float) -> float | None:
    return value if math.isfinite(value) else None


def trace(simulator: Simulator, outcome_names: Sequence[str]) -> str:
    """Raises Untraceable, or whatever the function raises when it is not given numbers."""
    model, graph = simulator.model, Graph()
    token = current.set(graph)
    try:
        with np.errstate(all="ignore"):
            results = simulator.rows(
                Traced(graph.parameters(len(simulator.parameters))),
                Traced(graph.inputs("latent", len(model.latents))),
                Traced(graph.inputs("covariate", len(simulator.covariates))),
                Traced(graph.inputs("state", len(simulator.first_state))),
                StandIns().of_callable(model.function),
                traced,
            )
    finally:
        current.reset(token)
    nodes, wanted = graph.export(traced(results).cells)
    file: dict[str, object] = {
        "format": "advest-model",
        "version": 2,
        "name": model.name,
        "parameters": [
            {"name": name, "lower": bound(each.lower), "upper": bound(each.upper)}
            for name, each in zip(simulator.theta.names, simulator.parameters, strict=True)
        ],
        "latents": model.latents,
        "covariates": simulator.covariates,
        "outcomes": list(outcome_names),
    }
    if model.state is not None:
        first = zip(simulator.state.names, simulator.first_state.tolist(), strict=True)
        state = [{"name": name, "initial": value} for name, value in first]
        file["series"] = {"state": state, "burn": model.burn}
    return json.dumps(file | {"nodes": nodes, "results": wanted}, allow_nan=False)
