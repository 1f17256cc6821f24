"""Choosing between lists and whole tables for rows that share a clique tree, and cutting them into batches."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....core.rows import Rows
from ....core.types import Array
from ...spans import row_spans
from ..cliquetree import CliqueTree
from .dense import Dense
from .layout import Layout
from .sparse import Sparse, list_sizes

CHUNK_BYTES = 2**23  # about a processor's cache
MOST_CHUNK_BYTES = 2**28
LONGEST_LIST = 2**17  # entries for one row, above which look-ups save more than lists do
PASS_COST = 4000  # cells × rows that take as long as one more pass through a clique
ENTRY_COST, KEPT_ENTRY_COST = 10, 3  # cells that take as long as an entry of a list that is new, or that is kept


class Batch(NamedTuple):
    which: slice | Array
    """Where its rows stand in the evidence."""
    layout: Callable[[], Layout]
    size: float
    """About how many bytes its layout takes to keep."""


class Group(NamedTuple):
    which: slice | Array
    """Where its rows stand in the evidence. A slice is the whole of it."""
    rows: Rows

    def take(self, part: slice | Array) -> "Group":
        """The rows of a slice, or at some positions."""
        whole = isinstance(part, slice) and part.stop - part.start == len(self.rows)
        which = part if isinstance(self.which, slice) else self.which[part]
        return Group(which, self.rows if whole else self.rows.take(part))


def worth_listing(rows: Rows, tree: CliqueTree, max_memory: float, room: float) -> Array | None:
    """The bytes of each row's lists, or 0 for one that is better off with tables. None if they all are.

    `room` is the bytes in which lists will be kept for the next time.
    """
    one_pass = PASS_COST * len(tree.cliques)
    if (tree.cells * len(rows) < one_pass and not room) or (rows.always_observed | rows.never_observed).all():
        return None
    entries, sizes = list_sizes(tree, rows)
    saving = tree.cells - entries * (KEPT_ENTRY_COST if sizes.sum() <= 2 * room else ENTRY_COST)
    saving[(entries > LONGEST_LIST) | (sizes > min(max_memory, MOST_CHUNK_BYTES))] = -np.inf
    if saving[saving > 0].sum() > one_pass + max(saving.sum(), 0):
        return sizes * (saving > 0)
    return sizes if saving.sum() > 0 else None


def in_lists(group: Group, tree: CliqueTree, sizes: Array, max_memory: float) -> Iterator[Batch]:
    """Fit the cache, if that leaves each clique and factor enough work to outweigh the interpreter's."""
    most = min(max(CHUNK_BYTES, 2**19 * len(tree.cliques), 2**15 * len(tree.factors)), max_memory, MOST_CHUNK_BYTES)
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // most)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(sizes)]):
        which, rows = group.take(slice(start, stop))
        yield Batch(which, partial(Sparse, tree, rows), sizes[start:stop].sum())


def in_tables(group: Group, tree: CliqueTree, max_memory: float) -> Iterator[Batch]:
    bytes_a_row = tree.bytes_a_row + 8 * len(tree.factors)
    enough = max(64, 2**14 * len(tree.cliques) // (tree.cells + 1))
    most = int(min(max_memory, MOST_CHUNK_BYTES) // bytes_a_row)
    for span in row_spans(len(group.rows), max(CHUNK_BYTES // bytes_a_row, min(enough, most))):
        which, rows = group.take(span)
        yield Batch(which, partial(Dense, tree, rows), 8 * tree.graph.size * len(rows))
