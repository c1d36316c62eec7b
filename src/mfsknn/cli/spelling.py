"""A file's categories beside those that a model knows."""

from dataclasses import replace

import pandas as pd

from mfsknn.files import Table
from mfsknn.files.labels import look_alikes
from mfsknn.models.model import Model
from mfsknn.table.cells import as_categories
from mfsknn.table.respelling import as_a_frame_spelled
from mfsknn.words import quote


def respelled(table: Table, model: Model) -> Table:
    """With its categories as a model that was fitted in Python spells them."""
    if model.layout is not None:
        return table
    frame = table.X.copy(deep=False)
    for position, vocabulary in model.schema.categories.items():
        column = as_a_frame_spelled(as_categories(frame.iloc[:, position].array), vocabulary)
        frame.isetitem(position, pd.Categorical.from_codes(column.codes, pd.Index(column.texts, dtype=str)))
    return replace(table, X=frame)


def near_misses(table: Table, model: Model) -> dict[str, str]:
    """By column, a note on a category that is unknown in training only for its case or the like."""
    notes = {}
    for position, vocabulary in model.schema.categories.items():
        known, name = set(vocabulary.known), table.X.columns[position]
        unknown = sorted(set(table.X.iloc[:, position].cat.categories) - known)
        for group in look_alikes([*sorted(known), *unknown]) if unknown else []:
            if group[0] in known and group[-1] not in known:
                likeness = f"{quote(group[-1])} looks like the training value {quote(group[0])}"
                notes[name] = f"in column {quote(name)}, {likeness}, but counts as another"
    return notes
