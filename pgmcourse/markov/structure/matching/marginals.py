"""Making a model's single and pairwise marginals those of the rows.

The pseudo-likelihood asks only how each variable depends on all of the others. Where those all but decide it, as
among near copies, it learns neither how often each mode occurs nor what else the variable goes with. So refit by
likelihood, give a table to the pairs that the model still gets wrong, and repeat.
"""

from typing import NamedTuple

import numpy as np

from ....core.fit import warn
from ....core.rows import Rows
from ....core.types import Array
from ....inference import FactorGraph
from ....inference.graph import Conjunction
from ..terms import Theta, cells, edges_of
from .annealed import match_by_annealing
from .exact import match_exactly, narrow_engine
from .pairs import PairTables, misfits, unrelated
from .target import MOST_CHAINS, Target

HOLD = 10.0  # λ of a weight that held-out rows tuned, in units of its curvature
FREE = 0.05  # λ of the other weights: only enough to keep them finite
CLOSE = 0.02  # a probability that is out by less is not worth another round of particles
LOST = 0.07  # particles that kept on course end with a `scatter` under half of this
ROUNDS, ANNEALED_ROUNDS = 16, 8


class Match(NamedTuple):
    theta: Theta
    error: float
    """The largest difference between a pair's table in the rows and in the model."""
    finished: bool
    weighed: bool
    """Whether the particles could tell how much each mode holds. If not, the error is only that within the modes."""


def match_marginals(theta: Theta, rows: Rows, shrunk: bool, rng: np.random.Generator, grow: bool = True) -> Match:
    """Correct θ on complete rows, and `grow` it. If it was `shrunk` by a penalty, that is not undone.

    A mode may appear all at once, as where a few rows have nearly every column on. Annealed particles fall in and
    cannot climb out, and the steps that answer this spoil the weights. Then they start again, from the rows.
    """
    if (match := _in_rounds(theta, rows, shrunk, grow, None, rng)).weighed:
        return match
    warn(
        "The model has modes that the particles could not weigh. It matches the rows only near them, so its "
        "conditionals given all other variables are usable, but its marginals and samples may be far out."
    )
    draws = Rows.of(rows.cards, rows.codes[:, rng.choice(len(rows), MOST_CHAINS, p=rows.weights / rows.total)])
    return _in_rounds(theta, rows, shrunk, False, draws, rng)._replace(weighed=False)


def _in_rounds(
    theta: Theta, rows: Rows, shrunk: bool, grow: bool, draws: Rows | None, rng: np.random.Generator
) -> Match:
    data = PairTables.counted(rows)
    association = data.association()
    centre, held = theta, {c for c in theta if shrunk and len(c) > 1}
    annealed = 0
    for t in range(1, ROUNDS + 1):
        target = _target(centre, held, rows)
        graph, start = target.graph, _listed(theta, target.graph)
        if engine := narrow_engine(graph):
            weights, draws, model = match_exactly(target, engine, start, rng)
        else:
            weights, draws, model = match_by_annealing(target, None if draws is None else (start, draws), rng)
            annealed += 1
        theta = dict(zip(graph.conjunctions, weights.tolist()))

        wrong = misfits(data, model, len(edges_of(theta))) if grow else []
        worst = max((data.difference(model, pair) for pair in wrong), default=0)
        on_course = not annealed or data.scatter(model) <= LOST
        if (on_course and (not wrong or (annealed and worst < CLOSE))) or t == ROUNDS or annealed == ANNEALED_ROUNDS:
            break
        tables = [c for pair in unrelated(wrong, association) for c in cells(rows.cards, pair, [0] * len(rows.cards))]
        centre, held = dict.fromkeys(tables, 0.0) | centre, held - set(tables)
    return Match(theta, float(np.abs(data.p - model.p).max()), worst < CLOSE, on_course)


def _target(centre: Theta, held: set[Conjunction], rows: Rows) -> Target:
    graph = FactorGraph(rows.cards, (), tuple(sorted(centre, key=len)))
    free = Target(graph, graph.counts(rows) / rows.total, rows.total, _listed(centre, graph), np.full(graph.size, FREE))
    return free._replace(precision=np.where([c in held for c in graph.conjunctions], HOLD * free.curvature, FREE))


def _listed(theta: Theta, graph: FactorGraph) -> Array:
    return np.array([theta.get(c, 0.0) for c in graph.conjunctions])
