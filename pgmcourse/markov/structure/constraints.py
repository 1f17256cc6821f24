"""Finding the graph of a Markov network by tests of independence."""

import math
from dataclasses import replace
from itertools import chain, combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.checks import require_count
from ...core.fit import Fit, progress
from ...core.independence import IndependenceTest, Tester, Verdict
from ...core.priors import GaussianPrior, Prior
from ...core.rows import Rows
from ...core.skeleton import Skeleton, find_skeleton, require_affordable, require_tester
from ...core.types import Rng, States
from ..fitting.problem import prepare
from ..network import MarkovNetwork
from ..parameters.mle import fit_mle
from ..parameters.pseudolikelihood import fit_pseudolikelihood
from .matching.exact import narrow_engine
from .matching.marginals import match_marginals
from .terms import cells, indicators

WEAK_PRIOR = GaussianPrior(variance=10.0)


def bounded_degree_graph(test: Tester, max_degree: int, *, nearby: bool = False) -> Skeleton:
    """Drop X-Y exactly when some set of at most `max_degree` other variables separates them.

    That takes up to Σ_{k ≤ d} C(n-2, k) tests a pair. With `nearby=True` the sets come only from the
    neighbours that X or Y still has: far fewer tests and, with exact answers, the same graph.

    >>> import pgmcourse as pgm
    >>> ring = pgm.markov.ising([(0, 1), (1, 2), (2, 3), (3, 0)], coupling=0.8)
    >>> found = bounded_degree_graph(pgm.markov.Oracle(ring), max_degree=2)
    >>> found.separators, len(found.tests)
    ({(0, 2): (1, 3), (1, 3): (0, 2)}, 24)
    """
    return find_skeleton(test, max_degree, nearby=nearby)


def pairwise_graph(test: Tester) -> Skeleton:
    """Drop X-Y if they are independent given all the other variables: one test a pair, on a huge table.

    >>> import pgmcourse as pgm
    >>> pairwise_graph(pgm.markov.Oracle(pgm.markov.ising([(0, 1), (1, 2)], coupling=0.8))).edges
    ((0, 1), (1, 2))
    """
    require_tester(test)
    names = list(test.states)
    pairs = progress(list(combinations(names, 2)), "Testing pairs")
    tests = tuple(test(x, y, [z for z in names if z not in (x, y)]) for x, y in pairs)
    edges = tuple((t.x, t.y) for t in tests if not t.independent)
    return Skeleton(test.states, edges, {(t.x, t.y): t.given for t in tests if t.independent}, tests)


def blanket_graph(test: Tester, max_degree: int) -> Skeleton:
    """Join each X to its blanket: the smallest B for which X is independent of all the rest together, given B.

    If several sets of that size pass, the one with the largest p-value is taken. If none of up to
    `max_degree` variables does, the blanket is everything. An edge needs each end in the other's blanket.

    >>> import pgmcourse as pgm
    >>> blanket_graph(pgm.markov.Oracle(pgm.markov.ising([(0, 1), (1, 2)], coupling=0.8)), 2).edges
    ((0, 1), (1, 2))
    """
    require_tester(test)
    require_count("max_degree", max_degree)
    names, blankets, tests = list(test.states), {}, list[Verdict]()
    sizes = range(min(max_degree, len(names) - 2) + 1)
    require_affordable(len(names) * sum(math.comb(len(names) - 1, size) for size in sizes), max_degree)
    for x in progress(names, "Testing blankets"):
        blankets[x] = others = tuple(v for v in names if v != x)
        for size in sizes:
            verdicts = [test(x, [v for v in others if v not in B], B) for B in combinations(others, size)]
            tests += verdicts
            if (best := max(verdicts, key=lambda verdict: verdict.p_value)).independent:
                blankets[x] = best.given
                break
    pairs = list(combinations(names, 2))
    apart = {(x, y): blankets[a] for x, y in pairs for a, b in ((y, x), (x, y)) if b not in blankets[a]}
    return Skeleton(test.states, tuple(pair for pair in pairs if pair not in apart), apart, tuple(tests))


def constraint_search(
    data: pd.DataFrame,
    max_degree: int = 4,
    statistic: str = "g",
    alpha: float = 0.01,
    *,
    prior: Prior | None = WEAK_PRIOR,
    rng: Rng = None,
    weights: ArrayLike | None = None,
    states: States | None = None,
) -> Fit[MarkovNetwork]:
    """The graph of `bounded_degree_graph(..., nearby=True)`, with weights fitted by likelihood.

    Tests say nothing of how a clique factorises, so each maximal clique gets a full table. One that breaks
    the degree bound, or would have more entries than there are rows, gets a table on each edge instead.
    If the graph is wide, the weights are the pseudo-likelihood's, corrected by particles that `rng` seeds.
    `details["skeleton"]` is the graph with its separating sets, and `details["tests"]` every `Verdict`.

    >>> data = pd.DataFrame({"A": [0, 0, 1, 1] * 2, "B": [0, 1, 0, 1] * 2, "C": [0] * 4 + [1] * 4})
    >>> constraint_search(data, weights=[40, 10, 10, 40] * 2).model.edges
    (('A', 'B'),)
    """
    import networkx as nx

    test = IndependenceTest(data, statistic, alpha, weights=weights, states=states)
    found, names = bounded_degree_graph(test, max_degree, nearby=True), list(test.states)
    graph = nx.Graph((names.index(x), names.index(y)) for x, y in found.edges)

    def tables(clique: list[int]) -> list[tuple[int, ...]]:
        small = len(clique) <= max_degree + 1 and math.prod(test.rows.cards[v] for v in clique) <= test.rows.total
        return [tuple(clique)] if small else list(combinations(clique, 2))

    scopes = sorted(set(chain(*(tables(sorted(clique)) for clique in nx.find_cliques(graph)))))
    structure = [(name,) for name in names] + [tuple(names[v] for v in scope) for scope in scopes]
    features, rows = prepare(structure, data, weights, test.states)
    if narrow_engine(features.graph):
        fit = fit_mle(structure, data, prior, weights=weights, states=test.states)
    else:
        fit = fit_pseudolikelihood(structure, data, prior, weights=weights, states=test.states)
        fit = _corrected(fit, rows, np.random.default_rng(rng))
    return replace(fit, details={**fit.details, "skeleton": found, "tests": found.tests})


def _corrected(fit: Fit[MarkovNetwork], rows: Rows, rng: np.random.Generator) -> Fit[MarkovNetwork]:
    """The model with its modes weighed as the rows weigh them, which takes a weight for each single state."""
    model, singles = fit.model, [c for v in range(len(rows.cards)) for c in cells(rows.cards, (v,))]
    theta = dict.fromkeys(singles, 0.0) | dict(zip(model.graph.each_cell(), model.log_potentials))
    theta, _, finished = match_marginals(theta, rows.distinct(), True, rng, grow=False)
    model = MarkovNetwork(model.states, indicators(model.states, theta), list(theta.values()))
    return replace(fit, model=model, converged=fit.converged and finished)
