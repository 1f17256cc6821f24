"""One door to the optimisers of ℓ(θ) - penalty(θ), so that a learner need not care which it gets."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from ..core.checks import require_choice, require_count, require_rate, require_tolerance
from ..core.fit import Fit
from ..core.priors import Prior, prior_for
from ..core.types import Array
from .ascent import Ascent, Objective
from .compact import Block, compact_lbfgs
from .gradient import gradient_ascent
from .groups import group_lbfgs
from .lbfgs import lbfgs, lbfgs_with_hessian
from .orthant import Curvature, orthant_lbfgs
from .stochastic import stochastic_ascent

F = TypeVar("F", bound=Fit[Any])

MAX_ITER, TOL = 2000, 1e-6


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to ascend, and when to stop. It refuses nonsense, and None leaves a choice to the optimiser."""

    method: str | None = None
    """Either "lbfgs" or plain "gradient" ascent."""
    rate: float | None = None
    """The step size of plain or stochastic ascent."""
    max_iter: int | None = None
    """2,000 steps, or 5,000 if the gradient is noisy."""
    tol: float | None = None
    """The largest slope a row that counts as level: 1e-6, or 0.005 if the gradient is noisy."""
    ftol: float | None = None
    """L-BFGS also stops when it gains less than this a row."""
    gain: float | None = None
    """In place of `tol`, for a concave objective with many weights: the gain a row at which steps count as level."""
    memory: int | None = None
    """How many steps L-BFGS remembers."""

    def __post_init__(self) -> None:
        if self.method is not None:
            require_choice("method", self.method, "lbfgs", "gradient")
        if self.max_iter is not None:
            require_count("max_iter", self.max_iter)
        require_rate(self.rate)
        require_tolerance(self.tol)
        require_tolerance(self.gain)

    @property
    def level_slope(self) -> float:
        """`tol`, or the one that is about as strict as `gain`."""
        if self.tol is not None:
            return self.tol
        return TOL if self.gain is None else self.gain**0.5 / 10

    @property
    def level_gain(self) -> float:
        """`gain`, or the one that is about as strict as `tol`."""
        return (10 * self.level_slope) ** 2 if self.gain is None else self.gain


class Source(Protocol):
    """What an optimiser must know of the inference behind an objective."""

    noisy: bool

    def confirmed(self, fit: F, at_rest: Callable[[], bool]) -> F: ...


def maximise(
    objective: Objective,
    start: Array,
    options: Options | None = None,
    *,
    total: float,
    prior: Prior | None = None,
    engine: Source | None = None,
    noisy: bool = False,
    curvature: Array | Callable[[], Curvature] | None = None,
    hessian: Callable[[Array], Array] | None = None,
    block: Block | None = None,
) -> Ascent:
    """Maximise ℓ(θ) - penalty(θ), where `objective` gives ℓ and ∇ℓ summed over `total` rows.

    The ascent is stochastic if the gradient is `noisy`, or if the `engine` that the objective calls is a sampler.
    The rest only save steps. `curvature` is a guess at each -∂²ℓ/∂θᵢ² or, for the orthant method, a function that
    describes the θ that `objective` saw last. `hessian` gives -∇²ℓ of a concave objective. A `block` is a better
    guess for a few of the weights, which compact L-BFGS can use.

    >>> def bowl(theta):  # ℓ = -(θ - 3)² / 2
    ...     return -((theta[0] - 3) ** 2) / 2, 3 - theta
    >>> maximise(bowl, np.zeros(1), Options(tol=1e-9), total=1, prior=Prior(l1=1.0)).model.round(6)
    array([2.])
    """
    options = options or Options()
    given: dict[str, Any] = {name: value for name, value in asdict(options).items() if value is not None}
    method, prior = given.pop("method", None), prior_for(prior, len(start), groups=True)
    diagonal = None if callable(curvature) else curvature
    if noisy or (engine and engine.noisy):
        if method == "lbfgs":
            raise ValueError(f"A sampled gradient is too noisy for method={method!r}. Leave the method out.")
        return stochastic_ascent(objective, start, total=total, prior=prior, curvature=diagonal, **given)

    given = {"total": total, "prior": prior, "max_iter": MAX_ITER, **given, "tol": options.level_slope}
    gain = given.pop("gain", None)  # under L1 a weight that reaches 0 cuts a step short, so there the slope decides
    if method == "gradient":
        ascent = gradient_ascent(objective, start, **given)
    elif "rate" in given:
        raise ValueError('L-BFGS chooses its own steps; rate= goes with method="gradient".')
    elif prior.group:
        ascent = group_lbfgs(objective, curvature, start, **given)
    elif gain is not None and not prior.l1.any():
        shared = {name: value for name, value in given.items() if name not in ("tol", "ftol")}
        ascent = compact_lbfgs(objective, start, gain=gain, curvature=diagonal, block=block, **shared)
    elif callable(curvature):
        ascent = orthant_lbfgs(objective, curvature, start, **given)
    elif hessian:
        ascent = lbfgs_with_hessian(objective, hessian, start, curvature=diagonal, **given)
    else:
        ascent = lbfgs(objective, start, curvature=diagonal, **given)

    def at_rest() -> bool:
        """Whether one more step along the gradient would hardly move any weight."""
        theta, step = ascent.model, 1 / (total if diagonal is None or prior.group else diagonal + prior.l2)
        move = prior.shrink(theta + step * objective(theta)[1], step) - theta
        return bool(np.abs(move).max(initial=0) <= max(100 * given["tol"], 1e-3))

    return engine.confirmed(ascent, at_rest) if engine else ascent
