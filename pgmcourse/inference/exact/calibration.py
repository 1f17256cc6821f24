"""Message passing on a clique tree, for one chunk of evidence rows."""

from collections.abc import Iterable

import numpy as np

from ...core.types import Array
from ..semiring import Semiring
from .cliquetree import Placement
from .layouts.layout import Layout


class Calibration:
    """Constructing one runs the upward pass, which is variable elimination, and yields `log_partition`."""

    def __init__(
        self, layout: Layout, log_potentials: Array, ring: Semiring, blank: "Calibration | None" = None
    ) -> None:
        """`log_potentials` is (cells, 1) or (cells, rows).

        `blank` is the upward pass of the same whole tables under no evidence, which still holds wherever none arrives.
        """
        self.layout, self.ring, tree = layout, ring, layout.tree
        self.beliefs: list[Array]
        self.messages: list[Array]
        self._potentials: Array
        if blank:
            self._potentials, self.beliefs, self.messages = blank._potentials, list(blank.beliefs), list(blank.messages)
            todo = tree.towards_roots(tree.rank[v] for v in (~layout.rows.never_observed).nonzero()[0].tolist())
        else:
            self._potentials = ring.from_log(log_potentials)
            self.beliefs, self.messages = [ring.one] * len(tree.cliques), [ring.one] * len(tree.cliques)
            todo = list(range(len(tree.cliques)))
        for i in todo:  # β = Π factors × Π incoming messages, and the outgoing message is Σ β
            parts = [layout.factor(f, self._potentials) for f in tree.cliques[i].factors]
            parts += [layout.into_parent(child, self.messages[child]) for child in tree.cliques[i].children]
            self.beliefs[i] = layout.product(i, parts, ring)
            self.messages[i] = layout.eliminate(i, self.beliefs[i], ring)
        self.log_roots = [ring.to_log(self.messages[i]) for i in tree.roots]
        self.log_partition = np.zeros(len(layout.rows))
        for term in self.log_roots + [layout.factor(f, log_potentials) for f in tree.observed_factors]:
            self.log_partition += term

    def distribute(self, wanted: Iterable[int | None]) -> None:
        """The downward pass: P(clique | row) = β / message × P(sepset | row), as far as the `wanted` cliques."""
        layout, ring = self.layout, self.ring
        for i in reversed(layout.tree.towards_roots(wanted)):
            parent, belief = layout.tree.cliques[i].parent, self.beliefs[i]
            sepset = ring.one if parent is None else ring.from_probability(layout.onto_sepset(i, self.beliefs[parent]))
            ratio = layout.into_clique(i, ring.divide(sepset, self.messages[i]))
            in_place = belief.base is None and belief.shape[-1] > 1  # not a view, and not shared with `blank`
            self.beliefs[i] = ring.to_probability(ring.times(belief, ratio, out=belief if in_place else None))

    def posteriors(self, placements: Iterable[Placement], size: int) -> Array:
        """After `distribute`: (size, rows), with P(cell | row) in the cells of the placed tables."""
        out = np.zeros((size, len(self.layout.rows)))
        for placement in placements:
            belief = np.ones(1) if placement.clique is None else self.beliefs[placement.clique]
            self.layout.posterior(placement, belief, out)
        return out
