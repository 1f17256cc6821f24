"""A column of a file, held as its few different labels and a small number for each cell."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pgmcourse.core.rows import code_type

Piece = tuple[np.ndarray, list[str]]  # codes and labels


class Column:
    """Cell i is `labels[codes[i]]`. No label comes twice, but some may have no cell."""

    def __init__(self, codes: np.ndarray, labels: list[str]) -> None:
        self.codes, self.labels = codes, labels

    @classmethod
    def joined(cls, pieces: Sequence[Piece]) -> "Column":
        """Pieces end to end. Equal labels merge."""
        place: dict[str, int] = {}
        recodes = [[place.setdefault(label, len(place)) for label in labels] for _, labels in pieces]
        dtype = code_type(len(place))
        parts = [np.array(recode, dtype).take(codes) for recode, (codes, _) in zip(recodes, pieces)]
        return cls(np.concatenate(parts), list(place))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, i: int) -> str:
        return self.labels[self.codes[i]]

    @cached_property
    def counts(self) -> np.ndarray:
        """How many cells have each label."""
        if len(self.labels) <= min(len(self) // 1000, 12):  # Comparing is so quick that it pays to do it for each.
            return np.array([np.count_nonzero(self.codes == code) for code in range(len(self.labels))], int)
        return np.bincount(self.codes, minlength=len(self.labels))

    def take(self, which: np.ndarray | slice) -> "Column":
        return Column(self.codes[which], self.labels)

    def relabelled(self, labels: list[str]) -> "Column":
        return self if labels == self.labels else self.joined([(self.codes, labels)])

    def equals(self, label: str) -> np.ndarray:
        """True for each cell that has the label."""
        return self.codes == (self.labels.index(label) if label in self.labels else -1)
