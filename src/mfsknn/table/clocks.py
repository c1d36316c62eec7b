"""Times of day and durations as people write them, in seconds."""

import re

_CLOCK = re.compile(
    r"(?:(?P<days>\d{1,6}) days?,? )?(?P<first>\d{1,4}):(?P<middle>[0-5]\d)(?::(?P<last>[0-5]\d))?"
    r"(?P<fraction>[.,]\d{1,9})? ?(?P<half>[AP]M)?",
    re.IGNORECASE | re.ASCII,
)
# What a clock of two parts means. Programs give a time of day always with its seconds or never, so beside 1:02:11,
# 59:30 is under an hour.
HOURS, MINUTES = "h:mm", "m:ss"


def is_clock(text: str) -> bool:
    return ":" in text and _CLOCK.fullmatch(text) is not None


def short_form(texts: list[str]) -> str:
    """HOURS or MINUTES, for the column that has these texts."""
    lengths = {text.count(":") for text in texts if is_clock(text) and not text[-1].isalpha()}
    return MINUTES if len(lengths) > 1 else HOURS


def clock_seconds(text: str, form: str) -> float | None:
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        return None
    hours, minutes, seconds = int(clock["first"]), int(clock["middle"]), int(clock["last"] or 0)
    if clock["half"]:
        hours = hours % 12 + (12 if clock["half"].upper() == "PM" else 0)
    elif not clock["last"] and (form == MINUTES or clock["fraction"]):
        hours, minutes, seconds = 0, hours, minutes
    whole = ((int(clock["days"] or 0) * 24 + hours) * 60 + minutes) * 60 + seconds
    return whole + float("0" + (clock["fraction"] or "").replace(",", "."))
