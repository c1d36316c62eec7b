"""Counts, lists and users' text as they stand in messages and summaries."""

import re
from collections.abc import Sequence

# Control codes, the marks that reverse the direction of text, and what XML or UTF-8 can't hold.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With the characters that can't be shown spelled out, as in \\x1b. Tabs and line feeds stay."""
    return _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def on_one_line(text: str) -> str:
    return printable(text).replace("\t", "\\t").replace("\n", "\\n")


def quote(value: str) -> str:
    """Short, on one line, and without control codes."""
    return repr(value if len(value) <= 40 else value[:37] + "...")


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(count, noun)}"


def percent(share: float) -> str:
    return f"{share:.2%}"


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
