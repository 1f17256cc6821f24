import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import chisquare

import pgmcourse as pgm
from pgmcourse.core.coding.tables import encode_evidence
from pgmcourse.core.rows import Rows
from pgmcourse.inference import FactorGraph, eliminate, elimination_order
from pgmcourse.inference.exact import planning
from pgmcourse.inference.exact.layouts import batching
from pgmcourse.inference.exact.layouts.dense import Dense
from pgmcourse.inference.exact.layouts.sparse import Sparse, list_sizes
from tests.oracle import blank_out, given, log_joint, marginal, random_bayes, random_markov

MODELS = {
    "bayes": random_bayes,
    "zeros": lambda seed: random_bayes(seed, zeros=True),
    "markov": random_markov,
    "extreme": lambda seed: random_markov(seed, scale=800),
}


@pytest.fixture(params=["tables", "lists", "both"])
def layouts(request, monkeypatch):
    """The planner's prices, set so that these small models get the layouts that large ones would."""
    monkeypatch.setattr(batching, "PASS_COST", 0)
    for name in ("ENTRY_COST", "KEPT_ENTRY_COST"):
        monkeypatch.setattr(batching, name, {"tables": 1e9, "lists": 0, "both": 3}[request.param])
    return request.param


@pytest.fixture(params=list(itertools.product(MODELS, range(6))), ids=str)
def case(request, monkeypatch, layouts):
    """A model and rows with missing cells, in which some columns are always or never observed."""
    kind, seed = request.param
    model = MODELS[kind](seed)
    full = (random_markov(seed) if kind == "extreme" else model).sample(12, rng=seed)
    data = blank_out(full, 0.5, seed)
    data[list(full)[: seed % 4]] = full[list(full)[: seed % 4]]
    if seed % 2:
        data = data.drop(columns=list(full)[-2])
        monkeypatch.setattr(batching, "CHUNK_BYTES", 1)
        monkeypatch.setattr(batching, "MOST_CHUNK_BYTES", 10_000)
    if seed in (2, 3):  # rows are grouped by what they observe, as they are for large cliques
        monkeypatch.setattr(planning, "LARGE_CLIQUE", 1)
        monkeypatch.setattr(planning, "FACTOR_COST", 3)
    joint = log_joint(model)
    return model, data, [given(joint, model.states, row) for row in data.to_dict("records")], joint


def test_likelihoods_and_partition_functions_equal_enumeration(case):
    model, data, tables, joint = case
    expected = np.array([logsumexp(table) for table in tables])
    assert_allclose(model.log_partition(data), expected, atol=1e-9)
    assert_allclose(model.log_partition(data, inference=pgm.Enumeration()), expected, atol=1e-9)
    assert_allclose(model.log_likelihood(data), expected - logsumexp(joint), atol=1e-9)


def test_marginals_and_queries_equal_enumeration(case):
    model, data, tables, _ = case
    for v, result in model.marginals(data).items():
        assert_allclose(result, [marginal(table, model.states, [v]) for table in tables], atol=1e-10)
    for query in (["X4", "X0"], ["X1", "X5", "X2"]):
        expected = [marginal(table, model.states, query) for table in tables]
        assert_allclose(model.query(query, data), expected, atol=1e-10)
        assert_allclose(model.query(query, data.iloc[0].to_dict()), expected[0], atol=1e-10)


def test_most_probable_has_the_highest_weight(case):
    model, data, tables, _ = case
    for row, table in zip(model.most_probable(data).to_dict("records"), tables):
        assert given(table, model.states, row).max() == pytest.approx(table.max())


@pytest.mark.parametrize("inference", [pgm.Exact(), pgm.Enumeration()])
def test_expected_counts_equal_enumeration(case, inference):
    model, data, tables, _ = case
    rows = encode_evidence(data, model.states).distinct()
    counts = inference.compile(model.graph).expected_counts(model.log_potentials, rows).counts
    posteriors = sum(np.exp(table - logsumexp(table)) for table in tables)
    expected = [np.einsum(posteriors, range(6), list(scope)) for scope in model.graph.scopes]
    for conjunction in model.graph.conjunctions:
        expected.append(posteriors[tuple(dict(conjunction).get(v, slice(None)) for v in range(6))].sum())
    assert_allclose(counts, model.graph.flatten(expected), atol=1e-9)


