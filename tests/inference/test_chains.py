"""The recursions on long chains, which are cut into pieces, against the textbook's loops in logarithms."""

from itertools import product

import numpy as np
import pytest

from pgmcourse.inference.exact.chains import Batch, forward_backward, sample, score, viterbi

LENGTHS = np.array([700, 0, 3, 1, 257])


def textbook(s, A):
    """ln Z, the marginals and the expected transitions of one chain."""
    alpha, beta, total = s.copy(), np.zeros_like(s), np.logaddexp.reduce
    for t in range(1, len(s)):
        alpha[t] += total(alpha[t - 1, :, None] + A, axis=0)
        beta[-1 - t] = total(A + s[-t] + beta[-t], axis=1)
    log_z = total(alpha[-1]) if len(s) else 0
    pairs = np.exp(alpha[:-1, :, None] + A + (s + beta)[1:, None] - log_z)
    return log_z, np.exp(alpha + beta - log_z), pairs.sum(axis=0)


def assert_textbook(batch, posterior, s, A, weights):
    log_z, marginals, pairs = zip(*(textbook(chain, A) for chain in np.split(s, batch.starts[1:])))
    np.testing.assert_allclose(posterior.log_partition, log_z, rtol=1e-11, atol=1e-9)
    for ours, expected, w in zip(batch.split(posterior.marginals), marginals, weights):
        np.testing.assert_allclose(ours, w * expected, rtol=1e-7, atol=1e-40)
    np.testing.assert_allclose(posterior.transitions, np.tensordot(weights, pairs, 1), rtol=1e-7, atol=1e-40)


@pytest.mark.parametrize("K", [1, 2, 4, 12, 40])
@pytest.mark.parametrize(("scale", "stay"), [(1, 0), (10, 0), (800, 5), (1, 4), (0.1, 9), (9, 180), (1, -60), (9, 300)])
def test_chains_in_pieces_equal_the_textbook_however_slowly_they_forget(scale, stay, K):
    rng = np.random.default_rng(K)
    batch, weights = Batch(LENGTHS, K), rng.random(5)
    assert batch.is_cut
    for w in (weights, weights * [1, 1, 1, 1, 0]):
        s, A = rng.normal(0, scale, (LENGTHS.sum(), K)), rng.normal(size=(K, K)) + stay * np.eye(K)
        assert_textbook(batch, forward_backward(batch, s[batch.order], A, w), s, A, w)


@pytest.mark.parametrize("may_cut", [True, False])
@pytest.mark.parametrize(("shift", "stay"), [(0, 0), (0, 8), (-900, 8), (0, 300)])
def test_scores_with_zeros_may_be_listed_once(shift, stay, may_cut):
    rng = np.random.default_rng(0)
    batch, rows = Batch(LENGTHS, 3, may_cut), rng.integers(6, size=LENGTHS.sum())
    s, A = rng.normal(shift, 1, (6, 3)), rng.normal(size=(3, 3)) + stay * np.eye(3)
    s[0, :2] = s[1, 2] = -np.inf
    given = s.copy()
    with np.errstate(divide="ignore"):
        posterior = forward_backward(batch, given, A, rows=rows[batch.order])
    assert_textbook(batch, posterior, s[rows], A, np.ones(5))
    assert np.array_equal(given, s)


@pytest.mark.parametrize("stay", [0, 12])
def test_an_impossible_chain_spoils_no_other(stay):
    rng = np.random.default_rng(0)
    batch, s, A = Batch(LENGTHS, 3), rng.normal(0, 0.1, (LENGTHS.sum(), 3)), stay * np.eye(3)
    s[300] = -np.inf
    expected = [-np.inf, *(textbook(chain, A)[0] for chain in np.split(s, batch.starts[1:])[1:])]
    assert forward_backward(batch, s[batch.order], A).log_partition == pytest.approx(expected)


def test_single_labellings_run_across_the_cuts():
    rng = np.random.default_rng(0)
    batch, s, A = Batch(LENGTHS, 2), rng.normal(size=(LENGTHS.sum(), 2)), 1e4 * np.eye(2)
    sums = np.array([chain.sum(axis=0) for chain in np.split(s, batch.starts[1:])])
    best = viterbi(batch, s[batch.order], A)
    assert np.array_equal(best, sums.argmax(axis=1)[batch.chain])
    assert score(batch, s[batch.order], A, best) == pytest.approx(sums.max(axis=1) + 1e4 * np.maximum(LENGTHS - 1, 0))
    assert all(len(set(y)) <= 1 for y in batch.split(sample(batch, s[batch.order], A, rng)))


def test_a_batch_knows_each_positions_neighbours():
    for lengths, K in product([LENGTHS, np.arange(9), np.array([0]), np.array([], int)], [2, 3000]):
        batch, filled = Batch(lengths, K), lengths > 0
        assert np.array_equal(batch.order[batch.places], np.arange(lengths.sum()))
        assert np.array_equal(batch.chain[batch.places], np.repeat(np.arange(len(lengths)), lengths))
        assert np.array_equal(batch.order[batch.first], batch.starts[filled])
        assert np.array_equal(batch.order[batch.last], (batch.starts + lengths - 1)[filled])
        assert np.array_equal(batch.order[batch.previous] + 1, batch.order[batch.later])
        assert len(batch.later) == lengths.sum() - filled.sum()
