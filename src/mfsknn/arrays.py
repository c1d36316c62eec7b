"""The type of NumPy arrays in annotations. Comments give their shapes and element types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
