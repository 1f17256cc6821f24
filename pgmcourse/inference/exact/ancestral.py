"""One query on a Bayesian network, by variable elimination over the only tables that matter to it.

Σ_x θ(x | u) = 1, so a variable with nothing asked or observed at or below it sums out to nothing. What is left are the
ancestors of the query and the evidence, which in a large network are usually few.
"""

import math
import string
from collections import defaultdict
from operator import itemgetter

import numpy as np

from ...core.types import Array, Scope
from ..graph import TooWideError
from .cliquetree import CliqueTree
from .contraction import Table, summed_product

MOST_ENTRIES = 256  # of the answer
MOST_CELLS = 2**25  # of the whole tree, times those entries
ANSWER, LETTERS = string.ascii_letters[:8], string.ascii_letters[8:]  # for the axes that are asked about, and the rest
TINY = 1e-280  # every table holds probabilities, so an underflow is harmless to a total above this


class Ancestral:
    """Table v of the tree's graph is θ(v | parents). The tree gives the order of elimination.

    Each variable has a letter, which it shares only with those that it never meets in a clique.
    """

    def __init__(self, tree: CliqueTree, theta: Array) -> None:
        if tree.width >= len(LETTERS):
            raise TooWideError("A clique has more variables than there are letters.")
        self.tree, self.letters = tree, dict[int, str]()
        for v, *sepset in (clique.variables for clique in reversed(tree.cliques)):
            self.letters[v] = min(set(LETTERS) - {self.letters[u] for u in sepset})
        self.meanings = {c.variables[0]: {self.letters[u]: u for u in c.variables} for c in tree.cliques}
        """For each variable, what the letters in its clique stand for, in the order of elimination."""
        self.families = [sorted(scope, key=tree.rank.__getitem__) for scope in tree.graph.scopes]
        self.pickers = [itemgetter(*family) for family in self.families]
        self.tables: list[Table] = [
            (table.transpose([*map(scope.index, family)]).copy(), "".join(map(self.letters.__getitem__, family)))
            for table, scope, family in zip(tree.graph.tables(theta), tree.graph.scopes, self.families)
        ]

    def posterior(self, scope: Scope, evidence: dict[int, int]) -> Array | None:
        """P(scope | {variable: code}). None leaves a large table, or evidence that underflows, to the engine."""
        entries, asked = math.prod([self.tree.graph.cards[v] for v in scope]), dict(zip(scope, ANSWER))
        small = entries <= min(MOST_ENTRIES, MOST_CELLS / self.tree.cells) and 0 < len(scope) <= len(ANSWER)
        if not small or not evidence.keys().isdisjoint(scope):
            return None
        ancestors = self._ancestors([*scope, *evidence])
        buckets = self._buckets(ancestors, evidence)
        for v in sorted(ancestors.difference(evidence), key=self.tree.rank.__getitem__):
            message, axes = summed_product(buckets.pop(v), "" if v in asked else self.letters[v])
            axes = axes.replace(self.letters[v], asked.get(v, ""))
            buckets[self._first(v, axes)].append((message, axes))
        if not all(table for table, axes in buckets[None] if not axes):  # a lone number cancels, unless it is 0
            return None
        joint, axes = summed_product([table for table in buckets[None] if table[1]], "")
        total = np.add.reduce(joint, None)
        return joint.transpose([*map(axes.index, asked.values())]) / total if total > TINY else None

    def _first(self, v: int, axes: str) -> int | None:
        """The first variable to be eliminated from a table within v's clique, if any is left."""
        for letter, u in self.meanings[v].items():
            if letter in axes:
                return u
        return None

    def _ancestors(self, variables: list[int]) -> set[int]:
        """These variables and all above them."""
        found, scopes = set(), self.tree.graph.scopes
        while variables:
            if (v := variables.pop()) not in found:
                found.add(v)
                variables += scopes[v][:-1]
        return found

    def _buckets(self, variables: set[int], evidence: dict[int, int]) -> defaultdict[int | None, list[Table]]:
        """Their tables with the evidence looked up, each under the first of its variables to be eliminated."""
        buckets: defaultdict[int | None, list[Table]] = defaultdict(list)
        index, untouched = list[int | slice]([slice(None)] * len(self.tables)), evidence.keys().isdisjoint
        for v, code in evidence.items():
            index[v] = code
        for v in variables:
            if untouched(family := self.families[v]):
                buckets[family[0]].append(self.tables[v])
                continue
            first, axes = None, ""
            for u in reversed(family):
                if u not in evidence:
                    first, axes = u, self.letters[u] + axes
            buckets[first].append((self.tables[v][0][self.pickers[v](index)], axes))
        return buckets
