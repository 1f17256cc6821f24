import io
from itertools import combinations
from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

import pgmcourse as pgm
from pgmcourse import plot
from pgmcourse.plot.placement import HEIGHT, node_width
from pgmcourse.plot.scene import arrange, as_graph

ODD_NAMES = ["$\\notacommand$", "<script>alert(1)</script>", 'a & "b"', "_x"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def random_dag(seed):
    graph = nx.gnp_random_graph(14, 0.2, seed=seed)
    return nx.relabel_nodes(nx.DiGraph(list(graph.edges)), lambda i: "n" * (i % 7) + str(i))


GRAPHS = [pgm.datasets.network("alarm"), *map(random_dag, range(4)), nx.empty_graph(11, nx.DiGraph)]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("structure", GRAPHS)
def test_no_two_nodes_overlap(structure, directed):
    places = plot.layout(structure, directed=directed)
    for u, v in combinations(places, 2):
        across, down = np.abs(places[u] - places[v])
        assert across >= (node_width(u) + node_width(v)) / 2 or down >= HEIGHT


@pytest.mark.parametrize("structure", GRAPHS[:-1])
def test_parents_stand_above_their_children(structure):
    places = plot.layout(structure)
    assert all(places[u][1] > places[v][1] for u, v in structure.edges)


def test_alarm_fits_a_page_and_its_names_fit_their_nodes():
    ax = plot.graph(GRAPHS[0])
    ax.figure.canvas.draw()
    assert ax.figure.get_figwidth() <= 9.2
    assert len(ax.texts) == 37
    for text in ax.texts:
        assert text.get_fontsize() >= 9
        assert text.get_window_extent().transformed(ax.transData.inverted()).width < node_width(text.get_text())


def test_an_edge_bends_round_a_node_in_its_way():
    scene = arrange(as_graph([("A", "B"), ("B", "C"), ("A", "C")]), {"A": (0, 0), "B": (1, 0), "C": (2, 0)})
    assert np.hypot(*(scene.curves["A", "C"] - scene.places["B"]).T).min() > HEIGHT / 2
    assert np.ptp(scene.curves["A", "B"][:, 1]) == 0


def test_a_layout_is_drawn_as_it_stands():
    places = plot.layout(GRAPHS[1])
    drawn = {
        text.get_text(): text.get_position()
        for text in plot.graph([], positions=places, undirected=GRAPHS[1].edges).texts
    }
    assert drawn == {node: tuple(place) for node, place in places.items()}


@pytest.mark.parametrize(
    ("structure", "options", "heads", "edges"),
    [
        ([("A", "B"), ("B", "C")], {}, 2, 2),
        ([("A", "B"), ("B", "C")], {"directed": False}, 0, 2),
        ([("A", "B"), ("B", "A"), ("B", "C")], {}, 1, 2),
        ([("A", "B")], {"undirected": [("C", "B")]}, 1, 2),
        ([("A", "B"), ("B", "C"), ("C", "A")], {}, 3, 3),
        (nx.path_graph(3), {}, 0, 2),
    ],
)
def test_only_arcs_have_heads(structure, options, heads, edges):
    ax = plot.graph(structure, **options)
    assert (len(ax.patches) - 3, len(ax.lines)) == (heads, edges)


def test_compare_gives_each_verdict():
    truth = [("A", "B"), ("B", "C"), ("C", "D"), ("D", "E"), ("A", "E")]
    learned = [("A", "B"), ("B", "C"), ("D", "C"), ("A", "F")]

    def legend(**options):
        return [text.get_text() for text in plot.compare(learned, truth, **options).get_legend().get_texts()]

    assert legend() == ["right (2)", "reversed (1)", "wrong (1)", "missed (2)"]
    assert legend(directed=False) == ["right (3)", "wrong (1)", "missed (2)"]


def test_names_stay_text():
    model = pgm.BayesianNetwork(
        dict.fromkeys(ODD_NAMES[:2], tuple(ODD_NAMES)),
        {ODD_NAMES[1]: ODD_NAMES[:1]},
        {ODD_NAMES[0]: np.full(4, 0.25), ODD_NAMES[1]: np.eye(4)},
    )
    drawing = ElementTree.fromstring(model._repr_svg_())
    assert [text.text for text in drawing.findall("{*}text")] == ODD_NAMES[:2]
    assert not drawing.findall(".//{*}script")
    assert "<script>" not in plot.cpt_table(model, ODD_NAMES[1])._repr_html_()
    for ax in (
        plot.graph(model, title=ODD_NAMES[0], edge_labels={model.edges[0]: ODD_NAMES[0]}),
        plot.cpt(model, ODD_NAMES[1], ax=plt.subplots(figsize=(9, 9))[1]),
        plot.trace({name: [1, 2] for name in ODD_NAMES}),
    ):
        ax.figure.savefig(io.BytesIO(), dpi=30)  # read as maths, the first name would raise
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ODD_NAMES


def test_a_model_too_large_to_read_says_its_size_instead():
    model = SimpleNamespace(states=dict.fromkeys(range(5000)), edges=[(i, i + 1) for i in range(4999)])
    (text,) = ElementTree.fromstring(plot.model_svg(model)).findall("{*}text")
    assert "5000 variables, 4999 edges" in text.text


@pytest.mark.parametrize(
    ("structure", "options", "message"),
    [
        ([], {}, "1 to 500 nodes"),
        (nx.path_graph(501), {}, "has 501"),
        ([("A", "A")], {}, "itself"),
        ([("A", "B")], {"positions": {"A": (0, 0)}}, "no place for 'B'"),
        ([("A", "B")], {"positions": {"A": (0, 0), "B": (0, 0)}}, "same position"),
        ([("A", "B")], {"hidden": ["H"]}, "no node 'H'"),
        ([("A", "B")], {"edge_labels": {("A", "C"): 1}}, "no edge"),
    ],
)
def test_bad_input_is_named(structure, options, message):
    with pytest.raises(ValueError, match=message):
        plot.graph(structure, **options)


def test_a_grid_keeps_its_rows_and_columns_and_no_two_nodes_touch():
    places = plot.grid([["a rather long name", "another long name", 0], [None, "B", "C"]])
    assert list(places) == ["a rather long name", "another long name", 0, "B", "C"]
    assert places["another long name"][0] == places["B"][0] < places["C"][0]
    assert places[0][1] > places["B"][1] == places["C"][1]
    boxes = [
        patch.get_path().get_extents() for patch in plot.graph([(0, "B")], directed=False, positions=places).patches
    ]
    assert len(boxes) == 5 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    with pytest.raises(ValueError, match="only one place"):
        plot.grid([["A"], ["A"]])
