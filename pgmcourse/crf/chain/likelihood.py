"""Learning a chain by conditional likelihood."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.coding.sequences import Labels
from ...core.fit import Fit, likelihood_name
from ...core.priors import Prior
from ...core.types import State
from ...optimise import Options, maximise
from ..objectives import DEFAULT_PRIOR, conditional_likelihood
from .corpus import prepare
from .curvature import curvature
from .model import ChainCRF
from .sequences import Sequences


def fit_chain(
    sequences: Sequences,
    labels: Labels,
    prior: Prior | None = DEFAULT_PRIOR,
    *,
    pairs: str = "auto",
    ends: bool = True,
    max_iter: int = 2000,
    tol: float = 1e-6,
    weights: ArrayLike | None = None,
    states: Sequence[State] | None = None,
) -> Fit[ChainCRF]:
    """Maximise ℓ(θ) - penalty(θ) by L-BFGS, until steps gain under `tol` a position.

    ℓ = Σ_m w_m (θ·f(x_m, y_m) - ln Z(x_m)). With p_t from forward-backward, each sequence adds w_m times

        ∂ℓ/∂W[d, k] = Σ_t x_td (1[y_t = k] - p_t(k)),    ∂ℓ/∂A[j, k] = Σ_t (1[y_{t-1} = j, y_t = k] - p_t(j, k)).

    A sequence is an array (positions, features), dense or sparse; a list that holds each position's feature
    names or {name: value}, as in python-crfsuite; or a DataFrame with a row for each position. A value is a number,
    text, or a vector. No feature is added: for an intercept, supply a constant one.
    `labels` has a list for each sequence, `weights` a number for each, and `states` declares the possible labels.

    With `ends`, each label has a weight for starting a sequence and one for ending it. They belong to two more
    features, of value 3 at the first and the last position, so the prior sees a third of `model.start` and `model.end`.

    `pairs` says which (feature, label) and (label, label) pairs get a weight. "all" is the textbook model, and
    "seen" keeps those that occur in training, as CRFsuite does. "auto" is "all", except that a named or sparse
    feature found at under 50 positions keeps only the labels seen with it. A prior with one strength a weight
    lists the weights of W row by row, then those of the start and the end, and then those of A. Without a prior,
    the weights of a feature that never errs grow until the likelihood stops rising.

    >>> sentences = [[["the"], ["run"]], [["dogs"], ["run"]]]
    >>> model = fit_chain(sentences, [["DET", "NOUN"], ["NOUN", "VERB"]]).model
    >>> model.predict([[["the"], ["zebras"], ["run"]]])
    [['DET', 'NOUN', 'VERB']]
    """
    options = Options(max_iter=max_iter, gain=tol)
    data = prepare(sequences, labels, pairs, weights, states, ends)
    objective, start = conditional_likelihood(data.examples()), np.zeros(len(data.counts))
    (diagonal, block), options = curvature(data), data.outsized.patient(options, len(start))
    fit = maximise(objective, start, options, total=data.total, prior=prior, curvature=diagonal, block=block)
    return data.outsized.confirmed(fit, patient=True).finish(data.model, f"conditional {likelihood_name(prior)}")
