import copy
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pgmcourse as pgm
from pgmcourse.core.coding.tables import encode, encode_evidence
from pgmcourse.core.rows import Rows
from tests.oracle import random_bayes, random_markov


@pytest.mark.parametrize(
    ("column", "states", "codes"),
    [
        ([1.0, np.nan, 0.0], (0, 1), [1, -1, 0]),
        ([1.0, np.nan, 0.0], ("0", "1"), [1, -1, 0]),
        (["1.0", "0"], (0, 1), [1, 0]),
        (pd.array([1, None], dtype="Int64"), ("0", "1"), [1, -1]),
        ([True, False], ("TRUE", "FALSE"), [0, 1]),
        ([True, None, False], ("FALSE", "TRUE"), [1, -1, 0]),
        (["Yes", " no", "yes"], ("no", "yes"), [1, 0, 1]),
        (["Aa", "AA", "aa"], ("AA", "Aa", "aa"), [1, 0, 2]),
        (["a", "?", "", "NA"], ("a", "b"), [0, -1, -1, -1]),
        (["NA", "EU", None], ("EU", "NA"), [1, 0, -1]),
        (pd.Categorical(["b"], categories=["z", "b"]), ("a", "b"), [1]),
    ],
)
def test_values_find_their_declared_states(column, states, codes):
    assert encode_evidence(pd.DataFrame({"X": column}), {"X": states}).codes[0].tolist() == codes


@pytest.mark.parametrize(
    ("column", "states"),
    [
        ([10, 2, np.nan], (2, 10)),
        (["b", "?", "a"], ("a", "b")),
        ([True, False], (False, True)),
        (pd.Categorical(["low"], categories=["low", "high"]), ("low", "high")),
        (range(300), tuple(range(300))),
    ],
)
def test_undeclared_states(column, states):
    found, rows = encode(pd.DataFrame({"X": column}))
    assert found["X"] == states and [*map(type, found["X"])] == [*map(type, states)]
    assert rows.codes.max() < len(states)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"rain": ["Yes", "yes"]}, {}, "both 'Yes' and 'yes'"),
        ({"rain": ["1", ".", "2"]}, {}, "'.' among numbers"),
        ({"rain": [1, "1"]}, {}, "both 1 and '1'"),
        ({"rain": np.linspace(0, 1, 300)}, {}, "discretised"),
        ({"rain": [f"0,{i}" for i in range(300)]}, {}, "discretised"),
        ({"rain": ["fog"]}, {"states": {"rain": ("no", "yes")}}, r"'rain' has the value 'fog'.*\('no', 'yes'\)"),
        ({"rain": ["EU", None]}, {"states": {"rain": ("EU", "NA")}}, "has a state 'NA'"),
        ({"rain": ["Mild", None]}, {"states": {"rain": ("Mild", "None")}}, "has a state 'None'"),
        ({"rain": [0]}, {"states": {"Rain": (0, 1)}}, "did you mean 'rain'"),
        ({"rain": [0]}, {"states": {"rain": "ab"}}, "list or tuple"),
        ({"rian": [0]}, {}, "no column 'rain'; did you mean 'rian'"),
        ({"rain": []}, {}, "empty"),
        ({"rain": [None]}, {}, "no value in any row"),
        ({"rain": [0, None]}, {}, "row 1.*fit_em"),
        ({"rain": [0, 1]}, {"weights": [1]}, "each of the 2 rows"),
        ({"rain": [0, 1]}, {"weights": [1, -1]}, "not negative"),
        ({"rain": [0, 1]}, {"weights": pd.Series([1, 2], index=[1, 0])}, "index differs"),
    ],
)
def test_bad_tables(data, options, message):
    with pytest.raises(ValueError, match=message):
        pgm.bayes.fit_mle([("rain",)], pd.DataFrame(data), **options)


