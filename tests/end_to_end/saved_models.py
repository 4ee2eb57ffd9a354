"""Writes saved models from their documented format, without the Python package's tracer."""

import json


class Node:
    def __init__(self, nodes, *written):
        self.nodes, self.id = nodes, len(nodes)
        nodes.append(list(written))

    def apply(self, operation, *others):
        operands = [
            each if isinstance(each, Node) else Node(self.nodes, "constant", each)
            for each in others
        ]
        return Node(self.nodes, operation, self.id, *(each.id for each in operands))

    def __add__(self, other):
        return self.apply("add", other)

    def __sub__(self, other):
        return self.apply("subtract", other)

    def __mul__(self, other):
        return self.apply("multiply", other)

    def __truediv__(self, other):
        return self.apply("divide", other)

    def __pow__(self, other):
        return self.apply("power", other)

    def __rsub__(self, other):
        return self.apply("negative") + other

    __radd__, __rmul__ = __add__, __mul__


def save(path, formula, parameters, latents=1, covariates=(), outcomes=()):
    """`parameters` gives each one's bounds by its name."""
    nodes = []
    counts = {"theta": len(parameters), "latent": latents, "covariate": len(covariates)}
    inputs = [[Node(nodes, kind, i) for i in range(count)] for kind, count in counts.items()]
    results = [node.id for node in formula(*inputs)]
    model = {
        "format": "advest-model",
        "version": 1,
        "name": path.stem,
        "parameters": [{"name": k, "lower": v[0], "upper": v[1]} for k, v in parameters.items()],
        "latents": ["normal"] * latents,
        "covariates": list(covariates),
        "outcomes": list(outcomes),
        "nodes": nodes,
        "results": results,
    }
    path.write_text(json.dumps(model))
    return path


REAL, POSITIVE = (None, None), (0, None)
TOBIT_COVARIATES = ["nwifeinc", "educ", "exper", "age", "kids5", "kids618"]


def normal(folder, shift=0):
    def formula(theta, z, _):
        return [shift + theta[0] + theta[1] * z[0]]

    return save(folder / "normal.json", formula, {"mean": REAL, "sd": POSITIVE})


def g_and_k(folder):
    def formula(theta, latents, _):
        (a, b, g, k), (z,) = theta, latents
        return [a + b * (1 + 0.8 * (g * z / 2).apply("tanh")) * z * (1 + z**2) ** k]

    parameters = {"a": REAL, "b": POSITIVE, "g": REAL, "k": (-0.5, None)}
    return save(folder / "g-and-k.json", formula, parameters)


def tobit(folder):
    """The model of examples/models/tobit.hpp."""

    def formula(theta, z, x):
        regressors = [*x[:3], x[2] ** 2, *x[3:]]
        index = sum(b * each for b, each in zip(theta[1:-1], regressors, strict=True))
        return [(theta[0] + index + theta[-1] * z[0]).apply("maximum", 0)]

    names = ["intercept", *TOBIT_COVARIATES[:3], "expersq", *TOBIT_COVARIATES[3:]]
    parameters = dict.fromkeys(names, REAL) | {"s": POSITIVE}
    return save(folder / "tobit.json", formula, parameters, 1, TOBIT_COVARIATES, ["hours"])


def panel(folder):
    """The model of examples/models/panel.hpp."""

    def formula(theta, z, _):
        mean, persistence, sd_effect, sd_shock = theta
        level = mean + sd_effect * z[4]
        y = [level / (1 - persistence) + sd_shock * z[0] / (1 - persistence**2) ** 0.5]
        for t in range(1, 4):
            y.append(level + persistence * y[-1] + sd_shock * z[t])
        return y

    parameters = {"mean": REAL, "persistence": (-1, 1), "sd_effect": POSITIVE, "sd_shock": POSITIVE}
    return save(folder / "panel.json", formula, parameters, 5, (), ["y1", "y2", "y3", "y4"])
