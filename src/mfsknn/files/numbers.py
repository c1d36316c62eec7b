"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from mfsknn.files.options import AmbiguousValue, Conventions
from mfsknn.options import option
from mfsknn.table.spelling import EXPONENT, is_plain

NO_NUMBER = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "\\n"})

_INFINITE = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE | re.ASCII)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽])"
_UNIT = rf"(?:{_CURRENCY}|[%‰]|°[CF]?|[^\W\d_]{{1,8}}[23]?(?:/[^\W\d_]{{1,5}}[23]?)?)"
_DRESSED = re.compile(
    rf"(?P<sign>[+-]?)(?:(?P<before>{_CURRENCY}) ?(?P<inner>-?))?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?{EXPONENT})(?: ?(?P<after>{_UNIT}))?"
)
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
    """Whether the text is a number under either decimal mark, with or without a unit."""
    return is_plain(text) or _undress(text) is not None or _INFINITE.fullmatch(text) is not None


def _undress(text: str) -> tuple[str, str, str] | None:
    """The sign, the digits with their marks, and the unit."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    text = text.strip("'")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    match = _DRESSED.fullmatch(text) if len(text) < 400 else None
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


def parse_numbers(texts: list[str], conventions: Conventions) -> tuple[np.ndarray, list[str]]:
    """Each text's value, NaN if it is no number under the file's decimal mark, and each text's unit."""
    if conventions.decimal is None:
        conventions.decimal, doubtful = decimal_evidence(texts)
        if conventions.decimal is None and doubtful:
            if conventions.usual_decimal is None:
                cure = f"say which with {option('decimal', '.')} or {option('decimal', ',')}"
                raise AmbiguousValue(doubtful, f"could have a decimal mark or a thousands mark; {cure}")
            conventions.decimal = conventions.usual_decimal
    mark = conventions.decimal or "."
    values, units = np.full(len(texts), np.nan), [""] * len(texts)
    for place, text in enumerate(texts):
        if (mark == "." and is_plain(text)) or _INFINITE.fullmatch(text):
            values[place] = float(text)
        elif (parts := _undress(text)) and _GRAMMARS[mark].fullmatch(parts[1]):
            values[place] = float(parts[0] + parts[1].translate(_TO_PLAIN[mark]))
            units[place] = parts[2]
    return values, units
