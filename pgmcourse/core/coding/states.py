"""Deciding what a column's states are, and which declared state a value means."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..immutable import FrozenDict
from ..types import State, States, Variable

MISSING_MARKS = ("", "?", "NA")
_SURELY_STATES = frozenset([str, int, bool])


def plain(value: Any) -> State:
    """A Python value in place of a NumPy one, and 2 in place of the 2.0 that a NaN in its column made of it."""
    value = value.item() if isinstance(value, np.generic) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def spelling(value: Any) -> str:
    """What the ways of writing one value share: 1, 1.0 and "1"; True and "TRUE"; "Yes" and " yes"."""
    text = str(plain(value)).strip().casefold()
    whole, point, fraction = text.partition(".")
    return whole if point and whole.lstrip("-").isdigit() and set(fraction) == {"0"} else text


def is_missing_mark(value: Any) -> bool:
    return isinstance(value, str) and value.strip() in MISSING_MARKS


def declare(states: States | None) -> FrozenDict[Variable, tuple[State, ...]]:
    """Check declared states, and freeze them."""
    if not isinstance(states, Mapping | None):
        raise TypeError(f"States are given as {{variable: its states}}, like model.states, not {states!r:.60}.")
    return FrozenDict({variable: _declared(variable, values) for variable, values in (states or {}).items()})


def _declared(variable: Variable, values: Any) -> tuple[State, ...]:
    """A tuple of words or whole numbers comes back as the same object."""
    if type(values) is not tuple or not _SURELY_STATES.issuperset(map(type, values)):
        if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
            raise ValueError(f"The states of {variable!r} must be a list or tuple, not {values!r}.")
        values = tuple(v.item() if isinstance(v, np.generic) else v for v in values)
        if any(v is pd.NA or v != v for v in values):
            raise ValueError(f"NaN means a missing cell, so it cannot be a state of {variable!r}: {values}.")
    if not values or len(set(values)) != len(values):
        raise ValueError(f"{variable!r} needs at least one state and no state twice, but has {values}.")
    return values


def states_of(variable: Variable, values: Sequence[Any], ordered: bool) -> tuple[State, ...]:
    """The states of an undeclared column, from its different values: sorted, unless already `ordered`."""
    states = [plain(value) for value in values]
    if not states:
        raise ValueError(f"Column {variable!r} has no value in any row. Name its states with states=.")
    if not ordered and "." in states and all(str(state).strip("-.")[:1].isdigit() for state in states if state != "."):
        raise ValueError(
            f"Column {variable!r} has '.' among numbers, which SAS and Stata write for a missing one. Replace it with "
            "NaN or, if it is a state, name it with states=."
        )
    first: dict[str, State] = {}
    for state in states:
        twin = first.setdefault(spelling(state), state)
        if twin is not state:
            raise ValueError(
                f"Column {variable!r} has both {twin!r} and {state!r}. If they are one state, spell them alike; "
                "if they are two, name both with states=."
            )
    return tuple(states if ordered else in_order(states))


def in_order(states: Iterable[State]) -> list[State]:
    """Numbers by size, and then all else by its text."""
    return sorted(states, key=lambda state: (0, state) if isinstance(state, Real) else (1, str(state)))


def position(variable: Variable, value: Any, states: Sequence[State]) -> int:
    """Which of `states` the value means."""
    if value in states:
        return states.index(value)
    text = spelling(value)
    matches = [i for i, state in enumerate(states) if spelling(state) == text]
    if len(matches) != 1:
        cut = isinstance(value, pd.Interval) and isinstance(states[0], pd.Interval)
        advice = " Give the raw numbers: each finds its interval." if cut else ""
        raise ValueError(f"{variable!r} has the value {plain(value)!r}, but its states are {tuple(states)}.{advice}")
    return matches[0]
