"""The ways in which programs spell one category or label."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal

MISSING = frozenset({"", "?"})  # in a file, whatever the column
NO_NUMBER = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "\\n"})  # missing among numbers, in any case
TRUTHS = {"False": 0, "True": 1}
PADDING = " \t\r\n\x00\x1a\u00a0\u2009\u202f\u3000\u200b\ufeff"
EXPONENT = r"(?:[eE][+-]?[0-9]+)?"

_PLAIN = re.compile(rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){EXPONENT}")
_READING = r"-?(?:[0-9]*[.,])?[0-9]+"
_FLAGGED = re.compile(rf"(?:[<>]=?|[≤≥~≈]) ?{_READING}|{_READING} ?[*†‡]+")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?: 00:00:00(?:\.0+)?|( \d\d:\d\d:\d\d)\.0+)")
_USUAL_TRUTHS = {other: truth for truth in TRUTHS for other in (truth.lower(), truth.upper())}


def strip(cell: str) -> str:
    return cell.strip(PADDING)


def is_gap(text: str, missing: Collection[str] = MISSING) -> bool:
    """Whether the text stands for no value among numbers or dates."""
    return text in missing or (len(text) < 5 and text.lower() in NO_NUMBER)


def is_plain(text: str) -> bool:
    """Whether the text is a number as programs write it, without a unit or thousands marks."""
    return _PLAIN.fullmatch(text) is not None


def is_flagged(text: str) -> bool:
    """Whether the text is a measurement with a mark, as a laboratory's <0.1 and 9.6* are."""
    return _FLAGGED.fullmatch(text) is not None


def usual_spelling(text: str) -> str:
    """Truth values as Python writes them, dates without a time of zeros, and accents composed."""
    if text.endswith("00") and (moment := _MOMENT.fullmatch(text)):
        return moment.expand(r"\1\2")
    return _USUAL_TRUTHS.get(text) or unicodedata.normalize("NFC", text)


def canonical_code(text: str, decimal: str | None = None) -> str:
    """One spelling for 1, 1.0 and 01, exact however long the number; other text is returned as it is."""
    plain = text.replace(",", ".") if decimal == "," else text
    if not is_plain(plain) or len(plain.lower().partition("e")[2]) > 3:
        return text
    digits = format(Decimal(plain), "f")
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return "0" if digits == "-0" else digits
