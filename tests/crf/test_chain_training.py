"""Learning chains, against finite differences, CRFsuite, logistic regression and a quadratic program."""

from itertools import product

import numpy as np
import pytest
import scipy

import pgmcourse as pgm
from pgmcourse.crf import fit_chain, fit_chain_margin
from pgmcourse.crf.chain import corpus, margin
from pgmcourse.crf.objectives import conditional_likelihood
from tests.oracle import finite_gradient


def dense(rng=0, rows=30, width=2, labels=3):
    rng = np.random.default_rng(rng)
    ys = [np.cumsum(rng.random(n) < 0.4) % labels for n in rng.integers(1, 5, rows)]
    centres = rng.normal(size=(labels, width))
    return [centres[y] + rng.normal(size=(len(y), width)) for y in ys], ys


def tagged(rows):
    words, tags = (part[:rows] for part in pgm.datasets.tagged_sentences())
    return [[["bias", f"w={w}", f"end={w[-2:]}"] for w in s] for s in words], tags


def named(rows=60):
    """A feature that is common, others that are rare, and a real value."""
    xs, ys = dense(rows=rows)
    return [[{"bias": 1, "bin": f"{round(2 * a)}", f"b{b > 1.5}": b} for a, b in x] for x in xs], ys


def repetitive():
    """Few different positions, as when features describe a word alone."""
    xs, ys = dense(rows=60)
    return [[[*"pqrs", f"a{a > 0}", f"b{b:.0f}"] for a, b in x] for x in xs], ys


@pytest.mark.parametrize("pairs", ["auto", "all", "seen"])
@pytest.mark.parametrize("data", [dense, named, repetitive])
def test_the_objective_is_the_models_likelihood_and_has_its_gradient(data, pairs):
    xs, ys = data()
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.5, 1.5, len(xs))
    prepared = corpus.prepare(xs, ys, pairs, weights, None, ends=True)
    objective, theta = conditional_likelihood(prepared.examples()), rng.normal(size=len(prepared.counts))
    value, gradient = objective(theta)
    assert value == pytest.approx(weights @ prepared.model(theta).log_likelihood(xs, ys))
    assert gradient == pytest.approx(finite_gradient(lambda t: objective(t)[0], theta), abs=1e-5)


@pytest.mark.parametrize(("pairs", "c1"), [("seen", 0), ("all", 0), ("seen", 0.3)])
def test_the_optimum_is_crfsuites(pairs, c1, tmp_path):
    pycrfsuite = pytest.importorskip("pycrfsuite")
    xs, ys = tagged(25)
    every = {f"feature.possible_{kind}": pairs == "all" for kind in ("states", "transitions")}
    trainer = pycrfsuite.Trainer(params={"c1": c1, "c2": 1.0, "delta": 1e-8, **every}, verbose=False)
    for x, y in zip(xs, ys):
        trainer.append(x, y)
    trainer.train(str(tmp_path / "model"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "model"))
    prior = pgm.GaussianPrior(0.5) + pgm.LaplacePrior(1 / c1 if c1 else np.inf)
    fit = fit_chain(xs, ys, prior, pairs=pairs, ends=False, tol=1e-8)
    assert -fit.trace[-1] == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-5)
    assert fit.model.predict(xs) == [tagger.tag(x) for x in xs]


def test_sequences_of_length_one_are_logistic_regression():
    linear_model = pytest.importorskip("sklearn.linear_model")
    x, y = map(np.concatenate, dense())
    peer = linear_model.LogisticRegression(C=2.0, fit_intercept=False, tol=1e-10).fit(x, y)
    model = fit_chain(x[:, None], y[:, None], pgm.GaussianPrior(2.0), ends=False, tol=1e-12).model
    assert model.emissions == pytest.approx(peer.coef_.T, abs=1e-4)
    assert not model.transitions.any()


def test_the_trace_rises_to_the_models_penalised_likelihood():
    xs, ys = named()
    fit = fit_chain(xs, ys, pgm.LaplacePrior(0.5))
    theta = np.vstack([fit.model.emissions, fit.model.start / 3, fit.model.end / 3, fit.model.transitions])
    assert fit.converged and (np.diff(fit.trace) > 0).all()
    assert fit.trace[-1] == pytest.approx(fit.model.log_likelihood(xs, ys).sum() - 2 * np.abs(theta).sum())
    assert np.count_nonzero(fit.model.emissions) < np.count_nonzero(fit_chain(xs, ys).model.emissions) / 2


