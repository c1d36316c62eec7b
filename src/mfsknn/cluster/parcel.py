"""How things travel to workers."""

import pickle
import threading
from typing import Any

from mfsknn import __version__


class Parcel:
    """A value as it was when packed.

    Dask sees only bytes, so it never builds a table on a worker's event loop, where that would stall the heartbeat,
    and the arrays come out aligned and writable, as the kernels were compiled for.
    """

    def __init__(self, content: bytes, version: str) -> None:
        self.content, self.version = content, version
        self._lock = threading.Lock()
        self._value: Any = None

    @classmethod
    def of(cls, value: Any) -> "Parcel":
        return cls(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), __version__)

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.content, self.version)

    def __sizeof__(self) -> int:
        return len(self.content)

    def open(self) -> Any:
        """The value, unpacked once for all of a worker's tasks."""
        if self.version != __version__:
            raise ValueError(f"A worker has mfsknn {__version__}, the client {self.version}. Install the same on both.")
        with self._lock:
            if self._value is None:
                self._value = pickle.loads(self.content)
        return self._value
