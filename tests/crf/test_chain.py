"""The chain model and its recursions, against enumeration, the exact engine and closed forms."""

import pickle
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
import scipy
from scipy.special import logsumexp

import pgmcourse as pgm
from pgmcourse.core.rows import Rows
from pgmcourse.crf import ChainCRF
from pgmcourse.inference import FactorGraph
from pgmcourse.inference.exact import chains


def random_chain(rng, scale=1.0, transition_scale=None):
    W, A = rng.normal(0, scale, (4, 3)), rng.normal(0, transition_scale or scale, (3, 3))
    return ChainCRF(["a", "b", "c"], W, A, start=rng.normal(0, scale, 3), end=rng.normal(0, scale, 3))


@pytest.mark.parametrize("scales", [(1, 1), (15, 5), (800, 1), (800, 40), (1, 800), (800, 800), (1e5, 1e5)])
@pytest.mark.parametrize("cells", [7, 2**13])
def test_every_query_equals_enumeration(scales, cells, monkeypatch):
    monkeypatch.setattr(chains.batch, "STEP_CELLS", cells)
    rng = np.random.default_rng(0)
    model = random_chain(rng, *scales)
    xs = [rng.normal(size=(n, 4)) for n in (3, 1, 5, 2, 5, 1, 4)]
    ys = [rng.integers(3, size=len(x)) for x in xs]
    log_p = model.log_likelihood(xs, [[model.labels[k] for k in y] for y in ys])
    for m, (x, best, marginals) in enumerate(zip(xs, model.predict(xs), model.marginals(xs))):
        paths = np.array(list(product(range(3), repeat=len(x))))
        scores = (x @ model.emissions)[np.arange(len(x)), paths].sum(axis=1)
        scores += model.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        scores += model.start[paths[:, 0]] + model.end[paths[:, -1]]
        log_z = logsumexp(scores)
        assert model.log_partition(xs)[m] == pytest.approx(log_z)
        assert log_p[m] == pytest.approx(scores[(paths == ys[m]).all(axis=1)][0] - log_z, abs=1e-8)
        assert best == [model.labels[k] for k in paths[scores.argmax()]]
        assert marginals == pytest.approx(np.tensordot(np.exp(scores - log_z), np.eye(3)[paths], 1), abs=1e-8)


@pytest.mark.parametrize("scale", [1, 10, 40, 70, 800])
def test_the_recursion_equals_the_engine(scale):
    rng = np.random.default_rng(1)
    lengths, weights, A = np.array([40, 0, 1, 17, 40]), rng.random(5), rng.normal(0, scale, (4, 4))
    batch, s = chains.Batch(lengths, 4), rng.normal(0, scale, (98, 4))
    ours, transitions = chains.forward_backward(batch, s[batch.order], A, weights), np.zeros((4, 4))
    best = batch.split(chains.viterbi(batch, s[batch.order], A))
    for m in np.flatnonzero(lengths):
        n, start = lengths[m], batch.starts[m]
        graph = FactorGraph((4,) * n, (*[(t,) for t in range(n)], *[(t - 1, t) for t in range(1, n)]))
        question = graph.flatten([*s[start : start + n], *[A] * (n - 1)]), Rows.blank(graph.cards)
        engine = pgm.Exact().compile(graph)
        counts, log_z = engine.expected_counts(*question)
        tables = graph.tables(counts * weights[m])
        transitions += sum(tables[n:])
        assert ours.log_partition[m] == pytest.approx(log_z[0])
        assert batch.split(ours.marginals)[m] == pytest.approx(np.array(tables[:n]), abs=1e-9)
        assert best[m].tolist() == engine.most_probable(*question)[:, 0].tolist()
    assert ours.transitions == pytest.approx(transitions, abs=1e-8)


@pytest.mark.parametrize("stay", [2.0, 800.0])
def test_a_sequence_of_ten_thousand_positions(stay):
    model, x = ChainCRF([0, 1], [[0, 1]], stay * np.eye(2)), np.zeros((10_000, 1))
    x[0] = 1
    assert model.log_partition([x])[0] == pytest.approx(np.logaddexp(0, 1) + 9999 * np.logaddexp(0, stay), rel=1e-12)
    lean = np.tanh(0.5) * np.tanh(stay / 2) ** np.arange(10_000)
    assert model.marginals([x])[0][:, 1] == pytest.approx((1 + lean) / 2, abs=1e-9)
    assert model.predict([x]) == [[1] * 10_000]


def test_a_label_that_underflows_can_still_win_later():
    model = ChainCRF([0, 1], [[0, 1]], [[0, -2000], [-2000, 0]])
    assert model.marginals([np.array([[-900.0], [1000.0]])])[0] == pytest.approx(np.array([[0, 1], [0, 1]]))


def test_every_form_of_a_sequence_means_the_same():
    numbers = random_chain(np.random.default_rng(2))
    names, ends = ["w:cat", "w:sat", "long", "n"], {"start": numbers.start, "end": numbers.end}
    named = ChainCRF(numbers.labels, numbers.emissions, numbers.transitions, names, **ends)
    x = np.array([[1, 0, 1, 2], [0, 1, 0, 0], [0, 0, 0, 0]])
    expected = numbers.marginals([x])[0]
    for form in (x.tolist(), list(x), pd.DataFrame(x), x.astype(object), scipy.sparse.csr_matrix(x)):
        assert numbers.marginals([form])[0] == pytest.approx(expected)
    assert numbers.marginals(np.array([x, x]))[1] == pytest.approx(expected)
    for form in (
        [["w:cat", "long", "n", "n"], ["w:sat", "never seen"], ["never seen"]],
        [{"w": "cat", "long": True, "n": 2}, {"w": ["sat"], "long": False}, {}],
        [{"w": {"cat": 1.0}, "long": np.True_, "n": np.float32(2)}, {"w:sat", "other"}, ()],
    ):
        assert named.marginals(iter([form]))[0] == pytest.approx(expected)


