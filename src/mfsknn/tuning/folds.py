"""The one place where rows are divided into training and test rows.

Labels and groups are one value a row, best as integer codes. Every function returns (training rows, test rows) pairs
of ascending row numbers.
"""

import warnings
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from mfsknn.options import SEEDS
from mfsknn.words import counted

Split = tuple[np.ndarray, np.ndarray]
# A hold-out set of whole groups is put together from this many stratified parts.
_GROUP_PARTS = 20


def make_folds(
    labels: np.ndarray,
    *,
    seed: int,
    folds: int = 10,
    repeats: int = 1,
    test_share: float | None = None,
    groups: np.ndarray | None = None,
    times: np.ndarray | None = None,
) -> list[Split]:
    """`repeats` rounds of shuffled, stratified folds, or of one hold-out set if `test_share` is given.

    A group stays on one side of every split. With `times`, each test set is later than all its training rows,
    and the seed has no effect. How labels and groups are coded has no effect either.
    """
    if not isinstance(seed, Integral) or not 0 <= seed < SEEDS:
        raise ValueError(f"the seed must be a whole number from 0 to {SEEDS - 1}, not {seed!r}")
    if repeats < 1:
        raise ValueError(f"the number of repeats must be at least 1, not {repeats}")
    if test_share is not None and not 0 < test_share < 1:
        raise ValueError(f"the test share must be between 0 and 1, not {test_share}")
    labels = _by_appearance(labels)
    groups = None if groups is None else _by_appearance(groups)
    _check_count(2 if test_share else folds, labels, groups)
    if times is not None:
        if repeats > 1:
            raise ValueError("folds in order of time are the same in every round; leave out the repeats")
        cuts = np.array([1 - test_share]) if test_share else np.arange(1, folds + 1) / (folds + 1)
        return _in_time_order(np.asarray(times), cuts, groups)
    random = np.random.RandomState(seed)
    if test_share:
        return [_with_training(_held_out(labels, groups, test_share, random), len(labels)) for _ in range(repeats)]
    return [split for _ in range(repeats) for split in _stratified(labels, groups, folds, random)]


def ordered_folds(labels: np.ndarray, folds: int, groups: np.ndarray | None = None) -> list[Split]:
    """The unshuffled folds of `StratifiedKFold(folds)`, or with groups of `StratifiedGroupKFold(folds)`."""
    _check_count(folds, labels, groups)
    return _stratified(labels, groups, folds, None)


def _by_appearance(values: np.ndarray) -> np.ndarray:
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def _check_count(folds: int, labels: np.ndarray, groups: np.ndarray | None) -> None:
    if folds < 2:
        raise ValueError(f"the number of folds must be at least 2, not {folds}")
    count, unit = (len(labels), "row") if groups is None else (len(np.unique(groups)), "group")
    if folds > count:
        raise ValueError(f"{counted(count, unit)} can't be divided into {folds} parts; use fewer folds")


def _with_training(test: np.ndarray, rows: int) -> Split:
    return np.delete(np.arange(rows), test), np.sort(test)


def _stratified(labels: np.ndarray, groups: np.ndarray | None, folds: int, random: Any) -> list[Split]:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    if np.unique(labels, return_counts=True)[1].max() < folds:
        labels = np.zeros(len(labels), dtype=int)  # No class can reach every fold, which the splitters refuse.
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About a class with few rows.
        splits = list(splitter(folds, shuffle=random is not None, random_state=random).split(labels, labels, groups))
    # Balancing classes over few groups can leave a fold empty.
    return [(training, test) for training, test in splits if len(training) and len(test)]


def _held_out(labels: np.ndarray, groups: np.ndarray | None, share: float, random: Any) -> np.ndarray:
    from sklearn.model_selection import train_test_split

    wanted = share * len(labels)
    if groups is not None:
        parts = [test for _, test in _stratified(labels, groups, min(_GROUP_PARTS, groups.max() + 1), random)]
        parts = [parts[place] for place in random.permutation(len(parts))]
        sizes = np.cumsum([len(part) for part in parts[:-1]])
        return np.concatenate(parts[: np.argmin(abs(sizes - wanted)) + 1])
    size = min(max(round(wanted), 1), len(labels) - 1)
    counts = np.bincount(labels)
    rows = np.flatnonzero(counts[labels] > 1)  # The only row of a class trains.
    if min(size, len(rows) - size) < max((counts > 1).sum(), 1):
        return random.permutation(len(labels))[:size]
    return train_test_split(rows, test_size=size, stratify=labels[rows], random_state=random)[1]


def _in_time_order(times: np.ndarray, cuts: np.ndarray, groups: np.ndarray | None) -> list[Split]:
    """Test sets start at these shares of the rows, moved so that rows of one time stay together."""
    _, ranks, counts = np.unique(times, return_inverse=True, return_counts=True)
    if len(counts) <= len(cuts):
        raise ValueError(
            f"{len(cuts)} test sets in order of time need over {len(cuts)} different times, not {len(counts)}"
        )
    earlier = np.cumsum(counts)
    starts = [0]
    for place, cut in enumerate(cuts):
        nearest = int(np.argmin(abs(earlier - cut * len(times)))) + 1
        starts.append(min(max(nearest, starts[-1] + 1), len(counts) - len(cuts) + place))
    splits = []
    for start, end in pairwise([*starts[1:], len(counts)]):
        training, test = np.flatnonzero(ranks < start), np.flatnonzero((ranks >= start) & (ranks < end))
        if groups is not None:
            training = training[~np.isin(groups[training], groups[test])]
        if not len(training):
            raise ValueError("every earlier row shares a group with a test row; split by groups or by time, not both")
        splits.append((training, test))
    return splits
