"""Where the nodes of a graph go. Lengths are in points, and y points up."""

import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

Edge = tuple[Hashable, Hashable]
Places = dict[Hashable, np.ndarray]


class Layout(Places):
    """Places that are already in points, and so are drawn as they stand."""


FONT = 11.0
HEIGHT = 24.0
ROW = 52.0
GAP = 10.0


def text_width(text: str) -> float:
    """An estimate that errs on the wide side, since the reader's browser may choose the font."""

    def ems(letter: str) -> float:
        if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
            return 0.96
        return 0.34 if letter in "Iijl.,:;'| " else 0.69 if letter.isupper() else 0.61

    return FONT * sum(map(ems, text))


def node_width(node: Hashable) -> float:
    """Short names sit in circles, and longer ones in rounded boxes."""
    return HEIGHT if text_width(str(node)) < 17 else text_width(str(node)) + 12


def layered(nodes: Sequence[Hashable], arcs: Sequence[Edge]) -> tuple[Places, dict[Edge, list[np.ndarray]]]:
    """Parents above children, after Sugiyama: choose rows, order each row, then space it.

    An arc that spans several rows gets a waypoint in each, so that it passes between the nodes there.
    Returns the place of each node and the waypoints of each arc.
    """
    index = {node: i for i, node in enumerate(nodes)}
    depth = _depths(len(nodes), [(index[u], index[v]) for u, v in arcs])
    widths = [max(node_width(node), 38.0) for node in nodes]
    chains = {}
    for u, v in arcs:
        between = range(depth[index[u]] + 1, depth[index[v]])
        chains[u, v] = [index[u], *range(len(depth), len(depth) + len(between)), index[v]]
        depth += between
        widths += [0.0] * len(between)
    above: list[list[int]] = [[] for _ in depth]
    below: list[list[int]] = [[] for _ in depth]
    for chain in chains.values():
        for i, j in pairwise(chain):
            below[i].append(j)
            above[j].append(i)
    rows = [[i for i, d in enumerate(depth) if d == level] for level in sorted(set(depth))]
    x = _spaced(_untangled(rows, above, below), np.array(widths), [a + b for a, b in zip(above, below)])
    points = np.column_stack([x, -ROW * np.array(depth)])
    return dict(zip(nodes, points)), {arc: list(points[chain[1:-1]]) for arc, chain in chains.items()}


