"""The one loop that scores candidates by cross-validation, in each of its forms."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.options import option
from mfsknn.search import Space, group_runs
from mfsknn.table.hashing import content_order
from mfsknn.tuning import folds, racing
from mfsknn.tuning.poll import Panel, Poll, class_weights
from mfsknn.tuning.results import Choice
from mfsknn.tuning.scoring import Scorer

_YARDSTICK_ROWS = 10_000  # of a race's order, on which winners of different races are compared
_KEPT_FOLDS = 128 << 20  # bytes of fold tables kept from one choice to the next


class Tuner:
    """Judges candidates on one training table. `wanted` is the class prior; `groups` are codes."""

    def __init__(
        self, poll: Poll, cv: Any, scoring: str, scale: str, wanted: Array | None, groups: Array | None, seed: int
    ) -> None:
        self.scorer = Scorer(scoring, poll.weights)
        self.poll, self.space = replace(poll, labels_only=self.scorer.needs_only_labels), poll.space
        self.cv, self.scale, self.wanted, self.groups, self.seed = cv, scale, wanted, groups, seed
        self._kept_folds: dict[int, Poll] = {}

    @property
    def leaves_one_out(self) -> bool:
        return isinstance(self.cv, str)

    @property
    def rows_at_hand(self) -> int:
        """The fewest training rows that any judged row may use; 0 if there is nothing to judge on."""
        if not self.leaves_one_out:
            return min(len(train) for train, _ in self._splits)
        if self.groups is not None and self.groups.max() == 0:
            raise ValueError(
                f"All rows are in one group, so none can be left out. Leave out {option('groups')}, or fix the "
                f"parameters with {option('subset_size')} or {option('n_neighbors')}."
            )
        return self.space.count - (1 if self.groups is None else int(np.bincount(self.groups).max()))

    def choose(self, panel: Panel, candidates: int, label: str) -> Choice:
        asked = np.arange(candidates)
        if self.rows_at_hand == 0:
            return Choice(np.zeros(candidates), np.zeros(candidates, np.int64))
        if not self.leaves_one_out:
            return self._on_folds(panel, asked, label)
        ends = racing.round_ends(self.space.count) if self.cv == "race" else [self.space.count]
        return self._race(panel, asked, ends, label)

    def yardstick(self, panel: Panel, candidate: int, choice: Choice | None = None) -> tuple[float, int]:
        """A score, and its rows, that compares with this method's other results. `choice` may already hold it."""
        rows = min(self.space.count, _YARDSTICK_ROWS) if self.cv == "race" else self.space.count
        if self.rows_at_hand == 0:
            return 0.0, 0
        if choice is None or (self.leaves_one_out and choice.rows[candidate] != rows):
            asked, candidate = np.array([candidate]), 0
            label = "Scoring"
            choice = (
                self._race(panel, asked, [rows], label) if self.leaves_one_out else self._on_folds(panel, asked, label)
            )
        return float(choice.scores[candidate]), int(choice.rows[candidate])

    @cached_property
    def _left_out(self) -> tuple[Poll, Array, Array]:
        """A table in which each group is a run of rows, the order to leave rows out in, and each one's run."""
        poll, space, groups = self.poll, self.space, self.groups
        skips = np.arange(space.count)[:, None] + np.array([0, 1])
        if groups is not None:
            by_group, skips = group_runs(groups, groups)
            space = Space(space.values[by_group], space.labels[by_group], len(space.class_counts), space.scaling)
            poll, groups, skips = replace(poll, space=space), groups[by_group], skips[by_group]
        if self.cv == "race" and space.count > racing.FULL_UP_TO:
            return poll, content_order(space.values, space.labels, self.seed, groups), skips
        return poll, np.arange(space.count), skips

    def _race(self, panel: Panel, asked: Array, ends: list[int], label: str) -> Choice:
        poll, order, skips = self._left_out
        scores, rows = np.zeros(len(asked)), np.zeros(len(asked), np.int64)
        alive, evidence = np.arange(len(asked)), None
        for start, end in zip([0, *ends], ends, strict=False):
            self.scorer.check_size(len(alive), end)
            fresh = self._evidence(poll, panel, asked[alive], poll.space, order[start:end], skips, label)
            evidence = fresh if evidence is None else np.concatenate([evidence, fresh], axis=1)
            labels = poll.space.labels[order[:end]]
            row_scores, weights = self.scorer.row_scores(evidence, labels), self.scorer.row_weights(labels)
            scores[alive], rows[alive] = (row_scores * weights).sum(axis=1), end
            if end < ends[-1]:
                staying = racing.survivors(row_scores, weights, self.scorer.spread_factor, len(order))
                alive, evidence = alive[staying], evidence[staying]
                if len(alive) == 1:
                    break
        return Choice(scores, rows)

    def _evidence(
        self, poll: Poll, panel: Panel, asked: Array, source: Space, rows: Array, skips: Array | None, label: str
    ) -> Array:
        labels = source.labels[rows]
        blocks = poll.ask(panel, asked, source.values[rows], None if skips is None else skips[rows], label)
        return np.concatenate([self.scorer.evidence(answer, labels[block]) for block, answer in blocks], axis=1)

    def _on_folds(self, panel: Panel, asked: Array, label: str) -> Choice:
        scores, judged = [], 0
        for poll, test in self._folds():
            self.scorer.check_size(len(asked), len(test))
            evidence = self._evidence(poll, panel, asked, self.space, test, None, label)
            scores.append(self.scorer.scores(evidence, self.space.labels[test]))
            judged += len(test)
        return Choice(np.mean(scores, axis=0), np.full(len(asked), judged), np.array(scores))

    def _folds(self) -> Iterator[tuple[Poll, Array]]:
        space = self.space
        for fold, (train, test) in enumerate(self._splits):
            poll = self._kept_folds.get(fold)
            if poll is None:
                classes, categorical = len(space.class_counts), space.scaling.categorical
                part = Space.fitted(space.values[train], space.labels[train], classes, categorical, self.scale)
                poll = replace(self.poll, space=part, weights=class_weights(self.wanted, part.class_counts))
                if (fold + 1) * 2 * space.values.nbytes <= _KEPT_FOLDS:
                    self._kept_folds[fold] = poll
            try:
                yield poll, test
            finally:
                poll.space.forget_trees()  # or each fold would have a budget of its own

    @cached_property
    def _splits(self) -> list[tuple[Array, Array]]:
        labels, numbers = self.space.labels.astype(np.int64), np.arange(self.space.count)
        if isinstance(self.cv, Integral):
            splits = folds.ordered_folds(labels, int(self.cv), groups=self.groups)
        elif isinstance(self.cv, Real):
            splits = folds.make_folds(labels, test_share=float(self.cv), groups=self.groups, seed=self.seed)
        elif hasattr(self.cv, "split"):
            # A copy, because splitting may advance the splitter's random state.
            splits = copy.deepcopy(self.cv).split(self.space.values, labels, self.groups)
        else:
            splits = self.cv
        pairs = [(numbers[train], numbers[test]) for train, test in splits]
        if not pairs or not all(len(train) and len(test) for train, test in pairs):
            raise ValueError("cv gave no split, or one with no training or no test rows.")
        if self.groups is not None and any(
            np.isin(self.groups[test], self.groups[train]).any() for train, test in pairs
        ):
            raise ValueError("cv puts rows of one group on both sides of a split. Use a splitter such as GroupKFold.")
        return pairs
