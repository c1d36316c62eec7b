"""Users' labels and column names as Matplotlib text."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager, rcParams

from mfsknn.words import on_one_line

_WIDEST = 28


def width_of(text: str) -> int:
    """In Latin letters."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def shortened(names: Iterable[Any]) -> list[str]:
    """Long names lose their middles; any that then look alike are numbered."""
    labels, seen = [], Counter[str]()
    for name in names:
        label = on_one_line(str(name))
        if width_of(label) > _WIDEST:
            half = (_WIDEST - 1) * len(label) // (2 * width_of(label))
            label = f"{label[:half]}…{label[-half:]}"
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def literal(labels: Iterable[str]) -> dict[str, Any]:
    """Text properties under which these labels are no formulas, in fonts that have their characters."""
    missing = _absent(set("".join(labels)), font_manager.findfont(font_manager.FontProperties()))
    families = list(rcParams["font.family"])
    # Matplotlib's Last Resort font has a placeholder for every character.
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name.startswith("Last"), font.name)):
        is_plain = font.style == "normal" and font.weight == 400
        if missing and is_plain and (still := _absent(missing, font.fname)) != missing:
            families, missing = [*families, font.name], still
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def _absent(characters: set[str], path: str) -> set[str]:
    font = font_manager.get_font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}
