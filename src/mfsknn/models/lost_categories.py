"""Categories that only removed rows had."""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.table.schema import Schema
from mfsknn.tuning.poll import Voter

_GLANCE = 256  # rows, in which a common category is found without a look at the rest
_HARMLESS = 1000  # unused codes


def without_lost_categories(schema: Schema, voter: Voter, values: Array, removed: Array | None = None) -> Schema:
    """A model file lacks them. That changes no distance, but a voter with weights by category must lose them at once
    if saving is to change no answer. `removed` are the rows just gone."""
    if voter.learned_codes == 0:
        return schema
    if removed is not None and all(_all_recur(removed[:, column], values[:, column]) for column in schema.categories):
        return schema
    return schema.without_unused(values)


def _all_recur(removed: Array, staying: Array) -> bool:
    codes = removed[~np.isnan(removed)]
    return bool(np.isin(codes, staying[:_GLANCE]).all() or np.isin(codes, staying).all())


def are_many_lost(schema: Schema, voter: Voter, rows: int) -> bool:
    """Whether to renumber the rest, so that a window over ever new categories doesn't grow."""
    most = voter.learned_codes + 2 * rows + _HARMLESS
    return any(len(vocabulary.texts) > most for vocabulary in schema.categories.values())
