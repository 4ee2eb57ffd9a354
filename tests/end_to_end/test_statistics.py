"""Whole studies against independent simulations and closed forms."""

import math
import os
import statistics

import pytest
from conftest import ROOT, read_csv, study

KEYS = ("scheme", "method", "divergence", "n", "lambda")


def disagreements(ours, theirs):
    """A correct run of 500 replications passes all cells together with probability above 99%."""
    count, variance = int(theirs["converged"]), float(theirs["variance"])
    noise = math.sqrt(1 / int(ours["converged"]) + 1 / count)
    spread = math.sqrt(count) * float(theirs["variance_se"]) / variance

    def log_ratio(column):
        return abs(math.log(float(ours[column]) / float(theirs[column])))

    if not log_ratio("robust_variance") <= 12 * noise:
        yield "robust_variance"
    if spread / math.sqrt(500) > 0.12:  # Too heavy-tailed for moments.
        return
    if not log_ratio("variance") <= 5 * spread * noise:
        yield "variance"
    if not abs(float(ours["mean"]) - float(theirs["mean"])) <= 5 * noise * math.sqrt(variance):
        yield "mean"


@pytest.mark.parametrize("setting", ["gaussian2", "laplace-gaussian"])
def test_the_papers_grids_agree_with_independent_simulations(run, tmp_path, setting):
    """Set ADVEST_FULL_GRID=1 to include lambda = 1000."""
    text = (ROOT / f"examples/studies/{setting}.toml").read_text()
    full = bool(os.environ.get("ADVEST_FULL_GRID"))
    run(text if full else text.replace("100, 1000]\n\n", "100]\n\n"))
    ours = {tuple(row[key] for key in KEYS): row for row in read_csv(tmp_path / "out/summary.csv")}
    expected = [
        row
        for row in read_csv(ROOT / "tests/data/simulated.csv")
        if row["setting"] == setting and (full or int(row["lambda"]) <= 100)
    ]
    assert len(expected) == (120 if full else 96)
    for theirs in expected:
        cell = tuple(theirs[key] for key in KEYS)
        assert not list(disagreements(ours[cell], theirs)), cell
    for cell, row in ours.items():
        assert row["replications"] == "500"
        assert row["scheme"] == "two-sample" or int(row["converged"]) >= 499, cell


@pytest.mark.parametrize(("mean", "sd"), [(1, 2), (1e-6, 2e-6), (2e4, 2)])
def test_intervals_cover_and_variances_follow_the_information(run, tmp_path, mean, sd):
    count, n = 4000, 1000
    run(study(f"replications = {count}\nn = {n}\nlambda = [1, 10]", mean=mean, sd=sd))
    rows = read_csv(tmp_path / "out/replications.csv")
    assert all(row["status"] == "converged" for row in rows)
    for lam in (1, 10):
        cell = [row for row in rows if row["lambda"] == str(lam)]
        for name, truth, inverse_information in (("mean", mean, sd**2), ("sd", sd, sd**2 / 2)):
            errors = [float(row[name]) - truth for row in cell]
            reach = [1.96 * float(row[f"{name}_se"]) for row in cell]
            covered = sum(abs(error) <= r for error, r in zip(errors, reach, strict=True))
            assert 0.935 <= covered / count <= 0.965
            ratio = statistics.variance(errors) * n / ((1 + 1 / lam) * inverse_information)
            assert abs(ratio - 1) <= 3.5 * math.sqrt(2 / count)


def test_g_and_k_converges_from_no_start_near_the_bound_and_covers(run, tmp_path):
    truth = 'model = "g-and-k"\nparameters = { a = 3, b = 1, g = 2, k = 0.5 }'
    estimator = 'model = "g-and-k"\nmethod = "age"'
    run(f"replications = 1000\nn = 1000\n[truth]\n{truth}\n[estimator]\n{estimator}")
    rows = read_csv(tmp_path / "out/summary.csv")
    for row, bound in zip(rows, (1.132, 2.267, 3.158, 1.285), strict=True):
        assert int(row["converged"]) >= 990
        assert bound < math.sqrt(1000 * float(row["asymptotic_variance"]) / 1.1) < 1.1 * bound
        assert math.sqrt(1000 * float(row["variance"])) <= 1.25 * bound
        assert 0.93 <= float(row["coverage"]) <= 0.97


def test_the_summary_is_that_of_the_converged_rows(run, tmp_path):
    text = study("n = 8\nlambda = 1", 'model = "normal-scale"\nmethod = "fgan"\ndivergence = "kl"')
    table = run(text).stdout
    rows = read_csv(tmp_path / "out/replications.csv")
    failed = [row for row in rows if row["status"] != "converged"]
    estimates = [float(row["sd"]) for row in rows if row["status"] == "converged"]
    assert failed
    assert all(row["sd"] == row["sd_se"] == "" for row in failed)
    for status in {row["status"] for row in failed}:
        assert f"{sum(row['status'] == status for row in failed)} {status}" in table

    (summary,) = read_csv(tmp_path / "out/summary.csv")
    low, _, high = statistics.quantiles(estimates, method="inclusive")
    assert int(summary["converged"]) == len(estimates)
    assert float(summary["mean"]) == pytest.approx(statistics.mean(estimates), rel=1e-12)
    assert float(summary["variance"]) == pytest.approx(statistics.variance(estimates), rel=1e-12)
    assert float(summary["robust_variance"]) == pytest.approx(
        ((high - low) / 1.349) ** 2, rel=1e-12
    )
