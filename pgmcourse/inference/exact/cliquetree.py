"""The shape of a clique tree: worked out once, with no numbers in it.

There is one clique for each eliminated variable. Its axes follow the elimination order and end with the
batch of rows, so a message is a sum over the first axis and lines up with its parent without transposing.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.types import Array, Scope
from ..graph import FactorGraph, TooWideError
from .order import best_elimination, interaction_graph, table_sizes


@dataclass
class Placement:
    """How a flattened table over some scope lines up with a clique."""

    clique: int | None
    """None if the whole scope is observed."""
    start: int
    """The table's first cell."""
    shape: tuple[int, ...]
    steps: tuple[int, ...]
    """For each of the clique's variables: its states, and the cells from one to the next (0 if out of scope)."""
    strides: tuple[tuple[int, int], ...]
    """Each observed variable, and how many cells further on its next state is."""

    @cached_property
    def others(self) -> tuple[int, ...]:
        """The clique's axes that are not in the scope."""
        return tuple(axis for axis, step in enumerate(self.steps) if not step)

    @cached_property
    def cells(self) -> Array:
        """The cell for each entry of the clique, in one row whose observed variables are all in their first states."""
        cells = np.array(self.start)
        for states, step in zip(self.shape, self.steps):
            cells = cells[..., None] + np.arange(0, states * step, step) if step else cells[..., None]
        return cells[..., None]


@dataclass
class Clique:
    variables: Scope
    """The first is eliminated here; the rest are the sepset."""
    shape: tuple[int, ...]
    parent: int | None = None
    in_parent: tuple[int, ...] = ()
    """The shape of the message along the parent's axes."""
    parent_only: tuple[int, ...] = ()
    """The parent's axes that are not in the sepset."""
    children: list[int] = field(default_factory=list)
    factors: list[int] = field(default_factory=list)


class CliqueTree:
    """A clique forest over the variables that are not `observed` in every row; children come before parents.

    Each scope in `queries` is made to fit in one clique. `hint` is an elimination order to start from.
    """

    def __init__(
        self,
        graph: FactorGraph,
        observed: frozenset[int],
        queries: Sequence[Scope],
        max_memory: float,
        hint: Sequence[int] | None = None,
    ) -> None:
        self.graph, self.observed, self.max_memory = graph, observed, max_memory
        free = [v for v in range(len(graph.cards)) if v not in observed]
        elimination = best_elimination(interaction_graph(free, [*graph.scopes, *queries]), graph.cards, hint)
        sizes = table_sizes(elimination, graph.cards)
        self.width = max(map(len, elimination.values()), default=0)
        self.cells = sum(sizes)
        self.bytes_a_row = 12 * self.cells + 16 * max(sizes, default=0) + 8  # beliefs, messages, temporaries
        if not (complete := len(elimination) == len(free)) or self.bytes_a_row > max_memory:
            raise TooWideError(self._refusal(complete))
        self.rank = {v: i for i, v in enumerate(elimination)}
        self.cliques = [self._clique(v, others) for v, others in elimination.items()]
        for i, clique in enumerate(self.cliques):
            self._attach(i, clique)
        self._placements: dict[Scope, Placement] = {}
        self.factors = [self.place(scope, start) for scope, start in zip(graph.scopes, graph.offsets)]
        for f, placement in enumerate(self.factors):
            if placement.clique is not None:
                self.cliques[placement.clique].factors.append(f)
        self.observed_factors = [f for f, placement in enumerate(self.factors) if placement.clique is None]
        self.roots = [i for i, clique in enumerate(self.cliques) if clique.parent is None]

    def towards_roots(self, cliques: Iterable[int | None]) -> list[int]:
        """These cliques and their ancestors, children first."""
        found = set()
        for i in cliques:
            while i is not None and i not in found:
                found.add(i)
                i = self.cliques[i].parent
        return sorted(found)

    def place(self, scope: Scope, start: int = 0, clique: int | None = None) -> Placement:
        """Line a table up with `clique`: by default, with the first one to eliminate a variable of it."""
        cards = self.graph.cards
        stride = {v: math.prod(cards[u] for u in scope[i + 1 :]) for i, v in enumerate(scope)}
        strides = tuple((v, stride[v]) for v in scope if v in self.observed)
        if clique is None:
            clique = min((self.rank[v] for v in scope if v not in self.observed), default=None)
        home = Clique((), ()) if clique is None else self.cliques[clique]
        return Placement(clique, start, home.shape, tuple(stride.get(v, 0) for v in home.variables), strides)

    def place_query(self, scope: Scope) -> Placement:
        """Line a query up with the smallest clique that holds it."""
        if scope not in self._placements:
            free = {v for v in scope if v not in self.observed}
            holders = set.intersection(*(self._holders[v] for v in free)) if free else set()
            smallest = min(holders, key=lambda i: (math.prod(self.cliques[i].shape), -i), default=None)
            self._placements[scope] = self.place(scope, clique=smallest)
        return self._placements[scope]

    def holds(self, scope: Scope) -> bool:
        free = [self._holders[v] for v in scope if v not in self.observed]
        return not free or bool(set.intersection(*free))

    @cached_property
    def _holders(self) -> dict[int, set[int]]:
        holders: dict[int, set[int]] = {v: set() for v in self.rank}
        for i, clique in enumerate(self.cliques):
            for v in clique.variables:
                holders[v].add(i)
        return holders

    def _clique(self, variable: int, others: set[int]) -> Clique:
        variables = (variable, *sorted(others, key=self.rank.__getitem__))
        return Clique(variables, tuple(self.graph.cards[v] for v in variables))

    def _attach(self, i: int, clique: Clique) -> None:
        if sepset := clique.variables[1:]:
            clique.parent = self.rank[sepset[0]]
            parent = self.cliques[clique.parent]
            parent.children.append(i)
            clique.in_parent = (
                *(n if v in sepset else 1 for v, n in zip(parent.variables, parent.shape)),
                -1,
            )
            clique.parent_only = tuple(axis for axis, v in enumerate(parent.variables) if v not in sepset)

    def _refusal(self, complete: bool) -> str:
        least = "" if complete else "at least "
        need = self.bytes_a_row / 1e9
        return (
            f"The model is too wide for exact inference: the best elimination order found has width {least}"
            f"{self.width} and would need {least}{need:.3g} GB of memory, against a limit of "
            f"{self.max_memory / 1e9:.3g} GB."
        )