def test_potentials_that_differ_by_row_equal_one_row_at_a_time(case):
    model, data, _, _ = case
    rows, engine = encode_evidence(data, model.states), pgm.Exact().compile(model.graph)
    potentials = model.log_potentials[:, None] + np.random.default_rng(0).normal(size=(model.graph.size, len(rows)))
    counts, log_z = engine.expected_counts(potentials, rows)
    for m in (0, len(rows) - 1):
        one = pgm.Enumeration().compile(model.graph).expected_counts(potentials[:, m], rows.take([m]))
        assert_allclose(counts[:, m], one.counts, atol=1e-9)
        assert log_z[m] == pytest.approx(one.log_partition[0])


@pytest.mark.parametrize("kind", ["bayes", "zeros", "markov"])
@pytest.mark.parametrize("observed", [0, 1])
def test_samples_follow_the_posterior(kind, observed):
    model = MODELS[kind](0)
    evidence = model.sample(1, rng=0).iloc[0, :observed].to_dict()
    sample = model.sample(40_000, rng=1, evidence=evidence)
    expected = 40_000 * marginal(given(log_joint(model), model.states, evidence), model.states, model.variables)
    counts = encode_evidence(sample, model.states).counts(tuple(range(6)))
    assert not counts[expected == 0].any()
    common = expected > 5
    pooled = [np.append(table[common], table[~common].sum() + 1) for table in (counts, expected)]
    assert chisquare(*pooled).pvalue > 1e-4
    assert sample.equals(model.sample(40_000, rng=1, evidence=evidence))


@pytest.mark.parametrize("kind", ["bayes", "zeros", "markov"])
def test_samples_follow_each_rows_own_posterior(kind, layouts):
    model, n = MODELS[kind](1), 20_000
    data = blank_out(model.sample(5, rng=0), 0.5, 0)
    sample = model.sample(n, rng=1, evidence=data)
    for m, row in enumerate(data.to_dict("records")):
        P = marginal(given(log_joint(model), model.states, row), model.states, model.variables)
        counts = encode_evidence(sample[m * n : (m + 1) * n], model.states).counts(tuple(range(6)))
        assert not counts[P == 0].any()
        assert (np.abs(counts - n * P) <= 5 * np.sqrt(n * P) + 2).all()


def test_the_diamond():
    agree, differ = [[100, 1], [1, 100]], [[1, 100], [100, 1]]
    tables = {"AB": [[30, 5], [1, 10]], "BC": agree, "CD": differ, "DA": agree}
    factors = [pgm.Factor(scope, table) for scope, table in tables.items()]
    model = pgm.MarkovNetwork.from_factors(dict.fromkeys("ABCD", (0, 1)), factors)
    assert np.exp(model.log_partition()) == pytest.approx(7_201_840)
    assert_allclose(model.query(["A", "B"]), [[0.1250, 0.6945], [0.1389, 0.0417]], atol=5e-5)
    assert eliminate(factors, "ABCD").values == 7_201_840
    assert model.treewidth == 2
    assert model.separated("A", "C", ["B", "D"]) and not model.separated("A", "C", ["B"])


@pytest.mark.parametrize("seed", range(5))
def test_variable_elimination_equals_enumeration(seed):
    model, keep = random_bayes(seed), ["X3", "X1"]
    table = eliminate(model.factors(), elimination_order(model.factors(), keep)).transpose(keep)
    assert_allclose(table.values, marginal(log_joint(model), model.states, keep))


@pytest.mark.parametrize("blanks", [False, True])
def test_two_thousand_unlikely_children_do_not_underflow(blanks, layouts):
    children = [f"C{i}" for i in range(2000)]
    cpts = {"P": [0.5, 0.5]} | {c: [[0.99, 0.01]] * 2 for c in children}
    model = pgm.BayesianNetwork(dict.fromkeys(cpts, (0, 1)), {c: ["P"] for c in children}, cpts)
    data = pd.DataFrame([[1] * 2000, [np.nan if blanks else 0] * 2000], columns=children)
    assert_allclose(model.marginals(data)["P"], 0.5)
    assert model.log_likelihood(data)[0] == pytest.approx(2000 * np.log(0.01))


def test_an_underflow_that_later_factors_reverse_is_not_lost():
    features = [pgm.markov.Indicator({"A": a, v: 0}) for a, v in [(0, "B"), (1, "C")]]
    model = pgm.MarkovNetwork({"A": (0, 1), "B": (0,), "C": (0,)}, features, [800, 801])
    assert_allclose(model.query(["A"]), [1 / (1 + np.e), np.e / (1 + np.e)])


def test_a_partition_function_beyond_the_largest_float():
    chain = [pgm.markov.Table([i, i + 1], np.eye(2)) for i in range(1999)]
    model = pgm.MarkovNetwork(dict.fromkeys(range(2000), (0, 1)), [pgm.markov.Tied(chain)], [0.1])
    assert model.log_partition() == pytest.approx(np.log(2) + 1999 * np.log(1 + np.exp(0.1)))


