"""Networks, Adam, the flow and likelihoods on fresh data, through the command line."""

import math
import statistics

import pytest
from conftest import ROOT, advest, fit, read_csv, results, study
from report_reader import Page

MLP = 'model = "normal-mean"\nfeatures = "mlp"'
SHORT = MLP + "\nsteps = 5\nupdates = 2"
ENTROPY = math.log(2 * math.pi * math.e)


def test_a_network_finds_a_normal_mean_with_default_settings(run, tmp_path):
    text = study("n = 500\nlambda = 4", MLP + "\nstart = { mean = 0 }\ntarget = { mean = 1 }")
    printed = run(text, "--replications", 30).stdout
    (row,) = read_csv(tmp_path / "out/summary.csv")
    assert row["converged"] == "30"
    assert float(row["mse"]) < 3 * (1 + 1 / 4) / 500
    assert row["coverage"] == row["mean_standard_error"] == ""
    assert "no sandwich errors" in printed
    advest("report", tmp_path / "out")
    assert "nan" not in Page(tmp_path / "out").text.lower().split()


@pytest.mark.parametrize(
    ("model", "parameters", "keys"),
    [
        ("normal-scale", "sd = 3e4", 'divergence = "kl"'),
        ("normal-2d", "mean = 1, sd = 2", 'method = "fgan"\ndivergence = "kl"'),
        ("laplace", "location = 0, scale = 1e-3", 'divergence = "reverse-kl"'),
        ("logistic", "location = -7, scale = 2", 'scheme = "two-sample"'),
        ("gev", "location = 1, scale = 2, shape = 0.3", 'divergence = "hellinger"'),
        ("g-and-k", "a = 3, b = 1, g = 2, k = 0.5", ""),
    ],
)
def test_the_defaults_land_beside_newtons_root(run, tmp_path, model, parameters, keys):
    run(
        f'n = 500\nlambda = 2\nreplications = 2\n[truth]\nmodel = "{model}"\n'
        f'parameters = {{ {parameters} }}\n[estimator]\nmodel = "{model}"\n'
        f'features = ["soft-steps", "mlp"]\n{keys}'
    )
    rows = read_csv(tmp_path / "out/replications.csv")
    assert {row["status"] for row in rows} == {"converged"}
    for root, ours in zip(rows[:2], rows[2:], strict=True):
        for name in (part.split()[0] for part in parameters.split(",")):
            assert abs(float(ours[name]) - float(root[name])) < 2 * float(root[f"{name}_se"])


def test_a_diverging_network_leaves_a_status_and_no_nan(run, tmp_path):
    printed = run(study("n = 100\nreplications = 3", SHORT + "\ndiscriminator_rate = 1e200")).stdout
    assert "3 not-finite" in printed
    for text in (printed, *map(bytes.decode, results(tmp_path / "out"))):
        assert "nan" not in text.lower()


def test_samples_that_a_network_separates_are_not_called_converged(run, tmp_path):
    run(study("n = 20\nreplications = 20", MLP + "\nstart = { mean = 1e4 }"))
    for row in read_csv(tmp_path / "out/replications.csv"):
        assert row["status"] != "converged" or abs(float(row["mean"]) - 1) < 1


@pytest.mark.parametrize(("features", "count"), [("soft-steps", 20), ("mlp", 4)])
def test_a_plateau_is_no_root(run, tmp_path, features, count):
    """For a large g, tanh(g z / 2) is the sign of z."""
    run(
        'n = 200\n[truth]\nmodel = "g-and-k"\nparameters = { a = 3, b = 1, g = 2, k = 0.5 }\n'
        f'[estimator]\nmodel = "g-and-k"\nfeatures = "{features}"\n'
        "start = { a = 3, b = 1, g = [10, 30], k = 0.5 }",
        "--replications",
        count,
    )
    rows = read_csv(tmp_path / "out/replications.csv")
    assert len(rows) == 2 * count
    assert all(abs(float(row["g"])) < 10 for row in rows if row["status"] == "converged")


def test_layers_make_an_axis_and_threads_change_no_byte(run, tmp_path):
    layers = "\nlayers = [{ widths = [4] }, { Widths = [3, 5.0, 2] }]"
    text = study("n = 100\nreplications = 3\nnll_points = 300", SHORT + layers)
    run(text, "--threads", 1)
    run((tmp_path / "out/study.toml").read_text(), "--threads", 2, out="two")
    assert results(tmp_path / "out") == results(tmp_path / "two")
    rows = read_csv(tmp_path / "out/replications.csv")
    assert [row["layers"] for row in rows] == ["4"] * 3 + ["3x5x2"] * 3
    assert rows[0]["mean"] != rows[3]["mean"]


