"""Class labels and groups as codes."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.arrays import Array


def encode_labels(labels: Any, rows: int, name: str = "y") -> tuple[Array, Array]:
    """The distinct values in sorted order, and each row's place among them."""
    cells = np.asarray(labels)
    if cells.shape != (rows,):
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {rows}, {name} has shape {cells.shape}."
        )
    if cells.dtype.kind in "iub" and rows and cells.min() >= 0 and cells.max() < rows:  # counting beats hashing
        used = np.bincount(codes := cells.astype(np.intp)) > 0
        return np.flatnonzero(used).astype(cells.dtype), codes if used.all() else (used.cumsum() - 1)[codes]
    codes, distinct = pd.factorize(cells, sort=True)
    if rows and codes.min() < 0:
        raise ValueError(f"Input {name} contains NaN: row {np.argmax(codes < 0)} has no value. Leave such rows out.")
    return np.asarray(distinct, cells.dtype), codes


def check_classes(classes: Array) -> None:
    values = classes.tolist() if classes.dtype.kind in "Ofc" else []
    texts = sum(isinstance(value, str | bytes) for value in values)
    if 0 < texts < len(values):
        raise ValueError("Unknown label type: the labels mix text with other values. Convert them to one type.")
    for value in values:
        if isinstance(value, complex) or (isinstance(value, Real) and value % 1 != 0):
            raise ValueError(f"Unknown label type: continuous. {value} is not a class; bin or convert the labels.")


def merge_classes(known: Array, arriving: Array) -> Array:
    """The sorted union, which is `known` itself if nothing is new."""
    if set(arriving.tolist()) <= set(known.tolist()):
        return known
    check_classes(np.array([*known.tolist(), *arriving.tolist()], object))
    return np.union1d(known, arriving)


def encode_classes(labels: Any, rows: int, known: Array | None, expected: Any) -> tuple[Array, Array]:
    """All classes (`known` itself if none is new), and the codes of `labels` among them."""
    distinct, codes = encode_labels(labels, rows)
    check_classes(distinct)
    classes = distinct if known is None else merge_classes(known, distinct)
    if expected is not None:
        classes = merge_classes(classes, np.unique(expected))
    return classes, codes if classes is distinct else np.searchsorted(classes, distinct)[codes]
