"""Learning a CRF on any graph by conditional likelihood: the engine runs once for each row, all rows in one batch."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.coding.structure import Structure
from ...core.fit import Fit, likelihood_name
from ...core.priors import Prior
from ...core.types import Rng, States
from ...inference import Inference, engine_for
from ...inference.approximate import ApproximateEngine
from ...inference.learning import name_of, require_normaliser
from ...optimise import Options, maximise
from ..objectives import DEFAULT_PRIOR, conditional_likelihood
from .examples import GraphExamples, prepare
from .features import Inputs
from .model import GraphCRF


def fit_graph(
    structure: Structure,
    inputs: Inputs,
    labels: pd.DataFrame,
    prior: Prior | None = DEFAULT_PRIOR,
    *,
    inference: Inference | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    weights: ArrayLike | None = None,
    states: States | None = None,
    rng: Rng = None,
) -> Fit[GraphCRF]:
    """Maximise Σ_m w_m ln P(y_m | x_m) - penalty(θ), with one inference for each row at each step.

    `structure` is a Markov network's, over the columns of `labels`, and its list may also hold `Scaled` features;
    a `GraphCRF` gives its own. If there is no `Scaled` feature, every state of every label gets a weight for every
    input, and one for a constant. Missing labels are summed out, at the price of concavity.

    >>> x = pd.DataFrame({"x": [-2.0, -1.0, 1.0, 2.0]})
    >>> y = pd.DataFrame({"A": [0, 0, 1, 1], "B": [1, 1, 0, 0]})
    >>> fit_graph([("A", "B")], x, y).model.predict(pd.DataFrame({"x": [3.0]}))
       A  B
    0  1  0
    """
    features, x, rows = prepare(structure, inputs, labels, weights, states)
    engine = engine_for(features.graph, inference).for_learning(rng)
    require_normaliser(engine)
    examples = GraphExamples(features, x, rows, engine)
    options, outsized = Options(max_iter=max_iter, tol=tol), features.outsized(x)
    exact = not isinstance(engine, ApproximateEngine)  # or else small gains are lost in its errors
    fit = maximise(
        conditional_likelihood(examples) if rows.complete else examples.incomplete_likelihood,
        np.zeros(len(features.features)),
        outsized.patient(options, len(features.features)) if exact else options,
        total=rows.total,
        prior=prior,
        engine=engine,
        curvature=features.squares(rows.weights, x) / 4,
    )
    fit, name = outsized.confirmed(fit, patient=exact), name_of(fit, engine, f"conditional {likelihood_name(prior)}")
    return fit.finish(lambda theta: GraphCRF(features.states, features.features, theta), name)
