"""A formula, or a column that is given apart, is the same as columns that are made by hand."""

import re

import numpy as np
import pandas as pd
import pytest
from after_a_fit import linear, people
from conftest import MODELS

import advest

FRAME = people(200, 1)


def same_fit(a, b):
    return np.array_equal(a.params, b.params) and np.array_equal(a.bse, b.bse)


def test_terms_become_covariates_with_plain_names():
    def halved(x):
        return x / 2

    found = advest.fit(FRAME, linear, formula="wage ~ I(age**2) + C(region) + halved(educ)")
    names = ["a", "b_age_2", "b_region_north", "b_region_west", "b_halved_educ", "s"]
    assert list(found.params.index) == names
    # Ages are bytes, whose squares would wrap round.
    columns = [FRAME.wage, FRAME.age**2.0, FRAME.region == "north", FRAME.region == "west"]
    assert same_fit(found, advest.fit(np.column_stack([*columns, FRAME.educ / 2]), linear))


def test_headings_are_plain_and_a_change_keeps_what_the_data_settled():
    frame = FRAME.rename(columns={"educ": "years, full"}).assign(kids=FRAME.town % 3)
    formula = "np.exp(wage / 9) ~ center(age) + C(kids, contr.treatment(1)):`years, full`"
    fitted = advest.fit(frame, linear, formula=formula).fitted
    assert fitted.outcomes == ["exp(wage / 9)"]
    assert fitted.covariates == ["center(age)", *(f"kids[{k}]:years, full" for k in range(3))]
    older = fitted.covariates_from(fitted.variables.assign(age=100.0))
    assert older[:, 0] == pytest.approx(100 - FRAME.age.mean())


def test_a_dropped_row_leaves_no_category_and_no_mark_on_a_mean():
    frame = FRAME.astype({"age": float})
    frame.loc[frame.index[3], ["region", "wage"]] = "south", np.nan
    frame.loc[frame.index[5], "region"] = None
    frame.loc[frame.index[8], "age"] = -99
    options = {"formula": "I(np.where(wage > -9, wage, -9)) ~ center(age) + region"}
    with pytest.raises(ValueError, match=r'row 5 \(from 0\), column "region" has a missing'):
        advest.fit(frame, linear, **options)
    found = advest.fit(frame, linear, drop_missing=True, missing=[-99], **options)
    whole = FRAME.drop(FRAME.index[[3, 5, 8]])
    assert found.details["dropped"] == 3
    assert same_fit(found, advest.fit(whole, linear, **options))
    assert found.simulate().index.equals(whole.index)


def test_several_outcomes_of_which_one_may_be_unobserved():
    parameters = {name: advest.real() for name in ("c", "a", "b")} | {"s": advest.positive()}

    @advest.model(parameters, 2)
    def selection(theta, z, x):
        works = theta.c + z[:, 0] > 0
        return works, np.where(works, theta.a + theta.b * x[:, 0] + theta.s * z[:, 1], np.nan)

    frame = FRAME.assign(works=FRAME.town > 5, pay=np.exp(FRAME.wage).where(FRAME.town > 5))
    found = advest.fit(frame, selection, formula="works + np.log(pay) ~ educ", unobserved="pay")
    by_hand = frame.assign(pay=np.log(frame.pay))
    columns = {"outcome": ["works", "pay"], "covariates": "educ", "unobserved": "pay"}
    assert same_fit(found, advest.fit(by_hand, selection, **columns))
    sample = found.simulate()
    assert sample["log(pay)"].notna().equals(sample.works == 1)


def test_a_gap_in_one_outcome_keeps_its_row_and_is_simulated():
    @advest.model({"a": advest.real(), "b": advest.real(), "s": advest.positive()}, 2)
    def panel(theta, z, x):
        return theta.a + theta.b * x + theta.s * z

    later = people(200, 5).eval("wage - educ / 2").to_numpy() + FRAME.educ / 2
    frame = FRAME.assign(later=later.where(FRAME.town > 5))
    found = advest.fit(frame, panel, formula="wage + later ~ educ")
    assert same_fit(found, advest.fit(frame, panel, outcome="wage,later", covariates="educ"))
    assert found.simulate().dropna().index.equals(FRAME.index)


def test_a_formula_serves_a_file_and_a_model_that_is_not_in_python(tmp_path):
    frame = pd.DataFrame({"food": np.exp(FRAME.wage), "thousands": FRAME.age / 8})
    frame.to_csv(tmp_path / "data.csv")
    found = advest.fit(tmp_path / "data.csv", MODELS / "engel.hpp", formula="food ~ I(thousands*8)")
    assert same_fit(found, advest.fit(np.c_[frame.food, FRAME.age], MODELS / "engel.hpp"))
    logs = advest.fit(frame, "normal", formula="np.log(food) ~ 1")
    assert same_fit(logs, advest.fit(np.log(frame.food), "normal"))


def test_clusters_and_weights_may_be_given_apart():
    options = {"outcome": "wage", "covariates": "educ"}
    expected = advest.fit(FRAME, linear, cluster="town", **options)
    shuffled = FRAME.town.sort_index().rename("wage")
    for town in (FRAME.town, shuffled, [f"t{each}" for each in FRAME.town]):
        assert same_fit(advest.fit(FRAME, linear, cluster=town, **options), expected)
    array = FRAME[["educ", "wage"]].to_numpy()
    assert same_fit(advest.fit(array, linear, outcome=-1, cluster=FRAME.town), expected)
    array = np.c_[np.exp(FRAME.wage), FRAME.age]
    named = {"foodexp": array[:, 0], "income": array[:, 1], "town": FRAME.town, "w": FRAME.age % 3}
    found = advest.fit(array, MODELS / "engel.hpp", cluster=FRAME.town, weights=FRAME.age % 3)
    assert same_fit(found, advest.fit(named, MODELS / "engel.hpp", cluster="town", weights="w"))
    rest = FRAME[["town", "wage", "educ"]]
    assert same_fit(advest.fit(rest, linear, formula="wage ~ .", cluster="town"), expected)
    assert list(rest) == ["town", "wage", "educ"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "wage ~ edu"}, "`edu` is not present"),
        ({"formula": "wage ~ educ +"}, "formula: Operator `+`"),
        ({"formula": "educ + age"}, 'write it as "outcomes ~ covariates"'),
        ({"formula": "wage ~ educ | age"}, 'write it as "outcomes ~ covariates"'),
        ({"formula": "region ~ educ"}, "the outcome region is a category"),
        ({"formula": "wage ~ wage + educ"}, "wage is an outcome"),
        ({"formula": "wage ~ C(educ)"}, "educ is taken as a category, but it has 200 values"),
        ({"formula": "wage ~ np.log(educ)"}, '"log(educ)" has a missing value'),
        ({"formula": "wage ~ educ", "outcome": "wage"}, "outcome: the formula names the columns"),
        ({"formula": "wage ~ educ", "cluster": [1, 2]}, "cluster: needs one value for each of"),
        ({"formula": "wage ~ educ", "weights": 7 - np.arange(200)}, "row 8 (from 0), column"),
        ({"formula": "wage ~ educ", "weights": [1, None] * 100}, "row 1 (from 0), column"),
        ({"cluster": pd.Series(range(200))}, "cluster: the series does not have the data's index"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_mistakes(options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        advest.fit(FRAME, linear, **options)
