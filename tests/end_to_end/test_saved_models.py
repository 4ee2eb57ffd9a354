"""Saved models in the commands: against their headers, in studies, and on the emulated GPU."""

import csv
import json
import math
import random
import re
import statistics

import pytest
import saved_models
from conftest import (
    BUILD,
    MODELS,
    PROGRAM,
    ROOT,
    WORTH_A_GPU,
    advest,
    fit,
    read_csv,
    results,
    write_columns,
)
from run_folders import edit_plan, facts
from test_resume import MPIRUN, needs_mpi

TOBIT = "intercept=1,nwifeinc=0.5,educ=1,exper=0.5,expersq=-0.2,age=-0.5,kids5=-1,kids618=0,s=2"
PANEL = "mean=1,persistence=0.5,sd_effect=0.7,sd_shock=1"
EMULATED = {"prefix": [BUILD / "tests/emulated_advest"]}


def study(model="normal.json", estimator='method = ["adapted", "age"]', top="n = 200"):
    truth = f'model = "{model}"\nparameters = {{ mean = 1, sd = 2 }}'
    return f'replications = 6\n{top}\n[truth]\n{truth}\n[estimator]\nmodel = "{model}"\n{estimator}'


def normal_columns(path, names, rows):
    draws = random.Random(1)
    return write_columns(path, **{name: [draws.gauss(0, 1) for _ in range(rows)] for name in names})


def numbers(rows, *names):
    return [float(row[name]) for row in rows for name in names]


def simulated(*options):
    return list(csv.DictReader(advest("simulate", *options).stdout.splitlines()))


def test_a_stored_model_of_version_1_gives_known_values(tmp_path):
    model = ROOT / "tests/stored/model-1/every-operation.json"
    covariates = write_columns(tmp_path / "x.csv", b=[2.5, 0.75], a=[0.6, 1.5])
    options = ["--parameters", "scale=0.5,level=-4", "--covariates", covariates, "--n", 2000]
    rows = simulated("--model", model, *options)
    normal = statistics.NormalDist()
    for row, a, b in zip(rows, [0.3, 0.75], [2.5, 0.75], strict=False):
        plain = ["sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "erfc"]
        expected = {name: getattr(math, name)(a) for name in plain}
        expected |= {"negative": -a, "abs": a, "sign": 1, "floor": 0, "rint": round(a)}
        expected |= {"arctan": math.atan(a), "ndtr": normal.cdf(a), "ndtri": normal.inv_cdf(a)}
        expected |= {"expit": 1 / (1 + math.exp(-a)), "add": a + b, "subtract": a - b}
        expected |= {"multiply": a * b, "divide": a / b, "power": a**b, "maximum": b, "minimum": a}
        expected |= {"less": float(a < b), "less_equal": 1, "equal": float(a == b)}
        expected |= {"where": -4, "constant": 1.5}
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, rel=1e-14)
    assert statistics.stdev(numbers(rows, "normal")) == pytest.approx(1, abs=0.05)
    assert 0 < min(numbers(rows, "uniform")) < max(numbers(rows, "uniform")) < 1


@pytest.mark.parametrize(
    ("write", "header", "parameters"),
    [
        (saved_models.g_and_k, "g-and-k", "a=3,b=1,g=1,k=0.3"),
        (saved_models.tobit, MODELS / "tobit.hpp", TOBIT),
        (saved_models.panel, MODELS / "panel.hpp", PANEL),
    ],
    ids=["g-and-k", "tobit", "panel"],
)
def test_a_graph_agrees_with_its_header(tmp_path, write, header, parameters):
    model = write(tmp_path)
    options = ["--parameters", parameters, "--n", 500]
    if write is saved_models.tobit:
        names = saved_models.TOBIT_COVARIATES
        options += ["--covariates", normal_columns(tmp_path / "x.csv", names, 500)]
    ours, theirs = (simulated("--model", each, *options) for each in (model, header))
    assert numbers(ours, *ours[0]) == pytest.approx(numbers(theirs, *theirs[0]), abs=1e-12)

    data = tmp_path / "data.csv"
    data.write_text(advest("simulate", "--model", header, *options).stdout)
    for method in ("adapted", "age"):
        # A built-in model proposes a start of its own.
        chosen = ["--method", method, "--lambda", 10, "--start", parameters]
        ours, theirs = (fit(data, each, *chosen)["parameters"] for each in (model, header))
        expected = numbers(theirs, "estimate", "se")
        assert numbers(ours, "estimate", "se") == pytest.approx(expected, abs=1e-8)


