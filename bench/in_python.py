"""Times one cell of the table of features: `python -m bench.in_python WHO REQUEST.json`."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import tomllib

import advest
from bench import example_models

Request = dict[str, Any]
Call = Callable[[], Any]  # It returns the estimates.


def fit(request: Request, data: Any, model: Any) -> Any:
    options = {key: request[key] for key in ("outcome", "covariates") if request[key]}
    return advest.fit(data, model, threads=1, **options, **request["options"]).params


def by_advest(request: Request) -> Call:
    if request["action"] == "theory":
        return lambda: advest.theory(request["file"])["n_variance"]
    if request["action"] == "read":
        return lambda: fit(request, request["file"], request["model"])
    frame, model = pd.read_csv(request["file"]), example_models.traced(Path(request["model"]).stem)
    return lambda: fit(request, frame, model)


def by_optimagic(request: Request) -> Call:
    from bench.peers import optimagic_msm

    frame = pd.read_csv(request["file"])
    y, x = frame[request["outcome"]].to_numpy().squeeze(), frame[request["covariates"]].to_numpy()
    problem = example_models.PROBLEMS[Path(request["model"]).stem]
    return lambda: optimagic_msm.fit(problem, y, x, 1, tuned=True)[0]


def by_jax(request: Request) -> Call:
    from bench.peers import jax_adapted

    frame, options = pd.read_csv(request["file"]), request["options"]
    y, x = frame["y"].to_numpy(), frame[request["covariates"]].to_numpy()
    clusters = frame[options["cluster"]].to_numpy() if "cluster" in options else None
    return lambda: jax_adapted.fit(y, x, clusters, options.get("bootstrap", 0))[0]


def by_scipy(request: Request) -> Call:
    from bench.peers import scipy_theory

    lambdas = tomllib.loads(Path(request["file"]).read_text())["lambda"]
    return lambda: [scipy_theory.limit(lam)[1] for lam in lambdas]


def by_pandas(request: Request) -> Call:
    return lambda: fit(
        request, pd.read_csv(request["file"], usecols=request["outcome"]), request["model"]
    )


def reading_fits(request: Request) -> Call:
    return lambda: pd.read_csv(Path(request["file"]) / "replications.csv").shape


PEERS = {
    "optimagic": by_optimagic,
    "JAX": by_jax,
    "SciPy": by_scipy,
    "pandas, then advest": by_pandas,
    "floor: pandas reads the fits": reading_fits,
}


def main() -> None:
    request = json.loads(Path(sys.argv[2]).read_text())
    call = (PEERS | {"advest": by_advest})[sys.argv[1]](request)
    estimates, seconds = [float(value) for value in call()], []
    for _ in range(request["rounds"]):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"seconds": seconds, "estimates": estimates}))


if __name__ == "__main__":
    main()
