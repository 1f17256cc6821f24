"""Choosing clique trees and layouts for a table of evidence, and cutting it into batches.

Rows that leave little open get lists of their completions, and the others get whole tables. A variable that every row
of a batch observes is looked up, not summed over, which shrinks each clique that holds it. So where tables are large,
it pays to set apart the rows that lack such a variable, and give the rest a smaller tree.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.rows import Rows
from ...core.types import Array, Scope
from ..graph import FactorGraph, TooWideError
from ..spans import row_spans
from .cliquetree import CliqueTree
from .dense import Dense
from .layout import Layout
from .sparse import Sparse, listed_entries

CHUNK_BYTES = 2**23  # about a processor's cache
MOST_CHUNK_BYTES = 2**28
ENTRY_BYTES = 64  # of one entry of a list, with its indices
SMALL_TREE = 2**16  # cells, below which one row is answered before a tree could be compiled for it
LARGE_CLIQUE = 2000  # cells, below which a look-up costs as much as the sum that it saves
LONGEST_LIST = 2**17  # entries for one row, above which look-ups save more than lists do
FACTOR_COST = 10_000  # cells × rows that take as long as one more tree takes for each of its factors
PASS_COST = 4000  # the same, for one more pass through each clique
ENTRY_COST, KEPT_ENTRY_COST = 10, 3  # cells that take as long as an entry of a list that is new, or that is kept
KEPT_TREES, KEPT_PLANS, KEPT_FACTORS, KEPT_BYTES = 16, 2, 200_000, 2**27


class Batch(NamedTuple):
    which: slice | Array
    """Where its rows stand in the evidence."""
    layout: Callable[[], Layout]
    size: float
    """About how many bytes its layout takes to keep."""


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
        if queries or not self.learning:
            return self._plan(evidence, queries)
        return iter(self._plans[evidence]) if evidence in self._plans else self._keeping(evidence)

    def _keeping(self, evidence: Rows) -> Iterator[Batch]:
        """A plan of moderate size is kept, with as many of its layouts as there is room for."""
        plan, room = list[Batch](), min(KEPT_BYTES, self.max_memory)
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
            common = None  # the row with most blanks fits, so the others may too, a few at a time
        pending: list[tuple[slice | Array, Rows, CliqueTree | None]] = [(slice(None), evidence, common)]
        chosen: Array | None
        while pending:
            which, rows, tree = pending.pop()
            if tree is None:
                chosen = np.arange(len(rows)) < len(rows) // 2
            elif (entries := self._worth_listing(rows, tree)) is not None and entries.all():
                yield from self._in_lists(which, rows, tree, entries)
                continue
            elif (chosen := self._divide(rows, tree) if entries is None else entries > 0) is None:
                yield from self._in_tables(which, rows, tree)
                continue
            for mask in (chosen, ~chosen):
                part = rows.take(mask)
                pending.append((_within(which, mask.nonzero()[0]), part, self._smaller(part, tree, queries)))

    def _worth_listing(self, rows: Rows, tree: CliqueTree) -> Array | None:
        """Each row's number of entries, or 0 for one that is better off with tables. None if they all are."""
        one_pass = PASS_COST * len(tree.cliques)
        if (rows.always_observed | rows.never_observed).all() or (
            tree.cells * len(rows) < one_pass and not self.learning
        ):
            return None
        entries = listed_entries(tree, rows)
        kept = self.learning and ENTRY_BYTES * entries.sum() <= 2 * KEPT_BYTES
        saving = tree.cells - entries * (KEPT_ENTRY_COST if kept else ENTRY_COST)
        saving[entries > min(LONGEST_LIST, self.max_memory / ENTRY_BYTES)] = -np.inf
        if saving[saving > 0].sum() > one_pass + max(saving.sum(), 0):
            return entries * (saving > 0)
        return entries if saving.sum() > 0 else None

    def _in_lists(self, which: slice | Array, rows: Rows, tree: CliqueTree, entries: Array) -> Iterator[Batch]:
        sizes = ENTRY_BYTES * (entries + len(tree.factors) - len(tree.cliques))
        chunk = sizes.cumsum() // min(max(CHUNK_BYTES, ENTRY_BYTES * 2**13 * len(tree.cliques)), self._most_bytes)
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(chunk)) + 1).tolist(), len(rows)]):
            span = slice(start, stop)
            yield Batch(_within(which, span), partial(Sparse, tree, _part(rows, span)), sizes[span].sum())

    def _in_tables(self, which: slice | Array, rows: Rows, tree: CliqueTree) -> Iterator[Batch]:
        """Fit the cache, if that leaves each clique enough work to outweigh the interpreter's."""
        bytes_a_row = tree.bytes_a_row + 8 * len(tree.factors)
        enough = max(64, 2**14 * len(tree.cliques) // (tree.cells + 1))
        size = max(CHUNK_BYTES // bytes_a_row, min(enough, int(self._most_bytes // bytes_a_row)), 1)
        for span in row_spans(len(rows), size):
            yield Batch(
                _within(which, span),
                partial(Dense, tree, _part(rows, span)),
                8 * self.graph.size * min(size, len(rows)),
            )

    @property
    def _most_bytes(self) -> float:
        return min(self.max_memory, MOST_CHUNK_BYTES)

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

    @cached_property
    def _is_small(self) -> bool:
        try:
            return self.tree().cells <= SMALL_TREE
        except TooWideError:
            return False


def _observed(rows: Rows) -> frozenset[int]:
    return frozenset(rows.always_observed.nonzero()[0].tolist())


def _within(which: slice | Array, part: slice | Array) -> slice | Array:
    """Where some of a group's rows stand in the evidence. A group that is a slice is the whole of it."""
    return part if isinstance(which, slice) else which[part]


def _part(rows: Rows, span: slice) -> Rows:
    return rows if span.stop - span.start >= len(rows) else rows.take(span)
