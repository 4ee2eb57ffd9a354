"""A fit's moments() and plot()."""

import pickle
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest

import advest
from advest import between, positive, real

matplotlib.use("agg")
X, E, F = np.random.default_rng(1).normal(size=(3, 600))
WORKERS = pd.DataFrame({"works": 1.0 * (X + E > 0), "$wage^$": np.where(X + E > 0, 2 + F, np.nan)})


def selection(theta, z, x):
    works = theta.b * x[:, 0] + z[:, 0] > 0
    return np.column_stack([works, np.where(works, theta.mean + theta.sd * z[:, 1], np.nan)])


@pytest.fixture(scope="module")
def selected():
    model = advest.model({"b": real(), "mean": real(), "sd": positive()}, latents=2)(selection)
    frame = WORKERS.assign(x=X)
    return advest.fit(frame, model, outcome=list(WORKERS), covariates="x", unobserved="$wage^$")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def test_shares_and_correlations_are_those_of_pandas_and_of_the_model(selected):
    table = selected.moments()
    works = WORKERS["works"]
    assert table["data"]["share of works = 1"] == pytest.approx(works.mean())
    assert table["data"]["share of $wage^$ unobserved"] == pytest.approx(1 - works.mean())
    assert table["data"]["sd of $wage^$"] == pytest.approx(WORKERS["$wage^$"].std())
    assert table["data"]["correlation of works and x"] == pytest.approx(np.corrcoef(works, X)[0, 1])
    assert table["model"]["mean of $wage^$"] == pytest.approx(selected.params["mean"], abs=0.01)
    # Given a standard normal x, Phi(x) is uniform, so a row's variance is 1/6 on average.
    assert table["se"]["share of works = 1"] == pytest.approx((6 * 600) ** -0.5, rel=0.15)


def test_each_outcome_gets_the_plots_that_suit_it_and_names_stay_text(selected):
    figure = selected.plot("distribution")
    figure.canvas.draw()
    bars, unobserved, histogram, quantiles = figure.axes
    assert [bar.get_height() for bar in bars.patches] == pytest.approx(
        WORKERS["works"].value_counts(normalize=True).sort_index()
    )
    assert [each.get_text() for each in unobserved.get_xticklabels()] == ["unobserved", "other"]
    assert sum(bar.get_height() * bar.get_width() for bar in histogram.patches) == pytest.approx(1)
    assert quantiles.get_xlabel() == "quantile of the fitted model"
    assert [axes.get_xlabel() for axes in selected.plot("residuals").axes] == [
        "fitted mean",
        "x",
    ] * 2
    with pytest.raises(ValueError, match="it has 'distribution', 'residuals'"):
        selected.plot("autocorrelation")


def test_a_black_box_series_has_the_autocorrelations_of_its_formula():
    @advest.series({"rho": between(-1, 1)}, latents=1, state={"y": 0.0}, burn=20, trace=False)
    def ar1(theta, state, z):
        y = theta.rho * state.y + z[:, 0]
        return y, {"y": y}

    y = advest.simulate(ar1, {"rho": 0.6}, 400)
    results = advest.fit(y, ar1, lambda_=16)
    table, rho, name = results.moments(), results.params["rho"], y.columns[0]
    for lag in (1, 2):
        row = table.loc[f"autocorrelation of {name} at lag {lag}"]
        assert row["data"] == pytest.approx(y[name].autocorr(lag))
        assert row["model"] == pytest.approx(rho**lag, abs=0.03)
    bartlett = ((1 - rho**2) / 400) ** 0.5
    assert table["se"][f"autocorrelation of {name} at lag 1"] == pytest.approx(bartlett, rel=0.3)
    assert [axes.get_xlabel() for axes in results.plot("autocorrelation").axes] == ["lag", "lag"]


def test_moments_and_bars_carry_the_weights():
    weights = np.where(F > 0, 4.0, 1.0)
    y = 1.0 * (F + E > 0)
    coin = advest.model({"cut": real()}, latents=1)(lambda theta, z: z > theta.cut)
    results = advest.fit({"y": y, "w": weights}, coin, outcome="y", weights="w")
    row, mean = results.moments().loc["mean of y"], np.average(y, weights=weights)
    assert row["data"] == pytest.approx(mean)
    assert row["se"] == pytest.approx(
        np.linalg.norm(weights * (y - mean)) / weights.sum(), rel=0.02
    )
    assert results.plot().axes[0].patches[1].get_height() == pytest.approx(mean)


def test_repeated_rows_and_gaps_are_no_fault_of_the_model():
    values, counts = np.unique(np.round(E, 1), return_counts=True)
    order = np.random.default_rng(1).permutation(len(values))
    table = {"y": values[order], "count": counts[order]}
    repeated = advest.fit(table, "normal", outcome="y", frequencies="count")
    pair = advest.model({"mean": real(2)}, latents=2)(lambda theta, z: theta.mean + z)
    gaps = advest.fit({"a": E, "b": np.where(X > 0.5, np.nan, F)}, pair, outcome=["a", "b"])
    assert repeated.details["test"]["residual_p_value"] > 0.001
    assert gaps.details["test"]["residual_p_value"] > 0.001
    assert not any("unobserved" in name for name in gaps.moments().index)


def test_pickled_results_have_the_same_moments():
    results = advest.fit({"y": E, "id": np.arange(600) % 50}, "normal", outcome="y", cluster="id")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(results)).moments(), results.moments())


def test_without_matplotlib_plot_says_what_to_install(selected, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        selected.plot()
