"""Studies of the default estimator, whose rows are what `advest fit` would print."""

import csv
import json
import math
import random
import signal
import subprocess
import time

import pytest
from conftest import BUILD, MODELS, PROGRAM, advest, fit, read_csv, results, write_columns
from report_reader import Page
from run_folders import facts, records

NORMAL = 'model = "normal"\nparameters = { mean = 1, sd = 2 }'
PROBIT, HECKMAN = MODELS / "probit.hpp", MODELS / "heckman.hpp"


def by_default(top, estimator='model = "normal"', truth=NORMAL):
    return f"{top}\n[truth]\n{truth}\n[estimator]\n{estimator}\n"


def with_header(folder, header, parameters, top):
    draws = random.Random(1)
    names = ("x1", "x2", "educ", "kids")
    columns = {name: [draws.gauss(0, 1) for _ in range(500)] for name in names}
    write_columns(folder / "x.csv", **columns)
    truth = f'model = "{header}"\ncovariates = "x.csv"\nparameters = {{ {parameters} }}'
    return by_default(top, f'model = "{header}"', truth)


def assert_finds_the_truth(summary):
    for row in summary:
        assert row["converged"] == row["replications"]
        error = float(row["mean_standard_error"]) / math.sqrt(int(row["converged"]))
        assert abs(float(row["bias"])) < 4 * error, row


def test_replication_0_is_the_fit_of_the_simulated_sample(run, tmp_path):
    run(by_default("seed = 7\nreplications = 2\nn = 300"))
    row = read_csv(tmp_path / "out/replications.csv")[0]
    assert (row["method"], row["lambda"], row["divergence"]) == ("adapted", "auto", "")
    values = ("--parameters", "mean=1,sd=2", "--n", 300, "--seed", 7)
    (tmp_path / "data.csv").write_text(advest("simulate", "--model", "normal", *values).stdout)
    found = fit(tmp_path / "data.csv", "normal", "--seed", 7)
    assert float(row["fit_p_value"]) == found["test"]["chi_squared_p_value"]
    for name in ("mean", "sd"):
        ours = [float(row[name + end]) for end in ("", "_se", "_lower", "_upper")]
        assert ours == [found[name][key] for key in ("estimate", "se", "lower", "upper")]


def test_coverage_and_rejections_are_those_of_the_rows(run, tmp_path):
    """At this n the intervals are far enough from symmetric for the two rules to differ."""
    run(by_default("replications = 150\nn = 20"))
    rows = read_csv(tmp_path / "out/replications.csv")
    rows = [row for row in rows if row["status"] == "converged"]
    _, summary = read_csv(tmp_path / "out/summary.csv")
    covered = sum(float(row["sd_lower"]) <= 2 <= float(row["sd_upper"]) for row in rows)
    assert float(summary["coverage"]) == covered / len(rows)
    assert covered != sum(abs(float(row["sd"]) - 2) <= 1.96 * float(row["sd_se"]) for row in rows)
    rejected = sum(float(row["fit_p_value"]) < 0.05 for row in rows)
    assert float(summary["rejection_rate"]) == rejected / len(rows)


def test_threads_shards_replays_and_going_on_change_no_byte(run, tmp_path):
    text = by_default("replications = 7\nn = [60, 200]\nnll_points = 100")
    run(text, "--threads", 1, out="whole")
    whole = results(tmp_path / "whole")
    run(text, "--threads", 3, "--replications", 3)
    assert "6 fits were already done" in run(text, "--threads", 2).stderr
    assert results(tmp_path / "out") == whole
    for index in range(2):
        run(text, "--shard", f"{index}/2", out=f"s{index}")
    advest("merge", "s0", "s1", "--out", "merged", cwd=tmp_path)
    assert results(tmp_path / "merged") == whole
    run((tmp_path / "whole/study.toml").read_text(), out="again")
    assert results(tmp_path / "again") == whole

    header, *lines = whole[0].decode().splitlines()
    replay = run(text, "--only", 5)
    assert replay.stdout.splitlines() == [header, *lines[5::7]]
    assert "simulator calls" in replay.stderr


