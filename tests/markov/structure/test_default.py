from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

import pgmcourse as pgm
from pgmcourse.core.coding.holdout import split
from pgmcourse.core.coding.tables import encode
from pgmcourse.inference import FactorGraph
from pgmcourse.markov import grid, ising, learn_structure
from pgmcourse.markov.conditionals.blankets import BlanketConditionals
from pgmcourse.markov.conditionals.dense import DenseConditionals, Slots
from pgmcourse.markov.structure.growing import search
from pgmcourse.markov.structure.growing.candidates import Candidates
from pgmcourse.markov.structure.matching import marginals
from tests.oracle import blank_out, random_markov

TRUTH = ising(grid(3, 3), np.resize([0.4, -0.6, 0.5], 12), 0.1)
DATA = TRUTH.sample(2000, rng=0)


def edges(model):
    return set(map(frozenset, model.edges))


def test_the_gradients_of_candidates_are_those_of_the_wider_model():
    _, rows = encode(random_markov(1).sample(200, rng=0))
    held, theta = (((0, 1),), ((0, 0), (1, 1)), ((1, 0), (2, 1), (3, 0))), np.array([0.3, -1.0, 2.0])
    conditionals = DenseConditionals(FactorGraph(rows.cards, (), held), Slots(rows))
    conditionals(theta)
    candidates = Candidates(conditionals, lambda gradient, curvature, length: gradient)
    slopes, offered = zip(*candidates.pairs(9), *candidates.extensions(list(held[1:])), *candidates.given([held[2]]))
    wider = BlanketConditionals(FactorGraph(rows.cards, (), held + offered), rows)
    assert len(offered) == 16
    np.testing.assert_allclose(slopes, abs(wider(np.concatenate([theta, np.zeros(16)]))[1][3:]))


@pytest.mark.parametrize("kind", ["alone", "validation", "missing"])
def test_the_true_edges_are_recovered(kind):
    data = blank_out(DATA, 0.15, rng=0) if kind == "missing" else DATA
    fit = learn_structure(data, TRUTH.sample(300, rng=1) if kind == "validation" else None, rng=0)
    test = TRUTH.sample(5000, rng=2)
    assert edges(fit.model) == edges(TRUTH)
    assert (TRUTH.log_likelihood(test) - fit.model.log_likelihood(test)).mean() < 0.02


def test_many_states():
    rng, states = np.random.default_rng(0), dict.fromkeys("ABCDE", tuple("wxyz"))
    factors = [pgm.Factor(edge, np.exp(rng.normal(0, 0.7, (4, 4)))) for edge in ("AB", "BC", "CD", "DA")]
    truth = pgm.MarkovNetwork.from_factors(states, factors)
    model = learn_structure(truth.sample(3000, rng), rng=0).model
    assert edges(model) == edges(truth)
    assert model.states == states


def test_noise_seldom_gives_an_edge():
    tables = np.random.default_rng(0).integers(0, 2, (12, 300, 5))
    assert sum(len(learn_structure(pd.DataFrame(table), rng=0).model.edges) for table in tables) <= 2  # of 120


@pytest.mark.parametrize(("columns", "states", "blank"), [(6, 2, False), (60, 2, False), (15, 3, True)])
def test_parity_is_found(columns, states, blank):
    data = pd.DataFrame(np.random.default_rng(0).integers(0, states, (1000, columns)))
    data[2] = (data[0] + data[5]) % states
    model = learn_structure(data.assign(gap=data.pop(1).mask(data.index == 0)) if blank else data, rng=0).model
    assert len(model.edges) <= 4
    assert model.query([2], {0: 1, 5: 1})[2 % states] > 0.95


def copies(rows, each, groups, noise):
    """Groups of noisy copies of coins, which agree with one another four times in five."""
    rng = np.random.default_rng(1)
    coins = (rng.random((rows, 1)) < 0.5) ^ (rng.random((rows, groups)) < 0.1)
    return pd.DataFrame(coins.repeat(each, axis=1) ^ (rng.random((rows, each * groups)) < noise)).astype(int)


