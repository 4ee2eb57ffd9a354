"""AGE and f-GAN with covariates or several outcomes, where the model places the soft steps."""

import math
import shutil

import numpy as np
import pytest
from conftest import MODELS, advest, fit, read_csv, results, write_columns

ENGEL = MODELS / "engel.hpp"
WEIBULL = """struct Weibull {
  static constexpr std::array parameters{real("a"), real("b1"), real("b2"), positive("s")};
  static constexpr std::array latents{Latent::uniform};
  static constexpr std::array outcomes{"y"};
  static constexpr std::array covariates{"x1", "x2"};
  ADVEST_HD static auto generate(const auto& t, const auto& z, const auto& x) {
    return exp(t[0] + t[1] * x[0] + t[2] * x[1] + t[3] * log(-log(z[0])));
  }
};
static_assert(Model<Weibull>);
"""


def least_squares(y, *covariates):
    """The MLE of a normal regression, with its scale last, and their standard errors."""
    design = np.column_stack([np.ones(len(y)), *covariates])
    slopes = np.linalg.lstsq(design, y, rcond=None)[0]
    scale = np.std(y - design @ slopes)
    errors = scale * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    return [*slopes, scale], [*errors, scale / math.sqrt(2 * len(y))]


def assert_near(found, mle, errors, gap=1, ratios=(0.9, 1.4)):
    assert found["status"] == "converged"
    for each, value, error in zip(found["parameters"], mle, errors, strict=True):
        assert abs(each["estimate"] - value) < gap * error, each
        assert ratios[0] < each["se"] / error < ratios[1], each


def study_of(model, parameters, top, estimator='method = "age"'):
    truth = f'model = "{model}"\ncovariates = "x.csv"\nparameters = {{ {parameters} }}'
    return f'{top}\n[truth]\n{truth}\n[estimator]\nmodel = "{model}"\n{estimator}\n'


def power_law_study(folder, top, *estimator):
    """Its covariate spans six orders of magnitude, as the weights of mammals do."""
    log_x = np.random.default_rng(1).normal(1.3, 3.1, 62)
    write_columns(folder / "x.csv", income=np.exp(log_x))
    shutil.copy(ENGEL, folder)
    return study_of("engel.hpp", "a = 2.1, b = 0.75, s = 0.68", f"n = 62\n{top}", *estimator), log_x


def assert_precise_and_covered(folder, deviations):
    """The margins allow for 300 replications, and for the noise of ten draws a row."""
    for row, deviation in zip(read_csv(folder / "summary.csv"), deviations, strict=True):
        assert int(row["converged"]) >= 297
        assert math.sqrt(float(row["mse"])) < 1.35 * deviation, row
        assert 0.9 <= float(row["coverage"]) <= 0.99, row


def test_intervals_cover_a_power_law(run, tmp_path):
    text, log_x = power_law_study(tmp_path, "replications = 300")
    run(text)
    slope = 0.68 / math.sqrt(62 * log_x.var())
    intercept = slope * math.sqrt(np.mean(log_x**2))
    assert_precise_and_covered(tmp_path / "out", [intercept, slope, 0.68 / math.sqrt(2 * 62)])


def test_intervals_cover_a_weibull_regression_with_a_strong_covariate(run, tmp_path):
    x1, x2 = np.random.default_rng(2).normal(size=(2, 300))
    write_columns(tmp_path / "x.csv", x1=x1, x2=10 * x2)
    (tmp_path / "weibull.hpp").write_text(WEIBULL)
    run(study_of("weibull.hpp", "a = 1, b1 = 2.5, b2 = 0, s = 0.5", "n = 300\nreplications = 300"))
    # The Cramér-Rao bounds of an extreme-value regression on centred covariates.
    unit = 0.5 / math.sqrt(300)
    bounds = [1.053 * unit, unit / x1.std(), unit / (10 * x2.std()), 0.780 * unit]
    assert_precise_and_covered(tmp_path / "out", bounds)


