"""Graphs on matplotlib axes."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text

from pgmcourse.plot.placement import FONT, HEIGHT, Edge, Layout, node_width, scaled
from pgmcourse.plot.scene import Graph, Scene, arrange, arrow, as_graph
from pgmcourse.plot.strengths import Widths
from pgmcourse.plot.style import BLACK, BLUE, GREY, ORANGE, RED

# Each verdict has its own dashes or width as well as its own colour.
VERDICTS: dict[str, dict[str, Any]] = {
    "right": {"color": BLACK, "linestyle": "-", "linewidth": 1.1},
    "reversed": {"color": BLUE, "linestyle": "-.", "linewidth": 2.0},
    "wrong": {"color": RED, "linestyle": "-", "linewidth": 2.4},
    "missed": {"color": GREY, "linestyle": ":", "linewidth": 2.0},
}


def graph(
    structure: Any,
    *,
    directed: bool | None = None,
    undirected: Sequence[Edge] = (),
    hidden: Collection[Hashable] = (),
    highlight: Collection[Hashable] = (),
    positions: Mapping[Hashable, Any] | None = None,
    strengths: pd.DataFrame | None = None,
    edge_labels: Mapping[Edge, Any] | None = None,
    edge_styles: Mapping[Edge, Mapping[str, Any]] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a model, a networkx graph or a list of edges.

    A list of edges is directed unless `directed=False`. The edges in `undirected`, and arcs given both
    ways round, are drawn without a head. Nodes in `hidden` are dashed and those in `highlight` are
    orange. `positions` gives each node an (x, y) in any unit; without it, parents go above their
    children. `edge_styles` gives chosen edges a `color`, `linewidth` or `linestyle`.

    `strengths` takes the table of `model.edge_strengths()` or `bayes.edge_confidence(data)`, and makes each edge as
    wide as its value. Such a table, or some of its rows, may also be drawn in place of a model.

    >>> ax = graph([("H", "A"), ("H", "B")], hidden=["H"])
    >>> [label.get_text() for label in ax.texts]
    ['H', 'A', 'B']
    """
    shape = as_graph(structure, directed, undirected)
    scene = arrange(shape, positions)
    if unknown := [node for node in [*hidden, *highlight] if node not in scene.places]:
        raise ValueError(f"The graph has no node {unknown[0]!r}.")
    strengths = structure if strengths is None and isinstance(structure, pd.DataFrame) else strengths
    widths = None if strengths is None else Widths(strengths)
    ax = _canvas(scene, ax, title, footer=0.6 * bool(widths))
    styles = _by_edge(edge_styles or {}, scene)
    for edge, curve in scene.curves.items():
        by_value = widths.style(edge) if widths else {}
        _edge(ax, curve, edge in shape.arcs, {**VERDICTS["right"], **by_value, **styles.get(edge, {})})
    if widths:
        ax.legend(handles=widths.keys(), title=widths.name, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
    for edge, label in _by_edge(edge_labels or {}, scene).items():
        ground = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        _Label.add(ax, scene.curves[edge][len(scene.curves[edge]) // 2], label, 0.85 * FONT, bbox=ground)
    _nodes(ax, scene, hidden, highlight)
    return ax


def compare(
    learned: Any,
    truth: Any,
    *,
    directed: bool | None = None,
    positions: Mapping[Hashable, Any] | None = None,
    title: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a learned graph on the layout of the true one, marking right, reversed, wrong and missed edges.

    An edge counts as reversed when the truth joins the same pair in another way: the other way round,
    or with a head where this has none. To compare equivalence classes, pass both as partly directed graphs.

    >>> ax = compare([("B", "A")], truth=[("A", "B"), ("B", "C")])
    >>> [key.get_text() for key in ax.get_legend().get_texts()]
    ['reversed (1)', 'missed (1)']
    """
    found, true = as_graph(learned, directed), as_graph(truth, directed)
    verdicts = _verdicts(found, true)
    nodes = list(dict.fromkeys(true.nodes + found.nodes))
    scene = arrange(Graph(nodes, true.arcs, true.lines), positions, extra=found.edges)
    ax = _canvas(scene, ax, title, footer=0.5 * legend)
    for edge, verdict in verdicts.items():
        _edge(ax, scene.curves[edge], edge in (true if verdict == "missed" else found).arcs, VERDICTS[verdict])
    _nodes(ax, scene, (), ())
    if legend:
        counts = {name: list(verdicts.values()).count(name) for name in VERDICTS}
        keys = [Line2D([], [], label=f"{name} ({n})", **VERDICTS[name]) for name, n in counts.items() if n]
        wide = ax.bbox.width > 5 * ax.figure.dpi
        ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4 if wide else 2)
    return ax


def layout(structure: Any, *, directed: bool | None = None) -> Layout:
    """The positions that `graph` would choose; pass them on to hold the nodes still across drawings.

    >>> places = layout([("A", "B")])
    >>> bool(places["A"][1] > places["B"][1])
    True
    """
    return Layout(arrange(as_graph(structure, directed)).places)


def grid(rows: Sequence[Sequence[Hashable]]) -> Layout:
    """Positions that pack nodes closely in rows, from the top, so that their labels stay large. `None` is a gap.

    >>> places = grid([["A", None], ["B", "C"]])
    >>> bool(places["A"][1] > places["B"][1] == places["C"][1])
    True
    """
    cells = [(node, (x, -y)) for y, row in enumerate(rows) for x, node in enumerate(row) if node is not None]
    if len(dict(cells)) < len(cells):
        raise ValueError("A node can have only one place in a grid.")
    return Layout(scaled(dict(cells), nearest=50))


def _verdicts(found: Graph, true: Graph) -> dict[Edge, str]:
    def kinds(shape: Graph) -> dict[frozenset[Hashable], Edge | None]:
        return {frozenset(e): e for e in shape.arcs} | {frozenset(e): None for e in shape.lines}

    ours, theirs = kinds(found), kinds(true)
    verdicts = {edge: "missed" for edge in true.edges if frozenset(edge) not in ours}
    for edge in found.edges:
        pair = frozenset(edge)
        verdicts[edge] = "wrong" if pair not in theirs else "right" if ours[pair] == theirs[pair] else "reversed"
    return verdicts


def _by_edge(values: Mapping[Edge, Any], scene: Scene) -> dict[Edge, Any]:
    """Key the values as the scene keys its edges, whichever way round they were given."""
    if unknown := [edge for edge in values if edge not in scene.curves and edge[::-1] not in scene.curves]:
        raise ValueError(f"The graph has no edge {unknown[0]!r}.")
    return {(u, v) if (u, v) in scene.curves else (v, u): value for (u, v), value in values.items()}


class _Label(Text):
    """Literal text that is measured in the axes' units, and so always fits its node."""

    height: float

    @classmethod
    def add(cls, ax: Axes, centre: np.ndarray, text: Any, height: float, **style: Any) -> None:
        label = cls(*centre, str(text), ha="center", va="center_baseline", color=BLACK, zorder=4, **style)  # type: ignore[misc]
        label.set(parse_math=False, usetex=False, in_layout=False)
        label.height = height
        ax.add_artist(label)

    def draw(self, renderer: Any) -> None:
        pixels = self.get_transform().get_matrix()[0, 0]
        self.set_fontsize(self.height * pixels / renderer.points_to_pixels(1))
        super().draw(renderer)


def _canvas(scene: Scene, ax: Axes | None, title: str | None, footer: float = 0) -> Axes:
    """Axes that hold the scene, at no more than a third over its natural size."""
    low, high = scene.bounds()
    if ax is None:
        import matplotlib.pyplot as plt

        inches = (high - low) / 72 * min(1.15, 9 * 72 / (high - low)[0])
        size = (max(inches[0], 3.2 if footer else 0) + 0.1, inches[1] + 0.1 + 0.3 * bool(title) + footer)
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    half = np.maximum(high - low, np.array(ax.bbox.size) * 72 / ax.figure.dpi / 1.33) / 2
    (left, bottom), (right, top) = (low + high) / 2 - half, (low + high) / 2 + half
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    if title:
        ax.set_title(title, parse_math=False)
        ax.set_anchor("N")  # the layout leaves too little room for the title of axes that are centred in their space
    return ax


def _edge(ax: Axes, curve: np.ndarray, has_head: bool, style: Mapping[str, Any]) -> None:
    if has_head:
        curve, head = arrow(curve)
        ax.add_artist(Polygon(head, color=style["color"], linewidth=0.5 * style["linewidth"], zorder=2))
    ax.add_artist(Line2D(curve[:, 0], curve[:, 1], solid_capstyle="butt", zorder=2, **style))


def _nodes(ax: Axes, scene: Scene, hidden: Collection[Hashable], highlight: Collection[Hashable]) -> None:
    angles = np.linspace(-np.pi / 2, np.pi / 2, 25)
    end = np.column_stack([np.cos(angles), np.sin(angles)]) * HEIGHT / 2
    for node, centre in scene.places.items():
        straight = np.array([(node_width(node) - HEIGHT) / 2, 0])
        fill, rim = ("#FBE3B0", ORANGE) if node in highlight else ("#E3F0F9", BLUE)
        if node in hidden and node not in highlight:
            fill, rim = "white", BLACK
        box = Polygon(
            centre + np.vstack([end + straight, -end - straight]),
            facecolor=fill,
            edgecolor=rim,
            linestyle="--" if node in hidden else "-",
            linewidth=2.0 if node in highlight else 1.1,
            zorder=3,
        )
        ax.add_artist(box)
        _Label.add(ax, centre, node, FONT)
