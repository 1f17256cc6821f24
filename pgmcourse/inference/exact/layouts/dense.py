"""Whole tables: an axis for each variable of a clique, and a last one for the rows.

The row axis has length 1 until evidence reaches the table, so whatever the rows have in common is computed once.
"""

from collections.abc import Callable
from functools import cached_property, reduce

import numpy as np

from ....core.types import Array
from ...semiring import Semiring, sum_axes
from ..cliquetree import Placement
from .layout import Layout


class Dense(Layout):
    def cells(self, placement: Placement) -> Array:
        return placement.cells + self.shift(placement) if placement.strides else placement.cells

    def factor(self, f: int, values: Array) -> Array:
        cells = self.factor_cells[f] if self.tree.observed else self.tree.factors[f].cells
        if values.shape[1] == 1:
            return values.take(cells)
        return values[cells[..., 0]] if cells.shape[-1] == 1 else values[cells, np.arange(values.shape[1])]

    def into_parent(self, i: int, message: Array) -> Array:
        return message.reshape(self.tree.cliques[i].in_parent)

    def into_clique(self, i: int, message: Array) -> Array:
        return message

    def product(self, i: int, parts: list[Array], ring: Semiring) -> Array:
        clique = self.tree.cliques[i]
        if (agrees := self._agreements[i]) is not None:
            parts = [*parts, ring.from_mask(agrees)]
        if len(parts) > 2:
            parts = sorted(parts, key=lambda part: part.size)
        belief = reduce(ring.times, parts) if parts else ring.one
        if belief.shape[:-1] != clique.shape:  # a variable that no factor here mentions
            belief = np.broadcast_to(belief, clique.shape + belief.shape[-1:])
        return belief

    def eliminate(self, i: int, belief: Array, ring: Semiring) -> Array:
        return ring.total(belief, 0)

    def onto_sepset(self, i: int, parent: Array) -> Array:
        return sum_axes(parent, axes) if (axes := self.tree.cliques[i].parent_only) else parent

    def posterior(self, placement: Placement, belief: Array, out: Array) -> None:
        cells = self.cells(placement).reshape(placement.cells.size, -1)
        where = (cells, np.arange(len(self.rows))) if placement.strides else cells[:, 0]
        out[where] = _within(placement, belief).reshape(len(cells), -1)

    def counts(self, beliefs: list[Array]) -> Array:
        weights, graph = self.rows.weights, self.tree.graph
        counts = np.zeros(graph.size)
        pooled: dict[int | None, Array] = {}  # each clique's belief, summed over rows
        for f, (placement, cells) in enumerate(zip(self.tree.factors, self.factor_cells)):
            belief = np.ones(1) if placement.clique is None else beliefs[placement.clique]
            if placement.strides:
                start, stop = graph.offsets[f : f + 2]
                terms = _within(placement, belief) * weights
                counts[start:stop] = np.bincount((cells - start).ravel(), terms.ravel(), stop - start)
                continue
            if placement.clique not in pooled:
                shared = weights if belief.shape[-1] > 1 else weights.sum(keepdims=True)
                pooled[placement.clique] = belief.reshape(-1, len(shared)).dot(shared).reshape(belief.shape[:-1])
            counts[cells.ravel()] = _within(placement, pooled[placement.clique]).ravel()
        return counts

    def trace_back(self, beliefs: list[Array], choose: Callable[[Array], Array], copies: int) -> Array:
        codes = np.repeat(self.rows.codes, copies, axis=1)
        row = np.repeat(np.arange(len(self.rows)), copies)
        for clique, belief in zip(reversed(self.tree.cliques), reversed(beliefs)):
            variable, *sepset = clique.variables
            given = (*(codes[v] for v in sepset), row % belief.shape[-1])
            codes[variable] = choose(belief[(slice(None), *given)])
        return codes

    @cached_property
    def _agreements(self) -> list[Array | None]:
        """For each clique: the states of its own variable that agree with each row, unless no row observes it."""
        found: list[Array | None] = [None] * len(self.tree.cliques)
        for v in (~self.rows.never_observed).nonzero()[0].tolist():
            if (i := self.tree.rank.get(v)) is not None:
                column, (states, *others) = self.rows.codes[v], self.tree.cliques[i].shape
                agrees = (column == np.arange(states, dtype=column.dtype)[:, None]) | (column < 0)
                found[i] = agrees.reshape(states, *[1] * len(others), len(column))
        return found


def _within(placement: Placement, belief: Array) -> Array:
    return sum_axes(belief, placement.others) if placement.others else belief
