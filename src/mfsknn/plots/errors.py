"""Errors on rows that a model has not seen: by class, by fold and by mode."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mfsknn.evaluation.comparison import Comparison
from mfsknn.evaluation.crossvalidation import Evaluation
from mfsknn.evaluation.errors import Confusion
from mfsknn.plots.canvas import BLUE, GREY, ORANGE, Target, add_legend, axes_of, listing, show_percent
from mfsknn.plots.text import literal, shortened, width_of

MOST_CLASSES = 30
_LETTER = 0.64  # the width of a digit, over the font's size


def in_order(labels: list[str]) -> list[str]:
    """Labels that are numbers come first, by value."""
    values = np.nan_to_num(pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce"), nan=np.inf)
    return [label for _, label in sorted(zip(values.tolist(), labels, strict=True))]


def plot_confusion(truth: Any, predicted: Any = None, *, ax: Target = None) -> Axes:
    """The confusion matrix of true and predicted labels, or of a `Confusion`.

    Of over MOST_CLASSES classes, it shows those that take part in most errors.
    """
    confusion = truth if isinstance(truth, Confusion) else Confusion().add(truth, predicted)
    if not confusion.rows:
        raise ValueError("A confusion matrix needs at least one labelled row.")
    mistakes = Counter[str]()
    for (label, guess), count in confusion.counts.items():
        mistakes.update({label: count, guess: count} if label != guess else {})
    everything, sizes = confusion.labels, confusion.class_sizes
    classes = in_order(sorted(everything, key=lambda label: -mistakes[label])[:MOST_CLASSES])
    counts = np.array([[confusion.counts[label, guess] for guess in classes] for label in classes])
    shares = counts / np.array([sizes.get(label, 1) for label in classes])[:, None]

    labels, places = shortened(classes), np.arange(len(classes))
    longest = max(map(width_of, labels))
    upright = (longest + 1) * len(classes) > 72 - longest
    ax = axes_of(ax, min(1.6 + 0.4 * len(classes), 6.6) + upright * 0.07 * longest, grid=None)
    edges = np.arange(len(classes) + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="0.88", linewidth=0.4)
    bar = ax.figure.colorbar(mesh, ax=ax, label="Share of the true class", pad=0.02, fraction=0.04, aspect=30)
    show_percent(bar.ax.yaxis)
    style: dict[str, Any] = literal(labels) | {"fontsize": "medium" if len(classes) <= 15 else "small"}
    ax.set_xticks(places, labels, rotation=90 * upright, **style)
    ax.set_yticks(places, labels, **style)
    ax.set(xlabel="Predicted class", ylabel="True class", ylim=(edges[-1], edges[0]))
    if len(classes) < len(everything):
        ax.set_title(f"The {len(classes)} most confused of {len(everything):,} classes", loc="left", fontsize="medium")

    cell = max(ax.bbox.width * 72 / ax.figure.dpi - 5 * max(longest - 6, 0), 72) / len(classes)  # in points
    for row, column in np.argwhere(counts).tolist():
        text, colour = str(counts[row, column]), "white" if shares[row, column] > 0.6 else "black"
        size = min(10, 0.65 * cell, cell / (_LETTER * len(text)))
        ax.text(column, row, text, ha="center", va="center_baseline", color=colour, fontsize=size, in_layout=False)
    return ax


def plot_folds(evaluation: Evaluation, *, ax: Target = None) -> Axes:
    """The error on each split of `cross_validate`, with their mean and its interval."""
    ax, error = axes_of(ax, 3), evaluation.error
    ax.plot(evaluation.error_rates, "o", color=BLUE, label="one split", clip_on=False, zorder=3)
    ax.axhline(error.mean, color=ORANGE, label="mean")
    if error.interval is not None:
        ax.axhspan(*error.interval, color=ORANGE, alpha=0.12, linewidth=0, label="95% interval of the mean")
    ax.set(xlabel="Split", ylabel="Error rate", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    show_percent(ax.yaxis)
    add_legend(ax)
    return ax


def plot_modes(comparison: Comparison, *, ax: Target = None) -> Axes:
    """Each mode's error, from `compare`. A majority-class error that would dwarf the others is given in words."""
    modes, title = comparison.ranked(), "Error rate"
    others = [max(evaluation.error_rates) for name, evaluation in modes.items() if name != "majority"]
    if "majority" in modes and others and modes["majority"].error.mean > 2 * max(others):
        title += f" (always the commonest class: {modes.pop('majority').error.mean:.1%})"
    ax = listing(ax, list(modes))
    for place, evaluation in enumerate(modes.values()):
        rates, error, hidden = evaluation.error_rates, evaluation.error, "_" * (place > 0)
        ax.plot(rates, [place] * len(rates), "|", color=GREY, markersize=9, label=hidden + "one split", clip_on=False)
        ax.plot(error.mean, place, "o", color=BLUE, label=hidden + "mean", clip_on=False, zorder=3)
        if error.interval is not None:
            ax.plot(error.interval, [place] * 2, color=BLUE, linewidth=2, label=hidden + "95% interval of the mean")
    ax.set(xlabel=title, ylabel="Mode", xlim=(0, None))
    show_percent(ax.xaxis)
    add_legend(ax)
    return ax
