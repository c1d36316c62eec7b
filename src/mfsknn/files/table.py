"""The result of reading a file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.files.layout import Layout


@dataclass(eq=False)
class Table:
    """A file's rows, ready for an estimator.

    `X` has the features: float64, datetime64 or category columns. `y`, `ids` and `groups` are object arrays of
    text, with None for a missing value; `times` is float64 or datetime64. Each is None if the file lacks it.
    """

    name: str
    X: pd.DataFrame = field(repr=False)
    y: np.ndarray | None = field(repr=False)
    layout: Layout = field(repr=False)
    header: bool
    ids: np.ndarray | None = field(default=None, repr=False)
    groups: np.ndarray | None = field(default=None, repr=False)
    times: np.ndarray | None = field(default=None, repr=False)
    ignored: dict[str, str] = field(default_factory=dict)  # From a column's name to why it is not in X.
    unlabelled: int = 0  # Rows without a label: left out of a training table, kept in a test table.
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.X)

    @property
    def numeric(self) -> list[str]:
        """Names of the columns of numbers and dates."""
        return self._names_of("numeric", "date")

    @property
    def categorical(self) -> list[str]:
        return self._names_of("categorical", "coded")

    def _names_of(self, *kinds: str) -> list[str]:
        return [self.layout.names[feature.column] for feature in self.layout.features if feature.kind in kinds]

    def summary(self) -> dict[str, Any]:
        """What was read, as plain values for `json.dumps`."""
        return {
            "file": self.name,
            "rows": self.rows,
            "header": self.header,
            "numeric": self.numeric,
            "categorical": self.categorical,
            "ignored": self.ignored,
            "unlabelled": self.unlabelled,
            "notes": self.notes,
        }
