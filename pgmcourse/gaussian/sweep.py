"""One pass over the rows for a mixture: quadratic forms give the responsibilities, which weight the outer products.

Each row is y = [1; z], so that a quadratic form in y has linear and constant terms too, and Σ r y yᵀ holds a count,
a sum and the sums of products. Most of the time goes on two matrix products, and each needs only a triangle.
"""

from functools import cached_property

import numpy as np

from ..core.types import Array
from ..inference.spans import row_spans
from .table import Sample

CHUNK = 60_000  # so many numbers stay in the processor's cache
ROWS = 2000  # in a chunk at least, since a matrix product needs them to reach its speed
LEAST = -400  # a responsibility of e⁻⁴⁰⁰ adds nothing to any sum, and products of smaller ones are slow
NEGLIGIBLE = 1e-40  # a responsibility so far below its component's largest changes no digit of a sum
WIDE = 20  # with more columns than this, it pays to pick out the rows that are not negligible


class Sweep:
    """The rows of a sample, in chunks that suit K components."""

    def __init__(self, sample: Sample, K: int) -> None:
        z, w, n = sample.z, sample.weights, len(sample.z) + 1
        spans = row_spans(len(w), max(ROWS, CHUNK // (K * n)))
        self._chunks = [(np.vstack([np.ones(len(w[span])), z[:, span]]), w[span]) for span in spans]
        self._times = 2 * np.tri(n) - np.eye(n)  # how often each entry of a lower triangle is in a symmetric matrix
        self._pairs = np.nonzero(self._times)

    @cached_property
    def _total(self) -> Array:
        return np.sum([_outer_sums(y[None], w[None])[0] for y, w in self._chunks], axis=0)

    def by_residuals(self, W: Array, log_peaks: Array) -> tuple[float, Array]:
        """Σ ln p(y) and each Σ r_k u_k u_kᵀ, where u_k = W_k y and ln p(y, k) = log_peak_k - |u_k|² / 2."""
        triangles, log_likelihood, sums = _Triangles(W), 0.0, np.zeros(W.shape)
        for y, w in self._chunks:
            u = triangles.times(y)
            part, r = _normalise(log_peaks[:, None] - np.einsum("kjm,kjm->km", u, u) / 2, w)
            log_likelihood += part
            sums += _outer_sums(u, r)
        return log_likelihood, sums

    def by_forms(self, Q: Array, largest: int) -> tuple[float, Array]:
        """Σ ln p(y) and each Σ r_k y yᵀ, where ln p(y, k) = yᵀ Q_k y. The `largest` may get its sums by subtraction."""
        K, n, _ = Q.shape
        return self._by_pairs(Q) if n <= min(2 * K + 2, 48) else self._by_odds(Q, largest)

    def _by_pairs(self, Q: Array) -> tuple[float, Array]:
        """For few columns: the products y_i y_j are listed, as features that all components share."""
        i, j = self._pairs
        eta, log_likelihood, expected = (Q * self._times)[:, i, j], 0.0, np.zeros((len(Q), len(i)))
        for y, w in self._chunks:
            features = y.take(i, axis=0)
            features *= y.take(j, axis=0)
            part, r = _normalise(eta @ features, w)
            log_likelihood += part
            expected += r @ features.T
        sums = np.empty(Q.shape)
        sums[:, i, j] = sums[:, j, i] = expected
        return log_likelihood, sums

    def _by_odds(self, Q: Array, base: int) -> tuple[float, Array]:
        """For many columns. One component is free: the others need only their odds against it, and it has the rest."""
        others = np.arange(len(Q)) != base
        triangles = _Triangles((Q[others] - Q[base]) * self._times)
        log_likelihood, sums = float(np.vdot(Q[base], self._total)), np.zeros(Q.shape)
        for y, w in self._chunks:
            log_odds = np.zeros((len(Q), len(w)))
            np.einsum("kjm,jm->km", triangles.times(y), y, out=log_odds[1:])
            part, r = _normalise(log_odds, w)
            log_likelihood += part
            sums[others] += _outer_sums(y[None], r[1:])
        sums[base] = self._total - sums.sum(axis=0)
        return log_likelihood, sums


class _Triangles:
    """Lower triangular matrices, interleaved so that one product serves the same band of lines in all of them."""

    def __init__(self, matrices: Array) -> None:
        self._K, self._n, _ = matrices.shape
        self._lines = matrices.swapaxes(0, 1).reshape(-1, self._n)
        self._bands = row_spans(self._n, 8 * (1 + self._n // 64))

    def times(self, y: Array) -> Array:
        """(K, n, rows): each matrix @ y."""
        product = np.empty((len(self._lines), y.shape[1]))
        for band in self._bands:
            lines = slice(self._K * band.start, self._K * band.stop)
            np.matmul(self._lines[lines, : band.stop], y[: band.stop], out=product[lines])
        return product.reshape(self._n, self._K, y.shape[1]).swapaxes(0, 1)


def _normalise(log_joint: Array, w: Array) -> tuple[float, Array]:
    """Σ_m w_m ln Σ_k exp log_joint[k, m], and the responsibilities times w. These overwrite `log_joint`."""
    top = log_joint.max(axis=0)
    log_joint -= top
    r = np.exp(np.maximum(log_joint, LEAST, out=log_joint), out=log_joint)
    p = r.sum(axis=0)
    r *= w / p
    return w @ (np.log(p) + top), r


def _outer_sums(u: Array, r: Array) -> Array:
    """Each Σ_m r[k, m] u[k, :, m] u[k, :, m]ᵀ. One u may serve for every k."""
    if u.shape[1] > WIDE and (kept := r > NEGLIGIBLE * r.max(axis=1, keepdims=True)).sum() < kept.size / 2:
        each = zip(np.broadcast_to(u, (len(r), *u.shape[1:])), r, map(np.flatnonzero, kept))
        return np.array([(v := u_k[:, m] * np.sqrt(r_k[m])) @ v.T for u_k, r_k, m in each])
    v = u * np.sqrt(r)[:, None]
    return v @ v.swapaxes(1, 2)
