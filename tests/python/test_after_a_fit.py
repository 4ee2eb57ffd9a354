"""Tests, functions of the parameters, counterfactuals and tables, against closed forms."""

import html.parser
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from after_a_fit import censored_mean, delta, linear, people, probit, tobit
from conftest import MODELS
from scipy import stats

import advest

FRAME = people(400, 2)
X = np.c_[np.ones(400), FRAME.educ, FRAME.age]


@pytest.fixture(scope="module")
def hours():
    return advest.fit(FRAME, tobit, formula="hours ~ educ + age")


@pytest.fixture(scope="module")
def clustered():
    return advest.fit(FRAME, linear, outcome="wage", covariates=["educ", "age"], cluster="town")


def agrees(found, expected):
    """Simulation should add about a tenth of an error to a value, and little to the error."""
    values, errors = expected
    assert (abs(np.atleast_1d(found.estimate) - values) < 0.4 * errors).all()
    assert np.atleast_1d(found.se) == pytest.approx(errors, rel=0.06)


def wald(results, rows, values):
    gaps = np.array(rows) @ results.params - values
    return gaps @ np.linalg.solve(rows @ results.cov_params().to_numpy() @ np.transpose(rows), gaps)


def test_wald_tests(hours, clustered):
    rows, values = [[0, 1, 25, 0], [0.5, 0, 0, -1]], [0, -0.5]
    text = "b_educ = -25 * b[1], (a + 1) / 2 = s"
    found = hours.wald_test(text)
    assert found.statistic == pytest.approx(wald(hours, rows, values))
    assert (found.df, found.pvalue) == (2, pytest.approx(stats.chi2.sf(found.statistic, 2)))
    found = clustered.wald_test(text.split(","))
    assert found.pvalue == pytest.approx(stats.f.sf(wald(clustered, rows, values) / 2, 2, 19))
    assert "F(2, 19)" in repr(found)
    both = wald(hours, np.eye(4)[1:3], 0)
    for text in ("b = 0", "b_educ = b_age = 0", "b_educ, b_age"):
        assert hours.wald_test(text).statistic == pytest.approx(both)
    assert hours.wald_test("a").statistic == pytest.approx(hours.tvalues["a"] ** 2)


def test_expressions_are_read_as_python_reads_them(hours):
    rng, names = np.random.default_rng(0), dict(hours.params) | vars(np)

    def expression(depth):
        if depth == 0:
            return rng.choice(["a", "s", "b_educ", "2", ".5", "1e-1"])
        forms = ["{} + {}", "{} - {}", "{}*{}", "{} / {}", "({})", "-{}", "tanh({})", "s ** -{}"]
        return rng.choice(forms).format(expression(depth - 1), expression(depth - 1))

    for text in (expression(3) for _ in range(40)):
        assert hours.derived(text).estimate == pytest.approx(eval(text, names), nan_ok=True)
    text = "-s^2 + exp(log(abs(b_age))) * sqrt(4)"
    assert hours.derived(text).estimate == pytest.approx(
        2 * abs(hours.params.b_age) - hours.params.s**2
    )


def test_a_ratio_has_the_delta_methods_error(clustered):
    b, s = clustered.params[["b_educ", "s"]]
    slopes = np.array([0, 1 / s, 0, -b / s**2])
    error = np.sqrt(slopes @ clustered.cov_params() @ slopes)
    found = clustered.derived(lambda theta: theta.b[0] / theta.s)
    assert (found.estimate, found.se) == pytest.approx((b / s, error))
    assert found.conf_int(0.1) == pytest.approx(stats.t.interval(0.9, 19, b / s, error))
    assert found.pvalue == pytest.approx(2 * stats.t.sf(b / s / error, 19))
    parts = clustered.derived(lambda theta: {"b": theta.b_educ, "s": theta["s"]})
    assert (parts["b"] / parts["s"]).se == pytest.approx(error)
    assert np.log(found).se == pytest.approx(error / (b / s))
    assert clustered.derived(lambda theta: theta.b).cov().to_numpy() == pytest.approx(
        clustered.cov_params().iloc[1:3, 1:3].to_numpy()
    )


def test_a_bootstrap_gives_percentiles_and_its_covariance():
    results = advest.fit(FRAME.wage, "normal", features="quadratic", bootstrap=40)
    means, sds = np.array(results.details["bootstrap"]["estimates"])
    found = results.derived("mean") / results.derived("sd")
    assert found.se == pytest.approx(np.std(means / sds, ddof=1))
    assert found.conf_int() == pytest.approx(np.quantile(means / sds, [0.025, 0.975]))
    gap = results.params["mean"] - results.params["sd"]
    assert results.wald_test("mean = sd").statistic == pytest.approx(
        gap**2 / np.var(means - sds, ddof=1)
    )


