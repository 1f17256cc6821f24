"""A mixture's E-step: each component's share of the rows, with their mean and covariance."""

from typing import NamedTuple

import numpy as np
import scipy

from ..core.types import Array
from .normal import LOG_2PI
from .sweep import Sweep
from .table import FLAT, Sample

NARROW = 1e-4  # a variance so small beside the squares that it comes from loses four of its sixteen digits


class Components(NamedTuple):
    sizes: Array
    means: Array
    covariances: Array


class Collapse(Exception):
    """A component has lost its rows, or has shrunk onto a few of them."""


class ExpectedMoments:
    """The log-likelihood of z; and the count, mean and covariance of the rows, weighted by each responsibility.

    The quick way sums the products of z itself, and finds a covariance as E[z zᵀ] - μ μᵀ. That would lose the digits
    of a component that is narrow, before the step or after it. Then each is measured by its own residuals.
    """

    def __init__(self, sample: Sample, K: int, pseudo_rows: float) -> None:
        self._sweep, self._pseudo_rows = Sweep(sample, K), pseudo_rows
        self._fewest = FLAT * sample.weights.min()

    def __call__(self, components: Components) -> tuple[float, Components]:
        pi, mu, Sigma = components
        (K, n), L = mu.shape, _cholesky(Sigma)
        W = np.zeros((K, n + 1, n + 1))  # W [1; z] = [1; L⁻¹ (z - μ)], where Σ = L Lᵀ
        W[:, 0, 0], W[:, 1:, 1:] = 1, [scipy.linalg.lapack.dtrtri(L_k.T)[0].T for L_k in L]
        W[:, 1:, :1] = -W[:, 1:, 1:] @ mu[..., None]
        log_peaks = np.log(pi) - np.log(L.diagonal(0, 1, 2)).sum(axis=1) - (n * LOG_2PI - 1) / 2  # for the leading 1

        if _broad(mu, 1 / (W * W).sum(axis=1)[:, 1:]):  # each column's variance, given all the others
            Q, largest = W.swapaxes(1, 2) @ W / -2, int(pi.argmax())
            Q[:, 0, 0] += log_peaks
            log_likelihood, sums = self._sweep.by_forms(Q, largest)
            if sums[largest, 0, 0] > sums[:, 0, 0].max() / 100:  # or else subtraction has left too few digits
                M_k, means, S = moments = self._centred(sums)
                if _broad(means, S.diagonal(0, 1, 2) + self._pseudo_rows / M_k[:, None]):
                    return log_likelihood, moments

        log_likelihood, sums = self._sweep.by_residuals(W, log_peaks)
        M_k, means, S = self._centred(sums)
        S = L @ S @ L.swapaxes(1, 2)
        return log_likelihood, Components(M_k, mu + (L @ means[..., None])[..., 0], (S + S.swapaxes(1, 2)) / 2)

    def _centred(self, sums: Array) -> Components:
        """From each Σ r [1; u] [1; u]ᵀ, the count, mean and covariance of u."""
        counts = sums[:, 0, 0]
        if counts.min() < self._fewest:
            raise Collapse
        means, second = sums[:, 0, 1:] / counts[:, None], sums[:, 1:, 1:] / counts[:, None, None]
        return Components(counts, means, second - means[:, :, None] * means[:, None])


def _broad(means: Array, variances: Array) -> bool:
    return bool((variances > NARROW * (1 + means**2)).all())


def _cholesky(covariances: Array) -> Array:
    try:
        L = np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        raise Collapse from None
    unexplained = L.diagonal(0, 1, 2) ** 2
    if (unexplained < FLAT * np.maximum(covariances.diagonal(0, 1, 2), FLAT)).any():
        raise Collapse
    return L
