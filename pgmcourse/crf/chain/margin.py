"""Learning a chain by the largest margin."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.coding.sequences import Labels
from ...core.fit import Fit
from ...core.priors import Prior
from ...core.types import Rng, State
from ..objectives import DEFAULT_PRIOR, blocks, maximise_margin
from .corpus import prepare
from .model import ChainCRF
from .sequences import Sequences

BLOCK = 1000  # about how many positions one step of max-margin training looks at


def fit_chain_margin(
    sequences: Sequences,
    labels: Labels,
    prior: Prior | None = DEFAULT_PRIOR,
    *,
    pairs: str = "auto",
    ends: bool = True,
    rate: float = 0.1,
    max_iter: int = 40_000,
    tol: float = 1e-2,
    weights: ArrayLike | None = None,
    states: Sequence[State] | None = None,
    rng: Rng = None,
) -> Fit[ChainCRF]:
    """Make each true labelling outscore every other by its number of wrong labels, as far as the prior allows.

    With Δ the number of wrong labels, it minimises

        Σ_m w_m max_ŷ (Δ(y_m, ŷ) + θ·f(x_m, ŷ) - θ·f(x_m, y_m)) + penalty(θ).

    Each step finds the rivals ŷ of a random block of the sequences by Viterbi, and moves along f(x, y) - f(x, ŷ),
    until doubling the steps changes the sum by under `tol` of itself. The other arguments are `fit_chain`'s.
    The model is tuned for `predict`: its probabilities are not calibrated.

    >>> sentences = [[["the"], ["run"]], [["dogs"], ["run"]]]
    >>> fit_chain_margin(sentences, [["DET", "NOUN"], ["NOUN", "VERB"]], rng=0).model.predict(sentences)
    [['DET', 'NOUN'], ['NOUN', 'VERB']]
    """
    data, rng = prepare(sequences, labels, pairs, weights, states, ends), np.random.default_rng(rng)
    parts = [data.examples(block) for block in blocks(len(data.lengths), len(data.y) // BLOCK, rng)]
    fit = maximise_margin(
        parts, data.sizes, data.counts, total=data.total, prior=prior, rate=rate, max_iter=max_iter, tol=tol, rng=rng
    )
    return data.outsized.confirmed(fit).finish(data.model)
