"""Training rows and queries, each kept exactly and as float32 coordinates."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel, kernel_ready, unsigned
from mfsknn.search.bytescan import may_be_missing
from mfsknn.search.forest import Forest
from mfsknn.search.lanes import bits, greater, lesser, load, store, where
from mfsknn.search.layout import CLIP, FIRST_CODE, LEAF, SYMBOL, Points, Probes, Rows, aligned
from mfsknn.search.mismatches import countable
from mfsknn.search.rare import Coarse, coarsened
from mfsknn.table.scaling import Scaling, column_extremes
from mfsknn.threads import for_row_blocks

Fact = TypeVar("Fact")

_NO_FIRSTS, _NO_ROWS = np.zeros(1, np.uint32), np.empty(0, np.uint32)
_NO_BOXES, _NO_CHILDREN = np.empty((0, 0, 2, LEAF), np.float32), np.empty((0, 2), np.int32)


@kernel
def _narrow(
    values: Array, start: int, centres: Array, factors: Array, categorical: Array, leaves: Array, symbolic: Array
) -> None:
    """Write the coordinates of `values[start:]` to `leaves`, and mark the columns with a missing value."""
    stop = len(values)
    while start < stop:
        leaf, lane = start // LEAF, start % LEAF
        count = min(LEAF - lane, stop - start)
        for column in range(values.shape[1]):
            centre, factor, clip = centres[column], factors[column], CLIP
            if categorical[column]:
                centre, factor, clip = -FIRST_CODE, SYMBOL, np.float32(np.inf)
            for step in range(count):
                leaves[leaf, column, unsigned(lane + step)] = (values[unsigned(start + step), column] - centre) * factor
            written, coordinates = ((1 << count) - 1) << lane, load(leaves, (leaf, column, 0), LEAF)
            missing = written & ~bits(coordinates <= np.inf)
            finished = where(missing, SYMBOL, lesser(greater(coordinates, -clip), clip))
            store(leaves, (leaf, column, 0), where(written, finished, coordinates))
            if missing:  # threads share the marks
                symbolic[column] = True
        start += count


def _empty_leaves(rows: int, columns: int) -> Array:
    leaves = aligned((-(-rows // LEAF), columns, LEAF), np.float32)
    leaves[-1:] = 0
    return leaves


def _typical(values: Array) -> Array:
    """A value in the thick of each column: float32 is most precise around it. Any would give the same answers."""
    if len(values) == 0:  # removals may leave none
        return np.zeros(values.shape[1])
    sample = np.sort(values[:: max(1, len(values) // 31)], axis=0)
    present = len(sample) - np.isnan(sample).sum(axis=0)
    return sample[present // 2, np.arange(values.shape[1])]


def group_runs(groups: Array, asked_groups: Array) -> tuple[Array, Array]:
    """An order of rows that makes each of their `groups` a run, and the run that a query of each asked group skips."""
    by_group = np.argsort(groups, kind="stable")
    ordered = groups[by_group]
    return by_group, np.column_stack([np.searchsorted(ordered, asked_groups, side) for side in ("left", "right")])


@dataclass(frozen=True)
class Queries:
    """Rows to search for. `chosen` numbers those that are wanted, ascending; answers have a place for all."""

    probes: Probes
    chosen: Array

    def __len__(self) -> int:
        return len(self.probes.values)

    def only(self, chosen: Array) -> "Queries":
        return Queries(self.probes, np.sort(chosen).astype(np.uint32))


class RowMap(Protocol):
    """Gives each row other columns, from its own values alone."""

    @property
    def fingerprint(self) -> Hashable:
        """The same for equal maps: a cluster's workers get a new copy with each task."""

    def apply(self, values: Array, categorical: Array) -> Array: ...

    def space(self, values: Array, labels: Array, classes: int, categorical: Array) -> "Space": ...


