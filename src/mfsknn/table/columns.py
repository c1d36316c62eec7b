"""One view of NumPy arrays, lists and data frames: a block of numbers, and the columns that are something else."""

import sys
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.table.spelling import TRUTHS

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_STRAY_TEXT = 0.1  # among real numbers, a share of texts up to this is taken for a mistake


class Categories(NamedTuple):
    codes: Array  # into `texts`; -1 is missing
    texts: list[str]
    stray: str | None = None  # a text among what are otherwise numbers


class Dates(NamedTuple):
    seconds: Array


def category_text(value: Any) -> str:
    """Categories are compared as text, in which 1, 1.0 and "1" are the same."""
    if isinstance(value, Real) and not isinstance(value, bool) and (isinstance(value, Integral) or value % 1 == 0):
        return str(int(value))  # type: ignore[call-overload]
    return str(value)


def as_categories(cells: Any) -> Categories:
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and the like can't be hashed
        codes, distinct = pd.factorize(pd.Series(cells, dtype=object).map(category_text, na_action="ignore"))
    if distinct.dtype == np.float32:  # 0.1 is the same category in either precision
        distinct = np.asarray(distinct).astype(str).astype(np.float64)
    return Categories(codes, [category_text(value) for value in distinct.tolist()])


def _read_series(cells: "pd.Series[Any]") -> Array | Categories | Dates:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return as_categories(cells)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    holds = pd.api.types.infer_dtype(cells, skipna=True) if cells.dtype.kind == "O" else cells.dtype.kind
    if holds in {"M", "datetime", "datetime64", "date"}:
        return Dates(_seconds(pd.to_datetime(cells, utc=True).dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")))
    if holds in {"m", "timedelta", "timedelta64"}:
        return _seconds(pd.to_timedelta(cells))
    if holds in {"f", "i", "u", *_NUMBERS} or cells.isna().all():
        return cells.mask(cells.isna(), np.nan).to_numpy(np.float64, na_value=np.nan)
    categories = as_categories(cells)
    if holds.startswith("mixed"):
        present = cells.dropna().tolist()
        texts = [cell for cell in present if isinstance(cell, str)]
        if texts and sum(isinstance(cell, Real) for cell in present) >= (1 - _STRAY_TEXT) * len(present):
            return categories._replace(stray=texts[0])
        if all(isinstance(cell, Real) for cell in present):
            return cells.mask(cells.isna(), np.nan).to_numpy(np.float64, na_value=np.nan)
    return categories


def _seconds(durations: "pd.Series[Any]") -> Array:
    return durations.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)


def _as_pandas(frame: Any) -> pd.DataFrame | None:
    """Another library's frame, converted column by column: that needs no pyarrow."""
    import narwhals

    wrapped = narwhals.from_native(frame, eager_only=True, pass_through=True)
    if not isinstance(wrapped, narwhals.DataFrame):
        return None
    columns = {}
    for series in wrapped.iter_columns():
        by_numpy = series.dtype.is_numeric() or series.dtype in (narwhals.Datetime, narwhals.Date, narwhals.Duration)
        columns[series.name] = series.to_numpy() if by_numpy else pd.Series(series.to_list(), dtype=object)
    return pd.DataFrame(columns)


def as_array(table: Any) -> Array:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(table):
        raise TypeError("Sparse data was passed, but dense data is required. Use '.toarray()' to convert it.")
    if isinstance(table, np.ma.MaskedArray):
        table = np.where(table.mask, np.nan, table.data if table.dtype.kind in "fiu" else table.data.astype(object))
    cells = np.asarray(table)
    if cells.dtype.kind in "US" and isinstance(table, list | tuple):
        cells = np.asarray(table, dtype=object)  # or NumPy would turn the numbers into text
    if cells.ndim != 2:
        raise ValueError(
            f"Expected 2D array, got {cells.ndim}D array instead. Reshape your data using array.reshape(-1, 1) if it "
            "has a single feature or array.reshape(1, -1) if it has a single sample."
        )
    return cells


@dataclass
class Columns:
    """`values` is a fresh float64 block. Its cells mean nothing in the columns that `others` lists."""

    values: Array
    others: dict[int, Categories | Dates]
    names: tuple[str, ...] | None
    source: Any

    @classmethod
    def of(cls, table: Any) -> "Columns":
        if isinstance(table, Columns):
            return table
        frame = table if isinstance(table, pd.DataFrame) else None
        if frame is None and not isinstance(table, np.ndarray | list | tuple):
            frame = _as_pandas(table)
        source = frame
        if frame is None:
            cells = as_array(table)
            if cells.dtype.kind in "fiu":
                return cls(np.array(cells, np.float64, order="C"), {}, None, cells)
            source = frame = pd.DataFrame(cells, dtype=object if cells.dtype.kind in "OUS" else None)
            if cells.dtype.kind in "US":
                frame = frame.apply(_numbers_if_all)  # such an array had no other way to hold them

        plain = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes], bool)
        others: dict[int, Categories | Dates] = {}
        if plain.all():
            values = np.array(frame.to_numpy(np.float64), order="C")
        else:
            by_column = np.empty(frame.shape[::-1])
            by_column[plain] = frame.iloc[:, plain].to_numpy(np.float64).T
            truths = np.flatnonzero([dtype == np.dtype(bool) for dtype in frame.dtypes])
            for position, cells in zip(truths.tolist(), frame.iloc[:, truths].to_numpy(np.int8).T, strict=True):
                others[position], plain[position] = Categories(cells, list(TRUTHS)), True  # quick for hundreds
            for position in np.flatnonzero(~plain).tolist():
                column = _read_series(frame.iloc[:, position])
                if isinstance(column, Categories | Dates):
                    others[position] = column
                else:
                    by_column[position] = column
            values = np.ascontiguousarray(by_column.T)
        names = tuple(frame.columns.tolist())
        return cls(
            values, others, names if all(issubclass(kind, str) for kind in set(map(type, names))) else None, source
        )

    def categories(self, position: int) -> Categories:
        """A column as categories, whatever it holds. Long integer codes keep all their digits."""
        column = self.others.get(position)
        if isinstance(column, Categories):
            return column
        is_frame = isinstance(self.source, pd.DataFrame)
        return as_categories(self.source.iloc[:, position] if is_frame else self.source[:, position])


def _numbers_if_all(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    try:
        return cells.astype(np.float64)
    except ValueError:
        return cells
