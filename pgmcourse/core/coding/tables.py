"""The door: users' DataFrames and evidence come in as `Rows`, and codes go out as DataFrames."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..checks import require_table
from ..immutable import FrozenDict
from ..rows import MISSING, Rows, code_type
from ..types import Array, State, States, Variable
from .filling import filled
from .measurements import MOST_NUMERIC_STATES, containing, refuse_measurements
from .states import MISSING_MARKS, declare, is_missing_mark, position, states_of

OneCase: TypeAlias = Mapping[Variable, State] | None
Evidence: TypeAlias = OneCase | pd.DataFrame
Declared: TypeAlias = FrozenDict[Variable, tuple[State, ...]]

_READ_CSV_MARKS = (*MISSING_MARKS, "None", "N/A", "n/a", "NULL", "null")  # pandas makes NaN of these too


class _Column(NamedTuple):
    """Cell i of a column is `values[codes[i]]`, or is blank if that code is -1."""

    cells: pd.Series
    codes: Array
    values: list[Any]
    categorical: bool

    @classmethod
    def of(cls, cells: pd.Series) -> "_Column":
        dtype = cells.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return cls(cells, cells.array.codes, dtype.categories.tolist(), True)
        bare = isinstance(dtype, np.dtype) and dtype.kind in "biufO"  # quicker without pandas' wrapping
        codes, uniques = pd.factorize(cells.values if bare else cells.array)
        return cls(cells, codes, uniques.tolist(), False)


def encode(
    data: pd.DataFrame,
    variables: Iterable[Variable] | None = None,
    states: States | None = None,
    weights: ArrayLike | None = None,
    hidden: Collection[Variable] = (),
) -> tuple[Declared, Rows]:
    """Code the training rows of a learner, and settle each variable's states.

    `variables` defaults to every column. A variable's states are those declared in `states`, else the
    categories of its column, else its sorted values. A `hidden` variable is missing in every row.
    """
    columns = _columns(data)
    if len(data) == 0 or not columns:
        raise ValueError("The table is empty: there is nothing to learn from.")
    variables = dict.fromkeys(data.columns.tolist() if variables is None else variables)
    declared = declare(states)
    _refuse_misspelling([v for v in declared if v not in variables], [v for v in variables if v not in declared])
    table = {v: _Column.of(data[columns[str(v)]]) for v in variables if str(v) in columns and v not in hidden}
    refuse_measurements(
        {v: c.cells for v, c in table.items() if v not in declared and len(c.values) > MOST_NUMERIC_STATES}
    )
    found, coded = {}, []
    for variable in variables:
        if variable in hidden:
            found[variable], codes = declared[variable], np.full(len(data), MISSING, np.int8)
        elif variable in table:
            found[variable], codes = _encode_column(variable, table[variable], declared.get(variable))
        else:
            close = difflib.get_close_matches(str(variable), columns, n=1)
            raise ValueError(
                f"The table has no column {variable!r}"
                + (f"; did you mean {close[0]!r}?" if close else f"; it has {_some(data.columns)}.")
                + " A variable that is never observed must be declared with hidden=, in a learner that takes it."
            )
        coded.append(codes)
    cards = tuple(len(s) for s in found.values())
    codes = np.array(coded, dtype=code_type(max(cards)))
    return FrozenDict(found), Rows(cards, codes, row_weights(weights, data.index), data.index)


def encode_evidence(
    evidence: Evidence, states: States, weights: ArrayLike | None = None, ignore: Collection[Variable] = ()
) -> Rows:
    """Code evidence for a model: one row for a dictionary or nothing. What is not mentioned is unobserved.

    So are the variables in `ignore`, whatever a table's columns say of them.
    """
    cards = tuple(map(len, states.values()))
    rows = len(evidence) if isinstance(evidence, pd.DataFrame) else 1
    codes = np.full((len(cards), rows), MISSING, code_type(max(cards)))
    if isinstance(evidence, pd.DataFrame):
        columns, names = _columns(evidence), {str(v) for v in states}
        if columns and not names & set(columns):
            raise ValueError(f"No column of the table ({_some(columns)}) is a variable ({_some(states)}).")
        absent = [v for v in states if str(v) not in columns and v not in ignore]
        _refuse_misspelling([c for c in columns if c not in names], absent)
        for i, (variable, known) in enumerate(states.items()):
            if str(variable) in columns and variable not in ignore:
                _, codes[i] = _encode_column(variable, _Column.of(evidence[columns[str(variable)]]), tuple(known))
        return Rows(cards, codes, row_weights(weights, evidence.index), evidence.index)
    for v, code in encode_case(evidence, states).items():
        codes[v, 0] = code
    return Rows.of(cards, codes)


def encode_case(evidence: OneCase, states: States) -> dict[int, int]:
    """The position and the code of each variable that one case observes."""
    given = _one_case(evidence, states)
    codes = [
        _encode_value(variable, value, states[variable]) for variable, value in given.items() if variable in states
    ]
    return {v: code for v, code in zip(positions(given, states), codes) if code != MISSING}


def decode(codes: Array, states: States, index: Any = None) -> pd.DataFrame:
    """The DataFrame that (variables, rows) codes stand for: categoricals, except that none can hold the state None."""
    columns = {
        variable: pd.Series(as_index(known)[column], index, object)
        if None in known
        else pd.Categorical.from_codes(column, dtype=categories(*known), validate=False)
        for column, (variable, known) in zip(codes, states.items())
    }
    return pd.DataFrame(columns, index=index, copy=False)


def complete_table(data: pd.DataFrame, states: States, given: Array, chosen: Array) -> pd.DataFrame:
    """A copy of `data`, whose codes are `given`, with the `chosen` codes in its missing cells."""
    result, columns = data.copy(), _columns(data)
    for (variable, known), before, after in zip(states.items(), given, chosen):
        if str(variable) in columns and (before < 0).any():
            label = columns[str(variable)]
            result[label] = filled(data[label], tuple(known), before, after)
    return result


def as_index(states: Sequence[State], name: Variable = None) -> pd.Index:
    """States as pandas labels, with tuples left whole and None left None."""
    return pd.Index(states, dtype=object if None in states else None, name=name, tupleize_cols=False)


@lru_cache(maxsize=1024, typed=True)
def categories(*states: State) -> pd.CategoricalDtype:
    """The type of a column with these states. Making one is slow, and many columns share theirs."""
    return pd.CategoricalDtype(as_index(states))


def positions(variables: Iterable[Variable], states: States) -> tuple[int, ...]:
    """Where each of `variables` stands among a model's."""
    places = (states if isinstance(states, FrozenDict) else FrozenDict(states)).places
    try:
        return tuple(map(places.__getitem__, variables))
    except KeyError as error:
        raise ValueError(f"The model has no variable {error.args[0]!r}; it has {_some(states)}.") from None


