"""Scores of a Markov network's structure. None decomposes, so each begins with a fit of all the weights."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ...core.checks import chosen
from ...core.coding.search_input import without_unseen_states
from ...core.coding.structure import Structure, as_list, is_list, variables_and_edges
from ...core.coding.tables import require_complete
from ...core.priors import GaussianPrior, LaplacePrior, Prior, prior_for
from ...core.rows import Rows
from ...core.types import Array, States
from ...inference import TooWideError, engine_for
from ...optimise import Ascent, Objective, maximise, second_derivatives
from ..conditionals.blankets import BlanketConditionals
from ..features import Feature, FeatureSet
from ..fitting.problem import prepare
from ..likelihood import curvature
from ..parameters.gradient import incomplete_likelihood
from ..parameters.mle import likelihood
from ..parameters.pseudolikelihood import pseudolikelihood
from .dimension import rank
from .unseen import over_seen

DEFAULT_PRIORS = {
    "likelihood": None,
    "bic": None,
    "map": GaussianPrior(variance=1.0),
    "laplace": GaussianPrior(variance=1.0),
    "l1": LaplacePrior(scale=1.0),
}


@contextmanager
def advice_on_width() -> Iterator[None]:
    """An approximate ln Z would reward the edges that make it err, so the way out here is another objective."""
    try:
        yield
    except TooWideError as error:
        raise TooWideError(
            'The structure is too wide for its exact likelihood. Use objective="pseudolikelihood", or '
            "markov.learn_structure."
        ) from error


def structure_score(
    structure: Structure,
    data: pd.DataFrame,
    score: str = "bic",
    prior: Prior | None = None,
    *,
    objective: str = "likelihood",
    weights: ArrayLike | None = None,
    states: States | None = None,
) -> float:
    """Fit the structure's weights θ̂, under the prior if there is one, and score it.

    With a list, every column is a variable, so that scores on one table compare. A state that no row has is left out,
    unless `states=` names it.

        "likelihood"  ℓ(θ̂)
        "bic"         ℓ(θ̂) - (dim/2) ln M, where dim counts independent parameters
        "map"         ℓ(θ̂) + ln P(θ̂)
        "laplace"     ℓ(θ̂) + ln P(θ̂) + (k/2) ln 2π - ½ ln det A, where A = -∇²(ℓ + ln P) at θ̂, for k weights
        "l1"          ℓ(θ̂) - Σ |θ̂ᵢ|/β, over the features of two or more variables

    σ² and β are 1 unless a prior is given. ℓ sums out missing cells; with `objective="pseudolikelihood"` it is
    the log-pseudo-likelihood, which needs complete rows but no inference, and so suits graphs of any width.

    >>> data = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1]})
    >>> round(structure_score([("A", "B")], data, weights=[30, 20, 20, 30]), 2)
    -143.52
    """
    if is_list(structure) and isinstance(data, pd.DataFrame):
        items = as_list(structure)
        named, _ = variables_and_edges([item.variables if isinstance(item, Feature) else item for item in items])
        structure = [*items, *((column,) for column in data if str(column) not in set(map(str, named)))]
    features, rows = prepare(structure, data, weights, states)
    seen, rows = without_unseen_states(features.states, rows, keep=states or ())
    features = over_seen(features, seen)
    ascent, value = Scorer(seen, rows, score, prior, objective)(features, np.zeros(len(features)))
    ascent.finish(lambda theta: theta)  # which warns if it has not converged
    return value


class Scorer:
    """One score on one table. It counts its fits, and the evaluations of ℓ that they take."""

    def __init__(self, states: States, rows: Rows, score: str, prior: Prior | None, objective: str) -> None:
        self.states, self.score = states, chosen("score", score, *DEFAULT_PRIORS)
        self.prior = prior or DEFAULT_PRIORS[self.score]
        self.pseudo = chosen("objective", objective, "likelihood", "pseudolikelihood") == "pseudolikelihood"
        self.price = math.log(rows.total) / 2 if self.score == "bic" else 0.0
        """What the score charges outright for each independent parameter."""
        if self.pseudo:
            require_complete(rows, states, 'objective="likelihood", or markov.learn_structure')
        self.rows, self.fits, self.evaluations = rows.distinct(), 0, 0

    @advice_on_width()
    def __call__(self, features: FeatureSet, start: Array) -> tuple[Ascent, float]:
        """The fit from `start`, and its score."""
        total, prior, counts = self.rows.total, self.prior_on(features), features.graph.counts(self.rows)
        objective = self._objective(features, counts)
        fit = maximise(objective, start, total=total, prior=prior, curvature=curvature(features, counts, total))
        theta, self.fits = fit.model, self.fits + 1
        ell = fit.trace[-1] + prior.penalty(theta)
        match self.score:
            case "likelihood":
                score = ell
            case "bic":
                score = ell - self.price * rank(features)
            case "map":
                score = ell + log_prior(prior, theta)
            case "laplace":
                hessian = second_derivatives(lambda thetas: np.transpose([objective(t)[1] for t in thetas.T]), theta)
                a = np.diag(prior.l2) - hessian
                score = ell + log_prior(prior, theta) - np.linalg.slogdet(a / (2 * np.pi)).logabsdet / 2
            case _:
                score = ell - prior.penalty(theta)
        return fit, float(score)

    def prior_on(self, features: FeatureSet) -> Prior:
        prior = prior_for(self.prior, len(features))
        if self.score == "laplace" and (prior.l1.any() or not prior.l2.all()):
            raise ValueError("The Laplace approximation needs a smooth, proper prior: a GaussianPrior.")
        if self.score == "map" and not (prior.l1 + prior.l2).all():
            raise ValueError("The MAP score needs a proper prior on every weight.")
        if self.score == "l1" and not prior.l1.all():
            raise ValueError("The L1 score needs a LaplacePrior.")
        return on_interactions(prior, features) if self.score == "l1" else prior

    def _objective(self, features: FeatureSet, counts: Array) -> Objective:
        rows = self.rows
        if self.pseudo:
            objective = pseudolikelihood(features, BlanketConditionals(features.graph, rows))
        elif rows.complete:
            engine = engine_for(features.graph, None)
            objective = likelihood(features, features.sums(counts) / rows.total, rows.total, engine)
        else:
            objective = incomplete_likelihood(features, rows, engine_for(features.graph, None).for_learning())

        def counted(theta: Array) -> tuple[float, Array]:
            self.evaluations += 1
            return objective(theta)

        return counted


def log_prior(prior: Prior, theta: Array) -> float:
    """ln P(θ), with the normaliser that charges a model for each weight: ∫ exp(-a|θ| - bθ²/2) dθ."""
    smooth = prior.l2 > 0
    a, b = prior.l1[smooth], prior.l2[smooth]
    gaussian = np.sqrt(2 * np.pi / b) * scipy.special.erfcx(a / np.sqrt(2 * b))
    return -prior.penalty(theta) - np.log(gaussian).sum() - np.log(2 / prior.l1[~smooth]).sum()


def on_interactions(prior: Prior, features: FeatureSet) -> Prior:
    """The prior without L1 on single variables. To shrink their weights would only push the work onto edges."""
    return Prior(prior.l1 * [len(f.variables) > 1 for f in features.features], prior.l2)