class Space:
    """Labelled rows under one scaling. It takes over `values` and `labels`, and may change them."""

    def __init__(
        self,
        values: Array,
        labels: Array,
        classes: int,
        scaling: Scaling,
        extremes: Array | None = None,
        threads: int = 1,
    ):
        self._values, self._labels = (
            kernel_ready(values, np.float64),
            kernel_ready(labels, np.uint32),
        )
        self.scaling, self.count = scaling, len(values)
        self.class_counts = np.bincount(self._labels, minlength=classes)
        # Removing rows leaves the extremes and the marks of symbols too wide, which costs time but no accuracy.
        self.extremes = column_extremes(self._values) if extremes is None else extremes
        self._symbolic = scaling.categorical.copy()
        self._ceilings = np.where(scaling.categorical, 1.0, np.inf)
        self._centres = np.fmin(np.fmax(_typical(self._values), self.extremes[0]), self.extremes[1])
        self._centres[np.isnan(self._centres)] = 0
        self._leaves = _empty_leaves(*values.shape)
        self._images: dict[Hashable, tuple[RowMap, Space]] = {}
        self._narrow_all(self._values, self._leaves, self._symbolic, threads)
        self._refresh()

    @classmethod
    def fitted(
        cls,
        values: Array,
        labels: Array,
        classes: int,
        categorical: Array,
        scale: str,
        extremes: Array | None = None,
        threads: int = 1,
    ) -> "Space":
        """The rows under a scaling of their own. Their `extremes` may be known already."""
        extremes = column_extremes(values) if extremes is None else extremes
        return cls(values, labels, classes, Scaling.fit(values, categorical, scale, extremes), extremes, threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Space, (self.values, self.labels, len(self.class_counts), self.scaling)

    @property
    def values(self) -> Array:
        return self._values[: self.count]

    @property
    def labels(self) -> Array:
        return self._labels[: self.count]

    def _narrow(self, values: Array, start: int, leaves: Array, symbolic: Array) -> None:
        _narrow(values, start, self._centres, self.scaling.factors, self.scaling.categorical, leaves, symbolic)

    def _narrow_all(self, values: Array, leaves: Array, symbolic: Array, threads: int) -> None:
        def narrow(rows: slice) -> None:
            self._narrow(values[: rows.stop], rows.start, leaves, symbolic)

        for_row_blocks(narrow, values, threads)

    def _refresh(self) -> None:
        """Bring all that is derived up to date."""
        self._facts: dict[Hashable, Any] = {}
        extent, categorical = (self.extremes - self._centres) * self.scaling.factors, self.scaling.categorical
        # The byte grid needs its box to hold the origin; fmin and fmax also clear the NaN of an empty column.
        extent[0], extent[1] = np.fmin(extent[0], 0), np.fmax(extent[1], 0)
        extent = extent.clip(-CLIP, CLIP).astype(np.float32)
        suited = countable(categorical, self.extremes[1]), may_be_missing(categorical, extent)
        self.rows = Rows(
            self.values, self.labels, self.class_counts, self.scaling.factors, self._ceilings, extent, *suited
        )
        fill = np.full(-(-self.count // LEAF), LEAF, np.int32)
        fill[-1:] = (self.count - 1) % LEAF + 1
        self.points = Points(self._leaves[: len(fill)], fill, _NO_FIRSTS, _NO_ROWS, _NO_ROWS, _NO_BOXES, _NO_CHILDREN)
        self.forget_trees()

    def forget_trees(self) -> None:
        self.forest = Forest()

    def fact(self, compute: Callable[..., Fact], *arguments: Hashable) -> Fact:
        """`compute(self, *arguments)`, kept until the rows change."""
        key = compute, arguments
        if key not in self._facts:
            self._facts.setdefault(key, compute(self, *arguments))
        return cast(Fact, self._facts[key])

    def image(self, row_map: RowMap) -> "Space":
        """The same rows, in the same order, as `row_map` gives them. It follows every change to this space."""
        if row_map.fingerprint not in self._images:
            image = row_map.space(self.values, self.labels, len(self.class_counts), self.scaling.categorical)
            self._images.setdefault(row_map.fingerprint, (row_map, image))
        return self._images[row_map.fingerprint][1]

    def coarse(self) -> Coarse:
        """The table that trees are built from."""
        with self.forest.lock:
            return self.fact(Space._coarsened)

    def _coarsened(self) -> Coarse:
        return coarsened(self.values, self.points.leaves, self.scaling.categorical, self.extremes[1])

    def queries(self, values: Array, skips: Array | None = None, threads: int = 1) -> Queries:
        """Prepare encoded rows. `skips` gives each a range of training rows that it may not use."""
        if self.scaling.blank.any():
            values = np.where(self.scaling.blank, np.nan, values)
        values = kernel_ready(values, np.float64)
        leaves, symbolic = _empty_leaves(*values.shape), self._symbolic.copy()
        self._narrow_all(values, leaves, symbolic, threads)
        skips = np.zeros((len(values), 2), np.int32) if skips is None else kernel_ready(skips, np.int32)
        probes = Probes(values, leaves, skips, symbolic, np.full(len(values), np.inf, np.float32))
        return Queries(probes, np.arange(len(values), dtype=np.uint32))

    def add(self, values: Array, labels: Array) -> None:
        for row_map, image in self._images.values():
            image.add(row_map.apply(values, self.scaling.categorical), labels)
        start, stop = self.count, self.count + len(values)
        if stop > len(self._values):
            self._resize(stop + stop // 4)
        self._values[start:stop], self._labels[start:stop] = values, labels
        self.count = stop
        self.class_counts = self.class_counts + np.bincount(labels, minlength=len(self.class_counts))
        added = column_extremes(self._values[start:stop])
        self.extremes = np.array([np.fmin(self.extremes[0], added[0]), np.fmax(self.extremes[1], added[1])])
        self._narrow(self.values, start, self._leaves, self._symbolic)
        self._refresh()

    def remove(self, rows: Array) -> tuple[Array, Array]:
        """Drop distinct rows by moving the last ones into their places. Returns those places, and where from."""
        for _, image in self._images.values():
            image.remove(rows)
        count = self.count - len(rows)
        leaving = np.zeros(len(rows), bool)
        leaving[rows[rows >= count] - count] = True
        places, sources = rows[rows < count], count + np.flatnonzero(~leaving)
        self.class_counts = self.class_counts - np.bincount(self._labels[rows], minlength=len(self.class_counts))
        self._values[places], self._labels[places] = self._values[sources], self._labels[sources]
        self._leaves[places // LEAF, :, places % LEAF] = self._leaves[sources // LEAF, :, sources % LEAF]
        self.count = count
        self._refresh()
        return places, sources

    def _resize(self, capacity: int) -> None:
        columns = self._values.shape[1]
        values, labels = np.empty((capacity, columns)), np.empty(capacity, np.uint32)
        leaves = _empty_leaves(capacity, columns)
        used = len(self.points.fill)
        values[: self.count], labels[: self.count], leaves[:used] = self.values, self.labels, self.points.leaves
        leaves[used:] = 0
        self._values, self._labels, self._leaves = values, labels, leaves
