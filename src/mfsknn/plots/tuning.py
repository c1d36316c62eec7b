"""The score against a parameter."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from mfsknn.models.growth import Growth, scores_by_members
from mfsknn.plots.canvas import BLUE, GREEN, GREY, ORANGE, Target, add_legend, axes_of, model_of, name_score, ring

_STYLES = {"euclidean": (BLUE, "o"), "manhattan": (ORANGE, "s"), "chebyshev": (GREEN, "^")}


def plot_subset_sizes(source: Any, *, ax: Target = None) -> Axes:
    """The tuning score of each subset size, from an `MFSClassifier` or its `cv_results_`."""
    return _plot_candidates(source, "subset_size", "Subset size", ax)


def plot_k(source: Any, *, ax: Target = None) -> Axes:
    """The tuning score of each k and metric, from a `KNNClassifier` or its `cv_results_`."""
    ax = _plot_candidates(source, "n_neighbors", "Neighbours (k)", ax)
    if ax.dataLim.x1 > 20:  # or the small values, which matter most, would crowd together
        ax.set_xscale("log")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5)), major_formatter="{x:,.0f}", minor_formatter="")
    return ax


def plot_members(source: Any, *, groups: Any = None, ax: Target = None) -> Axes:
    """The score of the first so many members on left-out rows, from an `MFSClassifier` or a `Growth`."""
    model = model_of(source)
    growth = Growth(*source) if model is None else scores_by_members(model, groups)
    ax = axes_of(ax)
    ax.plot(growth.members, growth.scores, ".-", color=BLUE, label=f"judged on {growth.rows:,} left-out rows")
    _finish(ax, "Members")
    name_score(ax.yaxis, "Left-out", model)
    return ax


def _plot_candidates(source: Any, parameter: str, title: str, target: Target) -> Axes:
    model = model_of(source)
    results = pd.DataFrame(source if model is None else model.fit.results)
    if not {f"param_{parameter}", "param_metric"} <= set(results):
        raise ValueError(f"There are no tuning scores for {parameter}. Fit with {parameter}='auto', or with a list.")
    ax, most = axes_of(target), results["n_rows"].max()
    for metric, own in results.groupby("param_metric", sort=False):
        (colour, marker), finished = _STYLES[str(metric)], own["n_rows"] == most
        x, y = own[f"param_{parameter}"], own["mean_test_score"]
        # A solid line joins only scores that were taken on the same rows.
        ax.plot(x, y, ":", marker=marker, markersize=5, markerfacecolor="white", color=colour, linewidth=1)
        ax.plot(x, y.where(finished), "-", marker=marker, markersize=5, color=colour, label=str(metric).capitalize())
    best = results.iloc[np.argmin(results["rank_test_score"])]
    value = best[f"param_{parameter}"]
    chosen = f"{value}, {best['param_metric'].capitalize()}" if results["param_metric"].nunique() > 1 else value
    ring(ax, value, best["mean_test_score"], f"chosen: {chosen} ({most:,} rows)")
    dropped = results["n_rows"][results["n_rows"] < most]
    if len(dropped):
        span = " to ".join(f"{rows:,}" for rows in sorted({dropped.min(), dropped.max()}))
        ax.plot([], [], ":o", markersize=5, markerfacecolor="white", color=GREY, label=f"dropped ({span} rows)")
    ax.margins(y=0.1)
    _finish(ax, title)
    name_score(ax.yaxis, "Tuning", model)
    return ax


def _finish(ax: Axes, title: str) -> None:
    ax.set_xlabel(title)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    add_legend(ax)
