"""When a model that grows from a few rows is scaled and tuned again."""

from dataclasses import dataclass, replace

import numpy as np

from mfsknn.arrays import Array
from mfsknn.table.scaling import Scaling

FEWEST_TO_SETTLE = 20  # a fit on fewer rows is the start of a stream
SETTLES_AT = 500
COLUMN_SETTLES_AT = 30  # values from its first variation on: the range of the first two could be any size
_ESTABLISHED = 10  # rows from which a class has a say in tuning


def _established(class_counts: Array) -> int:
    return int(np.count_nonzero(class_counts >= _ESTABLISHED))


def is_enough(class_counts: Array, rows: int, window: int | None) -> bool:
    return bool(class_counts.sum() >= min(rows, window or rows) and np.count_nonzero(class_counts) > 1)


def still_settling(settling: dict[int, int], before: Scaling, after: Scaling, arrived: Array) -> dict[int, int]:
    """By column, how many more values it needs, now that these rows have arrived."""
    varying = np.flatnonzero((before.factors == 0) & (after.factors > 0) & ~after.categorical).tolist()
    needed, counts = dict.fromkeys(varying, COLUMN_SETTLES_AT) | settling, (~np.isnan(arrived)).sum(axis=0).tolist()
    return {column: count - counts[column] for column, count in needed.items() if count > counts[column]}


@dataclass(frozen=True)
class Stream:
    """Refits are spaced geometrically, so together they cost a few times the last."""

    refit_at: int | None  # the next id at which to refit; None while settled
    classes: int  # the most established classes that any refit has seen

    def refitted(self, class_counts: Array, next_id: int, window: int | None) -> "Stream":
        """A young stream is refitted each time it has grown by half."""
        rows, classes = int(class_counts.sum()), max(self.classes, _established(class_counts))
        if is_enough(class_counts, SETTLES_AT, window):
            return Stream(None, classes)
        lacking = min(SETTLES_AT, window or SETTLES_AT) - rows
        return Stream(next_id + max(1, min(rows // 2, lacking if lacking > 0 else rows)), classes)

    def meeting(self, class_counts: Array, first_new_id: int) -> "Stream":
        """Rows that come sorted by class settle on the first classes alone, so a further one calls for a refit."""
        if _established(class_counts) <= self.classes:
            return self
        soon = first_new_id + int(class_counts.sum()) // 8
        return replace(self, refit_at=soon if self.refit_at is None else min(soon, self.refit_at))
