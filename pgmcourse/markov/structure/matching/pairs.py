"""Comparing every pair's table in the rows with its table in a model."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import scipy

from ....core.rows import Rows, code_type
from ....core.types import Array, Scope
from ....inference import Engine

FALSE_SHARE = 0.02  # of the edges that a comparison adds
EXACT_ROWS = 200_000  # what exact tables count as: a difference that so many rows would miss is not worth an edge
NEAR = 0.25  # how alike two pairs must be for an edge on one to change the other


class PairTables:
    """P(U, V) for all pairs, in one matrix with a row and a column for each state of each variable."""

    def __init__(self, cards: Sequence[int], p: Array, total: float) -> None:
        """`total` is the number of independent rows that the tables are worth."""
        self.cards, self.p, self.total, self.first = np.array(cards), p, total, [0, *accumulate(cards)]

    @classmethod
    def counted(cls, rows: Rows) -> "PairTables":
        variables, states = _literals(rows.cards)
        p = np.zeros((len(states), len(states)), np.float32)
        for start in range(0, len(rows), 4096):
            span = slice(start, start + 4096)
            x = (rows.codes[variables, span] == states[:, None]) * np.sqrt(rows.weights[span] / rows.total).astype(
                np.float32
            )
            p += x @ x.T
        return cls(rows.cards, p, rows.total)

    @classmethod
    def inferred(cls, engine: Engine, theta: Array) -> "PairTables":
        """P(u, V) = P(u) P(V | u), with each single state u as a row of evidence."""
        cards = engine.graph.cards
        variables, states = _literals(cards)
        evidence = Rows.blank(cards, np.ones(len(states) + 1))
        evidence.codes[variables, np.arange(len(states))] = states
        p = np.hstack(engine.marginals(theta, evidence, [(v,) for v in range(len(cards))]))
        return cls(cards, (p[-1, :, None] * p[:-1]).astype(np.float32), EXACT_ROWS)

    def of(self, v: int) -> Array:
        """(states of v, states of all variables): the tables of v with each variable."""
        return self.p[self.first[v] : self.first[v + 1]].astype(float)

    def sums(self, cells: Array) -> Array:
        """For each variable, the sum over its table of `cells`, which is laid out as `of` is."""
        return np.add.reduceat(cells.sum(axis=0), self.first[:-1])

    def difference(self, other: "PairTables", pair: Scope) -> float:
        """The most by which the pair's two tables differ in a cell."""
        u, v = (slice(self.first[w], self.first[w + 1]) for w in pair)
        return float(np.abs(self.p[u, v] - other.p[u, v]).max())

    def scatter(self, other: "PairTables") -> float:
        """The root mean square difference of the single states' probabilities, in standard deviations of one row."""
        p, q = self.p.diagonal(), other.p.diagonal()
        return float(np.sqrt(np.mean((p - q) ** 2 / (p * (1 - p) + 1 / min(self.total, other.total)))))

    def association(self) -> Array:
        """(variables, variables): Cramér's V, from 0 for independent variables to 1 for copies."""
        single = np.maximum(self.p.diagonal(), 1e-30).astype(float)
        tables = map(self.of, range(len(self.cards)))
        phi = np.array(
            [self.sums(p**2 / np.maximum(p.sum(axis=1)[:, None] / len(self.cards) * single, 1e-60)) for p in tables]
        )
        return np.sqrt(np.maximum(phi - 1, 0) / np.maximum(np.minimum.outer(self.cards, self.cards) - 1, 1))


def misfits(data: PairTables, model: PairTables, edges: int) -> list[Scope]:
    """The pairs whose tables differ by more than chance, the worst first.

    The more `edges` have been found, the likelier another is, so the level rises with them. It falls with the rows,
    so that with enough of them no edge is false.
    """
    n, size = len(data.cards), 1 / (1 / data.total + 1 / model.total)
    level = min(FALSE_SHARE * (1 + edges) / max(n * (n - 1) / 2, 1), max(size, 10) ** -1.5)
    freedom = np.outer(data.cards - 1, data.cards - 1)
    degrees, which = np.unique(freedom, return_inverse=True)
    excess = _statistics(data, model) - scipy.special.chdtri(np.maximum(degrees, 1), level)[which]
    u, v = np.nonzero(np.triu((excess > 0) & (freedom > 0), 1))
    order = np.argsort(-excess[u, v], kind="stable")
    return list(zip(u[order].tolist(), v[order].tolist()))


def unrelated(pairs: list[Scope], association: Array) -> list[Scope]:
    """The pairs, in order, without those that an edge on an earlier one may mend."""
    u, v = np.array(pairs, np.intp).reshape(-1, 2).T
    left, chosen = np.arange(len(pairs)), list[Scope]()
    while len(left) and len(chosen) < len(association):
        chosen.append(pairs[left[0]])
        (a, b), left = association[list(chosen[-1])], left[1:]
        left = left[np.maximum(a[u[left]] * b[v[left]], a[v[left]] * b[u[left]]) < NEAR]
    return chosen


def _literals(cards: Sequence[int]) -> tuple[Array, Array]:
    """The variable and the state of each row of the matrix."""
    states = np.concatenate([np.arange(card, dtype=code_type(max(cards))) for card in cards])
    return np.arange(len(cards)).repeat(cards), states


def _statistics(data: PairTables, model: PairTables) -> Array:
    """(variables, variables): χ² for one table being behind both samples, less what the two margins explain.

    With few rows in a cell, G and Pearson's statistic each run high in their own way, so the smaller is taken.
    """
    m, n, g, pearson = data.total, model.total, [], []
    for v in range(len(data.cards)):
        p, q = data.of(v), model.of(v)
        pooled = np.maximum((m * p + n * q) / (m + n), 1e-30)
        g.append(2 * data.sums(m * scipy.special.kl_div(p, pooled) + n * scipy.special.kl_div(q, pooled)))
        pearson.append(data.sums((p - q) ** 2 / pooled) * m * n / (m + n))
    return np.minimum(*(s - s.diagonal() - s.diagonal()[:, None] for s in map(np.array, (g, pearson))))
