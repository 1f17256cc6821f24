"""L-BFGS in its compact form, for concave objectives with so many weights that SciPy's bookkeeping would dominate."""

from typing import NamedTuple

import numpy as np
import scipy

from ..core.fit import progress
from ..core.priors import Prior
from ..core.types import Array
from .ascent import Ascent, Objective

WINDOW = 3  # steps over which the gain is averaged, since a single one may be short by chance


class Block(NamedTuple):
    """A guess at -∇²ℓ among some of the weights. They are set out as a table, whose columns are alike and unrelated."""

    places: Array
    """(rows, columns): where each is in θ."""
    curvature: Array
    """(rows, rows): the positive definite matrix of any one column."""
    factors: Array
    """(rows, columns): how many times as sharply each weight bends ℓ as that matrix says."""


class Units:
    """The matrix U of new coordinates z, with θ = U z, in which the guessed curvature of the loss a row is I."""

    def __init__(self, total: float, l2: Array, curvature: Array | None, block: Block | None) -> None:
        self.diagonal = np.ones(len(l2)) if curvature is None else np.sqrt(total / (curvature + l2))
        places, matrix, factors = block or Block(np.zeros((0, 1), np.intp), np.zeros((0, 0)), np.zeros((0, 1)))
        even = np.ptp(l2[places], axis=1) == 0  # otherwise the prior makes the columns unlike
        self.places, self.stretch = places[even], factors[even] ** -0.5
        matrix = (matrix[even][:, even] + np.diag(l2[self.places[:, 0]])) / total
        scale = matrix.diagonal() ** -0.5
        self.matrix = scale[:, None] * np.linalg.inv(np.linalg.cholesky(scale[:, None] * matrix * scale)).T

    def times(self, z: Array) -> Array:
        theta = z * self.diagonal
        theta[self.places] = self.stretch * self.matrix.dot(z[self.places])
        return theta

    def transposed_times(self, gradient: Array) -> Array:
        in_z = gradient * self.diagonal
        in_z[self.places] = self.matrix.T.dot(self.stretch * gradient[self.places])
        return in_z


class InverseHessian:
    """H, from the last few steps s and the changes y that they made in the gradient g. A use reads them twice.

    With those as the rows of S and Y, R the upper triangle of S Yᵀ, D its diagonal, and u = R⁻¹ S g,
    H g = γ (g - Yᵀ u) + Sᵀ R⁻ᵀ (D u + γ Y Yᵀ u - γ Y g).
    """

    def __init__(self, gradient: Array, memory: int) -> None:
        self.g, self.memory = gradient, memory
        self.pairs = np.zeros((memory, 2, len(gradient)))
        self.rows = self.pairs.reshape(2 * memory, -1)
        self.with_g = np.zeros((memory, 2))
        self.sy, self.yy = np.zeros((2, memory, memory))
        self.slots: list[int] = []  # oldest first

    def update(self, s: Array, gradient: Array) -> None:
        y, before, self.g = gradient - self.g, self.with_g, gradient
        sy, yy, i = s @ y, y @ y, None
        if sy > 1e-12 * yy:
            i = self.slots.pop(0) if len(self.slots) == self.memory else len(self.slots)
            self.slots.append(i)
            self.pairs[i, 0], self.pairs[i, 1] = s, y
        self.with_g = (self.rows @ gradient).reshape(-1, 2)
        if i is not None:
            with_y = self.with_g - before
            with_y[i] = sy, yy
            self.sy[:, i], self.yy[:, i], self.yy[i] = with_y[:, 0], with_y[:, 1], with_y[:, 1]

    def times_gradient(self) -> Array:
        if not self.slots:
            return self.g / np.linalg.norm(self.g)
        slots, solve = np.array(self.slots), scipy.linalg.blas.dtrsv  # it reads only the upper triangle
        R, YY, (Sg, Yg) = self.sy[slots][:, slots], self.yy[slots][:, slots], self.with_g[slots].T
        gamma, u, shares = R[-1, -1] / YY[-1, -1], solve(R, Sg), np.zeros((self.memory, 2))
        shares[slots, 0] = solve(R, R.diagonal() * u + gamma * (YY @ u - Yg), trans=1)
        shares[slots, 1] = -gamma * u
        return gamma * self.g + shares.ravel() @ self.rows


def compact_lbfgs(
    objective: Objective,
    start: Array,
    *,
    total: float,
    prior: Prior,
    max_iter: int,
    gain: float,
    curvature: Array | None = None,
    block: Block | None = None,
    memory: int = 8,
) -> Ascent:
    """Ascend until steps gain under `gain` a row. The prior has no L1, and `curvature` rescales as in `lbfgs`."""
    U = Units(total, prior.l2, curvature, block)

    def loss(theta: Array) -> tuple[float, Array]:
        """Minus the penalised objective a row, and its gradient in z."""
        value, gradient = objective(theta)
        pull = prior.l2 * theta
        return (pull @ theta / 2 - value) / total, U.transposed_times(pull - gradient) / total

    theta, (value, gradient) = start, loss(start)
    H, losses, converged = InverseHessian(gradient, memory), [value], not gradient.any()
    for _ in progress(range(0 if converged else max_iter)):
        step = -H.times_gradient()
        if not H.slots and 0 < value < (fall := np.linalg.norm(gradient)):
            step *= value / fall  # a loss that is minus a log-probability cannot fall below 0
        promised = -(gradient @ step)
        value, gradient = loss(trial := theta + U.times(step))
        rounding = 1e-15 * max(abs(losses[-1]), 1)
        while promised > rounding and not value < losses[-1] - 1e-4 * promised:
            step, promised = 0.3 * step, 0.3 * promised
            value, gradient = loss(trial := theta + U.times(step))
        if not value < losses[-1]:  # rounding hides whatever is left to gain
            converged = bool(abs(promised) <= rounding)
            break
        theta = trial
        losses.append(value)
        level = len(losses) > WINDOW and losses[-1 - WINDOW] - value <= WINDOW * gain
        if converged := bool(level or not gradient.any()):
            break
        H.update(step, gradient)
    return Ascent(theta, -total * np.array(losses), converged)
