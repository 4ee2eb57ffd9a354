"""The Python package gives what the command line does."""

import _thread
import inspect
import re
import subprocess
import sys
import threading
from decimal import Decimal

import conftest
import numpy as np
import pandas as pd
import pytest
import tomllib
from conftest import MODELS, results, study

import advest


@pytest.fixture(scope="module")
def frame():
    incomes = pd.DataFrame({"income": np.exp(np.random.default_rng(1).normal(6.8, 0.45, 400))})
    drawn = advest.simulate(
        MODELS / "engel.hpp", {"a": 0.5, "b": 0.85, "s": 0.15}, covariates=incomes
    )
    return drawn.assign(town=[f"t{i % 25}" for i in range(400)])


@pytest.mark.parametrize("extra", [{}, {"cluster": "town"}, {"bootstrap": 50}], ids=str)
def test_a_fit_is_the_command_lines(frame, tmp_path, extra):
    frame.to_csv(tmp_path / "data.csv")
    options = [f"--{key}={value}" for key, value in extra.items()]
    expected = conftest.fit(
        tmp_path / "data.csv", MODELS / "engel.hpp", "--seed", 7, "--lambda", 5, *options
    )
    found = advest.fit(frame, model=MODELS / "engel.hpp", seed=7, lambda_=5, **extra)
    assert found.converged
    for name in "abs":
        theirs = [expected[name][key] for key in ("estimate", "se", "lower", "upper")]
        assert [found.params[name], found.bse[name], *found.conf_int().loc[name]] == theirs
    assert found.cov_params().to_numpy().tolist() == expected["covariance"]
    assert str(found.summary()).splitlines()[1:] == expected["table"].splitlines()[1:]
    assert (found.conf_int(0.5)[1] < found.conf_int()[1]).all()


def test_arrays_series_and_files_are_the_same_data(frame, tmp_path):
    x = frame["foodexp"]
    x.to_csv(tmp_path / "x.csv", index=False)
    fits = [
        advest.fit(data, "gev", start={"shape": np.float64(0.1)})
        for data in (x, x.to_numpy(), list(x), tmp_path / "x.csv")
    ]
    assert all(each.params.equals(fits[0].params) for each in fits)
    both = frame[["income", "foodexp"]].to_numpy()
    found = advest.fit(both, MODELS / "engel.hpp", outcome=1, covariates=[0])
    assert found.params.equals(advest.fit(frame, MODELS / "engel.hpp").params)
    assert found.params.equals(advest.fit(both[:, ::-1], MODELS / "engel.hpp").params)


@pytest.mark.parametrize("kind", ["int64", "uint64", "Int64", "object", "category"])
def test_large_integer_labels_stay_apart(frame, kind):
    small = pd.DataFrame({"x": np.log(frame["foodexp"]), "firm": np.arange(400) % 25})
    large = small.assign(firm=(small["firm"] + 2**60).astype(kind))
    expected = advest.fit(small, "normal", cluster="firm")
    found = advest.fit(large, "normal", cluster="firm")
    assert found.details["degrees_of_freedom"] == 24
    assert found.bse.equals(expected.bse)
    with pytest.raises(ValueError, match="cannot tell labels so large apart"):
        advest.fit(large.astype(float), "normal", cluster="firm")


def test_a_negative_position_counts_from_an_arrays_end(frame):
    three = np.log(frame[["income", "income", "foodexp"]].to_numpy())
    expected = advest.fit(three[:, 2], "normal").params
    assert advest.fit(three, "normal", outcome=-1).params.equals(expected)
    with pytest.raises(ValueError, match='no column "-4"'):
        advest.fit(three, "normal", outcome=-4)
    with pytest.raises(ValueError, match='no column "-1"'):
        advest.fit(pd.DataFrame(three, columns=[1, 2, 3]), "normal", outcome=-1)


