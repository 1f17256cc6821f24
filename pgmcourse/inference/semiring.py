"""Three kinds of arithmetic for one message-passing algorithm."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ..core.types import Array

Axes = int | tuple[int, ...]


class Semiring(NamedTuple):
    times: Callable[..., Array]
    total: Callable[[Array, Axes], Array]
    total_runs: Callable[[Array, Array, Array], Array]
    """The total of each run of a vector, given the run of each entry and where each run starts."""
    divide: Callable[[Array, Array], Array]
    """With 0/0 = 0: where a message is zero, so is everything that it was multiplied into."""
    from_mask: Callable[[Array], Array]
    from_log: Callable[[Array], Array]
    to_log: Callable[[Array], Array]
    from_probability: Callable[[Array], Array]
    to_probability: Callable[[Array], Array]
    one: Array


def sum_axes(table: Array, axes: Axes) -> Array:
    """`table.sum(axes)`. NumPy is slow over many scattered short axes, so a large table loses one at a time."""
    if isinstance(axes, int) or table.size < 4096 or table.shape[-1] >= 256:
        return np.add.reduce(table, axes)
    for done, axis in enumerate(axes):
        before: tuple[Any, ...] = (slice(None),) * (axis - done)
        table = reduce(np.add, [table[(*before, state)] for state in range(table.shape[axis - done])])
    return table


def log_sum_exp(table: Array, axes: Axes) -> Array:
    """ln Σ exp, with the largest term taken out so that nothing overflows."""
    top = np.maximum(table.max(axes, keepdims=True), _LOWEST)
    with np.errstate(divide="ignore"):
        return np.log(sum_axes(np.exp(table - top), axes)) + top.squeeze(axes)


def _divide(a: Array, b: Array) -> Array:
    b = np.maximum(b, _SMALLEST)
    return np.divide(a, b, out=b if a.shape == b.shape else None)


def _same(table: Array) -> Array:
    return table


_LOWEST, _SMALLEST = np.finfo(float).min, np.finfo(float).smallest_subnormal

SUM_PRODUCT = Semiring(
    times=np.multiply,
    total=sum_axes,
    total_runs=lambda values, run, _: np.bincount(run, values),
    divide=_divide,
    from_mask=lambda mask: mask.astype(float),
    from_log=np.exp,
    to_log=np.log,
    from_probability=_same,
    to_probability=_same,
    one=np.ones(1),
)
LOG_SUM_PRODUCT = Semiring(
    times=np.add,
    total=log_sum_exp,
    total_runs=lambda values, _, starts: np.logaddexp.reduceat(values, starts),
    divide=lambda a, b: a - np.maximum(b, _LOWEST),
    from_mask=lambda mask: np.where(mask, 0.0, -np.inf),
    from_log=_same,
    to_log=_same,
    from_probability=np.log,
    to_probability=np.exp,
    one=np.zeros(1),
)
MAX_SUM = LOG_SUM_PRODUCT._replace(
    total=np.maximum.reduce, total_runs=lambda values, _, starts: np.maximum.reduceat(values, starts)
)
