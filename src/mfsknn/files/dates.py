"""Dates as people write them."""

import re

import numpy as np
import pandas as pd

from mfsknn.files.options import AmbiguousValue, Conventions
from mfsknn.options import option

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: str(number) for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:[.,]\d+)?)?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>[12]\d{3})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        # 1.2.10 is a version and 1-2-10 a score: with a short year, points and dashes need two digits each.
        r"(?=\d+/|\d\d.\d\d.|\d+.\d+.\d{4})"
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<middle>\d\d?)(?P=mark)(?P<year>[12]\d{3}|\d\d)",
        rf"{_WEEKDAY}{_DAY}\.?[- /]?(?P<name>[a-z]{{3,9}})\.?,?[- /]?(?P<year>\d{{4}}|\d\d)",
        rf"{_WEEKDAY}(?P<name>[a-z]{{3,9}})\.?[- ]{_DAY},?[- ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])(?P<day>)",
        r"(?P<name>[a-z]{3,9})[- ](?P<year>\d{4})(?P<day>)",
    )
]
Fields = dict[str, str]


def is_date(text: str) -> bool:
    return _fields(text) is not None


def parse_dates(texts: list[str], conventions: Conventions) -> np.ndarray:
    """Each text as datetime64[us], or NaT. Times with a zone are moved to UTC."""
    others = {text: _fields(text) for text in texts if not _ISO.fullmatch(text)}
    if conventions.date_order is None:
        conventions.date_order = _order({text: fields for text, fields in others.items() if fields}, conventions)
    spelled = {text: fields and _iso(fields, conventions.date_order) for text, fields in others.items()}
    standard = [spelled.get(text, text) for text in texts] if others else texts
    dates = pd.to_datetime(np.array(standard, dtype=object), format="ISO8601", utc=True, errors="coerce")
    return dates.tz_localize(None).to_numpy().astype("datetime64[us]")


def _fields(text: str) -> Fields | None:
    for form in _FORMS:
        if match := form.fullmatch(text):
            fields = match.groupdict("")
            if "name" in fields:
                fields["month"] = _MONTHS.get(fields["name"].lower(), "")
            return fields if fields.get("month") != "" else None
    return None


def _order(dates: dict[str, Fields], conventions: Conventions) -> str | None:
    pairs = {text: (int(date["first"]), int(date["middle"])) for text, date in dates.items() if "first" in date}
    day_first = sum(first > 12 >= middle for first, middle in pairs.values())
    month_first = sum(middle > 12 >= first for first, middle in pairs.values())
    if day_first or month_first:
        return "dmy" if day_first >= month_first else "mdy"
    doubtful = next((text for text, (first, middle) in pairs.items() if first != middle), None)
    if doubtful and conventions.usual_date_order is None:
        cure = f"say which with {option('date_order', 'dmy')} or {option('date_order', 'mdy')}"
        raise AmbiguousValue(doubtful, f"could have the day or the month first; {cure}")
    return conventions.usual_date_order if doubtful else None


def _iso(fields: Fields, order: str | None) -> str:
    if "first" in fields:
        parts = dict(zip(order or "dmy", (fields["first"], fields["middle"], fields["year"]), strict=True))
        year, month, day = (int(parts[letter]) for letter in "ymd")
    else:
        year, month, day = (int(fields[part] or 1) for part in ("year", "month", "day"))
    if year < 100:
        year += 1900 if year >= 69 else 2000  # The POSIX rule.
    hour = int(fields["hour"] or 0)
    if fields["half"]:
        hour = hour % 12 + (12 if fields["half"].upper() == "PM" else 0)
    second = fields["second"].replace(",", ".")[:10] or ":00"
    zone = "" if fields["zone"].isalpha() else fields["zone"]
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{fields['minute'] or '00'}{second}{zone}"
