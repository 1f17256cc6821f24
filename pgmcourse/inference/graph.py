"""The factor graph: which variables each factor touches, and where its entries stand in one flat vector.

Engines, models and learners all pass numbers in this layout: log-potentials go in, counts come out.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, product
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..core.rows import Rows
from ..core.types import Array, Scope, Variable
from .tally import Tally

Conjunction: TypeAlias = tuple[tuple[int, int], ...]  # (variable, state) pairs

MOST_CELLS = 2**27
USE_A_SAMPLER = "Pass inference=Gibbs() or, for a likelihood, inference=ImportanceSampling()."


class TooWideError(ValueError):
    """The tables that a computation needs would not fit in memory.

    >>> from pgmcourse.markov import grid, ising
    >>> ising(grid(30, 30)).log_partition()  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    pgmcourse.inference.graph.TooWideError: The model is too wide for exact inference: ...
    """

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason, advice)

    def __str__(self) -> str:
        return " ".join(self.args).strip()


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """Give any `TooWideError` this advice. The outermost caller has the last word: it knows what the user asked."""
    try:
        yield
    except TooWideError as error:
        error.args = error.args[0], advice
        raise


@dataclass(frozen=True)
class FactorGraph:
    """The flat vector holds each table in turn, last variable fastest, and then one cell a conjunction.

    >>> graph = FactorGraph(cards=(2, 3), scopes=((0,), (0, 1)))
    >>> graph.size, graph.tables(np.arange(8))[1].tolist()
    (8, [[2, 3, 4], [5, 6, 7]])
    """

    cards: tuple[int, ...]
    """The number of states of each variable."""
    scopes: tuple[Scope, ...]
    """The variables of each table."""
    conjunctions: tuple[Conjunction, ...] = ()
    """Factors that are 1 except at a single assignment, which may be far too long to tabulate."""
    names: tuple[Variable, ...] = field(default=(), compare=False)
    """What the user calls the variables, for settings that name them."""

    def __post_init__(self) -> None:
        if self.size > MOST_CELLS:
            widest = max(self.shapes, key=math.prod)
            raise TooWideError(
                f"The tables would hold more than the limit of {MOST_CELLS:,} entries; the largest has "
                f"{len(widest)} variables and about 10^{math.log10(math.prod(widest)):.0f} entries.",
                "Use smaller factors or fewer states.",
            )

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(self.cards[v] for v in scope) for scope in self.scopes]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each table starts and, last, where the conjunctions do."""
        return [0, *accumulate(map(math.prod, self.shapes))]

    @property
    def size(self) -> int:
        return self.offsets[-1] + len(self.conjunctions)

    @cached_property
    def all_scopes(self) -> tuple[Scope, ...]:
        """The variables of each table, and then of each conjunction."""
        return self.scopes + tuple(tuple(v for v, _ in conjunction) for conjunction in self.conjunctions)

    def each_cell(self) -> Iterator[Conjunction]:
        """Every cell, in the flat order, as the conjunction that falls in it."""
        literals = [[(v, s) for s in range(card)] for v, card in enumerate(self.cards)]
        for scope in self.scopes:
            yield from product(*map(literals.__getitem__, scope))
        yield from self.conjunctions

    def tables(self, flat: Array) -> list[Array]:
        """Views of a (cells, …) array, one a table, with an axis for each of its variables."""
        spans = zip(self.offsets, self.offsets[1:], self.shapes)
        return [flat[start:stop].reshape(shape + flat.shape[1:]) for start, stop, shape in spans]

    def flatten(self, tables: Iterable[ArrayLike]) -> Array:
        """The reverse of `tables`, for a graph with no conjunctions."""
        return np.concatenate([np.zeros(0), *map(np.ravel, tables)])

    @cached_property
    def tally(self) -> Tally:
        """The scores and counts of complete assignments."""
        return Tally(self)

    def counts(self, rows: Rows) -> Array:
        """(cells,): the weight of the rows that observe a cell's variables, and agree with it."""
        tables = list(rows.counts_of_each(self.scopes))
        if not self.conjunctions:
            return self.flatten(tables)
        return self.flatten([*tables, replace(self, scopes=()).tally.counts(rows.codes, rows.weights)])

    def score(self, log_potentials: Array, codes: Array) -> Array:
        """(rows,): the summed log-potentials of complete assignments."""
        return self.tally.score(log_potentials, codes)

    def layout(self, scopes: Iterable[Scope]) -> "FactorGraph":
        """The flat layout of the answers to some queries. It refuses a table too large to return."""
        with advising("Ask about fewer variables at a time."):
            return FactorGraph(self.cards, tuple(scopes))

    def tabulated(self) -> tuple["FactorGraph", Array]:
        """An equivalent graph of tables alone, and the place in its layout of each of this graph's cells."""
        scopes = self.all_scopes[len(self.scopes) :]
        with advising(f"The features are too long for this method. {USE_A_SAMPLER}"):
            graph = FactorGraph(self.cards, self.scopes + tuple(dict.fromkeys(scopes)), names=self.names)
        table = {scope: f for f, scope in enumerate(graph.scopes)}
        places = [
            graph.offsets[table[scope]] + np.ravel_multi_index([s for _, s in pairs], graph.shapes[table[scope]])
            for scope, pairs in zip(scopes, self.conjunctions)
        ]
        return graph, np.concatenate([np.arange(self.offsets[-1]), np.array(places, np.intp)])
