"""Forward-backward: in plain numbers where they are safe, and in logarithms elsewhere."""

from typing import NamedTuple

import numpy as np

from ....core.types import Array
from ...semiring import log_sum_exp
from .batch import Batch
from .cuts import sweep_pieces
from .sweeps import SAFE, Sweeps


class Posterior(NamedTuple):
    log_partition: Array
    """(chains,): ln Z(x)."""
    marginals: Array
    """(positions, labels): w · P(Y_t = k | x), where w is the chain's weight."""
    transitions: Array
    """(labels, labels): Σ_chains w Σ_t P(Y_{t-1} = j, Y_t = k | x)."""


def forward_backward(
    batch: Batch, s: Array, A: Array, weights: Array | None = None, rows: Array | None = None
) -> Posterior:
    """Sum over every labelling of every chain. The marginals may overwrite s.

    If many positions have the same scores, s may list them once, and then position t has s[rows[t]].

    The messages are rescaled, so no length and no s can make them vanish. A term that underflows is below e⁻⁷⁰⁸,
    and the transitions into and out of its position can raise its share by at most e^(2·range of A). While that
    range is under 200, nothing that matters is lost; beyond it, logarithms take over.
    """
    weights = np.ones(len(batch.lengths)) if weights is None else weights
    if A.min() >= A.max() - SAFE and (posterior := _in_plain_numbers(batch, s, A, weights, rows)):
        return posterior
    if not batch.is_cut:
        return _in_logarithms(batch, s if rows is None else s[rows], A, weights)
    whole, there, back = batch.whole
    s, rows = (s.take(there, axis=0), None) if rows is None else (s, rows[there])
    log_z, marginals, transitions = forward_backward(whole, s, A, weights, rows)
    return Posterior(log_z, marginals.take(back, axis=0), transitions)


def _in_plain_numbers(batch: Batch, s: Array, A: Array, weights: Array, rows: Array | None) -> Posterior | None:
    """With ψ = eˢ and T = eᴬ, each over a constant. The answer is None if the chains had better not be cut."""
    top, K = A.max(), len(A)
    T, log_z, pairs = np.exp(A - top), top * np.maximum(batch.lengths - 1, 0), np.zeros((K, K))
    peaks = s if rows is None else s.max(axis=1)  # only each row's largest score matters, but it is slow to find
    if (reach := max(peaks.max(initial=0), -peaks.min(initial=0))) > SAFE / 4:
        peaks, reach = s.max(axis=1, keepdims=True), 0
        s = np.subtract(s, peaks, out=np.zeros_like(s), where=peaks > -np.inf)
        log_z = log_z + batch.totals(peaks[:, 0] if rows is None else peaks.take(rows))
    psi, marginals = (s, s) if rows is None else (np.exp(s), np.empty((len(rows), K)))
    for group, tables in zip(batch.groups, batch.tables):
        if rows is None:
            np.exp(s[group.span], out=tables.psi)
        else:
            psi.take(rows[group.span], 0, tables.psi, "clip")
        chains = batch.owners[group.pieces]
        sweeps = Sweeps(group, tables, T, weights[chains], reach, top - A.min())
        if not batch.is_cut:
            sweeps.forward()
            sweeps.backward()
        elif not sweep_pieces(batch, sweeps):
            return None
        log_z = log_z + np.bincount(chains, sweeps.log_c, len(log_z))
        pairs += tables.alpha.T @ tables.ahead
        np.multiply(tables.alpha, tables.beta, out=marginals[group.span])
    return Posterior(log_z, marginals, pairs * T)


def _in_logarithms(batch: Batch, s: Array, A: Array, weights: Array) -> Posterior:
    """The same recursions, with α and β standing for their logarithms, and α normalised at every step."""
    pairs, log_constants = np.zeros(A.shape), log_sum_exp(s, 1)
    for span, _, first, _, links in batch.groups:
        psi, log_c, w = s[span], log_constants[span], weights[batch.chain[span]]
        alpha, beta = psi.copy(), np.zeros_like(psi)
        alpha[first] -= log_c[first, None]
        for before, now in links:
            alpha[now] += log_sum_exp(alpha[before, :, None] + A, 1)
            log_c[now] = log_sum_exp(alpha[now], 1)
            alpha[now] -= log_c[now, None]
        for before, now in reversed(links):
            ahead = A + (psi[now] + beta[now] - log_c[now, None])[:, None, :]
            pairs += np.tensordot(w[now], np.exp(alpha[before, :, None] + ahead), 1)
            beta[before] = log_sum_exp(ahead, 2)
        s[span] = np.exp(alpha + beta) * w[:, None]
    return Posterior(batch.totals(log_constants), s, pairs)
