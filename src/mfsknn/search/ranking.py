"""A query's shortlist in order of exact distance. Float64 decides here, and finds the rows that tie."""

from typing import NamedTuple

import numpy as np

from mfsknn.compiling import inlined, signed, unsigned
from mfsknn.search.distance import exact_distance
from mfsknn.search.layout import TIE, Measure, Points, Probes, Query, Rows, Scratch, Subsets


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
def places_of(points: Points, point: int) -> tuple[int, int]:
    """The places at which `row_at` finds the rows of a point."""
    row = signed(point) - (len(points.first) - 1)
    if row < 0:
        return signed(points.first[point]), signed(points.first[point + 1])
    return len(points.rows) + row, len(points.rows) + row + 1


@inlined
def row_at(points: Points, scratch: Scratch, place: int) -> int:
    """-1 for a row that has been taken out of its point."""
    if place >= len(points.rows):
        return place - len(points.rows)
    row = points.rows[unsigned(place)]
    return -1 if len(points.point_of) and scratch.is_matched[row] else signed(row)


@inlined
def _row_of(points: Points, scratch: Scratch, point: int) -> int:
    """One of the point's rows: they all have the same class and distance."""
    place = places_of(points, point)[0]
    while row_at(points, scratch, place) < 0:
        place += 1
    return unsigned(row_at(points, scratch, place))


@inlined
def is_allowed(shortlist: Shortlist, row: int) -> bool:
    return row >= 0 and not shortlist.query.skip_from <= row < shortlist.query.skip_to


@inlined
def _reaches_plateau(shortlist: Shortlist) -> bool:
    return bool(shortlist.query.horizon < np.inf and shortlist.limit > 0.99)


@inlined
def keep_within_limit(shortlist: Shortlist, scratch: Scratch) -> tuple[int, bool]:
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
def measure_exactly(shortlist: Shortlist, scratch: Scratch, kept: int) -> int:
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
def last_places(scratch: Scratch, entries: int, k: int, inner: int, inner_rows: int) -> tuple[int, int, int, float]:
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
def sorted_entries(shortlist: Shortlist, scratch: Scratch, kept: int) -> int:
    """Exact distances, nearest first. Of a long list, a sorted part rules out most of the rest."""
    entries, part = measure_exactly(shortlist, scratch, kept), 4 * shortlist.measure.k + 64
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
