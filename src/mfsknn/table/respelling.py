"""Categories for a model whose own rows were read the other way.

The file reader drops padding, takes "?" for missing, and has one spelling for truth values and number codes.
`pandas.read_csv` does none of that, but takes "NA" and "None" for missing. A model fitted on one's output would
otherwise find the values of the very same file unknown in the other's.
"""

import numpy as np

from mfsknn.table.cells import Categories, as_categories
from mfsknn.table.spelling import MISSING, canonical_code, strip, usual_spelling
from mfsknn.table.vocabulary import Vocabulary

_MISSING_TO_PANDAS = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"})


def as_the_reader_spells(column: Categories, vocabulary: Vocabulary | None) -> Categories:
    """`vocabulary` is None for a column of numbers."""
    texts = [usual_spelling(strip(text)) for text in column.texts]
    if vocabulary is not None and vocabulary.is_coded:
        texts = list(map(canonical_code, texts))
    return _renamed(column, [None if text in MISSING else text for text in texts], None)


def as_a_frame_spelled(column: Categories, vocabulary: Vocabulary) -> Categories:
    spellings: dict[str, str | None] = dict.fromkeys(_MISSING_TO_PANDAS)
    spellings |= {usual_spelling(strip(text)): text for text in vocabulary.known}
    spellings |= {text: text for text in vocabulary.known}
    return _renamed(column, [spellings.get(text, text) for text in column.texts], spellings.get("?", spellings.get("")))


def _renamed(column: Categories, texts: list[str | None], missing: str | None) -> Categories:
    merged = as_categories(np.array([*texts, missing], object))
    return merged._replace(codes=merged.codes[column.codes])
