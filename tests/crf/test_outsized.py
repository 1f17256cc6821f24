"""Raw measurements reach the optimum of tidy ones, or the fit says which input is in the way."""

import numpy as np
import pandas as pd
import pytest

import pgmcourse as pgm
from pgmcourse.crf import fit_chain, fit_chain_margin, fit_graph, fit_graph_margin


def measurements(seed, rows=300):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=rows)
    return pd.DataFrame(np.eye(3)[y] * 2 + rng.normal(size=(rows, 3)), columns=["a", "b", "c"]), y


def as_chains(x, y, learner=fit_chain, length=10, **arguments):
    rows, starts = x.assign(bias=1).to_dict("records"), range(0, len(y), length)
    return learner([rows[t : t + length] for t in starts], [y[t : t + length] for t in starts], **arguments)


def as_arrays(x, y, length=10, **arguments):
    return fit_chain(
        list(x.assign(bias=1).to_numpy().reshape(-1, length, 4)), y.reshape(-1, length).tolist(), **arguments
    )


def as_graph(x, y, learner=fit_graph, length=None, **arguments):
    return learner([("y",)], x, pd.DataFrame({"y": y}), **arguments)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("offset", [50, 2000, 30_000])
@pytest.mark.parametrize("learn", [as_chains, as_arrays, as_graph])
def test_a_free_intercept_absorbs_an_offset(learn, offset, seed):
    x, y = measurements(seed)
    fit = learn(x + offset, y, prior=None)
    assert fit.converged and fit.trace[-1] == pytest.approx(learn(x, y, prior=None).trace[-1], abs=0.05)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("outlier", [1e4, 1e5, 999_999])
@pytest.mark.parametrize("learn", [as_chains, as_arrays, as_graph])
def test_an_outlier_that_agrees_with_its_label_changes_nothing(learn, outlier, seed):
    x, y = measurements(seed)
    x.iloc[0, y[0]] = outlier
    fit = learn(x, y, length=1)
    assert fit.converged and fit.trace[-1] == pytest.approx(
        learn(x[1:].reset_index(drop=True), y[1:], length=1).trace[-1], abs=0.05
    )


@pytest.mark.parametrize("seed", range(8))
def test_l1_does_not_stall_on_a_ridge(seed):
    x, y = measurements(seed)
    free_intercept = pgm.LaplacePrior([1] * 9 + [np.inf] * 3 + [1] * 9)
    fits = [as_arrays(x + offset, y, prior=free_intercept, ends=False) for offset in (0, 60)]
    assert fits[1].converged and fits[1].trace[-1] == pytest.approx(fits[0].trace[-1], abs=0.05)


@pytest.mark.parametrize(
    "learn, arguments, outlier",
    [
        (as_chains, {}, 1e9),
        (as_graph, {}, 1e9),
        (as_graph, {"inference": pgm.BeliefPropagation()}, 1e6),
        (as_chains, {"learner": fit_chain_margin, "max_iter": 1000, "rng": 0}, 1e6),
        (as_graph, {"learner": fit_graph_margin, "max_iter": 1000, "rng": 0}, 1e6),
    ],
)
def test_past_its_limit_a_learner_names_the_input(learn, arguments, outlier):
    x, y = measurements(0)
    x.loc[5, "b"] = outlier
    with pytest.warns(pgm.ConvergenceWarning, match="input 'b' is [0-9,]+ times its usual variation"):
        assert not learn(x, y, **arguments).converged


@pytest.mark.parametrize(
    "column",
    [
        np.full(300, 1e9),
        np.resize([0.1 + 0.2, 0.3], 300) * 1e9,
        np.resize([0, 0, 0, 1e9], 300),
        np.arange(300) * 1e9,
        np.exp(-np.arange(300.0)),
        np.eye(300)[7] * 1e9,
    ],
    ids=["constant", "constant but for rounding", "flag", "large unit", "probability", "seen once"],
)
@pytest.mark.parametrize("learn", [as_chains, as_graph])
def test_size_alone_is_no_trouble(learn, column):
    x, y = measurements(0)
    assert learn(x.assign(d=column), y).converged
