"""The moments and the figures' points, against NumPy and closed forms."""

import numpy as np
import pytest
from conftest import advest, fit, write_columns
from report_reader import Page

NORMAL = np.random.default_rng(1).normal(3, 2, 800)


def moments(path, model, *options):
    found = fit(path, model, "--moments", *options)
    return found, {each["moment"]: each for each in found["moments"]}


def test_a_normal_samples_moments_have_their_textbook_values_and_errors(tmp_path):
    path, n = write_columns(tmp_path / "d.csv", y=NORMAL), len(NORMAL)
    found, table = moments(path, "normal")
    sd, scores = found["sd"]["estimate"], (NORMAL - NORMAL.mean()) / NORMAL.std()
    expected = {
        "mean of y": (NORMAL.mean(), found["mean"]["estimate"], sd / n**0.5),
        "sd of y": (NORMAL.std(ddof=1), sd, sd / (2 * n) ** 0.5),
        "skewness of y": ((scores**3).mean(), 0, (6 / n) ** 0.5),
    }
    assert list(table) == list(expected)
    text = advest("fit", path, "--model", "normal", "--moments").stdout
    for name, (data, model, se) in expected.items():
        assert table[name]["data"] == pytest.approx(data)
        assert table[name]["model"] == pytest.approx(model, abs=0.2 * se)
        assert table[name]["se"] == pytest.approx(se, rel=0.25)
        assert table[name]["z"] == pytest.approx((data - model) / se, abs=0.4)
        assert f"\n{name} " in text


def test_rows_repeated_within_clusters_leave_the_errors_as_they_were(tmp_path):
    path = write_columns(tmp_path / "d.csv", y=np.tile(NORMAL, 4), id=np.tile(np.arange(800), 4))
    _, table = moments(path, "normal", "--outcome", "y", "--cluster", "id")
    assert table["mean of y"]["se"] == pytest.approx(NORMAL.std() / 800**0.5, rel=0.02)


def test_dots_in_a_quantile_plot_do_not_overlap(tmp_path):
    path = write_columns(tmp_path / "d.csv", y=np.exp(NORMAL / 2))
    found = fit(path, "normal", "--figures", "--report", tmp_path / "report.html")
    (figure,) = found["figures"]
    _, line, dots = figure["plots"][1]["series"]
    x, y = np.array(dots["x"]), np.array(dots["y"])
    assert np.hypot(np.diff(x) / np.ptp(x), np.diff(y) / np.ptp(y)).min() > 0.02
    assert len(line["y"]) > 2 * len(y)
    assert line["y"][-1] == pytest.approx(np.exp(NORMAL.max() / 2))
    page = Page(tmp_path)
    assert page.tables["Moments"][0][0][0] == "mean of y"


def test_figures_need_json(tmp_path):
    path = write_columns(tmp_path / "d.csv", y=NORMAL)
    refusal = advest("fit", path, "--model", "normal", "--figures", status=2).stderr
    assert "needs --json" in refusal