@pytest.mark.parametrize("data", [dense, named])
def test_a_weight_counts_copies(data):
    xs, ys = data()
    weights = np.arange(len(xs)) % 3
    copies = np.repeat(np.arange(len(xs)), weights)
    weighted = fit_chain(xs, ys, weights=weights, tol=1e-12).model
    repeated = fit_chain([xs[i] for i in copies], [ys[i] for i in copies], tol=1e-12).model
    assert weighted.log_likelihood(xs, ys) == pytest.approx(repeated.log_likelihood(xs, ys), abs=1e-3)


def test_auto_gives_common_features_every_label_and_every_transition_a_weight():
    xs, ys = [[["common"], ["rare" if m < 5 else "other"]] for m in range(60)], [["a", "b"]] * 60
    auto, seen = (fit_chain(xs, ys, pairs=pairs).model for pairs in ("auto", "seen"))
    assert auto.features == ("common", "rare", "other")
    assert np.sign(auto.emissions).tolist() == [[1, -1], [0, 1], [-1, 1]]
    assert np.sign(auto.transitions).tolist() == [[-1, 1], [-1, -1]]
    assert np.sign(seen.transitions).tolist() == [[0, 1], [0, 0]]


def test_the_unit_of_an_input_does_not_matter():
    xs, ys = dense()
    rescaled = [x * [1e5, 1e-4] for x in xs]
    assert fit_chain(rescaled, ys, None).trace[-1] == pytest.approx(fit_chain(xs, ys, None).trace[-1], rel=1e-5)
    with pytest.warns(pgm.ConvergenceWarning):
        fits = [fit_chain_margin(x, ys, None, max_iter=100) for x in (xs, rescaled)]
    assert fits[0].trace[-1] == pytest.approx(fits[1].trace[-1], rel=0.01)


def test_odd_but_fair_training_sets():
    assert fit_chain([[["f"]], []], [["only"], []]).model.predict([[["g"], []]]) == [["only", "only"]]
    assert fit_chain([[[], []]], ["aA"]).model.predict([[["g"], []]]) == [["a", "A"]]
    assert fit_chain([[["f"]]], [[(1, 2)]], states=[(3, 4), (1, 2)]).model.labels == ((3, 4), (1, 2))
    separable = fit_chain([np.eye(2)], [[0, 1]], None).model
    assert separable.log_likelihood([np.eye(2)], [[0, 1]])[0] == pytest.approx(0, abs=1e-5)
    assert fit_chain_margin([np.eye(2)], [[0, 1]], None).trace[-1] == 0


