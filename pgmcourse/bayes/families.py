"""A Bayesian network without its numbers: the families, and the layout of their tables in one vector θ."""

import graphlib
import math
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.checks import axes
from ..core.coding.states import declare
from ..core.coding.structure import Hidden, Structure, declared_states, encode_variables, parents_of, variables_and_arcs
from ..core.immutable import FrozenDict
from ..core.rows import Rows
from ..core.types import Array, States, Variable
from ..inference.graph import FactorGraph


class Families:
    """Table v of `graph` has the axes (*parents, variable v), so each distribution θ(· | u) is a run of θ."""

    def __init__(self, states: States, parents: Mapping[Variable, Iterable[Variable]]) -> None:
        self.states = declare(states)
        if not self.states:
            raise ValueError("A network needs at least one variable.")
        self.parents = FrozenDict({v: axes(parents.get(v, ())) for v in self.states})
        index = {v: i for i, v in enumerate(self.states)}
        for v in [*parents, *(u for us in self.parents.values() for u in us)]:
            if v not in index:
                raise ValueError(f"{v!r} is in the graph but has no declared states.")
        for v, us in self.parents.items():
            if len(set(us)) != len(us):
                raise ValueError(f"{v!r} has the same parent twice: {us}.")
        try:
            self.order = [index[v] for v in graphlib.TopologicalSorter(self.parents).static_order()]
        except graphlib.CycleError as error:
            cycle = " → ".join(map(str, error.args[1]))
            raise ValueError(f"A Bayesian network cannot have a cycle, but this graph has {cycle}.") from None
        scopes = tuple((*map(index.__getitem__, us), i) for i, us in enumerate(self.parents.values()))
        self.graph = FactorGraph(tuple(map(len, self.states.values())), scopes, names=tuple(self.states))

    @cached_property
    def _lengths(self) -> Array:
        return np.repeat(self.graph.cards, [math.prod(shape[:-1]) for shape in self.graph.shapes])

    @property
    def dimension(self) -> int:
        """The number of independent parameters."""
        return self.graph.size - len(self._lengths)

    def totals(self, counts: Array) -> Array:
        """M[u] = Σ_x M[x,u], repeated for each x."""
        return self._within_runs(np.add, counts)

    def normalise(self, counts: Array) -> Array:
        """θ(x|u) = M[x,u] / M[u], and uniform where M[u] = 0."""
        counts = np.where(self.totals(counts) > 0, counts, 1.0)
        return counts / self.totals(counts)

    def log_softmax(self, eta: Array) -> Array:
        """ln θ, where θ(x|u) ∝ exp η(x,u)."""
        return eta - self._within_runs(np.logaddexp, eta)

    def softmax(self, eta: Array) -> Array:
        return self.normalise(np.exp(self.log_softmax(eta)))

    def split(self, flat: Array) -> dict[Variable, Array]:
        """Each variable's part of a flat vector, with the axes (*parents, variable)."""
        return dict(zip(self.states, self.graph.tables(flat)))

    def rearranged(self, flat: Array, source: "Families") -> Array:
        """Numbers from the layout of `source`, which has the same families in any order. A state it lacks gets 0."""
        if source.graph == self.graph and list(source.states.items()) == list(self.states.items()):
            return flat.copy()
        tables = self.split(np.zeros(self.graph.size))
        places = {v: {state: i for i, state in enumerate(states)} for v, states in self.states.items()}
        for v, table in source.split(flat).items():
            cells = np.ix_(*[[places[u][state] for state in source.states[u]] for u in (*self.parents[v], v)])
            tables[v][cells] = table.transpose([*map(source.parents[v].index, self.parents[v]), table.ndim - 1])
        return self.graph.flatten(tables.values())

    def _within_runs(self, operation: np.ufunc, flat: Array) -> Array:
        return np.repeat(operation.reduceat(flat, self._lengths.cumsum() - self._lengths), self._lengths)


def prepare(
    structure: Structure,
    data: pd.DataFrame,
    weights: ArrayLike | None = None,
    states: States | None = None,
    hidden: Hidden = None,
    start: object = None,
) -> tuple[Families, Rows]:
    """Check a parameter learner's arguments, and code its data. An empty structure means every column alone."""
    variables, arcs = variables_and_arcs(structure)
    found, rows = encode_variables(data, variables, declared_states(states, structure, start), weights, hidden)
    known = getattr(structure, "families", None)
    if isinstance(known, Families) and all(found[v] is known.states[v] for v in found):
        return known, rows
    return Families(found, parents_of(arcs)), rows
