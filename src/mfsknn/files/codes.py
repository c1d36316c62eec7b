"""Columns that would pass for numbers with a decimal comma: a survey's ticked choices, as 1,3, and IP addresses."""

import re
from collections.abc import Collection

_CHOICES = re.compile(r"[1-9][0-9]?(?:,[1-9][0-9]?)*")
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ADDRESS = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")


def _ascends(choices: str) -> bool:
    numbers = list(map(int, choices.split(",")))
    return numbers == sorted(set(numbers))


def may_be_codes(texts: Collection[str]) -> bool:
    """If so, the column says nothing about the decimal mark of the others."""
    if all(map(_CHOICES.fullmatch, texts)):
        return any(text.count(",") > 1 for text in texts) or all(map(_ascends, texts))
    return all(map(_ADDRESS.fullmatch, texts))


def are_codes(texts: Collection[str], has_decimal_commas: bool) -> bool:
    """Of a training column's distinct texts, in a file that otherwise has decimal commas or not."""
    if not may_be_codes(texts):
        return False
    if any("." in text or text.count(",") > 1 for text in texts):
        return True
    # What some tick second, others tick alone. Ratings in halves, as 1,5, would pass that test too.
    seconds = {text.partition(",")[2] for text in texts} - {"", "5"}
    return not has_decimal_commas and 2 * len(seconds.intersection(texts)) > len(seconds)
