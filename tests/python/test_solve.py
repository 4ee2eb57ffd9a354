"""advest.solve finds roots on arrays of numbers, in a black box, and in a graph."""

import numpy as np
import pytest
from scipy import special
from traced_values import engine_slopes, engine_values, route_of

import advest
from advest import positive, real, solve

PARAMETERS = {"a": real(), "s": positive()}


def test_roots_of_numbers_have_the_shape_of_the_function_and_all_their_digits():
    y = np.exp(np.random.default_rng(1).normal(0, 5, (40, 3)))
    np.testing.assert_allclose(
        solve(lambda x: x * np.exp(x) - y, 0, 50), special.lambertw(y).real, rtol=1e-15
    )
    assert solve(np.cos, 3, 0) == pytest.approx(np.pi / 2, rel=1e-15)
    assert solve(np.sin, [3, 6], [4, 7]) == pytest.approx([np.pi, 2 * np.pi], rel=1e-15)


def test_without_a_change_of_sign_the_root_is_nan_and_it_says_so():
    with pytest.warns(RuntimeWarning, match="same sign at both ends in 1 of 2"):
        roots = solve(lambda x: x - np.array([0.5, 7]), 0, 1)
    np.testing.assert_array_equal(roots, [0.5, np.nan])

    model = advest.model(PARAMETERS, 1)(lambda t, z: solve(lambda x: x - t.a - t.s * z, -1, 1))
    with pytest.raises(ValueError, match=r"same sign at both ends.*test_solve\.py"):
        advest.fit(np.linspace(-0.9, 0.9, 50), model)


def test_a_system_of_equations_is_refused():
    with pytest.raises(ValueError, match="only on the same element"):
        solve(lambda x: 3 * x + x[::-1] - [1, 2], [-5, -5], 5)


def omega(t, z, x):
    """The root of u + exp(u) = y is y less Wright's omega function of y."""
    y = t.a + t.s * z + x
    return solve(lambda u: u + np.exp(u) - y, -50, abs(y))


def test_a_graph_has_the_roots_and_their_slopes():
    route = route_of(omega, PARAMETERS, 2, 1)
    rng = np.random.default_rng(3)
    z, x, theta = rng.normal(size=(200, 2)), rng.normal(size=(200, 1)), np.array([0.4, 2])
    w = special.wrightomega(0.4 + 2 * z + x)
    np.testing.assert_allclose(engine_values(route, theta, z, x), np.log(w), atol=1e-14)
    slopes = np.stack([1 / (1 + w), z / (1 + w)], axis=2)
    np.testing.assert_allclose(engine_slopes(route, theta, z, x), slopes, rtol=1e-13)


def test_a_root_may_depend_on_the_parameters_alone_but_not_on_another_unknown():
    def steady(t, z, x):
        return solve(lambda k: k**3 - t.s, 0, 9) * z + t.a

    def nested(t, z, x):
        return solve(lambda y: solve(lambda k: k**3 - y, -9, 9) - t.a, -99, 99) + t.s * z

    ones = np.ones((3, 1))
    found = engine_values(route_of(steady, PARAMETERS, 1, 1), np.array([1.0, 8]), ones, ones)
    np.testing.assert_allclose(found, 3, rtol=1e-15)
    assert "the unknown of another" in route_of(nested, PARAMETERS, 1, 1).obstacle.reason


@pytest.mark.parametrize("trace", [True, False])
def test_a_fit_is_near_maximum_likelihood(trace):
    model = advest.model(PARAMETERS, 1, trace=trace)(lambda t, z: omega(t, z, 0))
    y = np.random.default_rng(4).normal(1, 2, 500)
    found = advest.fit(np.log(special.wrightomega(y)), model, lambda_=10)
    assert found.converged
    assert found.details["simulator"] == ("traced" if trace else "black-box")
    assert (abs(found.params - [y.mean(), y.std()]) < 0.5 * found.bse).all()
