"""A traced function does all that a header does, and is matched with the data's columns."""

import json
import os
import subprocess
import sys

import conftest
import numpy as np
import pandas as pd
import pytest
from conftest import MODELS, ROOT

import advest
from advest import above, between, positive, real

LINE = {"a": real(), "b": real("covariates"), "s": positive()}
TRUTH = {"a": 1, "b_educ": 0.5, "b_age": -0.25, "s": 2}


@advest.model({"a": real(), "b": positive(), "g": real(), "k": above(-0.5)}, latents=1)
def g_and_k(theta, z):
    a, b, g, k = theta
    return a + b * (1 + 0.8 * np.tanh(g * z / 2)) * z * (1 + z**2) ** k


@advest.model({"intercept": real(), "b": real(7), "s": positive()}, latents=1)
def mroz(theta, z, x):
    regressors = np.column_stack([x[:, :3], x[:, 2] ** 2, x[:, 3:]])
    return {"hours": np.maximum(theta.intercept + regressors @ theta.b + theta.s * z[:, 0], 0)}


@advest.model(
    {"mean": real(), "persistence": between(-1, 1), "sd_effect": positive(), "sd": positive()}, 5
)
def panel(theta, z):
    level, rho = theta.mean + theta.sd_effect * z[:, 4], theta.persistence
    y = np.empty((len(z), 4))
    y[:, 0] = level / (1 - rho) + theta.sd * z[:, 0] / np.sqrt(1 - rho**2)
    for t in range(1, 4):
        y[:, t] = level + rho * y[:, t - 1] + theta.sd * z[:, t]
    return y


@advest.model(LINE, latents=1)
def line(theta, z, x):
    return theta.a + x @ theta.b + theta.s * z[:, 0]


@advest.model({"mean": real(2), "sd": positive()}, latents=2)
def pair(theta, z):
    return {"low": theta.mean[0] + theta.sd * z[:, 0], "high": theta.mean[1] + z[:, 1]}


@pytest.fixture(scope="module")
def frame():
    generator = np.random.default_rng(3)
    people = pd.DataFrame(generator.normal([12, 40], [2, 8], (400, 2)), columns=["educ", "age"])
    noise = generator.normal(size=400)
    return people.assign(wage=1 + 0.5 * people.educ - 0.25 * people.age + 2 * noise)


@pytest.fixture(scope="module")
def fitted(frame):
    return advest.fit(frame, line, outcome="wage", covariates=["educ", "age"])


def assert_near(results, truth):
    assert results.converged
    assert ((results.params - pd.Series(truth)).abs() < 4 * results.bse).all()


def assert_same_fit(found, expected):
    assert found.converged
    assert found.details["simulator"] == "traced"
    np.testing.assert_allclose(found.params, expected.params, rtol=1e-8)
    np.testing.assert_allclose(found.bse, expected.bse, rtol=1e-8)


def test_a_g_and_k_agrees_with_the_built_in_one():
    data = advest.simulate("g-and-k", {"a": 3, "b": 1, "g": 2, "k": 0.5}, n=1000)
    # The built-in model proposes a start of its own, which a function has no way to do.
    start = {"a": 2.5, "b": 1.5, "g": 1, "k": 0.2}
    for options in ({}, {"method": "age"}, {"bootstrap": 10}):
        found, expected = (
            advest.fit(data, m, start=start, **options) for m in (g_and_k, "g-and-k")
        )
        assert_same_fit(found, expected)


def test_a_tobit_agrees_with_its_header():
    names = ["nwifeinc", "educ", "exper", "age", "kids5", "kids618"]
    x = np.random.default_rng(1).integers([0, 8, 0, 30, 0, 0], [60, 18, 30, 60, 3, 5], (750, 6))
    truth = {"intercept": 965, "b": [-9, 80, 130, -2, -54, -890, -16], "s": 1100}
    data = advest.simulate(mroz, truth, covariates=pd.DataFrame(x, columns=names))
    found = advest.fit(data, mroz, covariates=names)
    assert_same_fit(found, advest.fit(data, MODELS / "tobit.hpp"))


def test_an_income_panel_agrees_with_its_header():
    truth = {"mean": 1, "persistence": 0.5, "sd_effect": 0.7, "sd_shock": 1}
    data = advest.simulate(MODELS / "panel.hpp", truth, n=300)
    own = advest.simulate(panel, {**dict(list(truth.items())[:3]), "sd": 1}, n=300)
    np.testing.assert_allclose(own, data, rtol=1e-12, atol=1e-12)
    assert_same_fit(advest.fit(data, panel), advest.fit(data, MODELS / "panel.hpp"))


def test_a_first_fit_needs_no_compiler_and_no_scipy(tmp_path):
    script = (ROOT / "examples/python/tobit.py").read_text()
    script += "import sys; assert 'scipy' not in sys.modules; assert results.converged"
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PATH": str(tmp_path)}, check=True
    )


