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

            frame = narwhals.from_native(table, eager_only=True, pass_through=True)
            if isinstance(frame, narwhals.DataFrame):
                return _one_by_one(
                    len(frame), [_from_narwhals(series) for series in frame.iter_columns()], frame.columns
                )
        cells = as_array(table)
        if cells.dtype.kind in "fiu":
            return cls(cells, {}, None, lambda position: cells[:, position])
        return _one_by_one(len(cells), list(cells.T), None)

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


def _one_by_one(rows: int, columns: list[Any], names: list[str] | None) -> Columns:
    others = {position: read_cells(_unpacked(column)) for position, column in enumerate(columns)}
    return Columns(np.empty((rows, 0)), others, None if names is None else tuple(names), columns.__getitem__)


def _unpacked(column: Any) -> Any:
    """An array of fixed-width text had no other way to hold numbers."""
    if not isinstance(column, np.ndarray) or column.dtype.kind not in "US":
        return column
    try:
        return column.astype(np.float64)
    except ValueError:
        return column.astype(object)


def _from_narwhals(series: Any) -> Any:
    """A column of another library's frame. This needs no pyarrow."""
    import narwhals

    kind = series.dtype
    if kind.is_numeric() or kind in (narwhals.Datetime, narwhals.Date, narwhals.Duration):
        return series.to_numpy()
    if len(series) > _FEW_ROWS and kind in (narwhals.String, narwhals.Categorical, narwhals.Enum):
        texts = series.cast(narwhals.String)
        if distinct := texts.drop_nulls().unique().to_list():
            codes = texts.replace_strict(distinct, range(len(distinct)), return_dtype=narwhals.Int32).fill_null(-1)
            return pd.Categorical.from_codes(codes.to_numpy(), pd.Index(distinct, object), validate=False)
    return np.fromiter(series.to_list(), object, len(series))
