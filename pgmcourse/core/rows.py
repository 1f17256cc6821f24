"""Data as the learners see it: weighted rows of small integers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .types import Array, Scope

MISSING = -1


def code_type(count: int) -> np.dtype[Any]:
    """The smallest signed integer type that holds 0 … count."""
    return np.min_scalar_type(-count - 1)


def cell_index(codes: Array, cards: Sequence[int], scope: Sequence[int]) -> Array:
    """Where each row falls in the flattened table over `scope`, whose variables must be observed."""
    if not len(scope):
        return np.zeros(codes.shape[1], np.int8)
    index = codes[scope[0]].astype(code_type(math.prod(cards[v] for v in scope)))
    for v in scope[1:]:
        index *= cards[v]
        index += codes[v]
    return index


@dataclass(frozen=True, eq=False)
class Rows:
    """Coded data. The row axis is last, so that one variable's column is contiguous."""

    cards: tuple[int, ...]
    """The number of states of each variable."""
    codes: Array
    """(variables, rows): the position of each cell's state, or MISSING."""
    weights: Array
    """(rows,): how many times each row counts."""
    labels: Any = None
    """What the user calls each row, for messages; by default its position."""

    @classmethod
    def of(cls, cards: Sequence[int], codes: Array) -> "Rows":
        """Rows that each count once."""
        return cls(tuple(cards), codes, np.ones(codes.shape[1]))

    @classmethod
    def blank(cls, cards: Sequence[int], weights: Array | None = None) -> "Rows":
        """A row with nothing observed, or one for each weight: the evidence under which a posterior is the prior."""
        weights = np.ones(1) if weights is None else weights
        codes = np.full((len(cards), len(weights)), MISSING, code_type(max(cards, default=1)))
        return cls(tuple(cards), codes, weights)

    def __len__(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def total(self) -> float:
        """M, the summed weight."""
        return float(self.weights.sum())

    @cached_property
    def always_observed(self) -> Array:
        """(variables,): True where no row lacks the variable."""
        return self.codes.min(axis=1, initial=0) >= 0

    @cached_property
    def never_observed(self) -> Array:
        """(variables,): True where every row lacks the variable."""
        return self.codes.max(axis=1, initial=MISSING) < 0

    @cached_property
    def complete(self) -> bool:
        return bool(self.always_observed.all())

    @cached_property
    def _unequal_weights(self) -> Array | None:
        return None if (self.weights == 1).all() else self.weights  # counting is quicker without weights

    def label(self, row: int) -> Any:
        return int(row) if self.labels is None else pd.Index(self.labels[row : row + 1]).tolist()[0]

    def take(self, which: Array | slice) -> "Rows":
        """The rows chosen by a slice, a mask or positions."""
        labels = pd.RangeIndex(len(self)) if self.labels is None else self.labels
        return Rows(self.cards, np.ascontiguousarray(self.codes[:, which]), self.weights[which], labels[which])

    def counts(self, scope: Scope) -> Array:
        """M[x] for every assignment x to `scope`, from the rows that observe all of it."""
        shape = [self.cards[v] for v in scope]
        index, weights = cell_index(self.codes, self.cards, scope), self._unequal_weights
        if not (self.complete or self.always_observed[list(scope)].all()):
            seen = self.codes[list(scope)].min(axis=0) >= 0
            index, weights = index[seen], self.weights[seen]
        return np.bincount(index, weights, math.prod(shape)).astype(float).reshape(shape)

    def counts_of_each(self, scopes: Iterable[Scope]) -> Iterator[Array]:
        """The `counts` of each scope in turn, flattened.

        Counting takes a pass over the rows however small the table is. So several small tables are counted as one,
        their product, and each is then summed out of it.
        """
        room = min(len(self) // 4, 2**13) if self.complete else 0
        for scope, sizes in _packed(scopes, self.cards, room):
            product = self.counts(scope)
            for size in sizes[:-1]:
                product = product.reshape(size, -1)
                yield product.sum(axis=1)
                product = product.sum(axis=0)
            yield product.ravel()

    def by_frequency(self) -> tuple[list[Array], Array]:
        """Each variable's states from commonest to rarest, and the codes in that order, which no renaming changes."""
        orders = [np.argsort(-self.counts((v,)), kind="stable") for v in range(len(self.cards))]
        ranks = (np.append(order.argsort(), MISSING).astype(self.codes.dtype) for order in orders)
        return orders, np.array([rank[column] for rank, column in zip(ranks, self.codes)])

    def distinct(self) -> "Rows":
        """Each different row once, with the weights of its copies added up. Rows of weight 0 go."""
        rows, _ = self.distinct_with_inverse()
        return rows if rows.weights.all() else rows.take(rows.weights > 0)

    def distinct_with_inverse(self) -> tuple["Rows", Array]:
        """The different rows in order of first appearance, and each original row's position among them."""
        if len(self) == 1:
            return self, np.zeros(1, np.intp)
        key, span = np.zeros(len(self), np.int64), 1
        for column, card in zip(self.codes, self.cards):
            if span * (card + 1) >= 2**62:  # renumber the keys before they overflow
                key, seen = pd.factorize(key)
                span = len(seen)
            key *= card + 1
            key += column
            span *= card + 1
        inverse, seen = pd.factorize(key)
        if len(seen) == len(self):
            return self, inverse
        first = np.empty(len(seen), np.intp)
        first[inverse[::-1]] = np.arange(len(self))[::-1]
        rows = self.take(first)
        return Rows(self.cards, rows.codes, np.bincount(inverse, self.weights), rows.labels), inverse


def _packed(scopes: Iterable[Scope], cards: Sequence[int], room: int) -> Iterator[tuple[Scope, list[int]]]:
    """Runs of scopes, joined end to end while the product of their tables fits, and the size of each table."""
    joined: Scope = ()
    sizes: list[int] = []
    for scope in scopes:
        size = math.prod([cards[v] for v in scope])
        if sizes and (math.prod(sizes) * size > room or len(joined) + len(scope) > 32):  # an array's axes are limited
            yield joined, sizes
            joined, sizes = (), []
        joined += tuple(scope)
        sizes.append(size)
    if sizes:
        yield joined, sizes


def cell_ids(rows: Rows, scope: Scope) -> Array:
    """A small number for each row, shared by exactly the rows that agree on `scope`, however wide that is."""
    if math.prod(rows.cards[v] for v in scope) <= max(len(rows), 1024):
        return cell_index(rows.codes, rows.cards, scope)
    part = Rows.of([rows.cards[v] for v in scope], rows.codes[list(scope)])
    return part.distinct_with_inverse()[1]
