"""A guess at how sharply a chain's likelihood bends, which shortens L-BFGS.

It grows as the root of a feature's count, not as the count: a frequent feature's positions are soon predicted with
confidence, and then they bend it little.
"""

import numpy as np
import scipy

from ...core.types import Array
from ...optimise import Block
from .corpus import Corpus
from .emitter import COMMON

MOST_ROWS = 128
ONCE = 0.25  # the curvature of a weight whose pair occurs once: p (1 - p) at its greatest


def curvature(data: Corpus) -> tuple[Array, Block]:
    """A number for each weight; and a matrix for the commonest rows of W and A, whose features overlap the most.

    Row j of A counts as the weights of one more feature, which says that the previous label is j. Adding a constant
    to a row of W changes no probability. One matrix serves every label, so that no step strays in that direction.
    """
    (W, A), K = data.layout, len(data.labels)
    widths = np.append(np.diff(W.indptr), A.sum(axis=1))
    starts, row = np.cumsum(widths) - widths, np.repeat(np.arange(len(widths)), widths)
    counts, weight = np.bincount(row, data.counts, len(widths)), data.weights.mean()
    rows = np.flatnonzero((widths == K) & (counts >= COMMON * weight))
    rows = np.sort(rows[np.argsort(-counts[rows], kind="stable")[:MOST_ROWS]])
    sizes = np.outer(data.sizes[starts[rows]], data.sizes[starts[rows]])
    values, vectors = np.linalg.eigh(_overlaps(data, rows) / sizes / K)
    root = vectors * np.sqrt(weight * (np.maximum(values, 0) + weight)) @ vectors.T
    places = starts[rows, None] + np.arange(K)
    # Within a row of A the counts may differ vastly, as when labels last, and the rare transitions would lag behind.
    shares = np.where(places < W.nnz, 1, K * data.counts[places] / counts[rows, None])
    return ONCE * data.sizes**2 * np.sqrt(weight * data.counts), Block(places, ONCE * sizes * root, np.sqrt(shares))


def _overlaps(data: Corpus, rows: Array) -> Array:
    """Σ_t w f_t f_tᵀ, where f_t has the features of these rows."""
    (n, D), root_w = data.x.shape, np.sqrt(np.repeat(data.weights, data.lengths))
    later = np.ones(n)
    later[np.cumsum(data.lengths) - data.lengths] = 0
    previous = scipy.sparse.csr_array((later, np.roll(data.y, 1), np.arange(n + 1)), (n, len(data.labels)))
    x, previous = data.x[:, rows[rows < D]], previous[:, rows[rows >= D] - D]
    if not scipy.sparse.issparse(x):
        f = np.hstack([x, previous.toarray()]) * root_w[:, None]
        return f.T @ f
    f = scipy.sparse.hstack([x, previous], format="csr")
    f.data *= np.repeat(root_w, np.diff(f.indptr))
    return (f.T @ f).toarray()
