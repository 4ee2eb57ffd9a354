"""Each mistake in a model's function, or in its declaration, is named."""

import bdb
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from black_boxes import NEAR_THE_EDGE, NORMAL, bracketed

import advest
from advest import between, positive, real

SAMPLE = np.random.default_rng(1).normal(3, 2, 300)
FRAME = {"y": SAMPLE, "income": np.linspace(1e4, 9e4, 300), "age": np.arange(300) % 50}
GENERATOR = np.random.default_rng(2)


def fit(function, latents=1, **options):
    return advest.fit(SAMPLE, advest.model(NORMAL, latents)(function), **options)


def last_line(error):
    return traceback.extract_tb(error.__traceback__)[-1].line


def test_an_exception_at_the_start_reaches_the_user_with_its_traceback():
    def misspelt(theta, z):
        return theta.maen + z

    with pytest.raises(AttributeError, match="with mean = 0, sd = 4") as raised:
        fit(misspelt, start={"sd": 4})
    assert last_line(raised.value) == "return theta.maen + z"


@pytest.mark.parametrize("workers", [0, 2])
def test_so_does_one_that_only_a_large_sample_meets(workers):
    def limited(theta, z):
        if z.max() > 3.2:
            raise LookupError("off the grid")
        return theta.mean + theta.sd * z

    with ThreadPoolExecutor(2) as pool, pytest.raises(LookupError, match="off the grid") as raised:
        fit(limited, executor=pool if workers else None)
    assert last_line(raised.value) == 'raise LookupError("off the grid")'
    with pytest.raises(LookupError, match="off the grid"):
        advest.simulate(advest.model(NORMAL, 1)(limited), {"mean": 1, "sd": 1}, 100_000)


def test_a_probe_that_raises_does_not_end_the_fit():
    found = advest.fit(SAMPLE, bracketed, start=NEAR_THE_EDGE)
    assert found.converged
    assert abs(found.params["mean"] - SAMPLE.mean()) < 0.3 * found.bse["mean"]
    assert "The simulator raised in" in found.notes[-1]
    assert "must have different signs" in found.notes[-1]


def test_a_fit_that_cannot_go_on_raises_the_users_exception():
    # The data's mean lies beyond the bracket.
    with pytest.raises(ValueError, match="must have different signs"):
        advest.fit(SAMPLE + 10, bracketed)


def test_quitting_a_debugger_at_a_probe_ends_the_fit():
    calls = []

    def debugged(theta, z):
        calls.append(theta)
        if len(calls) == 15:
            raise bdb.BdbQuit
        return theta.mean + theta.sd * z

    with pytest.raises(bdb.BdbQuit):
        advest.fit(SAMPLE, advest.model(NORMAL, 1, trace=False)(debugged))
    assert len(calls) == 15


def test_overflow_at_a_probe_is_quiet():
    def explosive(theta, z):
        return np.log(np.exp(300 * theta.mean) + 1) / 300 + theta.sd * z

    with warnings.catch_warnings(action="error"):
        found = advest.fit(SAMPLE - 2, advest.model(NORMAL, 1, trace=False)(explosive))
    assert found.converged
    assert "raised" not in found.summary()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda t, z: t.mean + z + z[:, 0], r"shape \(199, 199\).* write z\[:, 0\]"),
        (lambda t, z: np.array([z[:, 0], z[:, 0]]), r"shape \(2, 199\).*column_stack"),
        (lambda t, z: z[1:, 0], r"shape \(198,\) when it was given 199 rows"),
        (lambda t, z: z.mean(), r"shape \(\) when"),
        (lambda t, z: {"y": np.hstack([z, z])}, r"shape \(199, 2\) for y"),
        (lambda t, z: None, "returned None"),
        (lambda t, z: np.where(z > 0, "yes", "no"), "must return numbers"),
        (lambda t, z: np.sort(t.mean + t.sd * z[:199, 0]), "mixes rows"),
        (lambda t, z: t.mean + t.sd * z[:199] if t.sd > 0 else z, r"shape \(199, 1\) when"),
        (lambda t, z: t.mean + np.random.normal(size=len(z)), "hidden randomness"),
        (lambda t, z: t.mean * GENERATOR.normal() + z, "hidden randomness"),
        (lambda t, z: z[:, 0] + GENERATOR.normal(size=len(z)) > t.mean, "hidden randomness"),
        (lambda t, z: t.mean + z - z.mean(), "mixes rows"),
        (lambda t, z: t.mean + z + 1e-4 * z.mean(), "mixes rows"),
        (lambda t, z: np.cumsum(t.sd * z), "mixes rows.*series=True"),
        (lambda t, z: z + t.mean * np.roll(z, 1), "mixes rows"),
        (lambda t, z: z[:, 0] + np.arange(len(z)), "mixes rows"),
        (lambda t, z: np.random.default_rng(1).normal(t.mean, 1, len(z)), "fixed seed"),
        (lambda t, z: np.log(t.mean + z), r"NaN for .* in \d+ of 199 rows.*in log, at line"),
        (lambda t, z: t.mean + t.sd * np.sqrt(3.1 - z), r"NaN for .* of 20,000 rows.*in sqrt"),
    ],
)
def test_a_mistake_in_the_function_is_named(function, message):
    with pytest.raises(ValueError, match=message):
        fit(function)


def test_hidden_randomness_is_named_beside_a_generator_and_large_covariates():
    with pytest.raises(ValueError, match=r"hidden randomness.*generator that it is given"):
        fit(lambda t, rng, size: rng.normal(t.mean, t.sd, size) + np.random.rand(size), "rng")

    @advest.model({"b": real("covariates")}, latents=1)
    def centred(theta, z, x):
        return (x - x.mean(axis=0)) @ theta.b + z[:, 0] > 0

    with pytest.raises(ValueError, match=r"mixes rows.*Centre or scale covariates beforehand"):
        advest.fit(FRAME, centred, outcome="y", covariates=["income", "age"])


