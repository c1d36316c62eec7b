"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from mfsknn.files.options import AmbiguousValue, Conventions
from mfsknn.options import option
from mfsknn.table.clocks import FORMS, clock_seconds, form_of, is_clock
from mfsknn.table.spelling import EXPONENT, is_plain

_INFINITE = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE | re.ASCII)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR)"
_UNIT = rf"(?:{_CURRENCY}|[%‰]|°[CF]?|[^\W\d_]{{1,8}}[23]?(?:/[^\W\d_]{{1,5}}[23]?)?)"
_DRESSED = re.compile(
    rf"(?P<sign>[+-]?)(?:(?P<before>{_CURRENCY}) *(?P<inner>-?))?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?{EXPONENT})(?: ?(?P<after>{_UNIT}))?"
)
# Accountants write -5 as (5), $ (5) or 5.00-, and 0 as $ -. A whole number and a dash may be a grade.
_IN_BRACKETS = re.compile(rf"(?P<before>{_CURRENCY} ?)? *\((?P<amount>.*)\)(?P<after> ?{_CURRENCY})?")
_MINUS_BEHIND = re.compile(r"(?P<amount>[0-9]+[.,][0-9.,]*[0-9])-")
_NO_MONEY = re.compile(rf"(?P<before>{_CURRENCY}) *-|- *(?P<after>{_CURRENCY})")
# Without a space, only these letters are a unit: "3a" and "4th" are codes.
_ATTACHED_UNITS = frozenset({"mm", "cm", "m", "km", "mg", "g", "kg", "lb", "lbs", "ml", "ms", "s", "min", "h", "ft"})
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    # Groups of three digits, or of two before the last as in India.
    indian = rf"(?:[{grouping}][0-9]{{2}})+[{grouping}][0-9]{{3}}" if grouping == "," else ""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping}' ][0-9]{{3}})+|[1-9][0-9]?{indian})"
    return re.compile(rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){EXPONENT}")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark, with or without a unit; or a time."""
    return is_plain(text) or _undress(text) is not None or is_clock(text) or _INFINITE.fullmatch(text) is not None


def _undress(text: str) -> tuple[str, str, str] | None:
    """The sign, the digits with their marks, and the unit."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    if len(text) >= 400:
        return None
    text = text.strip("'")
    if negative := _IN_BRACKETS.fullmatch(text) or _MINUS_BEHIND.fullmatch(text):
        text = "-" + "".join(part or "" for part in negative.groups())
    elif nothing := _NO_MONEY.fullmatch(text):
        return "", "0", nothing["before"] or nothing["after"]
    match = _DRESSED.fullmatch(text)
    if match is None or not any(grammar.fullmatch(match["digits"]) for grammar in _GRAMMARS.values()):
        return None
    after = match["after"] or ""
    if after[:1].isalpha() and text[match.start("after") - 1] != " " and after not in _ATTACHED_UNITS:
        return None
    return match["inner"] or match["sign"], match["digits"], (match["before"] or "") + after


def decimal_evidence(texts: Iterable[str]) -> tuple[str | None, str | None]:
    """The mark that most of the texts demand, and a text such as 1,234 that either mark would suit."""
    votes: Counter[str] = Counter()
    doubtful = None
    for text in texts:
        if ("." in text or "," in text) and (parts := _undress(text)) and not parts[1].endswith("."):
            marks = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(parts[1])]
            if len(marks) == 2:
                doubtful = doubtful or text
            else:
                votes[marks[0]] += 1
                if votes[marks[0]] > 2000:
                    break
    return (votes.most_common(1)[0][0] if votes else None), doubtful


def parse_numbers(texts: list[str], conventions: Conventions, unit: str | None) -> tuple[np.ndarray, list[str]]:
    """Each text's value, NaN if it is no number under the file's decimal mark, and each text's unit.

    `unit` is the training file's, if this is another.
    """
    if conventions.decimal is None:
        conventions.decimal, doubtful = decimal_evidence(texts)
        if conventions.decimal is None and doubtful:
            if conventions.usual_decimal is None:
                cure = f"say which with {option('decimal', '.')} or {option('decimal', ',')}"
                raise AmbiguousValue(doubtful, f"could have a decimal mark or a thousands mark; {cure}")
            conventions.decimal = conventions.usual_decimal
    mark = conventions.decimal or "."
    values, units = np.full(len(texts), np.nan), [""] * len(texts)
    form = unit if unit in FORMS else form_of(texts)
    for place, text in enumerate(texts):
        if (mark == "." and is_plain(text)) or _INFINITE.fullmatch(text):
            values[place] = float(text)
        elif (parts := _undress(text)) and _GRAMMARS[mark].fullmatch(parts[1]):
            values[place] = float(parts[0] + parts[1].translate(_TO_PLAIN[mark]))
            units[place] = parts[2].removesuffix("s") if len(parts[2]) > 3 else parts[2]  # 1 year, 2 years
        elif (seconds := clock_seconds(text, form)) is not None:
            values[place], units[place] = seconds, form
    return values, units