def test_the_weight_of_a_row_beyond_the_largest_float(layouts):
    engine = pgm.Exact().compile(FactorGraph((20,) * 500, tuple(itertools.pairwise(range(500)))))
    rows = Rows.of(engine.graph.cards, np.tile([[0, -1], [-1, 0]], (250, 1)))
    assert_allclose(engine.log_partition(np.zeros(engine.graph.size), rows), 250 * np.log(20))


def test_impossible_evidence_names_its_row():
    model = pgm.BayesianNetwork({"A": (0, 1), "B": (0, 1)}, {"B": ["A"]}, {"A": [1, 0], "B": np.eye(2)})
    data = pd.DataFrame({"B": [0, 0, 1]}, index=["ann", "bo", "cy"])
    assert model.log_likelihood(data).tolist() == [0, 0, -np.inf]
    for query in (model.marginals, model.most_probable):
        with pytest.raises(pgm.ImpossibleEvidenceError, match="row 'cy'"):
            query(data)


def grid(n):
    pairs = [(n * i + j, n * i + j + 1) for i in range(n) for j in range(n - 1)]
    return FactorGraph((2,) * n * n, (*pairs, *((v, v + n) for v in range(n * n - n))))


def test_a_grid_gets_its_optimal_width():
    assert pgm.Exact().compile(grid(14)).tree().width == 14


def test_a_wide_grid_is_refused_with_its_width_its_memory_and_the_alternatives():
    with pytest.raises(pgm.TooWideError, match=r"width 40 .* GB .*BeliefPropagation"):
        pgm.markov.ising(pgm.markov.grid(40, 40)).marginals()


def test_rows_with_few_blanks_are_answered_in_a_model_that_is_too_wide():
    model = pgm.markov.ising(list(itertools.combinations(range(40), 2)), coupling=0.05)
    data = pd.DataFrame(np.random.default_rng(0).integers(2, size=(40, 40)))
    data = data.mask(np.eye(40, dtype=bool) | np.eye(40, k=3, dtype=bool))
    assert_allclose(model.log_partition(data), model.log_partition(data, inference=pgm.Enumeration()))
    with pytest.raises(pgm.TooWideError, match="width 39"):
        model.marginals(data.reindex(range(41)))


@pytest.mark.parametrize("longest", [0, 300, 2**17])
def test_a_model_that_is_too_wide_lists_the_rows_that_it_can(monkeypatch, longest):
    monkeypatch.setattr(batching, "LONGEST_LIST", longest)
    rng, pairs = np.random.default_rng(0), tuple(itertools.combinations(range(36), 2))
    graph = FactorGraph((2,) * 36, pairs)
    rows = Rows.of(graph.cards, np.where(rng.random((36, 60)) < 0.15, -1, rng.integers(2, size=(36, 60))))
    kinds = {type(batch.layout()) for batch in planning.Planner(graph, 1e9).batches(rows)}
    assert (Sparse in kinds, Dense in kinds) == {0: (False, True), 300: (True, True), 2**17: (True, False)}[longest]
    log_potentials = rng.normal(size=graph.size)
    ours, listed = (e.compile(graph).expected_counts(log_potentials, rows) for e in (pgm.Exact(), pgm.Enumeration()))
    assert_allclose(ours.counts, listed.counts, atol=1e-9)
    assert_allclose(ours.log_partition, listed.log_partition)


@pytest.mark.parametrize("room", [0, 20_000, 2**27])
def test_a_kept_plan_gives_the_same_counts(monkeypatch, layouts, room):
    for name, value in {"LARGE_CLIQUE": 1, "FACTOR_COST": 3, "KEPT_BYTES": room}.items():
        monkeypatch.setattr(planning, name, value)
    monkeypatch.setattr(batching, "MOST_CHUNK_BYTES", 10_000)
    model = random_bayes(0)
    tables = [encode_evidence(blank_out(model.sample(50, rng=s), 0.3, s), model.states) for s in range(3)]
    engine, listed = pgm.Exact().compile(model.graph).for_learning(), pgm.Enumeration().compile(model.graph)
    chosen = [batch.layout() for batch in planning.Planner(model.graph, 1e9).batches(tables[0])]
    kinds = {"tables": {Dense}, "lists": {Sparse}, "both": {Dense, Sparse}}
    assert set(map(type, chosen)) == kinds[layouts] and len(chosen) > 3
    assert layouts != "tables" or len({layout.tree for layout in chosen}) > 3
    for power, table in enumerate([0, 0, 1, 0, 2, 1, 0], 1):
        assert_allclose(
            *(e.expected_counts(power * model.log_potentials, tables[table]).counts for e in (engine, listed))
        )


