"""The conditionals of a densely connected network: all variables and rows in one matrix product.

Each variable's commonest state is its reference, and each other state is a *slot*. With X the slots' 0/1
values, the log-odds of every slot against its reference, in every row, are

    η = W [X; 1] + (the cells of three or more variables, through a sparse matrix).

A *literal* is any (variable, state): a slot, or a reference, which is 1 minus the variable's slots.
"""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from ...core.rows import Rows, code_type
from ...core.types import Array
from ...inference.graph import Conjunction, FactorGraph
from ...inference.spans import row_spans
from ...optimise.orthant import Curvature

BLOCK = 2**15  # numbers handled at a time, so that they stay in the processor's cache
SPARSE_SHARE = 0.06  # of ones in X, below which a product is quicker if it skips the zeros
SPARSE_SLOTS = 32  # in such a product at a time
Sparse: TypeAlias = "scipy.sparse.csr_array"
Moves: TypeAlias = tuple[Array, Array, Array]  # Σ variance × move over the rows, by slot and cell; the slot; the cell


class _Places(NamedTuple):
    """The log-odds that a conjunction moves: a run of rows for each slot."""

    places: Array
    slots: Array
    signs: Array
    lengths: Array


class Slots:
    """Complete rows as a 0/1 matrix. Every model of the same rows can share it."""

    def __init__(self, rows: Rows, dtype: Any = np.float64) -> None:
        self.rows, self.dtype, self.weights = rows, dtype, rows.weights.astype(dtype)
        cards = rows.cards
        self.reference = [int(rows.counts((v,)).argmax()) for v in range(len(cards))]
        self.literals = [(v, s) for v, card in enumerate(cards) for s in range(card)]
        self.first = np.cumsum([0, *cards])
        """Where each variable's literals start."""
        slots = sorted((cards[v], v, s) for v, s in self.literals if s != self.reference[v])
        self.size = size = len(slots)
        self.variable = np.array([v for _, v, _ in slots], np.intp)
        ones = len(rows) + np.count_nonzero(rows.codes != np.array(self.reference)[:, None])
        sparse = ones < SPARSE_SHARE * size * len(rows)
        self.x = np.ones((size + 1, len(rows)), np.int8 if sparse and dtype is np.float64 else dtype)
        """(slots + 1, rows): X, and a last row of ones."""
        basis = np.zeros((len(self.literals) + 1, size + 1), np.int8)
        basis[[*(self.first[:-1] + self.reference), -1], size] = 1
        for k, (_, v, s) in enumerate(slots):
            self.x[k] = rows.codes[v] == s
            basis[self.first[v] + s, k], basis[self.first[v] + self.reference[v], k] = 1, -1
        self._sparse = scipy.sparse.csr_array(self.x, dtype=dtype).T.tocsr() if sparse else None
        self.basis = scipy.sparse.csr_array(basis, dtype=dtype)
        """basis @ x gives every literal, and then the constant 1."""
        self._basis_t = scipy.sparse.csr_array(basis.T, dtype=float)
        self.signs = self.basis[:-1, :-1]
        """(literals, slots): what a weight on each literal adds to each log-odds."""
        self._moves = np.split(np.array([self.signs.indices, self.signs.data], np.int32), self.signs.indptr[1:-1], 1)
        self._blocks, start = [], 0
        for card, group in groupby(card for card, _, _ in slots):
            stop, step = start + len(list(group)), (card - 1) * max(1, BLOCK // (len(rows) * (card - 1)))
            self._blocks += [(slice(k, min(k + step, stop)), card - 1) for k in range(start, stop, step)]
            start = stop
        self._places: dict[Conjunction, _Places] = {}

    def times(self, w: Array, out: Array) -> Array:
        """(slots, rows): w @ x."""
        if self._sparse is None:
            return np.matmul(w, self.x, out=out)
        for span in row_spans(len(w), SPARSE_SLOTS):
            out[span] = (self._sparse @ w[span].T).T
        return out

    def sums(self, values: Array) -> Array:
        """(slots, slots + 1): values @ xᵀ."""
        if self._sparse is None:
            return values @ self.x.T
        return np.vstack([values[span] @ self._sparse for span in row_spans(len(values), SPARSE_SLOTS)])

    def normalise(self, eta: Array) -> Array:
        """Turn log-odds into residuals w (x - p), in place. Returns each row's Σ_v ln P(x_v | the rest)."""
        total = np.zeros(len(self.rows))
        for span, width in self._blocks:
            odds, x = (a[span].reshape(-1, width, len(total)) for a in (eta, self.x))
            log_p = x * odds
            if width == 1:
                z = np.exp(np.minimum(odds, 80))  # past 80, ln(1 + e^η) is η to the last digit
                z += 1
                log_p -= np.maximum(np.log(z), odds)
                np.divide(1, z, out=odds)
                odds += x
                odds -= 1
            else:
                top = odds.max(axis=1, initial=0, keepdims=True)
                p = np.exp(odds - top)
                z = p.sum(axis=1, keepdims=True) + np.exp(-top)
                log_p = log_p.sum(axis=1, keepdims=True) - top - np.log(z)
                np.subtract(x, p / z, out=odds)
            odds *= self.weights
            total += log_p.sum(axis=(0, 1))
        return total

    def influence(self, conjunctions: list[Conjunction]) -> Sparse:
        """(conjunctions, slots × rows): ∂η/∂weight, which is ±1 wherever all of the other literals hold."""
        found = [self._place(c) for c in conjunctions]
        places = np.concatenate([np.zeros(0, np.int32), *(f.places for f in found)])
        signs = np.concatenate([np.zeros(0, self.dtype), *(f.signs.repeat(f.lengths) for f in found)])
        starts = np.cumsum([0, *(len(f.places) for f in found)], dtype=np.int32)
        return scipy.sparse.csr_array((signs, places, starts), (len(found), self.size * len(self.rows)))

    def entries(self, conjunction: Conjunction) -> int:
        """How many log-odds the conjunction moves, over all rows."""
        return len(self._place(conjunction).places)

    def forget(self, keep: list[Conjunction]) -> None:
        """Free what is remembered of any conjunction but these."""
        self._places = {c: self._places[c] for c in keep if c in self._places}

    def runs(self, conjunctions: list[Conjunction], influence: Sparse) -> tuple[Sparse, Array, Array]:
        """The influence with a row for each (conjunction, slot), and the slot and conjunction of each row."""
        lengths = [np.zeros(0, np.int32), *(self._places[c].lengths for c in conjunctions)]
        starts = np.concatenate([[0], *lengths]).cumsum(dtype=np.int32)
        runs = scipy.sparse.csr_array(
            (influence.data, influence.indices, starts), (len(starts) - 1, influence.shape[1])
        )
        slot = np.concatenate([lengths[0], *(self._places[c].slots for c in conjunctions)])
        return runs, slot, np.arange(len(conjunctions)).repeat([len(a) for a in lengths[1:]])

    def couplings(self, pairs: Array) -> Array:
        """W, from a weight on each two literals, or on one and the constant."""
        half = self._basis_t @ (self._basis_t @ pairs).T.copy()
        return (half + half.T)[:-1].astype(self.dtype, copy=False)

    def pair_sums(self, values: Array, signs: Sparse) -> Array:
        """For each two literals, or one and the constant: the sum of the `values` whose log-odds they move."""
        half = np.zeros((len(self.literals) + 1,) * 2)
        half[:, :-1] = self.basis @ (signs @ self.sums(values)).T
        return half + half.T

    def _place(self, conjunction: Conjunction) -> _Places:
        if conjunction not in self._places:
            self._places[conjunction] = self._find(conjunction)
        return self._places[conjunction]

    def _find(self, conjunction: Conjunction) -> _Places:
        variables, states = np.array(conjunction).T
        wrong = self.rows.codes[variables] != states.astype(self.rows.codes.dtype)[:, None]
        misses = wrong.sum(axis=0, dtype=code_type(len(conjunction)))
        near = np.flatnonzero(misses <= 1)
        others_hold = wrong.take(near, axis=1) == misses[near]
        moved = [self._moves[literal] for literal in self.first[variables] + states]
        slots, signs = np.concatenate(moved, axis=1)
        others_hold = others_hold.repeat([m.shape[1] for m in moved], axis=0)
        places = (slots[:, None] * len(self.rows) + near.astype(np.int32)).ravel().compress(others_hold.ravel())
        return _Places(places, slots, signs.astype(self.dtype), np.count_nonzero(others_hold, axis=1))


class DenseConditionals:
    """The pseudo-likelihood of some rows, as a function of a graph's finite log-potentials."""

    def __init__(self, graph: FactorGraph, slots: Slots) -> None:
        self.slots, first, one = slots, slots.first.tolist(), len(slots.literals)
        short, long, self.conjunctions = [], [], []
        tabled = [np.zeros((3, 0), np.intp)]  # the short cells of tables, which may be millions
        loose: list[tuple[int, Conjunction]] = []
        for shape, alike in groupby(zip(graph.shapes, graph.scopes, graph.offsets), itemgetter(0)):
            states, (_, scopes, starts) = np.indices(shape).reshape(len(shape), -1), zip(*alike)
            if len(shape) > 2:
                for scope, start in zip(scopes, starts):
                    loose += enumerate((tuple(zip(scope, row)) for row in states.T.tolist()), start)
                continue
            literals = slots.first[np.array(scopes), None] + states  # (tables, variables, cells)
            cells = np.add.outer(starts, np.arange(states.shape[1]))
            partners = literals[:, 1] if len(shape) == 2 else np.full(cells.shape, one)
            tabled.append(np.array([cells, literals[:, 0], partners]).reshape(3, -1))
        for cell, pairs in [*loose, *enumerate(graph.conjunctions, graph.offsets[-1])]:
            if len(pairs) > 2:
                long.append(cell)
                self.conjunctions.append(pairs)
            else:
                a, b = pairs[0], pairs[-1]
                short.append((cell, first[a[0]] + a[1], one if a is b else first[b[0]] + b[1]))
        (cells, left, right), n = np.hstack([*tabled, np.array(short, np.intp).reshape(-1, 3).T]), one + 1
        self.short, self.pairs = cells.astype(np.int32), (left * n + right).astype(np.min_scalar_type(-n * n))
        """The cells of one or two variables, and their places in a matrix of two literals, or one and the constant."""
        self.long, self.influence = np.array(long, np.int32), slots.influence(self.conjunctions)
        self.residuals = np.empty((slots.size, len(slots.rows)), slots.dtype)
        """w (x - p) at the latest log-potentials."""

    def by_row(self, log_potentials: Array) -> Array:
        """(rows,): Σ_v ln P(x_v | the rest)."""
        slots, n = self.slots, len(self.slots.literals) + 1
        pairs = np.bincount(self.pairs, log_potentials[self.short], n * n).reshape(n, n)
        eta = slots.times(slots.couplings(pairs), out=self.residuals)
        if len(self.long):
            eta += (log_potentials[self.long].astype(slots.dtype) @ self.influence).reshape(eta.shape)
        return slots.normalise(eta)

    def __call__(self, log_potentials: Array) -> tuple[float, Array]:
        """The sum over rows, and its gradient."""
        value, gradient = self.by_row(log_potentials) @ self.slots.rows.weights, np.empty(len(log_potentials))
        gradient[self.short] = self.slots.pair_sums(self.residuals, self.slots.signs).take(self.pairs)
        gradient[self.long] = self.influence @ self.residuals.ravel()
        return float(value), gradient

    def variances(self, overwrite: bool = False) -> Array:
        """(slots, rows): w p (1 - p) at the latest log-potentials, which is -∂²/∂η²."""
        variances = np.abs(self.residuals, out=self.residuals if overwrite else None)
        for size in variances:  # w p or w (1 - p)
            size *= 1 - size / self.slots.weights
        return variances

    def curvature(self, overwrite: bool = False) -> Curvature:
        """The Hessian at the latest log-potentials, as if the contexts of a slot were uncorrelated.

        A cell moves a slot's log-odds in some share of the rows. The mean of that move is common to all of the
        slot's cells, and is what makes them hard to fit together; only the spread about it is the cell's own.
        To save memory it may `overwrite` the residuals, which are then lost until the next call for a value.
        """
        slots = self.slots
        totals, with_literal, by_run = self._variance_sums(self.variances(overwrite))
        floor = 1e-3 * slots.weights.min()  # keeps a step finite where a conditional is certain
        totals += floor
        cells = len(self.short) + len(self.long)
        spread, shared = np.zeros(cells), scipy.sparse.csr_array((slots.size, cells))
        for moves, slot, cell in chain(self._short_moves(with_literal), [by_run]):
            spread += np.bincount(cell, np.abs(moves) * (1.02 - np.abs(moves) / totals[slot]), cells)
            shared += scipy.sparse.csr_array((moves / np.sqrt(totals)[slot], (slot, cell)), shared.shape)
        return Curvature(np.maximum(spread, 0) + floor, shared)

    def _variance_sums(self, variances: Array) -> tuple[Array, Array, Moves]:
        """Each slot's variance: over all rows, over those with each literal, and as the long cells move it."""
        slots = self.slots
        runs, slot, cell = slots.runs(self.conjunctions, self.influence)
        by_run = runs @ variances.ravel(), slot.astype(np.int32), self.long[cell]
        return variances.sum(axis=1, dtype=float), slots.sums(variances) @ slots.basis.T, by_run

    def _short_moves(self, with_literal: Array) -> Iterator[Moves]:
        signs = scipy.sparse.vstack([self.slots.signs, scipy.sparse.csr_array((1, self.slots.size))], format="csr")
        for span in row_spans(len(self.short), 8 * BLOCK):
            a, b = np.divmod(self.pairs[span], signs.shape[0])
            for own, other in ((a, b), (b, a)):
                e = signs[own].tocoo()
                yield e.data * with_literal[e.col, other[e.row]], e.col, self.short[span][e.row]
