"""One view of NumPy arrays, lists and data frames: a block of numbers, and the columns that are something else."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.table.cells import Categories, Cells, as_categories, read_cells

_FEW_ROWS = 2000  # up to which Python's own strings are quicker than asking a frame library to number them


@dataclass
class Columns:
    """The arrays may be the caller's own, so they are only read."""

    numbers: Array  # (rows, the columns that aren't in `others`), of any type of number
    others: dict[int, Cells]
    names: tuple[str, ...] | None
    original: Callable[[int], Any]  # a column as it came

    @classmethod
    def of(cls, table: Any) -> "Columns":
        if isinstance(table, Columns):
            return table
        if isinstance(table, pd.DataFrame):
            return _of_pandas(table)
        if not isinstance(table, np.ndarray | list | tuple):
            import narwhals

            frame = narwhals.from_native(table, pass_through=True)
            if isinstance(frame, narwhals.LazyFrame):
                raise TypeError("A lazy frame was passed, but its rows are required. Use '.collect()' to compute them.")
            if isinstance(frame, narwhals.DataFrame):
                return _of_narwhals(frame)
        cells = as_array(table)
        if cells.dtype.kind in "fiu":
            return cls(cells, {}, None, lambda position: cells[:, position])
        others = {position: read_cells(_unpacked(column)) for position, column in enumerate(cells.T)}
        return cls(np.empty((len(cells), 0)), others, None, lambda position: cells[:, position])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), self.numbers.shape[1] + len(self.others)

    def categories(self, position: int) -> Categories:
        """A column as categories, whatever it holds. Long integer codes keep all their digits."""
        column = self.others.get(position)
        return column if isinstance(column, Categories) else as_categories(self.original(position))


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


def _of_pandas(frame: pd.DataFrame) -> Columns:
    plain = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes.tolist()], bool)
    numbers, others = frame, {}
    if not plain.all():
        rest = np.flatnonzero(~plain)
        numbers, columns = frame.take(np.flatnonzero(plain), axis=1), frame.take(rest, axis=1).items()
        others = {
            position: read_cells(_array_of(series))
            for position, (_, series) in zip(rest.tolist(), columns, strict=True)
        }
    names = tuple(frame.columns.tolist())
    are_texts = all(issubclass(kind, str) for kind in set(map(type, names)))
    return Columns(numbers.to_numpy(), others, names if are_texts else None, lambda at: _array_of(frame.iloc[:, at]))


def _array_of(series: "pd.Series[Any]") -> Any:
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _unpacked(column: Array) -> Array:
    """An array of strings had no other way to hold numbers."""
    if column.dtype.kind not in "UST":
        return column
    try:
        return column.astype(np.float64)
    except ValueError:
        return column.astype(object)


def _of_narwhals(frame: Any) -> Columns:
    """Another library's frame, column by column: that needs no pyarrow."""
    import narwhals

    def cells_of(series: Any) -> Cells:
        kind = series.dtype
        if kind.is_numeric() or kind in (narwhals.Datetime, narwhals.Date, narwhals.Duration):
            return read_cells(series.to_numpy())
        is_declared = kind in (narwhals.Categorical, narwhals.Enum)
        if is_declared or (kind == narwhals.String and len(series) > _FEW_ROWS):
            series = series.cast(narwhals.String)
            if texts := series.drop_nulls().unique().to_list():
                codes = series.replace_strict(texts, range(len(texts)), return_dtype=narwhals.Int32).fill_null(-1)
                return Categories(codes.to_numpy(), texts, is_loose=not is_declared)
        return read_cells(np.fromiter(series.to_list(), object, len(series)))

    others = dict(enumerate(map(cells_of, frame.iter_columns())))
    return Columns(np.empty((len(frame), 0)), others, tuple(frame.columns), lambda at: frame[:, at].to_numpy())
