"""A study follows functions of the parameters, from a file and from Python."""

import numpy as np
import pandas as pd
import pytest
import tomllib
from conftest import advest as command
from conftest import study

import advest

MODELS = 'model = ["normal", "normal-scale"]\nmethod = "mle"'


def test_a_ratio_has_the_sandwich_error_and_its_folder_opens(run, tmp_path):
    text = study("n = 200\nreplications = 30\nnll_points = 10", MODELS, mean=3, sd=2)
    text += '[derived]\nratio = "mean / sd"\nsquare = "sd^2"\n'
    assert "ratio" in run(text).stdout
    fits = pd.read_csv(tmp_path / "out/replications.csv")
    assert fits.square.to_numpy() == pytest.approx(fits.sd**2)
    assert fits.square_se.to_numpy() == pytest.approx(2 * fits.sd * fits.sd_se)
    assert fits.ratio.isna().equals(fits.model == "normal-scale")
    x = advest.simulate("normal", {"mean": 3, "sd": 2}, 200).x
    z, ratio = (x - x.mean()) / x.std(ddof=0), x.mean() / x.std(ddof=0)
    influences = z - ratio * (z**2 - 1) / 2
    assert fits.ratio_se[0] == pytest.approx(influences.std(ddof=0) / np.sqrt(200), rel=1e-3)
    summary = pd.read_csv(tmp_path / "out/summary.csv").groupby("parameter").target
    assert list(summary.get_group("square")) == pytest.approx([4, 13])
    run(text, "--replications", 40)
    command("report", tmp_path / "out")
    assert "derived.square" in run(text.replace("^2", "^3"), status=2).stderr


def test_a_function_is_what_a_fit_derives(tmp_path):
    def ratio(theta):
        return theta.a / theta.b

    truth = {"model": "g-and-k", "parameters": {"a": 3, "b": 1, "g": 1, "k": 0.2}}
    given = {"n": 300, "replications": 2, "truth": truth, "estimator": {"model": "g-and-k"}}
    first = advest.run(given | {"derived": {"ratio": ratio}}, tmp_path).replications.iloc[0]
    expected = advest.fit(advest.simulate(**truth, n=300), "g-and-k").derived(ratio)
    found = first[["ratio", "ratio_se", "ratio_lower", "ratio_upper"]]
    assert list(found) == pytest.approx([expected.estimate, expected.se, *expected.conf_int()])
    command("report", tmp_path)
    again = command("run", tmp_path / "study.toml", "--dry-run", status=2)
    assert "only the program that has this function" in again.stderr
    with pytest.raises(ValueError, match=r"derived\.ratio"):
        advest.run(given | {"derived": {"ratio": lambda theta: theta.b / theta.a}}, tmp_path)
    with pytest.raises(AttributeError, match="no parameter c"):
        advest.run(given | {"derived": {"ratio": lambda theta: theta.c}})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('r = "maen / sd"', 'derived.r: unknown parameter; .* did you mean "mean"'),
        ('r = "mean /"', "needs a number or a parameter at its end"),
        ("r = 2", "must be an expression in quotes"),
        ('sd_se = "sd"', "the results have the column sd_se"),
        ('"=r" = "sd"', "only letters, digits and _"),
    ],
)
def test_mistakes(line, message):
    with pytest.raises(ValueError, match=message):
        advest.run(tomllib.loads(f"{study()}[derived]\n{line}"))
