"""Exact inference: a clique tree, compiled once and calibrated for chunks of rows in bounded memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from ...core.checks import require_positive
from ...core.rows import Rows
from ...core.types import Array, Rng, Scope
from ..engine import APPROXIMATIONS, Engine, Expectation, Inference, require_possible
from ..graph import FactorGraph, advising
from ..sampling.forward import draw
from ..semiring import LOG_SUM_PRODUCT, MAX_SUM, SUM_PRODUCT, Semiring
from .calibration import Calibration
from .cliquetree import CliqueTree
from .layouts.batching import Batch
from .layouts.dense import Dense
from .layouts.layout import Layout
from .planning import SMALL_TREE, Planner


@dataclass(frozen=True)
class Exact:
    """Clique-tree inference. A model that would need over `max_memory` bytes is refused before any is used.

    >>> from pgmcourse.markov import grid, ising
    >>> chain = ising(grid(1, 3), coupling=np.log(3) / 2)  # neighbours agree three times in four
    >>> chain.query(["x0_0"], {"x0_2": 1}, inference=Exact(max_memory=1e6))
    array([0.375, 0.625])
    """

    max_memory: float = 3e9

    def __post_init__(self) -> None:
        if self.max_memory != math.inf:
            require_positive("max_memory", self.max_memory)

    def compile(self, graph: FactorGraph) -> "ExactEngine":
        return ExactEngine(graph, self.max_memory)


def engine_for(graph: FactorGraph, inference: Inference | None) -> Engine:
    """The engine that a caller's `inference=` asks for: exact, if none.

    >>> type(engine_for(FactorGraph(cards=(2,), scopes=((0,),)), None)).__name__
    'ExactEngine'
    """
    if isinstance(inference, type) or not isinstance(inference, Inference | None):
        raise TypeError(f"inference= takes an object such as Exact() or Gibbs(), not {inference!r}.")
    return (inference or Exact()).compile(graph)


def wider(methods: str) -> str:
    """The advice for a model that is too wide, given the approximate methods that would serve."""
    return f"Pass inference={methods}, or raise the limit with inference=Exact(max_memory=bytes)."


class ExactEngine(Engine):
    def __init__(self, graph: FactorGraph, max_memory: float) -> None:
        super().__init__(graph)
        self._places: Array | None
        self._tables, self._places = graph.tabulated() if graph.conjunctions else (graph, None)
        self._starts, self._sizes = np.array(self._tables.offsets[:-1], np.intp), np.diff(self._tables.offsets)
        self._planner = Planner(self._tables, max_memory)
        self._last: tuple[Any, Any, Calibration | None] = (None, None, None)

    def for_learning(self, rng: Rng = None) -> Self:
        self._planner.learning = True
        return self

    def log_partition(self, log_potentials: Array, evidence: Rows) -> Array:
        log_partition = np.empty(len(evidence))
        for which, _, values in self._calibrate("the partition function", log_potentials, evidence):
            log_partition[which] = values
        return log_partition

    def expected_counts(self, log_potentials: Array, evidence: Rows) -> Expectation:
        counts, log_partition = np.zeros((self._tables.size, *log_potentials.shape[1:])), np.empty(len(evidence))
        for which, chunk, values in self._calibrate("expected counts", log_potentials, evidence, everywhere=True):
            require_possible(values, chunk.layout.rows)
            log_partition[which] = values
            if log_potentials.ndim == 1:
                counts += chunk.layout.counts(chunk.beliefs)
            else:
                counts[:, which] = chunk.posteriors(chunk.layout.tree.factors, len(counts)) * chunk.layout.rows.weights
        return Expectation(counts if self._places is None else counts[self._places], log_partition)

    def marginals(self, log_potentials: Array, evidence: Rows, scopes: Sequence[Scope]) -> list[Array]:
        shapes = self.graph.layout(scopes).shapes
        tables = [np.empty((math.prod(shape), len(evidence))) for shape in shapes]
        for which, chunk, values in self._calibrate("marginals", log_potentials, evidence, scopes):
            require_possible(values, chunk.layout.rows)
            for scope, table in zip(scopes, tables):
                table[:, which] = chunk.posteriors([chunk.layout.tree.place_query(scope)], len(table))
        return [table.T.reshape(len(evidence), *shape) for table, shape in zip(tables, shapes)]

    def most_probable(self, log_potentials: Array, evidence: Rows) -> Array:
        return self._fill_in(log_potentials, evidence, MAX_SUM, lambda _, scores: scores.argmax(axis=0), 1)

    def sample(self, log_potentials: Array, evidence: Rows, n: int, rng: np.random.Generator) -> Array:
        def choose(ring: Semiring, scores: Array) -> Array:
            return draw(ring.to_probability(ring.divide(scores, scores.max(axis=0))), rng)

        return self._fill_in(log_potentials, evidence, None, choose, n)

    def tree(self, observed: frozenset[int] = frozenset()) -> CliqueTree:
        """The clique tree for rows that all observe `observed`."""
        return self._planner.tree(observed)

    def __reduce__(self) -> tuple[Any, ...]:
        return ExactEngine, (self.graph, self._planner.max_memory)  # a copy of a model needs no kept trees

    def _fill_in(
        self,
        log_potentials: Array,
        evidence: Rows,
        ring: Semiring | None,
        choose: Callable[[Semiring, Array], Array],
        n: int,
    ) -> Array:
        codes = np.empty((*evidence.codes.shape, n), evidence.codes.dtype)
        question = "the most probable assignment" if ring is MAX_SUM else "samples"
        for which, chunk, values in self._calibrate(question, log_potentials, evidence, ring=ring):
            require_possible(values, chunk.layout.rows)
            filled = chunk.layout.trace_back(chunk.beliefs, partial(choose, chunk.ring), n)
            codes[:, which] = filled.reshape(*chunk.layout.rows.codes.shape, n)
        return codes.reshape(len(codes), len(evidence) * n)

    def _batches(self, question: str, evidence: Rows, scopes: Sequence[Scope]) -> Iterator[Batch]:
        with advising(wider(APPROXIMATIONS[question])):
            yield from self._planner.batches(evidence, scopes)

    def _calibrate(
        self,
        question: str,
        log_potentials: Array,
        evidence: Rows,
        scopes: Sequence[Scope] = (),
        everywhere: bool = False,
        ring: Semiring | None = None,
    ) -> Iterator[tuple[slice | Array, Calibration, Array]]:
        """For each batch of rows: where it stands, its calibration as far as `scopes` or `everywhere`, and its ln Z."""
        shared = None
        for which, lay_out, _ in self._batches(question, evidence, scopes):
            tree = (layout := lay_out()).tree
            if log_potentials.ndim == 1:
                shared = shared or self._shared(tree, log_potentials)
            (scaled, log_scale), blank = shared or (self._scaled(log_potentials[:, which]), None)
            wanted = range(len(tree.cliques)) if everywhere else [tree.place_query(scope).clique for scope in scopes]
            blank = blank if blank and blank.layout.tree is tree and isinstance(layout, Dense) else None
            chunk = None if ring else _in_plain_numbers(layout, scaled, wanted, blank)
            if chunk is None:
                ring = ring or LOG_SUM_PRODUCT
                with np.errstate(over="ignore", under="ignore", divide="ignore"):
                    chunk = Calibration(layout, scaled, ring)
                    chunk.distribute(wanted)
            yield which, chunk, chunk.log_partition + log_scale

    def _shared(self, tree: CliqueTree, log_potentials: Array) -> tuple[tuple[Array, Array], Calibration | None]:
        """The scaled tables and, for a small model that is asked again and again, its pass under no evidence."""
        if log_potentials.flags.writeable or tree.observed or tree.cells > SMALL_TREE:
            return self._scaled(log_potentials[:, None]), None
        potentials, scaled, blank = self._last
        if potentials is not log_potentials or not blank or blank.layout.tree is not tree:
            scaled = self._scaled(log_potentials[:, None])
            try:
                with np.errstate(all="raise"):
                    blank = Calibration(Dense(tree, Rows.blank(tree.graph.cards)), scaled[0], SUM_PRODUCT)
            except FloatingPointError:
                blank = None
            self._last = log_potentials, scaled, blank
        return scaled, blank

    def _scaled(self, log_potentials: Array) -> tuple[Array, Array]:
        """The tables, each divided by its largest entry, and ln of the product of those divisors."""
        if self._places is not None:
            tables = np.zeros((self._tables.size, log_potentials.shape[1]))
            np.add.at(tables, self._places, log_potentials)
            log_potentials = tables
        tops = np.maximum.reduceat(log_potentials, self._starts, axis=0)
        tops[tops == -np.inf] = 0
        return log_potentials - np.repeat(tops, self._sizes, axis=0), tops.sum(axis=0)


def _in_plain_numbers(
    layout: Layout, scaled: Array, wanted: Sequence[int | None], blank: Calibration | None
) -> Calibration | None:
    """Calibrate without logarithms, which is several times quicker; None if that lost anything that matters.

    The processor reports every overflow and underflow. No potential exceeds 1, so an underflow costs at most
    10⁻³⁰⁸ for each joint state, which is harmless while the totals stay far above that.
    """
    faults = set()
    with np.errstate(all="call", divide="ignore", call=lambda kind, _: faults.add(kind)):
        chunk = Calibration(layout, scaled, SUM_PRODUCT, blank)
        chunk.distribute(wanted)
    if (chunk.log_partition == np.inf).any():  # np.bincount reports nothing
        return None
    if faults == {"underflow"}:
        log_states = sum(math.log(clique.shape[0]) for clique in layout.tree.cliques)
        least = min((root.min() for root in chunk.log_roots), default=0)
        return chunk if least - log_states > math.log(1e-200) else None
    return None if faults else chunk
