"""Batches of fits with a network for the discriminator, beside JAX."""

import csv
from collections.abc import Callable

from bench import draws
from bench.command import Advest
from bench.record import Record
from bench.report import Figure, Table, interleave
from bench.workload import exactly

N, M = 500, 2000
STUDY = (
    f'n = {N}\nlambda = {M // N}\n[truth]\nmodel = "normal-mean"\nparameters = {{ mean = 1 }}\n'
    '[estimator]\nmodel = "normal-mean"\nmethod = "age"\nfeatures = "mlp"\nstart = { mean = 0 }\n'
)


def jax_rate(advest: Advest, count: int) -> Callable[[], float]:
    """After checking the peer on advest's own samples and first weights."""
    from bench.peers.jax_network import HIDDEN_WEIGHTS, NetworkPeer

    for replication, row in enumerate(
        csv.DictReader(advest.run(exactly(STUDY), 2)[1].splitlines())
    ):
        uniforms = draws.signed_uniforms(1, replication, 0, 4 * HIDDEN_WEIGHTS + 128, copy=2)
        theirs = NetworkPeer.fit(
            1 + draws.normal(1, replication, 0, N),
            draws.normal(1, replication, 1, M),
            uniforms[:, 0].ravel()[:HIDDEN_WEIGHTS],
        )
        if not abs(theirs - float(row["mean"])) <= 0.01 * (1 / N + 1 / M) ** 0.5:
            raise SystemExit(f"mlp: {row['mean']}, but JAX has {theirs}")
    return NetworkPeer(N, M, count).rate


def batched_fits(advest: Advest, rounds: int, record: Record, *, with_jax: bool) -> list[Table]:
    count = 8 if advest.backend == "cpu" else 512
    measures: dict[str, Callable[[], float]] = {"advest": lambda: advest.time(STUDY, count).rate}
    if advest.backend == "cpu":  # Eight fits on nodes are too few to show how often they stand.
        measures["advest"] = lambda: advest.time(STUDY, 8 * count).rate
        measures["exact"] = lambda: advest.time(exactly(STUDY), count).rate
    if with_jax:
        with record.surviving("JAX's network"):
            measures["JAX"] = jax_rate(advest, count)
    figures = interleave(measures, rounds)
    row: dict[str, Figure | str] = dict(figures)
    if "JAX" in figures:
        row["ratio"] = figures["advest"] / figures["JAX"]
        if "exact" in figures:
            row["exact's ratio"] = figures["exact"] / figures["JAX"]
    return [Table("Fits a second, with mlp", {f"normal-mean ({N}, {M // N})": row})]
