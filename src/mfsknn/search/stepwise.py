"""1-NN votes for every subset that is one column away from a given one, by incremental float64 distances.

Each query takes one pass over the given columns, which leaves a floor under every candidate's distance to each row.
Only the few rows whose floor is low enough are then measured, for all candidates at once. Nothing is subtracted from
a sum, which would break ties through rounding: a row keeps its largest term apart from the rest, so that dropping a
column is `rest + (largest - term)`, a sum of parts that are never negative.
"""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, kernel
from mfsknn.search.answers import vote_share
from mfsknn.search.distance import difference
from mfsknn.search.lanes import load_atomically
from mfsknn.search.layout import CHEBYSHEV, EUCLIDEAN, TIE, Probes, Rows, aligned
from mfsknn.search.space import Queries, Space
from mfsknn.threads import run_pieces

_QUERIES, _ROWS = 4, 1024  # a block of rows stays in the cache while these queries use it


class Step(NamedTuple):
    metric: int
    adding: bool
    given: Array  # column numbers
    given_values: Array  # (given, rows)
    changed: Array  # the column that each candidate adds or drops
    changed_values: Array  # (rows, changed)
    factors: Array  # of the changed columns
    ceilings: Array
    counts: Array  # the answer by (query, class, candidate): first nearest rows, then votes


@inlined
def _term(metric: int, a: float, b: float, factor: float, ceiling: float) -> float:
    gap = difference(a, b, factor, ceiling)
    return gap * gap if metric == EUCLIDEAN else gap


@inlined
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@inlined
def _smaller(a: float, b: float) -> float:
    return a if a < b else b


@inlined
def _joined(metric: int, a: float, b: float) -> float:
    return _larger(a, b) if metric == CHEBYSHEV else a + b


@inlined
def _changed_distance(step: Step, own: Array, row: int, candidate: int, floor: float, largest: float) -> float:
    value = step.changed_values[row, candidate]
    term = _term(step.metric, own[candidate], value, step.factors[candidate], step.ceilings[candidate])
    if step.adding:
        return _joined(step.metric, floor, term)
    if step.metric == CHEBYSHEV:
        return floor if term == largest else largest
    return floor + (largest - term)


@inlined
def _add_term(step: Step, floors: Array, largest: Array, row: int, term: float) -> None:
    if step.adding:
        floors[row] = _joined(step.metric, floors[row], term)
    else:
        floors[row] = _joined(step.metric, floors[row], _smaller(term, largest[row]))
        largest[row] = _larger(term, largest[row])


@inlined
def _lay_floors(step: Step, rows: Rows, probes: Probes, number: int, start: int, floors: Array, largest: Array) -> None:
    """For the block of rows from `start` on, to which `floors` and `largest` belong."""
    for row in range(len(floors)):
        floors[row] = largest[row] = 0
    for place in range(len(step.given)):
        column, values = step.given[place], step.given_values[place, start:]
        own, factor, ceiling = probes.values[number, column], rows.factors[column], rows.ceilings[column]
        if probes.symbolic[column] or step.metric != EUCLIDEAN:
            for row in range(len(floors)):
                _add_term(step, floors, largest, row, _term(step.metric, own, values[row], factor, ceiling))
        else:
            for row in range(len(floors)):
                gap = (own - values[row]) * factor
                _add_term(step, floors, largest, row, gap * gap)


@inlined
def _count_for_one(
    step: Step, rows: Rows, probes: Probes, number: int, floors: Array, largest: Array, by_candidate: Array, near: Array
) -> None:
    own, best = by_candidate[0], by_candidate[1]
    tolerance = (1 + TIE) * (1 + TIE) if step.metric == EUCLIDEAN else 1 + TIE
    for row in range(probes.skips[number, 0], probes.skips[number, 1]):
        floors[row] = np.nan  # fails every comparison
    for candidate in range(len(best)):
        own[candidate], best[candidate] = probes.values[number, step.changed[candidate]], np.inf
    reach, measured = np.inf, 0
    for row in range(len(near)):
        floor = floors[row]
        if floor <= reach:
            top = largest[row]
            for candidate in range(len(best)):
                distance = _changed_distance(step, own, row, candidate, floor, top)
                best[candidate] = _smaller(distance * tolerance, best[candidate])
            near[measured] = row
            measured += 1
            if measured % 4 == 0:  # the maximum doesn't vectorise, so let it lag
                reach = 0.0
                for candidate in range(len(best)):
                    reach = _larger(best[candidate], reach)
    for entry in range(measured):
        kept = near[entry]
        floor, top, counts = floors[kept], largest[kept], step.counts[number, rows.labels[kept]]
        if floor <= reach:
            for candidate in range(len(best)):
                counts[candidate] += _changed_distance(step, own, kept, candidate, floor, top) <= best[candidate]
    tied, votes = own, step.counts[number]  # `own` has served its purpose
    for candidate in range(len(tied)):
        tied[candidate] = 0
    for label in range(len(votes)):
        for candidate in range(len(tied)):
            tied[candidate] += votes[label, candidate]
    for label in range(len(votes)):
        for candidate in range(len(tied)):
            votes[label, candidate] = vote_share(votes[label, candidate], tied[candidate])


@kernel
def _count_nearest(
    step: Step, rows: Rows, probes: Probes, chosen: Array, by_row: Array, by_candidate: Array, near: Array, stop: Array
) -> None:
    for first in range(0, len(chosen), _QUERIES):
        batch = chosen[first : first + _QUERIES]
        for start in range(0, len(near), _ROWS):
            if load_atomically(stop, (0,)):
                return
            for turn in range(len(batch)):
                end = min(start + _ROWS, len(near))
                floors, largest = by_row[turn, 0, start:end], by_row[turn, 1, start:end]
                _lay_floors(step, rows, probes, batch[turn], start, floors, largest)
        for turn in range(len(batch)):
            _count_for_one(step, rows, probes, batch[turn], by_row[turn, 0], by_row[turn, 1], by_candidate, near)


def cycles_per_query(rows: int, given: int, candidates: int, adding: bool) -> float:
    """With few columns given, the floors rule out few rows."""
    unpruned = 1 / (1 + 2 * given * given) if adding else 0.01
    return rows * (2 + 0.4 * given) + 2 * candidates * min(rows, 40 + rows * unpruned)


def stepwise_votes(
    space: Space, queries: Queries, metric: int, given: Array, changed: Array, adding: bool, threads: int
) -> Array:
    """(candidates, queries, classes), to the bit as a search of each candidate would give them."""
    rows, counts = space.rows, np.zeros((len(queries), len(space.class_counts), len(changed)))
    given, changed = given.astype(np.uint32), changed.astype(np.uint32)
    given_values, changed_values = np.take(rows.values.T, given, axis=0), np.take(rows.values, changed, axis=1)
    step = Step(
        metric,
        adding,
        given,
        np.ascontiguousarray(given_values),
        changed,
        np.ascontiguousarray(changed_values),
        rows.factors[changed],
        rows.ceilings[changed],
        counts,
    )

    def answer(chosen: Array, stop: Array) -> None:
        by_row, by_candidate = aligned((_QUERIES, 2, -(-space.count // 8) * 8), np.float64), np.empty((2, len(changed)))
        _count_nearest(step, rows, queries.probes, chosen, by_row, by_candidate, np.empty(space.count, np.uint32), stop)

    worst = len(queries.chosen) * space.count * (len(given) + 2 * len(changed))  # if every row ties
    run_pieces(answer, np.array_split(queries.chosen, threads), threads, worst)
    return counts.transpose(2, 0, 1)
