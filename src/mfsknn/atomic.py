"""Output files that appear whole or not at all, and never in the place of an input."""

import errno
import io
import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

FilePath = str | os.PathLike[str]
_STANDARD_INPUT, _STANDARD_OUTPUT, _STANDARD_ERROR = range(3)


@contextmanager
def atomic_write(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """A file to write, as UTF-8 text ("w") or bytes ("wb"), that takes the place of `path` once it is complete.

    A symbolic link is written through. "-" is standard output; it, devices and pipes are written directly.
    """
    if mode not in ("w", "wb"):
        raise ValueError(f"mode must be 'w' or 'wb', not {mode!r}")
    existing = None if path == "-" else _status(path)
    # /dev/stdout may lead to a file that the shell holds open, which must be neither replaced nor truncated.
    for number, stream in ((_STANDARD_OUTPUT, sys.stdout), (_STANDARD_ERROR, sys.stderr)):
        if path == "-" or _same(existing, _status(number)):
            stream.flush()
            yield stream if mode == "w" else stream.buffer
            stream.flush()
            return
    if existing and not stat.S_ISREG(existing.st_mode):
        with _buffered(_NamedFile(path, path, "w"), mode) as file:
            yield file
        return

    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".mfs-{secrets.token_hex(8)}.tmp")
    permissions = stat.S_IMODE(existing.st_mode) if existing else 0o666
    try:
        if existing and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with _buffered(_NamedFile(path, temporary, "x", opener=partial(os.open, mode=permissions)), mode) as file:
            yield file
            file.flush()
            with _blaming(path):
                os.fsync(file.fileno())
        if existing:
            os.chmod(temporary, permissions)  # The umask applies to new files only.
        os.replace(temporary, target)
    except OSError as error:
        if error.filename == temporary:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Refuse, before any work is done, an output that is an input, is another output, or has no folder to go in."""
    sources = [_status(_STANDARD_INPUT if path == "-" else path) for path in inputs if path is not None]
    taken = set()
    for path in outputs:
        if path is None or path == "-":
            continue
        existing, target = _status(path), os.path.realpath(path)
        if existing and stat.S_ISDIR(existing.st_mode):
            raise ValueError(f"{os.fspath(path)} is a folder; name a file to write")
        if existing and not stat.S_ISREG(existing.st_mode):
            continue
        if any(_same(existing, source) for source in sources):
            raise ValueError(f"{os.fspath(path)} is an input file and would be overwritten; choose another output")
        if target in taken:
            raise ValueError(f"{os.fspath(path)} is named for two outputs; give each its own file")
        if not os.path.isdir(os.path.dirname(target)):
            raise ValueError(f"{os.fspath(path)} can't be written: its folder does not exist")
        taken.add(target)


class _NamedFile(io.FileIO):
    """Says which output failed, since a command may have several open and the system's error names none."""

    def __init__(self, output: FilePath, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._output = output

    def write(self, content: Any, /) -> int:
        with _blaming(self._output):
            return super().write(content)


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.filename = os.fspath(path)
        raise


def _buffered(raw: _NamedFile, mode: str) -> IO[Any]:
    binary = io.BufferedWriter(raw)
    return binary if mode == "wb" else io.TextIOWrapper(binary, "utf-8", newline="")


def _status(file: FilePath | int) -> os.stat_result | None:
    try:
        return os.stat(file)
    except OSError:
        return None


def _same(first: os.stat_result | None, second: os.stat_result | None) -> bool:
    return first is not None and second is not None and os.path.samestat(first, second)
