"""From a query's shortlist to an answer. Float64 decides here, and the tie rule is applied here.

The type of the answer that a search is given picks, at compile time, the function that fills it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from mfsknn.arrays import Array
from mfsknn.compiling import INLINED_OPTIONS, inlined, signed, unsigned
from mfsknn.search.distance import exact_distance
from mfsknn.search.lanes import add_atomically
from mfsknn.search.layout import TIE, VOTE, Measure, Points, Probes, Query, Rows, Scratch, Subsets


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


class Shortlist(NamedTuple):
    """One query's search, finished: `Scratch` holds `found` points, and those within `limit` matter."""

    measure: Measure
    query: Query
    member: int
    number: int  # of the query
    limit: np.float32
    found: int
    subsets: Subsets
    rows: Rows
    points: Points
    probes: Probes


@inlined
def _span(points: Points, point: int) -> tuple[int, int]:
    """The places at which `_row_at` finds the rows of a point."""
    row = signed(point) - (len(points.first) - 1)
    if row < 0:
        return signed(points.first[point]), signed(points.first[point + 1])
    return len(points.rows) + row, len(points.rows) + row + 1


@inlined
def _row_at(points: Points, scratch: Scratch, place: int) -> int:
    """-1 for a row that has been taken out of its point."""
    if place >= len(points.rows):
        return place - len(points.rows)
    row = points.rows[unsigned(place)]
    return -1 if len(points.point_of) and scratch.is_matched[row] else signed(row)


@inlined
def _row_of(points: Points, scratch: Scratch, point: int) -> int:
    """One of the point's rows: they all have the same class and distance."""
    place = _span(points, point)[0]
    while _row_at(points, scratch, place) < 0:
        place += 1
    return unsigned(_row_at(points, scratch, place))


@inlined
def _is_allowed(shortlist: Shortlist, row: int) -> bool:
    return row >= 0 and not shortlist.query.skip_from <= row < shortlist.query.skip_to


@inlined
def _reaches_plateau(shortlist: Shortlist) -> bool:
    return bool(shortlist.query.horizon < np.inf and shortlist.limit > 0.99)


@inlined
def _keep_within_limit(shortlist: Shortlist, scratch: Scratch) -> tuple[int, bool]:
    """Drop points that a later, nearer one ruled out, and label the rest. Returns how many, and whether their class
    gets the whole vote, whatever their exact distances are."""
    kept, mixed = unsigned(0), False
    for entry in range(shortlist.found):
        if scratch.distances[entry] <= shortlist.limit:
            scratch.found[kept], scratch.counts[kept] = scratch.found[entry], scratch.counts[entry]
            scratch.labels[kept] = shortlist.rows.labels[_row_of(shortlist.points, scratch, scratch.found[entry])]
            mixed |= scratch.labels[kept] != scratch.labels[0]
            kept += unsigned(1)
    return signed(kept), kept > 0 and not mixed and not _reaches_plateau(shortlist)


@inlined
def _measure_exactly(shortlist: Shortlist, scratch: Scratch, kept: int) -> int:
    """Replace rough distances by exact ones. Returns the number of entries."""
    rows, values, number = shortlist.rows, shortlist.probes.values, unsigned(shortlist.number)
    for entry in range(kept):
        row = _row_of(shortlist.points, scratch, scratch.found[entry])
        scratch.distances[entry] = exact_distance(shortlist.measure, shortlist.subsets, rows, row, values, number)
    if not _reaches_plateau(shortlist):
        return kept
    # Chebyshev, and no column differs by more than 1: every other allowed row is at 1, so count them by class.
    for entry in range(kept):
        scratch.tally[scratch.labels[entry]] += scratch.counts[entry]
    for row in range(shortlist.query.skip_from, shortlist.query.skip_to):
        scratch.tally[rows.labels[row]] += 1
    for label in range(len(rows.class_counts)):
        remaining = rows.class_counts[label] - scratch.tally[label]
        scratch.tally[label] = 0
        if remaining:
            scratch.distances[kept], scratch.counts[kept], scratch.labels[kept] = 1.0, remaining, label
            kept += 1
    return kept


@inlined
def _sort(scratch: Scratch, entries: int) -> None:
    """Nearest first. A Shell sort needs no memory and is quick on the long runs that ties make."""
    distances, found, counts, labels = scratch.distances, scratch.found, scratch.counts, scratch.labels
    gap = unsigned(1)
    while gap * unsigned(9) < entries:
        gap = gap * unsigned(3) + unsigned(1)
    while gap:
        for entry in range(gap, unsigned(entries)):
            held = distances[entry], found[entry], counts[entry], labels[entry]
            to = entry
            while to >= gap and distances[to - gap] > held[0]:
                source = to - gap
                distances[to], found[to] = distances[source], found[source]
                counts[to], labels[to] = counts[source], labels[source]
                to = source
            distances[to], found[to], counts[to], labels[to] = held
        gap //= unsigned(3)


