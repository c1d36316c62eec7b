"""Columns that name rows rather than describe them, and so would leak the class."""

import math
import re

import numpy as np

from mfsknn.files.grid import Texts

FEWEST_ROWS = 20
_NEARLY_ALL = 0.95  # A few rows may be there twice.
_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "identifier"})
_SUBJECTS = (
    "row|case|record|sample|accession|patient|subject|participant|respondent|person|student|customer|client|member"
    "|employee|user"
)
_FRAME_INDEX = frozenset({"", "index", "Unnamed: 0"})
# These name an id only on their own: a price index is a feature.
_ID_NAMES = re.compile(
    rf"(({_SUBJECTS}|serial|cust|emp|account|order|invoice|transaction|ticket|item|product|code) ?)+"
    rf"(id|no|nr|num|number)|{_SUBJECTS}"
    r"|(patient )?mrn|ssn|seqn|barcode|no|nr|pk|key|index|idx|row ?names?|unnamed( 0)?"
)


def has_id_name(name: str) -> bool:
    words = re.findall(r"[a-z]+|[0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    telling = [*words[:1], *words[-1:]] if " " in name or not name.isupper() else words  # as in SK_ID_CURR
    readings = [words, [*words, "no"]] if name.endswith("#") else [words]
    return not _ID_WORDS.isdisjoint(telling) or any(_ID_NAMES.fullmatch(" ".join(reading)) for reading in readings)


def is_frame_index(name: str, values: np.ndarray) -> bool:
    """Of a first column: row numbers as pandas or R saves them. They start again where frames were joined."""
    return name in _FRAME_INDEX and not (values % 1).any() and len(np.unique(values)) >= FEWEST_ROWS


def is_number_id(values: np.ndarray, is_named: bool) -> bool:
    """Integers, nearly all different, that have an id's name or fill their range as no measurement would."""
    start = [value for value in values[:40].tolist() if value == value]
    if any(value % 1 for value in start) or (not is_named and 2 * len(set(start)) < len(start)):
        return False
    present = np.sort(values[~np.isnan(values)])
    if len(present) < max(FEWEST_ROWS, 0.9 * len(values)) or (present % 1).any():
        return False
    if is_named and present[-1] > 2**53:  # Different ids may round to one float.
        return True
    repeats = int((np.diff(present) == 0).sum())
    if repeats > (1 - _NEARLY_ALL) * len(present):
        return False
    # A split thins row numbers out. Values drawn from their range would repeat about `expected` times, and as
    # seldom as here with a chance under exp(-surprise), by Chernoff's bound.
    fill = len(present) / (present[-1] - present[0] + 1)
    expected = len(present) * fill / 2
    surprise = expected - repeats * (1 + math.log(expected / repeats)) if repeats else expected
    may_repeat = repeats < expected / 8 and 2 * present[0] < present[-1]  # Row numbers start low; years don't.
    return is_named or (fill > 0.5 and not repeats) or (fill >= 0.1 and surprise > 7 and (may_repeat or not repeats))


def is_text_id(texts: Texts, missing: frozenset[str]) -> bool:
    counts = texts.counts[~texts.among(missing)]
    return bool(counts.sum() >= FEWEST_ROWS and len(counts) > _NEARLY_ALL * counts.sum())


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
