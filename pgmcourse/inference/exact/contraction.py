"""Multiplying tables and summing an axis out, where a letter names each axis, as in np.einsum."""

import math
from functools import reduce
from typing import TypeAlias

import numpy as np

from ...core.types import Array

Table: TypeAlias = tuple[Array, str]

MOST_TABLES, MOST_CELLS = 8, 200  # beyond which np.einsum is slower than matrix products


def summed_product(tables: list[Table], summed: str) -> Table:
    """Π tables, summed over one letter that they all have, or over none.

    >>> summed_product([(np.array([1, 2]), "a"), (np.array([[1, 0], [1, 1]]), "ab")], "a")
    (array([3, 2]), 'b')
    """
    if len(tables) == 1:
        table, axes = tables[0]
        return (np.add.reduce(table, axes.index(summed)), axes.replace(summed, "")) if summed else tables[0]
    arrays, subscripts = zip(*tables)
    if len(tables) <= MOST_TABLES and max([array.size for array in arrays]) <= MOST_CELLS:
        kept = "".join(dict.fromkeys("".join(subscripts))).replace(summed, "")
        return np.einsum(f"{','.join(subscripts)}->{kept}", *arrays), kept
    *others, largest = sorted(tables, key=lambda table: table[0].size)
    return _matrix_product(reduce(_matrix_product, others), largest, summed)


def _matrix_product(first: Table, second: Table, summed: str = "") -> Table:
    """(shared, the first's own, summed) @ (shared, summed, the second's own)"""
    (A, a), (B, b) = first, second
    length = dict(zip(a + b, A.shape + B.shape)).__getitem__
    shared = "".join(filter(a.__contains__, b)).replace(summed, "")
    left, right = "".join([x for x in a if x not in b]), "".join([x for x in b if x not in a])
    n, k = math.prod(map(length, shared)), math.prod(map(length, summed))
    A = A.transpose([*map(a.index, shared + left + summed)]).reshape(n, -1, k)
    B = B.transpose([*map(b.index, shared + summed + right)]).reshape(n, k, -1)
    return (A @ B).reshape([*map(length, shared + left + right)]), shared + left + right
