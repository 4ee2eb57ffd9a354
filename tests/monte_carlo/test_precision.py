"""A few replications of some of precision.cpp's problems, with bounds that suit so few."""

import subprocess

import pytest
from conftest import BUILD


def measure(problem, replications):
    command = [BUILD / "tests/precision", str(replications), problem]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 1), result.stderr
    heading, _, row = (line.split("|")[1:-1] for line in result.stdout.splitlines())
    return {key.strip(): value.strip() for key, value in zip(heading, row, strict=True)}


@pytest.mark.parametrize(
    "problem",
    ["power law", "year squared", "known weights", "mixture", "probit", "heckman", "roy"],
)
def test_a_right_model_is_fitted_about_as_well_as_by_maximum_likelihood(problem):
    found = measure(problem, 24)
    assert found["Failed, silent"] == "0, 0"
    assert float(found["Worst sd / MLE's"]) < 1.35
    assert float(found["Coverage %: mean, least"].split(",")[0]) > 85


@pytest.mark.parametrize("problem", ["short ar1", "boxed weibull", "boxed probit", "rng probit"])
def test_so_is_a_series_or_a_black_box_in_few_calls(problem):
    found = measure(problem, 60)  # These problems take two fifths of that.
    assert found["Failed, silent"] == "0, 0"
    assert float(found["Worst sd / MLE's"]) < 1.35
    assert float(found["Coverage %: mean, least"].split(",")[0]) > 85
    assert int(found["Calls: median, most"].split(",")[0]) <= 200


def test_intervals_cover_for_a_wrong_model():
    found = measure("normal, log-normal data", 150)
    assert float(found["Coverage %: mean, least"].split(",")[1]) > 90
    assert float(found["Rejected %"]) > 95
