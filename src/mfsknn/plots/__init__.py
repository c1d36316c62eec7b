"""Plots on Matplotlib axes.

Each takes a fitted estimator or plain results, and returns the axes. `ax` is the axes to draw on, or an empty figure
to be sized for the plot; by default pyplot makes one.
"""

from mfsknn.plots.columns import plot_importances, plot_path
from mfsknn.plots.errors import plot_confusion, plot_folds, plot_modes
from mfsknn.plots.tuning import plot_k, plot_members, plot_subset_sizes

__all__ = [
    "plot_confusion",
    "plot_folds",
    "plot_importances",
    "plot_k",
    "plot_members",
    "plot_modes",
    "plot_path",
    "plot_subset_sizes",
]
