"""The categories of one column."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.table.spelling import TRUTHS, canonical_code, is_plain, usual_spelling

UNSEEN = -1
_TRUTH_OF_A_NUMBER = {str(number): truth for truth, number in TRUTHS.items()}


@dataclass
class Vocabulary:
    """A code is a place in `texts`, where None marks a category that no row has any more. It never changes."""

    texts: list[str | None] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.texts,)

    @property
    def known(self) -> list[str]:
        return [text for text in self.texts if text is not None]

    @cached_property
    def is_coded(self) -> bool:
        """Whether the categories are numbers, for which 1.0 and 01 may stand too."""
        return all(is_plain(text) and canonical_code(text) == text for text in self.known)

    @cached_property
    def _codes(self) -> dict[str | None, int]:
        return {text: code for code, text in enumerate(self.texts)}

    @cached_property
    def _texts_by_value(self) -> dict[str, list[str]]:
        """Of the numbers that may have a shorter spelling."""
        texts: dict[str, list[str]] = {}
        for text in self.known:
            if not (text.isdecimal() and text[0] != "0") and is_plain(text):
                texts.setdefault(canonical_code(text), []).append(text)
        return texts

    def spelling_of(self, number: str) -> str:
        """A number stands for the only category with its value: a batch of codes such as 01 may have lost its zeros."""
        texts = [] if number in self._codes else self._texts_by_value.get(canonical_code(number), [])
        return texts[0] if len(texts) == 1 else number

    def codes_of(self, texts: list[str]) -> list[int]:
        codes = self._codes
        if codes and codes.keys() <= {*TRUTHS, None}:
            texts = [_TRUTH_OF_A_NUMBER.get(text) or usual_spelling(text) for text in texts]
        return [codes.get(text, UNSEEN) for text in texts]

    def extended(self, texts: list[str]) -> "Vocabulary":
        """New categories are sorted, so that codes don't depend on the order of the rows."""
        new = sorted({text for text, code in zip(texts, self.codes_of(texts), strict=True) if code == UNSEEN})
        if not new:
            return self
        extended = Vocabulary(self.texts + new)
        extended._codes = self._codes | {text: code for code, text in enumerate(new, len(self.texts))}
        return extended

    def _used(self, codes: Array) -> Array:
        return np.isin(np.arange(len(self.texts)), codes)

    def without_unused(self, codes: Array) -> "Vocabulary":
        """The others keep their codes."""
        return Vocabulary([text if used else None for text, used in zip(self.texts, self._used(codes), strict=True)])

    def compacted(self, codes: Array, fixed: int) -> tuple["Vocabulary", Array]:
        """Without the places from `fixed` on that `codes` don't use, and `codes` renumbered."""
        kept = self._used(codes) | (np.arange(len(self.texts)) < fixed)
        renumbered = np.append(kept.cumsum() - 1, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.int64)]
        return Vocabulary([self.texts[code] for code in np.flatnonzero(kept)]), renumbered