def one_or_many(variables: Any, states: States) -> Iterable[Variable]:
    """Several variables as they are, and one alone in a list, even if its name is a string or a tuple."""
    one = isinstance(variables, str) or not isinstance(variables, Iterable)
    return [variables] if one or (isinstance(variables, tuple) and variables in states) else variables


def row_weights(weights: ArrayLike | None, index: pd.Index) -> Array:
    """A checked weight for each label of `index`: by default, 1."""
    if weights is None:
        return np.ones(len(index))
    if isinstance(weights, pd.Series) and not weights.index.equals(index):
        raise ValueError("The weights' index differs from the table's. Align them, or pass a plain array.")
    array = np.asarray(weights, dtype=float)
    if array.shape != (len(index),):
        raise ValueError(f"weights= needs one number for each of the {len(index)} rows, not shape {array.shape}.")
    if not np.isfinite(array).all() or array.min() < 0 or array.max() == 0:
        raise ValueError("Weights must be finite, not negative, and not all zero.")
    return array


def require_complete(rows: Rows, states: States, instead: str) -> None:
    """Refuse missing cells rather than drop their rows; `instead` names the learner that takes them."""
    if not rows.complete:
        column = int(rows.always_observed.argmin())
        row = rows.label(int(rows.codes[column].argmin()))
        raise ValueError(
            f"The table has {int((rows.codes < 0).sum())} missing cell(s), such as {list(states)[column]!r} in row "
            f"{row!r}. This method needs complete rows, and dropping the others would bias it. Use {instead}."
        )


def refuse_identifiers(rows: Rows, found: States, declared: States | None) -> None:
    """A column with a new value in nearly every row predicts all the others perfectly, and means nothing."""
    faults = []
    for (name, states), codes in zip(found.items(), rows.codes):
        if len(states) >= 20 and name not in (declared or ()):
            seen = (codes >= 0) & (rows.weights > 0)
            values = np.count_nonzero(np.bincount(codes[seen]))
            if values >= max(20, 0.9 * seen.sum(), 0.9 * rows.weights[seen].sum()):
                faults.append(
                    f"Column {name!r} has {values} different values in {seen.sum()} rows, like an identifier."
                )
    if faults:
        raise ValueError(
            f"{' '.join(faults)} Nothing can be learned from such a column. Drop it, or move it to the index with "
            "set_index; or, if these are states, name them with states=."
        )


