"""Single labellings of each chain: their score, the best one, and a random one."""

import numpy as np

from ....core.types import Array
from ...semiring import log_sum_exp
from .batch import Batch


def score(batch: Batch, s: Array, A: Array, y: Array) -> Array:
    """(chains,): the score of the labels y. Like s, they are in the batch's order."""
    terms = s[np.arange(len(y)), y]
    terms[batch.later] += A[y[batch.previous], y[batch.later]]
    return batch.totals(terms)


def viterbi(batch: Batch, s: Array, A: Array) -> Array:
    """(positions,): the labels of highest score, from δ_t(k) = s[t, k] + max_j (δ_{t-1}(j) + A[j, k])."""
    if batch.is_cut:
        whole, there, back = batch.whole
        return viterbi(whole, s[there], A)[back]
    labels = np.empty(len(s), np.intp)
    for span, _, _, _, links in batch.groups:
        delta = s[span].T.copy()
        for before, now in links:
            delta[:, now] += (delta[:, None, before] + A[:, :, None]).max(axis=0)
        y = delta.argmax(axis=0)  # right for each chain's last position; the others follow from it
        for before, now in reversed(links):
            y[before] = (delta[:, before] + A[:, y[now]]).argmax(axis=0)
        labels[span] = y
    return labels


def sample(batch: Batch, s: Array, A: Array, rng: np.random.Generator) -> Array:
    """(positions,): labels drawn backwards, from P(y_T) ∝ α_T(y_T) and P(j | y_t) ∝ α_{t-1}(j) exp A[j, y_t]."""
    if batch.is_cut:
        whole, there, back = batch.whole
        return sample(whole, s[there], A, rng)[back]
    labels = np.empty(len(s), np.intp)
    for span, _, _, _, links in batch.groups:
        log_alpha = s[span].copy()
        for before, now in links:
            log_alpha[now] += log_sum_exp(log_alpha[before, :, None] + A, 1)
        noisy = log_alpha + rng.gumbel(size=log_alpha.shape)  # with this noise, an argmax is a draw
        y = noisy.argmax(axis=1)
        for before, now in reversed(links):
            y[before] = (noisy[before] + A.T[y[now]]).argmax(axis=1)
        labels[span] = y
    return labels
