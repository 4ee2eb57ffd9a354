"""Time series as headers. The answers come from least squares on data that NumPy makes."""

import numpy as np
import pytest
from conftest import MODELS, advest, fit, read_csv, write_columns

# Its name is one that the library also uses.
DYNAMIC = """
#include <advest/model.hpp>
using namespace advest;
struct Series {
  static constexpr std::array parameters{real("a"), real("rho"), real("b"), positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array outcomes{"y"};
  static constexpr std::array covariates{"x"};
  static constexpr std::array state{0.0};

  static auto step(const auto& theta, auto& last, const auto& z, const auto& x) {
    return last[0] = theta[0] + theta[1] * last[0] + theta[2] * x[0] + theta[3] * z[0];
  }
};
static_assert(Model<Series>);
"""


@pytest.fixture(scope="module")
def dynamic(tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "dynamic.hpp"
    path.write_text(DYNAMIC)
    return path


def dynamic_data(path, n, rho, a=0.5):
    """Returns the file, and the least-squares estimates of a, rho and b with their errors."""
    x, z = np.random.default_rng(n).normal(size=(2, n))
    y = np.zeros(n + 1)
    for t in range(n):
        y[t + 1] = a + rho * y[t] + 2 * x[t] + z[t]
    design = np.column_stack([np.ones(n), y[:-1], x])
    estimates, squares, *_ = np.linalg.lstsq(design, y[1:])
    errors = np.sqrt(squares / n * np.linalg.inv(design.T @ design).diagonal())
    expected = dict(zip(["a", "rho", "b"], zip(estimates, errors, strict=True), strict=True))
    return write_columns(path, y=y[1:], x=x), expected


@pytest.mark.parametrize(("n", "rho"), [(100, 0.5), (1000, 0.9), (20_000, -0.6)])
def test_a_dynamic_regression_agrees_with_least_squares(dynamic, tmp_path, n, rho):
    data, expected = dynamic_data(tmp_path / "d.csv", n, rho)
    found = fit(data, dynamic)
    assert f"{n} periods" in found["table"]
    for name, (estimate, error) in expected.items():
        assert abs(found[name]["estimate"] - estimate) < error
        assert 0.85 < found[name]["se"] / error < 1.3


def test_the_bootstrap_simulates_from_the_fit(dynamic, tmp_path):
    data, expected = dynamic_data(tmp_path / "d.csv", 300, 0.7)
    found = fit(data, dynamic, "--bootstrap", 60, "--lambda", 16)
    assert "60 paths of the fitted model; none failed" in found["table"]
    for name, (_, error) in expected.items():
        assert 0.7 < found[name]["se"] / error < 1.4


def test_a_simulation_takes_its_steps_from_the_first_state(dynamic, tmp_path):
    covariates = write_columns(tmp_path / "x.csv", x=[1, 0, 0, 2])
    theta = "a=1,rho=0.5,b=2,s=1e-12"
    text = advest("simulate", "--model", dynamic, "--parameters", theta, "--covariates", covariates)
    y = [float(line.split(",")[0]) for line in text.stdout.splitlines()[1:]]
    assert y == pytest.approx([3, 2.5, 2.25, 6.125])


def test_the_test_of_fit_sees_dependence_that_the_model_lacks(dynamic, tmp_path):
    x, z = np.random.default_rng(1).normal(size=(2, 501))
    data = write_columns(tmp_path / "d.csv", y=x[1:] + z[1:] + 0.9 * z[:-1], x=x[1:])
    assert fit(data, dynamic, "--lambda", 16)["test"]["p_value"] < 1e-4


def test_garch_is_recovered_and_drawn_in_a_report(tmp_path):
    rng, h, y = np.random.default_rng(2), 1.0, []
    for z in rng.normal(size=3000):
        y.append(np.sqrt(h) * z)
        h = 0.1 + 0.15 * y[-1] ** 2 + 0.75 * h
    report = tmp_path / "fit.html"
    found = fit(write_columns(tmp_path / "y.csv", y=y), MODELS / "garch.hpp", "--report", report)
    for name, truth in {"omega": 0.1, "alpha": 0.15, "beta": 0.75}.items():
        assert abs(found[name]["estimate"] - truth) < 3 * found[name]["se"] < truth
    assert "192000 fresh simulations" in report.read_text()


def test_a_study_gives_the_same_bytes_on_any_threads(dynamic, run, tmp_path):
    write_columns(tmp_path / "x.csv", x=np.random.default_rng(3).normal(size=200))
    study = f"""
        n = 200
        replications = 16
        lambda = 16
        [truth]
        model = "{dynamic}"
        parameters = {{ a = 1, rho = 0.5, b = 2, s = 1 }}
        covariates = "x.csv"
        [estimator]
        model = "{dynamic}"
    """
    for threads in (1, 2):
        run(study, "--threads", threads, out=f"out{threads}")
    one, two = (read_csv(tmp_path / f"out{i}/replications.csv") for i in (1, 2))
    assert one == two
    assert np.mean([float(row["rho"]) for row in one]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "age"], "only adapted and smm fit a series"),
        (["--derivatives", "exact"], "has only secants"),
        (["--drop-missing"], "cannot leave out a period"),
        (["--cluster", "x"], "a series is one path"),
        (["--bootstrap", 10, "--block", 5], "simulates from the fitted model"),
    ],
)
def test_options_for_independent_rows_are_refused(dynamic, tmp_path, options, message):
    data, _ = dynamic_data(tmp_path / "d.csv", 100, 0.5)
    assert message in advest("fit", data, "--model", dynamic, *options, status=2).stderr
