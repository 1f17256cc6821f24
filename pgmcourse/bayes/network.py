"""The Bayesian network: P(x) = Π_v θ(x_v | parents of v)."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..core.coding.tables import positions
from ..core.factor import Factor
from ..core.immutable import FrozenDict, frozen
from ..core.rows import Rows
from ..core.types import Array, Scope, States, Variable
from ..inference.engine import Inference
from ..inference.exact.ancestral import Ancestral
from ..inference.graph import TooWideError
from ..inference.model import GraphicalModel
from ..inference.sampling.forward import forward_sample
from .families import Families

if TYPE_CHECKING:
    import networkx as nx


class BayesianNetwork(GraphicalModel):
    """A directed acyclic graph with a table for each variable, whose axes are (*parents, variable).

    >>> lawn = BayesianNetwork(
    ...     states={"rain": ("no", "yes"), "wet": ("no", "yes")},
    ...     parents={"wet": ["rain"]},
    ...     cpts={"rain": [0.8, 0.2], "wet": [[0.9, 0.1], [0.1, 0.9]]},
    ... )
    >>> lawn.query(["rain"], {"wet": "yes"}).round(3)
    array([0.308, 0.692])
    """

    families: Families
    parents: FrozenDict[Variable, tuple[Variable, ...]]
    theta: Array
    """Every table, in the graph's flat layout."""

    def __init__(
        self,
        states: States,
        parents: Mapping[Variable, Iterable[Variable]],
        cpts: Mapping[Variable, ArrayLike],
    ) -> None:
        families = Families(states, parents)
        positions(cpts, families.states)
        tables = [_checked(families, v, shape, cpts) for v, shape in zip(families.states, families.graph.shapes)]
        self._fill(families, families.graph.flatten(tables))

    @classmethod
    def from_theta(cls, families: Families, theta: Array) -> "BayesianNetwork":
        """The network with a learner's flat parameters, which are taken on trust."""
        model = cls.__new__(cls)
        model._fill(families, theta)
        return model

    def _fill(self, families: Families, theta: Array) -> None:
        self._freeze(families=families, states=families.states, parents=families.parents, graph=families.graph)
        self._freeze(theta=frozen(theta), log_potentials=frozen(log(theta)))

    @property
    def edges(self) -> tuple[tuple[Variable, Variable], ...]:
        return tuple((parent, child) for child, parents in self.parents.items() for parent in parents)

    @property
    def dimension(self) -> int:
        """The number of independent parameters."""
        return self.families.dimension

    def cpt(self, variable: Variable) -> Array:
        """θ(variable | parents), with the axes (*parents, variable)."""
        if variable not in self.states:
            positions([variable], self.states)
        return self._cpts[variable]

    def factors(self) -> list[Factor]:
        """The tables, as factors."""
        return [Factor((*parents, v), self.cpt(v)) for v, parents in self.parents.items()]

    def to_networkx(self) -> "nx.DiGraph":
        import networkx as nx

        graph = nx.empty_graph(self.variables, create_using=nx.DiGraph)
        graph.add_edges_from(self.edges)
        return graph

    def separated(self, x: Variable, y: Variable, given: Iterable[Variable] = ()) -> bool:
        """Whether x and y are d-separated by the variables in `given`."""
        import networkx as nx

        return bool(nx.is_d_separator(self.to_networkx(), {x}, {y}, self._conditioning_set(x, y, given)))

    @cached_property
    def _cpts(self) -> dict[Variable, Array]:
        return self.families.split(self.theta)

    def _log_z(self, inference: Inference | None) -> float:
        return 0.0

    @cached_property
    def _ancestral(self) -> Ancestral | None:
        try:
            return Ancestral(self._exact.tree(), self.theta)
        except TooWideError:
            return None

    def _one_query(self, scope: Scope, evidence: dict[int, int]) -> Array | None:
        return self._ancestral.posterior(scope, evidence) if self._ancestral else None

    def _sample(self, evidence: Rows, n: int, rng: np.random.Generator, inference: Inference | None) -> Array:
        if inference is None and evidence.never_observed.all():
            return forward_sample(self.graph, self.theta, self.families.order, n * len(evidence), rng)
        return super()._sample(evidence, n, rng, inference)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, BayesianNetwork)
            and (self.states, self.parents) == (other.states, other.parents)
            and all(np.array_equal(self.cpt(v), other.cpt(v)) for v in self.states)
        )

    def __hash__(self) -> int:
        return hash(frozenset(self.parents.items()))


def log(theta: Array) -> Array:
    """ln θ, where ln 0 = -inf is a value like any other."""
    with np.errstate(divide="ignore"):
        return np.log(theta)


def _checked(families: Families, v: Variable, shape: tuple[int, ...], cpts: Mapping[Variable, ArrayLike]) -> Array:
    if v not in cpts:
        raise ValueError(f"{v!r} has no table.")
    table, parents = np.asarray(cpts[v], dtype=float), families.parents[v]
    if table.shape != shape:
        raise ValueError(f"The table of {v!r} needs the axes {(*parents, v)}, shape {shape}, not {table.shape}.")
    sums = table.sum(axis=-1, keepdims=True)
    valid = (np.abs(sums[..., 0] - 1) <= 1e-6) & (table >= 0).all(axis=-1)
    if not valid.all():
        row = np.unravel_index(valid.argmin(), valid.shape)
        given = ", ".join(f"{u}={families.states[u][i]}" for u, i in zip(parents, row))
        raise ValueError(
            f"P({v}{' | ' if given else ''}{given}) is {table[row].tolist()}: it must be non-negative and sum to 1."
        )
    return np.where(np.abs(sums - 1) > 1e-12, table / sums, table)
