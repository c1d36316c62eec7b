"""What one column of a frame or array holds: numbers, categories or dates."""

from datetime import datetime
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.table.spelling import TRUTHS, usual_spelling

_NUMBERS = {"f", "i", "u", "floating", "integer", "mixed-integer-float", "decimal", "empty"}


class Categories(NamedTuple):
    codes: Array  # into `texts`, each of which some row has; -1 is missing
    texts: list[str]
    is_loose: bool = False  # they came as text or objects, so the texts must show whether they are categories
    has_numbers: bool = False  # that didn't come as text


class Dates(NamedTuple):
    seconds: Array


Cells = Array | Categories | Dates


def category_text(value: Any) -> str:
    """Categories are compared as text, in which 1, 1.0 and "1" are the same."""
    if isinstance(value, Real) and not isinstance(value, bool) and (isinstance(value, Integral) or value % 1 == 0):
        return str(int(value))  # type: ignore[call-overload]
    return usual_spelling(str(pd.Timestamp(value))) if isinstance(value, datetime | np.datetime64) else str(value)


def as_categories(cells: Any) -> Categories:
    """`cells` is a NumPy or pandas array."""
    if isinstance(cells, pd.Categorical):
        return _used_categories(cells.codes, cells.categories)
    if cells.dtype == np.dtype(bool):
        return _used_categories(np.asarray(cells, np.int8), np.array(list(TRUTHS)))
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and the like can't be hashed
        codes, distinct = pd.factorize(pd.Series(cells, dtype=object).map(category_text, na_action="ignore"))
    return Categories(codes, _texts(distinct), has_numbers=distinct.dtype.kind in "fiu")


def _texts(distinct: Any) -> list[str]:
    if distinct.dtype.kind == "f" and distinct.dtype.itemsize == 4:  # 0.1 is the same category in either precision
        distinct = np.asarray(distinct, np.float32).astype(str).astype(np.float64)
    values = distinct if distinct.dtype.kind == "M" else distinct.tolist()  # which makes integers of nanoseconds
    return [value if type(value) is str else category_text(value) for value in values]


def _used_categories(codes: Array, distinct: Any) -> Categories:
    is_used = np.zeros(len(distinct) + 1, bool)
    is_used[codes] = True
    used = is_used[:-1].nonzero()[0]
    if len(used) == len(distinct):
        return Categories(codes, _texts(distinct))
    renumbered = is_used.cumsum() - 1
    renumbered[-1] = -1
    # Taking from a pandas index costs as much as listing a few hundred of its values.
    texts = _texts(distinct.take(used)) if len(distinct) > 200 else list(map(_texts(distinct).__getitem__, used))
    return Categories(renumbered.take(codes), texts)


def read_cells(cells: Any) -> Cells:
    """`cells` is a NumPy or pandas array. A column with no values counts as numbers, unless it is categorical."""
    dtype = cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return as_categories(cells)
    if isinstance(dtype, pd.PeriodDtype):
        return read_cells(cells.to_timestamp())
    holds = "string" if isinstance(dtype, pd.StringDtype) else dtype.kind
    holds = pd.api.types.infer_dtype(cells, skipna=True) if holds == "O" else holds
    if holds == "c":
        raise ValueError("Complex data not supported")
    if holds in {"M", "datetime", "datetime64", "date"}:
        return Dates(date_seconds(cells))
    if holds in {"m", "timedelta", "timedelta64"}:
        return _numbers(pd.to_timedelta(pd.Series(cells)).dt.total_seconds().array)
    if holds in _NUMBERS:
        return _numbers(cells)
    categories = as_categories(cells)
    if not categories.texts:
        return np.full(len(cells), np.nan)
    are_numbers = [isinstance(cell, Real) for cell in cells[categories.codes >= 0]] if "mixed" in holds else [False]
    return _numbers(cells) if all(are_numbers) else categories._replace(is_loose=True, has_numbers=any(are_numbers))


def date_seconds(dates: Any) -> Array:
    moments = pd.to_datetime(pd.Series(dates), utc=True).dt.tz_localize(None)
    return _numbers((moments - pd.Timestamp(0).as_unit("s")).dt.total_seconds().array)


def _numbers(cells: Any) -> Array:
    if not isinstance(cells, np.ndarray):
        return cells.to_numpy(np.float64, na_value=np.nan)
    try:
        return np.where(pd.isna(cells), np.nan, cells).astype(np.float64) if cells.dtype == object else cells
    except OverflowError:
        raise ValueError("Input contains infinity or a value too large for float64.") from None
