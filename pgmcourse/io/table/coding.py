"""Have pandas split text into cells, and number each column's different cells.

pandas is quickest when it copies cells into bytes of a fixed width, and those can be compared as integers.
"""

import io
import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pgmcourse.core.rows import code_type
from pgmcourse.io.table.column import Column, Piece

_WIDEST = 32  # Longer cells are quicker as Python's strings.
_CHUNK_ROWS, _CHUNK_CELLS = 2**16, 2**23


def read_columns(text: bytes, sep: str, sample: Sequence[list[str]]) -> list[Column]:
    """The columns of UTF-8 text, of which `sample` has the first rows. Cells may have spaces around them."""
    width = len(sample[0])
    sizes = dict(zip(range(width), map(_roomy_size, itertools.zip_longest(*sample, fillvalue=""))))
    columns: dict[int, Column] = {}
    while sizes:
        dtypes = {j: np.dtype(f"S{size}" if size <= _WIDEST else object) for j, size in sizes.items()}
        columns |= _read(text, sep, sample[0], dtypes)
        sizes = {j: 4 * size for j, size in sizes.items() if j not in columns}
    return [columns[j] for j in range(width)]


def _roomy_size(cells: Sequence[str]) -> int:
    """A multiple of eight bytes with some to spare, for cells like those below the heading."""
    return (max(map(len, map(str.encode, set(cells[1:]))), default=0) + 4) // 8 * 8 + 8


def _read(text: bytes, sep: str, headings: list[str], dtypes: dict[int, np.dtype]) -> dict[int, Column]:
    """The columns that `dtypes` names, but for any with a cell that its type may have cut short."""
    width = len(headings)
    pieces: dict[int, list[Piece]] = {j: [] for j in dtypes}
    with pd.read_csv(
        io.BytesIO(text),
        sep=sep,
        names=range(width),
        usecols=list(dtypes) if len(dtypes) < width else None,
        dtype=dtypes,
        na_filter=False,
        chunksize=min(_CHUNK_ROWS, _CHUNK_CELLS // width),
        skipinitialspace=sep == " " or (b'"' in text and b" " in text and b' "' in text),  # Slow, and seldom needed.
    ) as chunks:
        for chunk in chunks:
            for j, series in chunk.items():
                cells = np.asarray(series.values, dtypes[j])
                if pieces.get(j) == [] and _starts_with_part_of(cells, headings[j]):
                    pieces[j], cells = [(np.zeros(1, np.int8), [headings[j]])], cells[1:]
                if j in pieces and (piece := _piece(cells)):
                    pieces[j].append(piece)
                else:
                    pieces.pop(j, None)
    return {j: Column.joined(pieces.pop(j)) for j in list(pieces)}


def _starts_with_part_of(cells: np.ndarray, heading: str) -> bool:
    """Whether the first cell is the heading cut short. A long heading is no reason to widen every cell below it."""
    if cells.dtype == object or len(cells) == 0:
        return False
    return len(cells[0]) == cells.itemsize and heading.encode().startswith(cells[0].lstrip(b" "))


def _piece(cells: np.ndarray) -> Piece | None:
    """A code for each cell and a label for each code, or None if some cell fills the whole of its width."""
    if cells.dtype == object:
        codes, found = pd.factorize(cells)
        labels = found.tolist()
    else:
        codes, examples = _numbered(cells.view(np.uint64).reshape(-1, cells.itemsize // 8).T)
        labels = cells[examples].tolist()
        if cells.itemsize in map(len, labels):
            return None
        labels = [*map(bytes.decode, labels)]
    return codes.astype(code_type(len(labels))), labels


def _numbered(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A code for each cell of a (parts, cells) array, shared by the cells that are equal, and a cell for each code."""
    codes, examples = _factorised(parts[0])
    for part in parts[1:]:
        if (part != part[examples].take(codes)).any():  # Usually a cell's first eight bytes decide the rest.
            codes, examples = _factorised(codes * len(part) + pd.factorize(part)[0])
    return codes, examples


def _factorised(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes, found = pd.factorize(keys)
    examples = np.empty(len(found), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, examples
