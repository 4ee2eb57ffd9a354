"""Draws, with matplotlib, the figures whose points the library has worked out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.6},
    "dashes": {"linewidth": 1, "linestyle": "--"},
    "specks": {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0},
    "rings": {"linestyle": "", "marker": "o", "markerfacecolor": "none", "zorder": 3},
}


def pyplot() -> Any:
    try:
        import matplotlib.pyplot
    except ImportError as error:
        raise ImportError(
            "plot() needs matplotlib: pip install matplotlib. Without it, "
            'fit(..., report="fit.html") draws the same figures.'
        ) from error
    return matplotlib.pyplot


def plain(text: str) -> str:
    """matplotlib would take the text between two dollar signs for a formula."""
    return text.replace("$", r"\$")


def draw_series(axes: Axes, series: dict[str, Any], has_names: bool) -> None:
    x, y = np.array(series["x"]), np.array(series["y"])
    common = {"color": series["colour"], "label": series["label"]}
    if series["mark"] == "columns":
        width = 0.7 if has_names or len(x) < 2 else x[1] - x[0]
        axes.bar(x, y, width, alpha=0.45, edgecolor=series["colour"], **common)
    elif series["mark"] == "dots":
        reach = np.abs(np.array([series["low"], series["high"]]) - y)
        axes.errorbar(x, y, reach, fmt="s", markersize=3.5, linewidth=1.2, capsize=2, **common)
    else:
        axes.plot(x, y, **STYLES[series["mark"]], **common)


def draw_plot(axes: Axes, plot: dict[str, Any]) -> None:
    names = plot["x"]["names"]
    for series in plot["series"]:
        draw_series(axes, series, bool(names))
    if names:
        axes.set_xticks(range(len(names)), names)
        axes.set_xlim(-0.7, len(names) - 0.3)
    elif all(x == round(x) for series in plot["series"] for x in series["x"]):
        axes.locator_params("x", integer=True)
    axes.set_title(plain(plot["title"]))
    axes.set_xlabel(plain(plot["x"]["label"]))
    axes.set_ylabel(plain(plot["y"]["label"]))
    axes.spines[["top", "right"]].set_visible(False)
    if any(series["label"] for series in plot["series"]):
        axes.legend(fontsize="small")


def draw(figures: Sequence[dict[str, Any]], kind: str | None) -> Figure:
    plots = [plot for each in figures if kind in (None, each["kind"]) for plot in each["plots"]]
    if not plots:
        kinds = ", ".join(repr(each["kind"]) for each in figures)
        raise ValueError(f"this fit has no figure of kind {kind!r}; it has {kinds}")
    columns = min(len(plots), 2 if len(plots) in (2, 4) else 3)
    rows = -(-len(plots) // columns)
    figure: Figure = pyplot().figure(figsize=(4.2 * columns, 3.2 * rows), layout="constrained")
    for place, plot in enumerate(plots, 1):
        draw_plot(figure.add_subplot(rows, columns, place), plot)
    return figure
