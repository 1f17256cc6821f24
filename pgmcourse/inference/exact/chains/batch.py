"""An order for the positions of many chains, in which each step of a recursion is one slice of an array."""

from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from ....core.types import Array

STEP_CELLS = 2**13  # chains × labels in one step of a group, so that the group stays in the processor's cache
CELLS_A_STEP = 200  # Python's overhead for one step, as the positions × labels that take as long
FEW_STEPS = 120  # so many are not worth saving


class Group(NamedTuple):
    """Pieces that advance together, longest first. Those that reach a step lead those that reached the last."""

    span: slice
    """The group's positions in the batch: every piece's first, then every second, and so on."""
    pieces: Array
    """Their numbers, which count them end to end."""
    first: slice
    """Within the span, the first positions."""
    last: Array
    """Within the span, the last positions."""
    links: list[tuple[slice, slice]]
    """Within the span, for each step t ≥ 1: the positions t - 1 and t of the pieces that reach t."""


class Batch:
    """A second order for the positions of chains laid end to end.

    As a rule each chain is one piece. If the chains are so few and long that Python's loop would take most of the
    time, they are cut into pieces of equal length and a remainder, which all form one group.
    """

    def __init__(self, lengths: Array, labels: int, may_cut: bool = True) -> None:
        self.labels, self.lengths, self.starts = labels, lengths, np.cumsum(lengths) - lengths
        self.longest, positions = int(lengths.max(initial=1)), int(lengths.sum())
        self.is_cut = may_cut and self.longest > FEW_STEPS + positions * labels / CELLS_A_STEP
        most = _piece_length(positions, labels) if self.is_cut else self.longest
        self.owners, self.numbers = _runs(-(-lengths // most))
        """(pieces,): the chain that each comes from, and how many of that chain's come before it."""
        starts = self.starts[self.owners] + most * self.numbers
        sizes = np.minimum(lengths[self.owners] - most * self.numbers, most)

        self.groups: list[Group] = []
        self.order, self.chain = np.empty((2, positions), np.intp)
        """(positions,): `x[order]` takes an array from end-to-end order to the batch's; and each position's chain."""
        ranked, width = np.argsort(-sizes, kind="stable"), len(sizes) if self.is_cut else max(STEP_CELLS // labels, 1)
        (firsts, lasts), offset = np.empty((2, len(sizes)), np.intp), 0
        for i in range(0, len(ranked), width):
            pieces = ranked[i : i + width]
            group, step, rank = _group(pieces, sizes[pieces], offset)
            self.groups.append(group)
            self.order[group.span], self.chain[group.span] = starts[pieces][rank] + step, self.owners[pieces][rank]
            firsts[pieces], lasts[pieces] = offset + rank[group.first], offset + group.last
            offset = group.span.stop
        self.first, self.last = firsts[self.numbers == 0], lasts[np.roll(self.numbers, -1) == 0]
        """The first and the last position of each chain that is not empty."""
        self.respite = 0
        """For how many more questions it is not worth guessing the messages across the cuts."""

    @cached_property
    def later(self) -> Array:
        """The positions that are not first in their chain."""
        return np.delete(np.arange(len(self.order)), self.first)

    @cached_property
    def previous(self) -> Array:
        """The position before each of the `later` ones."""
        return self.places[self.order[self.later] - 1]

    @cached_property
    def places(self) -> Array:
        """(positions,): `x[places]` takes an array from the batch's order back to end-to-end order."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return places

    @cached_property
    def cuts(self) -> tuple[Array, Array, Array]:
        """Each piece's rank in the one group; and the ranks of the pieces on the left and the right of each cut."""
        ranks, following = np.argsort(self.groups[0].pieces), np.flatnonzero(self.numbers)
        return ranks, ranks[following - 1], ranks[following]

    @cached_property
    def whole(self) -> tuple["Batch", Array, Array]:
        """The same chains with no cuts, and the indices that take an array to that batch's order and back."""
        whole = Batch(self.lengths, self.labels, may_cut=False)
        return whole, self.places[whole.order], whole.places[self.order]

    @cached_property
    def tables(self) -> list["Tables"]:
        """Room for each group. A learner asks many times, and fresh memory and views cost as much as the sums."""
        sizes = [group.span.stop - group.span.start for group in self.groups]
        shared = np.empty((4, max(sizes, default=0), self.labels))
        return [Tables(group, *shared[:, :size]) for group, size in zip(self.groups, sizes)]

    def totals(self, values: Array) -> Array:
        """(chains,): the sum over each chain of values in the batch's order."""
        return np.bincount(self.chain, values, len(self.lengths)).astype(float)

    def split(self, values: Array) -> list[Array]:
        """Values in the batch's order, as one array a chain."""
        end_to_end = values[self.places]
        return [end_to_end[start : start + n] for start, n in zip(self.starts.tolist(), self.lengths.tolist())]


class Tables:
    """The arrays (positions, labels) of one group's forward-backward, and the parts of them that each step uses."""

    def __init__(self, group: Group, psi: Array, alpha: Array, beta: Array, ahead: Array) -> None:
        self.psi, self.alpha, self.beta, self.ahead = psi, alpha, beta, ahead
        self.forward = [(alpha[before], psi[now], alpha[now]) for before, now in group.links]
        self.backward = [(psi[now], beta[now], ahead[before], beta[before]) for before, now in group.links[::-1]]


def _group(pieces: Array, sizes: Array, offset: int) -> tuple[Group, Array, Array]:
    """The group of these pieces; and for each of its positions, the step and the piece's rank."""
    reaching = np.cumsum(np.bincount(sizes)[:0:-1])[::-1]  # how many pieces reach each step
    bounds = [0, *np.cumsum(reaching).tolist()]
    links = [(slice(a, a + c - b), slice(b, c)) for a, b, c in zip(bounds, bounds[1:], bounds[2:])]
    last = np.take(bounds, sizes - 1) + np.arange(len(pieces))
    return Group(slice(offset, offset + bounds[-1]), pieces, slice(0, len(pieces)), last, links), *_runs(reaching)


def _piece_length(positions: int, labels: int) -> int:
    """Longer pieces take more steps. Shorter ones leave more cuts, and a cut costs more where there are more labels."""
    return max(isqrt(positions) * min(labels, 12) // 12, 16)


def _runs(lengths: Array) -> tuple[Array, Array]:
    """For runs of these lengths, laid end to end: the run that each item is in, and its place in that run."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
