"""Dirichlet priors: imagined counts α[x,u] that join the real ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import chosen
from ..core.coding.tables import positions
from ..core.types import Array, Variable
from .families import Families


@dataclass(frozen=True)
class DirichletPrior:
    """The same α in every cell (α = 1 is the K2 prior), or {variable: α with the axes (*parents, variable)}.

    >>> DirichletPrior(alpha=2).table("B", (2, 3)).sum()
    np.float64(12.0)
    """

    alpha: float | Mapping[Variable, ArrayLike] = 1.0

    def table(self, variable: Variable, shape: tuple[int, ...]) -> Array:
        if isinstance(self.alpha, Mapping) and variable not in self.alpha:
            raise ValueError(f"The prior has no α for {variable!r}.")
        alpha = np.asarray(self.alpha[variable] if isinstance(self.alpha, Mapping) else self.alpha, dtype=float)
        if alpha.shape not in ((), shape):
            raise ValueError(f"The prior's α for {variable!r} must be a number or have shape {shape}.")
        return np.full(shape, alpha)


@dataclass(frozen=True)
class BDeuPrior:
    """`equivalent_sample_size` imagined rows, spread evenly over the cells of each table.

    >>> BDeuPrior(equivalent_sample_size=8).table("B", (2, 2))
    array([[2., 2.],
           [2., 2.]])
    """

    equivalent_sample_size: float = 1.0

    def table(self, variable: Variable, shape: tuple[int, ...]) -> Array:
        return np.full(shape, self.equivalent_sample_size / math.prod(shape))


TablePrior = DirichletPrior | BDeuPrior


def pseudocounts(prior: TablePrior, families: Families) -> Array:
    """α[x,u] in the flat layout."""
    if not isinstance(prior, TablePrior):
        raise TypeError(f"The prior of a Bayesian network is a DirichletPrior or a BDeuPrior, not {prior!r}.")
    if isinstance(prior, DirichletPrior) and isinstance(prior.alpha, Mapping):
        positions(prior.alpha, families.states)
    alpha = families.graph.flatten(map(prior.table, families.states, families.graph.shapes))
    if not (np.isfinite(alpha) & (alpha > 0)).all():
        raise ValueError("Every α of a Dirichlet prior must be positive and finite.")
    return alpha


def exponents(alpha: Array, families: Families, estimate: str) -> Array:
    """The c for which the estimate is θ ∝ c, and maximises Σ c ln θ: α for the "mean", α - 1 for the "mode".

    The mean is itself a MAP estimate: the mode of the same Dirichlet, when its density is taken over log-odds.
    """
    estimate = chosen("estimate", estimate, "mean", "mode")
    if estimate == "mean":
        return alpha
    for variable, table in families.split(alpha).items():
        if table.min() < 1:
            raise ValueError(
                f"The Dirichlet of {variable!r} has no mode: a parameter of {table.min():.3g} is below 1, so its "
                "density grows without bound towards θ = 0. Use the mean, or a prior with every α at least 1."
            )
    return alpha - 1