def test_what_has_no_error_gets_none():
    results = advest.fit(FRAME.wage, "normal", fix={"sd": 2})
    assert results.derived("mean / sd").se == pytest.approx(results.bse["mean"] / 2)
    assert np.isnan(results.derived("sd").se)
    with pytest.raises(ValueError, match="no standard error"):
        results.wald_test("sd = 1")
    with pytest.warns(advest.ConvergenceWarning):
        failed = advest.fit(FRAME.wage, "normal", solver="descent", steps=1, start={"mean": 0})
    assert np.isnan(failed.counterfactual(lambda sample: sample.wage.mean()).se)


def test_a_simulation_has_the_datas_rows_in_their_order(clustered):
    sample = clustered.simulate(seed=5, keep=["region"])
    expected = advest.simulate(linear, clustered.params, covariates=FRAME[["educ", "age"]], seed=5)
    assert np.array_equal(sample.wage, expected.y)
    assert sample.region.equals(FRAME.region)
    changes = {"b": lambda b: 2 * b, "a": lambda theta: theta.s, "s": 1e-9}
    changes |= {"educ": FRAME.educ.sort_index() + 1, "age": lambda frame: frame.age + frame.educ}
    changed, (_, b_educ, b_age, s) = clustered.simulate(set=changes), clustered.params
    index = s + 2 * b_educ * (FRAME.educ + 1) + 2 * b_age * (FRAME.age + FRAME.educ)
    assert changed.wage.to_numpy() == pytest.approx(index.to_numpy(), abs=1e-7)
    assert set(clustered.simulate(1000).educ.value_counts()) == {2, 3}


def test_counterfactuals_of_a_tobit_and_their_difference(hours):
    def mean(sample):
        return sample.hours.mean()

    def exact(theta, extra):
        return censored_mean(X @ theta[:3] + extra * theta[1], theta[3]).mean()

    before, after = (hours.counterfactual(mean, set={"educ": FRAME.educ + d}) for d in (0, 0.5))
    agrees(after, delta(hours, lambda theta: exact(theta, 0.5)))
    agrees(after - before, delta(hours, lambda theta: exact(theta, 0.5) - exact(theta, 0)))
    assert 0 < after.simulation_se < after.se / 5
    # A parameter that is set is known, and a sum is for as many rows as the data have.
    found = hours.counterfactual(lambda s: [s.hours.sum(), (s.hours > 0).mean()], set={"s": 2})
    total, share = (
        lambda theta: censored_mean(X @ theta[:3], 2).sum(),
        lambda theta: stats.norm.cdf(X @ theta[:3] / 2).mean(),
    )
    agrees(found, delta(hours, lambda theta: np.array([total(theta), share(theta)])))


@pytest.mark.parametrize("key", ["weights", "frequencies"])
def test_rows_count_by_their_weights(key, tmp_path):
    counts = np.where(FRAME.educ > 0, 4, 1) * (FRAME.region != "north")
    frame = FRAME.assign(count=counts, educ=FRAME.educ.where(counts > 0))
    frame.assign(region=frame.region == "west").to_csv(tmp_path / "data.csv")
    x = np.c_[np.ones(400), FRAME.educ, FRAME.region == "west"]
    by_name = {"outcome": "wage", "covariates": "educ,region", key: "count"}
    for results in (
        advest.fit(frame, linear, formula="wage ~ educ + region", **{key: counts.to_numpy()}),
        advest.fit(tmp_path / "data.csv", linear, cluster="town", **by_name),
    ):
        found = results.counterfactual(lambda sample: sample.wage.agg(["mean", "sum"]))
        totals = np.outer([1 / counts.sum(), 1], counts @ x)
        agrees(found, delta(results, lambda theta, totals=totals: totals @ theta[:3]))
        drawn = results.simulate(int(counts.sum())).educ
        assert sorted(drawn) == pytest.approx(sorted(FRAME.educ.repeat(counts)))


def test_marginal_effects_of_a_probit_follow_the_formula():
    results = advest.fit(FRAME, probit, formula="works ~ educ + I(educ**2) + region")

    def exact(theta):
        a, b, square, north, west = theta
        base = a + b * FRAME.educ + square * FRAME.educ**2
        index = base + FRAME.region.map({"east": 0, "north": north, "west": west})
        shares = [stats.norm.cdf(base + shift).mean() for shift in (0, north, west)]
        slope = np.mean(stats.norm.pdf(index) * (b + 2 * square * FRAME.educ))
        return np.array([slope, shares[1] - shares[0], shares[2] - shares[0]])

    found = results.marginal_effects()
    assert list(found.estimate.index) == ["educ", "region[north]", "region[west]"]
    agrees(found, delta(results, exact))
    with pytest.raises(ValueError, match="no category 'south'"):
        results.simulate(set={"region": "south"})


def test_a_header_from_a_file_survives_pickling(tmp_path):
    income = np.exp(2 * FRAME.educ)
    pd.DataFrame({"foodexp": np.exp(FRAME.wage / 3), "income": income}).to_csv(tmp_path / "a.csv")
    results = pickle.loads(pickle.dumps(advest.fit(tmp_path / "a.csv", MODELS / "engel.hpp")))
    found = results.marginal_effects(lambda sample: np.log(sample.foodexp), n=4000)
    agrees(found, delta(results, lambda theta: np.mean(theta[1] / income)))