@inlined
def _last_places(scratch: Scratch, entries: int, k: int, inner: int, inner_rows: int) -> tuple[int, int, int, float]:
    """Entries before the first result have a place each; those from there to the third share the places left.

    Carries on from `inner` entries of `inner_rows` rows known to have one. Returns inner, inner_rows, outer, share.
    """
    distances, counts = scratch.distances, scratch.counts
    last, reached = inner, inner_rows + counts[inner]
    while reached < k and last + 1 < entries:
        last += 1
        reached += counts[last]
    while distances[inner] < distances[last] * (1 - TIE):
        inner_rows += counts[inner]
        inner += 1
    outer = last + 1
    while outer < entries and distances[outer] <= distances[last] * (1 + TIE):
        reached += counts[outer]
        outer += 1
    return inner, inner_rows, outer, (min(k, reached) - inner_rows) / (reached - inner_rows)


@inlined
def _sorted_entries(shortlist: Shortlist, scratch: Scratch, kept: int) -> int:
    """Exact distances, nearest first. Of a long list, a sorted part rules out most of the rest."""
    entries, part = _measure_exactly(shortlist, scratch, kept), 4 * shortlist.measure.k + 64
    while True:
        _sort(scratch, min(part, entries))
        if part >= entries:
            return entries
        reach, kept = scratch.distances[shortlist.measure.k - 1] * (1 + TIE), 0
        for entry in range(entries):
            if scratch.distances[entry] <= reach:
                scratch.distances[kept], scratch.found[kept] = scratch.distances[entry], scratch.found[entry]
                scratch.counts[kept], scratch.labels[kept] = scratch.counts[entry], scratch.labels[entry]
                kept += 1
        entries, part = kept, 16 * part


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
    entries, unanimous = _keep_within_limit(shortlist, scratch)
    if unanimous:
        add_atomically(answer.votes, (ballot, shortlist.number, scratch.labels[0]), copies * VOTE)
        return
    entries = _measure_exactly(shortlist, scratch, entries)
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
    (entries, unanimous), number = _keep_within_limit(shortlist, scratch), unsigned(shortlist.number)
    if unanimous:
        for choice in range(len(answer.ks)):
            answer.shares[choice, number, scratch.labels[0]] = 1
        return
    entries = _sorted_entries(shortlist, scratch, entries)
    if entries == 0:
        return
    shares, labels, counts, tally = answer.shares, scratch.labels, scratch.counts, scratch.tally
    inner, inner_rows, tallied, inner_weight = 0, 0, 0, 0.0
    for choice in range(len(answer.ks)):
        inner, inner_rows, outer, share = _last_places(scratch, entries, answer.ks[choice], inner, inner_rows)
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
    entries = _sorted_entries(shortlist, scratch, _keep_within_limit(shortlist, scratch)[0])
    if entries == 0:
        return
    inner, _, outer, share = _last_places(scratch, entries, shortlist.measure.k, 0, 0)
    total = 0.0
    for entry in range(outer):
        total += scratch.counts[entry] * _weight(answer.by_distance, scratch, entry) * (1.0 if entry < inner else share)
    for entry in range(outer):
        part = _weight(answer.by_distance, scratch, entry) * (1.0 if entry < inner else share) / total
        credit = signed(vote_share(part, 1.0)) * shortlist.subsets.copies[shortlist.member]
        for place in range(*_span(shortlist.points, scratch.found[entry])):
            row = _row_at(shortlist.points, scratch, place)
            if _is_allowed(shortlist, row):
                add_atomically(answer.credits, (shortlist.number, row), credit)


def _record_neighbours(answer: Any, shortlist: Shortlist, scratch: Scratch) -> None:
    rows, distances, ids = answer.rows[shortlist.number], answer.distances[shortlist.number], answer.ids
    k, filled = shortlist.measure.k, 0
    for entry in range(_sorted_entries(shortlist, scratch, _keep_within_limit(shortlist, scratch)[0])):
        distance = scratch.distances[entry]
        if filled == k and distance > distances[k - 1]:
            break
        for place in range(*_span(shortlist.points, scratch.found[entry])):
            row, to = _row_at(shortlist.points, scratch, place), filled
            if not _is_allowed(shortlist, row):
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