@pytest.mark.parametrize("kind", [float, Decimal, repr])
def test_objects_are_read_as_the_numbers_that_they_are(frame, kind):
    x = np.log(frame["foodexp"]).tolist()
    objects = [None, *map(kind, x), pd.NA]
    found = advest.fit(objects, "normal", drop_missing=True)
    assert found.params.equals(advest.fit(np.array(x), "normal").params)
    assert found.details["dropped"] == 2
    beside_id = pd.DataFrame({"id": range(402), "x": pd.Series(objects, dtype=object)})
    with pytest.raises(ValueError, match="say with outcome"):
        advest.fit(beside_id, "normal", drop_missing=True)


@pytest.mark.parametrize("value", [np.inf, "(1.5)", "1,234.5", "refused"])
def test_only_a_missing_value_is_dropped(frame, value):
    with pytest.raises(ValueError, match=r"row 400 \(from 0\)"):
        advest.fit([*frame["foodexp"], value], "normal", drop_missing=True)


def test_a_frames_rows_of_totals_are_refused(frame):
    x = np.log(frame["foodexp"])
    labelled = pd.DataFrame({"name": [*frame["town"], "Mean"], "x": [*x, x.mean().round(1)]})
    with pytest.raises(ValueError, match=r'row 400 \(from 0\) is labelled "Mean"'):
        advest.fit(labelled, "normal")
    assert advest.fit(labelled, "normal", keep_totals=True).details["n"] == 401
    with pytest.raises(ValueError, match=r'row 400 \(from 0\), column "x" is the total'):
        advest.fit(pd.DataFrame({"x": [*x, x.sum()]}), "normal")


def test_a_name_may_have_a_comma(frame):
    renamed = np.log(frame[["income", "foodexp"]]).rename(columns={"income": "Income, EUR"})
    expected = advest.fit(renamed["Income, EUR"], "normal").params
    for name in ("Income, EUR", ["Income, EUR"]):
        assert advest.fit(renamed, "normal", outcome=name).params.equals(expected)


@pytest.mark.parametrize(
    ("keywords", "flags"), [({"dry_run": True}, ["--dry-run"]), ({"only": 1}, ["--only", 1])]
)
def test_a_dry_run_and_a_replay_give_the_commands_text(run, tmp_path, keywords, flags):
    printed = run(study("replications = 5\nn = 50"), *flags).stdout
    found = advest.run(tmp_path / "mine.toml", backend="cpu", **keywords)
    assert found.text == printed != ""
    assert found.summary.empty


def test_a_study_is_the_command_lines(run, tmp_path):
    text = study("replications = 20\nn = [50, 60]")
    run(text)
    given = tomllib.loads(text) | {"n": np.array([50, 60])}
    found = advest.run(given, tmp_path / "python", backend="cpu")
    assert results(tmp_path / "python") == results(tmp_path / "out")
    assert found.replications.equals(advest.run(tmp_path / "mine.toml", backend="cpu").replications)
    assert found.summary["mean"][0] == pytest.approx(
        found.replications["mean"][:20].mean(), rel=1e-14
    )
    assert list(advest.theory(given)["n_variance"][:2]) == pytest.approx([1.1, 0.55])


