"""Seeded tables that hold what trips a neighbour search."""

from typing import NamedTuple

import numpy as np

KINDS = ("smooth", "grid", "constant", "offset", "outlier", "category", "gappy", "gappy category", "empty", "tenths")
PLAIN_KINDS = ("smooth", "grid", "constant", "offset", "outlier", "tenths")


class Table(NamedTuple):
    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    categorical: np.ndarray
    classes: int


def _column(kind, count, random):
    cells = {
        "smooth": lambda: random.normal(size=count),
        "gappy": lambda: random.normal(size=count).round(1) * 3,
        "constant": lambda: np.full(count, 7.0),
        "offset": lambda: 1e8 + random.integers(0, 50, count) / 8,
        "outlier": lambda: np.where(np.arange(count) == random.integers(count), 1e12, random.random(count)),
        "tenths": lambda: random.integers(0, 10, count) * 0.1 + 0.7,
        "many category": lambda: np.where(random.random(count) < 0.2, 5.0, random.integers(0, count // 3 + 1, count)),
        "empty": lambda: np.full(count, np.nan),
    }.get(kind, lambda: random.integers(0, random.integers(2, 6), count).astype(float))()
    if kind.startswith("gappy"):
        cells[random.random(count) < 0.25] = np.nan
    return cells


def make_table(seed, rows=60, queries=30, columns=5, classes=3, kinds=KINDS):
    random = np.random.default_rng(seed)
    chosen = random.choice(kinds, columns)
    cells = np.column_stack([_column(kind, rows + queries, random) for kind in chosen])
    twins = random.integers(0, rows + queries, (2, (rows + queries) // 8))
    cells[twins[0]] = cells[twins[1]]
    # Labels follow the first columns loosely, so that choices made by tuning matter.
    signal = np.argsort(np.argsort(np.nan_to_num(cells[:rows, :2]).sum(axis=1))) * classes // rows
    labels = np.where(random.random(rows) < 0.3, random.integers(0, classes, rows), signal)
    labels = np.unique(labels, return_inverse=True)[1]
    categorical = np.array(["category" in kind for kind in chosen])
    return Table(cells[:rows].copy(), labels, cells[rows:].copy(), categorical, int(labels.max()) + 1)
