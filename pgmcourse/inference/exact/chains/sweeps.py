"""The forward and the backward recursion of one group, in plain numbers."""

import math
from collections.abc import Callable

import numpy as np

from ....core.types import Array
from .batch import Group, Tables

SAFE = 200.0  # a product of three numbers within e^±SAFE is still a normal float
GLANCE = 24  # steps between two questions to `known`

Known = Callable[[int, Array], bool]
"""Given a step and its messages, whether an earlier sweep had the same, so that the rest is already there."""


class Sweeps:
    """α_t = ψ_t ⊙ (α_{t-1} T) and β_{t-1} = T (ψ_t ⊙ β_t), where ψ_t ⊙ β_t is kept as ahead_{t-1}.

    Now and then ψ_t is divided by a constant c_t, which keeps α in range and makes each piece's last α sum to 1.
    So Z = Π c_t, the marginals are α ⊙ β, and those of neighbours add up to T ⊙ (αᵀ ahead).
    """

    def __init__(self, group: Group, tables: Tables, T: Array, w: Array, reach: float, spread: float) -> None:
        """Each position's largest ψ is within e^±reach, and T lies between e^-spread and 1."""
        self.group, self.tables, self.T, self.w = group, tables, T, w[:, None]
        self.log_c, self.ones = np.zeros(len(w)), np.ones(len(T))
        self.period = max(int((2 * SAFE - spread) / (reach + spread + math.log(len(T) + 1))), 1)
        """How many steps may pass before a message must be rescaled."""

    def forward(self, entering: Array | None = None, known: Known | None = None) -> Array:
        """Each piece's last α, given the message α T that is `entering` its first position."""
        (_, _, first, last, links), tables, T, period = self.group, self.tables, self.T, self.period
        tables.alpha[first] = tables.psi[first] if entering is None else tables.psi[first] * entering
        for t, (before, psi, alpha) in enumerate(tables.forward, 1):
            ask = known if t % GLANCE == 0 else None
            if ask or t % period == 0:
                self._rescale(before, tables.psi[links[t - 1][0]])
                if ask and ask(t, before):
                    break
            before.dot(T, alpha)
            alpha *= psi
        alpha, psi = tables.alpha.take(last, axis=0), tables.psi.take(last, axis=0)
        self._rescale(alpha, psi)
        tables.alpha[last], tables.psi[last] = alpha, psi
        return alpha

    def backward(self, entering: Array | None = None, known: Known | None = None) -> Array:
        """Each piece's first ψ ⊙ β, given its last β, for which α · β = w."""
        (_, _, first, last, _), tables, backwards = self.group, self.tables, self.T.T.copy()
        tables.beta[last] = self.w if entering is None else entering  # w weights every marginal
        tables.ahead[last] = 0
        for t, (psi, beta, ahead, before) in enumerate(tables.backward, 1):
            if known and t % GLANCE == 0 and known(t, beta):
                break
            np.multiply(psi, beta, ahead)
            ahead.dot(backwards, before)
        return tables.psi[first] * tables.beta[first]

    def flat_messages(self) -> tuple[Array, Array]:
        """What enters each piece from the left and from the right, if it is a whole chain."""
        return np.ones((len(self.w), len(self.T))), self.w.repeat(len(self.T), axis=1)

    def _rescale(self, alpha: Array, psi: Array) -> None:
        c = alpha.dot(self.ones)
        self.log_c[: len(c)] += np.log(c)
        inverse = (1 / c).repeat(len(self.ones)).reshape(alpha.shape)  # broadcasting along short rows is slow
        alpha *= inverse
        psi *= inverse
