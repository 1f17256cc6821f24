"""The door: a DataFrame of measurements comes in as an array, with a line for each variable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from ..core.checks import require_table
from ..core.coding.tables import row_weights
from ..core.types import Array, Variable

FLAT = 1e-11  # a share of a variance that is too small to tell from rounding


def numbers(data: pd.DataFrame, variables: Sequence[Variable]) -> Array:
    """The columns named, with axes (variables, rows) and NaN for a blank."""
    require_table(data)
    places = {str(label): j for j, label in enumerate(data.columns.tolist())}
    if absent := [v for v in variables if str(v) not in places]:
        raise ValueError(f"The table has no column {absent[0]!r}. Its columns are {list(data.columns)!r:.200}.")
    wanted = [places[str(v)] for v in variables]
    cells = (data if wanted == list(range(len(places))) else data.iloc[:, wanted]).to_numpy()
    if cells.dtype.kind not in "iuf":
        if text := [v for v, column in zip(variables, cells.T) if not _numeric(column)]:
            raise ValueError(
                f"A Gaussian model is for numbers, and these columns hold something else: {text!r:.200}. "
                "Leave them out, or convert them with pandas.to_numeric."
            )
        cells = np.where(pd.isna(cells), np.nan, cells)
    x = np.array(cells.T, dtype=float, order="C")
    if (huge := (x > 1e100) | (x < -1e100)).any():
        j, m = np.argwhere(huge)[0]
        raise ValueError(f"The column {variables[j]!r} has {x[j, m]} in row {data.index[m]}, which is too large.")
    return x


def _numeric(column: Array) -> bool:
    kind = pd.api.types.infer_dtype(column[~pd.isna(column)])
    return kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty")


class Sample(NamedTuple):
    """Complete rows, as z = (x - centre) / scale. The learners work on z, so that no column's units can upset them."""

    variables: tuple[Variable, ...]
    z: Array
    weights: Array
    total: float
    centre: Array
    scale: Array

    @classmethod
    def of(cls, data: pd.DataFrame, weights: ArrayLike | None, variables: Sequence[Variable] = ()) -> "Sample":
        """No variables means every column."""
        require_table(data)
        if data.empty:
            raise ValueError("The table is empty: there is nothing to learn from.")
        variables = tuple(variables or data.columns.tolist())
        x, w = numbers(data, variables), row_weights(weights, data.index)
        if not w.all():
            x, w = x[:, w > 0], w[w > 0]
        total = float(w.sum())
        centre = x @ w / total
        if np.isnan(centre).any():
            blanks = {v: int(count) for v, count in zip(variables, np.isnan(x).sum(axis=1)) if count}
            raise ValueError(
                f"This learner needs complete rows, and these columns have blanks: {blanks!r:.200}. Leave the columns "
                "out or, if the blanks have nothing to do with the values, the rows: data[columns].dropna()."
            )
        x -= centre[:, None]
        scale = np.sqrt(np.einsum("jm,jm,m->j", x, x, w) / total)
        if (constant := scale <= 1e-12 * np.abs(centre)).any():
            names = [v for v, flat in zip(variables, constant) if flat]
            raise ValueError(f"These columns are constant, and so have no density: {names!r:.200}. Leave them out.")
        x /= scale[:, None]
        return cls(variables, x, w, total, centre, scale)

    @property
    def log_units(self) -> float:
        """What turns the log-likelihood of z into that of x."""
        return -self.total * float(np.log(self.scale).sum())

    def correlations(self, columns: list[int] | slice = slice(None)) -> Array:
        z = self.z[columns] if (self.weights == 1).all() else self.z[columns] * np.sqrt(self.weights)
        return z @ z.T / self.total

    def require_spread(self, advice: str, columns: list[int] | slice = slice(None)) -> Array:
        """The `correlations`, unless one column is a linear function of others: then the likelihood has no maximum."""
        S = self.correlations(columns)
        L, failed = scipy.linalg.lapack.dpotrf(S, lower=True)
        flat = L.diagonal() ** 2 < FLAT  # each is the variance that the columns before it leave unexplained
        if failed:
            flat[failed - 1 :] = True
        if not flat.any():
            return S
        if (rows := len(self.weights)) <= len(S):
            raise ValueError(f"{rows} rows are too few to fit {len(S)} columns together. {advice}")
        j, names = int(flat.argmax()), [self.variables[k] for k in np.arange(len(self.z))[columns]]
        others = [v for v, b in zip(names, np.linalg.solve(S[:j, :j], S[:j, j])) if abs(b) > 1e-6]
        raise ValueError(f"The column {names[j]!r} is a linear function of {others!r:.200}. {advice}")
