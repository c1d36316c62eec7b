"""Members as the search wants them: distinct columns with counts, and identical members merged."""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search.layout import Subsets


class Members:
    """Column subsets that are searched together.

    `draws` has a row of column numbers for each member. With `separate`, each member votes on a ballot of its own.
    """

    def __init__(self, draws: Array, *, separate: bool = False) -> None:
        draws = np.sort(np.asarray(draws, np.uint32), axis=1)
        self.count, self.size = draws.shape
        self.key = (draws.shape, separate, draws.tobytes())
        copies = np.ones(self.count, np.int64)
        if not separate and self.count > 1:
            whole_rows = draws.view(f"V{4 * self.size}")[:, 0]
            _, firsts, copies = np.unique(whole_rows, return_index=True, return_counts=True)
            draws = draws[firsts]
        is_new = np.ones(draws.shape, bool)
        is_new[:, 1:] = draws[:, 1:] != draws[:, :-1]
        runs = np.append(np.flatnonzero(is_new), draws.size)
        self.widths = is_new.sum(axis=1)
        self.widest = int(self.widths.max())
        self.ballots = self.count if separate else 1
        self.subsets = Subsets(
            starts=np.append(0, self.widths.cumsum()),
            columns=draws[is_new],
            times=(runs[1:] - runs[:-1]).astype(np.float64),
            copies=copies.astype(np.int64),
            ballots=np.arange(len(draws)) if separate else np.zeros(len(draws), np.int64),
        )

    def count_among(self, marks: Array) -> Array:
        """By (merged) member, how many of its columns are marked."""
        return np.add.reduceat(marks[self.subsets.columns], self.subsets.starts[:-1], dtype=np.int64)

    def columns_of(self, member: int) -> tuple[Array, Array]:
        """The distinct columns of one (merged) member, and how often each counts."""
        span = slice(self.subsets.starts[member], self.subsets.starts[member + 1])
        return self.subsets.columns[span], self.subsets.times[span]
