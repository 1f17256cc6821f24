"""Have pandas split delimited text into columns, and refuse text whose lines do not make a table."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pgmcourse.io.files import MIB, excerpt
from pgmcourse.io.table.coding import read_columns
from pgmcourse.io.table.column import Column

SEPARATORS = ",;\t|"
MAX_COLUMNS = 20_000
_SAMPLE_ROWS = 50


def records(text: bytes, sep: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank. Slow, but unlike pandas it knows where it is."""
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(text), "utf-8"), delimiter=sep, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip(" \t")):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be split into cells ({error})") from None


def find_separator(text: bytes) -> str:
    """The separator that cuts the most of the first rows into the same number of cells."""
    merit, head = {}, text[: 2 * MIB]
    for sep in SEPARATORS:
        widths = _first_widths(head, sep)
        merit[sep] = (max(Counter(width for width in widths if width > 1).values(), default=0), widths[0] > 1)
    best, rival = sorted(merit, key=merit.__getitem__, reverse=True)[:2]
    header, *rows = _first_widths(head, " ")
    if len(set(rows)) == 1 and rows[0] > 1 and rows[0] - header in (0, 1):
        if text.startswith(b'"') and b'" "' in text.partition(b"\n")[0] and not merit[best][1]:
            return " "  # as R's write.table does
        if merit[best][0] == 0 and header > 1:
            raise ValueError("every line has spaces in it; pass sep=' ' for columns, or sep=',' for just one")
    if merit[best][0] and merit[best] == merit[rival]:
        raise ValueError(f"both {best!r} and {rival!r} could separate the columns; say which with sep=")
    return best


def split_columns(text: bytes, sep: str, headed: bool) -> list[Column]:
    """The cells of UTF-8 text without the spaces around them, the header's included, column by column."""
    if len(sep) != 1 or not sep.isascii() or sep in '"\r\n':
        raise ValueError(f"sep must be one character, such as ',' or '\\t', not {sep!r}")
    sample = _first_rows(text, sep)
    first, *widths = map(len, sample)
    if max([first, *widths]) > MAX_COLUMNS:
        raise ValueError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
    if headed and set(widths) == {first + 1} and (first > 1 or text.startswith(b'"')):
        start = len(text) - len(text.lstrip(b"\n"))
        # R names every column but the first, which labels the rows. Other programs end each row with a separator.
        if not any(cells[-1].strip() for _, cells in itertools.islice(records(text, sep), 1, _SAMPLE_ROWS)):
            return _split(text[:start] + text[start:].replace(b"\n", sep.encode() + b"\n", 1), sep)
        columns = _split(text[:start] + b'""' + sep.encode() + text[start:], sep)
        if columns[0].counts.max() == 1:
            return columns
    return _split(text, sep, sample)


def _split(text: bytes, sep: str, sample: list[list[str]] | None = None) -> list[Column]:
    try:
        columns = read_columns(text, sep, sample or _first_rows(text, sep))
    except pd.errors.ParserError:
        _check_widths(text, sep)
        line = max((line for line, _ in records(text, sep)), default=1)
        raise ValueError(f"a quotation mark is not closed, in the row at line {line}") from None
    if len(columns[0]) == 0:
        raise ValueError("the file is empty")
    # pandas pads a short row with empty cells, and may cut a long one, so count the separators.
    quoted = sum(c.counts @ [label.count(sep) for label in c.labels] for c in columns if sep in "".join(c.labels))
    if _count(text, sep) != len(columns[0]) * (len(columns) - 1) + quoted:
        _check_widths(text, sep)
    return [column.relabelled([*map(str.strip, column.labels)]) for column in columns]


def _count(text: bytes, sep: str) -> int:
    """`text.count`, several times as fast for a common character."""
    signs = np.frombuffer(text, np.uint8)
    return sum(int(np.count_nonzero(signs[i : i + MIB] == ord(sep))) for i in range(0, len(signs), MIB))


def _first_rows(text: bytes, sep: str) -> list[list[str]]:
    """The cells that ``sep`` makes of the first rows."""
    rows = []
    try:
        for _, cells in itertools.islice(records(text[: 2 * MIB], sep), _SAMPLE_ROWS):
            rows.append(cells)
    except ValueError:
        pass  # The wrong separator can leave a quotation open, or a whole wide row as one cell.
    return rows or [[""]]


def _first_widths(text: bytes, sep: str) -> list[int]:
    return [*map(len, _first_rows(text, sep))] if sep.encode() in text else [1]


def _check_widths(text: bytes, sep: str) -> None:
    """Raise at the first row whose number of cells is not the usual one."""
    usual = Counter(_first_widths(text, sep)).most_common(1)[0][0]
    table_started = False
    for line, cells in records(text, sep):
        if len(cells) != usual:
            found = f"line {line} ({excerpt(sep.join(cells))}) has {len(cells)} cell(s), but most lines have {usual}"
            if table_started:
                raise ValueError(f"{found}; if it is no part of the table, name it in skip=[...]")
            raise ValueError(f"{found}; if it is a title above the table, pass skip={line}")
        table_started = True
