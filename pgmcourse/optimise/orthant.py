"""L-BFGS for thousands of weights under L1, where a few shared directions are far steeper than the rest.

While no weight changes sign, |θ| is linear. So each step fixes the signs, takes an L-BFGS step over the weights
that are free to move, and stops at 0 any that would cross it. Both the step and the stopping are measured by a
guess at the Hessian: when one weight is stopped, the others make up for what it shared with them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..core.fit import progress
from ..core.priors import Prior
from ..core.types import Array
from .ascent import Ascent, Objective, negligible

MEMORY = 10
NEW_CURVATURE = (0, 2, 5, 10, 20, 40, 80, 160, 320, 640)  # the steps before which the guess is renewed


class Curvature(NamedTuple):
    """-∇²ℓ ≈ diag(d) + UᵀU, where U is sparse and has few rows."""

    d: Array
    u: Any


class Metric:
    """H = diag(d) + UᵀU, inverted over any subset of the weights by Woodbury's identity."""

    def __init__(self, curvature: Curvature, l2: Array) -> None:
        self.d, self.u, self.ut = curvature.d + l2, curvature.u, curvature.u.T
        self._latest: tuple[Array, Any] | None = None

    def _inner(self, free: Array) -> Callable[[Array], Array]:
        """r → (I + U D⁻¹ Uᵀ)⁻¹ r, over the free weights."""
        if self._latest is None or (self._latest[0] != free).any():
            if self._latest:  # the free weights keep changing, so a copy by rows is worth its memory
                self.ut = self.ut.tocsr()
            u = self.u
            scaled = scipy.sparse.csr_array((u.data * (free / self.d)[u.indices], u.indices, u.indptr), u.shape)
            matrix = (scaled @ self.ut).toarray() + np.eye(u.shape[0])
            self._latest = free, scipy.linalg.cho_factor(matrix, overwrite_a=True, check_finite=False)
        factor = self._latest[1]
        return lambda r: scipy.linalg.cho_solve(factor, r, check_finite=False)

    def inverse(self, free: Array) -> Callable[[Array], Array]:
        solve, a = self._inner(free), free / self.d
        return lambda q: a * (q - self.ut @ solve(self.u @ (a * q)))

    def project(self, origin: Array, target: Array, clip: Callable[[Array], Array], scale: float = 0) -> Array:
        """The x that solves x = clip(target - D⁻¹ Uᵀ μ), where μ = U (x - origin), by Newton's method on μ.

        `clip` is a projection or a proximal step for the diagonal D alone; this makes it one for all of H.
        """

        def clipped(mu: Array) -> tuple[Array, Array]:
            x = clip(target - self.ut @ mu / self.d)
            return x, self.u @ (x - origin) - mu

        mu = np.zeros(self.u.shape[0])
        x, error = clipped(mu)
        for _ in range(20):
            if error @ error <= 1e-3 * (self.d @ (x - origin) ** 2 + scale):
                break
            step = self._inner(x != 0)(error)
            slope = error @ step
            for _shortening in range(20):
                x, error = clipped(mu + step)
                if error @ step > -slope / 2:
                    break
                share = max(0.1, slope / (slope - error @ step))
                step, slope = share * step, share * slope
            mu = mu + step
        return x


def orthant_lbfgs(
    objective: Objective,
    curvature: Callable[[], Curvature],
    start: Array,
    *,
    total: float,
    prior: Prior,
    max_iter: int,
    tol: float,
    ftol: float = 1e-14,
) -> Ascent:
    """Maximise a concave ℓ(θ) - penalty(θ). `curvature` describes the θ that `objective` saw last.

    It has converged when no slope a row exceeds `tol`, or when five steps have gained under `ftol` a row.
    """

    def evaluate(theta: Array) -> tuple[float, Array]:
        value, gradient = objective(theta)
        return value - prior.penalty(theta), gradient - prior.l2 * theta

    theta, bound, sparsity = start, np.broadcast_to(prior.l1 > 0, start.shape), Prior(l1=prior.l1)
    value, gradient = evaluate(theta)
    trace, converged, kinked = [value], False, bound.any()
    level, level_theta = value, theta  # where the objective last rose by more than is negligible
    history: list[tuple[Array, Array]] = []
    metric: Metric | None = None
    for t in progress(range(max_iter + 1)):
        steepest = gradient
        if kinked:
            steepest = np.where(theta == 0, sparsity.shrink(gradient, 1.0), gradient - prior.l1 * np.sign(theta))
        flat = len(trace) > 5 and trace[-1] - trace[-6] < ftol * total
        converged = bool(flat or np.abs(steepest).max(initial=0) <= tol * total)
        if converged or t == max_iter:
            break
        if t in NEW_CURVATURE:
            metric = None  # free the last one first, since each is large
        metric = metric or Metric(curvature(), prior.l2)
        signs = np.sign(np.where(theta == 0, steepest, theta))
        if (history or t == 0) and not theta[bound].all():  # a proximal step foresees better which zeros should move
            ahead = metric.project(theta, theta + gradient / metric.d, partial(sparsity.shrink, step=1 / metric.d))
            signs = np.sign(np.where(theta == 0, ahead, theta))
        free = (signs != 0) | ~bound
        slope = (gradient - prior.l1 * signs) * free
        steps = history if free.all() else [(s * free, y * free) for s, y in history]
        step = direction(slope, steps, metric.inverse(free))
        step *= 5 / max(5, np.abs(step).max())  # a near-certain conditional is flat, and invites a leap
        for _ in range(4 if history else 30):
            new = theta + step
            if kinked:
                new = metric.project(new, new, partial(_stop_at_zero, signs, bound), slope @ step)
            if slope @ (new - theta) > 0:
                new_value, new_gradient = evaluate(new)
                # By concavity, a slope that is still upward proves a gain, even one that rounding hides.
                if new_value > value or (new_gradient - prior.l1 * signs) @ (new - theta) >= 0:
                    break
            step /= 3
        else:
            if not history:
                break
            history = []
            continue
        history = [*history[1 - MEMORY :], (new - theta, gradient - new_gradient)]
        theta, value, gradient = new, new_value, new_gradient
        trace.append(value)
        if value > level + negligible(total):
            level, level_theta = value, theta
    return Ascent(theta, np.array(trace), converged, drift=theta - level_theta)


def _stop_at_zero(signs: Array, bound: Array, theta: Array) -> Array:
    return np.where(bound & (theta * signs <= 0), 0, theta)


def direction(slope: Array, history: list[tuple[Array, Array]], inverse: Callable[[Array], Array]) -> Array:
    """The two-loop recursion, from steps s and the falls y of the gradient across them."""
    pairs = [(s, y, sy) for s, y in history if (sy := s @ y) > 0]
    q, alphas = slope.copy(), []
    for s, y, sy in reversed(pairs):
        alphas.append(s @ q / sy)
        q -= alphas[-1] * y
    q = inverse(q)
    if pairs:
        _, y, sy = pairs[-1]
        q *= sy / (y @ inverse(y))
    for (s, y, sy), alpha in zip(pairs, reversed(alphas)):
        q += (alpha - y @ q / sy) * s
    return q
