"""One query on a Bayesian network takes a path of its own, which must agree with the listed joint."""

import numpy as np
import pytest

import pgmcourse as pgm
from pgmcourse.inference.exact import contraction


@pytest.mark.parametrize("most_cells", [0, 200])
@pytest.mark.parametrize("seed", range(20))
def test_one_query_equals_the_listed_joint(seed, most_cells, monkeypatch):
    monkeypatch.setattr(contraction, "MOST_CELLS", most_cells)
    monkeypatch.setattr(pgm.BayesianNetwork, "_marginals", None)  # the engine must not be what answers
    rng = np.random.default_rng(seed)
    cards, order = rng.integers(1, 4, 8).tolist(), rng.permutation(8).tolist()
    parents = {v: rng.permutation(order[:i])[: rng.integers(4)].tolist() for i, v in enumerate(order)}
    cpts = {v: rng.dirichlet(np.ones(cards[v]), [cards[u] for u in parents[v]]) for v in order}
    model = pgm.BayesianNetwork(dict(enumerate(map(range, cards))), parents, cpts)
    joint = np.einsum(*(part for v in order for part in (cpts[v], [*parents[v], v])), range(8))
    for _ in range(10):
        variables, asked = rng.permutation(8).tolist(), rng.integers(1, 4)
        scope, evidence = variables[:asked], {v: rng.integers(cards[v]) for v in variables[asked : rng.integers(9)]}
        masks = (part for v, state in evidence.items() for part in (np.eye(cards[v])[state], [v]))
        expected = np.einsum(joint, range(8), *masks, scope)
        np.testing.assert_allclose(model.query(scope, evidence), expected / expected.sum(), atol=1e-14)


def test_evidence_that_underflows_is_answered_and_evidence_that_is_impossible_is_not():
    signs = [f"s{i}" for i in range(40)]
    cpts = {"c": [0.5, 0.5], "far": [1, 0], **{s: [[1, 1e-20], [1, 1.1e-20]] for s in signs}}
    model = pgm.BayesianNetwork(dict.fromkeys(cpts, (0, 1)), {s: ["c"] for s in signs}, cpts)
    assert model.query("c", dict.fromkeys(signs, 1))[0] == pytest.approx(1 / (1 + 1.1**40))
    with pytest.raises(pgm.ImpossibleEvidenceError):
        model.query("c", {"far": 1})


@pytest.mark.parametrize("name", ["asia", "child", "alarm"])
def test_one_query_equals_the_clique_trees_answer_or_its_refusal(name):
    model, rng = pgm.datasets.network(name), np.random.default_rng(0)
    for _ in range(100):
        first, second, *seen = rng.permutation(model.variables)[: rng.integers(2, 12)].tolist()
        evidence = {v: str(rng.choice(model.states[v])) for v in seen}
        if model.log_likelihood(evidence) == -np.inf:
            with pytest.raises(pgm.ImpossibleEvidenceError):
                model.query([first, second], evidence)
        else:
            expected = model.query([first, second], evidence, inference=pgm.Exact())
            np.testing.assert_allclose(model.query([first, second], evidence), expected, atol=1e-13)


def test_a_hundred_children_and_fifty_constant_parents():
    children = [f"c{i}" for i in range(100)]
    cpts = {"p": [0.5, 0.5], **{c: [[0.5, 0.5], [0.49, 0.51]] for c in children}}
    model = pgm.BayesianNetwork(dict.fromkeys(cpts, (0, 1)), {c: ["p"] for c in children}, cpts)
    assert model.query("p", dict.fromkeys(children, 1))[0] == pytest.approx(1 / (1 + 1.02**100))
    cpts = {v: [1.0] for v in range(50)} | {"x": np.reshape([0.3, 0.7], [1] * 50 + [2])}
    model = pgm.BayesianNetwork(dict.fromkeys(range(50), (0,)) | {"x": (0, 1)}, {"x": range(50)}, cpts)
    np.testing.assert_allclose(model.query("x"), [0.3, 0.7])
