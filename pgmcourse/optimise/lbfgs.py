"""L-BFGS, which learns the curvature from its last few gradients: the optimiser of smooth objectives."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from ..core.fit import progress
from ..core.priors import Prior, prior_for
from ..core.types import Array
from .ascent import Ascent, Objective, negligible

PLAIN_STEPS, WHITENED_STEPS = 100, 25


def lbfgs(
    objective: Objective,
    start: Array,
    *,
    total: float,
    prior: Prior | None = None,
    max_iter: int = 1000,
    tol: float = 1e-6,
    ftol: float = 1e-14,
    curvature: Array | None = None,
    memory: int = 20,
) -> Ascent:
    """SciPy's L-BFGS-B, until no entry of the gradient a row exceeds `tol`, or a step gains under `ftol`.

    A weight under L1 is written θ = θ⁺ - θ⁻ with θ⁺, θ⁻ ≥ 0. Then |θ| = θ⁺ + θ⁻ is smooth, and the bounds
    give exact zeros. `curvature`, a guess at -∂²ℓ/∂θᵢ², rescales the weights so that fewer steps are needed.
    """
    n, prior = len(start), prior_for(prior, len(start))
    split = np.flatnonzero(prior.l1)
    unit = np.ones(n) if curvature is None else np.sqrt(total / (curvature + prior.l2))
    slope = np.concatenate([prior.l1 * unit, (prior.l1 * unit)[split]])
    trace: list[float] = []

    def weights(x: Array) -> Array:
        theta = x[:n].copy()
        theta[split] -= x[n:]
        return theta * unit

    def loss(x: Array) -> tuple[float, Array]:
        theta = weights(x)
        value, gradient = objective(theta)
        pull = prior.l2 * theta
        value -= pull @ theta / 2 + slope @ x
        if not trace:
            trace.append(value)
        gradient = (gradient - pull) * unit
        return -value / total, (slope - np.concatenate([gradient, -gradient[split]])) / total

    x = np.concatenate([start / unit, -(start / unit)[split]])
    lower = np.where(slope > 0, 0, -np.inf)
    x = np.maximum(x, lower)
    if n == 0 or max_iter == 0:
        steepest = np.abs(np.maximum(x - loss(x)[1], lower) - x).max(initial=0)
        return Ascent(weights(x), np.array(trace), bool(steepest <= tol), drift=np.zeros(n))

    level, level_x = -np.inf, x  # where the objective last rose by more than is negligible

    with progress() as bar:

        def record(intermediate_result: Any) -> None:
            nonlocal level, level_x
            trace.append(-intermediate_result.fun * total)
            if trace[-1] > level + negligible(total):
                level, level_x = trace[-1], intermediate_result.x.copy()
            bar.update()

        bounds, before = scipy.optimize.Bounds(lower, np.inf) if len(split) else None, np.inf
        while True:
            left = max_iter - len(trace[1:])
            options = {"maxiter": left, "maxfun": 25 * left, "gtol": tol, "ftol": ftol, "maxcor": memory}
            result = scipy.optimize.minimize(
                loss, x, jac=True, method="L-BFGS-B", bounds=bounds, callback=record, options=options
            )
            x, gained, before = result.x, before - result.fun, result.fun
            steepest = np.abs(np.maximum(x - result.jac, lower) - x).max()
            # A slope g promises a gain of about g². Remembered steps that fall far short of it are best forgotten.
            if not (result.success and steepest > 100 * max(tol, ftol**0.5) and gained > ftol):
                break
    # A line search can fail simply because rounding hides the last gains, so the gradient has the last word.
    stalled_at_top = result.status == 2 and steepest <= 100 * tol
    converged = bool(result.success or steepest <= tol or stalled_at_top)
    return Ascent(weights(x), np.array(trace), converged, drift=weights(x - level_x))


def lbfgs_with_hessian(
    objective: Objective,
    hessian: Callable[[Array], Array],
    start: Array,
    *,
    total: float,
    prior: Prior | None = None,
    max_iter: int = 1000,
    **options: Any,
) -> Ascent:
    """L-BFGS on a concave objective, which turns to `hessian`, -∇²ℓ, if it proves slow and there is no L1.

    Features that nearly always fire together make a long narrow ridge. Each later round therefore ascends in
    coordinates z, with θ = θ₀ + T z, in which the curvature at θ₀ is the same in every direction.
    """
    strength = prior_for(prior, len(start))
    first = max_iter if strength.l1.any() else min(max_iter, PLAIN_STEPS)
    fit = lbfgs(objective, start, total=total, prior=prior, max_iter=first, **options)
    origins = []
    while not fit.converged and (left := max_iter + 1 - len(fit.trace)) > 0 and first < max_iter:
        origin, curvature = fit.model, (hessian(fit.model) + np.diag(strength.l2)) / total
        unit = 1 / np.sqrt(np.maximum(curvature.diagonal(), 1e-12 * curvature.max()) + np.finfo(float).tiny)
        values, vectors = np.linalg.eigh(unit[:, None] * curvature * unit)
        T = unit[:, None] * vectors / np.sqrt(np.maximum(values, 1e-7))  # a redundant direction has no curvature

        def whitened(z: Array, origin: Array = origin, T: Array = T) -> tuple[float, Array]:
            value, gradient = objective(theta := origin + T @ z)
            return value - strength.penalty(theta), (gradient - strength.l2 * theta) @ T

        origins.append((fit.trace[-1], origin))
        steps, tol = min(left, WHITENED_STEPS), options.get("tol", 1e-6)
        step = lbfgs(whitened, np.zeros(len(start)), total=total, max_iter=steps, tol=tol)
        theta, trace = origin + T @ step.model, np.concatenate([fit.trace, step.trace[1:]])
        level = [theta - at for value, at in origins if value > trace[-1] - negligible(total)]
        drift = level[0] if level else T @ step.drift
        fit = Ascent(theta, trace, step.converged, drift=drift)
        if len(step.trace) == 1:
            break
    return fit
