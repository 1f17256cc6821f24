"""One query on a Bayesian network, by variable elimination over the only tables that matter to it.

Σ_x θ(x | u) = 1, so a variable with nothing asked or observed at or below it sums out to nothing. What is left are the
ancestors of the query and the evidence, which in a large network are usually few.
"""

import math
from collections import defaultdict
from functools import lru_cache, reduce

import numpy as np

from ...core.types import Array, Scope
from .cliquetree import CliqueTree

MOST_ENTRIES = 256  # of the answer
MOST_CELLS = 2**25  # of the whole tree, times those entries


class Ancestral:
    """Table v of the tree's graph is θ(v | parents). Each has its clique's axes, and a last one for the answer."""

    def __init__(self, tree: CliqueTree, theta: Array) -> None:
        self.tree, self.tables = tree, [theta[placement.cells] for placement in tree.factors]
        self.homes = [min(tree.rank[v] for v in scope) for scope in tree.graph.scopes]
        self.axes: list[list[tuple[int, tuple[slice, ...]]]] = [[] for _ in self.tables]
        """For each variable: the tables that have it, each with an index that steps over the axes before it."""
        for f, scope in enumerate(tree.graph.scopes):
            for v in scope:
                self.axes[v].append((f, (slice(None),) * tree.cliques[self.homes[f]].variables.index(v)))
        self.into_parent = [
            tuple(None if axis in clique.parent_only else slice(None) for axis in range(len(clique.in_parent)))
            for clique in tree.cliques
        ]

    def posterior(self, scope: Scope, codes: list[int]) -> Array | None:
        """P(scope | one row's codes). None leaves a large table, or a row that underflows, to the engine."""
        tree, tables = self.tree, self.tables.copy()
        shape = tuple(tree.graph.cards[v] for v in scope)
        observed = [v for v, state in enumerate(codes) if state >= 0]
        if not 1 < math.prod(shape) <= min(MOST_ENTRIES, MOST_CELLS / tree.cells) or set(scope) & set(observed):
            return None
        for v in observed:
            for f, before in self.axes[v]:
                tables[f] = tables[f][(*before, slice(codes[v], codes[v] + 1))]
        buckets: defaultdict[int | None, list[Array]] = defaultdict(list)
        for v in self._ancestors([*scope, *observed]):
            buckets[self.homes[v]].append(tables[v])
        for v, agrees in zip(scope, _indicators(shape)):
            i = tree.rank[v]
            buckets[i].append(agrees.reshape(len(agrees), *[1] * (len(tree.cliques[i].shape) - 1), -1))
        try:
            with np.errstate(all="raise"):
                for i in tree.towards_roots(buckets):
                    product = reduce(np.multiply, buckets.pop(i))
                    message = product[0] if len(product) == 1 else np.add.reduce(product)
                    buckets[tree.cliques[i].parent].append(message[self.into_parent[i]])
                joint = reduce(np.multiply, buckets[None])
                return (joint / np.add.reduce(joint)).reshape(shape)
        except FloatingPointError:
            return None

    def _ancestors(self, variables: list[int]) -> set[int]:
        """These variables and all above them."""
        found, scopes = set(), self.tree.graph.scopes
        while variables:
            if (v := variables.pop()) not in found:
                found.add(v)
                variables += scopes[v][:-1]
        return found


@lru_cache(maxsize=32)
def _indicators(shape: tuple[int, ...]) -> list[Array]:
    """For each axis of a table: (states, entries), with 1 where the entry has the state."""
    return [np.eye(n)[:, states] for n, states in zip(shape, np.indices(shape).reshape(len(shape), -1))]