def test_every_method_without_a_density_fits_a_graph_as_it_fits_a_built_in_model(run, tmp_path):
    saved_models.normal(tmp_path)
    options = 'method = ["age", "fgan"]\nfeatures = ["quadratic", "soft-steps", "mlp"]\n'
    options += 'path = ["auto", "wide"]\nprecision = "double"\nstart = { mean = 0.9, sd = 2.1 }\n'
    options += "steps = 3\nupdates = 2"
    tables = {}
    for model in ("normal.json", "normal"):
        run(study(model, options, "n = 400"), "--replications", 2, out=model + "-run")
        theory = advest("theory", tmp_path / "mine.toml").stdout.splitlines()
        tables[model] = read_csv(tmp_path / f"{model}-run/replications.csv"), csv.DictReader(theory)
    (ours, our_theory), (theirs, their_theory) = tables.values()
    assert len(ours) == 24
    assert numbers(ours, "mean", "sd") == pytest.approx(numbers(theirs, "mean", "sd"), abs=1e-6)
    assert list(our_theory) == list(their_theory)


def test_the_bootstrap_of_a_graph_is_that_of_a_built_in_model(tmp_path):
    data = normal_columns(tmp_path / "data.csv", ["x"], 200)
    options = ["--features", "quadratic", "--bootstrap", 50]
    ours, theirs = (fit(data, each, *options) for each in (saved_models.normal(tmp_path), "normal"))
    names = ["se", "sandwich_se", "lower", "upper"]
    expected = numbers(theirs["parameters"], *names)
    assert numbers(ours["parameters"], *names) == pytest.approx(expected, abs=1e-6)


def test_a_run_goes_on_only_with_the_same_graph_and_opens_without_it(run, tmp_path):
    model = saved_models.normal(tmp_path)
    run(study(), out="whole")
    run(study(), "--replications", 2)
    saved_models.normal(tmp_path, shift=1e-9)
    assert "the content of normal.json has changed" in run(study(), status=2).stderr
    model.write_text(json.dumps(json.loads(saved_models.normal(tmp_path).read_text()), indent=2))
    assert "4 fits were already done" in run(study()).stderr
    assert results(tmp_path / "out") == results(tmp_path / "whole")

    for shard in (0, 1):
        run(study(), "--shard", f"{shard}/2", out=f"part{shard}")
    model.unlink()
    advest("merge", "part0", "part1", "--out", "merged", cwd=tmp_path)
    assert results(tmp_path / "merged") == results(tmp_path / "whole")
    advest("report", "merged", cwd=tmp_path)

    # Shards of different builds are fitted again, which takes the file but no trust.
    edit_plan(tmp_path / "part1", builds=["another"])
    command = ("merge", "part0", "part1", "--out", "mixed")
    assert "cannot read" in advest(*command, cwd=tmp_path, status=2).stderr
    saved_models.normal(tmp_path)
    advest(*command, cwd=tmp_path)


@needs_mpi
def test_ranks_share_a_study_of_a_graph(run, tmp_path):
    saved_models.normal(tmp_path)
    run(study(), out="alone")
    run(study(), prefix=[*MPIRUN, "2", PROGRAM])
    assert results(tmp_path / "out") == results(tmp_path / "alone")


