"""The default method for a linear regression, in single precision.

As in advest, the steps are placed on each row's simulations, a pilot runs on some of the rows, and
the scores are solved on fresh draws. The peer is spared the sorting of those simulations, the check
of the derivatives, restarts and the allowances for a wrong model, and it takes only 10 draws a row.
Arrays are indexed by tile, quantity, copy and row. The solver works on the log of the scale.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import ndtri
from numpy.linalg import cholesky, eigh, inv, norm, qr, solve

from bench.draws import Floats

TILE = 250  # Rows. It keeps the features in the cache.
COPIES, DESIGN, PILOT_ROWS, PROBE = 10, 32, 1000, 3.0
FINE = 1.6 * np.asarray(ndtri((np.arange(11) + 0.5) / 11))
COARSE = (-2.5, 0, 2.5)
CENTRES = np.array([*FINE, *COARSE], np.float32)
WIDTHS = np.array([*np.gradient(FINE), 2.5, 2.5, 2.5], np.float32)


class Rows(NamedTuple):
    y: Array
    x: Array
    basis: Array  # The covariates, made orthonormal and orthogonal to the constant.


class Placed(NamedTuple):
    knots: Array
    levels: Array  # The coarse steps' means.
    weights: Array


class Scores(NamedTuple):
    placed: Placed
    target: Floats  # The real features' mean.
    white: Floats  # Turns a gap in the features into standard errors.
    gap: Floats
    jacobian: Floats  # Of the whitened gap, along the probes.
    probes: Floats


def each_tile(work: Callable[..., Any], *arrays: Any) -> Any:
    return lax.map(lambda tiles: work(*tiles), arrays)


def over_copies(*terms: Array) -> list[Array]:
    """Their means. XLA fuses a reduction of several arrays into one loop with all that feeds it."""
    zeros = (np.float32(0),) * len(terms)
    sums = lax.reduce(terms, zeros, lambda a, b: tuple(map(jnp.add, a, b)), (1,))
    return [each / terms[0].shape[1] for each in sums]


def generate(eta: Array, z: Array, x: Array) -> Array:
    return eta[0] + eta[1:-1] @ x + jnp.exp(eta[-1]) * z


def normal_score(y: Array, knots: Array) -> tuple[Array, Array]:
    """It is piecewise linear in y. Also returns its slope."""
    score, slope = jnp.full_like(y, -2), jnp.zeros_like(y)
    for j, (low, high) in enumerate(((-np.inf, 1), (0, 1), (0, 1), (0, np.inf))):
        scale = 1 / (knots[j + 1] - knots[j])
        part = (y - knots[j]) * scale
        score += part.clip(low, high)
        slope += jnp.where((part >= low) & (part < high), scale, 0)
    return score, slope


def steps(score: Array, first: int = 0) -> tuple[Array, Array]:
    """Soft steps from the one numbered `first`, and their slopes."""
    u, squares = score - CENTRES[first:, None, None], WIDTHS[first:, None, None] ** 2
    root = lax.rsqrt(u * u + squares)
    return u * root, jnp.asarray(squares) * root * root * root


def expand(curves: Array, weights: Array) -> Array:
    """From each row's value for each step to its value for each feature."""
    crossed = curves[len(FINE) :, None] * weights
    return jnp.concatenate([curves[: len(FINE)], crossed.reshape(-1, TILE)])


def features(curves: Array, placed: Placed) -> Array:
    return expand(curves.at[len(FINE) :].add(-placed.levels), placed.weights)


@partial(jax.jit, static_argnums=1)
def draw(key: Array, tiles: int) -> Array:
    uniforms = jax.random.uniform(key, (tiles, COPIES, TILE), minval=1e-5, maxval=1 - 1e-5)
    return ndtri((jnp.arange(COPIES)[:, None] + uniforms) / COPIES)


@jax.jit
def place(eta: Array, probes: Array, rows: Rows) -> tuple[Placed, Array, Array, Array]:
    """Also how probes move the rows beyond what the covariates explain, its Gram matrix, and the
    size of the whole move."""
    z = jnp.broadcast_to(ndtri((jnp.arange(DESIGN)[:, None] + 0.5) / DESIGN), (DESIGN, TILE))

    def tile(x: Array) -> tuple[Array, Array, Array]:
        knots = generate(eta, jnp.arange(-2.0, 3)[:, None], x)
        score, slope = normal_score(generate(eta, z, x), knots)
        values, slopes = steps(score, len(FINE))
        levels, shifts, stretch = over_copies(values, slopes * slope, slopes * (slope * z))
        shifts = shifts[:, None] * jnp.concatenate([jnp.ones((1, TILE)), x])
        stretch = stretch[:, None] * jnp.exp(eta[-1])
        moves = probes.T @ jnp.concatenate([shifts, stretch], 1)
        return knots, levels, moves.reshape(-1, TILE)

    knots, levels, moves = lax.map(tile, rows.x)
    moves, basis = (a.swapaxes(0, 1).reshape(a.shape[1], -1) for a in (moves, rows.basis))
    rest = moves - moves.mean(1, keepdims=True) - moves @ basis.T @ basis / rows.y.size
    return Placed(knots, levels, rows.basis), rest, rest @ rest.T, (moves**2).sum()


