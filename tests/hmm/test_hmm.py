"""Hidden Markov models against the sum over every path, and against hmmlearn."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import pgmcourse as pgm
from pgmcourse import hmm

CASINO = hmm.HiddenMarkovModel(
    ["fair", "loaded"], range(1, 7), [0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], [[1 / 6] * 6, [0.1] * 5 + [0.5]]
)
SEQUENCES = [list("abca"), ["c", None, "a"], [], ["b"], [np.nan, "b", "b", "a", None]]
unfinished = pytest.mark.filterwarnings("ignore::pgmcourse.ConvergenceWarning")


def random_model(seed, rare=None):
    """`rare` is the probability of going from the first state to the last."""
    rng = np.random.default_rng(seed)
    pi, A, B = (rng.dirichlet(np.ones(3), shape) for shape in ((), 3, 3))
    if rare is not None:
        A[0] = [0.4, 0.6, rare]
    return hmm.HiddenMarkovModel("xyz", "abc", pi, A, B)


def paths(model, sequence):
    """Every path of states, with P(path, sequence)."""
    for y in product(range(len(model.states)), repeat=len(sequence)):
        p = np.prod([model.start[k] for k in y[:1]]) * model.transitions[list(y[:-1]), list(y[1:])].prod()
        emitted = [model.emissions[k, model.symbols.index(v)] for k, v in zip(y, sequence) if not pd.isna(v)]
        yield y, p * np.prod(emitted)


@pytest.mark.parametrize("seed, rare", [(0, None), (1, None), (2, 0), (3, 1e-200)])
def test_queries_equal_enumeration(seed, rare):
    model = random_model(seed, rare)
    answers = zip(model.log_likelihood(SEQUENCES), model.marginals(SEQUENCES), model.predict(SEQUENCES))
    for sequence, (log_p, marginals, best) in zip(SEQUENCES, answers):
        joint = dict(paths(model, sequence))
        total = sum(joint.values())
        assert log_p == pytest.approx(np.log(total))
        expected = sum(np.eye(3)[list(y)] * p for y, p in joint.items()) / total
        np.testing.assert_allclose(marginals, expected, atol=1e-12)
        assert best == ["xyz"[k] for k in max(joint, key=joint.get)]
        assert model.log_likelihood([sequence], [best])[0] == pytest.approx(np.log(max(joint.values())))


@unfinished
@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize("rare", [None, 0, 1e-200])
def test_a_step_counts_every_path_by_its_posterior(alpha, rare):
    model, weights = random_model(4, rare), [1, 2.5, 1, 0, 3]
    pi, A, B = np.full(3, alpha, float), np.full((3, 3), alpha, float), np.full((3, 3), alpha, float)
    for sequence, weight in zip(SEQUENCES, weights):
        joint = dict(paths(model, sequence))
        for y, p in joint.items():
            w = weight * p / sum(joint.values())
            pi[list(y[:1])] += w
            np.add.at(A, (list(y[:-1]), list(y[1:])), w)
            for k, v in zip(y, sequence):
                if not pd.isna(v):
                    B[k, "abc".index(v)] += w
    prior = pgm.DirichletPrior(alpha) if alpha else None
    new = hmm.fit_em(SEQUENCES, start=model, max_iter=1, prior=prior, weights=weights).model
    for ours, counts in zip((new.start, new.transitions, new.emissions), (pi, A, B)):
        np.testing.assert_allclose(ours, counts / counts.sum(axis=-1, keepdims=True), rtol=1e-9)


def test_a_sequence_of_weight_zero_may_have_a_symbol_that_no_other_has():
    fit = hmm.fit_em([list("aab"), list("ac")], 1, weights=[1, 0], rng=0)
    np.testing.assert_allclose(fit.model.emissions, [[2 / 3, 1 / 3, 0]])
    assert fit.trace[-1] == pytest.approx(np.log(4 / 27))


@unfinished
def test_a_transition_is_counted_however_unlikely_if_the_sequence_needs_it():
    model = hmm.HiddenMarkovModel([0, 1], "ab", [1, 0], [[1, 1e-250], [0, 1]], np.eye(2))
    fit = hmm.fit_em([list("aab")], start=model, max_iter=1)
    assert fit.trace[0] == pytest.approx(np.log(1e-250))
    np.testing.assert_allclose(fit.model.transitions[0], [0.5, 0.5])


def test_the_unrolled_network_is_the_same_distribution():
    model = random_model(5)
    assert model.unrolled(3).log_likelihood({"X1": "c", "X3": "a"}) == pytest.approx(model.log_likelihood(SEQUENCES)[1])
    assert "Y3" in model._repr_svg_()


@pytest.mark.parametrize("seed", range(4))
def test_baum_welch_climbs_and_finds_the_loaded_die(seed):
    rolls = CASINO.sample(200, 100, rng=seed)
    fit = hmm.fit_em(rolls, 2, rng=seed)
    assert fit.converged and (np.diff(fit.trace) > -1e-8).all()
    assert fit.trace[-1] == pytest.approx(fit.model.log_likelihood(rolls).sum())
    assert fit.trace[-1] > CASINO.log_likelihood(rolls).sum()
    np.testing.assert_allclose(np.sort(fit.model.emissions[:, 5]), [1 / 6, 0.5], atol=0.04)


@unfinished
def test_restarts_keep_the_best_and_seeds_repeat():
    first, second = (hmm.fit_em(SEQUENCES, ["p", "q"], restarts=4, max_iter=5, rng=1) for _ in range(2))
    assert first.model == second.model and first.model.states == ("p", "q") and not first.converged
    assert first.trace[-1] == max(trace[-1] for trace in first.details["traces"])


def test_counting_recovers_what_was_sampled():
    rolls, dice = CASINO.sample_labelled(5000, 30, rng=0)
    fit = hmm.fit_mle(rolls, dice)
    np.testing.assert_allclose(fit.model.theta, CASINO.theta, atol=0.025)
    assert fit.trace[-1] == pytest.approx(fit.model.log_likelihood(rolls, dice).sum())


def test_counting_by_hand_with_a_gap_weights_and_a_prior():
    fit = hmm.fit_mle([["a", None], ["b"]], ["NV", "N"], pgm.DirichletPrior(1), weights=[2, 1], symbols=list("abc"))
    np.testing.assert_allclose(fit.model.start, [4 / 5, 1 / 5])
    np.testing.assert_allclose(fit.model.transitions, [[1 / 4, 3 / 4], [1 / 2, 1 / 2]])
    np.testing.assert_allclose(fit.model.emissions, [[3 / 6, 2 / 6, 1 / 6], [1 / 3] * 3])


def test_a_long_sequence_does_not_underflow():
    coin = hmm.HiddenMarkovModel([0, 1], "HT", [0.3, 0.7], [[0.9, 0.1], [0.4, 0.6]], np.full((2, 2), 0.5))
    assert coin.log_likelihood([["H"] * 20_000])[0] == pytest.approx(20_000 * np.log(0.5))


@pytest.mark.parametrize("A", [np.eye(2), np.full((2, 2), 0.5)])
def test_an_impossible_sequence_is_named_and_spoils_no_other(A):
    model = hmm.HiddenMarkovModel([0, 1], "abc", [1, 0], A, np.eye(2, 3))
    sequences = [list("aa"), list("ba"), list("ac"), list("c" + "a" * 500)]
    np.testing.assert_allclose(model.log_likelihood(sequences), [np.log(A[0, 0]), *[-np.inf] * 3])
    for ask in (model.marginals, model.predict, lambda given: hmm.fit_em(given, start=model)):
        with pytest.raises(pgm.ImpossibleEvidenceError, match="Sequence 1"):
            ask(sequences)


def test_an_unknown_symbol_is_refused_with_advice_that_works():
    with pytest.raises(ValueError, match=r'symbol 7 .* unknown="missing"'):
        CASINO.predict([[6, 7]])
    assert CASINO.log_likelihood([[6, 7]], unknown="missing") == CASINO.log_likelihood([[6, None]])


def test_arrays_and_series_are_sequences():
    expected = CASINO.log_likelihood([[6, 1, None]])
    assert CASINO.log_likelihood(np.array([[6, 1, np.nan]])) == expected
    assert CASINO.log_likelihood([pd.Series([6, 1, None], dtype="Int64")]) == expected
    assert list(CASINO.predict_proba([[6]])[0]) == ["fair", "loaded"]
    assert CASINO.predict([]) == [] and CASINO.predict([[]]) == [[]]
    assert CASINO.log_likelihood([[]]).tolist() == [0]


@pytest.mark.parametrize(
    "sequences, states, message",
    [
        (["the", "cat"], 2, "list of sequences"),
        ([1, 2], 2, "list of sequences"),
        (pd.DataFrame({"a": [1]}), 2, "list of sequences"),
        ([[[1], [2]]], 2, "one value"),
        ([[None], []], 2, "no symbol"),
        ([np.linspace(0.01, 0.9, 50)], 2, "measurements"),
        (SEQUENCES, 0, "states is a whole number"),
        (SEQUENCES, None, "states is a whole number"),
    ],
)
def test_bad_input_is_refused(sequences, states, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hmm.fit_em(sequences, states)


def test_it_is_saved_as_json(tmp_path):
    pgm.write_model(CASINO, tmp_path / "casino.json")
    assert pgm.read_model(tmp_path / "casino.json") == CASINO != random_model(0)


@unfinished
def test_ten_steps_equal_hmmlearns():
    peer = pytest.importorskip("hmmlearn.hmm").CategoricalHMM(3, n_iter=10, tol=-1, init_params="")
    model = random_model(6)
    sequences = [s[: 5 + m] for m, s in enumerate(random_model(7).sample(30, 40, rng=0))]
    peer.startprob_, peer.transmat_, peer.emissionprob_ = model.start, model.transitions, model.emissions
    peer.fit([["abc".index(v)] for s in sequences for v in s], list(map(len, sequences)))
    ours = hmm.fit_em(sequences, start=model, max_iter=10, tol=0).model
    np.testing.assert_allclose(ours.transitions, peer.transmat_, atol=1e-10)
    np.testing.assert_allclose(ours.emissions, peer.emissionprob_, atol=1e-10)