@pytest.mark.parametrize("seed", range(10))
def test_a_list_holds_each_completion_of_each_row_once(seed):
    model = random_markov(seed)
    rows = encode_evidence(blank_out(model.sample(8, rng=seed), 0.5, seed), model.states)
    tree = pgm.Exact().compile(model.graph).tree()
    entries, total = Sparse(tree, rows).entries, np.zeros(len(rows))
    for i, clique in enumerate(tree.cliques):
        expected = []
        for m, codes in enumerate(rows.codes.T.tolist()):
            choices = [range(rows.cards[v]) if codes[v] < 0 else [codes[v]] for v in clique.variables]
            expected += [(m, *states) for states in itertools.product(*choices)]
        assert sorted(zip(entries[i].row, *entries[i].states)) == expected
        total += np.bincount(entries[i].row)
    assert (list_sizes(tree, rows)[0] == total).all()


def with_peak(function, *args):
    """The result, and the most bytes that it held at once."""
    tracemalloc.start()
    try:
        return function(*args), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_many_draws_need_little_more_memory_than_they_fill(layouts):
    rng, n = np.random.default_rng(0), 200
    graph = FactorGraph((2,) * n, tuple(itertools.pairwise(range(n))))
    rows = Rows.of(graph.cards, rng.choice(np.int8([-1, 1]), (n, 4)))
    copying = np.tile([0, -np.inf, -np.inf, 0], n - 1)
    draws, peak = with_peak(pgm.Exact().compile(graph).sample, copying, rows, 5000, rng)
    assert (draws == 1).all() and peak < 4 * draws.nbytes


@pytest.mark.parametrize("learning", [False, True])
def test_lists_keep_near_the_memory_limit_when_a_clique_has_many_factors(learning):
    rng, limit = np.random.default_rng(0), 2e6
    graph = FactorGraph((2,) * 12, tuple(itertools.combinations(range(12), 3)))
    rows = Rows.of(graph.cards, np.where(rng.random((12, 300)) < 0.4, -1, rng.integers(2, size=(12, 300))))
    assert Sparse in {type(batch.layout()) for batch in planning.Planner(graph, limit).batches(rows)}
    engine, log_potentials = pgm.Exact(limit).compile(graph), rng.normal(size=graph.size)
    (counts, _), peak = with_peak((engine.for_learning() if learning else engine).expected_counts, log_potentials, rows)
    assert peak < 3 * limit  # this batch, the last one, and those that are kept
    assert_allclose(counts, pgm.Enumeration().compile(graph).expected_counts(log_potentials, rows).counts, atol=1e-9)


def test_lists_of_variables_with_many_states(layouts):
    rng, cards = np.random.default_rng(0), {"A": 127, "B": 300, "C": 2}
    cpts = {"A": rng.dirichlet(np.ones(127)), "B": rng.dirichlet(np.ones(300), 127)}
    cpts["C"] = rng.dirichlet(np.ones(2), (127, 300))
    model = pgm.BayesianNetwork({v: range(n) for v, n in cards.items()}, {"B": ["A"], "C": ["A", "B"]}, cpts)
    rows = encode_evidence(blank_out(model.sample(40, rng=0), 0.3, 0), model.states)
    exact, listed = (e.compile(model.graph) for e in (pgm.Exact(), pgm.Enumeration()))
    assert_allclose(*(e.expected_counts(model.log_potentials, rows).counts for e in (exact, listed)), atol=1e-12)


def test_a_table_of_no_rows_gets_no_answers():
    model = random_bayes(0)
    assert model.log_likelihood(model.sample(0)).shape == (0,)
    assert model.marginals(model.sample(0))["X0"].shape == (0, len(model.states["X0"]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["CSP_12", "DBN_11", "Grids_12", "Pedigree_11", "Promedus_24", "Promedus_26", "Segmentation_11"]
)
def test_marginals_equal_the_uai_competitions_answers(public_data, name):
    path = public_data / "uai" / f"{name}.uai"
    marginals = pgm.read_model(path).marginals(pgm.read_evidence(f"{path}.evid"))
    ours = np.concatenate([[len(marginals)], *([len(p), *p] for p in marginals.values())])
    published = np.array(path.with_suffix(".uai.MAR").read_text().split()[1:], float)
    assert_allclose(ours, published, rtol=5e-6, atol=5e-7)  # six figures were printed