def test_the_journal_has_its_documented_extras(run, tmp_path):
    run(by_default("replications = 1\nn = 100"))
    (record,) = records(tmp_path / "out")
    (row,) = read_csv(tmp_path / "out/replications.csv")
    series = [name + end for end in ("", "_se", "_lower", "_upper") for name in ("mean", "sd")]
    assert (record.extra_numbers, record.extra_series) == (1, 2)
    assert record.rows == [[1, *(float(row[key]) for key in ("passes", "fit_p_value", *series))]]


def test_a_probit_is_fitted_as_it_is_and_refused_by_age(run, tmp_path):
    text = with_header(
        tmp_path, PROBIT, "a = 0.3, b1 = 0.8, b2 = -0.5", "replications = 12\nn = 500"
    )
    run(text)
    assert_finds_the_truth(read_csv(tmp_path / "out/summary.csv"))
    assert "jumps" in run(text + 'method = "age"', out="age", status=2).stderr


def test_a_fit_that_is_separated_is_a_failure_like_any_other(run, tmp_path):
    text = with_header(tmp_path, PROBIT, "a = 0, b1 = 5, b2 = 1", "replications = 12\nn = 15")
    printed = run(text).stdout
    rows = read_csv(tmp_path / "out/replications.csv")
    failed = [row for row in rows if row["status"] != "converged"]
    assert f"{sum(row['status'] == 'separated' for row in failed)} separated" in printed
    for row in failed:
        assert {row[key] for key in ("a", "a_se", "a_lower", "a_upper", "fit_p_value")} == {""}
    assert int(read_csv(tmp_path / "out/summary.csv")[0]["converged"]) == 12 - len(failed)


def test_a_truth_may_leave_outcomes_unobserved(run, tmp_path):
    parameters = "work = 0.3, work_educ = 0.5, work_kids = -1, "
    parameters += "wage_base = 1, wage_educ = 0.5, s = 1, rho = 0.5"
    run(with_header(tmp_path, HECKMAN, parameters, "replications = 6\nn = 500"))
    assert_finds_the_truth(read_csv(tmp_path / "out/summary.csv"))


def test_a_grid_of_methods_leaves_each_as_it_is_alone(run, tmp_path):
    top = "replications = 20\nn = 200"
    estimator = 'model = "normal"\nfeatures = "quadratic"\nmethod = '
    run(by_default(top, estimator + '["adapted", "age"]'))
    run(by_default(top), out="adapted")
    run(by_default(top, estimator + '"age"'), out="age")
    for name in ("replications.csv", "summary.csv"):
        adapted, age = (read_csv(tmp_path / folder / name) for folder in ("adapted", "age"))
        blank = dict.fromkeys(adapted[0], "")
        assert read_csv(tmp_path / "out" / name) == adapted + [blank | row for row in age]

    advest("report", tmp_path / "out", "--baseline", "method=age", env={"PATH": "/nonexistent"})
    tables = Page(tmp_path / "out").tables
    assert [row[-1] for row in tables["Paired comparison"][0]] == ["20", "20"]
    assert len(tables["Test of fit"][0]) == 1


def test_a_lambda_of_auto_is_left_off_the_figure_of_lambda(run, tmp_path):
    estimator = 'model = "normal"\nmethod = ["adapted", "mle"]'
    run(by_default('replications = 5\nn = 100\nlambda = ["auto", 5, 50]', estimator))
    advest("report", tmp_path / "out")
    assert len(Page(tmp_path / "out").images["Variance against λ"]) == 2


@pytest.mark.parametrize(
    ("top", "estimator", "targets", "n_variances", "reason"),
    [
        ("", 'model = "normal"', ["1", "2"], [4, 2], ""),
        ("lambda = 2", 'model = "normal"\ndraws = "independent"', ["1", "2"], [6, 3], ""),
        ("", 'model = "logistic"', ["", ""], [], "state a `target`"),
        ("", 'model = "logistic"\ntarget = { location = 1 }', ["1", ""], [], "not the truth's"),
        ("", 'model = "normal"\nmethod = "age"\ndraws = "stratified"', ["1", "2"], [], "draws"),
    ],
)
def test_theory_is_the_bound_or_a_reason(tmp_path, top, estimator, targets, n_variances, reason):
    (tmp_path / "study.toml").write_text(by_default(f"n = 100\n{top}", estimator))
    printed = advest("theory", tmp_path / "study.toml")
    rows = list(csv.DictReader(printed.stdout.splitlines()))
    assert [row["target"] for row in rows] == targets
    known = [float(row["n_variance"]) for row in rows if row["n_variance"]]
    assert known == pytest.approx(n_variances)
    assert reason in printed.stderr
    assert bool(reason) == bool(printed.stderr)