def test_threads_and_budgets_change_no_byte(run, tmp_path):
    estimator = 'method = ["age", "fgan"]\nprecision = ["single", "double"]'
    text, _ = power_law_study(tmp_path, "replications = 6", estimator)
    run(text, "--threads", 3)
    least = run(text, "--memory", "1KiB", status=2, out="none").stderr.split()[-3]
    run(text, "--threads", 1, "--memory", least, out="one")
    assert results(tmp_path / "out") == results(tmp_path / "one")
    assert {row["status"] for row in read_csv(tmp_path / "out/replications.csv")} == {"converged"}


@pytest.fixture(scope="module")
def power_law(tmp_path_factory):
    """A file, and the MLE with its errors."""
    log_x, noise = np.random.default_rng(3).normal(size=(2, 200))
    log_y = 2.1 + 0.75 * 3 * log_x + 0.68 * noise
    columns = {"foodexp": np.exp(log_y), "income": np.exp(3 * log_x), "id": np.arange(200) // 2}
    data = write_columns(tmp_path_factory.mktemp("power") / "data.csv", **columns)
    return data, *least_squares(log_y, 3 * log_x)


@pytest.mark.parametrize(
    "options",
    [
        "--method age",
        "--divergence kl --scheme two-sample",
        "--method fgan --divergence hellinger",
        "--method fgan --divergence kl --precision single",
        "--solver descent --rate 0.02 --steps 1000 --start a=2,b=0.7,s=0.8",
        "--solver adam",
        "--method age --start a=-20,b=3,s=0.01",
        "--method age --cluster id",
        "--method age --bootstrap 100 --lambda 20",
    ],
)
def test_each_way_of_fitting_a_power_law_is_near_the_mle(power_law, options):
    data, mle, errors = power_law
    assert_near(fit(data, ENGEL, *options.split()), mle, errors, ratios=(0.75, 1.4))


def test_the_users_own_latents_serve(power_law, tmp_path):
    data, mle, errors = power_law
    latents = write_columns(tmp_path / "z.csv", z=np.random.default_rng(4).normal(size=4000))
    found = fit(data, ENGEL, "--latents", latents)
    assert_near(found, mle, errors, ratios=(0.75, 1.4))
    assert len(found["features"]) == len(found["discriminator"])
    # Only the log of income sets the rows apart, so one weight is in use.
    for name, psi in zip(found["features"], found["discriminator"], strict=True):
        assert (psi == 0) == name.startswith(("weight2", "weight3"))


def regression_file(folder, y, covariates):
    named = {f"x{j + 1}": column for j, column in enumerate(covariates)}
    return write_columns(folder / "data.csv", y=y, **named)


def test_one_outlier_moves_no_estimate(tmp_path):
    *covariates, noise = np.random.default_rng(5).normal(size=(6, 300))
    y = 1 + np.arange(5) @ covariates + noise
    mle, errors = least_squares(y[1:], *(column[1:] for column in covariates))
    y[0] = -9999
    data = regression_file(tmp_path, y, covariates)
    assert_near(fit(data, MODELS / "regression.hpp", "--method", "age"), mle, errors)


def test_a_dummy_that_few_of_many_rows_have_is_seen(tmp_path):
    *covariates, noise = np.random.default_rng(6).normal(size=(6, 20_000))
    # The sensitivities are found on every fifth group of 16 rows, and these lie between two.
    covariates[0] = np.isin(np.arange(20_000), range(20, 70)).astype(float)
    y = 1 + np.arange(5) @ covariates + noise
    data = regression_file(tmp_path, y, covariates)
    found = fit(data, MODELS / "regression.hpp", "--method", "age")
    assert_near(found, *least_squares(y, *covariates), gap=1.5)


def test_theory_for_two_outcomes_is_near_the_efficiency_bound(tmp_path):
    truth = 'model = "normal-2d"\nparameters = { mean = 1, sd = 2 }'
    estimator = 'model = "normal-2d"\nmethod = "age"'
    (tmp_path / "study.toml").write_text(f"n = 2000\n[truth]\n{truth}\n[estimator]\n{estimator}")
    (tmp_path / "theory.csv").write_text(advest("theory", tmp_path / "study.toml").stdout)
    # The MLE has sd^2 / 2 and sd^2 / 4, and ten draws a row add a tenth.
    for row, bound in zip(read_csv(tmp_path / "theory.csv"), [2, 1], strict=True):
        assert 1 <= float(row["n_variance"]) / (1.1 * bound) < 1.05
