"""The training set of a chain: checked, coded, and with its choice of weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ...core.checks import chosen
from ...core.coding.sequences import Labels, encode_labels
from ...core.coding.tables import row_weights
from ...core.types import Array, State
from ..outsized import Outsized
from .emitter import COMMON
from .examples import ChainExamples, Layout
from .model import ChainCRF
from .sequences import Matrix, Sequences, encode_sequences

MOST_WEIGHTS = 2 * 10**7
MOST_LABELS = 1000
# The value of the two features that mark a sequence's ends. Like intercepts, their weights need a weak prior:
# at 1, a telling word outvotes them, and a tagger may begin with a label that never begins a sentence.
END_MARK = 3.0


@dataclass(frozen=True, eq=False)
class Corpus:
    labels: tuple[State, ...]
    names: tuple[str, ...] | None
    x: Matrix
    y: Array
    lengths: Array
    weights: Array
    layout: Layout
    ends: bool
    """Whether x has two more columns, which mark first and last positions, and give `start` and `end`."""
    counts: Array
    """For each weight, how often its pair occurs, plus one."""
    sizes: Array
    """For each weight, the root mean square of its feature's values other than 0."""
    outsized: Outsized

    @property
    def total(self) -> float:
        """The weighted number of positions."""
        return float(self.weights @ self.lengths)

    def examples(self, mask: Array | None = None) -> ChainExamples:
        """All the sequences, or those that `mask` chooses."""
        if mask is None:
            return ChainExamples(self.x, self.y, self.lengths, self.weights, self.layout)
        rows = np.repeat(mask, self.lengths)
        return ChainExamples(self.x[rows], self.y[rows], self.lengths[mask], self.weights[mask], self.layout)

    def model(self, theta: Array) -> ChainCRF:
        W, A = self.layout.unpack(theta)
        if not self.ends:
            return ChainCRF(self.labels, W, A, self.names)
        start, end = END_MARK * W[-2:].toarray()
        return ChainCRF(self.labels, W[:-2], A, self.names, start=start, end=end)


def prepare(
    sequences: Sequences,
    labels: Labels,
    pairs: str,
    weights: ArrayLike | None,
    states: Sequence[State] | None,
    ends: bool = False,
) -> Corpus:
    pairs = chosen("pairs", pairs, "auto", "all", "seen")
    x, lengths, names, _ = encode_sequences(sequences)
    if not lengths.any():
        raise ValueError("The sequences are empty: there is nothing to learn from.")
    states, y = encode_labels(labels, lengths, states)
    if (K := len(states)) > MOST_LABELS:
        raise ValueError(f"There are {K:,} different labels, and the limit is {MOST_LABELS:,}. Are they measurements?")
    weights = row_weights(None if weights is None else np.asarray(weights), pd.RangeIndex(len(lengths)))
    if not (kept := weights * lengths > 0).all():
        if not kept.any():
            raise ValueError("Every sequence is empty or has weight 0: there is nothing to learn from.")
        rows = np.repeat(kept, lengths)
        x, y, lengths, weights = x[rows], y[rows], lengths[kept], weights[kept]
    if ends:
        x = _with_ends(x, lengths)

    w, later = np.repeat(weights, lengths), np.delete(np.arange(len(y)), np.cumsum(lengths) - lengths)
    links = np.bincount(y[later - 1] * K + y[later], w[later], K * K).reshape(K, K)
    seen, sizes = _occurrences(x, scipy.sparse.csr_array((w, y, np.arange(len(y) + 1)), (len(y), K)))
    every_label = np.full(x.shape[1], pairs != "seen")
    if pairs == "auto" and scipy.sparse.issparse(x):
        every_label = seen.sum(axis=1) >= COMMON
        every_label[x.shape[1] - 2 * ends :] = True
    layout = Layout(_with_full_rows(seen, every_label), (links > 0) | (pairs != "seen"))
    counts = np.concatenate([layout.emissions.data, links[layout.transitions]])
    outsized = Outsized.among(x, sizes[: len(sizes) - 2 * ends], names)
    sizes = np.append(np.repeat(sizes, np.diff(layout.emissions.indptr)), np.ones(layout.transitions.sum()))
    return Corpus(states, names, x, y, lengths, weights, layout, ends, counts + weights.mean(), sizes, outsized)


def _with_ends(x: Matrix, lengths: Array) -> Matrix:
    marks, stops = np.zeros((x.shape[0], 2)), np.cumsum(lengths)
    marks[stops - lengths, 0] = marks[stops - 1, 1] = END_MARK
    if scipy.sparse.issparse(x):
        return scipy.sparse.hstack([x, scipy.sparse.csr_array(marks)], format="csr")
    return np.hstack([x, marks])


def _occurrences(x: Matrix, labels: Matrix) -> tuple[Matrix, Array]:
    """How often each feature is other than 0 at each label, and the root mean square of those values."""
    x = scipy.sparse.csr_array(x)
    present = scipy.sparse.csr_array((x.data != 0, x.indices, x.indptr), x.shape, dtype=float)
    squares, times = (np.bincount(x.indices, values, x.shape[1]) for values in (x.data**2, present.data))
    return (labels.T.tocsr() @ present).T.tocsr(), np.sqrt(np.where(squares > 0, squares, 1) / np.maximum(times, 1))


def _with_full_rows(seen: Matrix, rows: Array) -> Matrix:
    """`seen`, with a stored zero in each gap of the chosen rows."""
    K, entries = seen.shape[1], seen.tocoo()
    if (size := K * rows.sum() + (~rows[entries.row]).sum()) > MOST_WEIGHTS:
        raise ValueError(
            f'The model would have {size:,} weights, and the limit is {MOST_WEIGHTS:,}. Use pairs="seen", or fewer '
            "features."
        )
    row, column = np.divmod(np.arange(K * rows.sum()), K)
    places = np.append(entries.row, np.flatnonzero(rows)[row]), np.append(entries.col, column)
    return scipy.sparse.coo_array((np.append(entries.data, np.zeros(len(row))), places), seen.shape).tocsr()
