"""Dates as people write them."""

import re

import numpy as np
import pandas as pd

from mfsknn.table.clocks import hour_of_day

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: str(number) for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
# Hours ahead of UTC. Of zones that share a name, CST is the American one and IST the Indian.
_ZONES: dict[str, float] = dict.fromkeys(("", "Z", "UTC", "GMT", "WET"), 0)
_ZONES |= {"BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_ZONES |= {"IST": 5.5, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:[.,]\d+)?)?"
    rf" ?(?P<half>[AP]M)? ?(?P<zone>{'|'.join(_ZONES)})(?:(?P<ahead>[+-]\d\d?)(?::?(?P<further>\d\d))?)?)?"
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
USUAL_FIRST_YEAR = 1969  # as in POSIX
_EARLIEST_START = 30  # as in Excel, so that 00 to 29 are always in this century


def is_date(text: str) -> bool:
    return _fields(text) is not None


class DateTexts:
    """The distinct texts of a column of dates. `order` is that of day, month and year in a form such as 1/2/03."""

    def __init__(self, texts: list[str]) -> None:
        self._texts, self._beyond_iso = texts, {text: _fields(text) for text in texts if not _ISO.fullmatch(text)}

    def day_month_pairs(self) -> dict[str, tuple[int, int]]:
        """The first two numbers of each date whose form doesn't show which is the day."""
        dates = self._beyond_iso.items()
        return {text: (int(date["first"]), int(date["middle"])) for text, date in dates if date and "first" in date}

    def short_years(self, order: str | None) -> dict[str, int]:
        """The years of two digits."""
        years = {text: _day(fields, order)[0] for text, fields in self._beyond_iso.items() if fields}
        return {text: year for text, year in years.items() if year < 100}

    def first_year(self, order: str | None) -> int:
        """Of the century that keeps two-digit years closest together: 40 to 98 are not 1969 to 2068."""
        years, starts = np.unique(list(self.short_years(order).values())), np.arange(_EARLIEST_START, 70)
        if len(years) == 0:
            return USUAL_FIRST_YEAR
        return 1900 + int(starts[np.ptp((years - starts[:, None]) % 100, axis=1).argmin()])

    def parsed(self, order: str | None, first_year: int = USUAL_FIRST_YEAR) -> np.ndarray:
        """Each as datetime64[us] in UTC, or NaT. A year of two digits lies in the century from `first_year` on."""
        spelled = {text: fields and _iso(fields, order, first_year) for text, fields in self._beyond_iso.items()}
        standard = [spelled.get(text, text) for text in self._texts] if spelled else self._texts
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


def _day(fields: Fields, order: str | None) -> list[int]:
    """Year, month and day, as written."""
    if "first" not in fields:
        return [int(fields[part] or 1) for part in ("year", "month", "day")]
    parts = dict(zip(order or "dmy", (fields["first"], fields["middle"], fields["year"]), strict=True))
    return [int(parts[letter]) for letter in "ymd"]


def _iso(fields: Fields, order: str | None, first_year: int) -> str:
    (year, month, day), hour = _day(fields, order), hour_of_day(int(fields["hour"] or 0), fields["half"])
    if year < 100:
        year = first_year + (year - first_year) % 100
    second = fields["second"].replace(",", ".")[:10] or ":00"
    ahead = round(60 * _ZONES[fields["zone"].upper()])
    if fields["ahead"]:
        ahead = (60 * int(fields["ahead"][1:]) + int(fields["further"] or 0)) * int(fields["ahead"][0] + "1")
    zone = f"{'-' if ahead < 0 else '+'}{abs(ahead) // 60:02}:{abs(ahead) % 60:02}" if ahead else ""
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{fields['minute'] or '00'}{second}{zone}"