@pytest.mark.slow
def test_one_long_sequence_teaches_its_transitions():
    y = np.cumsum(np.random.default_rng(0).random(10_000) < 0.1) % 2
    A = fit_chain([np.zeros((10_000, 0))], [y], None).model.transitions
    assert (A[0, 0] + A[1, 1] - A[0, 1] - A[1, 0]) / 2 == pytest.approx(np.log(9), abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sequences": [], "labels": []}, "nothing to learn from"),
        ({"labels": [["a", "b"], ["a"]]}, "1 sequences, but 2 lists of labels"),
        ({"labels": [["a"]]}, "a label at each of its 2 positions"),
        ({"labels": [["a", None]]}, "Sequence 0 has a missing label"),
        ({"labels": [[["a"], ["b"]]]}, "A label is one value"),
        ({"states": ["a", "c"]}, "has the value 'b'"),
        ({"weights": [1, 2]}, "one number for each"),
        ({"weights": [-1]}, "not negative"),
        ({"pairs": "some"}, "pairs= is"),
        ({"prior": pgm.GaussianPrior([1, 2])}, "2 strengths"),
        ({"sequences": [np.ones((2000, 1))], "labels": [range(2000)]}, "2,000 different labels"),
        ({"sequences": [scipy.sparse.eye_array(500, 50_000)], "labels": [range(500)], "pairs": "all"}, "25,001,000"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit_chain(**{"sequences": [[["f"], ["g"]]], "labels": [["a", "b"]], **arguments})


@pytest.mark.parametrize("learner", [fit_chain, fit_chain_margin])
def test_stopping_early_warns(learner):
    with pytest.warns(pgm.ConvergenceWarning):
        assert not learner(*dense(), max_iter=2).converged


def margin_constraints(xs, ys):
    """For every sequence and every binary labelling: the sequence, f(x, y) - f(x, ŷ) and Δ(y, ŷ)."""

    def f(x, y):
        one_hot = np.eye(2)[list(y)]
        return np.append(x.T @ one_hot, one_hot[:-1].T @ one_hot[1:])

    rivals = [(m, rival) for m, y in enumerate(ys) for rival in product(range(2), repeat=len(y))]
    return map(np.array, zip(*[(m, f(xs[m], ys[m]) - f(xs[m], r), sum(ys[m] != r)) for m, r in rivals]))


@pytest.mark.parametrize(
    ("prior", "block"), [(pgm.GaussianPrior(0.5), 1000), (pgm.GaussianPrior(0.5), 8), (pgm.LaplacePrior(0.5), 1000)]
)
def test_max_margin_solves_its_program(prior, block, monkeypatch):
    monkeypatch.setattr(margin, "BLOCK", block)
    xs, ys = dense(rows=12, labels=2)
    weights, (owner, gains, losses) = np.linspace(0.5, 2, 12), margin_constraints(xs, ys)
    best = scipy.optimize.minimize(  # over θ⁺, θ⁻ and a slack for each sequence
        lambda z: prior.l1 * z[:16].sum() + prior.l2 * z[:16] @ z[:16] / 2 + weights @ z[16:],
        np.append(np.zeros(16), np.full(12, 5.0)),
        constraints=scipy.optimize.LinearConstraint(np.hstack([gains, -gains, np.eye(12)[owner]]), losses),
        bounds=scipy.optimize.Bounds(0, np.inf),
        method="SLSQP",
    )
    fit = fit_chain_margin(xs, ys, prior, ends=False, weights=weights, rng=0)
    theta = np.append(fit.model.emissions, fit.model.transitions)
    hinge = [(losses - gains @ theta)[owner == m].max() for m in range(12)]
    assert best.success
    assert -fit.trace[-1] == pytest.approx(weights @ hinge + prior.penalty(theta))
    assert -fit.trace[-1] == pytest.approx(best.fun, rel=0.01)
    assert fit.model == fit_chain_margin(xs, ys, prior, ends=False, weights=weights, rng=0).model


def test_start_and_end_weights_are_learned():
    truth = pgm.crf.ChainCRF(list("abc"), np.zeros((0, 3)), np.eye(3), start=[1, 0, -1], end=[-1, 1, 0])
    xs = [np.zeros((n, 0)) for n in (1, 2, 3)] * 3000
    model = fit_chain(xs, truth.sample(xs, rng=0)).model
    for learned, true in zip(model.marginals(xs[:3]), truth.marginals(xs[:3])):
        assert learned == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize("prior", [pgm.GaussianPrior(1.0), pgm.GaussianPrior(100.0), pgm.LaplacePrior(1.0)])
def test_the_default_tolerance_stops_near_the_top(prior):
    xs, ys = tagged(40)
    fit, top = fit_chain(xs, ys, prior), fit_chain(xs, ys, prior, tol=1e-11)
    assert fit.converged and top.converged
    assert fit.trace[-1] == pytest.approx(top.trace[-1], abs=1e-4 * sum(map(len, ys)))


@pytest.mark.parametrize("pinned", [0, 0.2])
def test_overlapping_features_of_any_size_and_prior_reach_the_top(pinned):
    rng = np.random.default_rng(0)
    xs = [np.eye(3)[rng.integers(3, size=12)] @ [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]] for _ in range(40)]
    ys = pgm.crf.ChainCRF(range(3), rng.normal(size=(4, 3)), rng.normal(size=(3, 3))).sample(xs, rng=rng)
    xs, variance = [x * [1e-5, 1, 1e5, 1] for x in xs], np.where(rng.random(27) < pinned, 1e-9, 2.0)
    weights = rng.random(40) + 0.5
    fit = fit_chain(xs, ys, pgm.GaussianPrior(variance), weights=weights, tol=1e-12)
    data = corpus.prepare(xs, ys, "auto", weights, None, ends=True)
    objective, unit = conditional_likelihood(data.examples()), (data.sizes**2 * data.counts + 1 / variance) ** -0.5

    def loss(z):
        value, gradient = objective(theta := z * unit)
        return theta**2 @ (0.5 / variance) - value, (theta / variance - gradient) * unit

    top = scipy.optimize.minimize(loss, np.zeros(27), jac=True, method="BFGS")
    assert fit.converged and fit.trace[-1] == pytest.approx(-top.fun, abs=1e-6)
