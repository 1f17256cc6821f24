"""Σ_k π_k max_x P_k(a, x) for many partial rows a, by max-sum on all of a mixture's trees at once."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...core.rows import Rows
from ...core.types import Array
from ...inference.exact.calibration import Calibration
from ...inference.exact.cliquetree import CliqueTree
from ...inference.exact.layouts.dense import Dense
from ...inference.graph import FactorGraph
from ...inference.semiring import MAX_SUM, log_sum_exp
from ...inference.spans import row_spans
from ..network import BayesianNetwork, log
from .tree import Tree

MINOR = 0.02  # of the probability to beat: components that add less than this together are bounded once for all
MOST_BYTES = 10**7  # of a clique tree over the blanks


class Peaks:
    """A mixture's components, each with its ln π: the trees stacked, and the others as they are."""

    def __init__(self, pi: Array, parts: Iterable[tuple[BayesianNetwork, Tree | None]]) -> None:
        weighted = list(zip(log(pi), parts))
        self.networks = [(log_pi, network) for log_pi, (network, tree) in weighted if not tree]
        self.trees = [(log_pi, tree) for log_pi, (_, tree) in weighted if tree]

    @cached_property
    def stacked(self) -> list[Array]:
        """ln π, the parents, each variable's place in the order, and ln θ, each with a first axis of trees."""
        parts = [(log_pi, tree.parents, np.argsort(tree.order), log(tree.theta)) for log_pi, tree in self.trees]
        return [np.array(part) for part in zip(*parts)]


class Components(NamedTuple):
    """Components that have been given all of a row but its blanks."""

    forests: list[Array]
    networks: list[tuple[CliqueTree, Array]]

    @property
    def cost(self) -> int:
        """The numbers that one partial row takes."""
        return sum(pairs.size for pairs in self.forests[-1:]) + sum(tree.cells for tree, _ in self.networks) + 1

    def peaks(self, partial: Array) -> Array:
        """(components, partial rows): ln π_k + max_x ln P_k(a, x), from the blanks' codes as (blanks, partial rows)."""
        others = [
            Calibration(Dense(t, Rows.of(t.graph.cards, partial)), phi, MAX_SUM).log_partition
            for t, phi in self.networks
        ]
        return np.vstack([_max_sum(partial, *self.forests), *others] if self.forests else others)

    def take(self, mask: Array) -> "Components":
        of_forests, of_networks = np.split(mask, [len(mask) - len(self.networks)])
        return Components([part[of_forests] for part in self.forests], list(compress(self.networks, of_networks)))


class Bound:
    """At least the ln P of any completion of a partial row, and of a complete one exactly its ln P."""

    def __init__(self, peaks: Peaks, row: Array, blanks: list[int], to_beat: float) -> None:
        forests = _given(row, blanks, *peaks.stacked) if peaks.trees else []
        self.all = Components(forests, [_network_given(row, blanks, *network) for network in peaks.networks])
        highest = self.all.peaks(np.full((len(blanks), 1), -1))[:, 0]
        rising = np.argsort(highest)
        minor = (np.logaddexp.accumulate(highest[rising]) < to_beat + np.log(MINOR))[np.argsort(rising)]
        self.major, self.rest = self.all.take(~minor), np.logaddexp.reduce(highest[minor], initial=-np.inf)

    def __call__(self, partial: Array) -> Array:
        some, rest = (self.major, self.rest) if (partial < 0).any() else (self.all, -np.inf)
        parts = [some.peaks(partial[:, span]) for span in row_spans(partial.shape[1], 2**20 // some.cost)]
        return np.logaddexp(np.concatenate([log_sum_exp(part, 0) for part in parts]), rest)


def _network_given(row: Array, blanks: list[int], log_pi: float, network: BayesianNetwork) -> tuple[CliqueTree, Array]:
    """The network's factors over the blanks alone, in a clique tree. All that are constant are one."""
    graph, place, codes = network.graph, {v: j for j, v in enumerate(blanks)}, row.tolist()
    factors: dict[tuple[int, ...], Any] = {(): log_pi}
    for scope, table in zip(graph.scopes, graph.tables(network.log_potentials)):
        free = tuple(place[v] for v in scope if v in place)
        factors[free] = factors.get(free, 0) + table[tuple(slice(None) if v in place else codes[v] for v in scope)]
    small = FactorGraph(tuple(graph.cards[v] for v in blanks), tuple(factors))
    return CliqueTree(small, frozenset(), (), MOST_BYTES), small.flatten(factors.values())[:, None]


def _given(row: Array, blanks: list[int], log_pi: Array, parents: Array, ranks: Array, log_theta: Array) -> list[Array]:
    """Each tree, given the rest of the row, is a forest over the b blanks, whose roots hang from a number b."""
    (K, n, S, _), b = log_theta.shape, len(blanks)
    k, place = np.arange(K)[:, None], np.full(n + 1, b)
    place[blanks] = range(b)
    seen, above = np.flatnonzero(place[:n] == b), place[parents]
    states = np.where((above == b)[..., None], np.append(row, 0)[parents][..., None], np.arange(S))  # of each parent
    own = np.zeros((K, b + 1, S))
    own[:, b] = log_pi[:, None]
    np.add.at(own, (k, above[:, seen]), log_theta[k[..., None], seen[:, None], states[:, seen], row[seen, None]])
    pairs = log_theta[k[..., None], np.array(blanks)[:, None], states[:, blanks]]
    return [above[:, blanks], np.argsort(-ranks[:, blanks]), own, pairs]


def _max_sum(partial: Array, parents: Array, upwards: Array, own: Array, pairs: Array) -> Array:
    """(trees, partial rows): each forest's highest score, from δ_u(r) += max_s (ln θ(s | r) + δ_v(s))."""
    k, delta = np.arange(len(own)), own[..., None].repeat(partial.shape[1], axis=3)
    agrees = (partial[:, None] == np.arange(own.shape[2])[:, None]) | (partial[:, None] < 0)
    delta[:, :-1] += np.where(agrees, 0, -np.inf)
    for v in upwards.T:
        delta[k, parents[k, v]] += (pairs[k, v][..., None] + delta[k, v][:, None]).max(axis=2)
    return delta[:, -1, 0]