def test_a_black_box_with_its_own_draws():
    @advest.model({"rate": advest.positive()}, "rng")
    def counts(theta, rng, size):
        if theta.rate > 50:
            raise OverflowError("too many")
        return rng.poisson(theta.rate, size)

    results = advest.fit(np.random.default_rng(3).poisson(2, 300), counts)
    found = results.counterfactual(lambda s: s.x.value_counts(normalize=True)[[0, 1]])
    agrees(found, delta(results, lambda theta: stats.poisson.pmf([0, 1], theta[0])))
    with pytest.raises(OverflowError, match="too many"):
        results.simulate(set={"rate": 99})
    copy = pickle.loads(pickle.dumps(results))
    assert copy.derived("rate").se == pytest.approx(results.bse["rate"])
    with pytest.raises(ValueError, match="could not be pickled"):
        copy.simulate()


def test_a_series_is_summarised_path_by_path():
    @advest.series({"rho": advest.between(-1, 1), "sd": advest.positive()}, 1, {"y": 0.0}, burn=50)
    def autoregression(theta, state, z):
        y = theta.rho * state.y + theta.sd * z[:, 0]
        return {"y": y}, {"y": y}

    results = advest.fit(
        advest.simulate(autoregression, {"rho": 0.6, "sd": 1}, 500), autoregression
    )
    found = results.counterfactual(lambda path: (path.y * path.y.shift()).mean(), set={"sd": 2})
    agrees(found, delta(results, lambda theta: 4 * theta[0] / (1 - theta[0] ** 2)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.wald_test("b_edu = 0"), 'did you mean "b_educ"'),
        (lambda r: r.wald_test("a > 0"), 'needs an operator before "> 0"'),
        (lambda r: r.wald_test("a = 0, 2 * a = 1"), "repeats or contradicts"),
        (lambda r: r.derived("(" * 10**5), "less nesting"),
        (lambda r: r.derived(lambda theta: None), "must return a number"),
        (lambda r: r.simulate(set={"town": 1}), "or the covariates (educ, age)"),
        (lambda r: r.simulate(set={"s": 0}), "s must lie strictly between 0 and inf"),
        (lambda r: r.simulate(set={"educ": np.nan}), "educ must not have a missing value"),
        (lambda r: r.simulate(set={"educ": 1e300, "b": 1e300}), "hours is not a finite number"),
        (lambda r: r.simulate(2.5), "n must be a whole number"),
        (lambda r: r.counterfactual(lambda sample: sample.hours), "must summarise the sample"),
        (lambda r: r.counterfactual(lambda s: s.hours.sum() - 9, n=400), "is no plain total"),
        (lambda r: r.marginal_effects(lambda sample: sample.hours.mean()), "a value for each row"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_mistakes(hours, call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call(hours)


def test_different_fits_do_not_mix(hours, clustered):
    with pytest.raises(ValueError, match="different fits"):
        hours.derived("a") - clustered.derived("a")


class Cells(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.texts, self.tags = [], set()
        self.feed(page)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts += text.split()


def test_a_table_is_the_same_in_every_form(hours):
    summary = hours.summary()
    assert Cells(hours._repr_html_()).texts == summary.split()
    row = next(line for line in summary.splitlines() if line.startswith("b_age")).split()
    numbers = [hours.params, hours.bse, hours.tvalues]
    assert list(map(float, row[1:4])) == pytest.approx([x["b_age"] for x in numbers], rel=5e-3)
    assert r"b\_age & $" + "$ & $".join(row[1:]) + r"$ \\" in summary.as_latex()


def test_fits_side_by_side_keep_names_as_text(hours):
    name = r"<b>50% & \x$"
    other = advest.fit(
        FRAME.rename(columns={"wage": name + "\ny"}),
        linear,
        outcome=name + "\ny",
        covariates="educ",
    )
    table = advest.summary_col(
        {name: hours, "OLS": other, "AME": hours.derived(lambda t: {name: t.a})}, stars=True
    )
    rows = {line.split()[0]: line.split()[1:] for line in table.splitlines() if line}
    assert [len(rows[key]) for key in ("b_educ", "b_age")] == [2, 1]
    assert rows["b_educ"][0] == f"{hours.params.b_educ:.4f}***"
    assert rows["Rows"] == ["400", "400"]
    assert re.findall(r"(?m)^\w+", advest.summary_col([other, hours]))[:4] == list(
        hours.params.index
    )
    for each in (table, other.summary()):
        assert "b" not in Cells(each.as_html()).tags
        assert r"\x" not in re.sub(r"(?m)^%.*", "", each.as_latex())
    assert table.as_latex().count(r"\textless{}b\textgreater{}50\% \& \textbackslash{}x\$") == 2
    assert re.match(r"(%.*\n)+\\begin", other.summary().as_latex())
