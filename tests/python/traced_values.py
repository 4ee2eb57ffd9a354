"""Traces a function as a fit does, and runs its graph on the engine's interpreter."""

import numpy as np

import advest
from advest.columns import Covariates, try_model
from advest.route import Route


def route_of(function, parameters, latents, covariates):
    values = np.random.default_rng(1).normal(size=(300, covariates))
    columns = Covariates([f"x{j}" for j in range(covariates)], values)
    return Route(try_model(advest.model(parameters, latents)(function), columns, {}))


def engine_values(route, theta, z, x):
    return route.graph.evaluate(theta, z, x, False)


def engine_slopes(route, theta, z, x):
    """By row, outcome and parameter."""
    count = route.simulator.outcomes.count
    return route.graph.evaluate(theta, z, x, True)[:, count:].reshape(len(z), count, len(theta))
