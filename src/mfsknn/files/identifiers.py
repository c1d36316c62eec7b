"""Columns that name rows rather than describe them, and so would leak the class."""

import re

import numpy as np

from mfsknn.files.grid import Texts

FEWEST_ROWS = 20
_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "key", "identifier", "index", "idx", "row", "rownames", "unnamed"})
_NUMBERED = re.compile(
    r"((row|case|record|serial|sample|patient|customer|account|order|invoice|subject|ticket|user|code) ?)+"
    r"(id|no|nr|num|number)|no|nr|unnamed 0"
)


def has_id_name(name: str) -> bool:
    words = re.findall(r"[a-z]+|[0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    # "index" and "key" name an id only on their own: a price index is a feature.
    ends = {*words[:1], *words[-1:]} & {"id", "uid", "uuid", "guid", "identifier"}
    return name == "#" or bool(ends) or " ".join(words) in _ID_WORDS or bool(_NUMBERED.fullmatch(" ".join(words)))


def is_number_id(values: np.ndarray, name: str) -> bool:
    """All-different integers that have an id's name, or fill their range as no measurement would."""
    if values[0] % 1 > 0 or len(set(values[:8].tolist())) < 8:
        return False
    start = values[:1000][~np.isnan(values[:1000])]
    if (start % 1).any() or len(np.unique(start)) < len(start):
        return False
    present = np.sort(values[~np.isnan(values)])
    if len(present) < max(FEWEST_ROWS, 0.9 * len(values)) or (present % 1).any():
        return False
    if has_id_name(name):
        # Past 2**53, different ids may round to one float.
        return bool(np.diff(present).all() or present[-1] > 2**53)
    fill = len(present) / (present[-1] - present[0] + 1)
    # A split thins row numbers out. n values drawn from a range all differ with a chance of exp(-n * fill / 2).
    return bool(np.diff(present).all() and (fill > 0.5 or (fill >= 0.1 and len(present) * fill / 2 > 7)))


def is_text_id(texts: Texts, missing: frozenset[str]) -> bool:
    counts = texts.counts[~texts.among(missing)]
    return bool(counts.sum() >= FEWEST_ROWS and len(counts) > 0.95 * counts.sum())


def gives_class_away(codes: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a many-valued column, in which -1 is missing, nearly always has one class for each value."""
    values, classes = int(codes.max()) + 1, int(labels.max()) + 1
    if values < max(FEWEST_ROWS, 2 * classes) or values * classes > 50_000_000:
        return False
    present = codes >= 0
    pairs = codes[present].astype(np.int64) * classes + labels[present]
    counts = np.bincount(pairs, minlength=values * classes).reshape(values, classes)
    # A value's first row agrees with itself, so only its other rows are evidence.
    repeats = present.sum() - values
    wrong = present.sum() - counts.max(axis=1).sum()
    baseline = 1 - np.bincount(labels).max() / len(labels)
    return bool(2 * repeats >= len(labels) and wrong < 0.1 * baseline * repeats)