@pytest.mark.parametrize("features", [None, ["f"]])
def test_nothing_to_label(features):
    model = ChainCRF(["a", "b"], [[1, 0]], np.zeros((2, 2)), features)
    assert model.predict([]) == []
    assert model.predict([[], []]) == [[], []]
    assert model.marginals([[]])[0].shape == (0, 2)
    assert model.log_likelihood([[]], [[]]).tolist() == [0]


@pytest.mark.parametrize(
    ("features", "sequences", "message"),
    [
        (["f"], [["the", "cat"]], "Position 0 of sequence 0 is 'the'"),
        (["f"], ["the cat"], "Sequence 0 is 'the cat'"),
        (["f"], [np.ones((2, 1))], "was built for lists of feature names"),
        (["f"], [[["f"]], [{"f": np.nan}]], "Sequence 1 has a feature whose value is missing"),
        (["f"], [[{"f": None}]], "'f' has the value None"),
        (["f"], [[[("f", 2.0)]]], "name must be a string"),
        (["f"], [[["f", 2.0]]], "name must be a string"),
        (None, [[["f"]]], "was built for an array"),
        (None, np.ones((3, 1)), "One sequence alone goes in a list too"),
        (None, [np.ones((3, 2))], "has 2 features at each position, not 1"),
        (None, [[[1.0], [1.0, 2.0]]], "is no array"),
        (None, [[[1.0]], [], [[np.inf]]], "Sequence 2 has a feature whose value is missing or infinite"),
    ],
)
def test_bad_sequences_are_named(features, sequences, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ChainCRF([0, 1], [[1, 0]], np.zeros((2, 2)), features).predict(sequences)


def test_bad_weights_and_labels_are_refused():
    with pytest.raises(ValueError, match="2 labels need emissions"):
        ChainCRF([0, 1], np.zeros((2, 3)), np.zeros((2, 2)))
    with pytest.raises(ValueError, match="different feature names"):
        ChainCRF([0], np.zeros((2, 1)), [[0]], ["f", "f"])
    with pytest.raises(ValueError, match="one weight for each of the 1 labels"):
        ChainCRF([0], [[0]], [[0]], start=[1, 2])
    with pytest.raises(ValueError, match="NaN or infinite"):
        ChainCRF([0], [[0]], [[-np.inf]])
    with pytest.raises(ValueError, match="has the value 'z'"):
        random_chain(np.random.default_rng(0)).log_likelihood([np.ones((1, 4))], [["z"]])


def test_a_model_cannot_be_changed():
    W = scipy.sparse.csr_array(np.ones((1, 2)))
    model = ChainCRF([0, 1], W, np.zeros((2, 2)))
    W.data[:] = model.sparse_emissions().data[:] = 5
    assert model == ChainCRF([0, 1], np.ones((1, 2)), np.zeros((2, 2))) == pickle.loads(pickle.dumps(model))
    assert model != ChainCRF([0, 1], W, np.zeros((2, 2)))
    with pytest.raises(AttributeError):
        model.labels = (1, 0)
    for array in (model.emissions, model.transitions):
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 1


def test_samples_follow_the_conditional_distribution():
    rng = np.random.default_rng(3)
    model, xs = random_chain(rng, 0.5), [rng.normal(size=(n, 4)) for n in (3, 0, 1, 2)]
    samples = model.sample(xs * 4000, rng=0)
    for m, x in enumerate(xs):
        paths, drawn = list(product("abc", repeat=len(x))), Counter(map(tuple, samples[m::4]))
        expected = np.exp(model.log_likelihood([x] * len(paths), paths))
        assert [drawn[path] / 4000 for path in paths] == pytest.approx(expected, abs=0.03)
    assert model.sample(xs * 9, rng=1) == model.sample(xs * 9, rng=1)


def test_the_recursions_take_a_hidden_markov_model_with_zeros():
    with np.errstate(divide="ignore"):
        A, s = np.log([[0.5, 0.5], [0, 1]]), np.log([[0.2, 0], [0.3, 0.1], [0, 0.9]])
    batch = chains.Batch(np.array([3]), 2)
    posterior = chains.forward_backward(batch, s.copy(), A)
    assert np.exp(posterior.log_partition) == pytest.approx([0.2 * 0.5 * (0.3 * 0.5 + 0.1) * 0.9])
    assert posterior.marginals[:, 0] == pytest.approx([1, 0.6, 0])
    assert chains.viterbi(batch, s, A).tolist() == [0, 0, 1]


def test_the_strongest_weights():
    model = ChainCRF([7, "V"], [[2, 0], [0, -5]], [[0, 1], [0, 0]], ["f", "g"], start=[0, -3], end=[4, 0])
    assert model.strongest_weights(None).to_numpy().tolist() == [
        ["feature", "g", "V", -5],
        ["end", "", 7, 4],
        ["start", "", "V", -3],
        ["feature", "f", 7, 2],
        ["transition", 7, "V", 1],
    ]
    assert ChainCRF([0, 1], [[0, 0], [1, 2]], np.eye(2)).strongest_weights(1)["source"].tolist() == [1]


def test_probabilities_carry_the_labels_and_a_frames_index():
    model, x = random_chain(np.random.default_rng(0)), pd.DataFrame(np.eye(4)[:2], index=["the", "cat"])
    first, empty = model.predict_proba(iter([x, []]))
    pd.testing.assert_frame_equal(first, pd.DataFrame(model.marginals([x])[0], x.index, list("abc")))
    assert empty.shape == (0, 3)
