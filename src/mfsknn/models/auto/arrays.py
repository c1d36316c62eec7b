"""The test that every learned array must pass when it comes from a file."""

from typing import Any

import numpy as np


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