def test_a_line_is_near_least_squares(frame, fitted):
    design = np.column_stack([np.ones(400), frame.educ, frame.age])
    least_squares = np.linalg.lstsq(design, frame.wage, rcond=None)[0]
    assert list(fitted.params.index) == list(TRUTH)
    assert (abs(fitted.params[:3] - least_squares) < 0.3 * fitted.bse[:3]).all()
    assert fitted.details["trace_stopped"] is None


def test_columns_are_found_as_for_a_header(frame, fitted, tmp_path):
    frame.to_csv(tmp_path / "data.csv")
    array = frame[["wage", "educ", "age"]].to_numpy()
    for data, options in [
        (frame, {"covariates": "educ,age"}),
        (tmp_path / "data.csv", {"outcome": "Wage", "covariates": ["EDUC", "age"]}),
        (array, {}),
        (frame.to_numpy(), {"outcome": -1}),
        (frame.to_numpy(), {"covariates": [0, 1]}),
    ]:
        found = advest.fit(data, line, **options).params
        assert found.tolist() == fitted.params.tolist()
        assert found.index[1] == ("b_x0" if isinstance(data, np.ndarray) else "b_educ")
    swapped = advest.fit(frame, line, covariates=["age", "educ"])
    assert list(swapped.params.index) == ["a", "b_age", "b_educ", "s"]
    assert_near(swapped, TRUTH)


def test_an_array_may_begin_with_several_outcomes(frame):
    @advest.model({"b": real(2)}, latents=2)
    def two(theta, z, x):
        return {"u": theta.b[0] * x[:, 0] + z[:, 0], "v": theta.b[1] * x[:, 0] + z[:, 1]}

    data = advest.simulate(two, {"b": [1, -2]}, covariates=frame[["educ"]])
    assert_near(advest.fit(data.to_numpy(), two), {"b_0": 1, "b_1": -2})


def test_awkward_headings_give_plain_and_distinct_names(frame):
    headings = ["log(income), EUR", "âge", "age", "年齢", "kids", "kids_se"]
    x = pd.DataFrame(np.random.default_rng(2).normal(size=(400, 6)), columns=headings)
    found = advest.fit(x.assign(y=frame.wage), line, outcome="y", covariates=headings)
    expected = ["b_log_income_EUR", "b_age", "b_age_2", "b_3", "b_kids", "b_kids_se_5"]
    assert list(found.params.index[1:-1]) == expected


def test_named_outcomes_are_matched_by_name():
    truth = {"mean_0": -3, "mean_1": 5, "sd": 0.5}
    data = advest.simulate(pair, truth, n=300)
    assert list(data) == ["low", "high"]
    assert_near(advest.fit(data[["high", "low"]], pair), truth)
    assert_near(advest.fit(data, pair, outcome=["high", "low"]), truth)
    renamed = data.rename(columns={"high": "top"})
    assert_near(advest.fit(renamed, pair, outcome=["top", "low"]), truth)
    capitals = data.rename(columns=str.upper)
    assert_near(advest.fit(capitals, pair, outcome=["high", "low"]), truth)
    only_low = advest.fit(capitals, pair, outcome="low", fix={"mean_1": 0})
    assert abs(only_low.params["mean_0"] - data.low.mean()) < 0.3 * only_low.bse["mean_0"]


def test_a_vector_may_be_started_or_fixed_whole(frame):
    found = advest.fit(frame, line, covariates=["educ", "age"], fix={"b": [0.5, -0.25]})
    assert found.params[["b_educ", "b_age"]].tolist() == [0.5, -0.25]
    assert abs(found.params["a"] - 1) < 4 * found.bse["a"] < 0.5
    by_name = pd.Series({"age": -0.25, "educ": 0.5})
    again = advest.fit(frame, line, covariates=["educ", "age"], fix={"b": by_name})
    assert again.params.equals(found.params)
    with pytest.raises(ValueError, match="and none for 'const'"):
        advest.fit(frame, line, covariates=["educ", "age"], start={"b": {"const": 1}})
    with pytest.raises(ValueError, match=r"b needs a value for each of \['b_educ', 'b_age'\]"):
        advest.fit(frame, line, covariates=["educ", "age"], start={"b": [1, 2, 3]})


def test_an_outcome_may_go_unobserved(frame):
    @advest.model({"a": real(), "b": real(), "c": real()}, latents=2)
    def selection(theta, z, x):
        works = theta.c + (x[:, 0] - 12) / 2 + z[:, 0] > 0
        return {"wage": np.where(works, theta.a + theta.b * x[:, 0] + z.sum(axis=1), np.nan)}

    truth = {"a": 1, "b": 0.3, "c": 0.4}
    data = advest.simulate(selection, truth, covariates=frame, columns="educ")
    assert 100 < data.wage.isna().sum() < 200
    assert_near(advest.fit(data, selection, covariates="educ", unobserved="wage"), truth)
    with pytest.raises(ValueError, match=r"NaN for wage in \d+ of 199 rows.*unobserved="):
        advest.fit(data, selection, covariates="educ", drop_missing=True)