def test_evidence_may_lack_variables_and_have_spare_columns_but_not_misspell_one():
    states = {"smoker": (0, 1), "node_10": (0, 1), "cancer": (0, 1)}
    spare = pd.DataFrame({"cancer": [1], "id": [7], "node_11": [0]})
    assert encode_evidence(spare, states).codes[:, 0].tolist() == [-1, -1, 1]
    for evidence in (spare.assign(Smoker=1), spare.assign(smokr=1), spare[["id"]], {"id": 7}):
        with pytest.raises(ValueError, match="smoker"):
            encode_evidence(evidence, states)


@pytest.mark.parametrize("variables", [3, 200])
def test_distinct_rows_equal_numpys(variables):
    rng = np.random.default_rng(0)
    codes = rng.integers(-1, 3, (variables, 40), dtype=np.int8)[:, rng.integers(40, size=500)]
    codes[0] = rng.integers(-1, 3, 500)
    rows, inverse = Rows.of([3] * variables, codes).distinct_with_inverse()
    assert len(rows) == np.unique(codes, axis=1).shape[1]
    assert (rows.codes[:, inverse] == codes).all() and (rows.weights == np.bincount(inverse)).all()


@pytest.mark.parametrize("card", [2, 11, 127, 128, 129, 182, 256])
def test_counts_do_not_overflow_their_small_integers(card):
    data = pd.DataFrame({"A": np.arange(card), "B": np.arange(card)})
    model = pgm.bayes.fit_mle([("A", "B")], data).model
    assert_allclose(model.cpt("B"), np.eye(card))
    sample = model.sample(2000, rng=0)
    assert (sample["A"] == sample["B"]).all()
    assert_allclose(model.query(["A"], data[["B"]].mask(data[["B"]] == 0))[1:], np.eye(card)[1:])


@pytest.mark.parametrize("model", [random_bayes(0), random_markov(0)], ids=repr)
def test_models_cannot_be_changed_but_can_be_copied(model):
    with pytest.raises(AttributeError):
        model.theta = 0
    with pytest.raises(TypeError):
        model.states["X0"] = (1,)
    with pytest.raises(ValueError, match="read-only"):
        model.theta[0] = 0
    model.marginals()
    assert pickle.loads(pickle.dumps(model)) == model == copy.deepcopy(model)


def test_importing_and_fitting_load_no_heavy_library_and_ignore_the_hash_seed():
    program = """
import sys, pgmcourse as pgm
votes = pgm.datasets.votes()[:60]
edges = {("H", v) for v in votes.columns[:5]}
print(pgm.bayes.fit_em(edges, votes, hidden={"H": 2}, rng=0).model.theta.tolist())
print(pgm.markov.fit_gradient(edges, votes, hidden={"H": 2}, rng=0, prior=pgm.GaussianPrior()).model.theta.tolist())
assert not {"matplotlib", "nbgrader", "networkx"} & set(sys.modules)
"""
    environments = [os.environ | {"PYTHONHASHSEED": seed} for seed in "12"]
    assert len({subprocess.check_output([sys.executable, "-c", program], env=env) for env in environments}) == 1


@pytest.mark.parametrize("n", [5, 300, 40_000])
@pytest.mark.parametrize("kind", ["plain", "weighted", "missing"])
def test_tables_counted_together_equal_those_counted_row_by_row(n, kind):
    rng, cards = np.random.default_rng(n), (2, 3, 1, 4, 2, 100)
    codes = rng.integers(-(kind == "missing"), np.array(cards)[:, None], (len(cards), n), np.int8)
    rows = Rows(cards, codes, rng.lognormal(0, 20, n) if kind == "weighted" else np.ones(n))
    scopes = [tuple(rng.permutation(6)[: rng.integers(4)].tolist()) for _ in range(30)] + [(2,)] * 70
    for scope, found in zip(scopes, rows.counts_of_each(scopes), strict=True):
        expected, seen = np.zeros([1, *(cards[v] for v in scope)]), (codes[list(scope)] >= 0).all(axis=0)
        np.add.at(expected, (np.zeros(seen.sum(), int), *codes[list(scope)][:, seen]), rows.weights[seen])
        assert_allclose(found, expected.ravel(), rtol=1e-12)