def _depths(n: int, arcs: list[tuple[int, int]]) -> list[int]:
    """The rows that make the arcs shortest in total: a linear programme whose vertices are whole numbers."""
    if not arcs:
        return [i // 8 for i in range(n)]
    signs, arc_of = np.tile([1.0, -1.0], len(arcs)), np.repeat(np.arange(len(arcs)), 2)
    rise = scipy.sparse.csr_array((signs, (arc_of, np.ravel(arcs))), shape=(len(arcs), n))
    cost = 0.5 / n - rise.sum(axis=0)  # the small term lifts every part of the graph to the top
    best = scipy.optimize.linprog(cost, A_ub=rise, b_ub=-np.ones(len(arcs)), method="highs-ds")
    return [round(d) for d in best.x]


def _untangled(rows: list[list[int]], above: list[list[int]], below: list[list[int]]) -> list[list[int]]:
    """Sort each row by the mean rank of its neighbours, down and up, and keep the fewest crossings."""
    rank = np.zeros(len(above))

    def crossings() -> int:
        ends = [np.array([(rank[i], rank[j]) for i in row for j in below[i]]).reshape(-1, 2) for row in rows]
        return sum(int(((e[:, :1] < e[:, 0]) & (e[:, 1:] > e[:, 1])).sum()) for e in ends)

    rng = np.random.default_rng(0)
    best, fewest = rows, np.inf
    for attempt in range(max(1, min(40, 3000 // len(above)))):
        rows = [list(rng.permutation(row)) if attempt else list(row) for row in rows]
        for row in rows:
            rank[row] = np.linspace(0, 1, len(row) + 2)[1:-1]
        for sweep in range(8):
            if (count := crossings()) < fewest:
                best, fewest = [list(row) for row in rows], count
            if fewest == 0:
                return best
            side = below if sweep % 2 else above
            for row in rows[::-1] if sweep % 2 else rows:
                row.sort(key=lambda i, side=side: sum(rank[j] for j in side[i] or [i]) / len(side[i] or [i]))  # type: ignore[misc]
                rank[row] = np.linspace(0, 1, len(row) + 2)[1:-1]
    return best


def _spaced(rows: list[list[int]], widths: np.ndarray, neighbours: list[list[int]]) -> np.ndarray:
    """Move nodes towards their neighbours, keeping order and clearance: an isotonic regression a row."""
    x = np.zeros(len(widths))
    packed = [np.cumsum(widths[row] + GAP) - (widths[row] + GAP) / 2 for row in rows]
    half = max(widths[row].sum() + GAP * len(row) for row in rows) / 2
    for _ in range(20):
        for row, offset in zip(rows, packed):
            wanted = np.array([x[neighbours[i] or [i]].mean() for i in row])
            shift = scipy.optimize.isotonic_regression(wanted - offset).x
            # No row may stick out beyond the widest, which keeps the drawing narrow enough for a page.
            x[row] = offset + np.clip(shift, -half, half - offset[-1] - (widths[row[-1]] + GAP) / 2)
    return x


def spread(nodes: Sequence[Hashable], edges: Sequence[Edge]) -> Places:
    """Distances on the page that follow distances in the graph (Kamada and Kawai), longest side across."""
    import networkx as nx

    network = nx.Graph()
    network.add_nodes_from(nodes)
    network.add_edges_from(edges)
    if len(nodes) < 3 or not edges:
        return scaled({node: (i % 8, -(i // 8)) for i, node in enumerate(nodes)})
    steps = nx.floyd_warshall_numpy(network)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() * 0.6 + 1
    distances = {u: dict(zip(nodes, row)) for u, row in zip(nodes, steps)}
    points = np.array(list(nx.kamada_kawai_layout(network, dist=distances).values()))
    points = points @ np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2].T
    index = {node: i for i, node in enumerate(nodes)}
    z = points[:, 0] + 1j * points[:, 1]
    along = np.array([z[index[u]] - z[index[v]] for u, v in edges])
    if abs(squareness := np.mean((along / abs(along)) ** 4)) > 0.8:  # a grid: set it upright
        z *= np.exp(-1j * np.angle(squareness) / 4)
    widths = np.array([node_width(node) for node in nodes])
    stretch = np.array([max(48, widths.mean() + 16), 48]) / np.quantile(abs(along), 0.25)
    points = np.column_stack([z.real, z.imag]) * stretch
    points *= np.where(points[0] * (-1, 1) < 0, -1, 1)  # the first node goes to the upper left
    return dict(zip(nodes, _parted(points, widths)))


def _parted(points: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Push overlapping nodes apart, each pair along the axis on which it overlaps least."""
    i, j = np.triu_indices(len(points), 1)
    room = np.column_stack([(widths[i] + widths[j]) / 2, np.full(len(i), HEIGHT)]) + 1.4 * GAP
    for step in range(400):
        apart = points[i] - points[j]
        overlap = room - np.abs(apart)
        pairs = np.flatnonzero((overlap > 1).all(axis=1))
        if not len(pairs):
            break
        axis = overlap[pairs].argmin(axis=1)
        push = np.copysign(overlap[pairs, axis], apart[pairs, axis]) / 2
        np.add.at(points, (i[pairs], axis), push)
        np.add.at(points, (j[pairs], axis), -push)
        points *= 1.01 if step > 20 else 1  # a crowd that will not settle needs more room
    return points


def scaled(positions: Mapping[Hashable, Any], nearest: float = 58.0) -> Places:
    """Positions in any unit, stretched until no two nodes touch and a short edge has room for its arrow."""
    if isinstance(positions, Layout):
        return positions
    points = np.array(list(positions.values()), dtype=float)
    if points.shape != (len(positions), 2) or not np.isfinite(points).all():
        raise ValueError("Each position must be a pair of finite numbers, (x, y).")
    if len(points) == 1:
        return dict(zip(positions, points))
    widths = np.array([node_width(node) for node in positions])
    i, j = np.triu_indices(len(points), 1)
    apart = np.abs(points[i] - points[j])
    if not apart.any(axis=1).all():
        k = int(apart.any(axis=1).argmin())
        raise ValueError(f"{list(positions)[i[k]]!r} and {list(positions)[j[k]]!r} have the same position.")
    down = nearest / np.hypot(*apart.T).min()
    level = apart[:, 1] * down < HEIGHT + GAP
    across = np.max(((widths[i] + widths[j])[level] / 2 + 2 * GAP) / apart[level, 0], initial=down)
    return dict(zip(positions, points * (across, down)))
