"""The one search loop: for each member, for each tile of queries, shortlist by scan or tree and record the answer."""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, kernel, signed, unsigned
from mfsknn.search import costs
from mfsknn.search.answers import Answer, record
from mfsknn.search.bytescan import bound_leaves_by_bytes, grid_step, pack_points
from mfsknn.search.descent import descend
from mfsknn.search.distance import column_weight, combine, slack_of, unsquared
from mfsknn.search.lanes import load, load_atomically, repeated, store, where
from mfsknn.search.layout import LEAF, MISMATCH, TILE, Measure, Points, Probes, Query, RareRows, Rows, Scratch, Subsets
from mfsknn.search.mismatches import MOST_TIMES, pack_point_symbols, pack_tile_symbols
from mfsknn.search.ranking import Shortlist
from mfsknn.search.rare import put_back_matches, shortlist_matches, take_out_matches
from mfsknn.search.scan import bound_leaves, list_leaves, sweep, visit_listed

FEWEST_FOR_A_TILE = max(4, TILE // 8)  # fewer queries visit every leaf one by one
_RUN = 16  # consecutive queries that are loaded as one vector


class Task(NamedTuple):
    metric: int
    k: int
    members: Array
    chosen: Array  # the queries to answer, ascending
    floors: Array  # from `block_floors`
    stint: float  # work after which to pause, so that a calling thread can see Ctrl-C
    stay_on_tree: bool  # even where scanning its leaves would be quicker
    # A scan gives a member up once the queries left would cost more than `price + rate * queries` on a tree.
    # Empty for never.
    prices: Array
    rates: Array
    # Written by the search, for each member:
    answered: Array  # how many of the chosen queries
    work: Array  # per query; on a tree, of the descents alone
    stop: Array  # set from outside to end the search early


@inlined
def _prepare_member(
    task: Task, subsets: Subsets, member: int, rows: Rows, points: Points, probes: Probes, scratch: Scratch
) -> Measure:
    start, width = subsets.starts[member], subsets.starts[member + 1] - subsets.starts[member]
    position, plain, counted = 0, 0, 0
    for kind in range(3):  # plain, with symbols, counted
        for offset in range(width if position < width else 0):
            column, times = subsets.columns[start + offset], subsets.times[start + offset]
            is_counted = len(scratch.symbol_times) > 0 and rows.countable[column] and times <= MOST_TIMES
            if kind == (2 if is_counted else 1 if probes.symbolic[column] else 0):
                scratch.sources[position], scratch.places[position] = column, offset if len(points.boxes) else column
                scratch.times[position], scratch.weights[position] = times, column_weight(task.metric, times)
                position, plain, counted = position + 1, plain + (kind == 0), counted + (kind == 2)
    return Measure(task.metric, task.k, start, width, plain, counted)


@inlined
def _load_tile(measure: Measure, probes: Probes, chosen: Array, start: int, lanes: int, scratch: Scratch) -> int:
    """Fill `tile` and what goes by lane. Returns the most rows that one of the queries leaves out."""
    skipped = 0
    store(scratch.caps, (0,), repeated(1.0, TILE))
    for lane in range(0, TILE, _RUN):
        first = signed(chosen[start + min(lane, lanes - 1)])
        used = min(_RUN, lanes - lane)
        in_one_run = used > 0 and first % _RUN == 0 and chosen[start + lane + used - 1] == first + used - 1
        for position in range(measure.width):
            source = scratch.sources[position]
            run = load(probes.leaves, (first // LEAF, source, first % LEAF // _RUN * _RUN), _RUN)
            store(scratch.tile, (position, lane), run)
            for step in range(0 if in_one_run else used):
                number = chosen[unsigned(start + lane + step)]
                leaf, offset = number // np.uint32(LEAF), number % np.uint32(LEAF)
                scratch.tile[position, unsigned(lane + step)] = probes.leaves[leaf, source, offset]
    for lane in range(lanes):
        number = chosen[start + lane]
        skipped = max(skipped, probes.skips[number, 1] - probes.skips[number, 0])
        scratch.horizons[lane] = probes.horizons[number]
        if probes.horizons[number] < np.inf:
            scratch.caps[lane] = 2
    pack_tile_symbols(measure, scratch)
    norms = repeated(0.0, TILE)
    for position in range(measure.width):
        weighted = load(scratch.tile, (position, 0), TILE) * scratch.weights[position]
        store(scratch.tile, (position, 0), weighted)
        norms = combine(measure.metric, norms, where(weighted >= MISMATCH, 0.0, weighted))
    store(scratch.slacks, (0,), norms)
    for lane in range(lanes):
        scratch.slacks[lane] = slack_of(measure, unsquared(measure.metric, scratch.slacks[lane]))
    return skipped


@inlined
def _hide_skipped_leaves(probes: Probes, chosen: Array, start: int, lanes: int, scratch: Scratch) -> None:
    """A large group is often a query's nearest rows, and would spoil every guess. For the table's own leaves."""
    for lane in range(lanes):
        number = chosen[start + lane]
        for leaf in range((probes.skips[number, 0] + LEAF - 1) // LEAF, probes.skips[number, 1] // LEAF):
            scratch.lows[unsigned(leaf), lane] = np.inf


@kernel
def search(
    task: Task,
    rows: Rows,
    rare: RareRows,
    points: Points,
    subsets: Subsets,
    probes: Probes,
    scratch: Scratch,
    answer: Answer,
    first_turn: int,
) -> int:
    """Returns the turn to go on from, after a pause; or the number of members, when finished or stopped."""
    leaves, wanted, has_tree, spent = len(points.fill), len(task.chosen), len(points.boxes) > 0, 0.0
    for turn in range(first_turn, len(task.members)):
        member = task.members[turn]
        measure = _prepare_member(task, subsets, member, rows, points, probes, scratch)
        float_cost = costs.float_scan(task.metric, leaves, measure.width, measure.plain, measure.counted)
        byte_cost = costs.byte_scan(leaves, measure.width, measure.plain, measure.counted)
        visit_cost, entry_cost = costs.visit(measure.width), costs.shortlisted(measure.width)
        # Bytes are for whoever made room for them.
        words = costs.grid_words(measure.width, measure.plain, measure.counted)
        use_bytes = 0 < words <= len(scratch.tile_words) and byte_cost < float_cost
        step = grid_step(measure, rows, scratch) if use_bytes else np.float32(0)
        point_error, has_symbols = np.float32(-1), False  # until the points are packed
        descending, answered, watched, work, giving_up = has_tree, task.answered[turn], 0, 0.0, False

        while answered < wanted and not giving_up:
            lanes = min(TILE, wanted - answered)
            skipped = _load_tile(measure, probes, task.chosen, answered, lanes, scratch)
            rank = task.k + min(skipped, 2)  # a run of skipped rows shares at most two leaves with allowed ones
            bounded = not descending and lanes >= FEWEST_FOR_A_TILE and rank <= leaves
            if bounded and not has_symbols:
                pack_point_symbols(measure, points, scratch)
                has_symbols = True
            while bounded:
                if step > 0:
                    if point_error < 0:
                        point_error = pack_points(measure, rows, points, scratch, step)
                    bound_leaves_by_bytes(measure, rows, points, scratch, step, point_error)
                else:
                    bound_leaves(measure, points, scratch)
                if skipped >= LEAF and not has_tree:
                    _hide_skipped_leaves(probes, task.chosen, answered, lanes, scratch)
                listed = list_leaves(measure, leaves, scratch, lanes, rank, step)
                if step == 0 or (listed / lanes - 2 * rank) * visit_cost < float_cost - byte_cost:
                    break
                step = np.float32(0)  # the grid is too coarse for this member

            scan_cost = byte_cost if step > 0 else float_cost
            for lane in range(lanes):
                if load_atomically(task.stop, (0,)):
                    return len(task.members)
                if spent > task.stint:
                    task.answered[turn] = answered
                    return turn
                number = signed(task.chosen[answered])
                skip_from, skip_to = signed(probes.skips[number, 0]), signed(probes.skips[number, 1])
                query = Query(lane, skip_from, skip_to, scratch.horizons[lane])
                matches = 0
                if len(points.point_of):
                    matches = take_out_matches(measure, query, probes.values[number], rare, points, scratch)
                if descending:
                    limit, found, visits = descend(measure, query, points, scratch)
                elif bounded:
                    limit, found, visits = visit_listed(measure, query, points, scratch)
                else:
                    floors = task.floors[turn, answered] if len(task.floors) else scratch.caps[:0]
                    limit, found, visits = sweep(measure, query, points, scratch, floors)
                found = shortlist_matches(query, points, scratch, matches, found)
                shortlist = Shortlist(measure, query, member, number, limit, found, subsets, rows, points, probes)
                record(answer, shortlist, scratch)
                put_back_matches(points, scratch, matches)
                answered += 1
                cost = visits * visit_cost if descending or bounded else costs.sweep(leaves, measure.width)
                cost += costs.QUERY + found * entry_cost + (scan_cost if bounded else 0)
                spent += cost
                if descending or not has_tree:
                    watched, work = watched + 1, work + cost
                if len(task.prices) and (watched >= 8 or (watched >= 2 and 4 * work > task.prices[turn])):
                    giving_up = (work / watched - task.rates[turn]) * (wanted - answered) > task.prices[turn]
                    if giving_up:
                        break

            if descending and not task.stay_on_tree:
                descending = work / watched < costs.QUERY + scan_cost + 2 * rank * (visit_cost + 2 * entry_cost)
        task.answered[turn], task.work[turn] = answered, work / max(watched, 1)
    return len(task.members)
