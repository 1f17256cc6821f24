"""Coded sequences, and the counts of a hidden Markov model's three tables in them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ..bayes.families import Families
from ..bayes.network import log
from ..core.coding.tables import row_weights
from ..core.types import Array, State
from ..inference.engine import ImpossibleEvidenceError
from ..inference.exact.chains import SAFE, Batch, Posterior, forward_backward

PARENTS = {"next": ["state"], "symbol": ["state"]}
NEGLIGIBLE = 1e-30


def shared_tables(states: Iterable[State], symbols: Iterable[State]) -> Families:
    """The layout of π, A and B, which are the tables P(state), P(next | state) and P(symbol | state)."""
    return Families({"state": tuple(states), "next": tuple(states), "symbol": tuple(symbols)}, PARENTS)


class Corpus:
    """Weighted sequences of symbols, whose code is -1 where one is missing."""

    def __init__(self, families: Families, codes: Array, lengths: Array, weights: ArrayLike | None = None) -> None:
        self.families = families
        self.K, _, self.V = families.graph.cards
        given = None if weights is None else np.asarray(weights)  # a Series is matched by position
        self.weights = row_weights(given, pd.RangeIndex(len(lengths)))
        self.total = float(self.weights @ lengths)
        self.batch = Batch(lengths, self.K)
        missing = (codes < 0) | np.repeat(self.weights == 0, lengths)  # so that what has no weight is never impossible
        self.x = np.where(missing, self.V, codes)[self.batch.order]  # a missing symbol is number V
        self._openings, which = np.unique(self.x[self.batch.first], return_inverse=True)
        self._rows = self.x.copy()
        self._rows[self.batch.first] = self.V + 1 + which

    def scores(self, theta: Array) -> tuple[Array, Array]:
        """s[t, k] = ln B[k, x_t], with ln π added at each first position; and ln A."""
        s, log_A = self._distinct_scores(theta)
        return s.take(self._rows, axis=0), log_A

    def counts(self, y: Array) -> Array:
        """How often each entry of π, A and B is used, when the states are y."""
        batch, K = self.batch, self.K
        y, w = y[batch.order], self.weights[batch.chain]
        starts = np.bincount(y[batch.first], w[batch.first], K)
        moves = np.bincount(y[batch.previous] * K + y[batch.later], w[batch.later], K * K)
        emitted = np.bincount(y * (self.V + 1) + self.x, w, K * (self.V + 1)).reshape(K, -1)[:, :-1]
        return np.concatenate([starts, moves, emitted.ravel()])

    def expected_counts(self, theta: Array) -> tuple[Array, float]:
        """The expectation of `counts` given the symbols, and the log-likelihood."""
        s, log_A = self._distinct_scores(theta)
        log_p, gamma, xi = self._quick_posterior(s, log_A) or self._forward_backward(s, log_A)
        require_possible(log_p)
        starts, emitted = gamma.take(self.batch.first, axis=0).sum(axis=0), (self._occurrences @ gamma)[:-1].T
        return np.concatenate([starts, xi.ravel(), emitted.ravel()]), float(self.weights @ log_p)

    def posterior(self, theta: Array) -> Posterior:
        """Forward-backward. A sequence that cannot occur has the log-likelihood -∞, and spoils the other fields."""
        return self._forward_backward(*self._distinct_scores(theta))

    def _distinct_scores(self, theta: Array) -> tuple[Array, Array]:
        """A row of s for each symbol, for a missing one, and for each that begins a sequence; and ln A."""
        log_pi, log_A, log_B = self.families.graph.tables(log(theta))
        s = np.zeros((self.V + 1 + len(self._openings), self.K))  # summing a missing symbol out gives 1
        s[: self.V] = log_B.T
        s[self.V + 1 :] = s.take(self._openings, axis=0) + log_pi
        return s, log_A

    def _forward_backward(self, s: Array, log_A: Array) -> Posterior:
        with np.errstate(divide="ignore", invalid="ignore"):
            posterior = forward_backward(self.batch, s, log_A, self.weights, self._rows)
        posterior.log_partition[np.isnan(posterior.log_partition)] = -np.inf
        return posterior

    def _quick_posterior(self, s: Array, log_A: Array) -> Posterior | None:
        """EM drives some transitions towards 0, which would force the recursion into logarithms, which is slow.

        So make them merely tiny. If the sequences then make no use of them, they made no difference.
        """
        if log_A.min() >= 1 - SAFE:
            return None
        log_p, gamma, xi = self._forward_backward(s, raised := np.maximum(log_A, 1 - SAFE))
        unused = xi[raised > log_A].sum() <= NEGLIGIBLE * self.weights[self.weights > 0].min()
        return Posterior(log_p, gamma, xi * np.exp(log_A - raised)) if unused else None

    @cached_property
    def _occurrences(self) -> Any:
        """(symbols + 1, positions): 1 where the position has the symbol."""
        n = len(self.x)
        return scipy.sparse.csc_array((np.ones(n), self.x, np.arange(n + 1)), (self.V + 1, n))


def require_possible(log_likelihoods: Array) -> None:
    if (impossible := log_likelihoods == -np.inf).any():
        raise ImpossibleEvidenceError(
            f"Sequence {impossible.argmax()} has probability zero under the model. "
            "A model that is fitted with a prior, such as DirichletPrior(0.1), rules nothing out."
        )
