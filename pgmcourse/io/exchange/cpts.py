"""What the model readers share: numbers, size limits, and the checks on a conditional table."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from pgmcourse.bayes import BayesianNetwork
from pgmcourse.bayes.families import Families
from pgmcourse.core.types import States
from pgmcourse.io.files import distinct, excerpt

MAX_ENTRIES = 10_000_000
MAX_SCOPE = 32
_SURELY_ROUNDING = 1e-4


def numbers(words: Sequence[str], owner: str) -> np.ndarray:
    """The entries of a table, which must be finite and not negative."""
    try:
        listed = [*map(float, words)]
    except ValueError as error:
        raise ValueError(f"{owner} has an entry that is not a number ({str(error)[:80]})") from None
    for value in listed:
        if not 0.0 <= value < math.inf:
            raise ValueError(
                f"{owner} has the entry {excerpt(words[listed.index(value)])}, which is negative or infinite"
            )
    return np.array(listed)


class Shapes:
    """Gives each table's shape, and refuses before the tables of a file add up to too many entries."""

    def __init__(self, states: States) -> None:
        self.states = states
        self.entries = 0

    def of(self, scope: Sequence[Hashable], owner: str) -> tuple[int, ...]:
        for variable in distinct(scope, f"the variables of {owner}"):
            if variable not in self.states:
                raise ValueError(f"{owner} uses the variable {excerpt(variable)}, which is not declared")
        if len(scope) > MAX_SCOPE:
            raise ValueError(f"{owner} has {len(scope)} variables, and the limit is {MAX_SCOPE}")
        shape = tuple([len(self.states[variable]) for variable in scope])
        self.entries += math.prod(shape)
        if self.entries > MAX_ENTRIES:
            raise ValueError(
                f"{owner} has {math.prod(shape):,} entries, which passes the limit of {MAX_ENTRIES:,} a model"
            )
        return shape


def shaped(values: np.ndarray, shape: tuple[int, ...], owner: str) -> np.ndarray:
    if values.size != math.prod(shape):
        raise ValueError(f"{owner} has {values.size:,} entries, but needs {math.prod(shape):,}")
    return values.reshape(shape)


def row_name(states: States, family: Sequence[Hashable], index: Sequence[int]) -> str:
    """Such as ``P(wet | rain=yes)``, where ``family`` is the parents and then the child."""
    given = ", ".join(f"{parent}={states[parent][i]}" for parent, i in zip(family[:-1], index))
    return f"P({family[-1]} | {given})" if given else f"P({family[-1]})"


def excess(cpt: np.ndarray) -> np.ndarray:
    """Each row's sum less 1, or 0 where rounding explains the difference.

    Rounding moves an entry by less than half a unit of its last place. We allow that for the
    second place if a row has only two, else for the third, and never much more than 0.02 a row.
    """
    cpt = np.minimum(cpt, 1e100)
    two_places = (np.abs(cpt - cpt.round(2)) < 1e-12).all(axis=-1)
    allowed = np.minimum(cpt.shape[-1] * np.where(two_places, 0.005, 0.0005), 0.021) - 1e-9
    difference = cpt.sum(axis=-1) - 1
    return np.where(np.abs(difference) < allowed, 0, difference)


def network(states: States, tables: Sequence[tuple[Sequence[Hashable], np.ndarray]]) -> BayesianNetwork:
    """The network of these (family, table) pairs. Rounded rows are rescaled, and any other sum but 1 is an error."""
    check_one_table_each(states, (family[-1] for family, _ in tables))
    families = Families(states, {family[-1]: family[:-1] for family, _ in tables})
    by_child = {family[-1]: cpt for family, cpt in tables}
    theta = np.minimum(np.concatenate([by_child[v].ravel() for v in states]), 1e100)
    totals = families.totals(theta)
    errors = np.abs(totals - 1)
    if errors.max() > _SURELY_ROUNDING:
        for family, cpt in tables:
            if (difference := excess(cpt)).any():
                index = np.argwhere(difference)[0]
                raise ValueError(f"{row_name(states, family, index)} sums to {1 + difference[*index]:.6g}, not 1")
    return BayesianNetwork.from_theta(families, np.where(errors < 1e-12, theta, theta / totals))


def check_one_table_each(states: States, children: Iterable[Hashable]) -> None:
    count = Counter(children)
    if not states:
        raise ValueError("the file declares no variables")
    for variable in states:
        if count[variable] != 1:
            raise ValueError(f"{excerpt(variable)} has {count[variable]} probability tables, but needs one")
