"""Checks of the values that users and model files supply."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from mfsknn.options import option


def check_count(name: str, value: Any, least: int = 1, most: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def check_choice(keyword: str, value: Any, choices: Collection[Any]) -> None:
    if not isinstance(value, str | bool | np.bool_) or value not in choices:
        raise ValueError(f"{option(keyword)} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_columns(numbers: Any, dimensions: int, columns: int) -> None:
    is_array = isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iu" and numbers.ndim == dimensions
    if not (is_array and numbers.size and numbers.min() >= 0 and numbers.max() < columns):
        raise ValueError(f"The columns searched are not among the table's {columns}.")


def check_numbers(name: str, numbers: Any, shape: tuple[int | None, ...], largest: float) -> None:
    """None in `shape` stands for any length but 0."""
    if not (
        isinstance(numbers, np.ndarray)
        and numbers.dtype == np.float64
        and numbers.ndim == len(shape)
        and numbers.size
        and all(wanted in (None, length) for wanted, length in zip(shape, numbers.shape, strict=True))
        and (np.abs(numbers) <= largest).all()
    ):
        raise ValueError(f"The learned {name} have the wrong shape, or values out of range.")


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def is_fraction(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1


def alternatives(keyword: str, value: Any) -> list[Any]:
    """A value, or several to choose from."""
    values = list(value) if np.iterable(value) and not isinstance(value, str) else [value]
    if not values:
        raise ValueError(f"{option(keyword)} is an empty list.")
    return values