def test_a_graph_that_fails_at_the_estimate_gives_way_to_the_function():
    def two_faced(theta, z):
        extra = 1 if isinstance(z, np.ndarray) and theta.mean > 1.5 else 0
        return theta.mean + extra + theta.sd * z

    found = fit(two_faced)
    assert found.details["simulator"] == "black-box"
    assert abs(found.params["mean"] + 1 - SAMPLE.mean()) < 0.3 * found.bse["mean"]


def test_a_break_at_a_late_row_is_named():
    def broken(theta, z):
        return theta.mean + theta.sd * z[:, 0] + (np.arange(len(z)) >= 250)

    with pytest.raises(ValueError, match=r"mixes rows.*a row's position"):
        fit(broken)


def test_scaling_by_a_maximum_is_named():
    def scaled(theta, z, x):
        return theta.mean * x[:, 0] / x[:, 0].max() + theta.sd * z[:, 0]

    with pytest.raises(ValueError, match="mixes rows"):
        advest.fit(FRAME, advest.model(NORMAL, 1)(scaled), outcome="y", covariates="income")


def test_a_graph_is_checked_on_every_row_of_the_covariates():
    @advest.model({"b": real()}, latents=1)
    def by_digits(theta, z, x):
        return theta.b * np.floor(np.log10(x[:, 0])) + z[:, 0]

    # A graph's log10 is a quotient of logarithms, which falls just short of 3 at 1000.
    sizes = np.linspace(2.5, 9000.5, 1000)
    sizes[7] = 1000
    assert advest.simulate(by_digits, {"b": 100}, covariates=sizes).y[7] == pytest.approx(
        300, abs=5
    )


def test_a_graph_is_checked_on_as_many_draws_as_the_data_have_rows():
    def overflows(theta, z):
        return theta.mean + theta.sd * z + (40 * np.maximum(z, 0)).astype(np.int8) / 100

    model = advest.model(NORMAL, 1)(overflows)
    assert advest.fit(SAMPLE[:150], model).details["simulator"] == "traced"
    many = np.random.default_rng(3).normal(3, 2, 5000)
    assert advest.fit(many, model, lambda_=2).details["simulator"] == "black-box"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda t, state, z: z[:, 0], "must return a pair"),
        (lambda t, state, z: (z, {"g": z}), r"keys \['h'\], not with \['g'\]"),
        (lambda t, state, z: (z, {"h": z + state.h}), r"\(199, 199\) for the state's h"),
        (lambda t, state, z: (z[:, 0] + state.h.mean(), {"h": z}), "mixes rows.*in the state"),
    ],
)
def test_a_mistake_in_a_step_is_named(step, message):
    with pytest.raises(ValueError, match=message):
        advest.fit(SAMPLE, advest.series(NORMAL, 1, {"h": 1})(step))


def plain(theta, z):
    return theta.mean + theta.sd * z


def with_x(theta, z, x):
    return theta.mean + x[:, 0] + theta.sd * z[:, 0]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: advest.fit(SAMPLE, plain), "put @advest.model"),
        (lambda: advest.model({"a": real}, 1)(plain), "parameters must be a dict"),
        (lambda: advest.model({"a b": real()}, 1)(plain), "must be a name in Python"),
        (lambda: advest.model(NORMAL, 0)(plain), "latents must be"),
        (lambda: advest.model(NORMAL, ["gamma"])(plain), "latents must be"),
        (lambda: advest.model(NORMAL, "rng")(plain), r"must take \(theta, rng, size\)"),
        (lambda: advest.model(NORMAL, 1, burn=5), "burn needs series=True"),
        (lambda: advest.series(NORMAL, 1, {"h": 1})(plain), r"must take \(theta, state, z\)"),
        (lambda: advest.series(NORMAL, 1, {"h": np.nan})(with_x), "h must begin at a finite"),
        (lambda: between(1, 0), "no value lies between"),
        (lambda: positive(1.5), "a size is a whole number"),
        (lambda: advest.fit(SAMPLE, "normal", executor=ThreadPoolExecutor()), "executor needs"),
        (lambda: fit(plain, executor=ThreadPoolExecutor), r"write ThreadPoolExecutor\(\)"),
        (lambda: fit(plain, start={"sd": [1, 2]}), "sd must be one number"),
        (lambda: advest.model(NORMAL, 1)(plain).save("/none/plain.txt"), "the ending .json"),
        (
            lambda: advest.model(NORMAL, 1)(with_x).save("/none/m.json", ["u", "u"]),
            "repeats the name u",
        ),
        (lambda: fit(plain, executor=4), "executor must be"),
        (lambda: fit(lambda t, z: z[:, 0], latents=200), "to 128 latents"),
        (lambda: fit(plain, start={"sdd": 1}), "did you mean"),
        (lambda: advest.fit(SAMPLE, advest.model({"n": real()}, 1)(lambda t, z: z)), "rename"),
        (lambda: advest.fit(FRAME, advest.model(NORMAL, 1)(plain), covariates="age"), "as x"),
        (lambda: advest.fit(FRAME, advest.model(NORMAL, 1)(with_x), covariates="ag"), "no column"),
        (
            lambda: advest.fit(FRAME, advest.model({"b": real("covariates")}, 1)(with_x)),
            "takes covariates, but covariates names none",
        ),
    ],
)
def test_a_mistake_in_a_declaration_or_a_call_is_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_an_exception_says_so_if_no_covariates_were_named():
    with pytest.raises(IndexError, match="covariates names none"):
        advest.fit(FRAME, advest.model(NORMAL, 1)(with_x), outcome="y")
