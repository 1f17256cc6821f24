"""Features f_i(x, y) of a conditional model on any graph, and the map from their weights to each row's factors."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ...core.immutable import FrozenDict
from ...core.types import Array, States, Variable
from ...markov.features import Feature, FeatureSet, terms
from ..outsized import Outsized

Inputs: TypeAlias = pd.DataFrame | ArrayLike

CHUNK = 2**20


class Scaled:
    """Σ_c x_c · g_c(y): features of the labels, each multiplied by a real-valued input, with one weight for all.

    The keys name columns of the inputs. One entry is an ordinary feature; one for each pixel ties a whole grid.

    >>> from pgmcourse.markov import Indicator
    >>> Scaled({"left": Indicator({"A": 1}), "right": Indicator({"B": 1})})
    x[left]·(1[A=1]) + x[right]·(1[B=1])
    """

    def __init__(self, features: Mapping[Variable, Feature]) -> None:
        self.features = FrozenDict(features)
        if not self.features:
            raise ValueError("A scaled feature needs at least one input.")
        self.variables = tuple(dict.fromkeys(v for f in features.values() for g in terms(f) for v in g.variables))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scaled) and self.features == other.features

    def __hash__(self) -> int:
        return hash(frozenset(self.features))

    def __repr__(self) -> str:
        parts = [f"x[{column}]·({feature})" for column, feature in self.features.items()]
        return " + ".join(parts[:2]) + (" + …" if len(parts) > 2 else "")


class ConditionalFeatures:
    """A CRF without its weights. Given a row x of inputs, it is a Markov network with ln φ = B(θ) x.

    B is sparse, of shape (cells, inputs + 1), and linear in θ. Its last column serves features of y alone.
    """

    def __init__(self, states: States, features: Iterable[Feature | Scaled]) -> None:
        self.features = tuple(features)
        scaled = [f for f in self.features if isinstance(f, Scaled)]
        self.inputs = tuple(dict.fromkeys(column for f in scaled for column in f.features))
        position, width = {column: c for c, column in enumerate(self.inputs)}, len(self.inputs) + 1
        products: list[tuple[int, int, Feature]] = []  # weight, input, feature of the labels
        for i, f in enumerate(self.features):
            products += [(i, position[c], g) for c, g in f.features.items()] if isinstance(f, Scaled) else [(i, -1, f)]
        labels = FeatureSet(states, [g for _, _, g in products])
        self.states, self.graph, entries = labels.states, labels.graph, labels.matrix.tocoo()
        weight, column = np.array([p[:2] for p in products], np.int64).reshape(-1, 2)[entries.col].T
        pairs, pair = np.unique(entries.row.astype(np.int64) * width + column % width, return_inverse=True)
        self._cells, self._columns = np.divmod(pairs, width)
        self._matrix = scipy.sparse.csr_array((entries.data, (pair, weight)), (len(pairs), len(self.features)))
        self._shape = (self.graph.size, width)
        self._dense = self.graph.size * width <= 8 * len(pairs)

    def log_potentials(self, theta: Array, x: Array) -> Array:
        """(cells, rows), from x of shape (inputs + 1, rows)."""
        B = scipy.sparse.coo_array((self._matrix @ theta, (self._cells, self._columns)), self._shape)
        return (B.toarray() if self._dense else B) @ x

    def sums(self, counts: Array, x: Array) -> Array:
        """Σ_rows f_i, from each row's counts or probabilities of the cells: the transpose of `log_potentials`."""
        return self._products(counts, x) @ self._matrix

    def squares(self, weights: Array, x: Array) -> Array:
        """Σ_rows of the squares of f_i's terms, as if every cell were used: the scale of each feature."""
        squares = (x**2 @ weights)[self._columns] @ self._matrix.power(2)
        return np.where(squares > 0, squares, weights.sum())

    def outsized(self, x: Array) -> Outsized:
        return Outsized.among(x.T, np.sqrt(np.vecdot(x, x) / np.maximum(np.count_nonzero(x, axis=1), 1)), self.inputs)

    def _products(self, counts: Array, x: Array) -> Array:
        if self._dense:
            return (counts @ x.T)[self._cells, self._columns]
        parts = np.array_split(np.arange(len(self._cells)), len(self._cells) * x.shape[1] // CHUNK + 1)
        return np.concatenate([np.vecdot(counts[self._cells[part]], x[self._columns[part]]) for part in parts])

    def encode(self, inputs: pd.DataFrame) -> Array:
        """(inputs + 1, rows): the columns that the features use, and a row of ones."""
        for column in self.inputs:
            if column not in inputs.columns:
                raise ValueError(f"The inputs have no column {column!r}; they have {inputs.columns.tolist()!r:.80}.")
        try:
            x = inputs.iloc[:, inputs.columns.get_indexer(pd.Index(self.inputs, tupleize_cols=False))].to_numpy(float).T
        except (TypeError, ValueError) as error:
            raise ValueError(f"Inputs must be numbers ({error}). Code categories with pandas.get_dummies.") from None
        if not np.isfinite(x).all():
            column, row = np.argwhere(~np.isfinite(x))[0]
            raise ValueError(
                f"The input {self.inputs[column]!r} is missing or infinite in row {inputs.index[row]}. A conditional "
                "model cannot sum an input out: fill it in, and add an input that says so."
            )
        return np.vstack([x, np.ones(len(inputs))])


def input_table(inputs: Inputs) -> pd.DataFrame:
    """The inputs as a DataFrame. An array's columns are named 0, 1, …."""
    if not isinstance(inputs, pd.DataFrame):
        if np.ndim(inputs) != 2:
            raise ValueError(f"Inputs are a DataFrame or an array (rows, inputs), not of shape {np.shape(inputs)}.")
        return pd.DataFrame(np.asarray(inputs))
    if inputs.columns.has_duplicates:
        raise ValueError(f"The inputs have two columns named {inputs.columns[inputs.columns.duplicated()][0]!r}.")
    return inputs
