"""The three Gaussian learners beside scikit-learn, on small and large tables."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.covariance import GraphicalLasso
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture

from pgmcourse import gaussian

from ..harness import Result, speed, timed

STEPS = 20


def mixture(M: int, n: int, K: int, rng: np.random.Generator) -> Result:
    x = rng.normal(size=(K, n))[rng.integers(K, size=M)] * 3 / n**0.5 + rng.normal(size=(M, n))
    data, pi, mu, Sigma = pd.DataFrame(x), np.full(K, 1 / K), x[:K] / 2, np.tile(4 * np.eye(n), (K, 1, 1))
    same = {"weights_init": pi, "means_init": mu, "precisions_init": np.linalg.inv(Sigma), "init_params": "random"}
    start = gaussian.GaussianMixture(range(n), pi, mu, Sigma)
    with warnings.catch_warnings(action="ignore"):  # both are stopped before they converge
        theirs, peer = timed(partial(GaussianMixture(K, max_iter=STEPS, tol=0, reg_covar=0, **same).fit, x))
        ours, fit = timed(partial(gaussian.fit_mixture, data, start=start, max_iter=STEPS, tol=0))
    np.testing.assert_allclose(fit.model.covariances, peer.covariances_, atol=1e-8)
    work = f"Gaussian mixture, {STEPS} steps, {M:,} × {n}, {K} components"
    return speed(work, "scikit-learn", theirs, ours, 2, "covariances within 1e-8")


def sparse_network(n: int, rng: np.random.Generator) -> gaussian.LinearGaussianNetwork:
    B = np.triu(rng.random((n, n)) < 3 / n, 1) * rng.uniform(0.3, 0.7, (n, n)) * rng.choice([-1, 1], (n, n))
    return gaussian.LinearGaussianNetwork(range(n), np.zeros(n), B, np.ones(n))


def lasso(M: int, n: int, alpha: float, rng: np.random.Generator) -> Result:
    data = sparse_network(n, rng).sample(M, rng)
    x = data.to_numpy()
    theirs, _ = timed(partial(GraphicalLasso(alpha).fit, x))
    ours, fit = timed(partial(gaussian.graphical_lasso, data, alpha * M))
    precise = GraphicalLasso(alpha, tol=1e-7, enet_tol=1e-10).fit(x)
    np.testing.assert_allclose(fit.model.precision, precise.precision_, atol=1e-3)
    work = f"Graphical lasso, {M:,} × {n}, alpha {alpha}"
    return speed(work, "scikit-learn", theirs, ours, 2, "precision within 1e-3")


def regressions(M: int, n: int, rng: np.random.Generator) -> Result:
    truth = sparse_network(n, rng)
    data = truth.sample(M, rng)
    x, families = data.to_numpy(), [(j, U) for j, U in enumerate(truth.coefficients.T != 0) if U.any()]
    theirs, peers = timed(lambda: [LinearRegression().fit(x[:, U], x[:, j]) for j, U in families])
    ours, fit = timed(partial(gaussian.fit_mle, truth, data))
    for (j, U), peer in zip(families, peers):
        np.testing.assert_allclose(fit.model.coefficients[U, j], peer.coef_, atol=1e-8)
    return speed(f"Linear Gaussian network, {M:,} × {n}", "scikit-learn", theirs, ours, 2, "coefficients within 1e-8")


def run() -> Iterator[Result]:
    rng = np.random.default_rng(0)
    for shape in [(300, 4, 3), (100_000, 2, 5), (20_000, 10, 8), (5000, 50, 4), (3000, 150, 2)]:
        yield mixture(*shape, rng)
    for M, n, alpha in [(200, 8, 0.1), (50, 60, 0.2), (1000, 100, 0.05), (2000, 300, 0.1)]:
        with warnings.catch_warnings(action="ignore"):  # on one of these, scikit-learn stops at its limit of steps
            result = lasso(M, n, alpha, rng)
        yield result
    for M, n in [(200, 8), (50_000, 100)]:
        yield regressions(M, n, rng)
    yield mixture(4000, 80, 8, rng)
