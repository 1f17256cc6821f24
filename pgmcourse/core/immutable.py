"""What keeps a model from being changed: its attributes, its mappings and its arrays all refuse."""

from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .types import Array

K = TypeVar("K")
V = TypeVar("V")


class Immutable:
    """An object whose attributes are set only through `_freeze`."""

    def _freeze(self, **attributes: Any) -> None:
        self.__dict__.update(attributes)

    def _refuse(self, *args: Any) -> NoReturn:
        raise AttributeError(f"A model cannot be changed. Build a new {type(self).__name__} instead.")

    __setattr__ = __delattr__ = _refuse


class FrozenDict(dict[K, V]):
    """A dictionary that cannot be changed."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A model cannot be changed. Copy this mapping with dict(...) and build a new model.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    @cached_property
    def places(self) -> dict[K, int]:
        """The position of each key."""
        return dict(zip(self, range(len(self))))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def frozen(values: ArrayLike) -> Array:
    """A read-only copy, as floats."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