def refuse_shares(rows: Rows) -> None:
    """The evidence for an edge depends on the number of rows, which weights that sum to 1 have lost."""
    if rows.total < 1.5 and np.count_nonzero(rows.weights) > 1:
        raise ValueError(
            f"The weights sum to {rows.total:.3g}, so the table counts as about one row or less. To learn a "
            "structure, scale the weights so that they sum to the number of observations."
        )


def _columns(data: pd.DataFrame) -> dict[str, Any]:
    """Each column's label by its text, so that the variable 3 finds the column "3" of a file."""
    require_table(data)
    return {str(label): label for label in data.columns.tolist()}


def _one_case(evidence: Any, states: States) -> Mapping[Variable, State]:
    if isinstance(evidence, Mapping | None):
        return evidence or {}
    if not isinstance(evidence, pd.Series):
        raise TypeError(f"Evidence is a dictionary or a DataFrame, not {type(evidence).__name__}.")
    if evidence.name is not None and str(evidence.name) in map(str, states):
        raise ValueError(
            f"The evidence is a Series named {evidence.name!r}, as a variable is. If it is a column, pass "
            "evidence.to_frame(); if it is a row, pass evidence.to_dict()."
        )
    return dict(evidence)


def _encode_value(variable: Variable, value: Any, states: Sequence[State]) -> int:
    if type(value) in (str, int) and value in states:
        return states.index(value)
    if not pd.api.types.is_hashable(value):
        raise ValueError(f"The evidence for {variable!r} must be one state, not {value!r}.")
    if pd.isna(value) is True:
        return states.index(None) if value is None and None in states else MISSING
    if isinstance(states[0], pd.Interval) and (interval := containing(states, [value])[0]) >= 0:
        return int(interval)
    return position(variable, value, states)


def _encode_column(
    variable: Variable, column: _Column, states: tuple[State, ...] | None
) -> tuple[tuple[State, ...], Array]:
    """A column's states and codes. Only its different values are examined, never its cells one by one."""
    cells, codes, values, categorical = column
    if categorical and tuple(values) == states:
        return states, codes
    # A category was declared on purpose. In a plain column, "?" means what it means in a file.
    marks = [] if categorical else [v for v in values if is_missing_mark(v) and v not in (states or ())]
    if states is None:
        states = states_of(variable, [v for v in values if v not in marks], ordered=categorical)
    for mark in MISSING_MARKS if categorical else _READ_CSV_MARKS:
        if mark in states and mark not in values and (codes < 0).any():
            raise ValueError(
                f"{variable!r} has a state {mark!r}, and its column has missing cells but no {mark!r}: reading the "
                "file may have blanked them. Read it with read_table(..., missing=[...]), naming only the marks "
                f"that mean missing. If the cells are missing, add {mark!r} to the column's categories."
            )
    if tuple(values) == states:
        return states, codes
    known = {state: i for i, state in enumerate(states)}
    recode = containing(states, values).tolist() if isinstance(states[0], pd.Interval) else [MISSING] * len(values)
    for i, value in enumerate(values):
        if recode[i] == MISSING and value in known:
            recode[i] = known[value]
        elif recode[i] == MISSING and value not in marks and (codes == i).any():
            recode[i] = position(variable, value, states)
    codes = np.array([*recode, MISSING], code_type(len(states))).take(codes)  # the last entry serves the code -1
    if None in known and (codes < 0).any():
        codes[_cells_of_none(variable, cells)] = known[None]
    return states, codes


def _cells_of_none(variable: Variable, column: pd.Series) -> Array:
    """Where a column has the state None, which only a column of objects keeps apart from a missing cell."""
    if column.dtype != object:
        raise ValueError(
            f"{variable!r} has the state None, which a column of type {column.dtype} cannot tell from a missing "
            "cell. Build the column with dtype=object, and with NaN for a missing cell."
        )
    return np.array([cell is None for cell in column])


def _refuse_misspelling(spare: Sequence[Any], wanted: Sequence[Any]) -> None:
    """An unused name is ignored, unless it nearly spells one that was looked for and not found."""
    spellings = {str(name).strip().casefold(): name for name in wanted}
    for name in spare:
        text = str(name).strip().casefold()
        for close in difflib.get_close_matches(text, spellings, cutoff=0.85):
            if re.findall(r"\d+", close) == re.findall(r"\d+", text):
                raise ValueError(
                    f"{name!r} is not a variable; did you mean {spellings[close]!r}? Rename it, or leave it out."
                )


def _some(names: Iterable[Any]) -> str:
    names = list(names)
    return ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
