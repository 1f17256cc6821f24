"""Belief propagation between the pieces of long chains. It is exact once the messages across the cuts have settled."""

from collections.abc import Callable

import numpy as np

from ....core.types import Array
from .batch import Batch
from .sweeps import Known, Sweeps

AGREEMENT = 1e-11
RESPITE = 10  # a learner asks much the same again, so a guess that failed is not tried for so many questions
PRODUCTS_A_STEP = 18_000  # Python's overhead for one step, as the multiplications that take as long


def sweep_pieces(batch: Batch, sweeps: Sweeps) -> bool:
    """Sweep all the pieces at once, or say False if it is quicker to sweep the whole chains.

    Most chains soon forget how a piece began, so a guess at the messages will do for a start. For the others the
    messages are worked out directly, which costs a sweep for each label.
    """
    (_, left, right), tables, K = batch.cuts, sweeps.tables, batch.labels
    if not _from_a_guess(batch, sweeps):
        if len(batch.order) * K**2 * (K + 8) > PRODUCTS_A_STEP * batch.longest:  # small products are less efficient
            return False
        _directly(batch, sweeps)
    tables.ahead[sweeps.group.last[left]] = tables.psi.take(right, axis=0) * tables.beta.take(right, axis=0)
    return True


def _from_a_guess(batch: Batch, sweeps: Sweeps) -> bool:
    if batch.respite:
        batch.respite -= 1
        return False
    (_, left, right), T, (into_first, into_last) = batch.cuts, sweeps.T, sweeps.flat_messages()
    if _settle(sweeps.forward, into_first, left, right, T) and _settle(sweeps.backward, into_last, right, left, T.T):
        return True
    batch.respite = RESPITE
    return False


def _directly(batch: Batch, sweeps: Sweeps) -> None:
    (ranks, left, right), pieces, (into_first, into_last) = batch.cuts, sweeps.group.pieces, sweeps.flat_messages()
    alpha, beta = _messages(_products(sweeps, right).take(ranks, axis=2))
    alpha, beta = alpha.take(pieces[left], axis=0), beta.take(pieces[right], axis=0)
    into_first[right] = alpha @ sweeps.T
    into_last[left] = beta * (sweeps.w[left] / (alpha * beta).dot(sweeps.ones)[:, None])
    sweeps.forward(into_first)
    sweeps.backward(into_last)


def _settle(sweep: Callable[[Array, Known], Array], messages: Array, source: Array, target: Array, T: Array) -> bool:
    """Sweep, and pass what leaves each piece on to the next, until that changes nothing or grows too dear."""
    seen: dict[int, Array] = {}

    def known(step: int, values: Array) -> bool:
        earlier, seen[step] = seen.get(step), values.copy()
        return earlier is not None and _agree(values, earlier)

    for _ in range(min(len(T) // 2 + 2, 8)):
        passed = sweep(messages, known).take(source, axis=0) @ T
        if _agree(passed, messages.take(target, axis=0)):
            return True
        messages[target] = passed
    return False


def _products(sweeps: Sweeps, following: Array) -> Array:
    """(labels, labels, pieces): the matrix T ψ_1 T ψ_2 ⋯ T ψ_n of each piece, with each ψ on a diagonal.

    Only those `following` a cut begin with T. A chain begins with a matrix of ones, which passes nothing on.
    """
    T, psi = sweeps.T, sweeps.tables.psi[sweeps.group.first]
    M = np.ones((len(T), *psi.shape))
    M[:, following] = T[:, None]
    M *= psi
    going, spare = M, np.empty_like(M)
    for t, (_, psi, _) in enumerate(sweeps.tables.forward, 1):
        if len(psi) < going.shape[1]:
            going, spare = going[:, : len(psi)], spare[:, : len(psi)]
        if t % sweeps.period == 0:
            going /= going.sum(axis=0).dot(sweeps.ones).repeat(len(T)).reshape(psi.shape)
        np.multiply(np.matmul(going, T, spare), psi, going)
    return M.swapaxes(1, 2)


def _messages(M: Array) -> tuple[Array, Array]:
    """(pieces, labels): 1ᵀ M_0 ⋯ M_p, which sums to 1, and a multiple of M_p M_{p+1} ⋯ 1.

    The products are taken over windows of pieces, which double until each has forgotten what lies outside it.
    """
    (K, _, pieces), width = M.shape, 1
    while True:
        M /= M.sum(axis=(0, 1))
        alpha, beta = M.sum(axis=0), M.sum(axis=1)
        if width >= pieces or _agree(M, beta[:, None] * alpha):
            return alpha.T[:pieces], beta.T[-pieces:]
        padded = np.concatenate([ones := np.ones((K, K, width)), M, ones], axis=2)
        M, width = np.einsum("ijp,jkp->ikp", padded[..., :-width], padded[..., width:]), 2 * width


def _agree(a: Array, b: Array) -> bool:
    return bool((np.abs(a - b) <= AGREEMENT * b).all())
