"""Matching the marginals of a wide model, with particles.

Particles that start in a model's modes cannot tell how much each holds. So they start where draws are exact, with
the variables independent, and follow as β goes from 0 to 1 and the interactions are turned up. At each β a Newton
step keeps the means on course, so that no mode is lost on the way.
"""

import numpy as np
import scipy

from ....core.fit import progress
from ....core.rows import Rows, code_type
from ....core.types import Array
from ....inference.sampling.forward import draw
from .pairs import PairTables
from .particles import Particles
from .target import MOST_CHAINS, Matched, Target

RISING, SETTLING = 50, 40  # steps while β rises, and after it; the answer is the mean θ of the last 30
AVERAGED = 30
# The share of a Newton step that is taken. A step that answers the chains' own noise biases their weights against
# the modes with most freedom, so it is small unless new features have far to go.
RATE, RATE_WITH_NEW_FEATURES = 0.1, 0.3
DAMPING = 1.0  # of each feature's variance. It slows the many flat directions, which are mostly noise
WORK = 5e7  # chains × literals in all conjunctions


def match_by_annealing(target: Target, earlier: Matched | None, rng: np.random.Generator) -> Matched:
    """Start from independent variables or, if there is one, from an `earlier` fit and its draws."""
    graph = target.graph
    size = sum(map(len, graph.conjunctions)) + 10 * sum(graph.cards)
    chains = 64 * int(np.clip(min(WORK / size, 16 * target.total) // 64, 24, MOST_CHAINS // 64))
    if earlier is None:
        theta, means, codes = _independent(target, chains, rng)
    else:
        theta, means = earlier.theta, target.means
        codes = earlier.draws.codes[:, rng.choice(len(earlier.draws), chains, replace=len(earlier.draws) < chains)]
    particles, rising = Particles(graph, codes, rng), RISING * (earlier is None)
    origin, thetas, draws = theta if rising else target.centre, [], []

    def on_the_way(t: int) -> Target:
        beta = min(t / rising, 1) if rising else 1
        return target._replace(
            means=means + beta * (target.means - means), centre=origin + beta * (target.centre - origin)
        )

    for t in progress(range(rising + SETTLING), "Matching marginals"):
        move = _step(particles, theta, on_the_way(t), on_the_way(t + 1), RATE if rising else RATE_WITH_NEW_FEATURES)
        particles.sweep(theta)  # between choosing a move and following it, so that the chains' luck is not rewarded
        particles.reweigh(move)
        theta = theta + move
        if t >= rising + SETTLING - AVERAGED:
            thetas.append(theta)
            draws += [particles.resampled()] * (t % 5 == 4)
    rows = Rows(graph.cards, np.hstack(draws), np.full(len(draws) * chains, 1 / len(draws)))  # a chain counts once
    return Matched(np.mean(thetas, axis=0), rows, PairTables.counted(rows))


def _independent(target: Target, chains: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The weights of the model with no edges, its E[f], and draws from it. Only a first state may lack a feature."""
    cards, conjunctions = target.graph.cards, target.graph.conjunctions
    p = np.zeros((max(cards), len(cards)))
    for ((v, state), *others), mean in zip(conjunctions, target.means):
        if not others:
            p[state, v] = max(mean, 1e-3 / target.total)
    p[0] = np.maximum(1 - p[1:].sum(axis=0), 1e-3 / target.total)
    theta = [0 if others else np.log(p[state, v] / p[0, v]) for (v, state), *others in conjunctions]
    means = [np.prod([p[state, v] for v, state in c]) for c in conjunctions]
    codes = [draw(np.tile(p[:card, v, None], chains), rng) for v, card in enumerate(cards)]
    return np.array(theta), np.array(means), np.array(codes, code_type(max(cards)))


def _step(particles: Particles, theta: Array, now: Target, then: Target, rate: float) -> Array:
    """The move of θ: that of the centre, and a Newton step within a few directions B, which solves

        Bᵀ (Cov[f] + λ/M) B a = Bᵀ (rate × gradient/M + the change of E_D[f] - Cov[f] × the centre's move).

    B is each single state's weight; the other weights' gradient; and their distance from the centre.
    """
    conjunctions, pull = now.graph.conjunctions, now.precision / now.total
    single = np.array([len(c) == 1 for c in conjunctions])
    gradient = now.means - particles.means() - pull * (theta - now.centre)
    scale = now.curvature / now.total + pull + 2 / particles.size
    joint = np.array([gradient / scale, theta - now.centre]) * ~single
    drift, *scores = particles.scores(np.vstack([then.centre - now.centre, joint]))

    y = np.vstack([particles.values([c[0] for c in conjunctions if len(c) == 1]), *scores])
    shares = particles.shares.astype(np.float32)
    y -= (y @ shares)[:, None]
    wanted = rate * gradient + then.means - now.means
    slope = np.concatenate([wanted[single], joint @ wanted]) - y @ (shares * drift)
    damping = pull + DAMPING * scale
    own, shared = damping[single], joint * damping @ joint.T + 1e-12 * np.eye(2)

    def curvature(a: Array) -> Array:
        return y @ (shares * (a.astype(np.float32) @ y)) + np.concatenate([own * a[:-2], shared @ a[-2:]])

    diagonal = np.einsum("ij,ij,j->i", y, y, shares) + np.concatenate([own, shared.diagonal()])
    operator = scipy.sparse.linalg.LinearOperator((len(y), len(y)), curvature, dtype=float)
    a, _ = scipy.sparse.linalg.cg(operator, slope, rtol=0.02, maxiter=10, M=scipy.sparse.diags_array(1 / diagonal))
    spread, allowed = (np.sqrt(np.cov(s, aweights=shares, ddof=0)) for s in (a @ y, drift))
    a /= max(1, spread / (1 + allowed))  # past that, a few particles would take all of the weight
    correction = a[-2:] @ joint
    correction[single] = a[:-2]
    return then.centre - now.centre + correction
