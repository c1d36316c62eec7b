"""What both fronts let the user set, and how a message names it. Nothing heavy is imported here."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

METRICS = ("euclidean", "manhattan", "chebyshev")
SCALES = ("minmax", "standard", "none")
WEIGHTS = ("uniform", "distance")
SEEDS = 2**32  # as many as NumPy's RandomState takes

Spelling = Callable[[str, Any], str]


def fresh_seed() -> int:
    return secrets.randbelow(2**31)


def _as_keyword(keyword: str, value: Any) -> str:
    return keyword if value is None else f"{keyword}={value!r}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_as_keyword)


def option(keyword: str, value: Any = None) -> str:
    """A Python keyword, perhaps with a value, as the user would type it: under the command line, that is a flag."""
    return _spelling.get()(keyword, value)


@contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """For the calling thread."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)
