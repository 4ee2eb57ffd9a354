"""`advest fit` and `advest simulate`, with the built-in models."""

import math
import random
import statistics

import pytest
from conftest import ROOT, advest, fit, read_csv, write_columns
from report_reader import Page, printed

CASES = {
    "gaussian-mean": ("normal-mean", "linear"),
    "gaussian2": ("normal-scale", "quadratic"),
    "laplace-gaussian": ("normal-scale", "abs-quadratic"),
}


def normal_sample(n, seed=1):
    draws = random.Random(seed)
    return [draws.gauss(3, 2) for _ in range(n)]


@pytest.fixture
def data(tmp_path):
    return write_columns(tmp_path / "data.csv", x=normal_sample(400))


@pytest.mark.parametrize(
    "latents",
    sorted(ROOT.glob("tests/data/cases/*/latents.csv")),
    ids=lambda path: path.parent.name,
)
def test_given_latents_give_the_reference_roots(tmp_path, latents):
    case = latents.parent
    model, features = CASES[case.name.rsplit("-", 2)[0]]
    first, second = zip(*(row.values() for row in read_csv(latents)), strict=True)
    given = ["--features", features, "--latents", write_columns(tmp_path / "z.csv", z=first)]
    two = ["--second-latents", write_columns(tmp_path / "z2.csv", z=second)]
    roots = [row for row in read_csv(case / "expected.csv") if row["kind"] == "root"]
    assert len(roots) == 16
    for row in roots:
        options = [f"--{key}={row[key]}" for key in ("scheme", "method", "divergence")]
        found = fit(
            case / "x.csv", model, *given, *options, *(two if row["scheme"] == "two-sample" else [])
        )
        expected = [float(value) for key, value in row.items() if key.startswith("psi") and value]
        assert found["parameters"][0]["estimate"] == pytest.approx(float(row["theta"]), abs=1e-8)
        assert found["discriminator"] == pytest.approx(expected, abs=1e-8)


def test_the_table_the_json_and_the_page_agree(data, tmp_path):
    found = fit(data, "normal", "--method", "age", "--report", tmp_path / "report.html")
    table = advest("fit", data, "--model", "Normal", "--method", "AGE").stdout
    page = Page(tmp_path)
    for each, line, row in zip(
        found["parameters"], table.splitlines()[4:6], page.tables["Estimates"][0], strict=True
    ):
        values = [each[key] for key in ("estimate", "se", "lower", "upper")]
        for cells in (line.split(), row):
            assert values == [printed(cells[column]) for column in (1, 2, 5, 6)]
        assert each["upper"] - each["estimate"] == pytest.approx(1.959964 * each["se"])
    assert found["covariance"][0][0] == pytest.approx(found["mean"]["se"] ** 2)
    assert len(page.images["Data and simulations"]) == 2
    half = found["test"]["statistic"] / 2  # The tail on five degrees of freedom has a closed form.
    tail = math.erfc(half**0.5) + math.exp(-half) * (half / math.pi) ** 0.5 * (2 + 4 * half / 3)
    assert (found["test"]["degrees_of_freedom"], found["test"]["chi_squared_p_value"]) == (
        5,
        pytest.approx(tail),
    )


@pytest.mark.parametrize(
    "method", ["adapted", "age", "fgan", "local-gan", "mle", "one-step", "nce"]
)
def test_every_method_is_near_the_samples_mean_and_spread(data, method):
    x = normal_sample(400)
    found = fit(data, "normal", "--method", method, "--bootstrap", 200)
    for name, value, error in (
        ("mean", statistics.mean(x), 0.1),
        ("sd", statistics.pstdev(x), 0.07),
    ):
        assert found[name]["estimate"] == pytest.approx(
            value, abs=1e-8 if method == "mle" else error
        )
        assert found[name]["se"] == pytest.approx(error, rel=0.25)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e7, -1e10)])
