"""Neighbourhood components analysis (Goldberger et al., 2004): a distance under which near rows share their class.

Each row picks one other at random, with odds that fall off with the squared distance. A few steps of gradient descent
raise the log of the chance that it picks its own class. The step sizes and penalties were chosen on public data sets.
"""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.sample import Sample

_BATCH = 128
_FLOOR = 0.05  # added to each row's chance, so that hopeless rows pull little
_FEWEST_STEPS, _MOST_STEPS, _ROWS_PER_STEP = 40, 120, 80
_MOST_IN_REACH = 3200  # rows that one step compares
_ODDS_VARIANCE, _ODDS_RATE = 6.0, 0.2
_PULL_TO_EVEN, _PULL_TO_ZERO = 1.0, 0.5
_MAP_VARIANCE, _MAP_RATE, _PULL_TO_START = 4.0, 0.06, 3.0


def _steps(terms: Array, sample: Sample, variance: float) -> list[tuple[Array, Sample, Array]]:
    """For each step: the terms and rows of one part of the sample, and which of those rows pick a neighbour."""
    count, terms = -(-len(sample) // _MOST_IN_REACH), _spread(terms, variance)
    parts = [(terms[start::count].copy(), sample.rows(slice(start, None, count))) for start in range(count)]
    steps = []
    for step in range(np.clip(len(sample) // _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS)):
        part, rows = parts[step % count]
        steps.append((part, rows, (np.arange(min(_BATCH, len(rows))) + step // count * _BATCH) % len(rows)))
    return steps


def _spread(points: Array, variance: float) -> Array:
    """Centred points with this total variance, which sets how many neighbours are in reach at the start."""
    return (points * np.sqrt(variance * len(points) / max((points**2).sum(), 1e-9))).astype(np.float32)


def _pulls(points: Array, sample: Sample, batch: Array) -> Array:
    """The loss's derivative by the squared distance from each row of the batch to every row."""
    odds = (2 * points[batch]) @ points.T
    odds -= np.einsum("ij,ij->i", points, points)
    np.putmask(odds, sample.groups[batch, None] == sample.groups, -1e30)
    odds -= odds.max(axis=1, keepdims=True)
    np.exp(np.maximum(odds, -30, out=odds), out=odds)  # smaller numbers would be denormal later, and slow
    own = odds * (sample.labels[batch, None] == sample.labels)
    totals = odds.sum(axis=1, keepdims=True)
    chances = own.sum(axis=1, keepdims=True) / totals
    weights = (sample.weights[batch, None] / (sample.weights.mean() * len(batch))).astype(np.float32)
    odds *= chances
    own -= odds
    own *= weights / (totals * (chances + _FLOOR))
    return own


def column_odds(terms: Array, sources: Array, sample: Sample) -> Array:
    """The weight of each source column's squared differences; they add up to 1."""
    logs, momentum, power = np.zeros((3, sources.max() + 1))
    for step, (part, rows, batch) in enumerate(_steps(terms, sample, _ODDS_VARIANCE)):
        points = part * np.exp(logs / 2).astype(np.float32)[sources]
        pulls = _pulls(points, rows, batch)
        by_term = pulls.sum(axis=0) @ (points * points) - 2 * (points[batch] * (pulls @ points)).sum(axis=0)
        gradient = np.bincount(sources, by_term) + (_PULL_TO_EVEN * logs + _PULL_TO_ZERO * np.exp(logs)) / len(terms)
        momentum, power = 0.7 * momentum + 0.3 * gradient, 0.9 * power + 0.1 * gradient**2
        logs -= _ODDS_RATE * momentum / np.sqrt((power + 0.3 * power.mean()) / (1 - 0.9 ** (step + 1)) + 1e-12)
    return np.exp(logs) / np.exp(logs).sum()


def components(terms: Array, sample: Sample, most: int) -> Array:
    """A linear map (terms, components), starting from the principal components."""
    start = np.linalg.eigh(terms.T @ terms)[1][:, ::-1][:, :most].astype(np.float32)
    mapping, momentum, power = start.copy(), np.zeros_like(start), 0.0
    steps = _steps(terms, sample, _MAP_VARIANCE)
    for step, (part, rows, batch) in enumerate(steps):
        points = part @ mapping
        pulls = _pulls(points, rows, batch)
        by_row = pulls.sum(axis=0)[:, None] * points - pulls.T @ points[batch]
        by_row[batch] -= pulls @ points
        gradient = 2 * (part.T @ by_row) + _PULL_TO_START / len(terms) * (mapping - start)
        momentum, power = 0.7 * momentum + gradient, 0.9 * power + 0.1 * float((gradient**2).sum())
        mapping -= _MAP_RATE * (1 - step / len(steps)) / (power / (1 - 0.9 ** (step + 1)) + 1e-12) ** 0.5 * momentum
    return mapping.astype(np.float64)
