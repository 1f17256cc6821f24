"""Lists in place of whole tables: a clique has an entry for each way to complete each row within it, and no others.

Ten variables of three states have 59,049 joint states. If a fifth of the cells are missing, a row agrees with 29 on
average. An entry of a list costs more than one of a table, since it is reached through an index.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from ....core.rows import Rows
from ....core.types import Array
from ...semiring import Semiring
from ..cliquetree import Clique, CliqueTree, Placement
from .layout import Layout

ENTRY_BYTES = 24  # an entry's row, sepset and belief
PART_BYTES = 16  # an entry's index into one of the tables that are multiplied in its clique, and the value there


class Entries(NamedTuple):
    """One clique's completions, row by row. Within a row, the state of an earlier variable changes faster."""

    states: Array
    """(variables, entries)"""
    row: Array
    sepset: Array
    """(entries,): the row of each, and the completion of the sepset that it extends."""
    starts: Array
    """(the sepset's completions,): the first entry that extends each."""
    from_parent: Array | None
    """(the parent's entries,): the completion of the sepset within each. None if the sepset is the whole parent."""


def ways(rows: Rows) -> Array:
    """(variables, rows): the number of states that agree with each cell."""
    return np.where(rows.codes < 0, np.array(rows.cards, rows.codes.dtype)[:, None], 1)


def list_sizes(tree: CliqueTree, rows: Rows) -> tuple[Array, Array]:
    """(rows,): how many entries each would have in all the cliques, and about how many bytes."""
    choices, entries, sizes = ways(rows), np.zeros(len(rows)), np.zeros(len(rows))
    for clique in tree.cliques:
        count = choices.take(clique.variables, axis=0).prod(axis=0, dtype=float)
        entries += count
        sizes += count * (ENTRY_BYTES + len(clique.shape) + PART_BYTES * (len(clique.factors) + len(clique.children)))
    return entries, sizes + PART_BYTES * len(tree.observed_factors)


class Sparse(Layout):
    def __init__(self, tree: CliqueTree, rows: Rows) -> None:
        super().__init__(tree, rows)
        self._ways, self._blank, self._lowest = ways(rows).astype(np.int32), rows.codes < 0, np.maximum(rows.codes, 0)
        each = np.arange(len(rows))
        self.entries: dict[int | None, Entries] = {None: Entries(rows.codes[:0], each, each, each, None)}
        for i, clique in reversed(list(enumerate(tree.cliques))):
            self.entries[i] = self._listed(clique, self.entries[clique.parent])

    def _listed(self, clique: Clique, parent: Entries) -> Entries:
        """List the sepset's completions, and extend each by the states of the first variable that its row allows."""
        v, *sepset = clique.variables
        states, row, from_parent = parent.states, parent.row, None
        if clique.parent_only:
            states = states.take([axis for axis in range(len(states)) if axis not in clique.parent_only], axis=0)
            from_parent = self._numbered(sepset, states, row)
            examples = np.empty(from_parent[-1] + 1, np.intp)
            examples[from_parent] = np.arange(len(row))
            states, row = states.take(examples, axis=1), row.take(examples)
        copies = self._ways[v].take(row)
        starts, extended = copies.cumsum() - copies, np.arange(len(row)).repeat(copies)
        own = np.arange(len(extended)) - (starts - self._lowest[v].take(row)).take(extended)
        states = np.concatenate([own.astype(states.dtype)[None], states.take(extended, axis=1)])
        return Entries(states, row.take(extended), extended, starts, from_parent)

    def _numbered(self, variables: list[int], states: Array, row: Array) -> Array:
        """The place of each completion among all those of `variables`. Its missing cells' states are its digits."""
        count, within = self._ways[variables[0]], states[0] * self._blank[variables[0]].take(row)
        for v, state in zip(variables[1:], states[1:]):
            within = within + state * (count * self._blank[v]).take(row)
            count = count * self._ways[v]
        return (count.cumsum() - count).take(row) + within

    def cells(self, placement: Placement) -> Array:
        states, row = self.entries[placement.clique][:2]
        cells = np.einsum("v,ve->e", np.array(placement.steps, np.intp), states) + placement.start
        return cells + self.shift(placement).take(row) if placement.strides else cells

    def factor(self, f: int, values: Array) -> Array:
        if values.shape[1] == 1:
            return values.take(self.factor_cells[f])
        return values[self.factor_cells[f], self.entries[self.tree.factors[f].clique].row]

    def into_parent(self, i: int, message: Array) -> Array:
        return message.view() if (index := self.entries[i].from_parent) is None else message.take(index)

    def into_clique(self, i: int, message: Array) -> Array:
        return message.take(self.entries[i].sepset)

    def product(self, i: int, parts: list[Array], ring: Semiring) -> Array:
        return reduce(ring.times, parts) if parts else ring.one.repeat(len(self.entries[i].row))

    def eliminate(self, i: int, belief: Array, ring: Semiring) -> Array:
        return ring.total_runs(belief, self.entries[i].sepset, self.entries[i].starts)

    def onto_sepset(self, i: int, parent: Array) -> Array:
        return parent if (index := self.entries[i].from_parent) is None else np.bincount(index, parent)

    def posterior(self, placement: Placement, belief: Array, out: Array) -> None:
        np.add.at(out.reshape(-1), self.cells(placement) * len(self.rows) + self.entries[placement.clique].row, belief)

    def counts(self, beliefs: list[Array]) -> Array:
        counts = np.zeros(self.tree.graph.size)
        for placement, cells in zip(self.tree.factors, self.factor_cells):
            weights = self.rows.weights.take(self.entries[i := placement.clique].row)
            np.add.at(counts, cells, weights if i is None else weights * beliefs[i])
        return counts

    def trace_back(self, beliefs: list[Array], choose: Callable[[Array], Array], copies: int) -> Array:
        row = np.repeat(np.arange(len(self.rows)), copies)
        codes, from_above = self.rows.codes.take(row, axis=1), dict.fromkeys(self.tree.roots, row)
        for i, clique in reversed(list(enumerate(self.tree.cliques))):
            v, entries, above = clique.variables[0], self.entries[i], from_above.pop(i)
            chosen = entries.starts.take(above if entries.from_parent is None else entries.from_parent.take(above))
            blank = np.flatnonzero(codes[v] < 0)
            codes[v, blank] = states = choose(beliefs[i].take(chosen[blank] + np.arange(clique.shape[0])[:, None]))
            chosen[blank] += states
            from_above |= dict.fromkeys(clique.children, chosen)
        return codes
