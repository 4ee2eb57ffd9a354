"""Sampling weights, frequencies and gaps, as the command reads them."""

import math
import random
import statistics

import pytest
from conftest import MODELS, advest, fit, read_csv, write_columns


@pytest.fixture
def survey(tmp_path):
    """Standard normal values, of which only one in four below 0 was sampled."""
    draws = random.Random(1)
    values = [draws.gauss(0, 1) for _ in range(3000)]
    y = [value for value in values if value > 0 or draws.random() < 0.25]
    weights = [1 if value > 0 else 4 for value in y]
    ids = [draws.randrange(200) for _ in y]
    return write_columns(tmp_path / "survey.csv", y=y, w=weights, id=ids), y, weights


@pytest.mark.parametrize(
    "options",
    [(), ("--cluster", "id"), ("--bootstrap", 200), ("--bootstrap", 200, "--cluster", "id")],
)
def test_a_weighted_mean_and_its_error_are_the_textbook_ones(survey, options):
    path, y, weights = survey
    mean = statistics.fmean(y, weights)
    error = math.hypot(*(w * (value - mean) for value, w in zip(y, weights, strict=True)))
    error /= sum(weights)
    found = fit(path, "normal", "--outcome", "y", "--weights", "w", *options)
    assert found["mean"]["estimate"] == pytest.approx(mean, abs=0.5 * error)
    assert found["mean"]["se"] == pytest.approx(error, rel=0.2)
    assert found["test"] is None


@pytest.mark.parametrize("method", ["adapted", "age"])
def test_frequencies_are_repeated_rows(tmp_path, method):
    draws = random.Random(2)
    y = [draws.gauss(3, 2) for _ in range(150)]
    counts = [draws.randrange(4) for _ in y]
    repeated = [value for value, count in zip(y, counts, strict=True) for _ in range(count)]
    table = write_columns(tmp_path / "table.csv", count=counts, y=y)
    found = fit(table, "normal", "--frequencies", "count", "--method", method)
    expected = fit(write_columns(tmp_path / "rows.csv", y=repeated), "normal", "--method", method)
    assert (found["n"], found["parameters"]) == (len(repeated), expected["parameters"])


def test_the_values_of_a_frequency_table_are_no_total(tmp_path):
    table = write_columns(tmp_path / "table.csv", y=[0, 1, 2, 3], count=[20, 45, 40, 15])
    assert fit(table, "normal", "--frequencies", "count")["n"] == 120


@pytest.mark.parametrize(
    ("option", "cell", "message"),
    [
        ("--weights", -1, 'line 8, column "w" is -1, but a weight cannot be negative'),
        ("--weights", "NA", 'line 8, column "w" has a missing value'),
        ("--frequencies", -1, "a frequency cannot be negative"),
        (
            "--frequencies",
            1.5,
            "a frequency is a whole number; for sampling weights, use --weights",
        ),
        ("--frequencies", 1e12, "over 10,000,000 rows, counting their frequencies"),
    ],
)
def test_a_bad_weight_is_refused_with_its_row(tmp_path, option, cell, message):
    weights = [1] * 6 + [cell] + [1] * 23
    path = write_columns(tmp_path / "data.csv", y=[math.sin(i) for i in range(30)], w=weights)
    assert message in advest("fit", path, "--model", "normal", option, "w", status=2).stderr


def test_frequencies_past_the_budget_are_refused_before_they_are_repeated(tmp_path):
    path = write_columns(tmp_path / "table.csv", y=[1.5, 2.5, 7], count=[3_000_000] * 3)
    options = ("--model", "normal", "--frequencies", "count", "--memory", "64MiB")
    assert "counting their frequencies" in advest("fit", path, *options, status=2).stderr


def test_the_papers_methods_refuse_weights(survey):
    options = ("--model", "normal", "--outcome", "y", "--weights", "w", "--method", "age")
    assert (
        "--weights: needs --method adapted" in advest("fit", survey[0], *options, status=2).stderr
    )


def test_an_unbalanced_panel_keeps_its_rows(tmp_path):
    truth = {"mean": 1, "persistence": 0.5, "sd_effect": 0.7, "sd_shock": 1}
    values = ",".join(f"{name}={value}" for name, value in truth.items())
    model = MODELS / "panel.hpp"
    whole = advest("simulate", "--model", model, "--parameters", values, "--n", 1200).stdout
    path = tmp_path / "panel.csv"
    path.write_text(whole)
    rows = read_csv(path)
    for i, row in enumerate(rows):
        if i % 5 < 4:
            row[f"y{1 + i % 5}"] = ""
    write_columns(path, **{name: [row[name] for row in rows] for name in rows[0]})
    found, complete = fit(path, model), fit(path, model, "--drop-missing")
    assert (found["n"], complete["n"]) == (1200, 240)
    assert any("gaps in y1, y2, y3, y4" in note for note in found["notes"])
    for name, value in truth.items():
        assert found[name]["estimate"] == pytest.approx(value, abs=3.5 * found[name]["se"])
        assert found[name]["se"] < 0.75 * complete[name]["se"]
