"""From a query's shortlist to an answer, in which tied rows share their places.

The type of the answer that a search is given picks, at compile time, the function that fills it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from mfsknn.arrays import Array
from mfsknn.compiling import INLINED_OPTIONS, inlined, signed, unsigned
from mfsknn.search.lanes import add_atomically
from mfsknn.search.layout import TIE, VOTE, Scratch
from mfsknn.search.ranking import (
    Shortlist,
    is_allowed,
    keep_within_limit,
    last_places,
    measure_exactly,
    places_of,
    row_at,
    sorted_entries,
)


class Votes(NamedTuple):
    """The votes of 1-NN members, VOTE each, added to (ballots, queries, classes)."""

    votes: Array


class Shares(NamedTuple):
    """Class shares among the k nearest, for several k."""

    ks: Array  # ascending
    by_distance: bool
    shares: Array  # (ks, queries, classes)
    nearest: Array  # (queries, classes): each class's nearest voter's distance, where several classes have one


class Credits(NamedTuple):
    """The part of each member's VOTE that every training row casts, added to (queries, rows)."""

    by_distance: bool
    credits: Array


class Neighbours(NamedTuple):
    """The k nearest rows, (queries, k). Of rows at the same distance, the lowest id comes first."""

    ids: Array  # of the training rows
    rows: Array
    distances: Array


Answer = Votes | Shares | Credits | Neighbours


@inlined
def _weight(by_distance: bool, scratch: Scratch, entry: int) -> float:
    """Relative to the nearest row's, which can't overflow and leaves rows at distance 0 to vote alone.

    Rounded to a grid on which the sum of a few hundred is exact, and so the same whether or not equal rows are merged.
    """
    distance, nearest = scratch.distances[entry], scratch.distances[0]
    return np.rint(nearest / distance * 2.0**44) * 2.0**-44 if by_distance and distance > nearest else 1.0


@inlined
def vote_share(part: float, whole: float) -> float:
    return np.rint(part / whole * VOTE)


def _record_votes(answer: Any, shortlist: Shortlist, scratch: Scratch) -> None:
    ballot, copies = shortlist.subsets.ballots[shortlist.member], shortlist.subsets.copies[shortlist.member]
    entries, unanimous = keep_within_limit(shortlist, scratch)
    if unanimous:
        add_atomically(answer.votes, (ballot, shortlist.number, scratch.labels[0]), copies * VOTE)
        return
    entries = measure_exactly(shortlist, scratch, entries)
    nearest, tied = np.inf, 0
    for entry in range(entries):
        nearest = scratch.distances[entry] if scratch.distances[entry] < nearest else nearest
    for entry in range(entries):
        count = scratch.counts[entry] if scratch.distances[entry] <= nearest * (1 + TIE) else 0
        scratch.tally[scratch.labels[entry]] += count
        tied += count
    for entry in range(entries):
        label = scratch.labels[entry]
        if scratch.tally[label]:
            vote = signed(vote_share(scratch.tally[label], tied))
            add_atomically(answer.votes, (ballot, shortlist.number, label), copies * vote)
            scratch.tally[label] = 0


def _record_shares(answer: Any, shortlist: Shortlist, scratch: Scratch) -> None:
    (entries, unanimous), number = keep_within_limit(shortlist, scratch), unsigned(shortlist.number)
    if unanimous:
        for choice in range(len(answer.ks)):
            answer.shares[choice, number, scratch.labels[0]] = 1
        return
    entries = sorted_entries(shortlist, scratch, entries)
    if entries == 0:
        return
    shares, labels, counts, tally = answer.shares, scratch.labels, scratch.counts, scratch.tally
    inner, inner_rows, tallied, inner_weight = 0, 0, 0, 0.0
    for choice in range(len(answer.ks)):
        inner, inner_rows, outer, share = last_places(scratch, entries, answer.ks[choice], inner, inner_rows)
        for entry in range(tallied, inner):
            weight = counts[entry] * _weight(answer.by_distance, scratch, entry)
            tally[labels[entry]] += weight
            inner_weight += weight
        tallied, outer_weight = inner, 0.0
        for entry in range(inner, outer):
            weight = counts[entry] * _weight(answer.by_distance, scratch, entry)
            shares[choice, number, labels[entry]] += weight
            outer_weight += weight
        total = inner_weight + share * outer_weight
        for label in range(len(tally)):
            shares[choice, number, label] = (tally[label] + share * shares[choice, number, label]) / total
    for entry in range(entries - 1, -1, -1):
        answer.nearest[number, labels[entry]] = scratch.distances[entry]
        tally[labels[entry]] = 0


def _record_credits(answer: Any, shortlist: Shortlist, scratch: Scratch) -> None:
    entries = sorted_entries(shortlist, scratch, keep_within_limit(shortlist, scratch)[0])
    if entries == 0:
        return
    inner, _, outer, share = last_places(scratch, entries, shortlist.measure.k, 0, 0)
    total = 0.0
    for entry in range(outer):
        total += scratch.counts[entry] * _weight(answer.by_distance, scratch, entry) * (1.0 if entry < inner else share)
    for entry in range(outer):
        part = _weight(answer.by_distance, scratch, entry) * (1.0 if entry < inner else share) / total
        credit = signed(vote_share(part, 1.0)) * shortlist.subsets.copies[shortlist.member]
        for place in range(*places_of(shortlist.points, scratch.found[entry])):
            row = row_at(shortlist.points, scratch, place)
            if is_allowed(shortlist, row):
                add_atomically(answer.credits, (shortlist.number, row), credit)


def _record_neighbours(answer: Any, shortlist: Shortlist, scratch: Scratch) -> None:
    rows, distances, ids = answer.rows[shortlist.number], answer.distances[shortlist.number], answer.ids
    k, filled = shortlist.measure.k, 0
    for entry in range(sorted_entries(shortlist, scratch, keep_within_limit(shortlist, scratch)[0])):
        distance = scratch.distances[entry]
        if filled == k and distance > distances[k - 1]:
            break
        for place in range(*places_of(shortlist.points, scratch.found[entry])):
            row, to = row_at(shortlist.points, scratch, place), filled
            if not is_allowed(shortlist, row):
                continue
            while to and distances[to - 1] == distance and ids[rows[to - 1]] > ids[row]:
                if to < k:
                    rows[to], distances[to] = rows[to - 1], distance
                to -= 1
            if to < k:
                rows[to], distances[to] = row, distance
            filled = min(filled + 1, k)


def record(answer: Answer, shortlist: Shortlist, scratch: Scratch) -> None:
    raise TypeError("record exists only in compiled code")


@overload(record, jit_options=INLINED_OPTIONS, strict=False)
def _recorder(answer: Any, shortlist: Any, scratch: Any) -> Callable[[Any, Shortlist, Scratch], None]:
    recorders = {Votes: _record_votes, Shares: _record_shares, Credits: _record_credits, Neighbours: _record_neighbours}
    return recorders[answer.instance_class]