def test_results_do_not_depend_on_the_units(tmp_path, unit, origin):
    drawn = advest(
        "simulate", "--model", "gev", "--parameters", "location=0,scale=1,shape=0.2", "--n", 500
    )
    x = [float(line) for line in drawn.stdout.split()[1:]]
    first = write_columns(tmp_path / "a.csv", x=x)
    second = write_columns(tmp_path / "b.csv", x=[origin + unit * each for each in x])
    # With a million draws, AGE's errors owe nothing to the default method, which stops sooner.
    options = ("--method", "age", "--lambda", 2000)
    plain, moved = (fit(path, "gev", *options) for path in (first, second))
    assert abs(plain["shape"]["estimate"] - 0.2) < 3 * plain["shape"]["se"]
    assert moved["shape"]["estimate"] == pytest.approx(plain["shape"]["estimate"], rel=1e-6)
    assert moved["scale"]["se"] == pytest.approx(unit * plain["scale"]["se"], rel=1e-5)

    plain, moved = (fit(path, "gev")["shape"] for path in (first, second))
    assert moved["estimate"] == pytest.approx(plain["estimate"], abs=0.1 * plain["se"])
    assert moved["se"] == pytest.approx(plain["se"], rel=0.02)


def test_a_fixed_parameter_keeps_its_value_and_has_no_error(data):
    found = fit(data, "normal", "--fix", "sd=1", "--features", "linear")
    alone = fit(data, "normal-mean", "--features", "linear")
    assert (found["sd"]["estimate"], found["sd"]["se"], found["sd"]["standing"]) == (
        1,
        None,
        "fixed",
    )
    assert found["mean"]["estimate"] == pytest.approx(alone["mean"]["estimate"], abs=1e-8)
    # The data's spread is 2, which one linear feature cannot see.
    assert found["test"]["p_value"] < 1e-6
    assert "on the default features" in found["table"]


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ([], "adapted"),
        (["--features", "soft-steps", "--lambda", 5, "--draws", "independent"], "adapted"),
        (["--features", "quadratic"], "age"),
        (["--divergence", "js"], "age"),
        (["--solver", "newton"], "age"),
    ],
)
def test_an_option_of_the_papers_methods_chooses_age(data, options, method):
    assert fit(data, "normal", *options)["method"] == method


def test_the_default_gives_students_interval_and_its_p_value(tmp_path):
    x = [value - 2.6 for value in normal_sample(150)]
    found = fit(write_columns(tmp_path / "data.csv", x=x), "normal")
    mean, error = statistics.mean(x), statistics.stdev(x) / 150**0.5
    assert found["mean"]["lower"] == pytest.approx(mean - 1.976 * error, abs=0.1 * error)
    assert found["mean"]["upper"] == pytest.approx(mean + 1.976 * error, abs=0.1 * error)
    size = -statistics.NormalDist().inv_cdf(found["mean"]["p_value"] / 2)
    assert size == pytest.approx(abs(mean) / error, rel=0.05)
    assert found["sd"]["p_value"] is None
    assert found["sd"]["lower"] * found["sd"]["upper"] == pytest.approx(
        found["sd"]["estimate"] ** 2
    )
    assert (found["derivatives"], found["discriminator"]) == ("exact", [])


def test_the_default_allows_for_clusters_in_any_order(tmp_path):
    draws = random.Random(4)
    effects = [draws.gauss(0, 1) for _ in range(50)]
    x = [effects[i % 50] + draws.gauss(0, 1) for i in range(500)]
    path = write_columns(tmp_path / "data.csv", school=[f"s{i % 50}" for i in range(500)], x=x)
    found = fit(path, "normal", "--cluster", "school", "--bootstrap", 200)
    of_means = statistics.stdev(statistics.mean(x[i::50]) for i in range(50)) / 50**0.5
    assert found["mean"]["sandwich_se"] == pytest.approx(of_means, rel=0.1)
    assert found["mean"]["se"] == pytest.approx(of_means, rel=0.2)
    assert (found["degrees_of_freedom"], found["test"]) == (49, None)


def test_rounding_and_outliers_are_allowed_for_and_named(tmp_path):
    x = normal_sample(3000)
    path = write_columns(tmp_path / "data.csv", x=[-9999, *(2 * round(value / 2) for value in x)])
    found = fit(path, "normal")
    assert found["sd"]["estimate"] == pytest.approx(statistics.stdev(x), abs=found["sd"]["se"])
    assert "are rounded" in found["table"]
    assert "1 value far beyond" in found["table"]


def test_a_wrong_model_is_said_not_to_fit(tmp_path):
    skewed = write_columns(tmp_path / "data.csv", x=[math.exp(x / 3) for x in normal_sample(400)])
    assert "does not fit" in advest("fit", skewed, "--model", "normal").stdout


