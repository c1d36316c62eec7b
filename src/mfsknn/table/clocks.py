"""Times of day and durations as people write them, in seconds.

59:30 may be hours and minutes, or minutes and seconds. So a column has a form, decided on the training rows, and a time
that its form leaves in doubt is not read.
"""

import re
from collections.abc import Iterable

HOURS, SECONDS, MINUTES = FORMS = "h:mm", "h:mm:ss", "m:ss"  # the last with hours only where needed

_CLOCK = re.compile(
    r"(?:(?P<days>\d{1,6}) days?,? )?(?P<first>\d{1,4}):(?P<middle>[0-5]\d)(?::(?P<last>[0-5]\d))?"
    r"(?P<fraction>[.,]\d{1,9})? ?(?P<half>[AP]M)?",
    re.IGNORECASE | re.ASCII,
)
_FEW = 10


def is_clock(text: str) -> bool:
    return ":" in text and _CLOCK.fullmatch(text) is not None


def hour_of_day(hour: int, half: str | None) -> int:
    """`half` is AM or PM, if either is written."""
    return hour % 12 + (12 if half.upper() == "PM" else 0) if half else hour


def _clocks(texts: Iterable[str]) -> list[re.Match[str]]:
    return [clock for text in texts if ":" in text and (clock := _CLOCK.fullmatch(text))]


def may_be_ratios(texts: Iterable[str]) -> bool:
    """Whether the distinct texts that look like times are a few such as 1:20, which lose little as categories."""
    clocks = _clocks(texts)
    return 0 < len(clocks) <= _FEW and not any(clock["last"] or clock["fraction"] or clock["half"] for clock in clocks)


def form_of(texts: Iterable[str]) -> str:
    clocks = _clocks(texts)
    short = [clock for clock in clocks if not (clock["last"] or clock["half"])]
    has_seconds = any(clock["last"] for clock in clocks)
    if any(clock["fraction"] or (has_seconds and int(clock["first"]) > 24) for clock in short):
        return MINUTES
    return SECONDS if has_seconds and (not short or any(int(clock["last"] or 0) for clock in clocks)) else HOURS


def clock_seconds(text: str, form: str) -> float | None:
    """None if the text is no time, or one that this form leaves in doubt."""
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        return None
    hours, minutes, seconds = int(clock["first"]), int(clock["middle"]), int(clock["last"] or 0)
    is_short = not (clock["last"] or clock["half"])
    if is_short and form == MINUTES:
        hours, minutes, seconds = 0, hours, minutes
    elif (is_short and form == SECONDS) or (form == HOURS and not clock["half"] and (seconds or clock["fraction"])):
        return None
    whole = ((int(clock["days"] or 0) * 24 + hour_of_day(hours, clock["half"])) * 60 + minutes) * 60 + seconds
    return whole + float("0" + (clock["fraction"] or "").replace(",", "."))


def clock_text(seconds: float, form: str) -> str:
    """In the column's form, or a longer one if the time needs that."""
    minutes, microseconds = divmod(round(abs(seconds) * 1e6), 60_000_000)
    hours, minutes = divmod(minutes, 60)
    rest = f":{microseconds / 1e6:09.6f}".rstrip("0").rstrip(".") if microseconds or form != HOURS else ""
    return "-" * (seconds < 0) + (f"{hours}:{minutes:02}" if hours or form != MINUTES else str(minutes)) + rest