def test_a_saved_graph_gives_the_command_the_same_fit(frame, fitted, tmp_path):
    line.save(tmp_path / "line.json", covariates=["educ", "age"], outcome="wage")
    frame.to_csv(tmp_path / "data.csv")
    found = conftest.fit(tmp_path / "data.csv", tmp_path / "line.json")
    assert [found[name]["estimate"] for name in TRUTH] == fitted.params.tolist()
    saved = json.loads((tmp_path / "line.json").read_text())
    assert (saved["format"], saved["version"], saved["outcomes"]) == ("advest-model", 2, ["wage"])
    assert saved["parameters"][-1] == {"name": "s", "lower": 0, "upper": None}


def test_a_saved_graph_knows_its_columns_in_any_order(frame, fitted, tmp_path):
    line.save(path := tmp_path / "line.json", covariates=["educ", "age"])
    renamed = frame.rename(columns={"educ": "school"})
    assert advest.fit(renamed, path, covariates=["AGE", "school"]).params.equals(fitted.params)
    drawn = advest.simulate(path, TRUTH, covariates=frame, columns=["age", "educ"])
    assert drawn.age.equals(frame.age)

    truth = {"mean_0": -3, "mean_1": 5, "sd": 0.5}
    pair.save(path := tmp_path / "pair.json", outcome=["high", "low"])
    assert_near(advest.fit(advest.simulate(pair, truth, 300), path, outcome="low,high"), truth)
    study = {"n": 100, "replications": 2, "estimator": {"model": pair}}
    with pytest.raises(ValueError, match=r'has the order \["high", "low"\]'):
        advest.run(study | {"truth": {"model": path, "parameters": truth}})


def test_a_study_takes_covariates_from_memory(frame, tmp_path):
    def run(covariates, model=line, parameters=TRUTH, out=None, **more):
        truth = {"model": model, "parameters": parameters, "covariates": covariates, **more}
        study = {"n": 100, "replications": 2, "truth": truth, "estimator": {"model": model}}
        return advest.run(study, out).summary["mean"].tolist()

    x = frame[["educ", "age"]]
    x.to_csv(tmp_path / "x.csv")
    line.save(tmp_path / "line.json", x)
    expected = run(tmp_path / "x.csv")
    assert run(x, out=tmp_path / "run") == run(x, out=tmp_path / "run") == expected
    assert run(frame, columns=["educ", "age"]) == expected
    assert run(x.to_numpy(), tmp_path / "line.json") == expected
    numbered = dict(zip(["a", "b_x0", "b_x1", "s"], TRUTH.values(), strict=True))
    assert run(frame.to_numpy(), parameters=numbered, columns=[0, 1]) == expected
    both = run([x, 2 * x])
    assert both[:4] == expected != both[4:]
    with pytest.raises(ValueError, match="overwrite"):
        run(2 * x, out=tmp_path / "run")


def test_a_study_and_its_theory_take_functions(frame, tmp_path):
    @advest.model({"mean": real(), "sd": positive()}, latents=1)
    def normal(theta, z):
        return theta.mean + 2 * theta.sd * z

    study = {
        "n": 200,
        "replications": 20,
        "truth": {"model": "normal", "parameters": {"mean": 1, "sd": 3}},
        "estimator": {"model": ["normal", normal], "features": "quadratic"},
    }
    # This function has the name of a built-in model, but half its standard deviation.
    limits = advest.theory(study)
    assert limits.target.tolist() == pytest.approx([1, 3, 1, 1.5])
    estimates = advest.run(study).replications.sd.to_numpy().reshape(2, -1)
    np.testing.assert_allclose(estimates[0], 2 * estimates[1], rtol=1e-3)

    frame[["educ", "age"]].to_csv(tmp_path / "x.csv")
    truth = {"model": line, "parameters": TRUTH, "covariates": tmp_path / "x.csv"}
    study |= {"truth": truth, "estimator": {"model": line}}
    summary = advest.run(study).summary
    assert summary.parameter.tolist() == list(TRUTH)
    assert (abs(summary["mean"] - list(TRUTH.values())) < 4 * summary.mean_se).all()


def test_a_changed_constant_is_seen_by_the_next_fit(frame):
    @advest.model({"mean": real(), "sd": positive()}, latents=1)
    def shifted(theta, z):
        return shift + theta.mean + theta.sd * z

    shift = 0
    first = advest.fit(frame.wage, shifted).params["mean"]
    shift = 10
    assert advest.fit(frame.wage, shifted).params["mean"] == pytest.approx(first - 10, abs=0.01)
