"""How much an ensemble owes to each column, measured on training rows that are left out of their own vote."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel
from mfsknn.models.ensemble import Ensemble
from mfsknn.models.left_out import LeftOut
from mfsknn.models.model import Model
from mfsknn.models.neighbours import Nearest
from mfsknn.progress import progress_bar
from mfsknn.search import TIE
from mfsknn.search.distance import difference
from mfsknn.table.hashing import scramble, seeded
from mfsknn.tuning.poll import Voter

_WORK = 4e11  # differences of two cells that the searches may take
# Precision comes from the rows asked about, so the rows that vote are thinned first.
_MOST_ASKED, _FEWEST_ASKED = 5000, 200
_MOST_VOTING, _FEWEST_VOTING = 20_000, 2000
_WIDEST_TO_SWAP = 128  # on 279 columns, contrasts found planted ones as well, in a fiftieth of the time
_ROUNDING = 1e-12
_MOST_FOLDS, _FOLD_ROWS = 50, 20
_DISSENT = 0.02  # of a vote, lent to a row of another class: a unanimous vote has no wrong voter to compare


def column_importances(model: Model, groups: Any = None) -> Array:
    """By column, its part of what all columns give to the true class's vote: at least 0, and 1 in all.

    All are 0 if no column helps. With `groups`, one for each row in order of id, a row's whole group is left out.
    """
    if isinstance(model.fit.voter, Nearest):
        raise ValueError("Column importances are measured for the ensembles, MFS and auto, not for kNN or selection.")
    if groups is not None:
        return _measure(model, groups)
    if model.importances is None:  # SelectFromModel asks again at every transform
        model.importances = _measure(model, None)
    return model.importances.copy()


def _measure(model: Model, groups: Any) -> Array:
    voter, (rows, columns) = model.fit.voter, model.space.values.shape
    width = float(columns)  # of a member; swapping every column costs as much as this many votes
    if isinstance(voter, Ensemble):
        width = 1 + np.count_nonzero(np.diff(np.sort(voter.subsets))) / voter.searches
    pairs = _WORK / (voter.searches * width)
    least = min(rows, _FEWEST_ASKED) * min(rows, _FEWEST_VOTING)
    swapping = columns <= _WIDEST_TO_SWAP and pairs / width >= least
    pairs /= width if swapping else 1
    voting = min(rows, int(np.clip(pairs / _MOST_ASKED, _FEWEST_VOTING, _MOST_VOTING)))
    asked = int(np.clip(pairs / voting, _FEWEST_ASKED, _MOST_ASKED))
    folds = int(np.clip(min(rows, asked) // _FOLD_ROWS, 2, _MOST_FOLDS)) if swapping else None
    sample = LeftOut.sample(model, groups, asked, voting, folds)
    if np.count_nonzero(sample.poll.space.class_counts) < 2:
        return np.zeros(columns)
    weights = sample.poll.weights[sample.labels]
    weights /= weights.sum()
    gains = _as_shares(_contrasts(voter, sample, weights, model.seed))
    if swapping:  # A swap underrates a column that few members drew, and a contrast one that many did.
        gains += _as_shares(_swap_losses(voter, sample, weights, model.seed))
    # SelectFromModel ranks by absolute value, so a harmful column must not be left negative.
    return _as_shares(gains).clip(0)


def _as_shares(gains: Array) -> Array:
    """Those above 0 add up to 1."""
    gains = np.where(abs(gains) > _ROUNDING, gains, 0)
    return gains / gains[gains > 0].sum() if gains.max() > 0 else np.zeros(len(gains))


def _strangers(labels: Array, pool: Array, hashes: Array) -> Array:
    """For each of `labels`, a random place in `pool` that holds another; the pool has at least two."""
    order = np.argsort(pool, kind="stable")
    start, stop = (np.searchsorted(pool[order], labels, side) for side in ("left", "right"))
    steps = hashes % (len(pool) - (stop - start)).astype(np.uint64)
    return order[(stop + steps.astype(np.int64)) % len(pool)]


def _swapped(sample: LeftOut, seed: int) -> Iterator[tuple[int, LeftOut]]:
    """For each column, the sample with values from other classes in it. Each lasts until the next is taken.

    A plain shuffle would often hand a row a value of its own class: as much noise, for less signal. Values change
    hands within a fold, because a giver that voted would be found by its value, and make any column look useful.
    """
    swapped, (count, columns) = replace(sample, values=sample.values.copy()), sample.values.shape
    folds = [np.flatnonzero(sample.folds == fold) for fold in np.unique(sample.folds)]
    folds = [rows for rows in folds if np.ptp(sample.labels[rows])]
    with progress_bar("Weighing the columns", columns, sample.poll.verbose) as advance:
        for column in range(columns):
            hashes = scramble(seeded(seed, count), column)
            for rows in folds:
                givers = rows[_strangers(sample.labels[rows], sample.labels[rows], hashes[rows])]
                swapped.values[rows, column] = sample.values[givers, column]
            yield column, swapped
            swapped.values[:, column] = sample.values[:, column]
            advance(1)


def _swap_losses(voter: Voter, sample: LeftOut, weights: Array, seed: int) -> Array:
    """What the true class loses of the vote when a column is swapped."""
    if not isinstance(voter, Ensemble):
        before = sample.own_shares(voter)
        return np.array([(before - swapped.own_shares(voter)) @ weights for _, swapped in _swapped(sample, seed)])
    # Before class weights a vote is the sum of its members', so only those that drew the column are asked again.
    sample = replace(sample, poll=replace(sample.poll, weights=np.ones(len(sample.poll.weights))))
    alone = np.array([sample.own_shares(Ensemble(subset[None], voter.metric)) @ weights for subset in voter.subsets])
    losses = np.zeros(sample.values.shape[1])
    for column, swapped in _swapped(sample, seed):
        drew = (voter.subsets == column).any(axis=1)
        if drew.any():
            after = swapped.own_shares(Ensemble(voter.subsets[drew], voter.metric)) @ weights
            losses[column] = (alone[drew].mean() - after) * drew.mean()
    return losses


def _contrasts(voter: Voter, sample: LeftOut, weights: Array, seed: int) -> Array:
    """How much further a swap would take a row from its right voters than from its wrong ones.

    That is the loss to first order, which is apt where each column is a small part of the distance. It takes one
    search for all columns.
    """
    space, contrasts = sample.poll.space, np.zeros(sample.values.shape[1])
    hashes = seeded(seed, len(sample.labels))
    givers, dissenters = (_strangers(sample.labels, space.labels, scramble(hashes, turn)) for turn in range(2))
    for block, queries in sample.blocks(space.count):
        credits = voter.credits(sample.poll, queries)
        credits[np.arange(len(queries)), dissenters[block]] += _DISSENT
        credits[sample.voting_folds == sample.voting_folds[givers[block], None]] = 0  # as in `_swapped`
        right = space.labels == sample.labels[block, None]
        own_shares = (credits * right).sum(axis=1) / np.maximum(credits.sum(axis=1), TIE)
        pulls = credits * (right - own_shares[:, None]) * weights[block, None]
        for values, signed_pulls in ((space.values[givers[block]], pulls), (sample.values[block], -pulls)):
            _add_differences(values, space.values, signed_pulls, space.rows.factors, space.rows.ceilings, contrasts)
    return contrasts


@kernel
def _add_differences(asked: Array, rows: Array, pulls: Array, factors: Array, ceilings: Array, sums: Array) -> None:
    for query in range(len(asked)):
        for row in range(len(rows)):
            pull = pulls[query, row]
            for column in range(len(sums) if pull else 0):
                gap = difference(asked[query, column], rows[row, column], factors[column], ceilings[column])
                sums[column] += pull * gap