def marginal_error(model, data):
    """Against the joint distribution, listed in full."""
    joint, n = model.query(list(data)), data.shape[1]
    return max(
        np.abs(joint.sum(axis=tuple(set(range(n)) - {u, v})) - pd.crosstab(data[u], data[v], normalize=True)).max(
            axis=None
        )
        for u, v in combinations(range(n), 2)
    )


@pytest.mark.parametrize("wide", [False, True], ids=["exact", "annealed"])
@pytest.mark.parametrize(("each", "groups", "noise"), [(10, 1, 0.02), (5, 2, 0.01), (3, 3, 0)])
def test_the_marginals_match_where_modes_lie_far_apart(each, groups, noise, wide, monkeypatch):
    if wide:
        monkeypatch.setattr("pgmcourse.markov.structure.matching.exact.MOST_CELLS", 0)
    data = copies(2000, each, groups, noise)
    fit = learn_structure(data, rng=0)
    assert fit.converged
    assert marginal_error(fit.model, data) < 0.03
    assert fit.details["marginal_error"] == pytest.approx(marginal_error(fit.model, data), abs=0.02)


def test_the_pseudolikelihood_alone_keeps_the_best_held_out_score():
    data = copies(2000, 3, 3, 0)
    fit = learn_structure(data, rng=0, objective="pseudolikelihood")
    assert fit.trace[-1] == fit.trace.max()
    assert "marginal_error" not in fit.details


@pytest.mark.parametrize(("rows", "least"), [(40, 5), (100, 35), (200, 45)])
def test_a_chain_with_few_rows_gets_few_false_edges(rows, least):
    chain = ising(list(pairwise(range(50))), 0.5)
    found = edges(learn_structure(chain.sample(rows, rng=0), rng=0).model)
    assert len(found - edges(chain)) <= 5
    assert len(found & edges(chain)) >= least


def test_unused_categories_and_the_order_of_states_change_nothing():
    plain = learn_structure(DATA, rng=0).model
    model = learn_structure(DATA.astype(pd.CategoricalDtype([5, 1, 6, 0])), rng=0).model
    assert model.edges == plain.edges
    np.testing.assert_allclose(model.log_likelihood(DATA), plain.log_likelihood(DATA), atol=0.002)


def test_rows_beyond_the_search_still_count_and_the_fit_says_that_it_was_cut_short(monkeypatch):
    monkeypatch.setattr(search, "MOST_CELLS", 20 * 100)
    data = ising([(0, 1), *zip(range(20))], 0.1).sample(10_000, rng=0)  # too weak for 100 rows to show
    with pytest.warns(pgm.ConvergenceWarning, match="effort"):
        fit = learn_structure(data, rng=0)
    assert not fit.converged
    assert (0, 1) in fit.model.edges
    np.testing.assert_allclose([p[1] for p in fit.model.marginals().values()], data.astype(int).mean(), atol=1e-3)


def test_a_search_that_the_budget_ends_has_not_converged():
    with pytest.warns(pgm.ConvergenceWarning, match="effort"):
        assert not learn_structure(DATA, rng=0, effort=1e-4).converged


