"""A few replications of misfit.py, and the rules that its cases do not reach."""

import numpy as np
import pytest
from misfit import CASES, Draws, fit, recursion, regression, tally

import advest

WRONG = [case for case in CASES if CASES[case][-1]]


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_model_is_rejected_for_its_real_cause(case):
    tested, _, rejected, named = tally(case, 1)
    assert tested == rejected == named == 1


def test_right_models_are_seldom_rejected():
    counts = [tally(case, 8) for case in CASES if case not in WRONG]
    # Of 80 tests at 5%, more than 10 reject with a chance of 0.002.
    assert sum(each[0] for each in counts) == 80
    assert sum(each[2] for each in counts) <= 10


def test_the_notes_agree_with_the_p_value():
    wrong, right = fit("interaction", 1), fit("regression", 1)
    (clause,) = wrong.details["test"]["differences"]
    assert wrong.notes[-1] == f"Where it fails: {clause}."
    assert f"p = {wrong.details['test']['p_value']:.2g}, " in wrong.notes[-2]
    assert "does not fit" in wrong.notes[-2]
    assert not any("fail" in note or "does not fit" in note for note in right.notes)


def test_the_papers_methods_see_an_omitted_square_too():
    (clause,) = fit("square", 1, method="age").details["test"]["differences"]
    assert "square of v" in clause


def test_rows_sorted_by_a_covariate_do_not_turn_a_square_into_autocorrelation():
    draws = Draws(1, 400)
    data = {"y": draws.t + 2 * draws.t**2 + draws.e, "t": draws.t}
    (clause,) = advest.fit(data, regression, covariates="t").details["test"]["differences"]
    assert "square of t" in clause


def test_a_large_sample_is_checked_on_runs_of_its_rows():
    y = recursion(Draws(1, 20_000).e, 0.15)
    (clause,) = advest.fit(y, "normal").details["test"]["differences"]
    assert "more alike in neighbouring rows" in clause


def test_a_bump_is_named_by_its_range():
    draws = Draws(1, 2000)
    y = np.where(draws.f > 1.3, 0.5 + 0.02 * draws.u, draws.e)
    (clause,) = advest.fit(y, "normal").details["test"]["differences"]
    low, high = (float(clause.split()[i]) for i in (3, 5))
    assert "more often" in clause
    assert 0.3 < low < high < 0.7
