"""Plots with a line for each column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from mfsknn.models.checks import check_count
from mfsknn.models.importance import column_importances
from mfsknn.plots.canvas import BLUE, Target, add_legend, axes_of, listing, model_of, name_score, ring, show_percent

_MOST_NAMED_STEPS = 40


def plot_importances(
    source: Any, names: Sequence[Any] | None = None, *, top: int = 25, groups: Any = None, ax: Target = None
) -> Axes:
    """The `top` columns, from an ensemble or from its `column_importances()`, as an array or a named series."""
    model = model_of(source)
    importances = pd.Series(source if model is None else column_importances(model, groups))
    if names is not None:
        importances = importances.set_axis(list(names))
    elif model is not None:
        importances = importances.rename(model.schema.name_of)
    shown = importances.sort_values(ascending=False, kind="stable").iloc[: check_count("top", top)]
    ax = listing(ax, list(shown.index))
    bars = ax.barh(range(len(shown)), shown, color=BLUE)
    ax.bar_label(bars, fmt="{:.1%}" if shown.max() > 0.05 else "{:.2%}", padding=3, fontsize="small")
    ax.set_xlim(0, 1.15 * shown.max() or 1)
    ax.set_xlabel("Share of the importance")
    ax.set_ylabel("Column" if len(shown) == len(importances) else f"Top {len(shown)} of {len(importances):,} columns")
    show_percent(ax.xaxis)
    return ax


def plot_path(source: Any, *, ax: Target = None) -> Axes:
    """The tuning score after each step, from a `SequentialNNClassifier` or its `path_`."""
    model = model_of(source)
    path = list(source) if model is None else model.named_path()
    if not path:
        raise ValueError("There is no selection path: only forward and backward selection have one.")
    sizes, scores = (np.array([step[name] for step in path]) for name in ("n_features", "score"))
    adding = path[0]["column"] is not None
    score_axis: Axis
    if len(path) <= _MOST_NAMED_STEPS:
        sign = "+" if adding else "\N{MINUS SIGN}"
        ax = listing(ax, ["all columns" if step["name"] is None else f"{sign} {step['name']}" for step in path])
        ax.set_ylabel(f"Column {'added' if adding else 'dropped'}, in order")
        points, score_axis = np.column_stack([scores, range(len(path))]), ax.xaxis
    else:
        ax = axes_of(ax)
        ax.set_xlabel("Columns held")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.xaxis.set_inverted(not adding)
        ax.margins(y=0.1)
        points, score_axis = np.column_stack([sizes, scores]), ax.yaxis
    ax.plot(*points.T, ".-", color=BLUE, label="score after the step")
    if model is not None:
        kept = len(model.fit.chosen["columns"])
        x, y = points[sizes == kept][0]
        ring(ax, x, y, f"kept: {kept:,} of {model.schema.width:,} columns")
    name_score(score_axis, "Tuning", model)
    add_legend(ax)
    return ax