@pytest.mark.parametrize(
    ("top", "estimator", "message"),
    [
        ("", MLP + '\nsolver = "newton"', "needs the solver adam"),
        ("", MLP + "\nlayers = [16, 16]", "{ widths = [16, 16] }"),
        ("", MLP + "\nlayers = { widths = [129] }", "from 1 to 128"),
        ("", MLP + "\nlayers = { widths = [1, 1, 1, 1, 1] }", "from 1 to 4 widths"),
        ("", 'model = "normal"\nfeatures = "mlp"\nlayers = { widths = [8, 1] }', "a unit for each"),
        ("", MLP + "\nupdates = 0", "from 1 to 1000"),
        ("", MLP + '\nestimate = "discriminator"', "no fixed meaning"),
        ("nll_points = 100", 'model = "laplace"', "normalised density"),
    ],
)
def test_a_bad_study_is_refused_with_its_cause(run, top, estimator, message):
    assert message in run(study(f"n = 100\n{top}", estimator), status=2).stderr


def test_a_fit_with_a_network_offers_the_bootstrap(tmp_path):
    data = tmp_path / "x.csv"
    data.write_text(
        advest("simulate", "--model=normal-mean", "--parameters=mean=1", "--n=200").stdout
    )
    options = ["--features", "mlp", "--layers", "4", "--lambda", 2, "--updates", 5]
    plain = fit(data, "normal-mean", *options)
    error = math.sqrt(1.5 / 200)
    assert (
        abs(plain["mean"]["estimate"] - fit(data, "normal-mean", "--lambda", 2)["mean"]["estimate"])
        < error
    )
    assert plain["mean"]["se"] is None
    assert len(plain["discriminator"]) == 13
    assert "--bootstrap" in plain["table"]
    assert fit(data, "normal-mean", *options, "--bootstrap", 100)["mean"]["se"] == pytest.approx(
        error, rel=0.3
    )


def test_the_likelihood_on_fresh_data_has_its_closed_form(run, tmp_path):
    run(study("n = 20\nreplications = 50\nnll_points = 20000", 'model = "normal"\nmethod = "mle"'))
    rows = read_csv(tmp_path / "out/replications.csv")
    for column, base in (("nll", ENTROPY / 2), ("excess_nll", 0)):
        scores = []
        for row in rows:
            mean, sd = float(row["mean"]), float(row["sd"])
            expected = base + math.log(sd) + (1 + (mean - 1) ** 2) / (2 * sd**2) - 0.5
            scores.append((float(row[column]) - expected) / float(row[f"{column}_se"]))
        assert abs(statistics.mean(scores)) < 0.5
        assert 0.7 < statistics.stdev(scores) < 1.3


def test_on_the_flow_local_gan_nears_the_mle_as_lambda_grows(run, tmp_path):
    text = (ROOT / "examples/studies/flow.toml").read_text()
    run(text.replace('"age", ', "").replace("[1, 2, 5]", "[1, 5]"), "--replications", 50)
    rows = [
        row for row in read_csv(tmp_path / "out/replications.csv") if row["status"] == "converged"
    ]
    mle, few, many = (
        [float(row["nll"]) for row in rows if row["lambda"] == lam] for lam in ("", "1", "5")
    )
    assert len(mle) == len(many) == 50
    assert ENTROPY < statistics.mean(mle) < ENTROPY + 0.04
    assert statistics.mean(many) < statistics.mean(mle) + 0.02
    assert statistics.median(few) > statistics.median(many)

    # One step too short to move leaves the start.
    unmoved = text.replace('["mle", "age", "local-gan"]', '"age"\nsteps = 1\nrate = 1e-12')
    run(unmoved, "--replications", 1, out="start")
    assert float(read_csv(tmp_path / "start/replications.csv")[0]["excess_nll"]) == pytest.approx(
        0.13, abs=0.01
    )


def test_table_21_stands_beside_the_papers_figures(tmp_path):
    printed = advest(
        "reproduce", 21, "--replications", 2, "--out", tmp_path, "--backend", "cpu"
    ).stdout
    rows = read_csv(tmp_path / "comparison.csv")
    assert {(row["method"], row["lambda"]): row["published_nll"] for row in rows} == {
        ("oracle", ""): "2.838",
        ("mle", ""): "2.860",
        **{("age", lam): "2.916" for lam in "125"},
        ("local-gan", "1"): "2.878",
        ("local-gan", "2"): "2.861",
        ("local-gan", "5"): "2.858",
    }
    assert float(rows[0]["nll"]) == pytest.approx(ENTROPY, abs=4 / math.sqrt(2 * 50_000))
    fits = read_csv(tmp_path / "table-21/replications.csv")
    for row in rows[1:]:
        own = [
            float(f["nll"])
            for f in fits
            if (f["method"], f["lambda"]) == (row["method"], row["lambda"])
        ]
        assert [float(row["nll"]), float(row["nll_median"])] == pytest.approx(
            [statistics.mean(own)] * 2
        )
    assert "median" in printed
    assert [row[1] for row in Page(tmp_path).tables["Table 21"][0]][:3] == ["oracle", "MLE", "AGE"]
