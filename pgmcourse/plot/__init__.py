"""Drawings of graphs, tables and traces, in one colour-blind-safe style."""

from pgmcourse.plot.charts import cpt, cpt_table, heatmap, trace
from pgmcourse.plot.graphs import compare, graph, grid, layout
from pgmcourse.plot.notebook import Slider, glue, slider
from pgmcourse.plot.style import BLACK, BLUE, COLOURS, GREEN, GREY, ORANGE, PURPLE, RED, SKY, use_style
from pgmcourse.plot.svg import model_svg

__all__ = [
    "BLACK",
    "BLUE",
    "COLOURS",
    "GREEN",
    "GREY",
    "ORANGE",
    "PURPLE",
    "RED",
    "SKY",
    "Slider",
    "compare",
    "cpt",
    "cpt_table",
    "glue",
    "graph",
    "grid",
    "heatmap",
    "layout",
    "model_svg",
    "slider",
    "trace",
    "use_style",
]
