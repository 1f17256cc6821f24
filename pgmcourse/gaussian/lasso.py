"""The graphical lasso: an L1 penalty on the precision matrix Λ, which removes edges.

It is solved through its dual. Write λ|Λ_ij| as the largest U_ij Λ_ij with |U_ij| ≤ λ. For a fixed U the best Λ is
(S + U)⁻¹, and what is left is smooth: maximise ln det(S + U) within those limits. Its gradient is Λ itself, so Λ_ij is
0 wherever U_ij stops short of a limit.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ..core.checks import require_positive
from ..core.fit import Fit
from ..core.types import Array
from ..optimise.projected import maximise_within
from .networks import GaussianMarkovNetwork
from .normal import LOG_2PI
from .table import Sample


def graphical_lasso(
    data: pd.DataFrame,
    penalty: float,
    *,
    standardise: bool = False,
    max_iter: int = 10_000,
    tol: float = 1e-5,
    weights: ArrayLike | None = None,
) -> Fit[GaussianMarkovNetwork]:
    """Maximise ℓ(Λ) - penalty Σ_{i<j} |Λ_ij|, where ℓ = (M/2) (ln det Λ - tr SΛ) + constant.

    S is the covariance of the M rows, which must be complete. The `penalty` is taken from the summed log-likelihood,
    so it is M times scikit-learn's alpha. Λ_ij has the units of 1 / (x_i x_j). If the columns' units differ, pass
    `standardise=True`, which penalises Λ as if each had the variance 1; a penalty of M then removes every edge.
    The model is in the columns' own units either way. The trace is an upper bound, which ends at the maximum.

    >>> chain = GaussianMarkovNetwork("ABC", [0, 0, 0], [[2, -1, 0], [-1, 2, -1], [0, -1, 2]])
    >>> graphical_lasso(chain.sample(1000, rng=0), 150).model.edges
    (('A', 'B'), ('B', 'C'))
    """
    require_positive("penalty", penalty, or_zero=True)
    sample = Sample.of(data, weights)
    S = sample.correlations() if penalty else sample.require_spread("Leave columns out, or use a positive penalty.")
    M, n, units = sample.total, len(S), np.outer(sample.scale, sample.scale)
    limit = penalty / M * (1 - np.eye(n)) / (1 if standardise else units)

    def dual(U: Array) -> tuple[float, Array] | None:
        return _log_det_and_inverse(S + U)

    def model(ending: tuple[Array, Array]) -> GaussianMarkovNetwork:
        U, Lambda = ending
        sparse = Lambda * (limit * np.sign(Lambda) == U) if ascent.converged else Lambda
        return GaussianMarkovNetwork(sample.variables, sample.centre, sparse / units)

    shrinkage = (limit / np.maximum(np.abs(S), 1e-300))[limit > 0].min(initial=1) if penalty else 0
    starts = np.clip(-S, -limit, limit), np.clip(-shrinkage * S, -limit, limit)  # the second keeps S + U invertible
    if (start := next((U for U in starts if not _cholesky(S + U)[1]), None)) is None:
        raise ValueError("Some columns are linear functions of others, and the penalty is too small to allow for that.")
    ascent = maximise_within(dual, _inverse_hessian, start, limit, max_iter=max_iter, tol=tol)
    bound = sample.log_units - M / 2 * (ascent.trace + n + n * LOG_2PI)
    return replace(ascent, trace=bound).finish(model, "penalised log-likelihood")


def _cholesky(matrix: Array) -> tuple[Array, int]:
    return scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)


def _log_det_and_inverse(matrix: Array) -> tuple[float, Array] | None:
    """None unless the matrix, which is overwritten, is positive definite."""
    L, failed = _cholesky(matrix)
    if failed:
        return None
    log_det = 2 * np.log(L.diagonal()).sum()
    half = scipy.linalg.lapack.dpotri(L, lower=True, overwrite_c=True)[0]
    inverse = half.T + half
    np.fill_diagonal(inverse, half.diagonal())
    return log_det, inverse


def _inverse_hessian(Lambda: Array, free: Array) -> Callable[[Array], Array]:
    """If every entry of U were free, Newton's step for the slope G would be Σ G Σ, where Σ = Λ⁻¹.

    The entries that are held at a limit resist Σ's longest directions. So Λ is first mixed with its diagonal, the more
    so the more are held. The result is only a guess, for which single precision is enough.
    """
    held = 1 - np.count_nonzero(free) / free.size
    mixed = Lambda * ((1 - held) / (1 + held))
    np.fill_diagonal(mixed, Lambda.diagonal())
    Sigma = _log_det_and_inverse(mixed)[1].astype(np.float32)  # type: ignore[index]

    def newton(G: Array) -> Array:
        half = Sigma @ scipy.linalg.blas.strmm(1, G.T, Sigma.T)  # from one triangle of G, whose diagonal is 0
        return (half + half.T).astype(float)

    return newton
