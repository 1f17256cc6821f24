"""The default structure learner: find features by pseudo-likelihood, then match the marginals by likelihood."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.checks import chosen, require_positive
from ...core.coding.holdout import encode_both
from ...core.fit import Fit, warn
from ...core.types import Rng, States
from ..network import MarkovNetwork
from .growing.filling import Filling
from .growing.search import Search
from .matching.marginals import match_marginals
from .unseen import over_declared

MOST_SLOTS = 2500  # states that occur, not counting one of each variable


def learn_structure(
    data: pd.DataFrame,
    validation: pd.DataFrame | None = None,
    rng: Rng = None,
    *,
    objective: str = "likelihood",
    effort: float = 1.0,
    weights: ArrayLike | None = None,
    states: States | None = None,
) -> Fit[MarkovNetwork]:
    """Learn a model whose single and pairwise marginals are those of the rows, with nothing to tune.

    1. By pseudo-likelihood, keep the conjunctions that are too strong to be chance.
    2. Let thousands more in, under a falling L1 penalty, until held-out rows stop improving. This rich model
       is kept only if it clearly beats its own sparse parts, so where the truth is sparse, few edges are false.
    3. Correct the weights by likelihood, on all rows, and join any pair whose table is still wrong. That is exact
       if the model is narrow, and done with annealed particles if it is wide.

    `objective="pseudolikelihood"` stops after step 2, with the best held-out score. Such a model predicts one variable
    from all of the others a little better, but may have many false edges, and marginals that are far out.

    `validation` is used for tuning alone; without it, a random part of `data` is held out for step 2. Missing cells
    are drawn from the model as it grows (stochastic EM). If the budget of work ends the search, the fit warns and
    has not `converged`; `effort` multiplies that budget.

    `trace` is the held-out log-pseudo-likelihood of each model tried, up to the winner. `details` has its L1
    "penalty", if any; whether it keeps to the "sparse" graph; and after step 3 the "marginal_error", the largest
    difference between a pair's table in the rows and in the model, as its particles estimate it if it is wide.

    >>> from pgmcourse.markov import ising
    >>> data = ising([("A", "B"), ("B", "C"), ("C", "D")], coupling=0.5).sample(2000, rng=0)
    >>> learn_structure(data, rng=0).model.edges
    (('A', 'B'), ('B', 'C'), ('C', 'D'))
    """
    objective = chosen("objective", objective, "likelihood", "pseudolikelihood")
    require_positive("effort", effort)
    declared, seen, rows, held_out = encode_both(data, validation, weights, states)
    if not _count_slots(seen):
        exact = {"penalty": None, "sparse": True, "marginal_error": 0.0}
        return Fit(over_declared(declared, seen, {}, rows), np.zeros(1), True, "log-pseudo-likelihood", exact)

    rng = np.random.default_rng(rng)
    search = Search(effort, objective == "likelihood", rng)
    winner, trace, name = search.run(rows, held_out)
    theta, details = winner.theta, {"penalty": winner.penalty, "sparse": winner.sparse}
    filled, converged = Filling(rows, rng).under(theta), not search.cut_short
    if search.cut_short:
        warn("The search for features used up its budget before it had converged. Raise effort=, from 1, to go on.")
    if objective == "likelihood":
        theta, error, matched = match_marginals(theta, filled, winner.penalty is not None, rng)
        details["marginal_error"], converged = error, converged and matched
    model = over_declared(declared, seen, {c: theta[c] for c in sorted(theta, key=lambda c: (len(c), c))}, filled)
    return Fit(model, np.array(trace), converged, name, details)


def _count_slots(states: States) -> int:
    slots = sum(len(values) - 1 for values in states.values())
    if slots > MOST_SLOTS:
        widest = max(states, key=lambda v: len(states[v]))
        raise ValueError(
            f"The {len(states)} columns have {slots:,} states besides their first, and the limit is {MOST_SLOTS:,}. "
            f"Column {widest!r} has the most, {len(states[widest]):,}. Leave out some columns, or merge rare states."
        )
    return slots