@jax.jit
def generated_means(eta: Array, z: Array, x: Array, placed: Placed) -> Array:
    def tile(z: Array, x: Array, placed: Placed) -> Array:
        score, _ = normal_score(generate(eta, z, x), placed.knots)
        return features(steps(score)[0].mean(1), placed).mean(1)

    return jnp.mean(each_tile(tile, z, x, placed), 0)


@jax.jit
def measure(eta: Array, z: Array, rows: Rows, placed: Placed) -> tuple[Array, ...]:
    """The real features' mean, each row's gap, V, and J in eta. A row's copies are summed over the
    steps, and only then multiplied by its weights. Each loop keeps XLA from fusing one stage into
    the next, where it would be repeated."""
    score, slope = jax.vmap(normal_score)(jax.vmap(partial(generate, eta))(z, rows.x), placed.knots)
    real_score, _ = jax.vmap(normal_score)(rows.y, placed.knots)

    def sum_copies(score: Array, slope: Array, z: Array, real: Array) -> tuple[Array, ...]:
        values, slopes = steps(score)
        means = over_copies(values, slopes * slope, slopes * (slope * z))
        return *means, steps(real)[0][:, 0]

    means, shifts, stretch, real = each_tile(sum_copies, score, slope, z, real_score)

    def covariance(score: Array, means: Array, weights: Array) -> Array:
        spread = steps(score)[0] - means[:, None]
        crossed = (spread[len(FINE) :, None] * weights[:, None]).reshape(-1, score.size)
        spread = spread.reshape(-1, score.size)
        mixed = (spread @ crossed.T)[: len(FINE)]
        fine = (spread @ spread.T)[: len(FINE), : len(FINE)]
        return jnp.block([[fine, mixed], [mixed.T, crossed @ crossed.T]]) / score.size

    v = each_tile(covariance, score, means, placed.weights)
    real, fake = (jax.vmap(features)(each, placed) for each in (real, means))
    shifts, stretch = (jax.vmap(expand)(each, placed.weights) for each in (shifts, stretch))
    in_slopes = (shifts @ rows.x.swapaxes(1, 2)).mean(0) / TILE
    in_scale = stretch.mean((0, 2)) * jnp.exp(eta[-1])
    jacobian = jnp.column_stack([shifts.mean((0, 2)), in_slopes, in_scale])
    return real.mean((0, 2)), fake - real, v.mean(0), jacobian


def in_tiles(columns: Floats) -> Array:
    return jnp.asarray(np.float32(columns).reshape(len(columns), -1, TILE).swapaxes(0, 1))


def rows_of(y: Floats, x: Floats) -> Rows:
    centred = x - x.mean(0)
    basis = inv(cholesky(centred.T @ centred / len(y))) @ centred.T
    return Rows(in_tiles(y[None]), in_tiles(x.T), in_tiles(basis))


def adapt(eta: Floats, probes: Floats, z: Array, rows: Rows, *, pilot: bool) -> Scores:
    n, p = rows.y.size, len(eta)
    placed, rest, gram, total = place(np.float32(eta), np.float32(probes), rows)
    sizes, axes = eigh(np.asarray(gram, float))
    if (kept := np.flatnonzero(sizes > 1e-3 * float(total) / p)[-p:]).size:
        extra = in_tiles((axes[:, kept] * np.sqrt(n / sizes[kept])).T @ np.asarray(rest))
        placed = placed._replace(weights=jnp.concatenate([placed.weights, extra], 1))
    target, gaps, v, slopes = map(np.asarray, measure(np.float32(eta), z, rows, placed))
    ridge = (0.05 if pilot else 1e-3) * np.maximum(v.diagonal(), (gaps**2).mean((0, 2)))
    white = inv(cholesky(np.float64(v) + np.diag(ridge))) * np.sqrt(n)
    jacobian = white @ slopes @ probes
    sizes, axes = eigh(jacobian.T @ jacobian / PROBE**2 + 4 * np.outer(probes[-1], probes[-1]))
    rescale = axes / np.sqrt(np.maximum(sizes, 1 / 64)) @ axes.T
    gap = white @ gaps.mean((0, 2))
    return Scores(placed, target, white, gap, jacobian @ rescale, probes @ rescale)


