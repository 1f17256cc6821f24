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
from .target import Target

HOLD = 10.0  # λ of a weight that held-out rows tuned, in units of its curvature
FREE = 0.05  # λ of the other weights: only enough to keep them finite
CLOSE = 0.02  # a probability that is out by less is not worth another round of particles
LOST = 0.07  # particles that kept on course end with a `scatter` under half of this
ROUNDS, ANNEALED_ROUNDS = 16, 8


class Match(NamedTuple):
    theta: Theta
    error: float
    """The largest difference between a pair's table in the rows and in the model, or NaN if it is unknown."""
    finished: bool


def match_marginals(theta: Theta, rows: Rows, shrunk: bool, rng: np.random.Generator, grow: bool = True) -> Match:
    """Correct θ on complete rows, and `grow` it. If it was `shrunk` by a penalty, that is not undone.

    A mode may appear all at once, as where a few rows have nearly every column on. Annealed particles fall in and
    cannot climb out, and the steps that answer this spoil the weights. Then θ is better left as it was.
    """
    data = PairTables.counted(rows)
    association = data.association()
    centre, found, held = theta, theta, {c for c in theta if shrunk and len(c) > 1}
    matched, annealed = None, 0
    for t in range(1, ROUNDS + 1):
        target = _target(centre, held, rows)
        graph, start = target.graph, _listed(found, target.graph)
        if engine := narrow_engine(graph):
            matched = match_exactly(target, engine, start, rng)
        else:
            matched = match_by_annealing(target, matched and matched._replace(theta=start), rng)
            annealed += 1
        found = dict(zip(graph.conjunctions, matched.theta.tolist()))

        model = matched.pairs
        wrong = misfits(data, model, len(edges_of(found))) if grow else []
        worst = max((data.difference(model, pair) for pair in wrong), default=0)
        on_course = not annealed or data.scatter(model) <= LOST
        if (on_course and (not wrong or (annealed and worst < CLOSE))) or t == ROUNDS or annealed == ANNEALED_ROUNDS:
            break
        tables = [c for pair in unrelated(wrong, association) for c in cells(rows.cards, pair, [0] * len(rows.cards))]
        centre, held = dict.fromkeys(tables, 0.0) | centre, held - set(tables)
    if not on_course:
        warn(
            "The model has modes that the particles could not weigh, so it keeps the pseudo-likelihood's weights. Its "
            "conditionals given all other variables are usable, but its marginals and samples may be far out."
        )
        return Match(theta, np.nan, False)
    error = float(np.abs(data.p - model.p).max())
    if worst >= CLOSE:
        warn(f"The model's pairwise marginals still differ from those of the rows, by up to {error:.2f}.")
    return Match(found, error, worst < CLOSE)


def _target(centre: Theta, held: set[Conjunction], rows: Rows) -> Target:
    graph = FactorGraph(rows.cards, (), tuple(sorted(centre, key=len)))
    free = Target(graph, graph.counts(rows) / rows.total, rows.total, _listed(centre, graph), np.full(graph.size, FREE))
    return free._replace(precision=np.where([c in held for c in graph.conjunctions], HOLD * free.curvature, FREE))


def _listed(theta: Theta, graph: FactorGraph) -> Array:
    return np.array([theta.get(c, 0.0) for c in graph.conjunctions])
