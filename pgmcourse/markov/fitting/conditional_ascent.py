"""The quickest way up an objective that is made of the conditionals P(x_v | the rest of the row)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...core.types import Array
from ...optimise import Ascent, Curvature, Objective, Options, maximise
from ...optimise.ascent import negligible
from ...optimise.dispatch import MAX_ITER, TOL
from ..conditionals import BlanketConditionals, DenseConditionals, Slots, is_dense
from .problem import Problem


def maximise_conditionals(
    objective_of: Callable[[Objective], Objective], problem: Problem, start: Array, options: Options
) -> Ascent:
    """Maximise `objective_of(conditionals)` - penalty, with the conditionals that suit the graph.

    A dense graph ascends in single precision, which is twice as quick, and takes its last steps in double.
    """
    features, rows, total, prior = problem.features, problem.rows.distinct(), problem.total, problem.prior
    if not is_dense(features.graph, len(rows)):
        objective = objective_of(BlanketConditionals(features.graph, rows))
        return maximise(objective, start, options, total=total, prior=prior, curvature=problem.curvature)

    # The guess treats a variable's slots as if they did not compete. The power that allows for it was found by trial.
    overstated = np.mean([card - 1 for card in rows.cards if card > 1]) ** 0.25

    def ascend(dtype: type, theta: Array, max_iter: int, tol: float) -> Ascent:
        conditionals = DenseConditionals(features.graph, Slots(rows, dtype))

        def guess() -> Curvature:
            d, u = conditionals.curvature(overwrite=True)
            d, u = np.maximum(d @ features.matrix.power(2), d.min()), u @ features.matrix
            u /= overstated
            return Curvature(d / overstated, u)

        stop = Options(max_iter=max_iter, tol=tol, ftol=tol / 100)
        return maximise(objective_of(conditionals), theta, stop, total=total, prior=prior, curvature=guess)

    max_iter = MAX_ITER if options.max_iter is None else options.max_iter
    tol = TOL if options.tol is None else options.tol
    if np.abs(np.log10(rows.weights)).max() > 20:  # beyond single precision
        return ascend(np.float64, start, max_iter, tol)
    rough = ascend(np.float32, start, max_iter, max(0.9 * tol, 5e-7))
    fine = ascend(np.float64, rough.model, max_iter + 1 - len(rough.trace), tol)
    level = fine.trace[-1] <= fine.trace[0] + negligible(total)  # then the drift began in the rough ascent
    return replace(fine, trace=np.concatenate([rough.trace[:-1], fine.trace]), drift=fine.drift + level * rough.drift)
