"""What each training row is called."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.arrays import Array


class Register:
    """By row of a `Space`: its id, and where any row has one, the user's name for it and the code of its group.

    Like the space, it keeps room to grow and fills gaps from the end, so an update copies only the rows it touches.
    """

    def __init__(self, ids: Array, next_id: int, names: Array | None = None, groups: Array | None = None) -> None:
        given = {"ids": ids, "names": names, "groups": groups}
        self._columns = {name: column for name, column in given.items() if column is not None}
        self._count, self.next_id = len(ids), next_id

    def __reduce__(self) -> tuple[Any, ...]:
        return Register, (self.ids, self.next_id, self.names, self.groups)

    @property
    def ids(self) -> Array:
        return self._columns["ids"][: self._count]

    @property
    def names(self) -> Array | None:
        return self._columns["names"][: self._count] if "names" in self._columns else None

    @property
    def groups(self) -> Array | None:
        """A row added after the fit is a group of its own, with a negative code."""
        return self._columns["groups"][: self._count] if "groups" in self._columns else None

    def select(self, rows: Array) -> "Register":
        """A copy that holds these rows."""
        return Register(next_id=self.next_id, **{name: column[rows] for name, column in self._columns.items()})

    def add(self, count: int, names: Array | None) -> None:
        start, stop, ids = self._count, self._count + count, np.arange(self.next_id, self.next_id + count)
        if names is not None and self.names is None:
            self._columns["names"] = np.full(start, None)
        arriving = {"ids": ids, "names": names, "groups": -1 - ids}
        for name, column in self._columns.items():
            if stop > len(column) or not column.flags.writeable:
                column = self._columns[name] = np.append(column[:start], np.empty(count + stop // 4, column.dtype))
            column[start:stop] = arriving[name]
        self._count, self.next_id = stop, self.next_id + count

    def remove(self, count: int, places: Array, sources: Array) -> None:
        """Follow `Space.remove`, which moved the rows at `sources` to `places`."""
        for name, column in self._columns.items():
            column = self._columns[name] = np.require(column, requirements=["W"])
            column[places] = column[sources]
        if self.names is not None:
            self.names[self._count - count :] = None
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
