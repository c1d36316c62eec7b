"""What all plots share: their axes, their colours, and the model behind an estimator."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from mfsknn.models.model import Model
from mfsknn.plots.text import literal, shortened

Target = Axes | Figure | None

WIDTH = 7.5  # inches
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"


def axes_of(target: Target, height: float = 3.4, grid: Any = "y") -> Axes:
    if isinstance(target, Axes):
        return target
    if target is None:
        from matplotlib import pyplot

        target = pyplot.figure()
    target.set_size_inches(WIDTH, height)
    target.set_layout_engine("constrained")
    ax = target.add_subplot(axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis=grid, color="0.9")
    return ax


def listing(target: Target, names: Sequence[Any]) -> Axes:
    """Axes with a line for each name, from the top down."""
    ax, labels = axes_of(target, 1.3 + 0.23 * max(len(names), 5), "x"), shortened(names)
    ax.set_yticks(range(len(labels)), labels, **literal(labels))
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return ax


def add_legend(ax: Axes) -> None:
    """Above the plot, where it can hide nothing."""
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize="small", borderaxespad=0.2)


def ring(ax: Axes, x: float, y: float, label: str) -> None:
    ax.plot(x, y, "o", markersize=13, markerfacecolor="none", color="black", label=label)


def model_of(source: Any) -> Model | None:
    """The model of a fitted estimator; None for plain results."""
    if hasattr(source, "_running"):
        source = source._running()
    return source if isinstance(source, Model) else None


def name_score(axis: Axis, kind: str, model: Model | None) -> None:
    """Label an axis with the score that the model is tuned by."""
    name = "score" if model is None else model.score_name
    axis.set_label_text(f"{kind} {name}")
    if name.endswith("accuracy"):
        show_percent(axis)
    low, high = axis.get_view_interval()
    if high > 1:  # no score is, so the margin may hold no tick
        low = min(low, 0.99)
        axis.axes.set(**{"xlim" if axis is axis.axes.xaxis else "ylim": (low, 1 + (1 - low) / 15)})


def show_percent(axis: Axis) -> None:
    axis.set_major_formatter(PercentFormatter(1))
