"""Which of a file's rows and columns are data, and which are padding, headers, titles or totals."""

import re
from collections import Counter
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from pgmcourse.core.coding.measurements import as_numbers
from pgmcourse.core.coding.states import MISSING_MARKS
from pgmcourse.io.files import excerpt
from pgmcourse.io.table.column import Column

_EDGE = 3  # So many rows at either end may be more headers, units, totals or notes.
_MANY_ROWS = 20
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean):?", re.IGNORECASE)


def row(columns: list[Column], i: int) -> list[str]:
    return [column[i] for column in columns]


def without_padding(columns: list[Column]) -> list[Column]:
    """Drop the empty columns and the empty rows, which spreadsheets save with a table.

    Where other rows have empty cells too, an empty row is a case with every value missing, and stays,
    unless it trails a table in which some column is full.
    """
    columns = [column for column in columns if column[0] != "" or not column.equals("").all()]
    if not columns:
        raise ValueError("the file is empty")
    if not all("" in column.labels for column in columns):
        return columns
    empty_cells = np.sum([column.equals("") for column in columns], axis=0)
    keep = empty_cells < len(columns)
    if len(columns) == 1 or empty_cells[keep].any():
        has_full_column = len(columns) > 1 and not all(column.equals("")[keep].any() for column in columns)
        keep[keep.argmax() : np.flatnonzero(keep)[-1] if has_full_column else None] = True
    return [column.take(keep) for column in columns]


def column_names(header: list[str], columns: list[Column], sure: bool) -> list[Hashable]:
    """The names in a header. R and pandas put row labels in a first column with no name: that is None.

    If the caller is `sure` that this is the header, a blank or repeated name takes its column's number.
    """
    labels_rows = header[0] == "" and len(header) > 1 and int(columns[0].counts.max()) == 1
    counts = Counter(header[labels_rows:])
    if not sure:
        advice = "if the file has no header, pass header=False or names=; if this is the header, pass header=True"
        if "" in counts:
            raise ValueError(
                f"gives no name to column {header.index('', labels_rows) + 1}; if it is a title above the table, "
                f"pass skip=N; {advice}, and such columns are numbered"
            )
        if (most := counts.most_common(1)[0])[1] > 1:
            raise ValueError(f"names {most[1]} columns {excerpt(most[0])}; {advice}, and such columns are numbered")
        if all(name in MISSING_MARKS or column.equals(name).any() for name, column in zip(header, columns)):
            raise ValueError(
                f"holds only values that come again below it; if the header is repeated, remove the repeats; {advice}"
            )
        if _reads_as_data(header, columns):
            raise ValueError(f"looks like the rows below it; {advice}")
    names = [name if name and counts[name] == 1 else f"{name or 'column'} ({j})" for j, name in enumerate(header, 1)]
    return [None, *names[1:]] if labels_rows else list(names)


def _reads_as_data(header: list[str], columns: list[Column]) -> bool:
    """Whether each name is a value of its column or a number, and so not a row of years or of positions alone."""
    x = as_numbers(header)
    if not all(np.isfinite(number) or column.equals(name).any() for name, number, column in zip(header, x, columns)):
        return False
    return not (np.diff(x) > 0).all()


def odd_rows(columns: list[Column]) -> list[int]:
    """The rows at the top and bottom that are unlike the others, as second headers, units and totals are."""
    if not any(1 in column.counts.tolist() for column in columns):  # An odd row has a cell that no other row has.
        return []
    n, habits = len(columns[0]), _habits(columns)
    # In a short table many values are rare, so it takes words among numbers, or a wholly new first row.
    titled = n >= 5 and all(habit.is_new(0) for habit in habits)
    return [i for i in habits[0].ends if _is_odd(habits, i, enough_rows=n >= _MANY_ROWS or (i == 0 and titled))]


def ends_in_totals(columns: list[Column]) -> bool:
    """Whether the last row is beyond doubt: it is called Total, and its numbers are out of place too."""
    cells = [cell for cell in row(columns, -1) if cell not in MISSING_MARKS]
    if len(columns[0]) < _MANY_ROWS or not _TOTAL.fullmatch(cells[0]) or np.isnan(as_numbers(cells[1:])).any():
        return False
    new = [habit for habit in _habits(columns) if habit.is_new(-1)]
    out_of_place = sum(bool(habit.surprise(-1)) for habit in new[1:])
    return 2 * out_of_place >= len(cells) and new[0].column[-1] == cells[0]


def _habits(columns: list[Column]) -> list["_Habits"]:
    n = len(columns[0])
    edge = _EDGE if n >= _MANY_ROWS else 1
    ends = sorted({*range(edge), *range(n - edge, n)})
    return [_Habits(column, ends) for column in columns]


class _Habits:
    """What one column's cells are like, away from its `ends`."""

    def __init__(self, column: Column, ends: list[int]) -> None:
        self.column, self.ends, self.counts = column, ends, column.counts

    def is_new(self, i: int) -> bool:
        return self.counts[self.column.codes[i]] == 1 and self.column[i] not in MISSING_MARKS

    @cached_property
    def _blank(self) -> np.ndarray:
        return np.array([label in MISSING_MARKS for label in self.column.labels])

    @cached_property
    def _numbers(self) -> np.ndarray:
        return as_numbers(self.column.labels)

    @cached_property
    def _inner(self) -> np.ndarray:
        return self.counts - np.bincount(self.column.codes[self.ends], minlength=len(self.counts))

    def surprise(self, i: int) -> int | None:
        """2 for a word among numbers, 1 for another unusual cell, 0 for a usual one, and None if any would do."""
        code, usual = self.column.codes[i], (self._inner > 0) & ~self._blank
        if self._blank[code]:
            return None if self._inner[self._blank].any() else 1
        if not self.is_new(i):
            return 0
        x, numbers = self._numbers[code], self._numbers[usual]
        if usual.any() and np.isfinite(numbers).all():
            if not np.isfinite(x):
                return 2 if np.isnan(x) else 0
            others = np.nan_to_num(self._numbers, posinf=0, neginf=0) @ self.counts - x
            is_sum = x > numbers.max() and np.isclose(x, others, rtol=1e-3)
            return int(is_sum or (x % 1 != 0 and not (numbers % 1).any()))
        repeats = usual.any() and (self.counts[usual] == 1).sum() <= 0.05 * self._inner.sum()
        return 1 if repeats else None


def _is_odd(habits: list[_Habits], i: int, enough_rows: bool) -> bool:
    new = [habit for habit in habits if habit.is_new(i)]
    if not new:
        return False
    if any(_SUMMARY.fullmatch(habit.column[i]) for habit in new):
        cells = [habit.column[i] for habit in habits if habit.column[i] not in MISSING_MARKS]
        if np.isnan(as_numbers(cells)).sum() == 1:
            return True
    if not any(habit.surprise(i) == 2 or (enough_rows and habit.surprise(i)) for habit in new):
        return False
    surprises = [surprise for habit in habits if (surprise := habit.surprise(i)) is not None]
    return sum(surprises) >= (2 if enough_rows else 3) and 2 * sum(map(bool, surprises)) > len(surprises)
