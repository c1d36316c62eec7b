"""What searches of one table leave for later ones: trees, within a memory budget, and what they cost."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search.estimate import Estimate
from mfsknn.search.layout import Points
from mfsknn.search.members import Members

BUDGET = 192 << 20  # bytes of trees kept for each table
_MOST_GROVES = 256


@dataclass
class Grove:
    """The state of one batch of members."""

    rent: Array  # by member: work spent on scans that a tree would have saved
    planted: Array  # by member: whether its tree is kept
    trees: dict[int, Points] = field(default_factory=dict)
    latest: tuple[Hashable, Estimate] | None = None  # the last kind of search, and its costs


class Forest:
    """Trees are kept first come, first served: members are used in cycles, so evicting old ones would lose them all."""

    def __init__(self) -> None:
        self.size = 0
        self.descents: dict[Hashable, tuple[float, int]] = {}  # mean work per query, and of how many members
        self._groves: dict[Hashable, Grove] = {}
        self.lock = threading.Lock()

    def grove(self, members: Members) -> Grove:
        grove = self._groves.get(members.key)
        if grove is None:
            grove = Grove(np.zeros(len(members.widths)), np.zeros(len(members.widths), bool))
            if len(self._groves) < _MOST_GROVES:
                grove = self._groves.setdefault(members.key, grove)
        return grove

    def has_room(self, members: Members, rows: int) -> bool:
        """For a tree of the usual size."""
        return self._takes(members, rows * (8 * members.widest + 12))

    def _takes(self, members: Members, size: int) -> bool:
        """A few huge trees of a large ensemble would fill the budget and save next to nothing."""
        return self.size + size <= BUDGET and size * min(len(members.widths), 8) <= BUDGET

    def tree(self, members: Members, grove: Grove, member: int, build: Callable[[], Points]) -> Points:
        tree = grove.trees.get(member)
        if tree is None:
            tree = build()
            size = sum(array.nbytes if array.base is None else array.base.nbytes for array in tree)
            with self.lock:
                if self._takes(members, size) and member not in grove.trees and self._groves.get(members.key) is grove:
                    self.size += size
                    grove.trees[member], grove.planted[member] = tree, True
        return tree

    def watch(self, kind: Hashable, work: float) -> None:
        """Note the work per query of a tree search."""
        mean, count = self.descents.get(kind, (0.0, 0))
        self.descents[kind] = mean + (work - mean) / (count + 1), count + 1
