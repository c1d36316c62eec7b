"""Seeded hashes. They stand in for random numbers, which could change with NumPy's version or the order of rows."""

import numpy as np

from mfsknn.arrays import Array

_STEP = np.uint64(0x9E3779B97F4A7C15)


def scramble(state: Array, addition: Array | int) -> Array:
    """Hash `addition` into the uint64 array `state`, with SplitMix64's output function."""
    mixed = state + (np.atleast_1d(np.asarray(addition).astype(np.uint64)) + np.uint64(1)) * _STEP
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def seeded(seed: int, count: int) -> Array:
    """`count` hashes that depend on the seed and their own position alone."""
    return scramble(scramble(np.zeros(1, np.uint64), seed), np.arange(count))


def row_hashes(values: Array, seed: int) -> Array:
    """A hash of each encoded row's content."""
    multipliers, hashes = seeded(seed, values.shape[1]) | np.uint64(1), np.empty(len(values), np.uint64)
    step = max(1, 2**15 // values.shape[1])
    for start in range(0, len(values), step):
        block = values[start : start + step]
        bits = np.where(np.isnan(block), np.inf, block + 0.0).view(np.uint64)  # one NaN, one zero
        hashes[start : start + step] = (bits ^ (bits >> np.uint64(32))) @ multipliers
    return scramble(hashes, seed)


def content_order(values: Array, labels: Array, seed: int, groups: Array | None = None) -> Array:
    """Row numbers in a random order that picks the same contents however the rows were arranged."""
    hashes = scramble(row_hashes(values, seed), labels)
    if groups is not None:
        hashes = scramble(hashes, groups)
    order = np.argsort(hashes)
    ordered = hashes[order]
    repeats = np.append(False, ordered[1:] == ordered[:-1])
    if not repeats.any():
        return order
    # Equal rows would come up together; number them to spread them out.
    places = np.arange(len(order))
    return order[np.argsort(scramble(ordered, places - np.maximum.accumulate(np.where(repeats, 0, places))))]
