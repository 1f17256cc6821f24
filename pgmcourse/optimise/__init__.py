"""Every optimiser. A learner states its objective, and `maximise` picks the one that suits it.

| Objective | Optimiser |
|---|---|
| Smooth, perhaps under L1 | `lbfgs`, or plain `gradient` ascent |
| Concave, with thousands of weights and no L1 | `compact` L-BFGS |
| Thousands of weights under L1, with a good guess at the Hessian | `orthant` |
| A penalty on whole groups of weights | `groups` |
| A sampled gradient | `stochastic` |

Four kinds of problem have a door of their own: `iterate` and `stochastic_em` repeat a step, `maximise_entropy`
keeps to linear constraints, `scheduled_ascent` follows a noisy gradient across plateaus, and
`subgradient_ascent` takes a sum of objectives with kinks.
"""

from .ascent import Ascent, Objective
from .compact import Block
from .differences import second_derivatives
from .dispatch import Options, maximise
from .entropy import Solution, maximise_entropy
from .fixed_point import best_of, iterate, stochastic_em
from .gradient import gradient_ascent
from .orthant import Curvature
from .stochastic import scheduled_ascent
from .subgradient import subgradient_ascent

__all__ = [
    "Ascent",
    "Block",
    "Curvature",
    "Objective",
    "Options",
    "Solution",
    "best_of",
    "gradient_ascent",
    "iterate",
    "maximise",
    "maximise_entropy",
    "scheduled_ascent",
    "second_derivatives",
    "stochastic_em",
    "subgradient_ascent",
]
