"""Read a table of data, and ask about whatever in the file could mean two things."""

from collections.abc import Collection, Hashable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from pgmcourse.io.files import MIB, FilePath, excerpt, naming, read_utf8
from pgmcourse.io.table.cells import to_frame
from pgmcourse.io.table.column import Column
from pgmcourse.io.table.layout import column_names, ends_in_totals, odd_rows, row, without_padding
from pgmcourse.io.table.splitting import find_separator, records, split_columns

MAX_TABLE_BYTES = 512 * MIB


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    names: Sequence[Hashable] | None = None,
    missing: Collection[str] | None = None,
    case: Literal["check", "merge", "keep"] = "check",
    sep: str | None = None,
    skip: int | Collection[int] | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read a delimited text file, gzipped or not, as a DataFrame; NaN is missing.

    A column of measurements holds plain numbers, ready for `discretise`. Every other is a categorical with
    sorted states: integers, floats, or else text, ``None`` and ``TRUE`` included. An ambiguous file raises an
    error that names the argument which settles the matter.

    Args:
        header: Whether the first row names the columns. By default it does, unless ``names`` is
            given. With no header and no names, the columns are numbered from 0. With ``header=True``,
            a blank or repeated name is followed by its column's number.
        names: The names of the columns. With ``header=True`` they replace those in the file.
        missing: Every mark that means a missing cell: by default an empty cell, ``?`` and ``NA``.
        case: What to do with ``Yes`` and ``yes`` in one column: raise an error (``"check"``),
            use the commoner spelling for both (``"merge"``), or have two states (``"keep"``).
        sep: The separator. By default it is whichever of comma, semicolon, tab and ``|`` fits.
        skip: The number of lines above the table, or a list of all the lines to leave out, counted from 1.
        encoding: The file's encoding.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "lawn.csv")
    ...     _ = path.write_text("rain;wet\\nno;?\\nyes;yes\\n")
    ...     read_table(path)
      rain  wet
    0   no  NaN
    1  yes  yes
    """
    if case not in ("check", "merge", "keep"):
        raise ValueError(f"case must be 'check', 'merge' or 'keep', not {case!r}")
    skipped = range(1, skip + 1) if isinstance(skip, int | np.integer) else sorted(set(skip or ()))
    if (isinstance(skip, int | np.integer) and skip < 0) or not all(
        isinstance(n, int | np.integer) and n > 0 for n in skipped[:1]
    ):
        raise ValueError(f"skip must be a number of lines, or a list of lines counted from 1, not {skip}")
    if missing is not None:
        missing = {str(mark).strip() for mark in ([missing] if isinstance(missing, str) else missing)}
    headed = names is None if header is None else header
    with naming(path):
        text = _blank_lines(read_utf8(path, MAX_TABLE_BYTES, encoding), skipped)
        sep = find_separator(text) if sep is None else sep
        columns = without_padding(split_columns(text, sep, headed))
        first_row = row(columns, 0)
        columns = [column.take(slice(1, None)) for column in columns] if headed else columns
        if len(columns[0]) == 0:
            raise ValueError("the table has a header but no rows")
        if names is None and headed:
            try:
                names = column_names(first_row, columns, sure=header is True)
            except ValueError as error:
                line = _lines_of([first_row], text, sep)[0]
                raise ValueError(f"{_place(line, first_row, sep)} {error}".replace("skip=N", f"skip={line}")) from None
        elif header is None and names is not None and first_row == [str(name) for name in names]:
            raise ValueError("the first row repeats names=; pass header=True, or header=False if it is data")
        names = range(len(columns)) if names is None else names
        if isinstance(names, str) or len(names) != len(columns) or len(set(names)) != len(names):
            raise ValueError(f"the table has {len(columns)} column(s), so names= needs as many different names")
        if skip is None or (isinstance(skipped, range) and skipped):
            columns = _data_rows(columns, first_row if headed else None, text, sep, skipped)
        return to_frame({name: column for name, column in zip(names, columns) if name is not None}, missing, case)


def _blank_lines(text: bytes, skipped: Sequence[int]) -> bytes:
    """Empty some lines but keep their ends, so that messages have the file's own line numbers."""
    if not skipped:
        return text
    lines = text.split(b"\n", skipped[-1])
    for number in skipped:
        if number > len(lines):
            raise ValueError(f"skip= reaches line {number}, which is past the end of the file")
        lines[number - 1] = b""
    return b"\n".join(lines)


def _data_rows(
    columns: list[Column], header: list[str] | None, text: bytes, sep: str, skipped: Sequence[int]
) -> list[Column]:
    """The columns without a last row of totals. Any other row that is unlike the rest is an error."""
    odd = odd_rows(columns)
    if not odd:
        return columns
    if odd == [len(columns[0]) - 1] and ends_in_totals(columns):
        return [column.take(slice(-1)) for column in columns]
    rows = [row(columns, i) for i in odd]
    lines = _lines_of(rows, text, sep)
    message = f"{_place(lines[0], rows[0], sep)} is unlike the other rows;"
    if header is not None and odd[0] == 0:
        line = _lines_of([header], text, sep)[0]
        message = f"{_place(line, header, sep)} is taken for the header, but {message}"
        message += f" if line {line} is a title, pass skip={line};"
    raise ValueError(
        f"{message} if it holds more headings, units, totals or notes, pass skip={[*skipped, *lines]}; "
        f"if it is data, pass skip={[*skipped]}"
    )


def _lines_of(rows: list[list[str]], text: bytes, sep: str) -> list[int]:
    """The lines on which these rows stand. A quoted cell may take several."""
    wanted = [[cell for cell in cells if cell] for cells in rows]
    lines: list[int] = []
    for line, cells in records(text, sep):
        if (found := [cell.strip() for cell in cells if cell.strip()]) in wanted:
            lines += range(line, line + "".join(cells).count("\n") + 1)
            wanted.remove(found)
        if not wanted:
            break
    return lines or [1]


def _place(line: int, cells: list[str], sep: str) -> str:
    return f"line {line} ({excerpt(sep.join(cells))})"
