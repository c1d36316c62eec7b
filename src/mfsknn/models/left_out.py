"""Training rows that a fitted model is asked about, each without itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.models.model import Model
from mfsknn.search import Queries, Space, group_runs
from mfsknn.table.hashing import content_order
from mfsknn.table.labels import encode_labels
from mfsknn.tuning.poll import Poll, Voter


def can_leave_out(model: Model, groups: Any) -> bool:
    codes = _group_codes(model, groups)
    return (model.space.count if codes is None else len(np.unique(codes))) > 1


def _group_codes(model: Model, groups: Any) -> Array | None:
    """By row of the model's space: of `groups`, which are in order of id, or else of those that it was fitted with."""
    if groups is None:
        return model.register.groups
    return encode_labels(groups, model.space.count, "groups")[1][np.argsort(np.argsort(model.ids))]


def _dealt(groups: Array, labels: Array, most: int) -> Array:
    """Each row's fold. A group is often of one class, so a fold gets several, dealt class by class."""
    firsts = np.unique(groups, return_index=True)[1]
    turns = np.argsort(np.argsort(labels[firsts], kind="stable"))
    return turns[groups] % min(most, max(2, len(firsts) // 4))


@dataclass(frozen=True)
class LeftOut:
    """A sample that depends on the rows' contents and the model's seed, never on their order."""

    poll: Poll  # among the rows that vote
    values: Array
    labels: Array
    skips: Array
    folds: Array  # rows that are left out together have the same number
    voting_folds: Array

    @classmethod
    def sample(cls, model: Model, groups: Any, asked: int, voting: int, folds: int | None = None) -> "LeftOut":
        """At most `asked` rows, each judged by at most `voting` rows outside its group. `groups` are in order of id.

        With `folds`, the groups are dealt into at most so many, and a row's whole fold is left out.
        """
        if not can_leave_out(model, groups):
            raise ValueError("No row can be left out: that needs at least two rows, in different groups.")
        poll, space, codes = model.poll(), model.space, _group_codes(model, groups)
        order = content_order(space.values, space.labels, model.seed, codes)
        # Without groups, each row is a group of its own. A group's rows must be a run, to be skipped.
        codes = np.arange(space.count) if codes is None else pd.factorize(codes[order])[0]
        if folds is not None:
            codes = _dealt(codes, space.labels[order], folds)
        voting = max(voting, int(np.argmax(codes != codes[0])) + 1)  # so that every row has a voter
        by_group, skips = group_runs(codes[:voting], codes[:asked])
        voters, rows = order[by_group], order[:asked]
        part = Space(space.values[voters], space.labels[voters], len(model.classes), space.scaling)
        return cls(
            replace(poll, space=part), space.values[rows], space.labels[rows], skips, codes[:asked], codes[by_group]
        )

    def blocks(self, answer_size: int) -> Iterator[tuple[slice, Queries]]:
        return self.poll.blocks(self.values, self.skips, answer_size)

    def own_shares(self, voter: Voter) -> Array:
        """By row, the share of the vote that its own class gets."""
        shares = np.empty(len(self.labels))
        for block, queries in self.blocks(len(self.poll.weights)):
            shares[block] = voter.probabilities(self.poll, queries)[np.arange(len(queries)), self.labels[block]]
        return shares