def test_cluster_robust_intervals_cover_where_plain_ones_do_not(tmp_path):
    draws = random.Random(2)
    covered = {"plain": 0, "robust": 0}
    for trial in range(200):
        effects = [draws.gauss(0, 1) for _ in range(40)]
        x = [effects[i % 40] + draws.gauss(0, 1) for i in range(400)]
        path = write_columns(tmp_path / "data.csv", school=[f"s{i % 40}" for i in range(400)], x=x)
        for kind, options in (("plain", []), ("robust", ["--cluster", "School"])):
            mean = fit(
                path, "normal", "--features", "quadratic", "--seed", trial, "--threads", 1, *options
            )["mean"]
            covered[kind] += mean["lower"] < 0 < mean["upper"]
    assert covered["plain"] < 150
    assert 180 <= covered["robust"] < 200

    found = fit(
        path, "normal", "--features", "quadratic", "--cluster", "school", "--bootstrap", 500
    )
    of_means = statistics.stdev(statistics.mean(x[i::40]) for i in range(40)) / 40**0.5
    assert found["mean"]["se"] == pytest.approx(of_means, rel=0.15)
    assert found["mean"]["sandwich_se"] == pytest.approx(of_means, rel=0.1)


def test_a_block_bootstrap_sees_dependence_that_one_by_rows_cannot(tmp_path):
    draws = random.Random(3)
    x = [0.0]
    for _ in range(3999):
        x.append(0.6 * x[-1] + draws.gauss(0, 0.8))
    path = write_columns(tmp_path / "data.csv", x=x)
    options = ("--features", "quadratic", "--bootstrap", 400)
    # The variance is 1, and the long-run variance (1 + 0.6) / (1 - 0.6). Fresh latents add 0.1.
    assert fit(path, "normal", *options)["mean"]["se"] == pytest.approx(
        (1.1 / 4000) ** 0.5, rel=0.15
    )
    assert fit(path, "normal", *options, "--block", 40)["mean"]["se"] == pytest.approx(
        (4.1 / 4000) ** 0.5, rel=0.2
    )


def test_the_path_is_the_bootstraps_and_leaves_the_fit_alone(data):
    paths = ("auto", "exact", "wide")
    auto, exact, wide = (
        fit(data, "gev", "--method", "age", "--bootstrap", 20, "--path", path) for path in paths
    )
    for other in (auto, wide):
        for key in ("estimate", "sandwich_se"):
            assert other["shape"][key] == exact["shape"][key]
        assert other["shape"]["se"] == pytest.approx(exact["shape"]["se"], rel=0.01)
    # The wide path adds in another order, so its resamples differ in their last digits.
    assert wide["bootstrap"]["estimates"] != exact["bootstrap"]["estimates"]


def test_failed_resamples_are_counted_and_shown(tmp_path):
    path = write_columns(tmp_path / "data.csv", x=normal_sample(15))
    options = ("--features", "quadratic", "--lambda", 1, "--method", "fgan", "--divergence", "kl")
    found = fit(path, "normal-scale", *options, "--bootstrap", 300)
    counts = found["bootstrap"]["statuses"]
    assert (
        sum(counts.values()) == 300 > counts["converged"] == len(found["bootstrap"]["estimates"][0])
    )
    assert f"{300 - counts['converged']} failed" in found["table"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "nromal"], 'did you mean "normal"'),
        (["--model", "none.hpp"], "cannot read none.hpp"),
        (["--model", "laplace", "--method", "mle"], "needs a log density"),
        (["--model", "g-and-k", "--features", "quadratic"], "cannot identify the parameters"),
        (["--model", "normal", "--start", "sd=-1"], "between 0 and inf"),
        (["--model", "normal", "--fix", "sigma=1"], "--fix"),
        (["--model", "normal", "--fix", "mean=0,sd=1"], "no parameter to estimate"),
        (["--model", "normal", "--outcome", "y"], 'no column "y"'),
        (["--model", "normal", "--covariates", "x"], "the model takes 0"),
        (["--model", "normal", "--lambda", "1e9"], "--lambda"),
        (["--model", "normal", "--lambda", "nan"], "--lambda"),
        (["--model", "normal", "--path", "fast"], "--path: must be one of"),
        (["--model", "normal", "--method", "adapted", "--divergence", "kl"], "--method age"),
        (["--model", "normal", "--method", "age", "--derivatives", "secant"], "--method adapted"),
        ([], "--model is required"),
        (["--model", "normal", "--block", "5"], "--bootstrap"),
        (["--model", "normal", "--report", "data.csv"], "must end in .html"),
    ],
)
def test_a_bad_request_is_refused(data, options, message):
    result = advest("fit", data, *options, status=2, cwd=data.parent)
    assert message in result.stderr
    assert result.stdout == ""
