"""What users ask of any distribution over discrete variables, whether or not it is one factor graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import overload

import numpy as np
import pandas as pd

from ..core.checks import axes, require_count, require_table
from ..core.coding.tables import (
    Declared,
    Evidence,
    OneCase,
    as_index,
    complete_table,
    decode,
    encode_case,
    encode_evidence,
    one_or_many,
    positions,
)
from ..core.immutable import Immutable
from ..core.rows import Rows
from ..core.types import Array, Rng, Scope, State, Variable
from .engine import Inference, generator


class Distribution(Immutable, ABC):
    """An immutable distribution over discrete variables.

    Evidence is a dictionary {variable: state}, which gets one answer, or a DataFrame, which gets one answer
    a row. Missing cells and absent columns are summed out. A subclass answers four questions about coded rows.
    """

    states: Declared
    """Each variable's states, in declared order."""

    @abstractmethod
    def _log_likelihood(self, rows: Rows, inference: Inference | None) -> Array:
        """(rows,): ln P(row)."""

    @abstractmethod
    def _marginals(self, rows: Rows, scopes: list[Scope], inference: Inference | None) -> list[Array]:
        """P(scope | row) for each scope, with axes (rows, *scope)."""

    @abstractmethod
    def _most_probable(self, rows: Rows, inference: Inference | None) -> Array:
        """(variables, rows): each row's most probable completion."""

    @abstractmethod
    def _sample(self, evidence: Rows, n: int, rng: np.random.Generator, inference: Inference | None) -> Array:
        """(variables, rows × n): n draws from each row's posterior."""

    def _one_query(self, scope: Scope, evidence: dict[int, int]) -> Array | None:
        """P(scope | {variable: code}), if there is a quicker way to it than `_marginals`."""
        return None

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The keys of `states`, which maps each variable to its states in declared order."""
        return tuple(self.states)

    @overload
    def log_likelihood(self, data: OneCase, *, inference: Inference | None = None) -> float: ...
    @overload
    def log_likelihood(self, data: pd.DataFrame, *, inference: Inference | None = None) -> Array: ...
    def log_likelihood(self, data: Evidence, *, inference: Inference | None = None) -> float | Array:
        """ln P(observed cells) of each row; -inf for a row that the model rules out."""
        return self._each_row(partial(self._log_likelihood, inference=inference), data)

    def marginals(self, evidence: Evidence = None, *, inference: Inference | None = None) -> dict[Variable, Array]:
        """P(X | evidence) for every variable X: (states,), or (rows, states) for a DataFrame."""
        rows = encode_evidence(evidence, self.states)
        tables = self._posteriors(rows, [(v,) for v in range(len(self.states))], inference)
        return dict(zip(self.states, tables if isinstance(evidence, pd.DataFrame) else [t[0] for t in tables]))

    def query(
        self, variables: Iterable[Variable], evidence: Evidence = None, *, inference: Inference | None = None
    ) -> Array:
        """The joint table P(variables | evidence), with axes in the order given, after any row axis."""
        scope = positions(axes(one_or_many(variables, self.states)), self.states)
        if len(set(scope)) != len(scope):
            raise ValueError("A query cannot name a variable twice.")
        one_case = inference is None and isinstance(evidence, dict | None)
        if one_case and (table := self._one_query(scope, encode_case(evidence, self.states))) is not None:
            return table
        rows = encode_evidence(evidence, self.states)
        if isinstance(evidence, pd.DataFrame | pd.Series):
            self._refuse_given_answer(rows, scope)
        (table,) = self._posteriors(rows, [scope], inference)
        return table if isinstance(evidence, pd.DataFrame) else table[0]

    def predict_proba(
        self, data: pd.DataFrame, target: Variable, *, inference: Inference | None = None
    ) -> pd.DataFrame:
        """P(target | the rest of each row), with a column for each state. The target's own column is ignored."""
        require_table(data)
        scope = positions([target], self.states)
        (table,) = self._posteriors(encode_evidence(data, self.states, ignore=[target]), [scope], inference)
        return pd.DataFrame(table, data.index, as_index(self.states[target], name=target))

    def predict(self, data: pd.DataFrame, target: Variable, *, inference: Inference | None = None) -> pd.Series:
        """The target's most probable state given the rest of each row. The target's own column is ignored."""
        P = self.predict_proba(data, target, inference=inference)
        return pd.Series(P.columns[P.to_numpy().argmax(axis=1)], data.index, P.columns.dtype, name=target)

    def impute(self, data: pd.DataFrame, *, inference: Inference | None = None) -> pd.DataFrame:
        """A copy of the table, with the missing cells of its variables taken from each row's `most_probable`.

        In a column of raw numbers, a cell gets the median of the column's numbers in the chosen interval.
        """
        require_table(data)
        rows = encode_evidence(data, self.states)
        return complete_table(data, self.states, rows.codes, self._completions(rows, inference))

    @overload
    def most_probable(
        self, evidence: OneCase = None, *, inference: Inference | None = None
    ) -> dict[Variable, State]: ...
    @overload
    def most_probable(self, evidence: pd.DataFrame, *, inference: Inference | None = None) -> pd.DataFrame: ...
    def most_probable(
        self, evidence: Evidence = None, *, inference: Inference | None = None
    ) -> dict[Variable, State] | pd.DataFrame:
        """The most probable full assignment that agrees with the evidence: a dictionary, or a DataFrame."""
        codes = self._completions(encode_evidence(evidence, self.states), inference)
        if isinstance(evidence, pd.DataFrame):
            return decode(codes, self.states, evidence.index)
        return {variable: states[code] for (variable, states), code in zip(self.states.items(), codes[:, 0])}

    def sample(
        self, n: int, rng: Rng = None, *, evidence: Evidence = None, inference: Inference | None = None
    ) -> pd.DataFrame:
        """`n` rows drawn from the model or, given evidence, `n` from the posterior of each row of it."""
        require_count("The number of rows to draw", n)
        rows = encode_evidence(evidence, self.states)
        return decode(self._sample(rows, int(n), generator(rng, inference), inference), self.states)

    def _refuse_given_answer(self, rows: Rows, scope: Scope) -> None:
        """A test set holds its labels, and P(label | label) scores perfectly. A joint table may be partly given."""
        given = rows.codes[list(scope)] >= 0
        if given.any() and (len(scope) == 1 or given.all()):
            name = self.variables[scope[0]]
            raise ValueError(
                f"The evidence already has {name!r}, so the query would just repeat it. To predict it from the "
                f"other columns, use predict(data, {name!r}) or predict_proba, or drop the column."
            )

    def _each_row(self, answer: Callable[[Rows], Array], evidence: Evidence) -> float | Array:
        distinct, inverse = encode_evidence(evidence, self.states).distinct_with_inverse()
        return answer(distinct)[inverse] if isinstance(evidence, pd.DataFrame) else float(answer(distinct)[0])

    def _posteriors(self, rows: Rows, scopes: list[Scope], inference: Inference | None) -> list[Array]:
        if inference is None and len(rows) == len(scopes) == 1:
            evidence = {v: code for v, code in enumerate(rows.codes[:, 0].tolist()) if code >= 0}
            if (table := self._one_query(scopes[0], evidence)) is not None:
                return [table[None]]
        distinct, inverse = rows.distinct_with_inverse()
        tables = self._marginals(distinct, scopes, inference)
        return tables if distinct is rows else [table[inverse] for table in tables]

    def _completions(self, rows: Rows, inference: Inference | None) -> Array:
        distinct, inverse = rows.distinct_with_inverse()
        return self._most_probable(distinct, inference)[:, inverse]
