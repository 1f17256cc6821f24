"""Choosing clique trees for a table of evidence, and dividing its rows among them.

Rows that leave little open get lists of their completions, and the others get whole tables. A variable that every row
of a batch observes is looked up, not summed over, which shrinks each clique that holds it. So where tables are large,
it pays to set apart the rows that lack such a variable, and give the rest a smaller tree.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

import numpy as np

from ...core.rows import Rows
from ...core.types import Array, Scope
from ..graph import FactorGraph, TooWideError
from .cliquetree import CliqueTree
from .layouts.batching import Batch, Group, in_lists, in_tables, worth_listing

SMALL_TREE = 2**16  # cells, below which one row is answered before a tree could be compiled for it
LARGE_CLIQUE = 2000  # cells, below which a look-up costs as much as the sum that it saves
FACTOR_COST = 10_000  # cells × rows that take as long as one more tree takes for each of its factors
KEPT_TREES, KEPT_PLANS, KEPT_FACTORS, KEPT_BYTES = 16, 2, 200_000, 2**27


class Planner:
    def __init__(self, graph: FactorGraph, max_memory: float) -> None:
        self.graph, self.max_memory = graph, max_memory
        self.learning = False
        """Whether the same rows will be asked about at every step, so that their plan is worth keeping."""
        self._trees: dict[tuple[frozenset[int], tuple[Scope, ...]], CliqueTree] = {}
        self._plans: dict[Rows, list[Batch]] = {}

    def tree(self, observed: frozenset[int] = frozenset(), queries: tuple[Scope, ...] = ()) -> CliqueTree:
        """The clique tree for rows that all observe `observed`. The latest few are kept."""
        tree = self._trees.pop((observed, queries), None)
        tree = tree or CliqueTree(self.graph, observed, queries, self.max_memory)
        self._trees[observed, queries] = tree
        if len(self._trees) > KEPT_TREES:
            del self._trees[next(iter(self._trees))]
        return tree

    def batches(self, evidence: Rows, scopes: Sequence[Scope] = ()) -> Iterator[Batch]:
        """Every row once, in batches of bounded memory whose trees hold each of `scopes` in one clique."""
        queries = tuple(scope for scope in scopes if len(scope) > 1)
        if queries or not self.learning or len(evidence) == 1:
            return self._plan(evidence, queries)
        return iter(self._plans[evidence]) if evidence in self._plans else self._keeping(evidence)

    def _keeping(self, evidence: Rows) -> Iterator[Batch]:
        """A plan of moderate size is kept, with as many of its layouts as there is room for."""
        plan, room = list[Batch](), self._room
        for count, batch in enumerate(self._plan(evidence, ()), 1):
            room -= batch.size
            plan.append(batch._replace(layout=cache(batch.layout)) if room >= 0 else batch)
            yield plan[-1]
            if count * len(self.graph.scopes) > KEPT_FACTORS:
                plan.clear()
        if plan:
            self._plans[evidence] = plan
        if len(self._plans) > KEPT_PLANS:
            del self._plans[next(iter(self._plans))]

    def _plan(self, evidence: Rows, queries: tuple[Scope, ...]) -> Iterator[Batch]:
        try:
            common = self._common_tree(evidence, queries)
        except TooWideError:
            if len(evidence) <= 1:
                raise
            self._common_tree(evidence.take(np.array([(evidence.codes < 0).sum(axis=0).argmax()])), queries)
        else:
            return self._split(Group(slice(None), evidence), common, queries)
        return self._too_wide(Group(slice(None), evidence), queries)  # the row with most blanks fits, so others may

    def _too_wide(self, group: Group, queries: tuple[Scope, ...]) -> Iterator[Batch]:
        """A tree whose tables would not fit still serves for lists. Rows with too much open go a few at a time."""
        sizes = None
        with suppress(TooWideError):
            tree = CliqueTree(self.graph, _observed(group.rows), queries, math.inf)
            sizes = worth_listing(group.rows, tree, self.max_memory, self._room)
        if sizes is not None:
            yield from in_lists(group.take(sizes.nonzero()[0]), tree, sizes[sizes > 0], self.max_memory)
            group = group.take(np.flatnonzero(sizes == 0))
        if len(group.rows):
            yield from self._split(group, self._smaller(group.rows, None, queries), queries)

    def _split(self, group: Group, tree: CliqueTree | None, queries: tuple[Scope, ...]) -> Iterator[Batch]:
        """Divide the rows until each part has one tree and one layout. With no tree, they are too many for any."""
        pending = [(group, tree)]
        chosen: Array | None
        while pending:
            group, tree = pending.pop()
            rows = group.rows
            if tree is None:
                chosen = np.arange(len(rows)) < len(rows) // 2
            elif (sizes := worth_listing(rows, tree, self.max_memory, self._room)) is not None and sizes.all():
                yield from in_lists(group, tree, sizes, self.max_memory)
                continue
            elif (chosen := self._divide(rows, tree) if sizes is None else sizes > 0) is None:
                yield from in_tables(group, tree, self.max_memory)
                continue
            for part in (group.take(mask.nonzero()[0]) for mask in (chosen, ~chosen)):
                pending.append((part, self._smaller(part.rows, tree, queries)))

    def _smaller(self, rows: Rows, whole: CliqueTree | None, queries: tuple[Scope, ...]) -> CliqueTree | None:
        """The tree for some of the rows that `whole` serves, or None if they must be divided further."""
        observed = _observed(rows)
        if whole and observed == whole.observed:
            return whole
        try:
            return CliqueTree(self.graph, observed, queries, self.max_memory, list(whole.rank) if whole else None)
        except TooWideError:
            if len(rows) == 1:
                raise
            return None

    def _divide(self, rows: Rows, tree: CliqueTree) -> Array | None:
        """The rows that observe the variable whose look-up would save most, if that repays another tree."""
        if len(rows) < 2 or tree.cells * len(rows) < FACTOR_COST * len(tree.factors):
            return None
        saving = np.zeros(len(rows.cards))
        for clique in tree.cliques:
            if (size := math.prod(clique.shape)) >= LARGE_CLIQUE:
                saving[list(clique.variables)] += size - size / np.array(clique.shape)
        useful = saving.nonzero()[0]
        saving[useful] *= (rows.codes[useful] >= 0).sum(axis=1)
        return rows.codes[saving.argmax()] >= 0 if saving.max() > FACTOR_COST * len(tree.factors) else None

    def _common_tree(self, evidence: Rows, queries: tuple[Scope, ...]) -> CliqueTree:
        observed = _observed(evidence)
        if len(evidence) == 1 and 0 < len(observed) < len(evidence.cards) and self._is_small:
            observed = frozenset()
        tree = self.tree(observed)
        return tree if all(map(tree.holds, queries)) else self.tree(observed, queries)

    @property
    def _room(self) -> float:
        return min(KEPT_BYTES, self.max_memory) if self.learning else 0

    @cached_property
    def _is_small(self) -> bool:
        try:
            return self.tree().cells <= SMALL_TREE
        except TooWideError:
            return False


def _observed(rows: Rows) -> frozenset[int]:
    return frozenset(rows.always_observed.nonzero()[0].tolist())
