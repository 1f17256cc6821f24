"""A mixture of Gaussians, by EM."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.checks import require_count, require_positive, require_tolerance
from ..core.fit import Fit, likelihood_name
from ..core.types import Rng
from ..optimise import best_of, iterate
from .mixture import GaussianMixture
from .moments import Collapse, Components, ExpectedMoments
from .starts import from_model, k_means, to_model
from .table import Sample


def fit_mixture(
    data: pd.DataFrame,
    components: int | None = None,
    *,
    pseudo_rows: float = 0,
    start: GaussianMixture | None = None,
    restarts: int | None = None,
    max_iter: int = 1000,
    tol: float | None = None,
    rng: Rng = None,
    weights: ArrayLike | None = None,
) -> Fit[GaussianMixture]:
    """Climb the likelihood of a mixture with so many `components`, until a step gains less than `tol` a row (1e-6).

        E-step:  r_k[m] ∝ π_k N(x[m]; μ_k, Σ_k)      M_k = Σ_m r_k[m]
        M-step:  π_k = M_k / M      μ_k and Σ_k are the mean and covariance of the rows, weighted by r_k

    The best of `restarts` starts is returned: by default five, or only the `start` if there is one. A start is given
    up if a component collapses onto a few rows, where the likelihood is unbounded; its trace in `details["traces"]`
    is -inf. `pseudo_rows` is a prior that prevents this. Each Σ_k is then estimated as if from that many more rows,
    which have each column's overall variance and no correlation. The rows must be complete. Their units do not matter.

    >>> model = fit_mixture(pd.DataFrame({"x": [0, 1, 2, 10, 11, 12]}), 2, rng=0).model
    >>> np.sort(model.means[:, 0]).round(3)
    array([ 1., 11.])
    """
    require_tolerance(tol)
    require_positive("pseudo_rows", pseudo_rows, or_zero=True)
    K = _size(components, start)
    sample, rng = Sample.of(data, weights, start.variables if start else ()), np.random.default_rng(rng)
    if not pseudo_rows:
        sample.require_spread("Leave columns out, or pass pseudo_rows=1.")
    M, log_units, identity = sample.total, sample.log_units, np.eye(len(sample.z))
    expected_moments = ExpectedMoments(sample, K, pseudo_rows)

    def step(theta: Components) -> tuple[float, Components]:
        log_likelihood, (M_k, mu, Sigma) = expected_moments(theta)
        if pseudo_rows:
            shrinkage = (pseudo_rows / (M_k + pseudo_rows))[:, None, None]
            Sigma = (1 - shrinkage) * Sigma + shrinkage * identity
        return log_likelihood + log_units + _log_prior(theta, pseudo_rows), Components(M_k / M, mu, Sigma)

    def run(attempt: int) -> Fit[Components]:
        try:
            theta = from_model(sample, start) if start and attempt == 0 else k_means(sample, K, rng)
            return iterate(step, theta, max_iter=max_iter, tol=(1e-6 if tol is None else tol) * M)
        except Collapse:
            return Fit(None, np.array([-np.inf]))  # type: ignore[arg-type]

    best = best_of(run, (1 if start else 5) if restarts is None else restarts)
    if best.model is None:
        raise ValueError(
            "From every start, a component lost its rows or collapsed onto a few, as outliers and repeated values "
            f"make it do. Use fewer components{'' if pseudo_rows else ', or pass pseudo_rows=1'}."
        )
    return best.finish(partial(to_model, sample), likelihood_name(pseudo_rows or None))


def _log_prior(theta: Components, pseudo_rows: float) -> float:
    """-M' Σ_k KL(N(0, I) ‖ N(0, Σ_k)): the log-likelihood of the pseudo-rows, less its largest value."""
    if not pseudo_rows:
        return 0.0
    spreads = np.linalg.eigvalsh(theta.covariances)
    return -pseudo_rows / 2 * (np.log(spreads) + 1 / spreads - 1).sum()


def _size(components: int | None, start: GaussianMixture | None) -> int:
    if start is None:
        require_count("components", components, 1)
        return components  # type: ignore[return-value]
    if not isinstance(start, GaussianMixture):
        raise TypeError(f"start= takes a GaussianMixture, such as an earlier fit.model, not {start!r}.")
    if components not in (None, len(start.means)):
        raise ValueError(f"The start has {len(start.means)} components, not {components!r}.")
    return len(start.means)
