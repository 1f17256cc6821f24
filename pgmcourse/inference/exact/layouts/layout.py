"""How the tables of a clique tree are stored for a chunk of rows. The messages are the same whichever way it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, reduce

import numpy as np

from ....core.rows import Rows
from ....core.types import Array
from ...semiring import Semiring
from ..cliquetree import CliqueTree, Placement


class Layout(ABC):
    """It holds no potentials, so a learner can use one at every step. Below, `i` is a clique's number."""

    def __init__(self, tree: CliqueTree, rows: Rows) -> None:
        self.tree, self.rows = tree, rows

    @cached_property
    def factor_cells(self) -> list[Array]:
        return [self.cells(placement) for placement in self.tree.factors]

    def shift(self, placement: Placement) -> Array:
        """(rows,): how far into a table its looked-up variables take each row."""
        return reduce(np.add, [self.rows.codes[v] * np.intp(stride) for v, stride in placement.strides])

    @abstractmethod
    def cells(self, placement: Placement) -> Array:
        """The placed table's cell for each entry of its clique. With no clique, a row is one entry."""

    @abstractmethod
    def factor(self, f: int, values: Array) -> Array:
        """Factor f for each entry of its clique, from (cells, 1) or (cells, rows) values."""

    @abstractmethod
    def into_parent(self, i: int, message: Array) -> Array:
        """A table over the sepset, for each entry of the parent."""

    @abstractmethod
    def into_clique(self, i: int, message: Array) -> Array:
        """A table over the sepset, for each entry of the clique itself."""

    @abstractmethod
    def product(self, i: int, parts: list[Array], ring: Semiring) -> Array:
        """The product of tables over the clique's entries, with nothing for those that the rows rule out."""

    @abstractmethod
    def eliminate(self, i: int, belief: Array, ring: Semiring) -> Array:
        """Σ over the clique's own variable. A root is left with a number for each row."""

    @abstractmethod
    def onto_sepset(self, i: int, parent: Array) -> Array:
        """The parent's probabilities, summed over the variables that the sepset lacks."""

    @abstractmethod
    def posterior(self, placement: Placement, belief: Array, out: Array) -> None:
        """From its clique's probabilities, put P(cell | row) in the placed table's part of (cells, rows)."""

    @abstractmethod
    def counts(self, beliefs: list[Array]) -> Array:
        """From every clique's probabilities: Σ_m w_m P(cell | row m) for each cell of the graph."""

    @abstractmethod
    def trace_back(self, beliefs: list[Array], choose: Callable[[Array], Array], copies: int) -> Array:
        """Fill copies of each row in from the roots down; `choose` picks states from (states, rows) beliefs."""
