"""Build one member's tree: merge equal rows into points, split the points into leaves, box the leaves in nodes."""

from functools import lru_cache

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, kernel, signed, unsigned
from mfsknn.search.lanes import load, load_repeated, smallest, store
from mfsknn.search.layout import LEAF, MISMATCH, Points, aligned
from mfsknn.search.rare import Coarse
from mfsknn.table.hashing import seeded

_FEWEST_CHILDREN = 8
_CACHED = 1 << 17  # coordinates that fit a core's cache; in a much larger table, longer runs are kept together
_ALWAYS_MERGED = 8000  # rows, up to which a trial would cost too much of what it can save
_MIXER = unsigned(0x9E3779B97F4A7C15)


def build_tree(source: Coarse, labels: Array, columns: Array, times: Array) -> Points:
    """The tree over these columns. It serves every metric."""
    count, width, leaves = len(labels), len(columns), source.leaves
    point_of, sizes, examples = _points(source.values, labels, columns)
    distinct = len(examples)

    coordinates, order = np.empty((distinct, width), np.float32), np.arange(distinct, dtype=np.uint32)
    cuts, pending = np.empty((distinct + 1, 2), np.int32), np.empty((distinct + 1, 3), np.int32)
    _gather(leaves, columns, examples, coordinates)
    owners = order.copy()  # the point whose coordinates are at each place
    filled = _split(coordinates, owners, times, order, np.empty(distinct + 1, np.uint32), cuts, pending)

    most_nodes = filled // (_FEWEST_CHILDREN - 1) + 16
    tree = Points(
        leaves=aligned((filled, width, LEAF), np.float32),
        fill=np.empty(filled, np.int32),
        first=np.empty(filled * LEAF + 1, np.uint32),
        rows=np.empty(count, np.uint32),
        point_of=np.empty(count if len(source.rare.rows) and source.rare.spans[columns, 1].any() else 0, np.uint32),
        boxes=aligned((most_nodes, width, 2, LEAF), np.float32),
        children=np.empty((most_nodes, 2), np.int32),
    )
    nodes = _assemble(tree, coordinates, owners, order, cuts, point_of, sizes)
    if len(tree.point_of):
        tree.point_of[tree.rows] = np.repeat(np.arange(filled * LEAF, dtype=np.uint32), np.diff(tree.first))
    return tree._replace(boxes=tree.boxes[:nodes], children=tree.children[:nodes])


