"""Ascent within a box: a guess at Newton's step, corrected by what the last step showed, and cut off at the limits."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.checks import require_count, require_tolerance
from ..core.fit import Fit
from ..core.types import Array

MEMORY = 10  # a step must improve on the worst of so many values, and not on the last
RENEWAL = 10  # steps between guesses at the Hessian; the first guess is poor, and lasts for two


class _Point(NamedTuple):
    x: Array
    slope: Array
    """The gradient g, or 0 where it presses x against a limit."""
    newton: Array
    """H g, where H is the guess at the inverse Hessian."""


def maximise_within(
    objective: Callable[[Array], tuple[float, Array] | None],
    inverse_hessian: Callable[[Array, Array], Callable[[Array], Array]],
    x: Array,
    limit: Array,
    *,
    max_iter: int,
    tol: float,
) -> Fit[tuple[Array, Array]]:
    """Climb from x, keeping |x| ≤ limit, until no entry that is free to move has a gradient above `tol`.

    The objective is concave, and gives its value and gradient, or None outside its domain. From that gradient and a
    mask of the free entries, `inverse_hessian` makes a positive definite map from a slope to a guess at Newton's step.
    The result holds x and the gradient there.
    """
    require_count("max_iter", max_iter)
    require_tolerance(tol)
    found = objective(x)
    assert found is not None
    trace, gradient, lower, last = [found[0]], found[1], -limit, None
    for t in range(max_iter + 1):
        free = x != np.copysign(limit, gradient)
        slope = gradient * free
        converged = bool(np.abs(slope).max() <= tol)
        if converged or t == max_iter:
            break
        if t % RENEWAL == 0 or t == 2:
            H = inverse_hessian(gradient, free)
        here, least = _Point(x, slope, H(slope)), min(trace[-MEMORY:]) - 1e-12 * x.size**0.5
        for step in _steps(here, last):
            x = np.minimum(np.maximum(here.x + step * free, lower), limit)
            found = objective(x)
            if found and found[0] >= least + 1e-4 * abs(np.vdot(x - here.x, slope)):
                break
        assert found is not None
        gradient, last = found[1], here
        trace.append(found[0])
    return Fit((x, gradient), np.array(trace), converged)


def _steps(here: _Point, last: _Point | None) -> Iterator[Array]:
    """What to try: the step of L-BFGS with a memory of one, and then ever shorter ones along H g.

    Across the last step s the slope fell by y. H y is taken from the two Newton steps, so that H is applied only once.
    """
    rate = 1.0
    if last is not None:
        s, y, Hy = here.x - last.x, last.slope - here.slope, last.newton - here.newton
        if (sy := np.vdot(s, y)) > 0 and (yHy := np.vdot(y, Hy)) > 0:
            rate, alpha = sy / yHy, np.vdot(s, here.slope) / sy
            q = rate * (here.newton - alpha * Hy)
            yield q + (alpha - np.vdot(y, q) / sy) * s
    while True:
        yield rate * here.newton
        rate /= 4
