"""Which columns of a wide table show any sign of the class, each on its own."""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.sample import Sample

_FEWEST_KEPT, _MOST_KEPT = 32, 512
_FALSE_SHARE = 0.2  # of the columns kept, in Benjamini and Hochberg's rule
_CELLS = 1 << 21


def screen(sample: Sample, categorical: Array, columns: Array) -> Array:
    """Those of `columns` that are worth learning from: all, unless they are too many for the rows."""
    if len(columns) <= min(_MOST_KEPT, max(2 * _FEWEST_KEPT, len(sample) // 2)):
        return columns
    from scipy.special import chdtrc

    labels = np.unique(sample.labels, return_inverse=True)[1]
    statistics, freedom = np.empty(len(columns)), np.full(len(columns), labels.max())
    numeric, step = np.flatnonzero(~categorical[columns]), max(1, _CELLS // len(sample))
    for start in range(0, len(numeric), step):
        places = numeric[start : start + step]
        statistics[places] = _between_classes(sample.values.T[columns[places]], labels)
    for place in np.flatnonzero(categorical[columns]):
        statistics[place], freedom[place] = _contingency(sample.values[:, columns[place]], labels)
    chances = chdtrc(np.maximum(freedom, 1), statistics)
    order = np.lexsort((-statistics, chances))
    passing = np.flatnonzero(chances[order] <= _FALSE_SHARE * np.arange(1, len(order) + 1) / len(order))
    return np.sort(columns[order[: np.clip(passing.max(initial=0) + 1, _FEWEST_KEPT, _MOST_KEPT)]])


def _between_classes(columns: Array, labels: Array) -> Array:
    """The variance between class means in units of chance, with outliers pulled in. Missing counts as lowest."""
    ordered, missing = np.sort(columns), np.isnan(columns)
    last, each = len(labels) - 1 - missing.sum(axis=1), np.arange(len(columns))
    low, high = ordered[each, last // 40], ordered[each, last - last // 40]
    low, high = np.where(low < high, [low, high], [ordered[:, 0], ordered[each, last]])[:, :, None]
    shares = (columns.clip(low, high) - low) / np.maximum(high - low, np.finfo(float).tiny)
    shares[missing] = -0.25
    shares -= shares.mean(axis=1, keepdims=True)
    counts = np.bincount(labels)
    sums = shares @ (labels[:, None] == np.arange(len(counts))).astype(float)
    return (len(labels) - 1) * (sums**2 / counts).sum(axis=1) / np.maximum((shares**2).sum(axis=1), 1e-12)


def _contingency(codes: Array, labels: Array) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom."""
    categories, classes = np.unique(codes, return_inverse=True)[1], labels.max() + 1
    cells, counts = np.unique(categories * classes + labels, return_counts=True)
    totals = np.bincount(categories)[cells // classes] * np.bincount(labels)[cells % classes]
    return max(0.0, len(labels) * ((counts**2 / totals).sum() - 1)), categories.max() * (classes - 1)
