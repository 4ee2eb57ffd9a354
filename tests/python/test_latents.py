"""Latents of other families, by name, by a quantile, or from a generator's methods."""

import numpy as np
import pytest
from scipy import special, stats
from traced_values import engine_values, route_of

import advest
from advest import positive, real

LOCATION = {"loc": real(), "scale": positive()}


@pytest.mark.parametrize("quantile", [special.gammaincinv, special.stdtrit])
def test_a_quantile_is_scipys_for_any_shape_and_far_into_the_tails(quantile):
    route = route_of(
        lambda t, z, x: t.s * quantile(np.exp(x), z), {"s": positive()}, ["uniform"], 1
    )
    rng = np.random.default_rng(7)
    for _ in range(20):
        log_shape = rng.uniform(np.log(0.05), np.log(1e5), (240, 1))
        tails = 10 ** rng.uniform(-15, -0.4, (2, 80))
        p = np.r_[tails[0], 1 - tails[1], rng.uniform(0, 0.49, 40), rng.uniform(0.51, 1, 40)]
        expected = quantile(np.exp(log_shape[:, 0]), p)
        found = engine_values(route, np.ones(1), p[:, None], log_shape)[:, 0]
        kept = abs(expected) < 1e90  # SciPy's t stops short of overflowing.
        np.testing.assert_allclose(found[kept], expected[kept], rtol=1e-11, atol=1e-300)


@pytest.mark.parametrize("family", [stats.t, stats.gamma, stats.chi2], ids=lambda each: each.name)
def test_a_family_with_a_shape_agrees_with_scipys(family):
    def methods(t, z, x):
        frozen = family(t.shape, t.loc, t.scale)
        return frozen.ppf(z[:, 0]), frozen.isf(z[:, 0]), frozen.pdf(x[:, 0]), frozen.logpdf(x[:, 0])

    route = route_of(methods, {"shape": positive(), **LOCATION}, ["uniform"], 1)
    z, x = np.random.default_rng(2).uniform(size=(2, 50, 1))
    theta = np.array([2.7, 0.2, 1.5])
    expected = np.column_stack(methods(route.simulator.theta.record(theta), z, x))
    np.testing.assert_allclose(engine_values(route, theta, z, x), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "family"), [("exponential", stats.expon), ("gumbel", stats.gumbel_r)]
)
def test_a_named_latent_has_its_distribution(name, family):
    model = advest.model(LOCATION, [name])(lambda t, z: t.loc + t.scale * z)
    draws = advest.simulate(model, {"loc": 0, "scale": 1}, 20_000).to_numpy()[:, 0]
    assert stats.kstest(draws, family.cdf).pvalue > 0.001


DRAWS = {
    "standard_t": (lambda s, rng, n: rng.standard_t(s, n), stats.t(2.5)),
    "gamma": (lambda s, rng, n: rng.gamma(s, 3, size=n), stats.gamma(2.5, scale=3)),
    "standard_gamma": (
        lambda s, rng, n: rng.standard_gamma(np.full(n, 0.1) * s),
        stats.gamma(0.25),
    ),
    "chisquare": (lambda s, rng, n: rng.chisquare(s, (3, n)).sum(axis=0), stats.chi2(7.5)),
    "exponential": (lambda s, rng, n: rng.exponential(s, n), stats.expon(0, 2.5)),
    "gumbel": (
        lambda s, rng, n: rng.gumbel(0, s, (n, 3)).max(axis=1),
        stats.gumbel_r(2.5 * np.log(3), 2.5),
    ),
    "normal": (lambda s, rng, n: rng.normal(rng.standard_normal(n), s), stats.norm(0, 7.25**0.5)),
    "uniform": (lambda s, rng, n: rng.uniform(1, s + 1, n), stats.uniform(1, 2.5)),
    "logistic": (lambda s, rng, n: rng.logistic(1, s, n), stats.logistic(1, 2.5)),
    "laplace": (lambda s, rng, n: rng.laplace(1, s, n), stats.laplace(1, 2.5)),
    "lognormal": (lambda s, rng, n: rng.lognormal(1, s, n), stats.lognorm(2.5, 0, np.e)),
    "weibull": (lambda s, rng, n: rng.weibull(s, n), stats.weibull_min(2.5)),
    "sums": (
        lambda s, rng, n: s * (rng.standard_exponential(n) - np.log(rng.random(n))),
        stats.gamma(2, 0, 2.5),
    ),
}


@pytest.mark.parametrize("name", DRAWS)
def test_a_generators_method_is_traced_and_has_its_distribution(name, tmp_path):
    draw, expected = DRAWS[name]
    model = advest.model({"s": positive()}, "rng")(lambda t, rng, size: draw(t.s, rng, size))
    model.save(tmp_path / "model.json")
    draws = advest.simulate(tmp_path / "model.json", {"s": 2.5}, 5000).to_numpy()[:, 0]
    assert stats.kstest(draws, expected.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda s, rng, n: rng.poisson(s, n), "draws from rng.poisson"),
        (lambda s, rng, n: rng.normal(rng.normal(), s, n), "the same numbers for each row"),
        (lambda s, rng, n: rng.normal(0, s, n).cumsum(), "other rows"),
        (lambda s, rng, n: stats.t.rvs(s, size=n, random_state=rng), "actual numbers"),
    ],
)
def test_other_uses_of_a_generator_make_a_black_box(draw, reason, tmp_path):
    model = advest.model({"s": positive()}, "rng")(lambda t, rng, size: draw(t.s, rng, size))
    with pytest.raises(ValueError, match=f"is a black box .*{reason}"):
        model.save(tmp_path / "model.json")
    assert len(advest.simulate(model, {"s": 2}, 10)) == 10


FITS = {
    "t": (
        advest.model({"df": positive(), **LOCATION}, ["uniform"])(
            lambda t, z: stats.t.ppf(z, t.df, t.loc, t.scale)
        ),
        stats.t(4, 1, 2),
        stats.t.fit,
    ),
    "gamma": (
        advest.model({"shape": positive(), "scale": positive()}, "rng")(
            lambda t, rng, size: rng.gamma(t.shape, t.scale, size)
        ),
        stats.gamma(2.5, 0, 3),
        lambda data: stats.gamma.fit(data, floc=0)[::2],
    ),
    "gumbel": (
        advest.model(LOCATION, ["gumbel"])(lambda t, z: t.loc + t.scale * z),
        stats.gumbel_r(1, 2),
        stats.gumbel_r.fit,
    ),
}


@pytest.mark.parametrize("name", FITS)
def test_a_fit_is_near_maximum_likelihood(name):
    model, truth, likeliest = FITS[name]
    data = truth.rvs(2000, random_state=1)
    found = advest.fit(data, model)
    assert found.converged
    assert found.details["simulator"] == "traced"
    assert (abs(found.params - np.array(likeliest(data))) < 0.5 * found.bse).all()