def descend(eta: Floats, at: Scores, z: Array, rows: Rows, *, pilot: bool) -> tuple[Floats, float]:
    """Levenberg-Marquardt with Broyden's update. Also returns the squared gap that is left."""
    span, jacobian = (np.eye(len(at.gap)), at.jacobian) if pilot else qr(at.jacobian)

    def residual(point: Floats) -> Floats:
        means = np.asarray(generated_means(np.float32(point), z, rows.x, at.placed))
        return np.asarray(span.T @ at.white @ (means - at.target))

    gap = at.gap if pilot else residual(eta)
    radius, tolerance, enough = (rows.y.size**0.5 / 2, 1, gap @ gap / 4) if pilot else (3, 0.1, 0)
    for _ in range(12):
        sizes, axes = eigh(jacobian.T @ jacobian)
        tries = -(gap @ jacobian @ axes) / (sizes + 2.0 ** np.arange(-10, 40)[:, None]) @ axes.T
        if norm(jacobian @ tries[0]) < tolerance:
            return eta + at.probes @ tries[0], float(norm(gap + jacobian @ tries[0]) ** 2)
        step = tries[((norm(tries, axis=1) <= radius) & (abs(tries @ at.probes[-1]) <= 1)).argmax()]
        found, hoped = residual(eta + at.probes @ step), gap + jacobian @ step
        gain = (gap @ gap - found @ found) / (gap @ gap - hoped @ hoped)
        if gain > 0:
            eta, gap = eta + at.probes @ step, found
            jacobian = jacobian + np.outer(found - hoped, step) / (step @ step)
        radius = max(radius, 2 * norm(step)) if gain > 0.25 else norm(step) / 3
        if gap @ gap < enough:
            break
    return eta, float(gap @ gap)


def settle(eta: Floats, probes: Floats, rows: Rows, seed: int) -> tuple[Floats, Scores, Array]:
    """Makes the scores and solves them in turn, until they agree with their root."""
    z, fresh = (draw(key, len(rows.y)) for key in jax.random.split(jax.random.key(seed)))
    for _ in range(6):
        at = adapt(eta, probes, z, rows, pilot=False)
        origin, probes, eta = eta, at.probes, descend(eta, at, fresh, rows, pilot=False)[0]
        if norm(at.jacobian @ solve(probes, eta - origin)) ** 2 < len(eta):
            break
    return eta, at, fresh


def fit(
    y: Floats, x: Floats, clusters: Floats | None = None, bootstrap: int = 0
) -> tuple[Floats, Floats]:
    """The estimates and their standard errors. The rows must fill whole tiles."""
    eta, probes = np.zeros(x.shape[1] + 2), np.eye(x.shape[1] + 2) / 10
    rows = rows_of(y, x)
    some = rows if len(y) <= PILOT_ROWS else rows_of(y[:PILOT_ROWS], x[:PILOT_ROWS])
    z = draw(jax.random.key(0), len(some.y))
    for _ in range(20):
        at = adapt(eta, probes, z, some, pilot=True)
        probes, (eta, left) = at.probes, descend(eta, at, z, some, pilot=True)
        if at.gap @ at.gap - left < 4 * len(eta):
            break
    eta, at, z = settle(eta, probes, rows, 1)
    theta = np.append(eta[:-1], np.exp(eta[-1]))

    _, gaps, v, slopes = map(np.asarray, measure(np.float32(eta), z, rows, at.placed))
    scores = at.jacobian.T @ at.white
    influence = solve(scores @ slopes, scores)
    terms = (np.float32(influence) @ gaps).swapaxes(0, 1).reshape(len(eta), -1)
    if clusters is not None:
        terms = np.array([np.bincount(clusters.astype(int), each) for each in terms])
    own = (influence @ v * influence).sum(1) / len(y)
    errors = np.sqrt(np.maximum(own, (terms**2).sum(1) / len(y) ** 2))
    if bootstrap:
        picks = np.random.default_rng(1).integers(len(y), size=(bootstrap, len(y)))
        roots = [settle(eta, at.probes, rows_of(y[i], x[i]), 2 + b)[0] for b, i in enumerate(picks)]
        errors = np.std(roots, 0, ddof=1)
    return theta, errors * np.append(np.ones(len(eta) - 1), theta[-1])
