import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose

import pgmcourse as pgm
from pgmcourse.bayes import fit_bayesian, fit_mle, posterior, standard_errors
from tests.oracle import random_bayes

HEALTH = [("H", "S"), ("H", "E")]
ROWS = pd.DataFrame([[1, 1, 1], [1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]], columns=list("HSE"))
COUNTS = [2, 9, 1, 1, 2, 1]


def test_the_health_example():
    for fit in (fit_mle(HEALTH, ROWS, weights=COUNTS), fit_mle(HEALTH, ROWS.loc[ROWS.index.repeat(COUNTS)])):
        assert fit.model.cpt("H")[1] == pytest.approx(3 / 4)
        assert_allclose(fit.model.cpt("S")[:, 1], [1 / 4, 1 / 6])
        assert_allclose(fit.model.cpt("E")[:, 1], [1 / 2, 11 / 12])
        assert fit.trace[-1] == pytest.approx(fit.model.log_likelihood(ROWS) @ COUNTS)


@pytest.mark.parametrize("seed", range(4))
def test_estimates_equal_a_cross_tabulation(seed):
    truth = random_bayes(seed)
    data = truth.sample(300, rng=seed)
    model = fit_mle(truth, data).model
    for v, parents in truth.parents.items():
        counts = data.groupby([*parents, v], observed=False).size().to_numpy().reshape(truth.cpt(v).shape)
        totals = counts.sum(axis=-1, keepdims=True)
        assert_allclose(model.cpt(v), np.where(totals > 0, counts / np.maximum(totals, 1), 1 / counts.shape[-1]))


def test_standard_errors_equal_the_spread_of_simulated_estimates():
    truth = fit_mle(HEALTH, ROWS, weights=COUNTS).model
    data = truth.sample(400 * 500, rng=0)
    batches = [data[i::400] for i in range(400)]
    spread = np.std([fit_mle(truth, batch).model.cpt("S") for batch in batches], axis=0)
    reported = np.mean([standard_errors(truth, batch)["S"] for batch in batches[:20]], axis=0)
    assert_allclose(reported, spread, rtol=3 / np.sqrt(2 * 400))  # three standard errors of a standard deviation


def test_an_unseen_parent_configuration_is_uniform_and_wholly_uncertain():
    states = {"H": (0, 1, 2)}
    assert_allclose(fit_mle(HEALTH, ROWS, states=states).model.cpt("S")[2], 0.5)
    assert np.isinf(standard_errors(HEALTH, ROWS, states=states)["S"][2]).all()


@pytest.mark.parametrize("prior", [pgm.DirichletPrior(), pgm.BDeuPrior(3), pgm.DirichletPrior(0.2)], ids=repr)
def test_the_marginal_likelihood_is_the_product_of_predictions(prior):
    truth = random_bayes(1, n=4)
    data = truth.sample(15, rng=0)
    belief = posterior(truth, data[:1], prior)
    total = -np.log([len(states) for states in truth.states.values()]).sum()
    for m in range(1, 15):
        total += belief.mean().log_likelihood(data[m : m + 1])[0]
        belief = belief.update(data[m : m + 1])
    assert belief.log_marginal_likelihood == pytest.approx(total)
    assert belief.mean() == fit_bayesian(truth, data, prior).model


def test_bdeu_scores_equivalent_graphs_alike_and_k2_does_not():
    def scores(prior):
        return [
            posterior([edge], ROWS, prior, weights=COUNTS).log_marginal_likelihood for edge in [("H", "E"), ("E", "H")]
        ]

    assert np.ptp(scores(pgm.BDeuPrior(2))) < 1e-12 < 1e-3 < np.ptp(scores(pgm.DirichletPrior()))


def test_mean_mode_interval_and_samples_equal_the_beta_distribution():
    belief = posterior([("coin",)], pd.DataFrame({"coin": list("HHTHT")}), pgm.DirichletPrior({"coin": [2, 5]}))
    beta = scipy.stats.beta(5, 7)
    assert belief.mean().cpt("coin")[0] == pytest.approx(beta.mean())
    assert belief.mode().cpt("coin")[0] == pytest.approx(4 / 10)
    assert_allclose([end[0] for end in belief.interval("coin", 0.9)], beta.interval(0.9))
    rng = np.random.default_rng(0)
    assert scipy.stats.kstest([belief.sample(rng).cpt("coin")[0] for _ in range(2000)], beta.cdf).pvalue > 1e-3


def test_a_mode_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="'S' has no mode"):
        fit_bayesian(HEALTH, ROWS[:4], pgm.BDeuPrior(1), estimate="mode")


LEARNERS = [fit_mle, fit_bayesian, pgm.bayes.fit_em, pgm.bayes.fit_em_by_completions, pgm.bayes.fit_gradient]


@pytest.mark.parametrize("learner", LEARNERS)
def test_orders_of_parents_rows_and_columns_and_names_of_states_change_nothing(learner):
    data = pd.DataFrame(itertools.product((0, 1), (0, 1, 2), (0, 1)), columns=list("ABC"))
    data = data.loc[data.index.repeat(np.random.default_rng(0).integers(1, 9, len(data)))]
    plain = learner([("A", "C"), ("B", "C")], data).model
    shuffled = data.sample(frac=1, random_state=0)[list("CAB")].assign(unused=0.5).map(lambda x: f"s{9 - x}")
    other = learner([("B", "C"), ("A", "C")], shuffled).model
    assert other.parents["C"] == ("B", "A")
    assert_allclose(np.flip(other.query(list("ABC"))), plain.query(list("ABC")), atol=1e-6)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_variable_with_no_edges_is_kept(learner):
    graph = nx.DiGraph([("H", "S")])
    graph.add_node("E")
    model = learner(graph, ROWS).model
    assert model.variables == ("H", "S", "E") == learner(model, ROWS).model.variables


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        ([("H", "S"), ("S", "E"), ("E", "H")], "cycle"),
        ([("H", "H")], "itself"),
        ([("H", "S", "E")], "pair"),
        (["HS"], "pair of variables"),
        (nx.Graph(HEALTH), "undirected"),
        ("H->S", "list of edges"),
    ],
)
def test_bad_structures(structure, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit_mle(structure, ROWS)


def test_a_family_too_large_to_hold_is_refused():
    data = pd.DataFrame(np.eye(60, dtype=int))
    with pytest.raises(pgm.TooWideError, match="60 variables"):
        fit_mle([(i, 59) for i in range(59)], data)


def test_states_that_equal_a_networks_own_but_are_spelt_otherwise_replace_them():
    model = pgm.BayesianNetwork({"A": (0, 1)}, {}, {"A": [0.5, 0.5]})
    data = pd.DataFrame({"A": [True, True, True, False]})
    assert repr(pgm.bayes.fit_mle(model, data).model.states["A"]) == "(0, 1)"
    assert repr(pgm.bayes.fit_mle(model, data, states={"A": (False, True)}).model.states["A"]) == "(False, True)"
    assert pgm.bayes.fit_mle(model, data, states={"A": (1, 0)}).model.cpt("A").tolist() == [0.75, 0.25]
