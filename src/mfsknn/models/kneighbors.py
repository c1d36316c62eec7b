"""The nearest rows of a kNN model."""

from typing import Any, cast

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.checks import check_count
from mfsknn.models.model import Model
from mfsknn.models.neighbours import Nearest


def kneighbors(model: Model, table: Any, k: int) -> tuple[Array, Array]:
    """Distances and ids. Without a table, those of the training rows in the order of their ids."""
    poll, voter, skips = model.poll(), cast(Nearest, model.fit.voter), None
    if table is None:
        order = np.argsort(model.ids)
        values, skips = model.space.values[order], np.column_stack([order, order + 1])
    else:
        values = model.encode(table)
    k = check_count("n_neighbors, at most the training rows,", k, 1, model.space.count - (table is None))
    distances, ids = np.empty((len(values), k)), np.empty((len(values), k), np.int64)
    for block, queries in poll.blocks(values, skips, k):
        distances[block], rows = poll.engine.neighbours(poll.space, queries, voter.member, voter.metric, k, model.ids)
        ids[block] = model.ids[rows]
    return distances, ids