def test_what_a_graph_cannot_do_is_refused(run, tmp_path):
    model = saved_models.normal(tmp_path)
    data = normal_columns(tmp_path / "data.csv", ["x"], 50)
    (tmp_path / "folder.json").mkdir()
    for options, message in (
        ([model, "--method", "mle"], "needs a log density"),
        ([model, "--features", "mine.hpp"], "a header cannot be added to a saved model"),
        (["normal", "--features", model], "--features: must be one of"),
        ([tmp_path / "absent.json"], "absent.json: No such file"),
        ([tmp_path / "folder.json"], "folder.json: it is not a file"),
    ):
        assert message in advest("fit", data, "--model", *options, status=2).stderr

    def stepped(theta, z, _):
        return [(theta[0] + theta[1] * z[0]).apply("floor") + theta[0] + 0.1 * theta[1] * z[0]]

    saved_models.save(model, stepped, {"mean": saved_models.REAL, "sd": saved_models.POSITIVE})
    assert "jumps" in run(study(estimator='method = "age"'), status=2).stderr


def test_a_graph_with_covariates_runs_on_the_emulated_gpu_without_nvcc(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ADVEST_NVCC", "/nonexistent/nvcc")

    def formula(theta, z, x):
        mean, sd = theta
        return [mean * x[0] + sd * z[0], (mean * sd).apply("arctan") + z[0] + z[1]]

    parameters = {"mean": saved_models.REAL, "sd": saved_models.POSITIVE}
    saved_models.save(tmp_path / "pair.json", formula, parameters, 2, ["x"])
    normal_columns(tmp_path / "x.csv", ["x"], 100)
    text = study("pair.json", 'features = "quadratic"\nmethod = ["age", "fgan"]', "n = 100")
    text = text.replace("[estimator]", 'covariates = "x.csv"\n[estimator]')
    run(text, "--replications", 2, out="cpu")
    run(text, "--replications", 2, "--backend", "cuda", **EMULATED)
    assert facts(tmp_path / "out")["backend"] == "cuda"
    ours, theirs = (read_csv(tmp_path / each / "replications.csv") for each in ("out", "cpu"))
    names = ["mean", "sd", "mean_se", "sd_se"]
    assert numbers(ours, *names) == pytest.approx(numbers(theirs, *names), abs=1e-8)

    # The default method's kernel places soft steps, so a GPU has them only if it is asked for.
    text = text.replace("quadratic", "soft-steps")
    assert "Emulated GPU" not in run(text, *WORTH_A_GPU, out="large", **EMULATED).stdout
    for backend, used in [("auto", "cpu"), ("cuda", "cuda")]:
        run(text, "--replications", 2, "--backend", backend, out=f"steps {used}", **EMULATED)
        assert facts(tmp_path / f"steps {used}")["backend"] == used
    ours, theirs = (read_csv(tmp_path / f"steps {on}/replications.csv") for on in ("cuda", "cpu"))
    assert numbers(ours, *names) == pytest.approx(numbers(theirs, *names), abs=1e-5)


def test_a_graph_that_is_too_large_for_the_gpu_runs_on_the_cpu(run, tmp_path):
    def formula(theta, z, _):
        y = theta[0] + theta[1] * z[0]
        for floor in 2 * [z[0] - (1000 + t) for t in range(800)]:
            y = y.apply("maximum", floor)
        return [y]

    parameters = {"mean": saved_models.REAL, "sd": saved_models.POSITIVE}
    saved_models.save(tmp_path / "wide.json", formula, parameters)
    text = study("wide.json", 'features = "quadratic"')
    assert "too large for a GPU" in run(text, "--backend", "cuda", status=2, **EMULATED).stderr
    # On a polynomial one thread is faster than the wide path, so `auto` would not ask for the GPU.
    exact = study("wide.json", 'features = "soft-steps"\npath = "exact"')
    assert re.search("Using the CPU.*too large", run(exact, *WORTH_A_GPU, **EMULATED).stderr)
