"""`advest theory`, and the estimators that use a density, against limits found elsewhere."""

import csv
import math
import statistics

import pytest
from conftest import ROOT, advest, read_csv, study

LOGISTIC = """replications = 4000\nn = 1000\nlambda = [1, 10]
[truth]\nmodel = "logistic"\nparameters = { location = 0, scale = 1 }
[estimator]\nmodel = "logistic"\nfeatures = "quadratic"\n"""
LOGISTIC_BOUND = {"location": 3, "scale": 9 / (3 + math.pi**2)}


def theory(folder, text):
    (folder / "theory.toml").write_text(text)
    result = advest("theory", folder / "theory.toml")
    return list(csv.DictReader(result.stdout.splitlines())), result.stderr


@pytest.mark.parametrize(
    "setting", ["gaussian2", "laplace-gaussian", "gaussian-mean", "two-gaussians"]
)
def test_limits_match_independent_quadrature(tmp_path, setting):
    expected = [
        row for row in read_csv(ROOT / "tests/data/limits.csv") if row["setting"] == setting
    ]
    lambdas = sorted({int(row["lambda"]) for row in expected})
    replaced = {"lambda": lambdas, "n": 1000, "method": ["age", "fgan"]}
    replaced["divergence"] = ["kl", "reverse-kl", "js", "hellinger"]
    replaced["scheme"] = ["one-sample", "two-sample"]
    lines = (ROOT / f"examples/studies/{setting}.toml").read_text().splitlines()
    settings = [f"{key} = {value}" for key, value in replaced.items()]
    kept = [line for line in lines if line.split(" ")[0] not in replaced]
    rows, _ = theory(tmp_path, "\n".join(settings[:2] + kept + settings[2:]))

    assert len(expected) >= 64
    keys = ("scheme", "method", "divergence", "lambda", "model_mean")
    for theirs in expected:
        ours = [row for row in rows if all(row.get(key, "") == theirs[key] for key in keys)]
        assert len(ours) == (6 if setting == "two-gaussians" else 1)
        total = sum(float(row["n_variance"]) for row in ours)
        assert total == pytest.approx(float(theirs["n_variance"]), rel=1e-4), theirs
        if theirs["target"]:
            assert float(ours[0]["target"]) == pytest.approx(float(theirs["target"]), rel=1e-4)


@pytest.mark.parametrize(("sd", "finite"), [(0.70, False), (0.7071, False), (0.73, True)])
def test_a_variance_is_finite_only_where_its_integral_exists(tmp_path, sd, finite):
    """f-GAN's KL discriminator needs the integral of p^2 / q, so a model variance over a half."""
    estimator = f"""model = "normal-scale"\nfeatures = "quadratic"\nestimate = "discriminator"
        parameters = {{ sd = {sd} }}\nmethod = "fgan"\ndivergence = "kl" """
    rows, _ = theory(tmp_path, study(estimator=estimator, mean=0))
    targets = [float(row["target"]) for row in rows]
    assert targets == pytest.approx([math.log(sd), 0, (sd**-2 - 1) / 2], abs=1e-7)
    assert all(math.isfinite(float(row["n_variance"])) == finite for row in rows)


def test_a_variance_that_the_formula_cannot_give_is_left_out_with_the_reason(tmp_path):
    text = study(estimator='model = "logistic"\nfeatures = "quadratic"\nmethod = "one-step"')
    rows, message = theory(tmp_path, text)
    assert float(rows[0]["target"]) == pytest.approx(1)
    assert [row["n_variance"] for row in rows] == ["", ""]
    assert "moves with its pilot" in message


def nce_limit(name, lam):
    """The logistic model with N(0, 4) noise. By symmetry the information is diagonal."""
    information = mean_score = 0
    for step in range(-3000, 3000):
        x = (step + 0.5) / 100
        density = 1 / (4 * math.cosh(x / 2) ** 2)
        noise = lam * statistics.NormalDist(0, 2).pdf(x)
        score = math.tanh(x / 2) if name == "location" else x * math.tanh(x / 2) - 1
        information += score**2 * density * noise / (density + noise) / 100
        mean_score += score * density * noise / (density + noise) / 100
    return 1 / information - (1 + 1 / lam) * (mean_score / information) ** 2


def test_each_method_reaches_its_limit_on_the_logistic_model(run, tmp_path):
    methods = 'method = ["mle", "one-step", "local-gan", "nce", "age"]\n'
    run(LOGISTIC + methods + "noise_parameters = { mean = 0, sd = 2 }")
    variances = {}
    for row in read_csv(tmp_path / "out/summary.csv"):
        method, name, lam = row["method"], row["parameter"], float(row["lambda"] or "inf")
        assert row["converged"] == "4000"
        assert 0.935 <= float(row["coverage"]) <= 0.965, row
        variances[method, name, lam] = float(row["variance"])
        if method == "age":
            continue
        limit = LOGISTIC_BOUND[name] * (1 + 1 / lam if method == "local-gan" else 1)
        limit = nce_limit(name, lam) if method == "nce" else limit
        assert 1000 * float(row["asymptotic_variance"]) == pytest.approx(limit, rel=1e-4), row
        assert 1000 * float(row["variance"]) == pytest.approx(limit, rel=0.08), row
    assert len(variances) == 18
    for lam in (1, 10):
        ratio = variances["age", "location", lam] / variances["local-gan", "location", lam]
        assert 1.06 <= ratio <= 1.14


def test_nce_recovers_the_normaliser(run, tmp_path):
    run(study("n = 2000", 'model = "normal-unnormalised"\nmethod = "nce"', sd=2))
    row = read_csv(tmp_path / "out/summary.csv")[2]
    normaliser = math.log(2 * math.sqrt(2 * math.pi))
    assert row["parameter"] == "log_normaliser"
    assert float(row["target"]) == pytest.approx(normaliser)
    assert abs(float(row["mean"]) - normaliser) < 4 * float(row["mean_se"])


def test_accuracy_is_measured_against_a_stated_target(run, tmp_path):
    run(study("n = 200", 'model = "normal"\ntarget = { mean = 1.1 }'))
    fits = read_csv(tmp_path / "out/replications.csv")
    mean, sd = read_csv(tmp_path / "out/summary.csv")
    assert (mean["target"], sd["target"]) == ("1.1", "1")
    errors = [float(fit["mean"]) - 1.1 for fit in fits]
    reported = [float(fit["mean_se"]) for fit in fits]
    covered = [abs(error) <= 1.959964 * se for error, se in zip(errors, reported, strict=True)]
    squares = [error**2 for error in errors]
    assert float(mean["bias"]) == pytest.approx(statistics.mean(errors))
    for column, values in (
        ("mse", squares),
        ("mean_standard_error", reported),
        ("coverage", covered),
    ):
        assert float(mean[column]) == pytest.approx(statistics.mean(values))
        error = statistics.stdev(values) / math.sqrt(len(values))
        assert float(mean[f"{column}_se"]) == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        ('model = "laplace"\nmethod = "mle"', "needs a log density with a smooth score"),
        ('model = "laplace"\nmethod = "local-gan"', "the density of laplace is none"),
        ('model = "normal-unnormalised"\nmethod = "one-step"', "needs a normalised density"),
        ('model = "normal"\nparameters = { sd = 1 }', 'needs estimate = "discriminator"'),
        ('model = "normal"\nestimate = "discriminator"', "needs a value for mean"),
    ],
)
def test_a_method_that_the_model_cannot_serve_is_refused(run, estimator, message):
    assert message in run(study(estimator=estimator), status=2).stderr
