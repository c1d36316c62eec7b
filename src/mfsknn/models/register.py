"""What each training row is called."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.search import Array


class Register:
    """The id of each row of a `Space`, in its order, and the user's name for it if any row has one.

    Like the space, it keeps room to grow and fills gaps from the end, so an update copies only the rows it touches.
    """

    def __init__(self, ids: Array, next_id: int, names: Array | None = None) -> None:
        self._ids, self._names, self._count, self.next_id = ids, names, len(ids), next_id

    def __reduce__(self) -> tuple[Any, ...]:
        return Register, (self.ids.copy(), self.next_id, self.names)

    @property
    def ids(self) -> Array:
        return self._ids[: self._count]

    @property
    def names(self) -> Array | None:
        return None if self._names is None else self._names[: self._count]

    def select(self, rows: Array) -> "Register":
        """A copy that holds these rows."""
        return Register(self.ids[rows], self.next_id, None if self.names is None else self.names[rows])

    def add(self, count: int, names: Array | None) -> None:
        start, stop = self._count, self._count + count
        if stop > len(self._ids):
            spare = stop + stop // 4 - start
            self._ids = np.append(self.ids, np.zeros(spare, np.int64))
            self._names = None if self.names is None else np.append(self.names, np.full(spare, None))
        if names is not None and self._names is None:
            self._names = np.full(len(self._ids), None)
        self._ids[start:stop] = np.arange(self.next_id, self.next_id + count)
        if self._names is not None:
            self._names[start:stop] = names
        self._count, self.next_id = stop, self.next_id + count

    def remove(self, count: int, places: Array, sources: Array) -> None:
        """Follow `Space.remove`, which moved the rows at `sources` to `places`."""
        self._ids[places] = self._ids[sources]
        if self._names is not None:
            self._names[places] = self._names[sources]
            self._names[self._count - count : self._count] = None
        self._count -= count

    def oldest(self, count: int) -> Array:
        return self.ids.argmin(0, keepdims=True) if count == 1 else np.argpartition(self.ids, count - 1)[:count]

    def find(self, ids: Any) -> Array:
        """The rows with these ids, all of which must exist."""
        wanted = np.asarray(list(ids) if isinstance(ids, set | frozenset | Iterator) else ids).reshape(-1)
        if wanted.dtype.kind == "O":
            wanted = np.array(wanted.tolist())
        if wanted.size == 0:
            return np.empty(0, np.int64)
        if wanted.dtype.kind not in "iu":
            raise ValueError(f"Row ids are whole numbers, not {wanted.tolist()[0]!r}. Nothing was removed.")
        rows = np.flatnonzero(self.ids == wanted[0] if len(wanted) == 1 else np.isin(self.ids, wanted))
        if len(rows) < len(wanted) and len(unknown := np.setdiff1d(wanted, self.ids)):
            listed = ", ".join(map(str, unknown[:10].tolist()))
            raise ValueError(f"The model has no row with id {listed}. Nothing was removed.")
        return rows


def row_names(names: Any, rows: int) -> Array | None:
    """The user's names as text, with None for a missing one."""
    if names is None:
        return None
    cells = np.asarray(names, object)
    if cells.shape != (rows,):
        raise ValueError(f"There are {rows} rows, but their names have shape {cells.shape}.")
    return np.array([None if gap else str(name) for name, gap in zip(cells, pd.isna(cells), strict=True)], object)
