"""Learning a CRF on any graph by the largest margin."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.coding.structure import Structure
from ...core.coding.tables import require_complete
from ...core.fit import Fit
from ...core.priors import Prior
from ...core.types import Rng, States
from ...inference import Inference, engine_for
from ..objectives import DEFAULT_PRIOR, blocks, maximise_margin
from .examples import GraphExamples, prepare
from .features import Inputs
from .model import GraphCRF

BLOCK = 200  # about how many rows one step of max-margin training looks at


def fit_graph_margin(
    structure: Structure,
    inputs: Inputs,
    labels: pd.DataFrame,
    prior: Prior | None = DEFAULT_PRIOR,
    *,
    inference: Inference | None = None,
    rate: float = 0.1,
    max_iter: int = 40_000,
    tol: float = 1e-2,
    weights: ArrayLike | None = None,
    states: States | None = None,
    rng: Rng = None,
) -> Fit[GraphCRF]:
    """Make each row's labels outscore every other assignment by its number of wrong labels, as the prior allows.

    It needs no partition function, only a most probable assignment for each row, which `inference` supplies.
    The other arguments are `fit_graph`'s. The model is tuned for `predict`: its probabilities are not calibrated.

    >>> x = pd.DataFrame({"x": [-2.0, -1.0, 1.0, 2.0]})
    >>> y = pd.DataFrame({"A": [0, 0, 1, 1], "B": [1, 1, 0, 0]})
    >>> fit_graph_margin([("A", "B")], x, y, rng=0).model.predict(x)["A"].tolist()
    [0, 0, 1, 1]
    """
    features, x, rows = prepare(structure, inputs, labels, weights, states)
    require_complete(rows, features.states, "crf.fit_graph")
    graph, rng = features.graph, np.random.default_rng(rng)
    with_loss = replace(graph, scopes=tuple((v,) for v in range(len(graph.cards))) + graph.scopes)
    engine = engine_for(with_loss, inference).for_learning(rng)
    parts = [GraphExamples(features, x[:, b], rows.take(b), engine) for b in blocks(len(rows), len(rows) // BLOCK, rng)]
    counts = features.squares(rows.weights, np.ones_like(x))
    sizes = np.sqrt(features.squares(rows.weights, x) / counts)
    fit = maximise_margin(
        parts, sizes, counts, total=rows.total, prior=prior, rate=rate, max_iter=max_iter, tol=tol, rng=rng
    )
    return features.outsized(x).confirmed(fit).finish(lambda theta: GraphCRF(features.states, features.features, theta))