@pytest.mark.parametrize("options", [{"effort": 0}, {"effort": "high"}, {"objective": "nonsense"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        learn_structure(DATA, **options)


@pytest.mark.slow
def test_real_data_get_the_rich_model_and_the_same_seed_repeats_it():
    images = pd.DataFrame((pgm.datasets.digits()[0][:, 2:6, 2:6] > 7).reshape(-1, 16)).sample(frac=1, random_state=0)
    train, test = images[:1200], images[1200:]
    fit = learn_structure(train, rng=3)
    pairwise = pgm.markov.select_features(train, pgm.LaplacePrior(0.3), objective="pseudolikelihood")
    assert fit.details["penalty"] > 0
    assert fit.model.log_pseudolikelihood(test).mean() > pairwise.model.log_pseudolikelihood(test).mean()
    assert fit.model == learn_structure(train, rng=3).model


def test_weights_count_rows():
    data = DATA.iloc[:, :4]
    counts = data.groupby(list(data), observed=True, sort=False).size().reset_index(name="count")
    weighted = learn_structure(counts[list(data)], rng=0, weights=counts["count"])
    assert weighted.model == learn_structure(data, rng=0).model
    with pytest.raises(ValueError, match=r"[Ww]eights"):
        learn_structure(data, weights=np.full(len(data), 1e-9))


def test_a_split_keeps_every_row():
    _, rows = encode(DATA, weights=np.resize([0.5, 1, 7.25], len(DATA)))
    rest, chosen = split(rows, 0.2, np.random.default_rng(0))
    np.testing.assert_allclose(rest.counts((0, 1)) + chosen.counts((0, 1)), rows.counts((0, 1)))
    assert chosen.total / rows.total == pytest.approx(0.2, abs=0.02)


def test_constant_and_duplicated_columns():
    data = DATA.iloc[:, :3].assign(copy=DATA.x0_0, same="yes", never=0)
    model = learn_structure(data, rng=0, states={"never": (0, 1)}).model
    assert model.markov_blanket("same") == model.markov_blanket("never") == ()
    assert 0.99 < model.query(["copy"], {"x0_0": 1})[1] < 1
    assert 0 < model.marginals()["never"][1] < 0.001
    assert learn_structure(data[["same"]]).model.log_pseudolikelihood(data[:1]) == [0]


@pytest.mark.parametrize("count", [1, 2, 9])
def test_very_few_rows(count):
    model = learn_structure(DATA[:count], rng=0).model
    assert model.edges == ()
    assert np.isfinite(model.log_pseudolikelihood(DATA)).all()


def test_validation_may_show_a_new_state_but_must_have_every_column():
    data, validation = pd.DataFrame({"A": [1] * 20, "B": [0, 1] * 10}), pd.DataFrame({"A": [0, 1] * 5, "B": 1})
    assert learn_structure(data, validation).model.states == {"A": (0, 1), "B": (0, 1)}
    with pytest.raises(ValueError, match="no column 'B'"):
        learn_structure(data, validation[["A"]])
    with pytest.raises(ValueError, match="empty"):
        learn_structure(data, validation[:0])


def test_limits():
    data = pd.DataFrame({"id": [f"row {i}" for i in range(3000)], "A": 0})
    with pytest.raises(ValueError, match="identifier"):
        learn_structure(data)
    with pytest.raises(ValueError, match="'id' has the most"):
        learn_structure(pd.concat([data, data]))


@pytest.mark.slow
def test_nltcs_beats_the_published_score(public_data):
    train, test = (
        pd.read_csv(public_data / f"density/nltcs.{part}.data.gz", header=None) for part in ("train", "test")
    )
    assert learn_structure(train, rng=0).model.log_pseudolikelihood(test).mean() / train.shape[1] > -0.307


def test_matching_goes_on_while_single_marginals_are_out():
    """A few rows are far more active than the rest. No pair looks wrong after one round, but every column does."""
    rng = np.random.default_rng(2)
    data = pd.DataFrame(rng.random((4000, 120)) < 1 / (1 + np.exp(5 - 1.2 * rng.exponential(size=(4000, 1)))))
    fit = learn_structure(data[:2000].astype(int), rng=0)
    assert fit.converged and fit.details["marginal_error"] < 0.015


def test_particles_that_are_lost_leave_the_weights_as_they_were_and_say_so(monkeypatch):
    monkeypatch.setattr(marginals, "LOST", 0)
    monkeypatch.setattr(marginals, "ANNEALED_ROUNDS", 2)
    rows = encode(pd.DataFrame(np.random.default_rng(0).random((500, 25)) < 0.3))[1]
    theta = {((v, 1),): 0.0 for v in range(25)} | {((u, 1), (v, 1)): 0.0 for u, v in combinations(range(25), 2)}
    with pytest.warns(pgm.ConvergenceWarning, match="could not weigh"):
        match = marginals.match_marginals(dict(theta), rows, False, np.random.default_rng(0))
    assert match.theta == theta and np.isnan(match.error) and not match.finished
