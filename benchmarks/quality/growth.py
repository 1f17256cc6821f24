"""No peer here: each learner and query at ten times its usual rows, other shapes of input, and EM's memory."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import pgmcourse as pgm
from pgmcourse import bayes, crf, markov

from ..harness import Result, duration, measured, timed
from ..peers import blank_out, network

Call = Callable[[pd.DataFrame], object]
MOST_GROWTH = 13  # ten times the work, and some allowance for leaving the processor's cache

MILLION_ROWS = """
import warnings, numpy as np, pgmcourse as pgm
alarm, rng = pgm.datasets.network("alarm"), np.random.default_rng(0)
data = alarm.sample(1_000_000, rng)
for column in data:
    data[column] = data[column].mask(rng.random(len(data)) < 0.2)
warnings.simplefilter("ignore")
pgm.bayes.fit_em(alarm, data, max_iter=1)
"""


def tenfold(work: str, call: Call, data: pd.DataFrame) -> Result:
    rows = len(data) // 10
    with warnings.catch_warnings(action="ignore", category=pgm.ConvergenceWarning):
        usual, large = (timed(partial(call, part), repeats=3, budget=0.5)[0] for part in (data[:rows], data))
    times, growth = f"{duration(usual)}, then {duration(large)}", large / usual
    return Result(f"{work}, {rows:,} rows", "", times, f"{growth:.1f}×", "about 10× at most", growth <= MOST_GROWTH, "")


def directed() -> Iterator[Result]:
    alarm = network("alarm")
    full = alarm.sample(200_000, rng=0)
    gaps, em = blank_out(full[:50_000], 0.2), partial(bayes.fit_em, max_iter=3)
    yield tenfold("`bayes.fit_mle`, alarm, string columns", partial(bayes.fit_mle, alarm), full.astype(str))
    yield tenfold("`bayes.fit_bayesian`, alarm", partial(bayes.fit_bayesian, alarm), full)
    yield tenfold("`bayes.fit_em`, alarm, 3 steps", partial(em, alarm), gaps)
    yield tenfold("`bayes.fit_gradient`, alarm, 3 steps", partial(bayes.fit_gradient, alarm, max_iter=3), gaps)
    for name in ("pigs", "water", "andes"):
        model = network(name)
        step = partial(bayes.fit_em, model, max_iter=1)
        yield tenfold(f"`bayes.fit_em`, {name}, 1 step", step, blank_out(model.sample(1000, rng=0), 0.2))
    for query in ("log_likelihood", "marginals", "most_probable"):
        yield tenfold(f"`{query}`, alarm", getattr(alarm, query), gaps)
    rng = np.random.default_rng(0)
    for work, states, shape in [("100 states", 100, (50_000, 5)), ("1,000 columns", 3, (3000, 1000))]:
        chain, table = [(v, v + 1) for v in range(shape[1] - 1)], pd.DataFrame(rng.integers(states, size=shape))
        yield tenfold(
            f"`bayes.fit_em`, a chain of {work}, 3 steps", partial(em, chain), blank_out(table.astype("category"), 0.1)
        )
    for learner in (bayes.chow_liu, bayes.hill_climb, bayes.pc):
        yield tenfold(f"`bayes.{learner.__name__}`, alarm", learner, full[:50_000])
    yield tenfold("`bayes.learn_structure`, alarm", partial(bayes.learn_structure, rng=0), full[:50_000])
    child = blank_out(network("child").sample(5000, rng=0), 0.1)
    yield tenfold("`bayes.structural_em`, child", partial(bayes.structural_em, rng=0), child)


def undirected() -> Iterator[Result]:
    truth, prior = markov.ising(markov.grid(3, 4), 0.4, 0.1), pgm.GaussianPrior(1)
    full = truth.sample(50_000, rng=0)
    learners: dict[str, Call] = {
        name: partial(getattr(markov, name), truth, prior=prior)
        for name in ("fit_mle", "fit_maxent", "fit_camel", "fit_pseudolikelihood")
    }
    learners["fit_contrastive"] = partial(markov.fit_contrastive, truth, prior=prior, rng=0)
    learners |= {"constraint_search": markov.constraint_search, "greedy_search": markov.greedy_search}
    learners["learn_structure"] = partial(markov.learn_structure, rng=0)
    for name, learner in learners.items():
        yield tenfold(f"`markov.{name}`, 3×4 grid", learner, full)
    for learn in (markov.fit_em, markov.fit_gradient):
        yield tenfold(f"`markov.{learn.__name__}`, 3×4 grid", partial(learn, truth), blank_out(full[:10_000], 0.2))
    yield tenfold("`log_pseudolikelihood`, 3×4 grid", truth.log_pseudolikelihood, full)
    for method in (pgm.BeliefPropagation(), pgm.Gibbs(chains=20, sweeps=20, burn_in=20, rng=0)):
        query = partial(truth.marginals, inference=method)
        yield tenfold(f"`marginals` by `{type(method).__name__}`, 3×4 grid", query, blank_out(full[:1000], 0.5))
    inputs = full[:5000].astype(float) + np.random.default_rng(0).normal(size=(5000, 12))
    for train in (crf.fit_graph, partial(crf.fit_graph_margin, rng=0)):
        name = getattr(train, "func", train).__name__
        yield tenfold(f"`crf.{name}`, 3×4 grid", lambda y, f=train: f(truth.edges, inputs[: len(y)], y), full[:5000])


def run() -> Iterator[Result]:
    gigabytes = measured(sys.executable, "-c", MILLION_ROWS)[1] / 1000
    work = "Peak memory of EM, alarm, a million rows, 20% of cells missing"
    yield Result(work, "", f"{gigabytes:.2f} GB", "", "under 1 GB", gigabytes < 1, "")
    yield from directed()
    yield from undirected()
