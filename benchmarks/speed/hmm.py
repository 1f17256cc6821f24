"""Ten steps of Baum-Welch beside hmmlearn's quicker implementation, from the same start."""

import logging
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from hmmlearn.hmm import CategoricalHMM

import pgmcourse as pgm

from ..harness import Result, speed, timed

STEPS = 10


def random_model(states: int, symbols: int, rng: np.random.Generator, stay: float = 0) -> pgm.hmm.HiddenMarkovModel:
    pi, A, B = (rng.dirichlet(np.ones(n), rows) for n, rows in ((states, ()), (states, states), (symbols, states)))
    return pgm.hmm.HiddenMarkovModel(range(states), range(symbols), pi, stay * np.eye(states) + (1 - stay) * A, B)


def peer_fit(start: pgm.hmm.HiddenMarkovModel, x: np.ndarray, lengths: list[int]) -> np.ndarray:
    peer = CategoricalHMM(len(start.states), n_iter=STEPS, tol=-np.inf, init_params="", implementation="scaling")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start.start, start.transitions, start.emissions
    return peer.fit(x, lengths).transmat_


def compare(work: str, sequences: list[list[int]], start: pgm.hmm.HiddenMarkovModel) -> Result:
    x, lengths = np.concatenate(sequences)[:, None], [len(sequence) for sequence in sequences]
    theirs, transitions = timed(partial(peer_fit, start, x, lengths))
    with warnings.catch_warnings(action="ignore", category=pgm.ConvergenceWarning):
        ours, fit = timed(partial(pgm.hmm.fit_em, sequences, start=start, max_iter=STEPS, tol=0))
    np.testing.assert_allclose(fit.model.transitions, transitions, atol=1e-8)
    return speed(f"Baum-Welch, {work}", "hmmlearn", theirs, ours, 3, "transitions within 1e-8")


def run() -> Iterator[Result]:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    rng = np.random.default_rng(0)
    for n, length, states in [(1000, 100, 10), (1000, 100, 50), (50, 20, 3), (1, 100_000, 4)]:
        sequences = random_model(states, 30, rng).sample(n, length, rng)
        yield compare(f"{n:,} × {length:,} symbols, {states} states", sequences, random_model(states, 30, rng))
    for length, states in [(10_000, 4), (20_000, 12)]:  # such a chain is slow to forget
        truth, start = (random_model(states, 30, rng, stay=0.99) for _ in range(2))
        yield compare(f"1 × {length:,} symbols, {states} lasting states", truth.sample(1, length, rng), start)
    words, _ = pgm.datasets.tagged_sentences()
    codes: dict[str, int] = {}
    sentences = [[codes.setdefault(word, len(codes)) for word in sentence] for sentence in words[:2000]]
    yield compare("2,000 sentences, 17 states", sentences, random_model(17, len(codes), rng))
    for length in (200, 2000):
        sequences = random_model(3, 30, rng).sample(1, length, rng)
        yield compare(f"1 × {length:,} symbols, 3 states", sequences, random_model(3, 30, rng))
