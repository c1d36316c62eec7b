"""How kernels are compiled, and where the compiled code is kept."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event

from mfsknn.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels; both give `int` to a type checker. An unsigned index skips the test for a negative one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

# Kernels allocate nothing, so they run without reference counts, whose atomic updates would cost more than a query.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINED_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_unkept_parts: list[Any] = []


def kernel_ready(array: Array, dtype: type) -> Array:
    """Contiguous and writable: each other layout of an argument would compile anew."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable and array.flags.aligned else array.copy()


def inlined(function: Function) -> Function:
    """Compile a part of a kernel. Only compiled code can call the result."""
    part = numba.njit(**INLINED_OPTIONS)(function)
    _unkept_parts.append(part)
    return cast(Function, part)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL while running, and keep the code on disk where that is possible."""
    compiled = numba.njit(**_OPTIONS)(function)
    _keep_on_disk(compiled)
    return cast(Function, compiled)


class BeforeCompiling(event.Listener):
    """For Numba's event "numba:compile", which it raises only after it has looked in the cache."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def on_start(self, _: Any) -> None:
        self._action()

    def on_end(self, _: Any) -> None:
        pass


def _keep_parts() -> None:
    """Kernels share most of their parts, so those are kept too. Setting that up waits for a first compilation."""
    while _unkept_parts:
        _keep_on_disk(_unkept_parts.pop())


event.register("numba:compile", BeforeCompiling(_keep_parts))


def _keep_on_disk(compiled: Any) -> None:
    folder = _cache_folder()
    if folder is not None:
        # Numba reads this setting once per function, here.
        users_choice, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_choice
        store = compiled._cache
        # Numba's own loader first imports all its implementations of NumPy, a third of a small job's time.
        store.load_overload = _unless_disk_fails(store._load_overload)
        store.save_overload = _unless_disk_fails(partial(_save_alone, store.save_overload, folder))


def _unless_disk_fails(access: Callable[..., Any]) -> Callable[..., Any]:
    """A full or unreadable cache folder should cost a compilation, not the job. Numba has no setting for that."""

    def accessing(*arguments: Any) -> Any:
        with suppress(OSError):
            return access(*arguments)

    return accessing


def _save_alone(save: Callable[..., None], folder: Path, *arguments: Any) -> None:
    """Two processes that save different signatures of a function at once could pick the same file for them."""
    from filelock import FileLock

    with FileLock(folder / "lock", timeout=5):
        save(*arguments)


@cache
def _cache_folder() -> Path | None:
    """A writable folder named after the kernels' sources, or None.

    Numba notices a change only in the file that defines a kernel, not in those of its parts, and ignores whether
    bounds are checked. So the name covers both.
    """
    package = Path(__file__).parent
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in [Path(__file__), *sorted(package.glob("search/*.py"))]:
        digest.update(source.read_bytes())
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mfsknn", appauthor=False)
    folder = Path(base, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
