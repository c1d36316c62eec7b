"""The rows that are learned from, and those that judge what was learned. Content picks them, never position."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mfsknn.arrays import Array
from mfsknn.table.hashing import content_order, scramble, seeded
from mfsknn.tuning.tuner import Tuner

_LESSON_ROWS, _LESSON_CELLS = (4000, 16_000), 500_000  # to learn from: more rows if they are narrow
_MOST_TO_JUDGE_ON = 1000
_MOST_NEIGHBOURS = 50_000  # rows that judged rows search
_MOST_CELLS = 1 << 25  # of those rows, unless the two samples alone have more
_FIRST_OF_EACH_CLASS = 8
_FOLDS = 4


@dataclass(frozen=True)
class Sample:
    """Rows in a seeded order, any start of which holds the classes in proportion and a few of each rare one."""

    values: Array
    labels: Array
    groups: Array  # rows of a group never judge one another; without groups, each row is its own
    weights: Array  # by row, from the class prior

    @classmethod
    def of(cls, tuner: Tuner) -> "Sample":
        space = tuner.space
        order = content_order(space.values, space.labels, tuner.seed, tuner.groups)
        labels = space.labels[order].astype(np.int64)
        early = min(_FIRST_OF_EACH_CLASS, _MOST_TO_JUDGE_ON // (4 * len(space.class_counts)))
        turns = _places_in_class(labels)
        progress = np.where(turns < early, 0, turns / space.class_counts[labels])
        columns = space.values.shape[1]
        most = max(most_to_learn_from(columns) + _MOST_TO_JUDGE_ON, min(_MOST_NEIGHBOURS, _MOST_CELLS // columns))
        kept = np.argsort(progress, kind="stable")[:most]
        order, labels = order[kept], labels[kept]
        groups = np.arange(len(order)) if tuner.groups is None else tuner.groups[order]
        return cls(space.values[order], labels, groups, tuner.poll.weights[labels])

    def __len__(self) -> int:
        return len(self.labels)

    def rows(self, numbers: Array | slice) -> "Sample":
        return Sample(self.values[numbers], self.labels[numbers], self.groups[numbers], self.weights[numbers])

    def folds(self) -> Iterator[tuple[Array, Array]]:
        """Rows to learn from and rows to judge on, from different groups, until enough have been judged."""
        _, firsts, groups = np.unique(self.groups, return_index=True, return_inverse=True)
        if len(firsts) < 2:
            return
        # Dealing groups out class by class, in the sample's order, keeps the folds alike.
        dealt = np.empty(len(firsts), np.int64)
        dealt[np.lexsort((firsts, self.labels[firsts]))] = np.arange(len(firsts)) % _FOLDS
        folds, judged = dealt[groups], 0
        for fold in range(min(_FOLDS, len(firsts))):
            held = np.flatnonzero(folds == fold)[:_MOST_TO_JUDGE_ON]
            yield np.flatnonzero(~np.isin(groups, groups[held]))[: most_to_learn_from(self.values.shape[1])], held
            judged += len(held)
            if judged >= 0.7 * _MOST_TO_JUDGE_ON and len(self) > _MOST_TO_JUDGE_ON:
                return


def most_to_learn_from(columns: int) -> int:
    return int(np.clip(_LESSON_CELLS // columns, *_LESSON_ROWS))


def _places_in_class(labels: Array) -> Array:
    by_class, places = np.argsort(labels, kind="stable"), np.empty(len(labels), np.int64)
    places[by_class] = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return places


def uniform_numbers(seed: int, stream: int, shape: tuple[int, int]) -> Array:
    """In [0, 1), and the same under every version of NumPy."""
    hashes = scramble(scramble(seeded(seed, shape[0]), stream)[:, None], np.arange(shape[1]))
    return (hashes >> np.uint64(11)) / 2.0**53