def test_a_parameter_cannot_take_the_column_of_an_intervals_end(run, tmp_path):
    header = tmp_path / "model.hpp"
    header.write_text(PROBIT.read_text().replace('"b1"', '"a_upper"'))
    text = with_header(tmp_path, header, "a = 0, a_upper = 1, b2 = 1", "n = 100")
    assert "rename the parameter a_upper" in run(text, "--dry-run", status=2).stderr


def test_a_gpu_runs_adapted_only_if_it_is_asked_for(run, tmp_path):
    text = by_default("replications = 2\nn = 100")
    gpu = {"prefix": [BUILD / "tests/emulated_advest"]}
    run(text, "--backend", "cuda", out="card", **gpu)
    assert facts(tmp_path / "card")["backend"] == "cuda"
    run(text, "--backend", "auto", **gpu)
    assert facts(tmp_path / "out")["backend"] == "cpu"
    on_card, on_cpu = (read_csv(tmp_path / each / "replications.csv") for each in ("card", "out"))
    for found, expected in zip(on_card, on_cpu, strict=True):
        for name in ("mean", "sd", "mean_se", "sd_upper"):
            assert float(found[name]) == pytest.approx(float(expected[name]), abs=0.002)

    stratified = by_default("n = 100", 'model = "normal"\nmethod = "age"\ndraws = "stratified"')
    assert "only on the CPU" in run(stratified, "--backend", "cuda", status=2, **gpu).stderr


def test_a_gpu_resamples_rows_with_their_weights(tmp_path):
    draws = random.Random(2)
    y = [draws.gauss(0, 1) for _ in range(200)]
    write_columns(tmp_path / "data.csv", y=y, w=[1 + 20 * (each > 0) for each in y])
    command = [BUILD / "tests/emulated_advest", "fit", tmp_path / "data.csv", "--model=normal"]
    command += ["--outcome=y", "--weights=w", "--bootstrap=20", "--json"]
    on_card, on_cpu = (
        json.loads(subprocess.check_output([*command, "--backend", each], text=True))["bootstrap"]
        for each in ("cuda", "cpu")
    )
    assert on_card != on_cpu
    for found, expected in zip(on_card["estimates"], on_cpu["estimates"], strict=True):
        assert found == pytest.approx(expected, abs=0.002)


def test_quadrature_takes_the_simulations_noise_out_of_age(run, tmp_path):
    """With quadratic features, AGE then gives the sample's own mean and standard deviation."""
    estimator = 'model = "normal"\nmethod = "age"\nfeatures = "quadratic"\ndraws = "quadrature"'
    run(by_default("replications = 400\nn = 500\nlambda = 1", estimator))
    summary = read_csv(tmp_path / "out/summary.csv")
    for row, variance in zip(summary, (4 / 500, 2 / 500), strict=True):
        assert float(row["asymptotic_variance"]) == pytest.approx(variance, rel=1e-4)
        assert float(row["mean_standard_error"]) ** 2 == pytest.approx(variance, rel=0.03)
        assert float(row["variance"]) == pytest.approx(variance, rel=0.25)


def test_ctrl_c_does_not_wait_for_a_long_fit(tmp_path):
    (tmp_path / "study.toml").write_text(by_default("n = 1000\nlambda = 1e6"))
    job = subprocess.Popen([PROGRAM, "run", "study.toml", "--out", "out"], cwd=tmp_path)
    try:
        while job.poll() is None and not (tmp_path / "out/journal/rank-0.bin").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == -signal.SIGINT
    finally:
        job.kill()
    assert records(tmp_path / "out") == []
