"""Numbers, dates and times that a frame or array holds as text.

`pandas.read_csv` leaves dates as text, and a whole column of numbers for one "?". As categories they would lose their
order, and the classifier its accuracy, without a sign.
"""

import re
from collections.abc import Callable

import numpy as np

from mfsknn.arrays import Array
from mfsknn.table.cells import Categories, date_seconds
from mfsknn.table.clocks import clock_seconds, form_of, is_clock, may_be_ratios
from mfsknn.table.dates import DateTexts, is_date
from mfsknn.table.spelling import MISSING, TRUTHS, is_flagged, is_gap, is_plain, strip

_STRAYS = 0.1  # a share of other texts up to this is taken for a mistake
_FEW_CODES = 10
_DIGIT, _PADDED_CODE = re.compile(r"[0-9]"), re.compile(r"0[0-9]+")


class StrayText(ValueError):
    """Its argument is a text that its column can't be read with."""


def kind_of(column: Categories) -> str:
    """One of "numbers", "dates" and "categories", or the form of a column of times."""
    if column.is_loose and all(strip(text) in MISSING for text in column.texts):
        return "numbers"  # with no value yet, so that later rows decide
    if not column.is_loose or not any(map(_DIGIT.search, column.texts)):
        return "categories"
    texts, counts = list(map(strip, column.texts)), np.bincount(column.codes + 1)[1:].tolist()
    present = {place: text for place, text in enumerate(texts) if not is_gap(text)}

    def nearly_all(fits: Callable[[str], bool]) -> bool:
        allowed = _STRAYS * sum(counts[place] for place in present)
        for place, text in present.items():
            allowed -= 0 if fits(text) else counts[place]
            if allowed < 0:
                return False
        return True

    if nearly_all(lambda text: is_plain(text) or is_flagged(text)):
        numbers = list(filter(is_plain, present.values()))
        if len(numbers) <= _FEW_CODES and not nearly_all(is_plain):
            return "categories"  # bands such as <1, 1, 2, >2
        if column.has_numbers or any(float(text) % 1 for text in numbers):
            return "numbers"
        # Whole numbers are text on purpose, unless another text explains it.
        is_explained = len(numbers) > _FEW_CODES if len(numbers) < len(present) else len(present) < len(texts)
        return "numbers" if is_explained and not any(map(_PADDED_CODE.fullmatch, numbers)) else "categories"
    if nearly_all(is_clock) and not may_be_ratios(texts):
        return form_of(texts)
    return "dates" if nearly_all(is_date) else "categories"


def as_numbers(texts: list[str], clock_form: str | None) -> Array:
    def number(text: str) -> float:
        try:
            seconds = clock_seconds(text, clock_form) if clock_form else float(TRUTHS.get(text, text))
        except ValueError:
            seconds = None
        if seconds is None:
            raise StrayText(text)
        return seconds

    return np.array([np.nan if is_gap(text) else number(text) for text in map(strip, texts)], np.float64)


def as_dates(texts: list[str]) -> Array:
    """In seconds. Whether the day or the month comes first, and a short year's century, are the user's to say."""
    texts = ["" if is_gap(text) else text for text in map(strip, texts)]
    dates = DateTexts(texts)
    if doubtful := [*dates.day_month_pairs(), *dates.short_years(None)]:
        raise StrayText(min(doubtful))
    seconds = date_seconds(dates.parsed(None))
    if strays := [text for text, is_lost in zip(texts, np.isnan(seconds).tolist(), strict=True) if text and is_lost]:
        raise StrayText(min(strays))
    return seconds
