"""Updates that a voter's learned columns must follow. Only the learned ensemble has any: its `derivation`."""

from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search import Space
from mfsknn.table.schema import Schema
from mfsknn.tuning.poll import Voter

_GLANCE = 256  # rows, in which a common category is found without a look at the rest


def _derivation(voter: Voter) -> Any:
    return getattr(voter, "derivation", None)


def _derived_table(space: Space, voter: Voter) -> Space | None:
    """A change to `space` discards this, and deriving it again would take a pass over all the rows."""
    return None if _derivation(voter) is None else space.derived.get(_derivation(voter).fingerprint)


def add_rows(space: Space, voter: Voter, values: Array, labels: Array) -> None:
    derived = _derived_table(space, voter)
    if derived is not None:
        derived.add(_derivation(voter).apply(values, space.scaling.categorical), labels)
    space.add(values, labels)
    if derived is not None:
        space.derived[_derivation(voter).fingerprint] = derived


def remove_rows(space: Space, voter: Voter, rows: Array) -> tuple[Array, Array]:
    """As `Space.remove`."""
    derived, moves = _derived_table(space, voter), space.remove(rows)
    if derived is not None:
        derived.remove(rows)
        space.derived[_derivation(voter).fingerprint] = derived
    return moves


def without_lost_categories(schema: Schema, voter: Voter, values: Array, removed: Array | None = None) -> Schema:
    """A file lacks the categories whose rows are gone. That changes no distance, but learned columns have weights by
    category, so they must lose them at once if saving is to change no answer. `removed` are the rows just gone."""
    if _derivation(voter) is None:
        return schema
    if removed is not None and all(_all_recur(removed[:, column], values[:, column]) for column in schema.categories):
        return schema
    return schema.without_unused(values)


def _all_recur(removed: Array, staying: Array) -> bool:
    codes = removed[~np.isnan(removed)]
    return bool(np.isin(codes, staying[:_GLANCE]).all() or np.isin(codes, staying).all())
