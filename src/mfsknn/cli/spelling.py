"""A file's categories beside those that a model knows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mfsknn.files import Table
from mfsknn.files.grid import strip
from mfsknn.files.kinds import usual_spelling
from mfsknn.files.labels import look_alikes
from mfsknn.models.model import Model
from mfsknn.words import quote

_MISSING_TO_PANDAS = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"})


def respelled(table: Table, model: Model) -> Table:
    """With its categories as a model from Python spells them.

    The reader drops padding and takes "?" for missing, while `pandas.read_csv` keeps both and takes "NA" for missing.
    A model fitted on such a frame would otherwise find the values of the very same file unknown.
    """
    if model.layout is not None:
        return table
    frame = table.X.copy(deep=False)
    for position, texts in model.schema.categories.items():
        frame.isetitem(position, _matched(frame.iloc[:, position].array, [text for text in texts if text is not None]))
    return replace(table, X=frame)


def near_misses(table: Table, model: Model) -> dict[str, str]:
    """By column, a note on a category that is unknown in training only for its case or the like."""
    notes = {}
    for position, texts in model.schema.categories.items():
        known, name = {text for text in texts if text is not None}, table.X.columns[position]
        unknown = sorted(set(table.X.iloc[:, position].cat.categories) - known)
        for group in look_alikes([*sorted(known), *unknown]) if unknown else []:
            if group[0] in known and group[-1] not in known:
                likeness = f"{quote(group[-1])} looks like the training value {quote(group[0])}"
                notes[name] = f"in column {quote(name)}, {likeness}, but counts as another"
    return notes


def _matched(cells: pd.Categorical, known: list[str]) -> pd.Categorical:
    spellings: dict[str, str | None] = dict.fromkeys(_MISSING_TO_PANDAS)
    spellings |= {usual_spelling(strip(text)): text for text in known} | {text: text for text in known}
    missing = spellings.get("?", spellings.get(""))
    values = np.array([*(spellings.get(text, text) for text in cells.categories), missing], object)
    codes, names = pd.factorize(values)
    return pd.Categorical.from_codes(codes[cells.codes], pd.Index(names, dtype=str))