def test_bad_input_raises_value_error(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv")
    message = conftest.advest("fit", tmp_path / "data.csv", "--model", "nromal", status=2).stderr
    with pytest.raises(ValueError, match="did you mean") as raised:
        advest.fit(frame, "nromal")
    assert f"advest: --{raised.value}\n" == message
    with pytest.raises(ValueError, match=r'row 3 .*"foodexp" has a missing value'):
        advest.fit(frame["foodexp"].mask(frame.index == 3), "normal")
    with pytest.raises(ValueError, match='"t0", which is not a number'):
        advest.fit(frame, "normal", outcome="town")
    with pytest.raises(ValueError, match='did you mean "lambda"'):
        advest.run({"lamda": 1})
    with pytest.warns(advest.ConvergenceWarning, match="unfinished"):
        assert (
            advest.fit(frame["foodexp"], "normal", solver="descent", steps=1, start={"mean": 0})
            .bse.isna()
            .all()
        )


@pytest.mark.parametrize("function", [advest.fit, advest.simulate, advest.run, advest.theory])
def test_the_keywords_are_the_commands_flags(function):
    text = conftest.advest(function.__name__, "--help").stdout
    flags = set(re.findall(r"^ +--([\w-]+)", text, flags=re.MULTILINE))
    keywords = {
        name.rstrip("_").replace("_", "-") for name in inspect.signature(function).parameters
    }
    only_in_python = {"data", "formula", "study", "progress", "executor"}
    assert flags - {"help", "json", "moments", "figures"} == keywords - only_in_python


def test_the_defaults_in_the_signature_are_the_real_ones(frame):
    bound = inspect.signature(advest.fit).bind(frame["foodexp"], "gev")
    bound.apply_defaults()
    assert (bound.kwargs["seed"], bound.kwargs["method"], bound.kwargs["path"]) == (
        1,
        "auto",
        "auto",
    )
    assert advest.fit(*bound.args, **bound.kwargs).details == advest.fit(*bound.args).details
    assert "seed: Seed of the latents and the bootstrap (default: 1)" in advest.fit.__doc__


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lambda_": 0}, "lambda_: must be a finite number above 0"),
        ({"lambda_": 1e9}, "lambda_: m = lambda * n must be at most"),
        ({"lamda": 5}, "did you mean lambda_?"),
        ({"steps": 2.5}, "steps: must be a whole number"),
        ({"block": 5}, "block: needs bootstrap"),
        ({"layers": [4]}, 'layers: needs features="mlp"'),
        ({"start": {"sd": -1}}, "start: sd must lie strictly between 0 and inf"),
        ({"memory": 1}, 'memory: too small for this fit; memory="'),
        ({"outcome": "gaps"}, "drop_missing=True leaves out such rows"),
        ({"outcome": None}, "say with outcome which column"),
    ],
    ids=str,
)
def test_a_mistake_is_named_by_its_keyword(frame, options, message):
    data = frame.assign(gaps=frame["foodexp"].mask(frame.index == 3))
    with pytest.raises(ValueError, match=re.escape(message)) as raised:
        advest.fit(data, "normal", **({"outcome": "foodexp"} | options))
    assert "--" not in str(raised.value)


def test_latents_may_be_an_array(frame):
    """With G = mean + z and the features (1, x), the root is the difference of the two means."""
    x, z = np.log(frame["foodexp"]), np.random.default_rng(2).normal(size=900)
    found = advest.fit(x, "normal-mean", features="linear", latents=z)
    assert found.params["mean"] == pytest.approx(x.mean() - z.mean(), abs=1e-8)


def test_frames_hold_what_the_files_do(tmp_path):
    estimator = 'model = ["normal", "normal-scale"]\nmethod = ["age", "mle"]'
    given = tomllib.loads(study("replications = 5\nn = 50\nlambda = [1.5, 2]", estimator))
    found = advest.run(given, tmp_path, backend="cpu")
    for name in ("summary", "replications"):
        expected = pd.read_csv(tmp_path / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(found, name), expected, check_exact=True)


def test_ctrl_c_stops_a_fit_of_hours_and_progress_is_shown(capsys):
    """The timer's thread can only run because the GIL is released."""
    endless = tomllib.loads(
        study("n = 1000\nlambda = 1e6", 'model = "normal"\nsolver = "descent"\nsteps = 1e6')
    )
    for given in (endless, tomllib.loads(study("n = 1000\nreplications = 1e9"))):
        threading.Timer(1, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            advest.run(given, progress=True, backend="cpu", memory="32MiB")
    assert "left" in capsys.readouterr().err


def test_importing_it_needs_no_torch_and_leaves_the_environment_alone():
    script = "import sys, subprocess; sys.modules['torch'] = None; import advest;"
    script += "assert not {'numpy', 'pandas', 'formulaic'} & sys.modules.keys();"
    script += "subprocess.run(['env'])"
    assert (
        subprocess.check_output([sys.executable, "-c", script], env={"LC_ALL": "C"})
        == b"LC_ALL=C\n"
    )
