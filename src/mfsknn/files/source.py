"""The bytes of a file, a pipe or a gzip archive, within the limits of size."""

import gzip
import io
import math
import mmap
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, cast

from charset_normalizer import from_bytes

Source = str | os.PathLike[str]

MAX_LINE = 16 << 20
MAX_WHOLE_FILE = 8 << 30
# Real tables shrink 3 to 30 times. The ratio counts only where the size could hurt.
MAX_EXPANSION = 200
HARMLESS_SIZE = 256 << 20
_PIECE = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference


def source_name(source: Source) -> str:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected a file's path, or '-' for standard input, not {type(source).__name__}")
    return "standard input" if source == "-" else os.fspath(source)


@contextmanager
def open_bytes(source: Source) -> Iterator[IO[bytes]]:
    """The unpacked content as a stream that can be rewound; a pipe is first copied to a temporary file."""
    name = source_name(source)
    with ExitStack() as stack:
        stream: IO[bytes] = sys.stdin.buffer if source == "-" else stack.enter_context(open(source, "rb"))
        if source == "-" or not os.path.isfile(source):
            stream = stack.enter_context(_copied(stream, name))
        if read_start(stream, 2) == b"\x1f\x8b":
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        try:
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{name} is a damaged or incomplete gzip file ({error}); copy it again") from None
        except UnicodeDecodeError:
            raise ValueError(f"{name} is not in one text encoding throughout; save it as UTF-8") from None


def _copied(stream: IO[bytes], name: str) -> IO[bytes]:
    try:
        with ExitStack() as stack:
            copy = stack.enter_context(tempfile.TemporaryFile())
            copy.writelines(_pieces(stream, name))
            copy.flush()
            stack.pop_all()
            return copy
    except OSError as error:
        where = f"while copying it to {tempfile.gettempdir()}; name a file instead, or set TMPDIR"
        raise OSError(error.errno, f"{error.strerror} {where}", name) from None


def read_start(stream: IO[bytes], size: int) -> bytes:
    stream.seek(0)
    start = stream.read(size)
    stream.seek(0)
    return start


def read_whole(stream: IO[bytes], name: str) -> memoryview:
    stream.seek(0)
    if isinstance(stream, io.BytesIO):
        return memoryview(stream.getvalue())
    size = os.fstat(stream.fileno()).st_size
    check_size(size, name)
    if not isinstance(stream, gzip.GzipFile):
        # Copying a large file would take a quarter as long as parsing it.
        return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if size > _PIECE else stream.read())
    content = bytearray()
    for piece in _pieces(stream, name):
        content += piece
        check_size(len(content), name)
    return memoryview(content)


def read_text(source: Source) -> str:
    """A whole file that is not a table."""
    name = source_name(source)
    with open_bytes(source) as stream:
        return str(read_whole(stream, name), encoding_of(stream, name)).removeprefix("\ufeff")


def check_expansion(unpacked: int, packed: int, name: str) -> None:
    if unpacked > max(HARMLESS_SIZE, MAX_EXPANSION * packed):
        raise ValueError(f"{name} expands over {MAX_EXPANSION} times; if that is intended, unpack it first")


def long_line(name: str) -> ValueError:
    return ValueError(f"{name} has a line of over {MAX_LINE >> 20} MiB; a table has one row a line")


def encoding_of(stream: IO[bytes], name: str) -> str:
    """A file may not fit in memory, so it is judged where it first goes beyond ASCII."""
    stream.seek(0)
    sample = next((piece for piece in _pieces(stream, name) if not piece.isascii()), b"")
    if len(sample) == _PIECE:
        sample += stream.read(_PIECE)
        end = max(sample.rfind(b"\n"), sample.rfind(b"\r"), sample.rfind(b","))
        sample = sample[: end + end % 2] if end > 0 else sample  # This cut splits no character.
    # Symbols in short cells look to the library like garbled prose, so its scores neither rule out nor rank.
    matches = from_bytes(sample, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if not matches:
        raise ValueError(f"{name} is not a table in UTF-8, UTF-16 or Windows-1252 text, ARFF, xlsx or Parquet")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def check_size(size: int, name: str) -> None:
    if size > MAX_WHOLE_FILE:
        raise ValueError(f"{name} holds over {MAX_WHOLE_FILE >> 30} GiB, the limit for a file that is read whole")


def _pieces(stream: IO[bytes], name: str) -> Iterator[bytes]:
    unbroken = 0
    while piece := stream.read(_PIECE):
        unbroken = 0 if b"\n" in piece or b"\r" in piece else unbroken + len(piece)
        if unbroken > MAX_LINE:
            raise long_line(name)
        if isinstance(stream, gzip.GzipFile):
            check_expansion(stream.tell(), os.fstat(stream.fileno()).st_size, name)
        yield piece
