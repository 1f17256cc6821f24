"""What a column's cells mean: missing, a state or an amount.

A column has many cells but few different labels, so all the work here is done on the labels.
"""

import re
import unicodedata
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from pgmcourse.core.coding.measurements import MOST_NUMERIC_STATES, as_numbers, holds_measurements
from pgmcourse.core.coding.states import MISSING_MARKS
from pgmcourse.core.coding.tables import categories
from pgmcourse.io.files import excerpt
from pgmcourse.io.table.column import Column

# Other programs write these for a missing cell, but each could also be a state.
_DOUBTFUL = re.compile(
    r"na|n/a|n\.a\.|#n/a|<na>|nan|null|\\n|\.|#(div/0!|value!|ref!|name\?|num!|null!)", re.IGNORECASE
)
_DOUBTFUL_AMONG_NUMBERS = re.compile(r"\.[a-z]|[-–—.*]+", re.IGNORECASE)
_MAY_BE_DOUBTFUL = re.compile(f"{_DOUBTFUL.pattern}|{_DOUBTFUL_AMONG_NUMBERS.pattern}", re.IGNORECASE)
# A column with more words than this holds names or notes, where spelling is free.
_MOST_STATES = 100
_FRACTION = re.compile(r"-?[0-9]+([.,])(?:[0-9]{1,2}|[0-9]{4,})")
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0+)?")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})?(\.[0-9]+|(?<=[0-9]))([eE][-+][0-9]{1,2})?")


def to_frame(columns: dict[Hashable, Column], missing: Collection[str] | None, case: str) -> pd.DataFrame:
    marks = MISSING_MARKS if missing is None else missing
    columns = _without_thousands(columns, marks)
    counts = {name: _label_counts(column, marks) for name, column in columns.items()}
    if missing is None:
        _check_marks({name: list(labels) for name, labels in counts.items()})
    return pd.DataFrame({name: _values(name, columns[name], counts[name], case) for name in columns}, copy=False)


def _without_thousands(columns: dict[Hashable, Column], marks: Collection[str]) -> dict[Hashable, Column]:
    """Whether 3.450 or 3,450 is in the thousands depends on the decimal sign, which other columns may show."""
    labels = {name: column.labels for name, column in columns.items()}
    shown = {found[1] for some in labels.values() for label in some[:200] if (found := _FRACTION.fullmatch(label))}
    if len(shown) != 1:
        return columns
    (point,), result = shown, dict(columns)
    comma = "," if point == "." else "."
    grouped = re.compile(rf"-?(0|[1-9][0-9]{{0,2}}([{comma}][0-9]{{3}})*)([{point}][0-9]+)?")
    for name, column in columns.items():
        used = _label_counts(column, marks) if any(comma in label for label in labels[name]) else {}
        if used and all(map(grouped.fullmatch, used)):
            result[name] = column.relabelled([x.replace(comma, "") if x in used else x for x in labels[name]])
    return result


def _label_counts(column: Column, marks: Collection[str]) -> dict[str, int]:
    counts = zip(column.labels, column.counts.tolist())
    return {label: count for label, count in sorted(counts) if count and label not in marks}


def _check_marks(columns: dict[Hashable, list[str]]) -> None:
    doubtful: dict[str, Hashable] = {}
    for name, labels in columns.items():
        if not any(map(_MAY_BE_DOUBTFUL.fullmatch, labels)):
            continue
        words = [labels[i] for i in np.flatnonzero(np.isnan(as_numbers(labels)))]
        if len(words) <= _MOST_STATES:
            signs = [word for word in words if _DOUBTFUL_AMONG_NUMBERS.fullmatch(word)]
            marks = [word for word in words if _DOUBTFUL.fullmatch(word)]
            only_numbers = len({*signs, *marks}) == len(words) < len(labels)
            for mark in words if only_numbers else marks:
                doubtful.setdefault(mark, name)
    for mark, name in doubtful.items():
        raise ValueError(
            f"column {name!r} has {mark!r}, which could be a state or a missing cell; pass "
            f"missing={[*MISSING_MARKS, *doubtful]} if it is missing, or missing={list(MISSING_MARKS)} if it is a state"
        )


def _values(name: Hashable, column: Column, counts: dict[str, int], case: str) -> pd.Categorical | np.ndarray:
    """A categorical of states or, for measurements, plain numbers."""
    meaning = dict(zip(counts, _typed(_spellings(name, counts, case))))
    states = _categorical(column.codes, [*map(meaning.get, column.labels)])
    if len(states.categories) <= MOST_NUMERIC_STATES:
        return states
    if states.categories.dtype.kind in "if":
        numbers = np.asarray(states)
        return numbers if holds_measurements(name, pd.Series(numbers)) else states
    x = as_numbers(states.categories.tolist())  # such as 1.50 and 1,5
    if np.isfinite(x).all() and len(np.unique(x)) == len(x) and holds_measurements(name, pd.Series(states)):
        return np.append(x, np.nan)[states.codes]
    return states


def _categorical(codes: np.ndarray, meanings: list[Any]) -> pd.Categorical:
    """The cells that have these codes, with sorted categories. Equal meanings merge, and None is missing."""
    states = sorted(set(meanings) - {None})
    position = {state: code for code, state in enumerate(states)}
    recode = np.array([position.get(meaning, -1) for meaning in meanings], codes.dtype)
    dtype = categories(*states) if len(states) <= _MOST_STATES else pd.CategoricalDtype(pd.Index(states))
    return pd.Categorical.from_codes(recode.take(codes), dtype=dtype, validate=False)


def _spellings(name: Hashable, counts: dict[str, int], case: str) -> list[str]:
    """The spelling to use for each label, where some differ only in case, spacing, a full stop or Unicode form."""
    if case == "keep" or (case == "check" and len(counts) > _MOST_STATES):
        return list(counts)
    alike: dict[str, list[str]] = {}
    for label in counts:
        alike.setdefault(" ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split()), []).append(
            label
        )
    chosen = {}
    for group in (group for group in alike.values() if len(group) > 1):
        if case == "check":
            raise ValueError(
                f"column {name!r} has both {excerpt(group[0])} and {excerpt(group[1])}; pass case='merge' "
                "if they are one state, or case='keep' if they are two"
            )
        chosen.update(dict.fromkeys(group, max(group, key=counts.__getitem__)))
    return [chosen.get(label, label) for label in counts]


def _typed(labels: list[str]) -> list[Any]:
    """The labels as numbers if all are plainly numbers. Codes such as ``007`` and ``1.10`` stay text."""
    if all(_WHOLE.fullmatch(label) for label in labels):
        return [int(label.partition(".")[0]) for label in labels]
    if all(_DECIMAL.fullmatch(label) and str(float(label)) in (label, label + ".0") for label in labels):
        return [float(label) for label in labels]
    return labels
