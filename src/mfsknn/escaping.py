"""Users' text with the characters that can't be shown spelled out, as in \\x1b."""

import re

# Control codes, the marks that reverse the direction of text, and what XML or UTF-8 can't hold.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Tabs and line feeds stay."""
    return _UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def on_one_line(text: str) -> str:
    return printable(text).replace("\t", "\\t").replace("\n", "\\n")
