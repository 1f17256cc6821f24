"""Inputs whose size dwarfs their usual variation: those far from 0, like a date, and those with outliers.

The optimisers measure each weight against the size of its input. If that is r times the variation that tells the
labels apart, then a step along it gains r² times too little, and a long gentle slope passes for the top.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy

from ..core.fit import Fit
from ..core.types import Array
from ..optimise import Options

F = TypeVar("F", bound=Fit[Any])

HARMLESS = 30  # every optimiser copes with such a ratio
REACHABLE = 1e5  # and patient L-BFGS with this one, past which rounding hides the gains
FINEST = 1 / HARMLESS  # under a prior of usual strength, no weight grows large enough to use less variation
SAMPLE = 1000  # rows, which show what is usual
MOST_STEPS, MOST_NUMBERS = 50, 10**7  # that L-BFGS remembers


class Outsized(NamedTuple):
    """The input whose root mean square is the largest multiple of its median deviation."""

    name: object = None
    ratio: float = 1.0

    @classmethod
    def among(cls, x: Array | scipy.sparse.csr_array, sizes: Array, names: Sequence[object] | None) -> "Outsized":
        """From x (rows, inputs) and each input's root mean square."""
        if not len(large := np.flatnonzero(sizes > 1)):
            return cls()
        sample = x[np.random.default_rng(0).permutation(x.shape[0])[:SAMPLE]][:, large]
        common = (sample != 0).sum(axis=0) >= 5
        large, sample = large[common], scipy.sparse.csr_array(sample[:, common]).toarray()
        deviations = np.abs(sample - np.median(sample, axis=0))
        usual = np.ma.median(np.ma.masked_less_equal(deviations, 1e-12 * np.abs(sample)), axis=0)  # ties say nothing
        ratios = (sizes[large] / np.ma.maximum(usual, FINEST)).filled(1)
        if ratios.max(initial=1) <= HARMLESS:
            return cls()
        worst = int(large[ratios.argmax()])
        return cls(worst if names is None else names[worst], ratios.max())

    def patient(self, options: Options, weights: int) -> Options:
        """The options that take L-BFGS as near the top as these would on ordinary inputs."""
        if self.ratio <= HARMLESS:
            return options
        gain, tol = options.level_gain * (HARMLESS / self.ratio) ** 2, options.level_slope / self.ratio
        return replace(options, gain=gain, tol=tol, memory=int(np.clip(MOST_NUMBERS // weights, 8, MOST_STEPS)))

    def confirmed(self, fit: F, patient: bool = False) -> F:
        """The fit, which has not converged if its optimiser cannot tell."""
        if self.ratio <= (REACHABLE if patient and fit.converged else HARMLESS):
            return fit
        advice = (
            f"The size of the input {self.name!r} is {self.ratio:,.0f} times its usual variation. Subtract its usual "
            "value, clip its outliers, or take its logarithm."
        )
        return replace(fit, converged=False, details={**fit.details, "advice": advice})