def _points(values: Array, labels: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Each row's point, and each point's number of rows and first row.

    If a point has m rows on average, a sample of 8 √rows holds about 32 (m - 1) repeats. Merging that finds few is
    a third of the work, for nothing.
    """
    if len(labels) > _ALWAYS_MERGED:
        sample = _sample(len(labels))
        if len(merge_rows(values[sample], labels[sample], columns)[2]) > len(sample) - 8:
            rows = np.arange(len(labels), dtype=np.uint32)
            return rows, np.ones_like(rows), rows
    return merge_rows(values, labels, columns)


@lru_cache(4)
def _sample(rows: int) -> Array:
    return np.unique(seeded(0, int(8 * rows**0.5)) % np.uint64(rows))


def merge_rows(values: Array, labels: Array, columns: Array) -> tuple[Array, Array, Array]:
    """As `_points`, with every row that is equal in class and `columns` merged."""
    point_of, sizes, examples = (np.empty(len(labels), np.uint32) for _ in range(3))
    hashes, table = np.empty(len(labels), np.uint64), np.zeros(2 << len(labels).bit_length(), np.uint32)
    distinct = _merge(values.view(np.uint64), labels, columns, hashes, table, point_of, sizes, examples)
    return point_of, sizes[:distinct], examples[:distinct]


@kernel
def _merge(
    bits: Array,
    labels: Array,
    columns: Array,
    hashes: Array,
    table: Array,
    point_of: Array,
    sizes: Array,
    examples: Array,
) -> int:
    """Give rows with the same class and the same bits in `columns` the same point. Returns how many points."""
    for row in range(len(labels)):
        mixed = unsigned(labels[row]) * _MIXER
        for offset in range(len(columns)):
            mixed ^= bits[row, columns[offset]]
            mixed = (mixed ^ (mixed >> unsigned(32))) * _MIXER
        hashes[row] = mixed
    mask, distinct = unsigned(len(table) - 1), 0
    for row in range(len(labels)):
        slot = (hashes[row] >> unsigned(33)) & mask
        while table[slot]:
            other = examples[table[slot] - np.uint32(1)]
            if hashes[other] == hashes[row]:
                unequal = unsigned(labels[other] ^ labels[row])
                for offset in range(len(columns)):
                    unequal |= bits[other, columns[offset]] ^ bits[row, columns[offset]]
                if unequal == 0:
                    break
            slot = (slot + unsigned(1)) & mask
        if table[slot] == 0:
            examples[distinct], sizes[distinct] = row, 0
            distinct += 1
            table[slot] = distinct
        point = table[slot] - np.uint32(1)
        point_of[row] = point
        sizes[point] += 1
    return distinct


@inlined
def _choose_cut(
    coordinates: Array, times: Array, order: Array, start: int, stride: int, samples: int
) -> tuple[int, float]:
    """The column in which sampled points differ most, and their mean in it; or -1 if they are all equal."""
    best, widest, half = -1, 0.0, samples // 2
    for offset in range(len(times)):
        spread = 0.0
        for sample in range(half):
            first, second = unsigned(start + sample * stride), unsigned(start + (sample + half) * stride)
            gap = np.float64(abs(coordinates[order[first], offset] - coordinates[order[second], offset]))
            spread += 1.0 if gap >= MISMATCH else gap * gap
        if spread * times[offset] > widest:
            best, widest = offset, spread * times[offset]
    total = 0.0
    for sample in range(2 * half):
        total += coordinates[order[unsigned(start + sample * stride)], max(best, 0)]
    return best, total / (2 * half)


@kernel
def _gather(leaves: Array, columns: Array, examples: Array, coordinates: Array) -> None:
    for point in range(len(coordinates)):
        leaf, lane = examples[point] // np.uint32(LEAF), examples[point] % np.uint32(LEAF)
        for offset in range(len(columns)):
            coordinates[point, offset] = leaves[leaf, columns[offset], lane]


@inlined
def _move_apart(coordinates: Array, owners: Array, order: Array, start: int, middle: int, stop: int) -> None:
    """Make a split of consecutive places real, so that each side is consecutive too. Both are in ascending order."""
    for step in range(min(middle - start, stop - middle)):
        low, high = order[unsigned(middle - 1 - step)], order[unsigned(middle + step)]
        if low < middle:
            break
        owners[low], owners[high] = owners[high], owners[low]
        for offset in range(coordinates.shape[1]):
            coordinates[low, offset], coordinates[high, offset] = coordinates[high, offset], coordinates[low, offset]
    for place in range(unsigned(start), unsigned(stop)):
        order[place] = place


@kernel
def _split(
    coordinates: Array, owners: Array, times: Array, order: Array, spare: Array, cuts: Array, pending: Array
) -> int:
    """Reorder the points so that each leaf is a run of `order`. Returns how many leaves.

    `cuts[leaf]` is where its run starts and the depth of the cut before it. Cuts fall between values, not at an exact
    median, so that a category or a repeated number lies on one side only.
    """
    filled, waiting, start = 0, 1, signed(0)
    pending[0, 0], pending[0, 1], pending[0, 2] = len(order), 0, 0  # stop, depth, depth of the cut before
    while waiting:
        stop, depth, cut_depth = signed(pending[waiting - 1, 0]), pending[waiting - 1, 1], pending[waiting - 1, 2]
        size = stop - start
        if size <= LEAF:
            # Outliers split off one by one would otherwise take a leaf each.
            if filled == 0 or stop - cuts[filled - 1, 0] > LEAF // 2:
                cuts[filled, 0], cuts[filled, 1] = start, cut_depth
                filled += 1
            start = stop
            waiting -= 1
            continue
        samples = 16 if size < 512 else 64
        while True:
            offset, pivot = _choose_cut(coordinates, times, order, start, size // samples, samples)
            if offset >= 0 or samples == size:
                break
            samples = size
        low, high = unsigned(start), unsigned(0)
        if offset >= 0:
            for place in range(unsigned(start), unsigned(stop)):
                point = order[place]
                below = unsigned(coordinates[point, unsigned(offset)] <= pivot)
                order[low] = spare[high] = point
                low += below
                high += unsigned(1) - below
            for place in range(high):
                order[low + place] = spare[place]
        middle = signed(low) if start < signed(low) < stop else start + size // 2
        if size * len(times) > _CACHED and len(order) * len(times) > 16 * _CACHED:
            _move_apart(coordinates, owners, order, start, middle, stop)
        pending[waiting - 1, 1], pending[waiting - 1, 2] = depth + 1, depth + 1
        pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = middle, depth + 1, cut_depth
        waiting += 1
    cuts[filled, 0] = len(order)
    return filled


@kernel
def _assemble(
    tree: Points, coordinates: Array, owners: Array, order: Array, cuts: Array, point_of: Array, sizes: Array
) -> int:
    """Fill the tree's arrays. Returns how many nodes. Unused lanes repeat a used one."""
    leaves, width, placed = len(tree.fill), coordinates.shape[1], 0
    for leaf in range(leaves):
        start, fill = cuts[leaf, 0], cuts[leaf + 1, 0] - cuts[leaf, 0]
        tree.fill[leaf] = fill
        for offset in range(width):
            store(tree.leaves, (leaf, offset, 0), load_repeated(coordinates, (order[start], offset), LEAF))
        for lane in range(LEAF):
            tree.first[leaf * LEAF + lane] = placed
            if lane < fill:
                place = order[unsigned(start + lane)]
                for offset in range(width):
                    tree.leaves[leaf, offset, lane] = coordinates[place, offset]
                point = owners[place]
                placed, sizes[point] = placed + sizes[point], placed  # from here on, where its next row goes
    tree.first[leaves * LEAF] = placed
    for row in range(len(point_of)):
        tree.rows[sizes[point_of[row]]] = row
        sizes[point_of[row]] += 1

    nodes, base, count = 0, 0, leaves  # the level being boxed is `count` leaves or nodes, numbered from `base`
    while count > 1 or nodes == 0:
        start, parents = 0, 0
        while start < count:
            stop = min(start + LEAF, count)
            if stop < count:  # end the node at the shallowest cut in reach, where boxes overlap least
                for candidate in range(stop - 1, start + _FEWEST_CHILDREN - 1, -1):
                    stop = candidate if cuts[candidate, 1] < cuts[stop, 1] else stop
            for offset in range(width):
                lowest = highest = np.float32(0)
                for lane in range(LEAF):
                    child = base + start + lane
                    if start + lane < stop:
                        if child < leaves:
                            lows = highs = load(tree.leaves, (child, offset, 0), LEAF)
                        else:
                            lows = load(tree.boxes, (child - leaves, offset, 0, 0), LEAF)
                            highs = load(tree.boxes, (child - leaves, offset, 1, 0), LEAF)
                        lowest, highest = smallest(lows), -smallest(0.0 - highs)
                    tree.boxes[nodes, offset, 0, lane], tree.boxes[nodes, offset, 1, lane] = lowest, highest
            tree.children[nodes, 0], tree.children[nodes, 1] = base + start, stop - start
            cuts[parents, 1] = cuts[start, 1]
            nodes, parents, start = nodes + 1, parents + 1, stop
        base, count = base + count, parents
    return nodes
