"""Structural EM: complete the rows under the current network, then search as if they were data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ...core.checks import require_count
from ...core.coding.structure import Hidden, Structure, declared_states, hidden_names
from ...core.fit import Fit, progress
from ...core.rows import Rows
from ...core.types import Array, Rng, States
from ...inference import Exact, TooWideError
from ...inference.sampling.filling import GibbsFilling, split_incomplete
from ...optimise import iterate
from ..em import EM
from ..network import BayesianNetwork
from ..priors import BDeuPrior, TablePrior, pseudocounts
from ..starts import starting_point
from .expected_rows import expected_rows, shares
from .graphs import Graph, edges_and_paths
from .knowledge import Tiers
from .problem import Problem
from .scoring.cache import ScoreCache
from .scoring.scores import Score
from .search.best import best_search
from .search.classes import climb_by_classes
from .search.orders import search_orders

MOST_INFERENCE = 2e8  # clique-tree cells × rows in one exact E-step
CHEAP_INFERENCE = 1e7  # up to which the last tables are fitted to 1e-8 a row, and not 1e-6
SMALL_TABLE = 30_000  # cells, up to which a sketch saves little, and its noise can lead to a lower maximum
HIDDEN_STARTS = 5
GO_ON_GRAPH = "bayes.structural_em(data, start=fit.model, max_iter=...)"
GO_ON_TABLES = "bayes.fit_em(fit.model, data, start=fit.model, max_iter=...)"

Search: TypeAlias = Callable[[ScoreCache, Graph, np.random.Generator], Fit[Graph]]
# A round that finds no better graph is followed by one with the next search, and after the last the learner stops.
SEARCHES = (partial(search_orders, shakes=0), partial(best_search, work=1e9))
# The searches of a sketch, one a round. Its first filled rows are too rough to be worth a careful one.
SKETCH: Sequence[Search] = (
    *[lambda cache, start, _: climb_by_classes(cache, start)] * 2,
    partial(search_orders, shakes=0),
    partial(search_orders, work=2e8),
)


def structural_em(
    data: pd.DataFrame,
    score: Score = "bic",
    *,
    hidden: Hidden = None,
    start: Structure = None,
    max_parents: int | None = None,
    max_iter: int = 100,
    rng: Rng = None,
    required: Structure = None,
    forbidden: Structure = None,
    tiers: Tiers = None,
    prior: TablePrior | None = None,
    weights: ArrayLike | None = None,
    states: States | None = None,
) -> Fit[BayesianNetwork]:
    """Learn a graph from rows with missing cells, or with variables declared as in `hidden={"H": 3}`.

    Each round searches for the graph with the best score on the expected counts M̄, fits its tables by EM,
    and keeps it if the score of the observed cells has risen. That score, which the trace records, is

        score(M̄) + ℓ(θ) - Σ M̄[x,u] ln θ(x|u)

    At EM's fixed point it is ℓ(θ) - (dim / 2) ln M for "bic", and Cheeseman and Stutz's approximation to the
    marginal likelihood for "bdeu". Without a `start`, each hidden variable begins as a parent of every column.

    With neither, the first round on a large table is a quick sketch by Gibbs sampling.
    If the graph grows too wide for exact inference, Gibbs sampling fills the cells from then on, the trace is
    the score of the filled rows, and `details["exact"]` is False.

    >>> data = pd.DataFrame({"A": [0, 0, 1, 1, None], "B": [0, None, 1, 1, 0]})
    >>> structural_em(data, weights=[10] * 5, rng=0).model.edges
    (('A', 'B'),)
    """
    require_count("max_iter", max_iter)
    declared = declared_states(states, start)
    problem = Problem.of(
        data,
        score,
        weights,
        declared,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        max_parents=max_parents,
        hidden=hidden,
        complete=False,
    )
    first = _hidden_as_parents(problem, hidden) if start is None else problem.knowledge.start(start)
    return Learner(problem.canonical(), prior, np.random.default_rng(rng)).learn(first, max_iter)


def _hidden_as_parents(problem: Problem, hidden: Hidden) -> Graph:
    """The required edges, and as many as are allowed from the hidden variables to the columns."""
    known = problem.knowledge
    unseen, graph = sorted(known.index[name] for name in hidden_names(hidden)), list(known.required)
    above = edges_and_paths(graph)[1][:, unseen].any(axis=1)  # an edge to one of these could close a cycle
    for v in np.flatnonzero(~above).tolist():
        for h in unseen:
            if known.allows(v, graph[v] | 1 << h) and graph[v].bit_count() < known.max_parents:
                graph[v] |= 1 << h
    return tuple(graph)


class Candidate(NamedTuple):
    graph: Graph
    model: BayesianNetwork
    counts: Array
    score: float
    converged: bool = True


@dataclass(frozen=True)
class Learner:
    problem: Problem
    prior: TablePrior | None
    rng: np.random.Generator
    searches: Sequence[Search] = SEARCHES

    def learn(self, start: Graph, max_iter: int = 100) -> Fit[BayesianNetwork]:
        """Find a graph, and then run EM on it to the end."""
        fit = self.find_graph(start, max_iter)
        best = fit.model
        if fit.details["exact"]:
            tol = 1e-8 if self.cost(best.graph) <= CHEAP_INFERENCE else 1e-6
            best = self.fit_tables(best.graph, best.model.theta, tol, max_iter=5000)
            fit = replace(fit, trace=np.append(fit.trace, best.score), converged=fit.converged and best.converged)
        advice = {} if fit.converged else {"advice": f"Go on with {GO_ON_GRAPH if best.converged else GO_ON_TABLES}."}
        found = Fit(best.graph, fit.trace, fit.converged, details={**fit.details, **advice})
        return self.problem.with_tables(found, self.prior, best.counts)

    def find_graph(self, start: Graph, max_iter: int = 100) -> Fit[Candidate]:
        rows, families = self.problem.rows, self.problem.families(start)
        hidden = rows.never_observed.any()
        thetas = [starting_point(families, rows, None, 0, self.rng) for _ in range(HIDDEN_STARTS if hidden else 1)]
        if self.cost(start) > MOST_INFERENCE:
            return self.find_by_sampling(start, BayesianNetwork.from_theta(families, thetas[0]), max_iter)
        best = max((self.fit_tables(start, theta) for theta in thetas), key=lambda candidate: candidate.score)
        trace, failures, cache = [best.score], 0, None
        sketching = start == self.problem.knowledge.required and not hidden and rows.codes.size > SMALL_TABLE
        for _ in progress(range(max_iter), "Structural EM"):
            if sketching:
                graph, model = self.sketch(start)
            else:
                cache = cache or self.scores(expected_rows(best.model, rows, self.rng))
                graph = self.search(cache, best.graph, self.searches[failures])
                model = self.smoothed(graph, cache.rows)
            if self.cost(graph) > MOST_INFERENCE:
                return self.find_by_sampling(graph, model, max_iter)
            trial = best if graph == best.graph else self.fit_tables(graph, model.theta)
            if trial.score > best.score + 2 * self.tolerance * rows.total:
                best, failures, cache = trial, 0, None
                trace.append(best.score)
            elif not sketching and (failures := failures + 1) == len(self.searches):
                break
            sketching = False
        return Fit(best, np.array(trace), failures == len(self.searches), details={"exact": True})

    def sketch(self, graph: Graph) -> tuple[Graph, BayesianNetwork]:
        """A first network, from rounds that fill the cells by Gibbs sampling and cost a tenth as much as exact ones."""
        filling = GibbsFilling(self.problem.rows, shares(self.problem.rows) / 2, self.rng)
        for search in SKETCH:
            graph = self.search(self.scores(filling.rows), graph, search)
            self.refill(filling, graph, self.smoothed(graph, filling.rows), 2)
        return graph, self.smoothed(graph, filling.rows)

    def find_by_sampling(self, graph: Graph, model: BayesianNetwork, max_iter: int) -> Fit[Candidate]:
        """Stochastic EM: the filled rows are Markov chains, which go on from round to round."""
        filling = GibbsFilling(self.problem.rows, shares(self.problem.rows), self.rng)
        trace, failures = list[float](), 0
        for _ in progress(range(max_iter + 1), "Stochastic structural EM"):
            self.refill(filling, graph, model, 3)
            filled = filling.rows
            graph = self.search(self.scores(filled), graph, self.searches[failures])
            model = self.smoothed(graph, filled)
            counts = model.graph.counts(filled)
            trace.append(self.problem.score_of(model.families, counts))
            # The trace ends as noise about a level, so the test is whether it has stopped rising.
            level = len(trace) > 2 and trace[-1] - trace[-3] < 1e-3 * abs(trace[-1])
            if (failures := failures + 1 if level else 0) == len(self.searches):
                break
        last = Candidate(graph, model, counts, trace[-1])
        return Fit(last, np.array(trace), failures == len(self.searches), details={"exact": False})

    def refill(self, filling: GibbsFilling, graph: Graph, model: BayesianNetwork, steps: int) -> None:
        """Steps of stochastic EM on one graph: redraw the missing cells, and count the tables again."""
        for step in range(steps):
            model = self.smoothed(graph, filling.rows) if step else model
            filling.redraw(model.graph, model.log_potentials, sweeps=1)

    def scores(self, filled: Rows) -> ScoreCache:
        return replace(self.problem, rows=filled).cache()

    def search(self, cache: ScoreCache, start: Graph, search: Search) -> Graph:
        """A graph that scores more than the start on the filled rows, or else the start."""
        score = cache.total(start)
        found = search(cache, start if score > -np.inf else cache.knowledge.required, self.rng).model
        return found if cache.total(found) > score + cache.tolerance else start

    def smoothed(self, graph: Graph, filled: Rows) -> BayesianNetwork:
        """Tables from filled rows, with no zero, which EM could never leave."""
        families = self.problem.families(graph)
        counts = families.graph.counts(filled) + pseudocounts(BDeuPrior(), families)
        return BayesianNetwork.from_theta(families, families.normalise(counts))

    def fit_tables(self, graph: Graph, theta: Array, tol: float | None = None, max_iter: int = 200) -> Candidate:
        """Parametric EM on one graph, and the score of the observed cells where it ends."""
        families, prior = self.problem.families(graph), self.problem.table_prior(self.prior)
        c = 0.0 if prior is None else pseudocounts(prior, families)
        em = EM(families, self.problem.rows, Exact().compile(families.graph).for_learning(), c)
        counts, log_likelihood = theta, 0.0

        def step(at: Array) -> tuple[float, Array]:  # EM's own, but keeping the last E-step, which the score needs
            nonlocal counts, log_likelihood
            counts, log_likelihood = em.e_step(at)
            return log_likelihood + em.log_prior(at), em.m_step(counts)[1]

        fit = iterate(step, theta, max_iter=max_iter, tol=(tol or self.tolerance) * self.problem.rows.total)
        score = self.problem.score_of(families, counts) + log_likelihood - scipy.special.xlogy(counts, fit.model).sum()
        return Candidate(graph, BayesianNetwork.from_theta(families, fit.model), counts, float(score), fit.converged)

    def cost(self, graph: Graph) -> float:
        """Clique-tree cells × rows in one exact E-step. A small tree is affordable however many the rows are."""
        observed = frozenset(np.flatnonzero(self.problem.rows.always_observed).tolist())
        try:
            cells = Exact().compile(self.problem.families(graph).graph).tree(observed).cells
        except TooWideError:
            return np.inf
        return min(cells * self.draws, MOST_INFERENCE if cells <= 4096 else np.inf)

    @cached_property
    def draws(self) -> int:
        return len(split_incomplete(self.problem.rows, shares(self.problem.rows))[0])

    @property
    def tolerance(self) -> float:
        """The gain a row at which EM may stop, while it only has to rank graphs."""
        return max(0.01 / self.problem.rows.total, 1e-5)
